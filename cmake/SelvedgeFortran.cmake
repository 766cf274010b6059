# selvedge_add_fortran(<target> <file>...)
#
# Adds Fortran files that patch functions run, and the module `selvedge`, to a target. The project
# must have enabled Fortran.

function(selvedge_add_fortran target)
  if(NOT CMAKE_Fortran_COMPILER_LOADED)
    message(FATAL_ERROR "selvedge_add_fortran needs Fortran among the project's languages")
  endif()
  target_sources(${target} PRIVATE "${SELVEDGE_FORTRAN_MODULE}" ${ARGN})
  get_target_property(modules ${target} Fortran_MODULE_DIRECTORY)
  if(NOT modules) # or two targets would write the same selvedge.mod
    set_target_properties(${target} PROPERTIES
      Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${target}.modules")
  endif()
  if(CMAKE_C_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER_LOADED) # main is in C
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  endif()

  # Threads run a routine for several patches at once, so its local arrays must not be static. And
  # a fused multiply-add would make a point's bits depend on where its patch starts.
  if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
    set(flags -frecursive -ffp-contract=off)
  elseif(CMAKE_Fortran_COMPILER_ID MATCHES "^Intel")
    set(flags -recursive -fp-model=precise -no-fma)
  elseif(CMAKE_Fortran_COMPILER_ID MATCHES "^(NVHPC|PGI)$")
    set(flags -Mrecursive -Mnofma)
  else()
    message(WARNING "Give ${CMAKE_Fortran_COMPILER_ID} Fortran its flags that put local arrays on "
      "the stack and turn off fused multiply-add, or the threads of ${target} may share arrays")
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:Fortran>:${flags}>")
endfunction()
