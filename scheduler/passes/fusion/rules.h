/* What the declarations allow to be fused. The answers are the same on every rank. */
#ifndef SLV_SCHEDULER_PASSES_FUSION_RULES_H
#define SLV_SCHEDULER_PASSES_FUSION_RULES_H

#include "scheduler/graph/subcycling.h"
#include "scheduler/ir/op.h"

/* One list of ops that is to be fused. On an adapted grid it has only those of level 0. */
typedef struct slv_fusible {
    slv_compiler *c;
    const slv_graph *graph;
    slv_ops ops;
    double traffic;       /* of those, as from slv_traffic_of_ops */
    int subjects;         /* the ids of what they use are less */
    const bool *is_local; /* as in slv_op */
    const slv_scalar *until;
    slv_subcycling subcycling;
    int *numbers; /* two zeros for each id, for slv_group_op */
} slv_fusible;

/* These return NULL if there is no obstacle. */
const char *slv_why_graph_is_unfused(const slv_compiler *c);
const char *slv_why_op_is_unfused(const slv_fusible *it, const slv_op *op);

/* On an adapted grid, whether a reader in a group can get all that it needs of a variable from its
 * writer's margin. A border that the coarser level supplies has other values. */
bool slv_margin_serves(const slv_fusible *it, const slv_task *reader, const slv_var *var);

/* Whether a variable needs an array for the sake of a flux register. */
bool slv_feeds_register(const slv_fusible *it, const slv_var *var);

/* There a step has many more launches than tasks, and a task's own loop takes one point to a
 * thread, as a group does. */
static inline bool slv_fuses_levels_on_gpu(const slv_compiler *c)
{
    return c->hierarchy && c->rt->device;
}

#endif
