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

/* A task on one block. It is cut in units of cells, or of patches if it takes them one by one. */
typedef struct slv_job {
    const slv_step *step;
    const slv_task *task;
    const slv_block *block;
    int block_index;
    slv_space space;
    slv_box region;
    bool by_patch;
    const slv_stencils *stencils; /* as in slv_call */
    bool uncounted;               /* its terms are left out of the reductions */
} slv_job;

slv_job slv_job_for(slv_compiler *c, const slv_step *step, int block);

/* These add a node and bind its arguments, but leave its touches to the caller. A sweep needs only
 * its pieces without views, and a call its boxes. */
slv_node *slv_add_sweep(slv_compiler *c, const slv_job *work, slv_sweep sweep, int home);
slv_node *slv_add_calls(slv_compiler *c, const slv_job *work, slv_call call, int home);
slv_call slv_call_for(const slv_job *work);

/* For the profile, which counts a modified point twice. */
double slv_bytes_per_point(const slv_use *use);

#endif
