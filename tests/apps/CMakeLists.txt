add_library(app_test_support STATIC support/files.c support/launch.c)
target_include_directories(app_test_support PUBLIC .)
target_link_libraries(app_test_support PUBLIC PkgConfig::cmocka PkgConfig::jansson m)
target_compile_definitions(app_test_support PRIVATE
  INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs"
  APPS="$<TARGET_FILE_DIR:poisson>"
  MPIEXEC="${MPIEXEC_EXECUTABLE}"
  MPIEXEC_RANKS_FLAG="${MPIEXEC_NUMPROC_FLAG}")

foreach(name reader includes reference convergence time_loop uintah_faults bad_input reports
    archive config solvers montecarlo euler mpm mpm_input tracers)
  add_executable(test_apps_${name} test_${name}.c)
  set_target_properties(test_apps_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
  target_link_libraries(test_apps_${name} PRIVATE app_test_support selvedge_ups)
  add_dependencies(test_apps_${name} poisson burgers montecarlo euler)
  add_test(NAME apps.${name} COMMAND test_apps_${name})
  set_tests_properties(apps.${name} PROPERTIES ENVIRONMENT "${launcher_environment}" TIMEOUT 300)
endforeach()
target_sources(test_apps_euler PRIVATE ${PROJECT_SOURCE_DIR}/apps/euler/exact.c)
add_dependencies(test_apps_mpm mpm)
add_dependencies(test_apps_config mpm)
target_compile_definitions(test_apps_config PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/examples/inputs")
target_sources(test_apps_mpm_input PRIVATE
  ${PROJECT_SOURCE_DIR}/apps/mpm/input.c ${PROJECT_SOURCE_DIR}/apps/mpm/input_materials.c)
target_sources(test_apps_tracers PRIVATE ${PROJECT_SOURCE_DIR}/apps/euler/exact.c)
target_link_libraries(test_apps_tracers PRIVATE parallel_hdf5)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME apps.tune COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_tune.py
    ${PROJECT_SOURCE_DIR}/scripts/tune $<TARGET_FILE_DIR:poisson> ${MPIEXEC_EXECUTABLE})
  set_tests_properties(apps.tune PROPERTIES ENVIRONMENT "${launcher_environment}" TIMEOUT 300)
endif()

foreach(name reference convergence solvers montecarlo euler mpm tracers)
  add_test(NAME apps.${name}.gpu COMMAND test_apps_${name} gpu)
  set_tests_properties(apps.${name}.gpu PROPERTIES
    ENVIRONMENT "${launcher_environment}" TIMEOUT 300 LABELS gpu
    SKIP_RETURN_CODE ${skipped_without_gpu})
endforeach()

# The tree is flat, so that no value takes the short cut through shared memory.
if(SELVEDGE_MPI_IS_OPEN_MPI)
  set(tcp OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo SLV_TREE_SHAPE=flat)
  add_test(NAME apps.reference.tcp COMMAND test_apps_reference)
  set_tests_properties(apps.reference.tcp PROPERTIES
    ENVIRONMENT "${launcher_environment};${tcp}" TIMEOUT 300)
endif()
