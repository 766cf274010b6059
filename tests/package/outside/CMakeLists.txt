# A user's project, in one language and with no build type.
cmake_minimum_required(VERSION 3.21)
project(outside ${LANGUAGE})
set(CMAKE_CXX_STANDARD 20)

if(URL)
  include(FetchContent)
  FetchContent_Declare(Selvedge GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(Selvedge)
else()
  find_package(Selvedge 0.1 REQUIRED)
endif()

add_subdirectory(kernels)
add_executable(outside $<IF:$<STREQUAL:${LANGUAGE},C>,main.c,main.cpp>)
if(LANGUAGE STREQUAL CXX)
  selvedge_add_kernels(outside CPU_ONLY host_kernels.cpp)
endif()
target_link_libraries(outside PRIVATE kernels)
