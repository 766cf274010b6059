/* The kernels of test_particle_tasks.c. */
#ifndef TESTS_PARTICLE_KERNELS_H
#define TESTS_PARTICLE_KERNELS_H

#include <selvedge/core.h>

SLV_BEGIN_C

/* Their uses are in the order of the comments. */
extern const slv_kernel look_back;   /* old position, position, age, in (of the grid), out (2) */
extern const slv_kernel add_to_age;  /* old age, position, in (of the grid), out */
extern const slv_kernel throw_about; /* number, constant offset, scatter (3) */
SLV_END_C

#endif
