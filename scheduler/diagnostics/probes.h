/* Samples fields at some places. Only the points around those leave the GPU, and nothing is
 * allocated until the layouts change. */
#ifndef SLV_SCHEDULER_DIAGNOSTICS_PROBES_H
#define SLV_SCHEDULER_DIAGNOSTICS_PROBES_H

#include "datawarehouse/files/csv.h"
#include "scheduler/diagnostics/diagnostic.h"

/* slv_probes_create for any number of fields, in place of the descriptor's. */
slv_probes *slv_declare_probes(slv_grid *grid, const slv_probes_desc *desc, slv_vars fields,
                               const char *title);

/* Adds a column for each of its values. */
void slv_probes_name_columns(const slv_probes *probe, slv_csv_header *header);

/* Copies at most `capacity` values, and returns how many there are. A field without a value gives
 * NaN. All ranks call it, whether or not they have failed. */
int slv_probes_sample(slv_probes *probe, double *values, int capacity);

#endif
