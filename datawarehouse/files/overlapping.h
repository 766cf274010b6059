/* One step's fields of a refined grid as a VTKHDF OverlappingAMR file. */
#ifndef SLV_DATAWAREHOUSE_FILES_OVERLAPPING_H
#define SLV_DATAWAREHOUSE_FILES_OVERLAPPING_H

#include "datawarehouse/files/dataset.h"

#define SLV_LEVEL_GROUP "/VTKHDF/Level%d"
#define SLV_BASE_LEVEL_GROUP "/VTKHDF/Level0"

/* The first and the last cell on each axis. */
typedef int slv_amr_box[3][2];

/* The fields, of which there is at least one, lie on one adapted grid. Collective. */
slv_status slv_overlapping_write(const char *path, slv_vars fields, int64_t step, double time);

/* Records a failure unless level 0 of the file has the cells of the variable's grid. */
void slv_check_base_level(const slv_hdf *file, const slv_var *var);

#endif
