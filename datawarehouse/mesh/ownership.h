/* Which block owns a point, and which points a finer level covers.
 *
 * A face or a node belongs to the block of the cell above it. Where a refined level lacks that
 * cell, the point is an orphan. It then belongs to the block of the first cell around it that the
 * level has, and lies among that block's ghosts. */
#ifndef SLV_DATAWAREHOUSE_MESH_OWNERSHIP_H
#define SLV_DATAWAREHOUSE_MESH_OWNERSHIP_H

#include "datawarehouse/mesh/layout.h"

/* The points that a block owns unless an earlier claim takes them. A claim has a bit for each axis
 * on which they lie just above its cells; it is a subset of the stagger. */
static inline slv_box slv_claim_of(const slv_block *block, unsigned stagger, unsigned claim)
{
    slv_box points = block->cells;
    if (claim == 0)
        return slv_points_of(block->layout->grid, stagger, points);
    if (claim & ~stagger)
        return (slv_box){0};
    for (int axis = 0; axis < 3; axis++)
        if (slv_staggered(claim, axis))
            points.lo[axis] = points.hi[axis]++;
    return points;
}

/* There are none on cells, or on a whole grid. */
slv_boxes slv_orphans_of(slv_arena *arena, const slv_block *block, unsigned stagger);

/* All that a block owns, its orphans included. */
slv_boxes slv_points_of_block(slv_arena *arena, const slv_block *block, unsigned stagger);

/* The cells beside a block that are in the domain, but not in the level. */
slv_boxes slv_gaps_beside(slv_arena *arena, const slv_block *block, slv_side side);

/* Splits a box of a level's points into those that the next level covers, and the others. `finer`
 * may be NULL. */
typedef struct slv_cover {
    slv_boxes covered;
    slv_boxes bare;
} slv_cover;

slv_cover slv_cover_of(slv_arena *arena, const slv_grid *grid, const slv_layout *finer,
                       unsigned stagger, slv_box points);

#endif
