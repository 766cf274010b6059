# What cmake --install and CPack deliver. The files find each other by relative paths, so the
# prefix may be chosen at install time, and the tree moved afterwards.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set_target_properties(selvedge PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS selvedge EXPORT Selvedge INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/selvedge TYPE INCLUDE)
install(FILES README.md CHANGELOG.md CITATION.cff CONTRIBUTING.md LICENSE TYPE DOC)
install(FILES bench/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/bench)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.png)
install(DIRECTORY examples TYPE DOC)

# install(TARGETS) cannot rename, so the apps are linked with a search path that suits both trees.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
get_directory_property(app_targets DIRECTORY apps BUILDSYSTEM_TARGETS)
foreach(app IN LISTS app_targets)
  get_target_property(type ${app} TYPE)
  if(type STREQUAL EXECUTABLE)
    set_target_properties(${app} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
      INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN/../lib" INSTALL_RPATH_USE_LINK_PATH ON)
    install(PROGRAMS $<TARGET_FILE:${app}> TYPE BIN RENAME selvedge-${app})
  endif()
endforeach()
include(${CMAKE_CURRENT_LIST_DIR}/Tools.cmake)

# The CMake package.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Selvedge)
get_filename_component(cuda_root "${CUDAToolkit_BIN_DIR}" DIRECTORY)
configure_file(cmake/SelvedgeConfig.cmake.in package/SelvedgeConfig.cmake @ONLY)
write_basic_package_version_file(package/SelvedgeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT Selvedge NAMESPACE Selvedge:: FILE SelvedgeTargets.cmake DESTINATION ${package_dir})
install(FILES cmake/SelvedgeFortran.cmake cmake/SelvedgeKernels.cmake
  ${PROJECT_BINARY_DIR}/package/SelvedgeConfig.cmake
  ${PROJECT_BINARY_DIR}/package/SelvedgeConfigVersion.cmake DESTINATION ${package_dir})

# selvedge.pc.
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN SELVEDGE_KERNEL_FLAGS " " kernel_flags)
if(SELVEDGE_HAS_CUDA)
  _selvedge_nvcc_flags(nvcc_flags)
  list(APPEND nvcc_flags -std=c++17 "-I\${includedir}")
  _selvedge_nvcc_architectures(architectures)
  string(JOIN " " ir_flags ${nvcc_flags} ${SELVEDGE_IR_FLAGS})
  string(JOIN " " nvcc_flags ${nvcc_flags} ${architectures})
  set(cuda_libs
    "-L${CUDAToolkit_LIBRARY_DIR} -Wl,-rpath,${CUDAToolkit_LIBRARY_DIR} -lcudart -lstdc++")
endif()
list(JOIN SELVEDGE_CPU_FLAGS " " cpu_flags)
configure_file(cmake/selvedge.pc.in package/selvedge.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/selvedge.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The .deb.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Selvedge developers" CACHE STRING "The .deb's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "The library, its headers, its CMake package and the sample apps.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also runs ldconfig on installation
if(SELVEDGE_MPI_IS_OPEN_MPI)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS mpich)
endif()
if(NOT SELVEDGE_PORTABLE) # it would crash on another machine's CPU
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/package/refusal.cmake)
  file(WRITE ${CPACK_PROJECT_CONFIG_FILE}
    "message(FATAL_ERROR \"A .deb needs a build with -DSELVEDGE_PORTABLE=ON\")\n")
endif()
include(CPack)
