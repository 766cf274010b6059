/* Gives a body what it needs to verify its tiles, and to get injected faults. */
#ifndef SLV_SCHEDULER_EMIT_GUARDS_H
#define SLV_SCHEDULER_EMIT_GUARDS_H

#include "scheduler/emit/hazards.h"
#include "scheduler/execute/body.h"

/* Adds the node that takes the twin's first turns, if the next body is to have such a node.
 * `task` is NULL for a wall kernel. */
slv_twin_node *slv_add_twin(slv_emitter *e, const slv_task *task, slv_space space, int owners_home);

/* Call this last, on a sweep, on calls or on a group. `twin` may be NULL. */
void slv_guard_body(slv_emitter *e, slv_body *body, slv_twin_node *twin);

#endif
