/* One step's fields as a VTKHDF ImageData file, and what all VTKHDF files have in common. */
#ifndef SLV_DATAWAREHOUSE_FILES_IMAGE_H
#define SLV_DATAWAREHOUSE_FILES_IMAGE_H

#include "datawarehouse/files/dataset.h"

typedef enum slv_data_place {
    SLV_ON_NODES,
    SLV_ON_CELLS,
    SLV_ON_FACES, /* or on edges */
    SLV_PLACES
} slv_data_place;

slv_data_place slv_place_of(const slv_var *var);

/* The group that holds such variables, in an image and in a level of a refined grid. */
const char *slv_group_in_image(slv_data_place place);
const char *slv_group_in_level(slv_data_place place);

/* Returns the group that VTK reads, which the caller releases. Particles give no `grid`.
 * Collective. */
hid_t slv_begin_vtkhdf(const slv_hdf *file, const slv_grid_info *grid, const char *type,
                       int64_t step, double time);

/* The fields, of which there is at least one, lie on one grid. Collective. */
slv_status slv_image_write(const char *path, slv_vars fields, int64_t step, double time);

#endif
