/* Turns a graph, and those that it repeats, into steps and then into loops of plans. */
#ifndef SLV_SCHEDULER_COMPILE_LOWER_H
#define SLV_SCHEDULER_COMPILE_LOWER_H

#include "scheduler/compile/step.h"

slv_loop *slv_lower(slv_compiler *c, slv_graph *graph, void *unused);

slv_loop *slv_new_loop(slv_compiler *c, slv_graph *graph, const slv_repeat_desc *repeat);

/* The steps of one pass, which starts with what a prologue would do. `graph` has no inner loop, and
 * stands in for the loop's. Tasks that write nothing, and read what the pass leaves of a lasting
 * variable, come last and are marked, so that they can wait for a finer level's correction. */
slv_steps slv_lower_pass(slv_compiler *c, slv_loop *loop, const slv_graph *graph);

#endif
