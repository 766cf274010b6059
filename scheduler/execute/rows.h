/* Lines up the rows of a finer or coarser input with a task's own, for the CPU loop.
 *
 * Compilers make poor vectors of loads at 2 i or i / 2. So a few rows at a time are copied to a
 * buffer that stays in the cache: a coarser row with each value repeated, and a finer one dealt out
 * into one run for each remainder of its index. The body then loads whole vectors from there. */
#ifndef SLV_SCHEDULER_EXECUTE_ROWS_H
#define SLV_SCHEDULER_EXECUTE_ROWS_H

#include "datawarehouse/use.h"

/* Prepares a view for sweeps of any boxes up to `width` points wide, by one thread at a time. */
void slv_view_across(slv_arena *arena, slv_view *view, const slv_var *var,
                     const slv_stencil *stencil, int width);

#endif
