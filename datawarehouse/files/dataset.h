/* Moves a variable between its arrays and a dataset. That goes a slab at a time on each rank,
 * so the memory needed does not grow with the grid.
 *
 * Without `boxes`, the dataset has z, y, x and components. With them it has points and components:
 * the points of each box of patches in turn, with those on all its sides. The boxes must cover the
 * variable's level, and may repeat. Those of level 0 are the whole grid.
 */
#ifndef SLV_DATAWAREHOUSE_FILES_DATASET_H
#define SLV_DATAWAREHOUSE_FILES_DATASET_H

#include "datawarehouse/files/hdf.h"
#include "datawarehouse/variable.h"

typedef struct slv_vars {
    slv_var **items;
    int count;
} slv_vars;

typedef enum slv_dataset_form {
    SLV_DATASET_PLAIN,
    SLV_DATASET_FIELD,  /* read from a file of fields, so its centering must be the variable's */
    SLV_DATASET_CLOSED, /* a periodic axis ends with a copy of its first nodes */
    SLV_DATASET_CHECKED /* the attribute crc32 covers the values */
} slv_dataset_form;

hid_t slv_hdf_type_of(const slv_var *var);
int64_t slv_dataset_bytes(const slv_var *var, const slv_boxes *boxes, slv_dataset_form form);

/* Returns an agreed status. Collective. */
slv_status slv_dataset_write(const slv_hdf *file, hid_t group, slv_var *var, const slv_boxes *boxes,
                             slv_dataset_form form);

/* Reads the dataset at `path` into new arrays, which the caller gives to the variable or frees.
 * Returns an agreed status. Collective. */
slv_status slv_dataset_read(const slv_hdf *file, const char *path, const slv_var *var,
                            const slv_boxes *boxes, slv_dataset_form form, slv_field *values);

/* Makes them the variable's value, and leaves `values` empty. */
void slv_var_take(slv_var *var, slv_field *values);

#endif
