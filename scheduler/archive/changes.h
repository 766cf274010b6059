/* How a program differs from the one that made a checkpoint, and whether it may go on from that. */
#ifndef SLV_SCHEDULER_ARCHIVE_CHANGES_H
#define SLV_SCHEDULER_ARCHIVE_CHANGES_H

#include "scheduler/archive/problem.h"

/* Returns whether there are differences that --allow-changes lets pass. Any others are an agreed
 * failure that lists them. Collective. */
bool slv_judge_changes(const slv_problem *problem, const json_t *manifest, const char *path);

#endif
