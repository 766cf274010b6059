/* Compiles a graph for every level of an adapted grid. Each level gets a loop of its own, whose
 * stages are its step, the next level's loop, and what it takes from that level afterwards. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_LEVELS_H
#define SLV_SCHEDULER_COMPILE_LEVELS_LEVELS_H

#include "scheduler/compile/compiler.h"

slv_loop *slv_lower_levels(slv_compiler *c, slv_graph *graph, void *hierarchy);

#endif
