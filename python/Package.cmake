# selvedge_make_package(<folder> <python>)
#
# Adds the target selvedge_python. It puts into the folder the parts of the package that are not in
# the sources: the binding, and how kernels are compiled, which is as the library's own are.

function(selvedge_make_package folder python)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${here}/../include/*.h ${here}/generate/*.py)
  add_custom_command(OUTPUT ${folder}/_c.py ${folder}/_api.py DEPENDS ${inputs}
    COMMAND ${python} -B ${here}/generate ${folder} ${CMAKE_C_COMPILER}
    COMMENT "Generating the Python binding" VERBATIM)
  add_custom_target(selvedge_python ALL DEPENDS ${folder}/_c.py)
  add_dependencies(selvedge_python selvedge)

  get_target_property(sources selvedge_kernels SOURCES)
  list(GET sources 0 source)
  get_property(cflags SOURCE ${source} TARGET_DIRECTORY selvedge_kernels PROPERTY COMPILE_OPTIONS)
  if(SELVEDGE_HAS_CUDA)
    _selvedge_nvcc_flags(nvccflags)
    _selvedge_nvcc_architectures(architectures)
    get_filename_component(cuda_folder ${CUDA_cudart_LIBRARY} DIRECTORY)
  endif()
  file(GENERATE OUTPUT ${folder}/toolchain.json CONTENT "{
  \"library\": \"$<TARGET_SONAME_FILE_NAME:selvedge>\",
  \"cc\": \"${CMAKE_C_COMPILER}\",
  \"nm\": \"${CMAKE_NM}\",
  \"cflags\": \"-std=gnu11;-O3;-DNDEBUG;-fPIC;-Werror=implicit-function-declaration;${cflags}\",
  \"nvcc\": \"${SELVEDGE_NVCC}\",
  \"nvccflags\": \"${nvccflags};-std=c++17\",
  \"irflags\": \"${SELVEDGE_IR_FLAGS}\",
  \"architectures\": \"${architectures}\",
  \"cuda_libs\": \"-L${cuda_folder};-Wl,-rpath,${cuda_folder};-lcudart;-lstdc++\"
}
" CONDITION $<COMPILE_LANGUAGE:C> TARGET selvedge)
endfunction()
