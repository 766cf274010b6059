/* Collects the partial results of reductions, and combines them across devices and ranks. Each tile
 * has its own partial result, so a sum does not depend on who ran which. */
#ifndef SLV_SCHEDULER_EMIT_REDUCTIONS_H
#define SLV_SCHEDULER_EMIT_REDUCTIONS_H

#include "scheduler/emit/hazards.h"

/* Partial results that a node is about to write. */
typedef struct slv_partials {
    slv_buffer *buffer;
    slv_box span;
} slv_partials;

slv_partials slv_take_partials(slv_emitter *e, const slv_scalar *scalar, slv_space space,
                               int64_t count);

/* The same for terms that are to be left out. */
slv_partials slv_take_uncounted(slv_emitter *e, const slv_scalar *scalar, slv_space space,
                                int64_t count);

/* Has the node write them, through the pointer at `target`. */
void slv_bind_partials(slv_emitter *e, slv_node *node, void *target, slv_partials partials,
                       slv_space space);

/* How many have been taken so far. After a rewind, the same ops take the same ones again. */
typedef struct slv_tally_marks slv_tally_marks;
const slv_tally_marks *slv_mark_tallies(slv_emitter *e);
void slv_rewind_tallies(slv_emitter *e, const slv_tally_marks *marks);

/* A level that subcycles allows level 0 a longer step than its own. So the terms that an op has
 * given to a time step's limit since the marks are scaled up. They are NULL for an op with none. */
const slv_tally_marks *slv_mark_limits(slv_emitter *e, const slv_op *op);
void slv_scale_limits(slv_emitter *e, const slv_op *op, const slv_tally_marks *marks);

void slv_emit_reduce(slv_emitter *e, const slv_op *op);

/* Adds the node that ends a plan. It also does the work of a reduction, unless that is NULL. */
slv_node *slv_emit_closing(slv_emitter *e, const slv_op *op);

#endif
