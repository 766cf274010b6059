/* Tasks that need run only near particles, and when they do. */
#ifndef SLV_SCHEDULER_GRAPH_NEAR_TASK_H
#define SLV_SCHEDULER_GRAPH_NEAR_TASK_H

#include "scheduler/graph/graph.h"

slv_status slv_accept_near_task(slv_runtime *rt, const char *who, const slv_task *task);

/* All such tasks of a grid skip, or none does. One that covered more points than the task before
 * it would take unspecified values in. */
bool slv_skips_far_points(const slv_task *task);

/* Whether a task over particles clears this target only near them. */
bool slv_clears_only_near(const slv_task *task, const slv_use *use);

#endif
