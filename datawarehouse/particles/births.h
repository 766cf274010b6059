/* Adds newborn particles to a set. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_BIRTHS_H
#define SLV_DATAWAREHOUSE_PARTICLES_BIRTHS_H

#include "datawarehouse/particles/jobs.h"

/* How many are born. */
typedef struct slv_births {
    const char *task;
    const char *name; /* of the scalar or variable that says so */

    /* One of the three. */
    const double *in_all;
    slv_array *in_cells; /* this rank's; NULL also if it has none */
    slv_var *of_parents;
} slv_births;

/* Returns an agreed status. Collective. */
slv_status slv_particles_bear(const slv_particle_work *work, const slv_births *births);

#endif
