set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(test_endurance test_endurance.c ../files/sample/model.c)
target_link_libraries(test_endurance PRIVATE sample_kernels selvedge_objects PkgConfig::cmocka)

# A sanitizer's own records grow. The GPU's free memory is only this program's if it runs alone.
if(NOT SELVEDGE_SANITIZE)
  add_test(NAME endurance COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2
    $<TARGET_FILE:test_endurance> --steps 20000 --device cpu)
  add_test(NAME endurance.gpu COMMAND test_endurance --steps 20000 --device gpu)
  set_tests_properties(endurance endurance.gpu PROPERTIES
    ENVIRONMENT "${launcher_environment}" TIMEOUT 300)
  set_tests_properties(endurance.gpu PROPERTIES LABELS gpu RUN_SERIAL ON
    SKIP_RETURN_CODE ${skipped_without_gpu})
endif()
