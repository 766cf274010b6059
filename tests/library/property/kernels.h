/* The kernels that random programs are made of. */
#ifndef TESTS_PROPERTY_KERNELS_H
#define TESTS_PROPERTY_KERNELS_H

#include <selvedge/core.h>

/* Of the variables that kernels take. Patch functions take any number. */
#define COMPONENTS_OF(type) ((type) == SLV_FLOAT ? 2 : 1)

/* clang-format off */
#define FOR_TYPES(each) each(double) each(float) each(int)

/* A kernel's first input is double. Its second has the type of its output. */
#define DECLARE_KERNELS(to) \
    extern const slv_kernel compute_##to, modify_##to, compute_and_reduce_##to, modify_and_sum_##to, \
        compute_and_bound_##to, scatter_##to;
#define DECLARE_WALL(type) extern const slv_kernel wall_##type;

SLV_BEGIN_C
FOR_TYPES(DECLARE_KERNELS)
FOR_TYPES(DECLARE_WALL)
extern const slv_kernel only_reduce, reject_by_courant, bear_particles, move_particles;
SLV_END_C
/* clang-format on */

#endif
