# Finds the HDF5 that goes with the MPI in use, as the target parallel_hdf5.
#
# CMake's FindHDF5 asks the first h5pcc on PATH, which may belong to another MPI: Debian installs
# one HDF5 for each, side by side.

include(CheckSymbolExists)
include(CMakePushCheckState)

cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_QUIET ON)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)

check_symbol_exists(OPEN_MPI mpi.h SELVEDGE_MPI_IS_OPEN_MPI)
if(SELVEDGE_MPI_IS_OPEN_MPI)
  set(mpi_name openmpi)
else()
  set(mpi_name mpich)
endif()

# Fedora keeps it in the MPI's own folders.
list(TRANSFORM MPI_C_LIBRARIES REPLACE "/[^/]*$" "" OUTPUT_VARIABLE mpi_library_dirs)
find_path(SELVEDGE_HDF5_INCLUDE_DIR hdf5.h
  HINTS ${HDF5_ROOT} ENV HDF5_ROOT ${MPI_C_INCLUDE_DIRS} PATH_SUFFIXES hdf5/${mpi_name} include)
find_library(SELVEDGE_HDF5_LIBRARY NAMES hdf5_${mpi_name} hdf5 NAMES_PER_DIR
  HINTS ${HDF5_ROOT} ENV HDF5_ROOT ${mpi_library_dirs} PATH_SUFFIXES lib lib64)

if(SELVEDGE_HDF5_INCLUDE_DIR AND SELVEDGE_HDF5_LIBRARY)
  set(CMAKE_REQUIRED_INCLUDES ${SELVEDGE_HDF5_INCLUDE_DIR})
  list(APPEND CMAKE_REQUIRED_LIBRARIES ${SELVEDGE_HDF5_LIBRARY})
  check_symbol_exists(H5Pset_fapl_mpio hdf5.h SELVEDGE_HDF5_IS_PARALLEL)
endif()
cmake_pop_check_state()

if(NOT SELVEDGE_HDF5_IS_PARALLEL)
  set(found "${SELVEDGE_HDF5_LIBRARY}")
  foreach(name IN ITEMS INCLUDE_DIR LIBRARY IS_PARALLEL)
    unset(SELVEDGE_HDF5_${name} CACHE) # so that the next attempt looks again
  endforeach()
  message(FATAL_ERROR "No parallel HDF5 was found for this MPI (the search gave ${found}). "
    "Install libhdf5-${mpi_name}-dev on Debian or Ubuntu, or set HDF5_ROOT.")
endif()

add_library(parallel_hdf5 UNKNOWN IMPORTED)
set_target_properties(parallel_hdf5 PROPERTIES
  IMPORTED_LOCATION ${SELVEDGE_HDF5_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${SELVEDGE_HDF5_INCLUDE_DIR}
  INTERFACE_LINK_LIBRARIES MPI::MPI_C)
