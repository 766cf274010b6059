/* Emits the nodes that run a task, or a wall kernel, on some plots of a level. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_BODIES_H
#define SLV_SCHEDULER_COMPILE_LEVELS_BODIES_H

#include "scheduler/compile/levels/tier.h"

/* On all of its points and on `border`, which no reduction counts, or on those among `only` if that
 * is given. */
void slv_emit_level_task(slv_tier *tier, const slv_step *step, const slv_plots *only,
                         slv_plots border);

/* The plots are ghosts, and their placings say where their mirror images are. */
void slv_emit_level_wall(slv_tier *tier, const slv_var *var, const slv_wall_desc *wall,
                         slv_buffer *buffer, slv_space space, slv_plots plots);

#endif
