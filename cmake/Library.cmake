# The library. Its objects are a target of their own, so that tests can reach what is not exported.

set(SELVEDGE_NCCL AUTO CACHE STRING "Let GPUs talk through NCCL: ON, OFF, or AUTO to do so if it is found")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS runtime/*.c datawarehouse/*.c scheduler/*.c)
if(SELVEDGE_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS gpu/*.cu)
  list(FILTER cuda_sources EXCLUDE REGEX "/cuda_trial\\.cu$") # which becomes IR, below
  list(APPEND sources ${cuda_sources} gpu/cuda_device.c gpu/cuda_link.c gpu/division.c)
  set(nccl_hints ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_TARGET_DIR} ENV NCCL_ROOT ENV NCCL_HOME)
  find_path(SELVEDGE_NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_hints} PATH_SUFFIXES include)
  find_library(SELVEDGE_NCCL_LIBRARY nccl HINTS ${nccl_hints} PATH_SUFFIXES lib64 lib)
  if(SELVEDGE_NCCL AND SELVEDGE_NCCL_INCLUDE_DIR AND SELVEDGE_NCCL_LIBRARY)
    message(STATUS "Found NCCL: ${SELVEDGE_NCCL_LIBRARY}")
    set(nccl_library ${SELVEDGE_NCCL_LIBRARY})
    list(APPEND sources gpu/cuda_nccl.c)
  elseif(SELVEDGE_NCCL AND NOT SELVEDGE_NCCL STREQUAL AUTO)
    message(FATAL_ERROR "SELVEDGE_NCCL is on, but NCCL was not found; set NCCL_ROOT")
  endif()
else()
  list(APPEND sources gpu/no_gpu.c)
endif()

# gpu/cuda_link.c embeds the link-time IR that protected groups call.
if(SELVEDGE_HAS_CUDA)
  set(trial_ir ${PROJECT_BINARY_DIR}/trial.ir)
  _selvedge_nvcc_flags(nvcc_flags)
  add_custom_command(OUTPUT ${trial_ir} DEPENDS gpu/cuda_trial.cu DEPFILE ${trial_ir}.d
    COMMAND ${SELVEDGE_NVCC} ${nvcc_flags} ${SELVEDGE_IR_FLAGS} -std=c++17
      -I${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/gpu/cuda_trial.cu
      -MD -MF ${trial_ir}.d -o ${trial_ir}
    VERBATIM)
  set_source_files_properties(gpu/cuda_link.c PROPERTIES
    OBJECT_DEPENDS ${trial_ir} COMPILE_DEFINITIONS SLV_TRIAL_IR="${trial_ir}")
endif()

file(GLOB solvers CONFIGURE_DEPENDS solvers/*.c)

# An archive, since an object library cannot pass on what nvcc makes of kernels.
file(GLOB kernels CONFIGURE_DEPENDS solvers/kernels/*.c scheduler/passes/coupling/total_kernels.c)
list(REMOVE_ITEM sources ${kernels})
add_library(selvedge_kernels STATIC)
selvedge_add_kernels(selvedge_kernels ${kernels})
set_target_properties(selvedge_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(selvedge_kernels PRIVATE ${PROJECT_SOURCE_DIR} include)
target_compile_definitions(selvedge_kernels PRIVATE SLV_OF_LIBRARY_=true)
target_link_libraries(selvedge_kernels INTERFACE $<$<BOOL:${SELVEDGE_HAS_CUDA}>:stdc++>)

add_library(selvedge_objects OBJECT ${sources} ${solvers})
set_target_properties(selvedge_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
target_include_directories(selvedge_objects PUBLIC ${PROJECT_SOURCE_DIR} include)
target_compile_options(selvedge_objects PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>)
target_link_libraries(selvedge_objects PUBLIC selvedge_kernels
  MPI::MPI_C parallel_hdf5 PkgConfig::hwloc PkgConfig::jansson PkgConfig::deflate ZLIB::ZLIB
  PkgConfig::yaml Threads::Threads m ${CMAKE_DL_LIBS}
  $<$<BOOL:${SELVEDGE_HAS_CUDA}>:CUDA::cudart>)

if(nccl_library)
  target_compile_definitions(selvedge_objects PUBLIC SLV_HAS_NCCL)
  target_include_directories(selvedge_objects SYSTEM PRIVATE ${SELVEDGE_NCCL_INCLUDE_DIR})
  target_link_libraries(selvedge_objects PUBLIC ${nccl_library})
endif()

# Kernels launch on the library's streams, so both must use the one shared CUDA runtime.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
set_target_properties(selvedge_objects PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

add_library(selvedge SHARED)
add_library(Selvedge::selvedge ALIAS selvedge)
target_include_directories(selvedge PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(selvedge PRIVATE selvedge_objects PUBLIC m)
target_link_options(selvedge PRIVATE LINKER:--exclude-libs,$<TARGET_FILE_NAME:selvedge_kernels>)
if(SELVEDGE_HAS_CUDA)
  target_link_libraries(selvedge INTERFACE CUDA::cudart stdc++) # for what nvcc makes of kernels
endif()

# Descriptors may grow with a minor version, so programs are then built again.
set_target_properties(selvedge PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
