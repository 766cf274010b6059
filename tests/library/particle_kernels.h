/* The kernels of test_particle_tasks.c. */
#ifndef TESTS_PARTICLE_KERNELS_H
#define TESTS_PARTICLE_KERNELS_H

#include <selvedge/deposit.h>

/* Small whole numbers, on 1 to `widest` points within 1 of the cell. */
SLV_FUNCTION slv_axis_weights odd_weights(int number, int axis, int cell, int widest)
{
    const int odd = (int)((unsigned)(3 * number + axis) * 2654435761U >> 12);
    const int count = 1 + odd % widest;
    const slv_axis_weights made = {cell - 1 + (count < 3 ? odd / 4 % (4 - count) : 0),
                                   count,
                                   {1.0 + odd % 5, 1.0 + odd % 7, 1.0 + odd % 11},
                                   {odd % 13 - 6.0, odd % 17 - 8.0, odd % 19 - 9.0}};
    return made;
}

SLV_BEGIN_C

/* Their uses are in the order of the comments. */
extern const slv_kernel look_back;    /* old position, position, age, in (of the grid), out (2) */
extern const slv_kernel add_to_age;   /* old age, position, in (of the grid), out */
extern const slv_kernel throw_about;  /* number, constant offset, scatter (3) */
extern const slv_kernel spread_about; /* number, constant widest, scatter (3) */
SLV_END_C

#endif
