#ifndef TESTS_PROPERTY_KERNELS_H
#define TESTS_PROPERTY_KERNELS_H

#include <selvedge/core.h>

/* Of the variables that kernels take. Patch functions take any number. */
#define COMPONENTS_OF(type) ((type) == SLV_FLOAT ? 2 : 1)

/* clang-format off */
#define FOR_TYPES(each) each(double) each(float) each(int)
#define FOR_PAIRS_OF_TYPES(each)                               \
    each(double, double) each(double, float) each(double, int) \
    each(float, double) each(float, float) each(float, int)    \
    each(int, double) each(int, float) each(int, int)

#define DECLARE_KERNELS(from, to)                                        \
    extern const slv_kernel compute_##from##_##to, modify_##from##_##to, \
        compute_and_reduce_##from##_##to, modify_and_sum_##from##_##to;
#define DECLARE_WALL(type) extern const slv_kernel wall_##type;

SLV_BEGIN_C
FOR_PAIRS_OF_TYPES(DECLARE_KERNELS)
FOR_TYPES(DECLARE_WALL)
SLV_END_C
/* clang-format on */

#endif
