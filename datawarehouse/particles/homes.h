/* Finds the level, the block and the rank that a position on a refined grid belongs to. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_HOMES_H
#define SLV_DATAWAREHOUSE_PARTICLES_HOMES_H

#include "datawarehouse/particles/set.h"

static inline int slv_home_in(const slv_block *block)
{
    return block->index << SLV_LEVEL_BITS | block->layout->grid->depth;
}

/* The map of the levels as they are now, for a job in `space`. May record a failure. */
slv_level_map slv_map_of_levels(slv_particles *set, slv_space space);

/* Of some of this rank's particles, on the host. It does nothing unless the grid is refined. */
void slv_find_homes(slv_particles *set, slv_range range);

/* The rank that has the finest cell at a position, or -1 if that is on level 0. */
int slv_owner_on_finer_levels(slv_arena *arena, const slv_grid *grid, const double *position);

#endif
