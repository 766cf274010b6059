/* A variable that each pass computes afresh has no old and new value to blend, so the coarser level
 * cannot supply its border at the time of a substep. Its tasks then run on the border too, from
 * inputs whose own ghosts reach that much further. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_AFRESH_H
#define SLV_SCHEDULER_COMPILE_LEVELS_AFRESH_H

#include "datawarehouse/halo.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "scheduler/graph.h"

typedef struct slv_afresh {
    /* By a variable's id. A stage goes by that of its whole. */
    const bool *evolving;
    bool *computes_border;
    slv_reach *reaches; /* of all reads, beyond a brick's cells */

    /* A task that cannot run on a border as it would have to, or NULL. */
    const slv_task *obstacle;
    const slv_var *var; /* that it writes */
    const char *reason;
} slv_afresh;

/* For a graph whose levels subcycle. */
slv_afresh slv_find_afresh(slv_arena *arena, const slv_graph *graph);

/* These take the tasks and variables of any level. */
bool slv_computes_border(const slv_afresh *afresh, const slv_var *var);
bool slv_runs_on_border(const slv_afresh *afresh, const slv_task *task);

/* What a read by such a task reaches, from a brick's cells. */
slv_stencil slv_stencil_from_border(const slv_afresh *afresh, const slv_task *task,
                                    const slv_use *read);

/* Has the grid make room for those reads, if the graph runs on levels. May record a failure. */
void slv_ask_for_room_for_borders(const slv_graph *graph);

/* Fluxes mark a time step, even for a program that keeps the time itself. */
static inline bool slv_subcycles(const slv_graph *graph, const slv_hierarchy *hierarchy)
{
    return !hierarchy->desc.lock_step && (graph->timed || graph->conservations);
}

#endif
