# The benchmark drivers, which bench/run runs. A peer's is built only if the peer is found.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared) # GPU patch functions launch on the library's streams
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# Everything gets the arithmetic that Selvedge's kernels get.
set(arithmetic -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:${arithmetic}>" "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")

add_library(bench_common STATIC common/case.c common/measure.c common/memory.c common/relax_box.c
  common/contention.c
  common/slab.c common/tiny_tasks.c handwritten/slab_sweep.c peers/workload.c)
target_link_libraries(bench_common PUBLIC m)

add_library(bench_ranks STATIC common/ranks.c)
target_link_libraries(bench_ranks PUBLIC bench_common MPI::MPI_C)

add_library(bench_driver STATIC drivers/driver.c drivers/evolution.c)
target_link_libraries(bench_driver PUBLIC bench_ranks Selvedge::selvedge)

# add_driver(<file> <library>...) makes a program that is named after the file.
function(add_driver file)
  get_filename_component(name ${file} NAME_WE)
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE bench_common ${ARGN})
endfunction()

add_driver(drivers/jacobi_selvedge.c bench_driver)
selvedge_add_kernels(jacobi_selvedge drivers/jacobi_kernels.c)
add_driver(drivers/chain_selvedge.c bench_driver)
selvedge_add_kernels(chain_selvedge drivers/chain_kernels.c drivers/jacobi_kernels.c)
add_driver(drivers/contention_selvedge.c bench_driver)
selvedge_add_kernels(contention_selvedge drivers/contention_kernels.c)
add_driver(drivers/tasks_selvedge.c bench_driver)
add_driver(drivers/balance_selvedge.c bench_driver)
add_driver(drivers/poisson_selvedge.c bench_driver)
selvedge_add_kernels(poisson_selvedge drivers/poisson_kernels.c)
add_driver(drivers/composite_selvedge.c bench_driver)
add_driver(drivers/resolutions_selvedge.c bench_driver)
selvedge_add_kernels(resolutions_selvedge drivers/resolutions_kernels.c)
add_driver(drivers/forms_selvedge.c bench_driver)
selvedge_add_kernels(forms_selvedge drivers/forms_kernels.c)
add_driver(drivers/species_selvedge.c bench_driver)
selvedge_add_kernels(species_selvedge drivers/species_kernels.c)
add_driver(drivers/wave_selvedge.c bench_driver)
selvedge_add_kernels(wave_selvedge drivers/wave_kernels.c)
add_driver(drivers/checkpoint_selvedge.c bench_driver parallel_hdf5)

add_subdirectory(collectives)

add_driver(handwritten/empty_mpi.c bench_ranks)
add_driver(handwritten/jacobi_mpi.c bench_ranks)
add_driver(handwritten/row_mpi.c bench_ranks)

if(SELVEDGE_HAS_CUDA)
  add_library(bench_gpu STATIC common/relax_box_gpu.cu)
  target_link_libraries(bench_gpu PUBLIC bench_common CUDA::cudart)
  target_link_libraries(jacobi_selvedge PRIVATE bench_gpu)
  target_compile_definitions(jacobi_selvedge PRIVATE BENCH_HAS_CUDA)

  add_driver(handwritten/cuda/jacobi_cuda.cu bench_gpu)
  target_sources(jacobi_cuda PRIVATE handwritten/cuda/arrays.cu handwritten/cuda/copy.cu
    handwritten/cuda/patch_arrays.cu handwritten/cuda/patch_launches.cu
    handwritten/cuda/single_array.cu)
  add_driver(handwritten/cuda/species_cuda.cu CUDA::cudart)
  add_driver(handwritten/cuda/euler_cuda.cu CUDA::cudart)
endif()

find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  add_driver(handwritten/burgers_openmp.c OpenMP::OpenMP_C)
  add_driver(handwritten/jacobi_openmp.c OpenMP::OpenMP_C)
  add_driver(handwritten/species_openmp.c OpenMP::OpenMP_C)
  target_sources(species_openmp PRIVATE handwritten/species_sweep.c)
  add_driver(peers/tasks_openmp.c OpenMP::OpenMP_C)
  add_driver(peers/contention_openmp.c OpenMP::OpenMP_C)

  # A program of its own, since -fgnu-tm changes how all of a file is compiled.
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_FLAGS -fgnu-tm)
  check_c_source_compiles("int n; int main(void) { __transaction_atomic { n++; } }" HAS_LIBITM)
  unset(CMAKE_REQUIRED_FLAGS)
  if(HAS_LIBITM)
    add_executable(contention_itm peers/contention_openmp.c)
    target_compile_definitions(contention_itm PRIVATE BENCH_HAS_ITM)
    target_compile_options(contention_itm PRIVATE -fgnu-tm)
    target_link_libraries(contention_itm PRIVATE bench_common OpenMP::OpenMP_C -fgnu-tm)
  endif()
endif()

pkg_search_module(starpu QUIET IMPORTED_TARGET starpu-1.4 starpu-1.3)
if(starpu_FOUND)
  add_driver(peers/tasks_starpu.c PkgConfig::starpu)
else()
  message(STATUS "StarPU was not found, so the benchmarks leave it out")
endif()

find_path(hypre_INCLUDE_DIR HYPRE_struct_ls.h PATH_SUFFIXES hypre)
find_library(hypre_LIBRARY HYPRE)
if(hypre_INCLUDE_DIR AND hypre_LIBRARY)
  add_driver(peers/poisson_hypre.c bench_ranks ${hypre_LIBRARY})
  target_include_directories(poisson_hypre SYSTEM PRIVATE ${hypre_INCLUDE_DIR})
else()
  message(STATUS "hypre was not found, so the benchmarks leave it out")
endif()

# Not through AMReX's own package file, as conda-forge's demands CMake 3.30.
find_path(AMReX_INCLUDE_DIR AMReX.H HINTS ${AMReX_ROOT} PATH_SUFFIXES include)
find_library(AMReX_LIBRARY amrex_3d HINTS ${AMReX_ROOT} PATH_SUFFIXES lib)
if(AMReX_INCLUDE_DIR AND AMReX_LIBRARY AND OpenMP_C_FOUND)
  enable_language(CXX)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  foreach(name jacobi_amrex composite_amrex)
    add_driver(peers/${name}.cpp ${AMReX_LIBRARY} OpenMP::OpenMP_CXX)
    target_include_directories(${name} SYSTEM PRIVATE ${AMReX_INCLUDE_DIR})
    target_compile_features(${name} PRIVATE cxx_std_17)
    target_compile_definitions(${name} PRIVATE AMREX_SPACEDIM=3)
    target_compile_options(${name} PRIVATE ${SELVEDGE_CPU_FLAGS} -Wall -Wextra
      $<$<BOOL:${SELVEDGE_WERROR}>:-Werror>)
  endforeach()
else()
  message(STATUS "AMReX was not found, so the benchmarks leave it out")
endif()
