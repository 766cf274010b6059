/* One step's fields as a VTKHDF ImageData file. */
#ifndef SLV_DATAWAREHOUSE_FILES_IMAGE_H
#define SLV_DATAWAREHOUSE_FILES_IMAGE_H

#include "datawarehouse/files/dataset.h"

/* The fields, of which there is at least one, lie on one grid. Collective. */
slv_status slv_image_write(const char *path, slv_vars fields, int64_t step, double time);

#endif
