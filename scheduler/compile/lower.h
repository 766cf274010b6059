/* Turns a graph, and those that it repeats, into steps and then into loops of plans. */
#ifndef SLV_SCHEDULER_COMPILE_LOWER_H
#define SLV_SCHEDULER_COMPILE_LOWER_H

#include "scheduler/compile/step.h"

slv_loop *slv_lower(slv_compiler *c, slv_graph *graph);

#endif
