/* Turns a loop's steps into its plans: one for the prologue, and one between any inner loops. */
#ifndef SLV_SCHEDULER_COMPILE_EMIT_H
#define SLV_SCHEDULER_COMPILE_EMIT_H

#include "scheduler/compile/exchange.h"

void slv_emit_loop(slv_compiler *c, slv_loop *loop, slv_steps prologue, slv_steps body);

/* Nodes are added between these two. The loop's tallies must have been begun. */
void slv_begin_plan(slv_compiler *c);
slv_plan *slv_end_plan(slv_compiler *c);

/* Brings the step's data to where it runs. What it writes is then valid only there, and has stale
 * ghosts. */
void slv_claim_slots(slv_compiler *c, const slv_step *step);

/* Emits the first of these steps. `served` is its exchange, if that has been made already. */
void slv_emit_step(slv_compiler *c, slv_steps steps, const slv_exchange *served);

#endif
