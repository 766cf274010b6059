/* Which rank owns which patches. A rank's share is one box, found by halving the grid and the ranks
 * together, so a query costs log(ranks) and no table of owners exists. A coarsened or refined grid
 * is halved where its root is, but only as long as the halves are worth their messages. */
#ifndef SLV_RUNTIME_GEOMETRY_LAYOUT_H
#define SLV_RUNTIME_GEOMETRY_LAYOUT_H

#include "runtime/geometry/grid.h"

typedef struct slv_share {
    int rank;
    slv_box patches;
} slv_share;

typedef SLV_LIST(slv_share) slv_shares;

/* Empty for a rank that is left over. */
slv_box slv_share_of(const slv_grid *grid, int ranks, int rank);

/* The shares that hold any of these patches, in the order of their ranks. */
slv_shares slv_shares_holding(slv_arena *arena, const slv_grid *grid, int ranks, slv_box patches);

#endif
