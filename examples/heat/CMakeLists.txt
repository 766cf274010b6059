cmake_minimum_required(VERSION 3.21)
project(heat C)
if(NOT TARGET Selvedge::selvedge)
  find_package(Selvedge 0.1 REQUIRED)
endif()

add_executable(heat heat.c)
selvedge_add_kernels(heat kernels.c)
target_link_libraries(heat PRIVATE Selvedge::selvedge)
