add_driver(latency.c bench_driver)

add_driver(delay.c bench_driver)
target_sources(delay PRIVATE slow_wire.c)
selvedge_add_kernels(delay ../drivers/jacobi_kernels.c)

add_driver(overlap.c bench_driver)
target_sources(overlap PRIVATE subject.c timeline.c work.c)
if(SELVEDGE_HAS_CUDA)
  target_sources(overlap PRIVATE card.cu)
  target_link_libraries(overlap PRIVATE CUDA::cudart)
else()
  target_sources(overlap PRIVATE no_card.c)
endif()
