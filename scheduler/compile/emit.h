/* Turns a loop's steps into its plans: one for the prologue, and one between any inner loops. */
#ifndef SLV_SCHEDULER_COMPILE_EMIT_H
#define SLV_SCHEDULER_COMPILE_EMIT_H

#include "scheduler/compile/exchange.h"

void slv_emit_loop(slv_compiler *c, slv_loop *loop, slv_steps prologue, slv_steps body);

/* Emits the first of these steps. `served` is its exchange, if that has been made already. */
void slv_emit_step(slv_compiler *c, slv_steps steps, const slv_exchange *served);

#endif
