cmake_minimum_required(VERSION 3.21)
project(mhd C)
if(NOT TARGET Selvedge::selvedge)
  find_package(Selvedge 0.2 REQUIRED)
endif()

add_executable(mhd mhd.c)
selvedge_add_kernels(mhd kernels.c)
target_link_libraries(mhd PRIVATE Selvedge::selvedge)
