/* Checks and keeps the tasks and transfers that users add for single levels. */
#ifndef SLV_SCHEDULER_GRAPH_LEVEL_TASK_H
#define SLV_SCHEDULER_GRAPH_LEVEL_TASK_H

#include "scheduler/graph/task.h"

/* For any task whose grid is known. */
slv_status slv_accept_level_task(slv_runtime *rt, const char *who, const slv_task *task);

/* Replaces the tasks of each stage that depends on a grid which has just been adapted. */
void slv_add_stages_again(const slv_grid *grid);

#endif
