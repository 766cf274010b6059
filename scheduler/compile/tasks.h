/* Emits the nodes that run a task's body. */
#ifndef SLV_SCHEDULER_COMPILE_TASKS_H
#define SLV_SCHEDULER_COMPILE_TASKS_H

#include "scheduler/compile/step.h"

typedef enum slv_part {
    SLV_CORE,
    SLV_RIM
} slv_part;

/* Emits the part of the task that lies inside, or outside, a block's `core` cells. */
void slv_emit_task(slv_compiler *c, const slv_step *step, int block, slv_box core, slv_part part);

#endif
