/* Gives nodes what they need to verify their tiles, and to be struck by faults.
 */
#ifndef SLV_SCHEDULER_COMPILE_GUARDS_H
#define SLV_SCHEDULER_COMPILE_GUARDS_H

#include "scheduler/compile/step.h"

/* Whether --protect or the task itself asks for protection, and the task can have it. */
bool slv_is_protected(const slv_compiler *c, const slv_task *task);

/* Whether it is protected, or injected faults can strike it. */
bool slv_is_guarded(const slv_compiler *c, const slv_task *task);

/* Refuses a task that asks for protection in vain, and tells of one that --protect misses. */
void slv_review_protection(slv_compiler *c, const slv_task *task);

/* Adds the node that takes the twin's first turns, if the next one is to have such a node.
 * `task` is NULL for a wall kernel. */
slv_node *slv_add_twin(slv_compiler *c, const slv_task *task, slv_space space, int owners_home);

/* Call this last, on a sweep or on calls. `twin` may be NULL. */
void slv_guard_node(slv_compiler *c, slv_node *node, const slv_task *task, slv_node *twin);

#endif
