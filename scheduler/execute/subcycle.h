/* Runs a pass of a graph on all the levels, each within a step of the one before. */
#ifndef SLV_SCHEDULER_EXECUTE_SUBCYCLE_H
#define SLV_SCHEDULER_EXECUTE_SUBCYCLE_H

#include "scheduler/program.h"

/* Leaves the reductions of all the levels in their cells. False is an agreed failure. */
bool slv_run_levels(slv_program *program);

#endif
