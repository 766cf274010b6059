enable_language(Fortran)
add_executable(test_fortran test_fortran.c)
selvedge_add_fortran(test_fortran functions.f90)
set_target_properties(test_fortran PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
target_compile_options(test_fortran PRIVATE
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-fcheck=bounds,pointer>")
target_link_libraries(test_fortran PRIVATE Selvedge::selvedge MPI::MPI_C PkgConfig::cmocka)
add_test(NAME fortran.module COMMAND test_fortran)
set_tests_properties(fortran.module PROPERTIES ENVIRONMENT "${launcher_environment}" TIMEOUT 300)
