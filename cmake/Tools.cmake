# selvedge-plot and selvedge-tune, with the modules of the Python package that need no build.

set(tools_dir ${CMAKE_INSTALL_DATADIR}/selvedge)
install(DIRECTORY python/selvedge DESTINATION ${tools_dir}/python
  FILES_MATCHING PATTERN *.py REGEX "/(_[a-z][^/]*|__pycache__)$" EXCLUDE)
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
foreach(tool plot tune)
  install(PROGRAMS scripts/${tool} DESTINATION ${tools_dir}/scripts)
  set(link ${PROJECT_BINARY_DIR}/package/selvedge-${tool})
  file(CREATE_LINK ${bin_to_data}/selvedge/scripts/${tool} ${link} SYMBOLIC)
  install(FILES ${link} TYPE BIN)
endforeach()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3, python3-h5py, python3-matplotlib")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-xarray, python3-yt")
