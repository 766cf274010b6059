/* Binds what a body needs beside its variables: scalars, constants and its halt. */
#ifndef SLV_SCHEDULER_EMIT_ARGUMENTS_H
#define SLV_SCHEDULER_EMIT_ARGUMENTS_H

#include "scheduler/emit/hazards.h"
#include "scheduler/execute/sampler.h"

/* The uses of a task, or those of a wall, which reads scalars as old whatever it says. */
typedef struct slv_uses {
    const slv_use *items;
    int count;
    bool of_wall;
} slv_uses;

static inline slv_uses slv_uses_of_wall(const slv_wall_desc *wall)
{
    return (slv_uses){wall->uses, wall->kernel->arg_count - 2, .of_wall = true};
}

/* Call this before adding a node with these uses: it may add nodes that must come first. */
void slv_prepare_scalars(slv_emitter *e, slv_uses uses, slv_space space);

/* Binds those that read a scalar or a constant, each to its view. */
void slv_bind_values(slv_emitter *e, slv_relocations *list, slv_view *views, slv_uses uses,
                     slv_space space);

/* Orders a node after the reductions that it reads. */
void slv_touch_scalars(slv_emitter *e, slv_node *node, slv_uses uses);

/* Has the pointer at `target` lie at one of the program's entries, which the node reads. */
void slv_bind_entry(slv_emitter *e, slv_node *node, void *target, int entry);

/* Lets a resident loop's clock halt a node, or a region's verdict. */
void slv_bind_halted(slv_emitter *e, slv_node *node, const int **halted);

/* Where the program keeps a copy, on each device, of data that lasts as long as it does. */
size_t slv_add_constant(slv_emitter *e, const void *data, size_t size);

/* Has the pointer at `target` lie at such a copy. */
void slv_bind_constant(slv_emitter *e, slv_node *node, void *target, const void *data, size_t size);

slv_sampler slv_sampler_for(slv_emitter *e, const slv_task *task);
slv_sampler slv_sampler_for_wall(slv_emitter *e, const slv_var *var, const slv_wall_desc *wall);

#endif
