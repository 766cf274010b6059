set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include_directories(.)

# Four programs share these. A value that the fuzzer forges may overflow in them, which is no fault
# of the reader's.
add_library(sample_kernels STATIC)
selvedge_add_kernels(sample_kernels sample/kernels.c ../library/support/walk_kernels.c)
target_include_directories(sample_kernels PUBLIC . ../library PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(sample_kernels PRIVATE -fwrapv)

add_executable(files_sample sample/main.c sample/model.c)
target_link_libraries(files_sample PRIVATE sample_kernels Selvedge::selvedge)

# One launch serves every rank count, through communicators. The exports are bad_disk.c's.
add_executable(test_files main.c test_devices.c test_faults.c test_load.c
  test_level_output.c test_level_restart.c
  test_memory.c test_output.c test_particles.c test_restart.c test_stops.c test_changes.c
  test_keeping.c support/bad_disk.c
  support/trial.c sample/model.c ../library/support/walk.c)
set_target_properties(test_files PROPERTIES ENABLE_EXPORTS ON)
target_compile_definitions(test_files PRIVATE VERSION_1="${CMAKE_CURRENT_SOURCE_DIR}/version_1"
  VERSION_2="${CMAKE_CURRENT_SOURCE_DIR}/version_2"
  LEVEL_0_ONLY="${CMAKE_CURRENT_SOURCE_DIR}/level_0_only"
  WITH_SETTINGS="${CMAKE_CURRENT_SOURCE_DIR}/with_settings"
  KEPT_OUTPUT="${CMAKE_CURRENT_SOURCE_DIR}/kept_output")
target_link_libraries(test_files PRIVATE sample_kernels fake_device selvedge_objects app_test_support)
target_link_options(test_files PRIVATE LINKER:--wrap=calloc)

add_executable(test_files_kills test_kills.c)
target_compile_definitions(test_files_kills PRIVATE SAMPLE="$<TARGET_FILE:files_sample>"
  MPIEXEC="${MPIEXEC_EXECUTABLE}" MPIEXEC_RANKS_FLAG="${MPIEXEC_NUMPROC_FLAG}")
target_link_libraries(test_files_kills PRIVATE app_test_support)
add_dependencies(test_files_kills files_sample)

# A rank whose assertion fails must end the job, or the others would wait for it.
function(add_files_test name)
  add_yielding_test(files.${name} ${ARGN})
  set_tests_properties(files.${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE ${skipped_without_gpu}
    ENVIRONMENT "${launcher_environment};OMPI_MCA_mpi_yield_when_idle=1;CMOCKA_TEST_ABORT=1")
endfunction()

set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
add_files_test(output ${launch} 6 $<TARGET_FILE:test_files> output)
add_files_test(restart ${launch} 6 $<TARGET_FILE:test_files> restart)
add_files_test(level_restart ${launch} 4 $<TARGET_FILE:test_files> level_restart)
add_files_test(particles ${launch} 5 $<TARGET_FILE:test_files> particles)
foreach(suite memory changes keeping)
  add_files_test(${suite} ${launch} 2 $<TARGET_FILE:test_files> ${suite})
endforeach()
set_tests_properties(files.memory PROPERTIES RUN_SERIAL ON) # four times slower beside another
foreach(suite load stops faults level_output)
  add_files_test(${suite} ${launch} 3 $<TARGET_FILE:test_files> ${suite})
endforeach()
add_files_test(dead_disk ${CMAKE_COMMAND} -E env SLV_OVERWRITE=1
  ${launch} 3 $<TARGET_FILE:test_files> dead_disk)
set_tests_properties(files.dead_disk PROPERTIES
  PASS_REGULAR_EXPRESSION "error: cannot write dead_disk/step_000001.vtkhdf")
add_files_test(kills $<TARGET_FILE:test_files_kills>)
add_files_test(devices ${launch} 2 $<TARGET_FILE:test_files> fake_gpu)
add_files_test(devices.gpu ${launch} 2 $<TARGET_FILE:test_files> real_gpu)
set_tests_properties(files.devices.gpu PROPERTIES LABELS gpu)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  foreach(name readers open)
    add_files_test(${name} ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py
      $<TARGET_FILE:files_sample> $<TARGET_FILE_DIR:poisson> ${launch})
  endforeach()
else()
  message(STATUS "Python was not found, so no test reads the output with VTK")
endif()
