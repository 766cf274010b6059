/* The boxes by which files list a refined grid's levels. */
#ifndef SLV_DATAWAREHOUSE_FILES_BOXES_H
#define SLV_DATAWAREHOUSE_FILES_BOXES_H

#include "datawarehouse/files/dataset.h"
#include "datawarehouse/refinement/hierarchy.h"

typedef struct slv_level_boxes {
    slv_arena arena;
    slv_boxes patches[SLV_MAX_LEVELS];
} slv_level_boxes;

/* Merges each level's patches without regard to their owners, so that any ranks write the same
 * file. The caller frees the arena. May record a failure. */
slv_level_boxes slv_boxes_of_levels(const slv_hierarchy *hierarchy);

/* The reverse, for one level's boxes from a file. Returns what is wrong with them, or NULL. */
const char *slv_patches_of_boxes(slv_arena *arena, const slv_grid *level, slv_boxes boxes,
                                 slv_patch_set *patches);

/* A dataset with a row of six ints for each box. Every rank gives the same rows. Collective. */
void slv_box_rows_write(const slv_hdf *file, hid_t group, const char *name, const void *rows,
                        int count, slv_dataset_form form);

/* Reads such a dataset on this rank, into memory that the caller frees. NULL is a recorded failure.
 */
void *slv_box_rows_read(const slv_hdf *file, const char *path, int *count, slv_dataset_form form);

#endif
