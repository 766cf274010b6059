/* What tasks and loops do to variables and scalars, by their declarations. */
#ifndef SLV_SCHEDULER_IR_EFFECTS_H
#define SLV_SCHEDULER_IR_EFFECTS_H

#include "datawarehouse/use.h"
#include "scheduler/ir/op.h"

static inline bool slv_effect_writes(const slv_effect *effect)
{
    return effect->access == SLV_COMPUTES || effect->access == SLV_MODIFIES;
}

/* With its effects. */
slv_op *slv_task_op(slv_compiler *c, const slv_task *task);

/* Finds a loop's effects and its local variables, from the ops of its body. */
void slv_summarise_loop(slv_compiler *c, slv_op *loop);

/* Refuses two tasks that compute the same points, and a read of new values that none makes. */
void slv_check_producers(slv_compiler *c, const slv_graph *graph, slv_ops ops);

/* Whether it is a temporary, of any level, whose values are to outlast the pass. */
bool slv_is_saved(const slv_compiler *c, const slv_var *var);

#endif
