# The include path and the definition must reach nvcc too.
add_library(kernels STATIC)
selvedge_add_kernels(kernels kernels.c)
target_include_directories(kernels PUBLIC ../include)
target_compile_definitions(kernels PRIVATE SCALE=1)
target_link_libraries(kernels PUBLIC Selvedge::selvedge)
