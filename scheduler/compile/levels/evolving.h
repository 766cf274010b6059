/* Tells the variables that a step takes on in time from those that it computes afresh. Only the
 * former have an old and a new value that it makes sense to blend. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_EVOLVING_H
#define SLV_SCHEDULER_COMPILE_LEVELS_EVOLVING_H

#include "runtime/arena.h"
#include "scheduler/graph.h"

/* By a variable's id. */
const bool *slv_find_evolving(slv_arena *arena, const slv_graph *graph);

#endif
