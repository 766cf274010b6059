/* Skews neighbouring steps of one pass. */
#ifndef SLV_SCHEDULER_COMPILE_SKEW_CHAINS_H
#define SLV_SCHEDULER_COMPILE_SKEW_CHAINS_H

#include "scheduler/compile/step.h"

/* Emits the first few of these steps in shared tiles, if that pays. Returns how many, or 0. */
int slv_emit_chain(slv_compiler *c, slv_steps steps);

#endif
