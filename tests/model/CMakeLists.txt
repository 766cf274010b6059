find_program(SPIN spin)
if(SPIN)
  add_test(NAME model.tree COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh)
  set_tests_properties(model.tree PROPERTIES ENVIRONMENT CC=${CMAKE_C_COMPILER}
    DISABLED "$<BOOL:${SELVEDGE_SANITIZE}>")
else()
  message(STATUS "spin was not found, so the tree's model is not checked")
endif()
