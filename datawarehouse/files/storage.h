/* Whether the values of a dataset that another program wrote can all be got at. HDF5 reads zeros in
 * place of those in a file that it does not find, and blames a missing filter on a folder. */
#ifndef SLV_DATAWAREHOUSE_FILES_STORAGE_H
#define SLV_DATAWAREHOUSE_FILES_STORAGE_H

#include "datawarehouse/files/hdf.h"

/* Records a failure if they cannot. */
void slv_check_storage(const slv_hdf *file, const char *dataset_path);

#endif
