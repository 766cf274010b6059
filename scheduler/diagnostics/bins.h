/* Histograms, planar averages and radial profiles: their declarations, results and files. */
#ifndef SLV_SCHEDULER_DIAGNOSTICS_BINS_H
#define SLV_SCHEDULER_DIAGNOSTICS_BINS_H

#include "datawarehouse/files/csv.h"
#include "scheduler/diagnostics/diagnostic.h"

struct slv_bins {
    slv_diagnostic base;
    slv_bins_desc desc; /* with the edges and their count resolved; without its name and fields */
    int columns;
    double *weights;
    double *means;
    double *row;
    slv_csv file; /* on rank 0 */
};

/* Takes up the folder's file, without the rows after `last_step`. For rank 0. */
void slv_bins_open_file(slv_bins *bins, const char *folder, int64_t last_step);

/* Fills the bins, and adds them to the file. Collective. */
void slv_bins_write(slv_bins *bins, int64_t step, double time);

#endif
