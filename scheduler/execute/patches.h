/* Calls patch functions. */
#ifndef SLV_SCHEDULER_EXECUTE_PATCHES_H
#define SLV_SCHEDULER_EXECUTE_PATCHES_H

#include "runtime/guard/turns.h"
#include "scheduler/plan.h"

/* What the view of a reduction points to on the host. */
typedef struct slv_term {
    double value;
    slv_binned binned; /* of slv_patch_reduce, for a reproducible sum */
} slv_term;

/* `turns` and `guarded` may be NULL. */
void slv_call_on_host(slv_call *call, slv_turns *turns);

/* Spreads the calls over `queue_count` queues from `first_queue` on, wrapping round. */
void slv_call_on_device(slv_call *call, const slv_guarded *guarded, int first_queue,
                        int queue_count);

/* The points of one centering that a call for these cells covers. */
slv_box slv_points_of_call(const slv_call *call, unsigned stagger, slv_box cells);

#endif
