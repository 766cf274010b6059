/* Steps: a pass of a graph as a sequential program on slots. They are the same on every rank. */
#ifndef SLV_SCHEDULER_COMPILE_STEP_H
#define SLV_SCHEDULER_COMPILE_STEP_H

#include "datawarehouse/halo.h"
#include "scheduler/compile/hazards.h"

typedef enum slv_where {
    SLV_ON_CPU,
    SLV_ON_GPU,
    SLV_ON_EITHER
} slv_where;

typedef struct slv_filling {
    slv_where where;
    slv_stencil stencil;
} slv_filling;

/* Storage for one version of a variable. Temporaries take turns in it. */
typedef struct slv_slot {
    const slv_var *like; /* the first variable that it held */
    slv_buffer *buffers[SLV_MAX_BLOCKS];
    bool taken;
    struct slv_slot *source; /* of a window on another grid's slot; see slv_window_slot */

    /* The ghosts that are up to date, at this point of `filled_in`. */
    SLV_LIST(slv_filling) fillings;
    const slv_plan *filled_in;
    const struct slv_step *changes_after; /* marks it while looking ahead from that step */
} slv_slot;

/* The slot that holds the values: itself, unless it is a window. */
static inline slv_slot *slv_underlying_slot(slv_slot *slot)
{
    return slot->source ? slot->source : slot;
}

/* A variable in a slot, as one step uses it. */
typedef struct slv_binding {
    const slv_var *var; /* NULL for a scalar or a constant */
    slv_slot *slot;
    bool writes;
    bool discards;         /* nothing that the slot held is needed again */
    slv_stencils stencils; /* of a read; several if the task writes several centerings */
    bool fills_ghosts;
    slv_boxes unwanted; /* ghosts that need no filling after all */
    int component;      /* the one that a task sees as the first */
} slv_binding;

/* The farthest that it reads along an axis. */
static inline int slv_reach_of_binding(const slv_binding *binding, int axis)
{
    int reach = 0;
    SLV_FOR_EACH (stencil, binding->stencils)
        reach = slv_max(reach, slv_stencil_width(stencil, axis));
    return reach;
}

typedef enum slv_step_kind {
    SLV_STEP_TASK,
    SLV_STEP_GHOSTS, /* only fills the ghosts of its bindings */
    SLV_STEP_COPY,   /* into binding 0: from binding 1, or else `value` */
    SLV_STEP_LOOP,
    SLV_STEP_TURNOVER /* of the particles of `task` */
} slv_step_kind;

typedef struct slv_step {
    slv_step_kind kind;
    slv_where where;
    slv_store *store;
    slv_binding *bindings; /* of a task, one for each use */
    int binding_count;

    const slv_task *task;
    bool watches_result;    /* on a level: see slv_lower_pass */
    slv_shipment *shipment; /* of either half of a collective */

    const char *name;
    slv_boxes points;
    double value;

    slv_loop *loop;
    struct slv_turnover *turnover;
} slv_step;

typedef SLV_LIST(slv_step) slv_steps;

static inline slv_space slv_space_of(slv_where where, const slv_block *block)
{
    return where == SLV_ON_EITHER ? block->space : where == SLV_ON_GPU ? SLV_GPU : SLV_HOST;
}

#endif
