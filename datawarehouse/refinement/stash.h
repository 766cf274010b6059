/* The finer levels of a grid and their values, kept beside those that the grid has. */
#ifndef SLV_DATAWAREHOUSE_REFINEMENT_STASH_H
#define SLV_DATAWAREHOUSE_REFINEMENT_STASH_H

#include "datawarehouse/refinement/hierarchy.h"

typedef struct slv_stashed_twin {
    slv_var *twin;
    slv_field field;
    bool has_value;
} slv_stashed_twin;

typedef struct slv_stash {
    slv_hierarchy *hierarchy; /* NULL if it is empty */
    slv_mosaic *mosaics[SLV_MAX_LEVELS];
    SLV_LIST(slv_stashed_twin) twins;
    int subjects; /* the runtime's count when it was made */
} slv_stash;

/* Levels of tidy patches, without values. This may move the variables of level 0 to deeper ghosts,
 * and may record a failure. */
slv_stash slv_stash_of_patches(slv_hierarchy *hierarchy, const slv_patch_set *patches);

/* A copy of the present levels, whose values must be on the host. May record a failure. */
slv_stash slv_stash_copy(slv_hierarchy *hierarchy);

/* Trades levels with the grid, which is refitted before a graph next runs. Variables that are newer
 * than the stash keep only level 0. */
void slv_stash_swap(slv_stash *stash);

/* The most levels that any cell has gained or lost between the stash and the grid. */
int slv_levels_moved_since(const slv_stash *stash);

void slv_stash_free(slv_stash *stash);

#endif
