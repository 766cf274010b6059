/* --check: runs task bodies so that their mistakes show, and words what it finds. */
#ifndef SLV_SCHEDULER_EXECUTE_CHECK_H
#define SLV_SCHEDULER_EXECUTE_CHECK_H

#include "scheduler/plan.h"

/* Looks at every point of a sweep before it runs. False after a recorded failure. */
bool slv_check_sweep(const slv_node *node);

/* Stands in for a task's patch function, and calls it on poisoned copies of its data. */
slv_status slv_check_call(const slv_patch *patch);

/* Records a finding at one of a task's points. */
slv_status slv_check_fail(const slv_grid *grid, const char *task, const int point[3],
                          const char *format, ...) SLV_PRINTF(4);

#endif
