/* Tells the variables that a step takes on in time from those that it computes afresh. */
#ifndef SLV_SCHEDULER_GRAPH_EVOLVING_H
#define SLV_SCHEDULER_GRAPH_EVOLVING_H

#include "scheduler/graph/graph.h"

/* By a variable's id. */
const bool *slv_find_evolving(slv_arena *arena, const slv_graph *graph);

#endif
