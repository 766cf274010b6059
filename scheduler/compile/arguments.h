/* Binds the arguments of a node's body that are not variables. */
#ifndef SLV_SCHEDULER_COMPILE_ARGUMENTS_H
#define SLV_SCHEDULER_COMPILE_ARGUMENTS_H

#include "scheduler/compile/hazards.h"

/* Call this before adding a node with these uses: it may add nodes that must come first. */
void slv_prepare_scalars(slv_compiler *c, const slv_use *uses, int count, slv_space space);

/* Binds a use that reads a scalar or a constant. A wall reads scalars as old, whatever it says. */
void slv_bind_value(slv_compiler *c, slv_node *node, slv_view *view, const slv_use *use,
                    bool in_wall);

/* In a resident loop, lets the clock halt a device node. */
void slv_bind_halted(slv_compiler *c, slv_node *node, const int **halted);

/* Has the pointer at `target` set to a copy, where the node runs, of data that outlasts the
 * program. */
void slv_bind_constant(slv_compiler *c, slv_node *node, void *target, const void *data,
                       size_t size);

/* For the sweeps of a task, or else of a variable's wall kernel. */
slv_sampler slv_sampler_for(slv_compiler *c, const slv_task *task, const slv_var *wall_of);

#endif
