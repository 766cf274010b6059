# The Python package, put together in the build tree from links to its sources and to the library.

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  execute_process(COMMAND ${Python3_EXECUTABLE} -c "import numpy, pycparser, pytest"
    RESULT_VARIABLE lacks_modules ERROR_QUIET)
endif()
# Python cannot load a library that needs a sanitizer's runtime.
if(NOT Python3_FOUND OR lacks_modules OR SELVEDGE_SANITIZE)
  message(STATUS "The Python package is not tested: that takes numpy, pycparser, pytest, and no sanitizer")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/selvedge)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/selvedge/*)
list(FILTER modules EXCLUDE REGEX "/(__pycache__|_c\\.py|_api\\.py)$")
foreach(path IN LISTS modules ITEMS ${PROJECT_SOURCE_DIR}/include ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  get_filename_component(name ${path} NAME)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
include(${PROJECT_SOURCE_DIR}/python/Package.cmake)
selvedge_make_package(${package} ${Python3_EXECUTABLE})

# add_python_test(<name> <device> <pytest's argument>...)
function(add_python_test name device)
  add_test(NAME python.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${Python3_EXECUTABLE} -m pytest -q -p no:cacheprovider --device ${device} ${ARGN})
  set(environment ${launcher_environment} PYTHONPATH=${PROJECT_BINARY_DIR}/python
    MPIEXEC=${MPIEXEC_EXECUTABLE} HEAT=$<TARGET_FILE:heat> OMPI_MCA_mpi_yield_when_idle=1)
  set_tests_properties(python.${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}"
    SKIP_RETURN_CODE ${skipped_without_gpu})
endfunction()

add_python_test(binding cpu --ignore test_install.py)
add_python_test(install cpu test_install.py)
if(SELVEDGE_HAS_CUDA)
  add_python_test(binding.gpu gpu --ignore test_install.py)
  set_tests_properties(python.binding.gpu PROPERTIES LABELS gpu)
endif()
