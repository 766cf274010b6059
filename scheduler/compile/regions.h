/* --protect full: a run of steps is emitted twice. The first time only detects faults, and the
 * second runs only after one, from the values that the region began with. */
#ifndef SLV_SCHEDULER_COMPILE_REGIONS_H
#define SLV_SCHEDULER_COMPILE_REGIONS_H

#include "scheduler/compile/step.h"

/* Emits the region that starts with the first of these steps. Returns how many it took, or 0. */
int slv_emit_region(slv_compiler *c, slv_steps steps);

/* Makes a guarded node a part of the region, if there is one. True if it is in the second run. */
bool slv_join_region(slv_compiler *c, slv_node *node);

/* True if the region, and not the clock, decides whether the node runs. */
bool slv_bind_verdict(slv_compiler *c, slv_node *node, const int **halted);

#endif
