/* What stays the same when tasks get other tiles, or several passes run at once. Fusion and skewing
 * both ask, and the answers are the same on every rank. */
#ifndef SLV_SCHEDULER_IR_REORDERING_H
#define SLV_SCHEDULER_IR_REORDERING_H

#include "scheduler/ir/op.h"

/* Why a task can be in no group, fused or skewed, or NULL. The text starts with "it ". */
const char *slv_why_task_runs_apart(const slv_task *task);

/* The reduction that may end a loop, or NULL. */
const slv_scalar *slv_until_of(const slv_loop *loop);

/* Other tiles give a plain sum other last bits, which must neither reach a field nor decide
 * `until`. That may be NULL. */
bool slv_needs_plain_tiles(slv_compiler *c, const slv_task *task, const slv_scalar *until);

/* Why each pass of a loop must wait for the results of the one before, or NULL. */
const char *slv_why_passes_go_singly(slv_compiler *c, const slv_loop *loop);

#endif
