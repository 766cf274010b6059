# One program holds every suite, since starting MPI and CUDA takes longer than most tests do.
file(GLOB sources CONFIGURE_DEPENDS *.c support/*.c property/*.c)
list(FILTER sources EXCLUDE REGEX "kernels\\.c$")
add_executable(test_library ${sources})
selvedge_add_kernels(test_library property/kernels.c)
set_target_properties(test_library PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
target_include_directories(test_library PRIVATE .)
target_link_libraries(test_library PRIVATE selvedge_objects PkgConfig::cmocka)
if(SELVEDGE_HAS_CUDA)
  target_sources(test_library PRIVATE support/streams.cu)
  target_compile_definitions(test_library PRIVATE TESTS_HAVE_CUDA)
endif()

# add_library_test(<name> <ranks> <label or ""> <argument>...)
function(add_library_test name ranks label)
  add_test(NAME library.${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
    $<TARGET_FILE:test_library> ${ARGN})
  set_tests_properties(library.${name} PROPERTIES LABELS "${label}" TIMEOUT 300
    SKIP_RETURN_CODE 77 ENVIRONMENT "${launcher_environment};OMPI_MCA_mpi_yield_when_idle=1")
endfunction()

add_library_test(property 5 threads property)
add_library_test(property.gpu 5 gpu --gpu property)
