/* One step's particles as a VTKHDF UnstructuredGrid file, with a vertex for each. */
#ifndef SLV_DATAWAREHOUSE_FILES_CLOUD_H
#define SLV_DATAWAREHOUSE_FILES_CLOUD_H

#include "datawarehouse/files/dataset.h"

/* Writes the positions, and the set's variables that are listed. Collective. */
slv_status slv_cloud_write(const char *path, struct slv_particles *set, slv_vars listed,
                           int64_t step, double time);

#endif
