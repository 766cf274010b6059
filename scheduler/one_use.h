/* Compiles a program for the runtime's own use, runs it once and frees it. Both are collective. */
#ifndef SLV_SCHEDULER_ONE_USE_H
#define SLV_SCHEDULER_ONE_USE_H

#include "scheduler/compile.h"

/* The ops that `build` gives to the root's prologue. `what` names them in a message. Returns an
 * agreed status. */
slv_status slv_run_ops(slv_runtime *rt, const char *what, slv_op_builder *build, void *context);

/* One pass of a graph, without a clock, so no scalar changes and no alarm is raised. Returns what
 * it reduced `wanted` to, or NaN if that is NULL or after a failure. */
double slv_run_own_graph(slv_graph *graph, const slv_scalar *wanted);

#endif
