/* Kernels in the forms that the loops treat specially: fmin and fmax, an axis, and tables. */
#ifndef TESTS_FORM_KERNELS_H
#define TESTS_FORM_KERNELS_H

#include <selvedge/core.h>

#define LARGE_ENTRIES 8192

typedef struct large_constant {
    double entries[LARGE_ENTRIES];
} large_constant;

/* It has padding. */
typedef struct pair_of_numbers {
    float first;
    double second;
} pair_of_numbers;

SLV_BEGIN_C

/* Their uses are in the order of the comments. */
extern const slv_kernel take_extremes; /* table of pairs, out with 4 components */
extern const slv_kernel divide_all;    /* table of doubles, out: entry i over entry j */
extern const slv_kernel turn_to_axis;  /* in and out with 3 components, inout, constant int, sum */
extern const slv_kernel look_up;       /* table of doubles, large constant, out */
extern const slv_kernel look_up_cell;  /* table of doubles, out of particles */

SLV_END_C

#endif
