/* A CSV file of numbers that grows as a run goes on. Each row begins with its step. */
#ifndef SLV_DATAWAREHOUSE_FILES_CSV_H
#define SLV_DATAWAREHOUSE_FILES_CSV_H

#include "datawarehouse/files/disk.h"

#include <stdio.h>

#define SLV_CSV_ENDING ".csv"

/* The names of the columns after the step, as the file has them. All zero is empty. */
typedef struct slv_csv_header {
    char **names;
    int count;
} slv_csv_header;

/* The name is escaped, and the suffix is not. May record a failure. */
void slv_csv_add_column(slv_runtime *rt, slv_csv_header *header, const char *name,
                        const char *suffix);

/* The file gets only whole rows, so that a signal which ends the process cuts none short. */
typedef struct slv_csv {
    FILE *file; /* NULL unless it is open */
    slv_path path;
    int *sources; /* for each of the file's columns, its place in a row, or -1 */
    int column_count;
    int64_t last_step; /* of the rows that were kept; -1 for none */

    char *text; /* rows that are not in the file yet */
    size_t text_bytes;
    double written_at; /* by slv_seconds */
    int64_t bytes;     /* of the file */
    int error;         /* the first errno; the next flush reports it */
} slv_csv;

/* Takes up the file, if there is one, without the rows after `last_step`. Columns go by their
 * names: one that the file lacks is added, and either kind has `nan` where it had no value. This
 * frees the header. */
void slv_csv_open(slv_runtime *rt, slv_csv *csv, const char *path, slv_csv_header *header,
                  int64_t last_step);

/* `row` is in the order of the header. It neither allocates nor waits for the disk. */
void slv_csv_add(slv_csv *csv, int64_t step, const double *row);

/* Hands the rows to the system, so that other programs see them. */
void slv_csv_write(slv_csv *csv);

/* Waits until they are on the disk. */
void slv_csv_flush(slv_runtime *rt, slv_csv *csv);

void slv_csv_close(slv_csv *csv);

#endif
