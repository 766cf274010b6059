/* The history's rows for the steps that a GPU makes on its own. Its clock writes each step's
 * scalars to pinned memory, and the host takes them when it next looks in. */
#ifndef SLV_SCHEDULER_RUN_STEP_LOG_H
#define SLV_SCHEDULER_RUN_STEP_LOG_H

#include "scheduler/execute/program.h"

/* slv_run_round for the outermost loop, after which the program's observer has heard of each step
 * before the last. */
bool slv_run_logged_round(slv_program *program, int64_t pause_at);

#endif
