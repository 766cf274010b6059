/* Leaves a resident loop to the device for as many passes as the host can afford to look away. */
#ifndef SLV_SCHEDULER_EXECUTE_BATCH_H
#define SLV_SCHEDULER_EXECUTE_BATCH_H

#include "scheduler/execute/program.h"

/* The clock has begun the first pass, and is halted afterwards. False is a failure. `first` is 0,
 * or the position at which a loop with sections goes on after an inner one has paused it. */
bool slv_run_batch(slv_program *program, slv_loop *loop, int64_t first);

#endif
