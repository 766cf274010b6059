# selvedge_add_kernels(<target> [CPU_ONLY] <file>...)
#
# Adds files of SLV_KERNELs to an executable or a static or shared library of this directory. They
# are built for the CPU, and for the GPU too if Selvedge was built with CUDA. With CPU_ONLY they
# never are, so their bodies may call any C or C++, and their tasks always run on the CPU.
#
# nvcc is run directly and not through CMake's CUDA language. That builds a file in one language
# only, and would have to be enabled at the top of the caller's project, out of our reach.

# These keep results identical on the CPU and the GPU, and let loops vectorise.
set(SELVEDGE_KERNEL_FLAGS -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math
  CACHE INTERNAL "What the CPU's compiler needs for kernels")

# IR for Turing can be linked for any later one.
set(SELVEDGE_IR_FLAGS -DSLV_MAKING_IR -rdc=true -gencode=arch=compute_75,code=lto_75 -fatbin
  CACHE INTERNAL "What makes nvcc turn kernels into the IR that fusion links")

function(selvedge_add_kernels target)
  cmake_parse_arguments(given CPU_ONLY "" "" ${ARGN})
  # Clang would warn of every body that cannot be vectorised, such as one that calls sin.
  set(clang $<OR:$<COMPILE_LANG_AND_ID:C,Clang>,$<COMPILE_LANG_AND_ID:CXX,Clang>>)
  # GCC would give up on a body with more than four returns.
  set(gcc $<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>)
  # Clang 14 would test in each chunk whether its own stack overlaps a variable.
  set(version $<IF:$<COMPILE_LANGUAGE:C>,$<C_COMPILER_VERSION>,$<CXX_COMPILER_VERSION>>)
  set(clang_14 $<AND:${clang},$<VERSION_GREATER:${version},13>,$<VERSION_LESS:${version},15>>)
  # GCC would finish one vector of a chunk before it starts the next, and the CPU would wait on
  # each long chain. Without the limits, interleaving them doubles the time to compile.
  set(interleaving -fschedule-insns -fsched-pressure -fno-tree-sink -fno-sched-interblock
    --param=max-sched-ready-insns=30)
  list(TRANSFORM interleaving REPLACE ".+" "$<$<AND:${gcc},$<NOT:$<CONFIG:Debug>>>:\\0>")
  foreach(file IN LISTS given_UNPARSED_ARGUMENTS)
    get_filename_component(path "${file}" ABSOLUTE)
    set(source SOURCE "${path}" TARGET_DIRECTORY ${target})
    target_sources(${target} PRIVATE "${path}")
    # Targets of one directory share a file's options, and clang refuses to get -mllvm's twice.
    get_property(options ${source} PROPERTY COMPILE_OPTIONS)
    if(NOT options MATCHES capture-tracking)
      set_property(${source} APPEND PROPERTY COMPILE_OPTIONS
        ${SELVEDGE_KERNEL_FLAGS} ${SELVEDGE_CPU_FLAGS} $<IF:$<CONFIG:Debug>,-DSLV_COMPACT_LOOPS_,-O3>
        $<${clang}:-Wno-pass-failed> $<${gcc}:--param=max-tree-if-conversion-phi-args=16>
        $<${clang_14}:-mllvm> $<${clang_14}:-capture-tracking-max-uses-to-explore=500>
        -Wfatal-errors) # or a misspelt type is an error in each copy of the loop
      if(SELVEDGE_SANITIZE) # these double the time to compile, and ASan still checks addresses
        set_property(${source} APPEND PROPERTY COMPILE_OPTIONS
          -fno-sanitize=null,alignment,pointer-overflow,object-size)
      else()
        set_property(${source} APPEND PROPERTY COMPILE_OPTIONS ${interleaving})
      endif()
    endif()
    if(NOT CMAKE_C_COMPILER_LOADED)
      set_property(${source} PROPERTY LANGUAGE CXX) # or a .c file is left out in silence
    endif()
    if(SELVEDGE_HAS_CUDA AND NOT given_CPU_ONLY)
      set_property(${source} APPEND PROPERTY COMPILE_DEFINITIONS SLV_KERNELS_ON_GPU)
      _selvedge_add_gpu_object(${target} "${path}")
    endif()
  endforeach()
endfunction()

function(_selvedge_add_gpu_object target path)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL OBJECT_LIBRARY)
    message(FATAL_ERROR "selvedge_add_kernels: make ${target} a STATIC library, since CMake "
      "does not pass on the GPU's objects from an OBJECT library")
  endif()

  _selvedge_nvcc_flags(flags)
  _selvedge_nvcc_architectures(architectures)
  if(path MATCHES "\\.c$")
    list(APPEND flags -std=c++17)
  else()
    list(APPEND flags -std=c++20)
  endif()
  separate_arguments(user_flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,INCLUDE,.>")

  get_filename_component(name "${path}" NAME)
  string(MD5 hash "${path}")
  string(SUBSTRING "${hash}" 0 8 hash)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}.${name}.${hash}.gpu.o")
  set(ir "slv_${target}_${hash}.ir") # the object embeds it
  set(inputs ${user_flags} "$<$<BOOL:${includes}>:-I$<JOIN:${includes},$<SEMICOLON>-I>>"
    "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},$<SEMICOLON>-D>>" "${path}")
  add_custom_command(OUTPUT "${object}" BYPRODUCTS "${ir}" DEPENDS "${path}" DEPFILE "${object}.d"
    COMMAND "${SELVEDGE_NVCC}" ${flags} ${SELVEDGE_IR_FLAGS} ${inputs} -o "${ir}"
    COMMAND ${CMAKE_CUDA_COMPILER_LAUNCHER} "${SELVEDGE_NVCC}" ${flags} ${architectures} ${inputs}
      "-DSLV_IR_FILE=\"${ir}\"" -MD -MF "${object}.d" -c -o "${object}"
    COMMENT "Building ${name} for the GPU" COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE "${object}")
endfunction()

function(_selvedge_nvcc_flags result)
  set(flags -x cu -O3 --fmad=false -Xcompiler=-fPIC)
  list(APPEND flags -Xcompiler=-Wfatal-errors -Xcudafe=--error_limit=1)
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND flags "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

# The GPUs are those of CMAKE_CUDA_ARCHITECTURES, or else those that the library was built for.
function(_selvedge_nvcc_architectures result)
  set(flags)
  set(architectures ${SELVEDGE_CUDA_ARCHITECTURES})
  if(CMAKE_CUDA_ARCHITECTURES)
    set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  endif()
  foreach(architecture IN LISTS architectures)
    if(NOT architecture MATCHES "^([0-9]+[a-z]?)(-real|-virtual)?$")
      list(APPEND flags -arch=${architecture}) # native, all or all-major
      continue()
    endif()
    if(NOT "${CMAKE_MATCH_2}" STREQUAL "-virtual")
      list(APPEND flags -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
    endif()
    if(NOT "${CMAKE_MATCH_2}" STREQUAL "-real")
      list(APPEND flags -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
    endif()
  endforeach()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()
