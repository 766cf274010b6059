/* Emits the nodes that run a task's body, on any level and device. */
#ifndef SLV_SCHEDULER_EMIT_TASKS_H
#define SLV_SCHEDULER_EMIT_TASKS_H

#include "scheduler/emit/transfers.h"

/* `ghosts` is an exchange that has begun, or NULL. The task's core runs before that ends. */
void slv_emit_task(slv_emitter *e, const slv_op *op, slv_exchange *ghosts);

/* Brings the data of the op's bindings to where it runs. What it writes is then valid only there.
 */
void slv_claim_slots(slv_emitter *e, const slv_op *op);

/* New points make the ghosts beside them stale. So a write takes those in, and the tiles of a task
 * together overwrite every earlier touch. */
slv_box slv_with_ghosts_beside(slv_box box, slv_box own);

/* A page beyond the farthest row that the stencil reads, which is the one that misses the cache. */
int64_t slv_lookahead(const slv_binding *binding, slv_strides strides);

/* For the profile, which counts a modified point twice. */
static inline double slv_bytes_per_point(const slv_use *use)
{
    return (double)slv_bytes_each(use->var) * (use->access == SLV_MODIFIES ? 2 : 1);
}

#endif
