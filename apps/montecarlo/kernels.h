/* The kernels that follow particles through a slab, and tally their collisions. */
#ifndef APPS_MONTECARLO_KERNELS_H
#define APPS_MONTECARLO_KERNELS_H

#include <selvedge/core.h>

SLV_BEGIN_C

typedef struct slab {
    double mean_free_path;
    double absorbed_part; /* of the collisions */
    uint64_t seed;
} slab;

extern const slv_kernel clear_tallies, enter, collide_and_fly;

SLV_END_C

#endif
