/* An exchange in reverse: what a task added to its ghosts is added to the points that they stand
 * for, with one message per neighbour rank. */
#ifndef SLV_SCHEDULER_COMPILE_SUM_BACK_H
#define SLV_SCHEDULER_COMPILE_SUM_BACK_H

#include "scheduler/compile/exchange.h"
#include "scheduler/scatter.h"

/* `sites` are the step's, by block. */
void slv_sum_back(slv_compiler *c, const slv_step *step, slv_scatter_site *const *sites);

#endif
