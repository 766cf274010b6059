/* The kernels that many suites share. */
#ifndef TESTS_KERNELS_H
#define TESTS_KERNELS_H

#include <selvedge/core.h>

/* Each point gets i + j * NUMBER_BASE + k * NUMBER_BASE^2. */
#define NUMBER_BASE 1000

typedef struct point {
    int at[3];
} point;

typedef enum mistake_kind {
    READS,
    SKIPS,
    MAKES_NAN,

    /* Only a patch function can make these. */
    READS_OUTPUT,
    READS_UNDECLARED,
    WRITES_INPUT,
    WRITES_OUTSIDE
} mistake_kind;

/* What a body does at one point of a 2-D grid, instead of copying its input. */
typedef struct planned_mistake {
    mistake_kind kind;
    int at[2];
    int offset[3];
    int component;
} planned_mistake;

SLV_BEGIN_C

/* Their uses are in the order of the comments. */
extern const slv_kernel number_points;      /* out */
extern const slv_kernel locate_points;      /* out with 3 components */
extern const slv_kernel set_to_scalar;      /* out, scalar */
extern const slv_kernel add_scalar;         /* inout, scalar */
extern const slv_kernel add_one;            /* in, out */
extern const slv_kernel halve;              /* in, out, maximum */
extern const slv_kernel add_up;             /* in, sum */
extern const slv_kernel blend;              /* in, inout, sum */
extern const slv_kernel raise_and_keep;     /* inout, out */
extern const slv_kernel find_extremes;      /* in, minimum, maximum */
extern const slv_kernel plant_nan;          /* inout, constant point */
extern const slv_kernel diffuse;            /* in, out, constant int radius, maximum */
extern const slv_kernel mean_of_27;         /* in, out */
extern const slv_kernel relax_with_source;  /* in, source, out, maximum */
extern const slv_kernel count_stale_ghosts; /* in, constant point of the periods, sum */
extern const slv_kernel mirror_wall;        /* in, out */
extern const slv_kernel carry_total;        /* in, scalar, sum */
extern const slv_kernel reject_long_steps;  /* out, scalar, constant double, maximum */
extern const slv_kernel nan_at_value;       /* in, constant double, maximum */
extern const slv_kernel make_mistake;       /* in, out, constant planned_mistake */

SLV_END_C

#endif
