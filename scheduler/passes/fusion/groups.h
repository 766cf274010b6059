/* Makes the op of a fused group from its kernels. */
#ifndef SLV_SCHEDULER_PASSES_FUSION_GROUPS_H
#define SLV_SCHEDULER_PASSES_FUSION_GROUPS_H

#include "scheduler/passes/fusion/phases.h"

typedef SLV_LIST(slv_phased_op *) slv_phased_ops;

/* The kernels are in an order in which they can run, with those of each component together.
 * `numbers` has two zeroed entries for each id, and is left so. */
slv_op *slv_group_op(slv_compiler *c, slv_phased_ops kernels, int *numbers);

#endif
