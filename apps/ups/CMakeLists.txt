# The reader of Uintah's input files. It is installed as Selvedge::ups, for users' own components.
include(GNUInstallDirs)
pkg_check_modules(libxml2 REQUIRED libxml-2.0)
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/selvedge-ups)

add_library(selvedge_ups STATIC grid.c load.c schema.c shapes.c tree.c ups.c values.c xml.c)
set_target_properties(selvedge_ups PROPERTIES EXPORT_NAME ups POSITION_INDEPENDENT_CODE ON)
target_include_directories(selvedge_ups PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/apps>)
target_include_directories(selvedge_ups SYSTEM PRIVATE ${libxml2_INCLUDE_DIRS})
target_link_libraries(selvedge_ups PUBLIC Selvedge::selvedge PRIVATE ${libxml2_LINK_LIBRARIES} m)

install(TARGETS selvedge_ups EXPORT Selvedge INCLUDES DESTINATION ${headers})
install(FILES grid.h schema.h shape.h shapes.h tree.h ups.h values.h DESTINATION ${headers}/ups)
