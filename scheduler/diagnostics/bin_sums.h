/* Adds up the cells of all levels and ranks in bins, wherever their values are. */
#ifndef SLV_SCHEDULER_DIAGNOSTICS_BIN_SUMS_H
#define SLV_SCHEDULER_DIAGNOSTICS_BIN_SUMS_H

#include "scheduler/diagnostics/diagnostic.h"

/* -1 unless it goes by one coordinate. */
static inline int slv_axis_of_rule(slv_bin_rule rule)
{
    return rule >= SLV_BY_X && rule <= SLV_BY_Z ? (int)rule - SLV_BY_X : -1;
}

static inline bool slv_is_radial(slv_bin_rule rule, int axis)
{
    return rule >= SLV_BY_RADIUS && (int)rule != SLV_BY_RADIUS_FROM_X + axis;
}

/* The sums of the weights, and then of each column, as in slv_bin_job. `desc` has its edges and
 * count. The caller frees them. NULL is an agreed failure. Collective. */
slv_binned *slv_sum_bins(const slv_diagnostic *it, const slv_bins_desc *desc, int columns);

#endif
