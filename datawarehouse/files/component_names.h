/* The attribute "component_names" of a variable's dataset in the output. */
#ifndef SLV_DATAWAREHOUSE_FILES_COMPONENT_NAMES_H
#define SLV_DATAWAREHOUSE_FILES_COMPONENT_NAMES_H

#include "datawarehouse/files/hdf.h"
#include "datawarehouse/variable.h"

/* The room that it takes in a file. */
int64_t slv_component_names_bytes(const slv_var *var);

/* Writes nothing for a variable without such names. Collective. */
void slv_component_names_write(const slv_hdf *file, hid_t dataset, const slv_var *var);

/* Records a failure if both have names, and those differ: the values would be mixed up. */
void slv_component_names_check(const slv_hdf *file, hid_t dataset, const char *path,
                               const slv_var *var);

#endif
