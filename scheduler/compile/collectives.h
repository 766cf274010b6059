/* Collectives as tasks. One step packs a variable and starts the collective; a second unpacks, as
 * late as it can, since the GPU would run nothing that is queued behind it meanwhile. */
#ifndef SLV_SCHEDULER_COMPILE_COLLECTIVES_H
#define SLV_SCHEDULER_COMPILE_COLLECTIVES_H

#include "scheduler/compile/step.h"

/* The same steps, with each collective as those two. Each has one of its task's bindings. */
slv_steps slv_split_collectives(slv_compiler *c, slv_steps steps);

/* Emits either, once its slot is claimed. */
void slv_emit_shipment(slv_compiler *c, const slv_step *step);

#endif
