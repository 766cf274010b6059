# selvedge_add_kernels(<target> <file>...)
#
# Adds files of SLV_KERNELs to a target. They are built for the CPU, and for the GPU too if
# Selvedge was built with CUDA. The flags keep results identical on both and let loops vectorise.
function(selvedge_add_kernels target)
  foreach(file IN LISTS ARGN)
    get_filename_component(path "${file}" ABSOLUTE)
    target_sources(${target} PRIVATE "${path}")
    set_property(SOURCE "${path}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
      -ffp-contract=off -fno-math-errno -fno-trapping-math ${SELVEDGE_CPU_FLAGS})
    if(NOT SELVEDGE_HAS_CUDA)
      continue()
    endif()

    # CMake builds a file in one language only, so nvcc gets a wrapper that includes it.
    get_filename_component(name "${path}" NAME_WE)
    string(MD5 hash "${path}")
    string(SUBSTRING "${hash}" 0 8 hash)
    set(wrapper "${CMAKE_CURRENT_BINARY_DIR}/${name}_${hash}.cu")
    file(CONFIGURE OUTPUT "${wrapper}" CONTENT "#include \"@path@\"\n" @ONLY)
    target_sources(${target} PRIVATE "${wrapper}")
    set_property(SOURCE "${wrapper}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
      --fmad=false)
    set_property(SOURCE "${path}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_DEFINITIONS
      SLV_KERNELS_ON_GPU)
  endforeach()
endfunction()
