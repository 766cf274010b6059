/* The CSV file of the step, the time, dt and the reductions. Only rank 0 has one. */
#ifndef SLV_DATAWAREHOUSE_FILES_HISTORY_H
#define SLV_DATAWAREHOUSE_FILES_HISTORY_H

#include "datawarehouse/files/disk.h"

#include <locale.h>
#include <stdio.h>

#define SLV_HISTORY_NAME "history.csv"

/* The file gets only whole rows, so that a signal which ends the process cuts none short. */
typedef struct slv_history {
    FILE *file;
    slv_path path;
    locale_t plain_numbers; /* the program's own locale may have a decimal comma */
    const slv_scalar **columns;
    int column_count;

    int64_t last_step;
    double *last_row;
    bool holds_last_row; /* it is not in `text` yet, and may still be amended */

    char *text; /* rows that are not in the file yet */
    size_t text_bytes;
    double written_at; /* by slv_seconds */
    int64_t bytes;     /* of the file */
    int error;         /* the first errno; the next flush reports it */
} slv_history;

/* Takes up the folder's history, if it has one, without the rows after `last_step`. */
void slv_history_open(slv_runtime *rt, slv_history *history, const char *folder, int64_t last_step);

/* Adds a row, unless the step has one. A scalar's value is entries[entry_of[id]], or its own if
 * `entries` is NULL. One that the step does not reduce is NaN. It neither allocates nor waits for
 * the disk. */
void slv_history_add(slv_history *history, int64_t step, const double *entries,
                     const int *entry_of);

/* Puts what a callback has reduced into that step's row, if it has one. The step's own reductions
 * stay as the step made them. */
void slv_history_amend(slv_history *history, int64_t step);

/* Waits until the rows are on the disk. */
void slv_history_flush(slv_runtime *rt, slv_history *history);

void slv_history_close(slv_history *history);

#endif
