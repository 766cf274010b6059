#include "handwritten/cuda/arrays.cuh"

#include "common/jacobi.h"

static array_shape shape_for(int cells)
{
    constexpr int max_cells = 4096; /* keeps a plane's stride well within an int */
    if (cells > max_cells)
        bench_die("cells=%d is over the limit of %d", cells, max_cells);
    const int row = (cells / 16 + 1) * 16;
    const int plane = row * (cells + 1);
    return {cells, row, plane, (int64_t)plane * (cells + 1)};
}

static __global__ void fill(array_shape shape, int variable, double *even, double *odd)
{
    const int j = blockIdx.x;
    const int k = blockIdx.y;
    const int64_t start = variable * shape.variable + (int64_t)k * shape.plane + j * shape.row;
    for (int i = threadIdx.x; i <= shape.cells; i += blockDim.x)
        even[start + i] = odd[start + i] = jacobi_start(shape.cells, variable, i, j, k);
}

jacobi_arrays::jacobi_arrays(const bench_case &given)
    : shape(shape_for(given.cells)), variables(given.variables),
      memory(2 * variables * shape.variable + (int64_t)spare_planes * shape.plane)
{
    const dim3 rows(shape.cells + 1, shape.cells + 1);
    for (int variable = 0; variable < variables; variable++) {
        fill<<<rows, 128>>>(shape, variable, version(0), version(1));
        CHECK_CUDA(cudaGetLastError());
    }
    CHECK_CUDA(cudaDeviceSynchronize());
}
