cmake_minimum_required(VERSION 3.21)
project(projection C)
if(NOT TARGET Selvedge::selvedge)
  find_package(Selvedge 0.1 REQUIRED)
endif()

add_executable(projection projection.c ghia.c)
selvedge_add_kernels(projection kernels.c)
target_link_libraries(projection PRIVATE Selvedge::selvedge)
