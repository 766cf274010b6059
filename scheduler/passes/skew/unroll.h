/* Writes out several passes of a loop, one after another, for a temporal block. They alternate
 * between a variable's two slots, where fusion's (unrolling.h) hand values on in temporaries. */
#ifndef SLV_SCHEDULER_PASSES_SKEW_UNROLL_H
#define SLV_SCHEDULER_PASSES_SKEW_UNROLL_H

#include "scheduler/ir/skewing.h"

typedef struct slv_unrolled {
    slv_ops *passes;
    slv_kept_slots kept;
} slv_unrolled;

/* If they must be able to be undone, they leave the slots that they start from as they were. */
slv_unrolled slv_unroll(slv_compiler *c, const slv_op *loop, int passes, bool can_be_undone);

#endif
