/* What the runtime and a compiled kernel know of each other. Not for direct use. */
#ifndef SELVEDGE_DETAIL_SWEEP_H
#define SELVEDGE_DETAIL_SWEEP_H

#include <math.h>

#include <selvedge/detail/constant.h>
#include <selvedge/detail/guard.h>

/* Kernels are compiled into users' programs, so any change to this file needs a new version. */
#define SLV_KERNEL_VERSION 4

/* The points that the CPU loop takes at once: a cache line of doubles. */
#define SLV_LANES 8

typedef enum slv_arg_kind {
    SLV_ARG_IN,
    SLV_ARG_OUT,
    SLV_ARG_INOUT,
    SLV_ARG_SCATTER,
    SLV_ARG_TERM,
    SLV_ARG_SCALAR,
    SLV_ARG_CONSTANT
} slv_arg_kind;

typedef struct slv_arg {
    const char *name;
    slv_arg_kind kind;
    slv_type type;           /* of a variable */
    int components;          /* of a variable. A constant has 1, and a table 0 */
    slv_reduction reduction; /* of a term */
    size_t size;             /* of a constant, or of an entry of a table */
    bool across;             /* of an input: it may lie on a finer or coarser grid */
    slv_number number;       /* of a constant */

    /* Of a constant, if the compiler cannot clear padding: two values of its type, which show where
     * its members lie. Each is -1 in the first, and has no zero byte in the second, even as a
     * floating-point number. They hold 4,096 members, and of a union only the first. */
    const void *samples[2];

    bool varies; /* of a variable: `components` is the most that it may have, or 0 for any */
} slv_arg;

/* The point of a grid that is 2^finer times finer from which point `index` reads it. */
SLV_FUNCTION int slv_anchor(int index, int finer)
{
    return (int)((unsigned)index << 2 >> (2 - finer));
}

/* How to get from an input's anchor to its neighbours. In an array, all but `strides` are 0. */
typedef struct slv_steps_across {
    slv_strides strides;
    int repeat_bits; /* each value of a row is there 2^repeat_bits times */
    int deal_bits;   /* a row is dealt out into 2^deal_bits runs */
    int64_t run;     /* from one to the next */
} slv_steps_across;

/* On the CPU, a copy of some rows of an input whose ratio along x is not 1. In it, the anchors of a
 * task's row follow each other. */
typedef struct slv_rows {
    slv_steps_across steps;
    /* The first anchor of row (j, k) of a box. Ask for the rows of each plane in order. */
    void *(*find)(const slv_view *view, const slv_box *box, int j, int k);
} slv_rows;

/* Where a block of a refined level lies in its arrays, which all have one shape. */
typedef struct slv_placing {
    int64_t origin, row, plane;
    int64_t mirror; /* of a wall kernel: from a ghost, which is argument 1, to its mirror image */
} slv_placing;

/* `placing` may be NULL. */
SLV_FUNCTION slv_view slv_placed(slv_view view, const slv_placing *placing, int arg)
{
    if (placing) {
        view.origin = placing->origin + (arg != 1 ? placing->mirror : 0);
        view.strides.row = placing->row;
        view.strides.plane = placing->plane;
    }
    return view;
}

/* A box to sweep, with a view for each argument. */
typedef struct slv_piece {
    slv_box box;
    slv_view *views;
    int aligned_i;                 /* an index at which every row of every view is aligned */
    const struct slv_swarm *swarm; /* of a kernel over particles */
    const slv_placing *placing;    /* lets many pieces share their views; usually NULL */
} slv_piece;

/* More pieces than a launch's arguments hold are listed in the GPU's memory. They share their
 * views, and each thread block takes so many points of one, in the order of their rows. */
#define SLV_MOST_UNLISTED 6
#define SLV_LISTED_POINTS 128

typedef struct slv_listed_piece {
    slv_box box;
    slv_placing placing;
    int64_t first_point;
    unsigned first_block;
} slv_listed_piece;

typedef struct slv_listing {
    const slv_listed_piece *pieces;
    const int *piece_of_block;
    unsigned blocks; /* 0 if there is no listing */
} slv_listing;

/* One call of a kernel's loop. Scalars, constants and reductions use the first piece's views. The
 * CPU loop writes one partial result per reduction, and the GPU loop one per thread block. */
typedef struct slv_sweep {
    slv_geometry geometry;
    const slv_piece *pieces;
    int piece_count;
    bool streaming;    /* on the CPU: outputs bypass the cache. Rows must be aligned to SLV_LANES */
    const int *halted; /* on the GPU: if it points to non-zero, the sweep stores nothing */

    unsigned binned;        /* a bit for each argument whose partial results are slv_binned */
    const slv_guard *guard; /* may be NULL. The CPU's loop heeds it only as attempts.h says */

    /* On the CPU: each reduction gets the terms of one piece's points, one after another, in place
     * of a partial result. */
    bool keeps_terms;

    slv_listing listing;

    int period; /* on the CPU, unless it is 0: the body's index along x wraps into 0 up to this */
} slv_sweep;

typedef enum slv_mistake_kind {
    SLV_NO_MISTAKE,
    SLV_MISTAKE_BEYOND_GHOSTS,
    SLV_MISTAKE_CORNER,
    SLV_MISTAKE_BEYOND_WALL,
    SLV_MISTAKE_COMPONENT,
    SLV_MISTAKE_INDEX,
    SLV_MISTAKE_UNWRITTEN,
    SLV_MISTAKE_READS_OUTPUT,
    SLV_MISTAKE_NAN
} slv_mistake_kind;

/* What a check found, and at which point. */
typedef struct slv_mistake {
    slv_mistake_kind kind;
    int arg;
    int point[3];
    int offset[3];
    int component;
} slv_mistake;

/* What a body may read of one input. A reach is below or above the point, along each axis. */
typedef struct slv_allowance {
    slv_box readable;
    unsigned char far[2][3];  /* along one axis at a time */
    unsigned char near[2][3]; /* along the other axes meanwhile */
    signed char finer[3];
} slv_allowance;

typedef struct slv_watch {
    slv_mistake *mistake;
    const slv_allowance *allowance;
    int arg;
    int components;
} slv_watch;

/* A point, or a particle, at which a sweep is checked. */
typedef struct slv_spot {
    const slv_piece *piece;
    int point[3];
    int64_t particle;
} slv_spot;

/* All that the check of one spot needs. A particle's point is its cell. */
typedef struct slv_inspection {
    const slv_geometry *geometry;
    const slv_allowance *allowances; /* by argument */
    const slv_view *views;
    const slv_placing *placing;
    int point[3];
    int64_t particle;
    unsigned own_uses; /* as in slv_swarm, like the next */
    unsigned member_uses;
    int member;
} slv_inspection;

/* The first mistake that the GPU has found. It lies in pinned memory, and `subject` is set last. */
typedef struct slv_finding {
    int claimed;
    slv_mistake mistake;
    const void *subject;
} slv_finding;

/* A check of some points of a sweep, on the GPU. */
typedef struct slv_spot_check {
    const slv_sweep *sweep;
    const slv_allowance *allowances;
    const slv_spot *spots;
    int count;
    slv_finding *finding;
    const void *subject;
} slv_spot_check;

/* An argument of a body that is linked at run time. Only an input has strides. */
typedef struct slv_point_arg {
    void *data;
    int row, plane, component;
    int components;
} slv_point_arg;

/* `launch` and `check` return a cudaError_t. */
typedef struct slv_gpu_loop {
    int64_t (*count_blocks)(const slv_sweep *sweep);
    /* Unless it is NULL, `stamps` gets the nanoseconds at start and end. */
    int (*launch)(const slv_sweep *sweep, void *stream, uint64_t *stamps);
    int (*check)(const slv_spot_check *check, void *stream);

    /* For fusion. The IR is that of its whole file, or NULL. */
    int (*count_registers)(void);
    const char *ir, *ir_end;
} slv_gpu_loop;

struct slv_kernel {
    int version;
    const char *name;
    const slv_arg *args;
    int arg_count;
    void (*cpu)(const slv_sweep *sweep);
    void (*check)(const slv_inspection *inspection, slv_mistake *mistake);
    /* Zeroes the padding of a constant. False if the compiler cannot tell where that is. */
    bool (*clear_padding)(int arg, void *constant);
    const slv_gpu_loop *gpu; /* NULL unless it was built for the GPU */
    bool over_particles;
    bool of_library; /* it was built as a part of Selvedge itself */
};

/* Whether its own loop verifies it, and not the runtime's tiles. */
static inline bool slv_verifies_each_point(const slv_kernel *kernel)
{
    bool does = kernel->over_particles;
    for (int n = 0; n < kernel->arg_count; n++)
        does = does || kernel->args[n].kind == SLV_ARG_SCATTER;
    return does;
}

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
