/* A slot is storage that ops read and write: a version of a variable on a level, a window on
 * another grid, or a buffer between two levels. */
#ifndef SLV_SCHEDULER_IR_SLOT_H
#define SLV_SCHEDULER_IR_SLOT_H

#include "datawarehouse/mesh/halo.h"
#include "scheduler/ir/compiler.h"

/* The device on which an op runs. */
typedef enum slv_where {
    SLV_ON_CPU,
    SLV_ON_GPU,
    SLV_ON_EITHER, /* that of each block */
    SLV_WHERES
} slv_where;

static inline slv_space slv_space_of(slv_where where, const slv_block *block)
{
    return where == SLV_ON_EITHER ? block->space : where == SLV_ON_GPU ? SLV_GPU : SLV_HOST;
}

/* Of the blocks that share one of a layout's arrays. */
static inline slv_space slv_space_of_array(slv_where where, const slv_layout *layout, int array)
{
    return slv_space_of(where, layout->in_array[array].items);
}

/* Where a block keeps a variable's points. */
static inline slv_site slv_site_for(const slv_var *var, const slv_block *block)
{
    return (slv_site){block,
                      var->centering == SLV_PER_PATCH ? &block->patch_placing : &block->placing};
}

/* For ops that serve no one task. */
static inline slv_where slv_usual_where(const slv_runtime *rt)
{
    return rt->device && !rt->options.check ? SLV_ON_GPU : SLV_ON_CPU;
}

typedef struct slv_slot {
    int id;
    const slv_var *like;      /* the first variable that it held */
    const slv_layout *layout; /* whose arrays it has one each of */
    slv_array *arrays[SLV_MAX_ARRAYS];
    bool owned; /* by the program, and not by a variable */

    /* Of a collective's buffer, which is one array in one space. */
    void *const *memory;
    slv_space space;

    /* Of a window. */
    struct slv_slot *source;
    const slv_site *windows; /* by the reader's block */

    struct slv_buffer *buffers[SLV_MAX_ARRAYS]; /* the emitter's */
} slv_slot;

/* The variable's own storage. */
slv_slot *slv_home_slot(slv_compiler *c, slv_var *var);

/* Storage that the caller keeps, for a variable on any layout. */
slv_slot *slv_slot_of_field(slv_compiler *c, const slv_var *var, const slv_layout *layout,
                            slv_field *field);

/* The program's own, with the shape of the variable's. */
slv_slot *slv_new_slot(slv_compiler *c, const slv_var *var);

/* Room for so many of the variable's points, in which a level's blocks keep some boxes. */
slv_slot *slv_buffer_slot(slv_compiler *c, const slv_var *var, const slv_layout *layout,
                          int64_t points);

/* What the blocks of `reader` read of a slot on another grid. Where the block's counterpart there
 * has room for all that, the window is that block's array. */
slv_slot *slv_window_slot(slv_compiler *c, slv_slot *source, const slv_var *var,
                          slv_stencils stencils, const slv_layout *reader, slv_where where);

/* The slot that holds the values: itself, unless it is a window. */
static inline slv_slot *slv_underlying_slot(slv_slot *slot)
{
    return slot->source ? slot->source : slot;
}

#endif
