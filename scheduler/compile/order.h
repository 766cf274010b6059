/* Sorts a graph's tasks by what they declare, and refuses declarations that have no meaning. */
#ifndef SLV_SCHEDULER_COMPILE_ORDER_H
#define SLV_SCHEDULER_COMPILE_ORDER_H

#include "scheduler/compile/compiler.h"

/* What a task does to one variable or scalar. A loop reads new, or modifies, what its graph uses.
 */
typedef struct slv_effect {
    slv_var *var; /* NULL for a scalar or a particle variable */
    int subject;
    const char *name;
    slv_access access;
    slv_box points;       /* that are written */
    const slv_task *task; /* that uses the variable; for a loop, the one inside it */
} slv_effect;

/* A scatter is ordered as a task that computes, or modifies, all of the variable. */
static inline slv_access slv_access_of(const slv_use *use)
{
    return use->access != SLV_SCATTERS ? use->access : use->from_zero ? SLV_COMPUTES : SLV_MODIFIES;
}

typedef struct slv_entry {
    const slv_task *task;
    SLV_LIST(slv_effect) effects;
} slv_entry;

typedef SLV_LIST(slv_entry) slv_entries;

/* The tasks in an order that keeps their meaning, and otherwise as they were added. */
slv_entries slv_order(slv_compiler *c, const slv_graph *graph);

/* Whether a temporary is born in each pass of this graph, and not handed in by an outer one. */
bool slv_is_local(const slv_graph *graph, const slv_var *var);

#endif
