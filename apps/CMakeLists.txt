add_subdirectory(ups)

add_library(selvedge_app STATIC common/app.c common/grid.c common/levels.c common/summary.c)
target_link_libraries(selvedge_app PUBLIC selvedge_ups PRIVATE PkgConfig::jansson)

add_executable(poisson poisson/main.c poisson/jacobi.c poisson/source.c poisson/uintah.c
  poisson/walls.c)
selvedge_add_kernels(poisson poisson/kernels.c)
target_link_libraries(poisson PRIVATE selvedge_app)

add_executable(burgers burgers/main.c burgers/front.c burgers/uintah.c)
selvedge_add_kernels(burgers burgers/front_kernels.c burgers/uintah_kernels.c)
target_link_libraries(burgers PRIVATE selvedge_app)

add_executable(euler euler/main.c euler/exact.c euler/gravity.c euler/problems.c euler/scheme.c
  euler/tracers.c)
selvedge_add_kernels(euler euler/kernels.c euler/gravity_kernels.c euler/tracer_kernels.c)
target_link_libraries(euler PRIVATE selvedge_app)

find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
add_executable(montecarlo montecarlo/main.c)
selvedge_add_kernels(montecarlo montecarlo/kernels.c)
target_include_directories(montecarlo SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(montecarlo PRIVATE selvedge_app)

add_executable(mpm mpm/main.c mpm/contact.c mpm/deposits.c mpm/input.c mpm/input_materials.c
  mpm/output.c mpm/scheme.c)
selvedge_add_kernels(mpm mpm/node_kernels.c mpm/particle_kernels.c)
target_link_libraries(mpm PRIVATE selvedge_app)
