/* Emits what surrounds a task that scatters. These do nothing for any other task. */
#ifndef SLV_SCHEDULER_COMPILE_SCATTER_H
#define SLV_SCHEDULER_COMPILE_SCATTER_H

#include "scheduler/compile/step.h"

/* Gives the targets their first values, and their ghosts 0. The step has claimed its slots. */
void slv_begin_scatter(slv_compiler *c, const slv_step *step);

/* Fills in the views of the step's scatter uses, for a node whose bodies lie in the patches under
 * `cells`. Such nodes do not wait for each other on the CPU. */
void slv_bind_targets(slv_compiler *c, slv_node *node, slv_view *views, int block, slv_box cells);

/* Merges private copies, and sums the ghosts back to their owners. */
void slv_end_scatter(slv_compiler *c, const slv_step *step);

#endif
