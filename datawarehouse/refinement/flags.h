/* Finds the patches that the flags ask for. */
#ifndef SLV_DATAWAREHOUSE_REFINEMENT_FLAGS_H
#define SLV_DATAWAREHOUSE_REFINEMENT_FLAGS_H

#include "datawarehouse/refinement/hierarchy.h"

/* Gives every rank, for each level, the patches within the buffer of a flag on the level before.
 * They are neither tidy nor nested. Returns an agreed status. Collective. */
slv_status slv_patches_over_flags(const slv_hierarchy *hierarchy, slv_arena *arena,
                                  slv_patch_set *patches);

#endif
