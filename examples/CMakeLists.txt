# Each example is also a project of its own, which may be copied out of this tree.
if(CMAKE_Fortran_COMPILER)
  add_subdirectory(fortran)
endif()
add_subdirectory(heat)
add_subdirectory(mhd)
add_subdirectory(plate)
add_subdirectory(projection)
add_subdirectory(shallow_water)
