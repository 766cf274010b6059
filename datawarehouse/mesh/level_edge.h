/* The geometry of a scatter on a refined grid: which points make updates, and where those go that
 * land beyond a level's edge or under the next level.
 *
 * A face or a node stands for the cell above it, as it does in a reduction. So in their indices all
 * centerings are handed over as cells are, and an orphan's updates go to the coarser level. */
#ifndef SLV_DATAWAREHOUSE_MESH_LEVEL_EDGE_H
#define SLV_DATAWAREHOUSE_MESH_LEVEL_EDGE_H

#include "datawarehouse/mesh/stencil.h"
#include "datawarehouse/mesh/transfer.h"

/* Splits some points of a level into those that the next one has too, its orphans included, and the
 * others. `finer` may be NULL. */
slv_cover slv_split_by_finer(slv_arena *arena, const slv_grid *grid, const slv_layout *finer,
                             unsigned stagger, slv_box points);

/* The coarse cells around a level that a stencil reaches into. One fine block keeps each of them in
 * a buffer, at its own resolution, so that all the blocks' updates are summed before any is
 * averaged. The result then has the same bits on any layout. */
typedef struct slv_spill {
    slv_transfer *all;         /* of the buffer */
    slv_transfer *from_ghosts; /* to the buffer */
    slv_transfer *to_coarser;
    int64_t points;
} slv_spill;

slv_spill slv_spill_of(slv_arena *arena, const slv_layout *fine, const slv_layout *coarse,
                       unsigned stagger, const slv_stencil *stencil);

/* To the fine points, orphans aside, that lie on the high walls of just these axes. */
slv_transfer *slv_points_from_coarser(slv_arena *arena, const slv_layout *fine,
                                      const slv_layout *coarse, unsigned stagger, unsigned walls);

slv_transfer *slv_orphans_from_coarser(slv_arena *arena, const slv_layout *fine,
                                       const slv_layout *coarse, unsigned stagger);

#endif
