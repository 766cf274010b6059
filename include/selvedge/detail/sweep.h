/* What the runtime and a compiled kernel know of each other. Not for direct use. */
#ifndef SELVEDGE_DETAIL_SWEEP_H
#define SELVEDGE_DETAIL_SWEEP_H

#include <math.h>

#include <selvedge/core.h>

/* Kernels are compiled into users' programs, so any change to this file needs a new version. */
#define SLV_KERNEL_VERSION 1

typedef enum slv_arg_kind {
    SLV_ARG_IN,
    SLV_ARG_OUT,
    SLV_ARG_INOUT,
    SLV_ARG_TERM,
    SLV_ARG_SCALAR,
    SLV_ARG_CONSTANT
} slv_arg_kind;

typedef struct slv_arg {
    const char *name;
    slv_arg_kind kind;
    slv_type type;           /* of a variable */
    int components;          /* of a variable */
    slv_reduction reduction; /* of a term */
    size_t size;             /* of a constant */
} slv_arg;

/* A box to sweep, with a view for each argument. */
typedef struct slv_piece {
    slv_box box;
    slv_view *views;
} slv_piece;

/* One call of a kernel's loop. Scalars, constants and reductions use the first piece's views. The
 * CPU loop writes one partial result per reduction, and the GPU loop one per thread block. */
typedef struct slv_sweep {
    slv_geometry geometry;
    const slv_piece *pieces;
    int piece_count;
    const int *halted; /* on the GPU: if it points to non-zero, the sweep does nothing */
} slv_sweep;

typedef struct slv_gpu_loop {
    int64_t (*count_blocks)(const slv_sweep *sweep);
    int (*launch)(const slv_sweep *sweep, void *stream); /* returns a cudaError_t */
} slv_gpu_loop;

struct slv_kernel {
    int version;
    const char *name;
    const slv_arg *args;
    int arg_count;
    void (*cpu)(const slv_sweep *sweep);
    const slv_gpu_loop *gpu; /* NULL unless it was built for the GPU */
};

SLV_FUNCTION double slv_identity(slv_reduction reduction)
{
    return reduction == SLV_REDUCE_MIN ? HUGE_VAL : reduction == SLV_REDUCE_MAX ? -HUGE_VAL : 0.0;
}

/* Unlike fmin and fmax, this keeps a NaN from either side. */
SLV_FUNCTION double slv_merge(slv_reduction reduction, double a, double b)
{
    if (reduction == SLV_REDUCE_MIN)
        return (b < a || b != b) ? b : a;
    if (reduction == SLV_REDUCE_MAX)
        return (b > a || b != b) ? b : a;
    return a + b;
}

#endif
