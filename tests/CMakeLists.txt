pkg_check_modules(cmocka IMPORTED_TARGET cmocka)
if(NOT cmocka_FOUND)
  message(STATUS "cmocka was not found, so the tests are not built")
  return()
endif()

# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wno-deprecated-declarations>)

# Variables and not flags, since other launchers than Open MPI's ignore them.
set(launcher_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
  XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
  OMPI_MCA_osc=^ucx # or Open MPI 5 complains of each shared window
  OMPI_MCA_odls_base_sigkill_timeout=0) # or each failing run takes a second longer

# A test that finds no GPU ends with 77, which counts as a failure unless it is this.
set(skipped_without_gpu 77)
if(SELVEDGE_REQUIRE_GPU AND NOT SELVEDGE_HAS_CUDA)
  message(FATAL_ERROR "SELVEDGE_REQUIRE_GPU is on, but this build has no CUDA")
elseif(SELVEDGE_REQUIRE_GPU)
  set(skipped_without_gpu 255)
endif()

# Without a sanitizer, races show only between ranks and threads that really run at once.
set(racing_tests "^library\\.(property|refined_property|collectives|scatter|protection|setup)$")

# add_yielding_test(<name> <command>...)
# Beside a busy process, a rank loses a whole time slice whenever it yields. So on a small machine,
# such a test gets one core or all to itself, and is then up to four times as fast.
function(add_yielding_test name)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  if(cores GREATER_EQUAL 8 OR name MATCHES "\\.gpu$")
    add_test(NAME ${name} COMMAND ${ARGN})
  elseif(name MATCHES "${racing_tests}" AND NOT SELVEDGE_SANITIZE)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  else()
    add_test(NAME ${name}
      COMMAND ${PROJECT_SOURCE_DIR}/tests/on-own-core ${PROJECT_BINARY_DIR}/tests ${ARGN})
  endif()
endfunction()

add_subdirectory(library)
add_subdirectory(apps)
add_subdirectory(files)
add_subdirectory(model)
add_subdirectory(fuzz)
add_subdirectory(endurance)
add_subdirectory(python)
if(CMAKE_Fortran_COMPILER)
  add_subdirectory(fortran)
endif()

add_test(NAME library.calls COMMAND_EXPAND_LISTS
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-calls $<TARGET_OBJECTS:selvedge_objects>)

# A plain copy that holds the code of an interpolation takes 100 registers, or spills 100 bytes.
if(SELVEDGE_HAS_CUDA)
  add_test(NAME library.copy_registers WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${SELVEDGE_NVCC} -std=c++17 --fmad=false -arch=sm_90 -cubin --resource-usage -I. -Iinclude
      gpu/cuda_copy.cu -o ${CMAKE_CURRENT_BINARY_DIR}/cuda_copy.cubin)
  set(plain_copy "(run_unlisted|run_listedIL13slv_copy_kind0)[^\n]*\n +")
  set(registers "${plain_copy}[^\n]*\n[^\n]*Used ")
  set_tests_properties(library.copy_registers PROPERTIES PASS_REGULAR_EXPRESSION "${registers}"
    ENVIRONMENT NVCC_APPEND_FLAGS= # CI turns off optimisation there
    FAIL_REGULAR_EXPRESSION "${plain_copy}[0-9][0-9][0-9]+ bytes stack;${registers}[0-9][0-9][0-9]")
endif()
