/* Builds the op of one group from its kernels. */
#ifndef SLV_SCHEDULER_PASSES_FUSION_GROUPS_H
#define SLV_SCHEDULER_PASSES_FUSION_GROUPS_H

#include "scheduler/passes/fusion/phases.h"

/* The kernels of a component follow each other. On an adapted grid, `on_finer` leads to the same
 * group on the other levels. */
slv_op *slv_group_op(const slv_fusible *list, slv_phased_ops kernels);

#endif
