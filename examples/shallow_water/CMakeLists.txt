cmake_minimum_required(VERSION 3.21)
project(shallow_water C)
if(NOT TARGET Selvedge::selvedge)
  find_package(Selvedge 0.1 REQUIRED)
endif()

add_executable(shallow_water shallow_water.c)
selvedge_add_kernels(shallow_water kernels.c)
target_link_libraries(shallow_water PRIVATE Selvedge::selvedge)
