/* What the declarations allow to be fused. The answers are the same on every rank. */
#ifndef SLV_SCHEDULER_PASSES_FUSION_RULES_H
#define SLV_SCHEDULER_PASSES_FUSION_RULES_H

#include "scheduler/ir/op.h"

/* These say why not, or return NULL. */
const char *slv_why_graph_is_unfused(const slv_compiler *c);
const char *slv_why_op_is_unfused(const slv_compiler *c, const slv_op *op);

#endif
