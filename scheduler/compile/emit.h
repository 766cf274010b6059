/* Turns a loop's steps into its plans: one for the prologue, and one between any inner loops. */
#ifndef SLV_SCHEDULER_COMPILE_EMIT_H
#define SLV_SCHEDULER_COMPILE_EMIT_H

#include "scheduler/compile/step.h"

void slv_emit_loop(slv_compiler *c, slv_loop *loop, slv_steps prologue, slv_steps body);

#endif
