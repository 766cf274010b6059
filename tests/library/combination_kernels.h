/* The kernels that only test_combinations.c needs. */
#ifndef TESTS_COMBINATION_KERNELS_H
#define TESTS_COMBINATION_KERNELS_H

#include <selvedge/core.h>

SLV_BEGIN_C
extern const slv_kernel give_to_next_cell; /* in, scatter */
extern const slv_kernel copy_across;       /* in on another grid, out */
extern const slv_kernel bear_in_a_row;     /* number, out position */
SLV_END_C

#endif
