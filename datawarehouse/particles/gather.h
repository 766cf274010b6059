/* A particle variable as slv_var_read sees it: one row, with the ranks' particles in turn. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_GATHER_H
#define SLV_DATAWAREHOUSE_PARTICLES_GATHER_H

#include "datawarehouse/particles/set.h"

static inline slv_box slv_particles_box(const slv_particles *set)
{
    const int64_t count = set->totals.count;
    return (slv_box){.hi = {count < INT32_MAX ? (int)count : INT32_MAX, 1, 1}};
}

/* Copies this rank's part of a box, on the host. Collective. */
void slv_particles_gather(slv_var *var, slv_array *wanted);

#endif
