cmake_minimum_required(VERSION 3.21)
project(plate C)
if(NOT TARGET Selvedge::selvedge)
  find_package(Selvedge 0.1 REQUIRED)
endif()

add_executable(plate plate.c)
selvedge_add_kernels(plate kernels.c)
target_link_libraries(plate PRIVATE Selvedge::selvedge)
