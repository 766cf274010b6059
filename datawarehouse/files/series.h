/* The index that makes ParaView open a folder's steps as one time series. Only rank 0 has one. */
#ifndef SLV_DATAWAREHOUSE_FILES_SERIES_H
#define SLV_DATAWAREHOUSE_FILES_SERIES_H

#include <jansson.h>
#include <selvedge/core.h>

#define SLV_IMAGE_ENDING ".vtkhdf"
#define SLV_SERIES_NAME "fields" SLV_IMAGE_ENDING ".series"

typedef struct slv_series {
    json_t *files;
} slv_series;

/* Takes up the folder's index, if it has one, without the steps after `last_step`. */
void slv_series_open(slv_runtime *rt, slv_series *series, const char *folder, int64_t last_step);

/* Replaces the index with one that ends with this step. */
void slv_series_add(slv_runtime *rt, slv_series *series, const char *folder, int64_t step,
                    double time);

void slv_series_close(slv_series *series);

#endif
