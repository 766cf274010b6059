/* Supplies a level's border: those of its ghosts that only the coarser level has.
 *
 * The coarser level interpolates into a buffer as it goes, from the version of the variable that
 * the same task reads there. If the levels subcycle, a variable that evolves is interpolated before
 * and after the coarser step, and blended for the time of each read. */
#ifndef SLV_SCHEDULER_PASSES_COUPLING_BORDERS_H
#define SLV_SCHEDULER_PASSES_COUPLING_BORDERS_H

#include "scheduler/passes/coupling/coupling.h"

/* Call this first for each task on a refined level, so that a variable's reads share one halo. */
void slv_note_reads(slv_coupling *it, const slv_op *op);

/* Adds the ops that stock the next level's border for the same task. */
void slv_stock_for_task(slv_coupling *it, slv_ops *ops, const slv_op *op);

/* The same for all that is blended, before or after the level's step. */
void slv_stock_for_blends(slv_coupling *it, slv_ops *ops, const slv_level *level, bool after);

/* Has a task on a refined level take its borders from the buffers. */
void slv_supply_borders(slv_coupling *it, slv_ops *ops, slv_op *op);

/* The same for a task on one level, for which the buffers are stocked here. */
void slv_fetch_borders(slv_coupling *it, slv_ops *ops, slv_op *op);

/* The part of the border that a task or a copy is to write itself; see subcycling.h. */
slv_parts slv_border_written_by(slv_coupling *it, const slv_op *op);

#endif
