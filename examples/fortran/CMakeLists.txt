cmake_minimum_required(VERSION 3.21)
project(fortran_heat C Fortran)
if(NOT TARGET Selvedge::selvedge)
  find_package(Selvedge 0.2 REQUIRED)
endif()

add_executable(fortran_heat main.c)
selvedge_add_fortran(fortran_heat tasks.f90 heat.f)
target_link_libraries(fortran_heat PRIVATE Selvedge::selvedge)
