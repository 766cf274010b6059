/* What a task's reads reach, whether the walls can serve that, and so where the task can run. */
#ifndef SLV_SCHEDULER_COMPILE_READS_H
#define SLV_SCHEDULER_COMPILE_READS_H

#include "scheduler/compile/step.h"

/* Refuses a read that goes past a wall without a condition. */
slv_stencils slv_stencils_of(slv_compiler *c, const slv_task *task, const slv_use *read);

slv_where slv_where_of(slv_compiler *c, const slv_task *task);

/* Whether a variable's ghosts can change while its own points do not. */
bool slv_walls_vary(const slv_var *var);

/* A box with all the points that these reads depend on, through walls of any kind. */
slv_box slv_points_behind(const slv_var *var, slv_stencils stencils);

#endif
