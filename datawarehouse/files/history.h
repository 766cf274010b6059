/* The CSV file of the step, the time, dt, the reductions and the probes. Only rank 0 has one. */
#ifndef SLV_DATAWAREHOUSE_FILES_HISTORY_H
#define SLV_DATAWAREHOUSE_FILES_HISTORY_H

#include "datawarehouse/files/csv.h"

#define SLV_HISTORY_NAME "history" SLV_CSV_ENDING

typedef struct slv_history {
    slv_csv csv;
    const slv_scalar **scalars;
    int scalar_count;
    int probe_values; /* follow the scalars */

    int64_t last_step;
    double *last_row;
    bool holds_last_row; /* the file has not got it yet, and it may still be amended */
} slv_history;

/* Chooses the scalars, and returns their columns. The caller may add those of probes. */
slv_csv_header slv_history_begin(slv_runtime *rt, slv_history *history);

/* As slv_csv_open, in the folder. */
void slv_history_open(slv_runtime *rt, slv_history *history, const char *folder,
                      slv_csv_header *header, int64_t last_step);

/* Adds a row, unless the step has one. A scalar's value is entries[entry_of[id]], or its own if
 * `entries` is NULL. One that the step does not reduce is NaN. It neither allocates nor waits for
 * the disk. */
void slv_history_add(slv_history *history, int64_t step, const double *entries,
                     const int *entry_of);

/* Puts what a callback has reduced into that step's row, if it has one. The step's own reductions
 * stay as the step made them. */
void slv_history_amend(slv_history *history, int64_t step);

/* Where that step's row takes the probes' values; NULL if it has none. */
double *slv_history_probes(slv_history *history, int64_t step);

/* Waits until the rows are on the disk. */
void slv_history_flush(slv_runtime *rt, slv_history *history);

void slv_history_close(slv_history *history);

#endif
