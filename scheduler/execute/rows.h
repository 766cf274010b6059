/* Lines up the rows of a finer or coarser input with a task's own, for the CPU loop.
 *
 * Compilers make poor vectors of loads at 2 i or i / 2. So a few rows at a time are copied to a
 * buffer that stays in the cache: a coarser row with each value repeated, and a finer one dealt out
 * into one run for each remainder of its index. The body then loads whole vectors from there. */
#ifndef SLV_SCHEDULER_EXECUTE_ROWS_H
#define SLV_SCHEDULER_EXECUTE_ROWS_H

#include "datawarehouse/halo.h"

/* For sweeps of any boxes up to `width` points wide. One thread at a time may use it. */
slv_rows *slv_rows_for(slv_arena *arena, const slv_var *var, const slv_stencil *stencil, int width);

#endif
