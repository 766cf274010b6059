# What pip builds: the library alone, and the package around it.
cmake_minimum_required(VERSION 3.21)
project(SelvedgePython C)

add_subdirectory(.. library EXCLUDE_FROM_ALL)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
include(Package.cmake)
set(made ${PROJECT_BINARY_DIR}/selvedge)
selvedge_make_package(${made} ${Python_EXECUTABLE})

install(FILES ${made}/_c.py ${made}/_api.py ${made}/toolchain.json DESTINATION selvedge)
install(DIRECTORY ../include DESTINATION selvedge)

# A wheel has no links. As a plain file, the library also keeps its paths to MPI, HDF5 and CUDA.
install(PROGRAMS $<TARGET_FILE:selvedge> DESTINATION selvedge/lib
  RENAME $<TARGET_SONAME_FILE_NAME:selvedge>)
