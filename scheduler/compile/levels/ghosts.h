/* Fills the ghosts of a level: from its other bricks, from its border, and at the walls.
 *
 * The coarser level has made its whole step by then. So it stocks the border as it goes, with the
 * version of the variable that the same task reads there. If this level subcycles, a variable that
 * evolves is stocked before and after that step, and blended for the time of each read. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_GHOSTS_H
#define SLV_SCHEDULER_COMPILE_LEVELS_GHOSTS_H

#include "scheduler/compile/levels/freight.h"

/* Marks every read of a task that runs on the border as one that fills ghosts. */
void slv_fill_for_borders(slv_tier *tier);

/* The part of the level's border that a step is to write itself; see afresh.h. */
slv_plots slv_border_written_by(slv_tier *tier, const slv_step *step);

/* For a task's reads. */
void slv_fill_level_ghosts(slv_tier *tier, const slv_step *step);

/* Stocks the next level's border for them. */
void slv_stock_for_task(slv_tier *tier, const slv_step *step);

/* Stocks the next level's borders that are blended. */
void slv_stock_before_step(slv_tier *tier);
void slv_stock_after_step(slv_tier *tier);

/* Fills the ghosts that a prolongation from this level takes its slopes from. */
slv_haul slv_haul_for_slopes(slv_tier *tier, const slv_var *var, slv_buffer *buffer);

#endif
