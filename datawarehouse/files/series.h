/* The indexes that make ParaView open a folder's steps as time series. Only rank 0 has them. */
#ifndef SLV_DATAWAREHOUSE_FILES_SERIES_H
#define SLV_DATAWAREHOUSE_FILES_SERIES_H

#include "datawarehouse/files/disk.h"

#include <jansson.h>

#define SLV_IMAGE_ENDING ".vtkhdf"
#define SLV_SERIES_ENDING SLV_IMAGE_ENDING ".series"
#define SLV_SERIES_NAME "fields" SLV_SERIES_ENDING

/* A series has a label, which is in the names of its index and its files. That of the main grid's
 * fields is NULL, and these come before another grid's number and the name of some particles. */
#define SLV_GRID_LABEL "grid"
#define SLV_CLOUD_LABEL "particles."

/* These come before the name of a diagnostic. Bins have a CSV file in place of a series. */
#define SLV_SLICE_LABEL "slice."
#define SLV_COARSE_LABEL "coarse."
#define SLV_BINS_LABEL "bins."

/* One index, and through `next` the folder's others. */
typedef struct slv_series {
    json_t *files; /* NULL unless it is open */
    slv_path path;
    slv_path ending; /* of its files' names */
    size_t used;     /* bytes up to the end of the last entry */
    size_t room;     /* for entries, in the file that this run wrote; 0 if it has written none */

    const char *folder;
    int64_t last_step;
    struct slv_series *next;
} slv_series;

slv_path slv_series_file(slv_runtime *rt, const char *folder, const char *label, int64_t step);

/* Takes up the folder's indexes, without the steps after `last_step`. It changes no file. `folder`
 * must last until they are closed. */
void slv_series_open(slv_runtime *rt, slv_series *series, const char *folder, int64_t last_step);

/* Makes the index with this label end with this step. */
void slv_series_add(slv_runtime *rt, slv_series *series, const char *label, int64_t step,
                    double time);

void slv_series_close(slv_series *series);

#endif
