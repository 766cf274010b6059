# Selvedge as a user meets it: the examples, the docs, the headers and the installed package.

set(environment
  SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND}
  CC=${CMAKE_C_COMPILER} MPICC=${MPI_C_COMPILER} MPIEXEC=${MPIEXEC_EXECUTABLE}
  HAS_CUDA=${SELVEDGE_HAS_CUDA} NVCC=${SELVEDGE_NVCC} PORTABLE=${SELVEDGE_PORTABLE})

# add_script_test(<name> <script> <argument>...)
function(add_script_test name script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

add_script_test(examples.answers examples.sh)
add_script_test(examples.tutorial tutorial.sh)
add_script_test(examples.flags flags.sh)
if(CMAKE_Fortran_COMPILER)
  add_script_test(examples.fortran fortran.sh built)
endif()

# An outside program cannot load a library that needs a sanitizer's runtime.
if(SELVEDGE_SANITIZE)
  return()
endif()
add_script_test(package.headers headers.sh)
add_script_test(package.signatures signatures.sh)
add_script_test(package.exports exports.sh)
add_script_test(package.installed installed.sh)
if(CMAKE_Fortran_COMPILER)
  add_script_test(package.fortran fortran.sh installed)
endif()
add_script_test(package.pkg_config pkg_config.sh)
add_script_test(package.deb deb.sh)
add_script_test(package.fetched fetched.sh)
