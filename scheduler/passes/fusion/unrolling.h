/* Fuses several passes of a loop into one group, so that the GPU streams its fields through memory
 * once for all of them. What a pass hands to the next becomes a temporary. */
#ifndef SLV_SCHEDULER_PASSES_FUSION_UNROLLING_H
#define SLV_SCHEDULER_PASSES_FUSION_UNROLLING_H

#include "scheduler/passes/fusion/rules.h"

/* Gives the loop a temporal block of such groups, if it can have one and would gain by it. */
bool slv_fuse_passes(const slv_fusible *body, slv_op *loop);

#endif
