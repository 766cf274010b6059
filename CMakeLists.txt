cmake_minimum_required(VERSION 3.21)
project(Selvedge VERSION 0.2.0 LANGUAGES C
  DESCRIPTION "A task runtime for PDE codes on structured grids")

include(CheckCCompilerFlag)
include(CheckLanguage)
include(cmake/SelvedgeFortran.cmake)
include(cmake/SelvedgeKernels.cmake)
set(SELVEDGE_FORTRAN_MODULE ${PROJECT_SOURCE_DIR}/include/selvedge/selvedge.f90
  CACHE INTERNAL "What selvedge_add_fortran compiles")

set(SELVEDGE_CUDA AUTO CACHE STRING "Build for NVIDIA GPUs: ON, OFF, or AUTO to do so if nvcc is found")
option(SELVEDGE_PORTABLE "Build for any CPU and GPU of this kind, not only this machine's" OFF)
option(SELVEDGE_WERROR "Treat compiler warnings as errors" OFF)
option(SELVEDGE_TESTS "Build the tests, if cmocka is found" ON)
option(SELVEDGE_REQUIRE_GPU "Fail the tests that need a GPU, and do not skip them, if there is none" OFF)
option(SELVEDGE_BENCH "Build the benchmarks" OFF)
set(SELVEDGE_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/Toolchain.cmake)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
include(cmake/ParallelHdf5.cmake)

include(cmake/Library.cmake)

# A project that fetches Selvedge gets the library alone.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_subdirectory(apps)

# What is not installed can leave its kernels to the driver to compile.
if(quickest_architecture)
  set(CMAKE_CUDA_ARCHITECTURES ${quickest_architecture})
endif()
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
  message(STATUS "No Fortran compiler was found, so the Fortran example and its tests are left out")
endif()
add_subdirectory(examples)
if(SELVEDGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/package)
endif()
if(SELVEDGE_BENCH)
  add_subdirectory(bench)
endif()
unset(CMAKE_CUDA_ARCHITECTURES)
include(cmake/Install.cmake)
