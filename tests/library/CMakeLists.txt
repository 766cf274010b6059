file(GLOB fake_sources CONFIGURE_DEPENDS support/fake_*.c)
add_library(fake_device OBJECT ${fake_sources})
target_include_directories(fake_device PRIVATE .)
target_compile_definitions(fake_device PRIVATE C_COMPILER="${CMAKE_C_COMPILER}")
target_link_libraries(fake_device PRIVATE selvedge_objects)

# One program holds every suite, since starting MPI and CUDA takes longer than most tests do.
file(GLOB sources CONFIGURE_DEPENDS *.c support/*.c property/*.c property/oracle/*.c
  refinement/*.c)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *kernels.c)
list(FILTER kernels EXCLUDE REGEX "/test_kernels\\.c$") # a suite, which nvcc cannot compile
list(REMOVE_ITEM sources ${kernels} ${fake_sources})
add_executable(test_library ${sources})
selvedge_add_kernels(test_library ${kernels})
set_target_properties(test_library PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
target_include_directories(test_library PRIVATE .)
target_link_libraries(test_library PRIVATE fake_device selvedge_objects PkgConfig::cmocka)
target_link_options(test_library PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=posix_memalign)
set_property(SOURCE test_combinations.c PROPERTY
  COMPILE_DEFINITIONS COMBINATIONS="${PROJECT_SOURCE_DIR}/docs/reference/combinations.md")
find_program(GRAPHVIZ_DOT dot)
if(GRAPHVIZ_DOT)
  set_property(SOURCE test_drawing.c PROPERTY COMPILE_DEFINITIONS GRAPHVIZ="${GRAPHVIZ_DOT}")
endif()
if(SELVEDGE_HAS_CUDA)
  target_sources(test_library PRIVATE support/streams.cu)
  target_compile_definitions(test_library PRIVATE TESTS_HAVE_CUDA)
endif()

# add_library_test(<name> <ranks> <label or ""> <argument>...)
function(add_library_test name ranks label)
  add_yielding_test(library.${name} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
    $<TARGET_FILE:test_library> ${ARGN})
  set_tests_properties(library.${name} PROPERTIES LABELS "${label}" TIMEOUT 900
    SKIP_RETURN_CODE ${skipped_without_gpu} ENVIRONMENT "${launcher_environment};OMPI_MCA_mpi_yield_when_idle=1")
endfunction()

# The same, and again on a real GPU.
function(add_suites name ranks label)
  add_library_test(${name} ${ranks} "${label}" ${ARGN})
  add_library_test(${name}.gpu ${ranks} gpu --gpu ${ARGN})
endfunction()

add_suites(property 5 threads property)
add_suites(fused_property 4 threads fused_property fused_levels)
add_suites(fusion 2 "" fusion fused_passes fused_rings)
add_suites(halos 4 "" halos resolutions loops balancing)
add_suites(refined_property 5 threads refined_property)
add_suites(refinement 3 "" refined_resampling refined_accuracy refined_afresh refined_stepping refined_runs)
add_suites(transfers 3 "" refined_transfers refined_edges regridding walls)
add_suites(refined_particles 3 threads refined_scatters refined_particles)
add_suites(nccl 3 threads nccl)
add_suites(failures 5 threads failures)
add_suites(economy 4 threads economy)
add_suites(runs 5 threads runs rejection batches ranks split blocks)
add_suites(collectives 5 threads tree collectives collective_tasks)
add_suites(protection 3 threads protection reproducible rescue)
add_suites(tools 3 threads profile trace check kernels)
add_suites(skewing 3 threads skewing)
add_suites(scatter 4 threads scatter speculation)
add_suites(solvers 3 "" solvers stages refined_solves single_levels)
add_suites(particles 4 threads particles particle_faults particle_tasks particle_import)
add_suites(families 3 threads families particle_care)
add_suites(combinations 2 "" combinations)
add_suites(diagnostics 3 threads diagnostics diagnostic_runs)
add_suites(setup 3 "" components placement layout options config refusals dry_run drawing)

add_library_test(wide_tree 16 "" wide_tree)
add_library_test(wide_nccl 8 "" wide_nccl wide_collectives)
add_library_test(nccl_faults 3 threads nccl_faults)
add_library_test(over_nccl 5 "" --nccl property refined_property failures rejection protection rescue
  dead_gpu solvers balancing)
set_property(TEST library.over_nccl APPEND PROPERTY ENVIRONMENT PROPERTY_CASES=6)
foreach(name a_dead_gpu_frees_its_peers_from_a_batch a_dead_gpu_frees_its_peers_from_a_plan
    a_dead_gpu_frees_its_peers_from_a_collective)
  add_library_test(${name}.gpu 3 gpu --gpu ${name})
endforeach()
add_library_test(device_faults 2 threads device_faults dead_gpu)
foreach(name fault_in_a_resident_loop fault_with_staged_messages fault_with_direct_messages
    a_dead_gpu_ends_restartable without_protection_the_last_checkpoint_serves)
  add_library_test(${name}.gpu 2 gpu --gpu ${name})
endforeach()
