/* Adds newborn particles to a set. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_BIRTHS_H
#define SLV_DATAWAREHOUSE_PARTICLES_BIRTHS_H

#include "datawarehouse/particles/jobs.h"

/* How many are born. */
typedef struct slv_births {
    const char *task;
    const char *name; /* of the scalar or variable that says so */

    /* One of the four. */
    const int64_t *on_this_rank;
    const double *in_all;
    slv_var *of_parents;
    struct {
        const slv_grid *level;
        slv_array *counts; /* this rank's; NULL if it has none */
        SLV_LIST(slv_source_box) boxes;
    } in_cells;
} slv_births;

/* Those of a finer level join the newborn of the coarser ones. Returns an agreed status.
 * Collective. */
slv_status slv_particles_bear(const slv_particle_work *work, const slv_births *births);

#endif
