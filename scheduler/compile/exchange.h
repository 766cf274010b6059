/* Fills the ghosts that a step reads: one message per neighbour rank, then local copies and walls.
 *
 * To a task on another grid, all the points that are not in its block's array count as ghosts. So
 * this is also the copy between two layouts.
 *
 * An exchange has two halves. Work that needs nothing from other ranks goes between them, and runs
 * while the messages fly. */
#ifndef SLV_SCHEDULER_COMPILE_EXCHANGE_H
#define SLV_SCHEDULER_COMPILE_EXCHANGE_H

#include "scheduler/compile/moves.h"
#include "scheduler/compile/step.h"

typedef struct slv_want {
    const slv_var *var;
    slv_slot *slot;   /* that is filled */
    slv_slot *source; /* the same, unless that is a window on another grid */
    slv_stencils stencils;
    slv_boxes unwanted;
    int width[3];
    slv_boxes ghosts[SLV_MAX_BLOCKS];
    bool receives[SLV_MAX_BLOCKS];
} slv_want;

/* A message, and its parts as buffers. */
typedef struct slv_parcel {
    slv_post post;
    SLV_LIST(slv_buffer *) parts;
} slv_parcel;

typedef struct slv_exchange {
    const slv_step *step;
    SLV_LIST(slv_want) wants;
    const char *names;
    int tag;

    SLV_LIST(slv_parcel *) incoming;
    slv_moves unpacking;
    slv_moves late_walls;

    /* For each block, the cells whose reads are served by the first half. */
    slv_box core[SLV_MAX_BLOCKS];
} slv_exchange;

/* Begins the exchange for the first of these steps. It also serves the later ones as far as their
 * data is ready, so that they need no messages of their own. */
slv_exchange slv_begin_exchange(slv_compiler *c, slv_steps steps);
void slv_end_exchange(slv_compiler *c, slv_exchange *exchange);

/* These need only the exchange's step and tag. A parcel without parts is not sent. */
slv_parcel *slv_new_parcel(slv_compiler *c, const slv_exchange *exchange, slv_direction direction,
                           int peer);
slv_buffer *slv_add_part(slv_compiler *c, slv_parcel *parcel, const slv_var *var, slv_box box);
void slv_emit_message(slv_compiler *c, slv_parcel *parcel);

#endif
