# scripts/fuzz builds these with libFuzzer. Other builds give them a few fixed inputs, as tests.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(add_fuzz_target name)
  add_executable(fuzz_${name} ${name}.c target.c)
  if(SELVEDGE_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
    add_test(NAME fuzz.${name} COMMAND fuzz_${name} ${ARGN})
    set_tests_properties(fuzz.${name} PROPERTIES ENVIRONMENT "${launcher_environment}" TIMEOUT 300)
  endif()
endfunction()

file(GLOB seeds CONFIGURE_DEPENDS seeds/*.ups ../apps/inputs/*.ups)
add_fuzz_target(ups ${seeds})
target_link_libraries(fuzz_ups PRIVATE selvedge_ups)
target_link_options(fuzz_ups PRIVATE LINKER:--wrap=open)

add_fuzz_target(checkpoint)
target_sources(fuzz_checkpoint PRIVATE forgery.c ../files/sample/model.c ../library/support/walk.c)
target_link_libraries(fuzz_checkpoint PRIVATE sample_kernels selvedge_objects PkgConfig::cmocka)
