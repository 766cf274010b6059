/* Flux correction. At each face where a level ends, a toll adds up what went through on that level,
 * less what went through on the coarser one. The coarse cell beyond then gets the difference. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_FLUXES_H
#define SLV_SCHEDULER_COMPILE_LEVELS_FLUXES_H

#include "scheduler/compile/levels/tier.h"

/* Refuses a graph that lacks what it conserves. */
void slv_check_fluxes(slv_compiler *c, const slv_graph *graph);

/* The faces that a task is needed on, if it only makes a flux that no task reads. Else NULL. */
const slv_plots *slv_faces_in_demand(slv_tier *tier, const slv_step *step);

/* Clears the next level's tolls. */
void slv_open_tolls(slv_tier *tier);

/* Takes the fluxes that this step was the last to write. */
void slv_collect_tolls(slv_tier *tier, const slv_step *step);

/* Corrects this level's cells once the next has caught up. */
void slv_pay_tolls(slv_tier *tier);

#endif
