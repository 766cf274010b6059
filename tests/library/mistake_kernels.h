/* Kernels that test what a body may write, and the checks of what it may not. */
#ifndef TESTS_MISTAKE_KERNELS_H
#define TESTS_MISTAKE_KERNELS_H

#include <selvedge/core.h>

typedef enum slip_kind {
    NO_SLIP,
    READS_AT,     /* the input at `offset` */
    READS_INDEX,  /* input[index] */
    WRITES_INDEX, /* output[index] */
    LEAVES_ONE,   /* component 1 of the output */
    ADDS,
    KEEPS_MOST,
    GIVES_NAN
} slip_kind;

/* What a body does, at every point whose input is at least `from`, besides copying it. */
typedef struct slip {
    slip_kind kind;
    int index;
    int offset[3];
    double from;
} slip;

#define MATH_RESULTS 6

/* gcc 12 takes some of its members for padding. */
typedef struct nested_constant {
    struct {
        int numbers[21];
        bool flag;
    } many[2];
    bool last;
    int after;
} nested_constant;

SLV_BEGIN_C
extern const slv_kernel read_nested; /* constant nested_constant, out */

/* Their uses are in the order of the comments. A pair has 2 components. */
extern const slv_kernel slv_lookalike;    /* in pair, out pair, of which it leaves one */
extern const slv_kernel slip_up;          /* in pair, out pair, constant slip */
extern const slv_kernel slip_a_particle;  /* position, out float pair, constant slip */
extern const slv_kernel scatter_index;    /* in pair, scatter, constant slip */
extern const slv_kernel fill_pair;        /* out pair */
extern const slv_kernel grow_pair;        /* inout pair */
extern const slv_kernel weigh_components; /* in with 3 components, out */
extern const slv_kernel weigh_cell;       /* in with 3 components, out for each particle */
extern const slv_kernel find_divergence;  /* x faces, y faces, maximum */
extern const slv_kernel float_math;       /* out float with MATH_RESULTS, maximum of errors */
extern const slv_kernel scale_by_float;   /* inout, constant float */

SLV_END_C

#endif
