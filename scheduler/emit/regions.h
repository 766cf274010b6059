/* Emits a region of --protect full: its body twice, with a verdict between that halts the second
 * run unless the first found a fault. */
#ifndef SLV_SCHEDULER_EMIT_REGIONS_H
#define SLV_SCHEDULER_EMIT_REGIONS_H

#include "scheduler/emit/emitter.h"
#include "scheduler/execute/body.h"

void slv_emit_region(slv_emitter *e, const slv_op *op);

/* Makes a guarded body a part of the region, if there is one. True if it is in the second run. */
bool slv_join_region(slv_emitter *e, slv_body *body);

/* True if the region, and not the clock, decides whether the node runs. */
bool slv_bind_verdict(slv_emitter *e, slv_node *node, const int **halted);

#endif
