/* Packs the kernels of each phase into as few groups as can hold them. */
#ifndef SLV_SCHEDULER_PASSES_FUSION_PACKING_H
#define SLV_SCHEDULER_PASSES_FUSION_PACKING_H

#include "scheduler/passes/fusion/rules.h"

/* The groups, and the ops that stay apart, in an order that keeps the list's meaning. */
slv_ops slv_pack_into_groups(const slv_fusible *list);

#endif
