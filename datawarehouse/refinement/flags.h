/* Finds the patches that the flags ask for. */
#ifndef SLV_DATAWAREHOUSE_REFINEMENT_FLAGS_H
#define SLV_DATAWAREHOUSE_REFINEMENT_FLAGS_H

#include "datawarehouse/refinement/hierarchy.h"

/* After a step of level 0. At step 0 every level is. */
static inline bool slv_level_is_due(const slv_hierarchy *hierarchy, int level, int64_t step)
{
    return step % hierarchy->desc.level_every[level - 1] == 0;
}

/* Gives every rank, for each level that is due, the patches within the buffer of a flag on the
 * level before, and for any other those that it has. They are neither tidy nor nested. Returns an
 * agreed status. Collective. */
slv_status slv_patches_over_flags(const slv_hierarchy *hierarchy, int64_t step, slv_arena *arena,
                                  slv_patch_set *patches);

#endif
