/* Decides whether the levels of a graph can subcycle, and what that takes.
 *
 * A variable that each pass computes afresh has no old and new value to blend, so the coarser level
 * cannot supply its border at the time of a substep. Its tasks then run on the border too, from
 * inputs whose own ghosts reach that much further. */
#ifndef SLV_SCHEDULER_GRAPH_SUBCYCLING_H
#define SLV_SCHEDULER_GRAPH_SUBCYCLING_H

#include "datawarehouse/refinement/hierarchy.h"
#include "datawarehouse/use.h"
#include "scheduler/graph/graph.h"

typedef struct slv_subcycling {
    const char
        *obstacle; /* why the levels must go in lock step, or NULL; if set, the rest is not */

    /* By a variable's id. A stage goes by that of its whole. */
    const bool *evolving; /* a step takes it on in time, so its old and new values can be blended */
    bool *computes_border;
    slv_reach *reaches; /* of all reads, beyond a block's cells */
} slv_subcycling;

/* For a graph that wants substeps. */
slv_subcycling slv_plan_subcycling(slv_arena *arena, const slv_graph *graph);

/* These take the tasks and variables of any level. */
bool slv_computes_border(const slv_subcycling *plan, const slv_var *var);
bool slv_runs_on_border(const slv_subcycling *plan, const slv_task *task);
bool slv_reads_border(const slv_subcycling *plan, const slv_task *task, const slv_var *var);

/* What a read by such a task reaches, from a block's cells. */
slv_stencil slv_stencil_from_border(const slv_subcycling *plan, const slv_task *task,
                                    const slv_use *read);

/* Has an adapted grid make room for those reads, and for reads by orphans. May record a failure. */
void slv_ask_for_room_on_levels(const slv_graph *graph);

/* Fluxes mark a time step, even for a program that keeps the time itself. */
static inline bool slv_wants_substeps(const slv_graph *graph, const slv_hierarchy *hierarchy)
{
    return !hierarchy->desc.lock_step && (graph->timed || graph->conservations);
}

#endif
