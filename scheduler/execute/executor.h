/* Runs a plan once: its nodes out of order, as their inputs arrive. */
#ifndef SLV_SCHEDULER_EXECUTE_EXECUTOR_H
#define SLV_SCHEDULER_EXECUTE_EXECUTOR_H

#include "scheduler/execute/program.h"

/* A rank that has failed skips the work but still sends and receives, so nobody waits for ever.
 * Returns false on every rank if any has failed, unless the plan reduces nothing: see status.h. */
bool slv_execute(slv_program *program, slv_plan *plan);

/* Bring the plan's arrays to where it needs them, and note where it left them. */
void slv_enter_plan(const slv_plan *plan);
void slv_leave_plan(const slv_plan *plan);

#endif
