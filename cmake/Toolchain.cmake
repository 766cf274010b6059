# Chooses the compilers' targets, warnings and sanitizers.

set(has_cuda OFF)
if(SELVEDGE_CUDA)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(has_cuda ON)
  elseif(NOT SELVEDGE_CUDA STREQUAL AUTO)
    message(FATAL_ERROR "SELVEDGE_CUDA is on, but nvcc was not found")
  endif()
endif()
set(SELVEDGE_HAS_CUDA ${has_cuda} CACHE INTERNAL "Kernels are built for the GPU too")

if(SELVEDGE_HAS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # CMake's own "native" fails on a machine without a GPU, such as a login node.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
      OUTPUT_VARIABLE found RESULT_VARIABLE failed ERROR_QUIET)
    string(REPLACE "." "" found "${found}")
    string(REGEX MATCHALL "[0-9]+" found "${found}")
    list(REMOVE_DUPLICATES found)
    if(failed OR NOT found OR SELVEDGE_PORTABLE)
      # Machine code for each generation that this nvcc knows, and PTX for those to come.
      execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known
        COMMAND_ERROR_IS_FATAL ANY)
      string(REGEX MATCHALL "[0-9]+" known "${known}")
      set(found "")
      foreach(generation IN ITEMS 70 75 80 90 100 120)
        if(generation IN_LIST known AND NOT (generation EQUAL 75 AND 70 IN_LIST known))
          list(APPEND found ${generation}-real)
          set(newest ${generation})
        endif()
      endforeach()
      list(APPEND found ${newest}-virtual)
      set(SELVEDGE_ALL_ARCHITECTURES "${found}" CACHE INTERNAL "The default without a GPU")
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${found} CACHE STRING "The GPUs to build for")
  endif()
  if(CMAKE_CUDA_ARCHITECTURES AND CMAKE_CUDA_ARCHITECTURES STREQUAL SELVEDGE_ALL_ARCHITECTURES)
    message(STATUS "Building for the GPUs ${CMAKE_CUDA_ARCHITECTURES}. "
      "Naming one, as in -DCMAKE_CUDA_ARCHITECTURES=90, is several times faster")
    string(REGEX REPLACE "-.*" "-virtual" quickest_architecture "${CMAKE_CUDA_ARCHITECTURES}")
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 17)
  find_package(CUDAToolkit 12.4 REQUIRED)
  set(SELVEDGE_NVCC ${CUDAToolkit_NVCC_EXECUTABLE} CACHE INTERNAL "Builds kernels for the GPU")
  set(SELVEDGE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE INTERNAL "The library's GPUs")
endif()

set(cpu_flags "")
if(NOT SELVEDGE_PORTABLE)
  check_c_compiler_flag(-march=native SELVEDGE_HAS_MARCH_NATIVE)
  if(SELVEDGE_HAS_MARCH_NATIVE)
    set(cpu_flags -march=native)
  endif()
  # Kernels' loops count on the widest vectors, which compilers avoid for Intel's CPUs.
  check_c_compiler_flag("-Werror -mprefer-vector-width=512" SELVEDGE_HAS_VECTOR_WIDTH)
  if(SELVEDGE_HAS_VECTOR_WIDTH)
    list(APPEND cpu_flags -mprefer-vector-width=512)
  endif()
endif()
set(SELVEDGE_CPU_FLAGS "${cpu_flags}" CACHE INTERNAL "Flags that choose the CPU")

set(c_flags ${SELVEDGE_CPU_FLAGS} -fno-fast-math -ffp-contract=off
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes
  -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings)
if(SELVEDGE_WERROR)
  list(APPEND c_flags -Werror)
  string(APPEND CMAKE_CUDA_FLAGS " --Werror=all-warnings")
endif()
if(SELVEDGE_SANITIZE)
  list(APPEND c_flags -fsanitize=${SELVEDGE_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${SELVEDGE_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>")
add_compile_options($<$<CONFIG:>:-O3>) # inside a project that set no build type
add_compile_definitions("$<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>")
