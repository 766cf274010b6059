pkg_check_modules(cmocka IMPORTED_TARGET cmocka)
if(NOT cmocka_FOUND)
  message(STATUS "cmocka was not found, so the tests are not built")
  return()
endif()

add_subdirectory(library)
add_subdirectory(apps)
