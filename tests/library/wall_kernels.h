/* The kernels of the tests of walls. */
#ifndef TESTS_WALL_KERNELS_H
#define TESTS_WALL_KERNELS_H

#include <selvedge/core.h>

/* How a wall extrapolates from its read, which is `excess` above its own variable. */
typedef struct extrapolation {
    int axis;
    int sideways;  /* it also looks at the neighbour this far along the next of two axes */
    bool careless; /* even if that is outside the grid */
    double excess;
} extrapolation;

SLV_BEGIN_C
extern const slv_kernel label_one;    /* out, constant int: the component that it stands for */
extern const slv_kernel label_three;  /* out of 3 */
extern const slv_kernel blur_one;     /* in with corners, out */
extern const slv_kernel blur_three;   /* the same, of 3 */
extern const slv_kernel set_ramp;     /* out, constant double that is added */
extern const slv_kernel measure_ramp; /* in with 2 ghosts and corners, the largest error */
extern const slv_kernel extrapolate;  /* a wall's: a read, constant extrapolation */
extern const slv_kernel take_other;   /* a wall's: floats */
extern const slv_kernel take_left;    /* in, out */
extern const slv_kernel raise_floats; /* inout */
extern const slv_kernel zero_floats;  /* out */
SLV_END_C

#endif
