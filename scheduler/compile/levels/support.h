/* What can run on an adapted grid, and what cannot. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_SUPPORT_H
#define SLV_SCHEDULER_COMPILE_LEVELS_SUPPORT_H

#include "datawarehouse/refinement/hierarchy.h"
#include "scheduler/compile/compiler.h"

/* That of an adapted grid which the graph uses, or NULL. */
slv_hierarchy *slv_hierarchy_of(const slv_graph *graph);

/* An orphan lies one point beyond its brick, so a task on faces reads one ghost further there. */
void slv_ask_for_room_for_orphans(const slv_task *task);

bool slv_is_supported(const slv_graph *graph, const slv_hierarchy *hierarchy);

/* Refuses the graph if it needs something that does not work on several levels. */
void slv_check_support(slv_compiler *c, const slv_graph *graph, const slv_hierarchy *hierarchy);

#endif
