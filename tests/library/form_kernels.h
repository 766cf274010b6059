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

#define QUOTIENTS 9

/* Some share a divisor, and some wait for others. */
SLV_FUNCTION void divide_in_all_ways(double x, double y, double quotients[QUOTIENTS])
{
    quotients[0] = x / y;
    quotients[1] = (x + 1) / y;
    quotients[2] = quotients[0] / (quotients[1] - 3);
    quotients[3] = y / x;
    quotients[4] = x / 3;
    quotients[5] = 7 / y;
    quotients[6] = (quotients[2] + quotients[3]) / quotients[5];
    quotients[7] = 1 / x;
    quotients[8] = 1 / y;
}

SLV_BEGIN_C

/* Their uses are in the order of the comments. */
extern const slv_kernel take_extremes; /* table of pairs, out with 4 components */
extern const slv_kernel divide_all;    /* table of doubles, out: the quotients of entries i and j */
extern const slv_kernel turn_to_axis;  /* in and out with 3 components, inout, constant int, sum */
extern const slv_kernel look_up;       /* table of doubles, large constant, out */
extern const slv_kernel look_up_cell;  /* table of doubles, out of particles */

SLV_END_C

#endif
