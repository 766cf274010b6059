/* The kernels of the tests of scatters and particles on refined grids. */
#ifndef TESTS_REFINEMENT_DEPOSIT_KERNELS_H
#define TESTS_REFINEMENT_DEPOSIT_KERNELS_H

#include <selvedge/core.h>

typedef struct cloud_rule {
    int dimensions;
    int staggered[3]; /* the target, along each axis */
} cloud_rule;

SLV_BEGIN_C

/* Their uses are in the order of the comments. */
extern const slv_kernel integrate_two;   /* in (2 components), sum, sum */
extern const slv_kernel integrate_rings; /* the same, where x is a radius */
extern const slv_kernel push_rings;      /* in (2), scatter (2): outwards, keeping that integral */
extern const slv_kernel add_up_counts;   /* in (int), sum */
extern const slv_kernel make_rough;      /* out (2 components) */
extern const slv_kernel push_around;     /* in (2), constant reach, scatter (2) */
extern const slv_kernel push_counts;     /* in (2), constant reach, scatter (int), sum of them */
extern const slv_kernel push_through_faces; /* in (a face's flux), constant axis, scatter */

/* Over particles. */
extern const slv_kernel deposit_cloud;    /* position, number, constant cloud_rule, scatter (2) */
extern const slv_kernel count_in_cells;   /* number, scatter (int) */
extern const slv_kernel note_cell;        /* in (of the grid), out */
extern const slv_kernel spoil_long_steps; /* dt, constant most, inout position, max */
SLV_END_C

#endif
