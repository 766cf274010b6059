/* The index that makes ParaView open a folder's steps as one time series. Only rank 0 has one. */
#ifndef SLV_DATAWAREHOUSE_FILES_SERIES_H
#define SLV_DATAWAREHOUSE_FILES_SERIES_H

#include "datawarehouse/files/disk.h"

#include <jansson.h>

#define SLV_IMAGE_ENDING ".vtkhdf"
#define SLV_SERIES_NAME "fields" SLV_IMAGE_ENDING ".series"

/* These take the name of some particles. */
#define SLV_CLOUD_ENDING(name) ".particles." name SLV_IMAGE_ENDING
#define SLV_CLOUD_SERIES_NAME(name) "particles." name SLV_IMAGE_ENDING ".series"

typedef struct slv_series {
    json_t *files;
    slv_path path;
    slv_path ending; /* of its files' names */
} slv_series;

/* Takes up the folder's index of the fields, or of the particles of this name, if it has one. The
 * steps after `last_step` are left out. */
void slv_series_open(slv_runtime *rt, slv_series *series, const char *folder, const char *particles,
                     int64_t last_step);

/* Replaces the index with one that ends with this step. */
void slv_series_add(slv_runtime *rt, slv_series *series, int64_t step, double time);

void slv_series_close(slv_series *series);

#endif
