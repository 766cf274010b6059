/* Both versions of the Jacobi variables on the GPU, in one array each. */
#ifndef BENCH_ARRAYS_CUH
#define BENCH_ARRAYS_CUH

#include <cstdint>

#include "handwritten/cuda/resources.cuh"

/* Tiles may read this far past the last plane, so that no load needs a test. */
constexpr int spare_planes = 16;

struct array_shape {
    int cells;
    int row; /* strides, in doubles; rows start on 128 bytes */
    int plane;
    int64_t variable;
};

struct jacobi_arrays {
    const array_shape shape;
    const int variables;
    const device_doubles memory;

    /* Holds the starting values. */
    explicit jacobi_arrays(const bench_case &given);

    /* Node (0, 0, 0) of the first variable. Step n reads version n, and writes version n + 1. */
    double *version(int number) const
    {
        return memory.data + number % 2 * variables * shape.variable;
    }
};

#endif
