/* Gives the finer levels of a grid other patches, and moves their variables there. */
#ifndef SLV_SCHEDULER_REGRID_REARRANGE_H
#define SLV_SCHEDULER_REGRID_REARRANGE_H

#include "datawarehouse/refinement/hierarchy.h"

/* `patches` has a set for each level, in the arena. The fixed regions are added, and then what
 * nesting needs; `flagged` is as for that. Unless that changes nothing, every compiled graph is
 * outdated. Returns an agreed status. Collective. */
slv_status slv_rearrange(slv_hierarchy *hierarchy, slv_arena *arena, slv_patch_set *patches,
                         unsigned flagged);

/* Takes up what has been declared or loaded since the levels were last laid out. Collective. */
slv_status slv_refit_levels(slv_hierarchy *hierarchy);

/* The same, and the levels take in these patches too, which are nested. Collective. */
slv_status slv_grow_levels(slv_hierarchy *hierarchy, slv_arena *arena, slv_patch_set *patches);

#endif
