/* Emits skewed steps: one deep exchange, and then the tiles. */
#ifndef SLV_SCHEDULER_COMPILE_SKEW_TILING_H
#define SLV_SCHEDULER_COMPILE_SKEW_TILING_H

#include "scheduler/compile/skew/shape.h"
#include "scheduler/compile/skew/visits.h"

/* `passes_due` says at each run how many passes to make, unless it is NULL. */
void slv_emit_skewed(slv_compiler *c, const slv_skewing *skewing, slv_tile_shape shape,
                     const slv_pass_state *passes, const int *passes_due);

#endif
