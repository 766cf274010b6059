/* The volumes, areas and lengths that a user gives a grid, as tables for each of its levels. */
#ifndef SLV_DATAWAREHOUSE_METRIC_H
#define SLV_DATAWAREHOUSE_METRIC_H

#include "datawarehouse/mesh/grid.h"

/* A level's measures, in the form of runtime/device/copy.h. They last as long as the runtime. NULL
 * if the grid has no metric, or after a recorded failure. */
const double *slv_measures_of(const slv_grid *level);

/* Gives a grid without tasks the metric of another, if that has one. May record a failure. */
void slv_share_metric(slv_grid *grid, const slv_grid *like);

/* A number that tells one metric from another, to within rounding. The grid has one. */
double slv_moment_of_metric(const slv_grid *grid);

#endif
