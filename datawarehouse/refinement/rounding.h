/* A slanted or curved level merges into many thin blocks, whose ghosts cost more than their cells,
 * and which take long to plan. Covering it with larger cubes of patches may then be faster. */
#ifndef SLV_DATAWAREHOUSE_REFINEMENT_ROUNDING_H
#define SLV_DATAWAREHOUSE_REFINEMENT_ROUNDING_H

#include "datawarehouse/mesh/patch_set.h"

/* Rounds a tidy set, and the blocks that it merges into, out to the size of cube that an estimate
 * finds cheapest, which may be one patch. That depends on neither the ranks nor the device, and
 * keeps every symmetry of the set. */
void slv_round_patches(slv_arena *arena, const slv_grid *level, slv_patch_set *tidy,
                       slv_boxes *blocks);

#endif
