/* Checks a run's descriptor, and gives its limits and its time step to the clock. */
#ifndef SLV_SCHEDULER_RUN_LIMITS_H
#define SLV_SCHEDULER_RUN_LIMITS_H

#include "scheduler/execute/program.h"

#include <selvedge/run.h>

bool slv_is_timed(const slv_run_desc *desc);

/* Why the descriptor cannot be used, or NULL. */
const char *slv_mistake_in_run(const slv_graph *graph, const slv_run_desc *desc);

/* `steps` have been made so far. */
void slv_set_clock(const slv_program *program, const slv_run_desc *desc, int64_t steps);

#endif
