/* Moves variables from the layouts that they had to those that their levels have now. */
#ifndef SLV_SCHEDULER_REGRID_REDISTRIBUTE_H
#define SLV_SCHEDULER_REGRID_REDISTRIBUTE_H

#include "datawarehouse/refinement/old_levels.h"

/* The fields are by level, coarsest first. What one lacks is interpolated from the coarser level.
 * `what` names the job in a message. Returns an agreed status. Collective. */
slv_status slv_redistribute(slv_runtime *rt, slv_old_fields fields, const char *what);

/* Gives the grids of a family other shares, and moves their variables and particles there. After a
 * failure they are as they were. Returns an agreed status. Collective. */
slv_status slv_change_shares(slv_grid *root, slv_division division);

#endif
