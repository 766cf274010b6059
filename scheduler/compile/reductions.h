/* Collects the partial results of a loop's reductions, and combines them across devices and ranks.
 * Each tile has its own partial result, so a sum does not depend on who ran which. */
#ifndef SLV_SCHEDULER_COMPILE_REDUCTIONS_H
#define SLV_SCHEDULER_COMPILE_REDUCTIONS_H

#include "scheduler/compile/step.h"

void slv_begin_tallies(slv_compiler *c, slv_steps body);

/* Partial results that a task's node is about to write. */
typedef struct slv_partials {
    slv_buffer *buffer;
    slv_box span;
} slv_partials;

slv_partials slv_take_partials(slv_compiler *c, const slv_scalar *scalar, slv_space space,
                               int64_t count);

/* The same for terms that are to be left out. */
slv_partials slv_take_uncounted(slv_compiler *c, const slv_scalar *scalar, slv_space space,
                                int64_t count);

/* After a rewind, the same steps take the same partial results again, and count once. */
const struct slv_tally *slv_mark_tallies(slv_compiler *c);
void slv_rewind_tallies(slv_compiler *c, const struct slv_tally *marks);

/* Call these before and after emitting a task. */
void slv_settle_inputs(slv_compiler *c, const slv_task *task);
void slv_count_contribution(slv_compiler *c, const slv_task *task);

/* Settles every reduction that is complete by now. */
void slv_settle_complete(slv_compiler *c);

/* Adds the plan's closing node, which settles every reduction that is complete. */
slv_node *slv_emit_closing(slv_compiler *c);

#endif
