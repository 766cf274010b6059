/* Which rank owns which patches. A rank's share is one box, found by halving the grid and the ranks
 * together, so a query costs log(ranks) and no table of owners exists. A coarsened or refined grid
 * is halved where its root is, but only as long as the halves are worth their messages.
 *
 * Balancing may pair shares. The tree then has more leaves than there are ranks, and names an owner
 * for each, so that some ranks have two. */
#ifndef SLV_DATAWAREHOUSE_MESH_SHARES_H
#define SLV_DATAWAREHOUSE_MESH_SHARES_H

#include "datawarehouse/mesh/grid.h"

typedef struct slv_share {
    int rank;
    slv_box patches;
    int number; /* among the leaves; its rank, unless shares are paired */
} slv_share;

typedef SLV_LIST(slv_share) slv_shares;

#define SLV_NO_AXIS (-1)

/* How a team of ranks divides its box of the root's patches. */
typedef struct slv_cut {
    int axis; /* SLV_NO_AXIS if its first rank takes them all */
    int at;
    int low_ranks;

    /* If shares are paired, a team has a member for each leaf. */
    int leaves;    /* otherwise 0 */
    int owners[2]; /* of the first leaf in each half */
} slv_cut;

/* Who owns what, in all the grids of a family. A team of n ranks has n - 1 cuts: its own, then
 * those of its low half, then those of its high half. */
typedef struct slv_division {
    int ranks;
    const slv_cut *cuts; /* NULL for equal numbers of cells, whose cuts are computed */
} slv_division;

static inline bool slv_is_paired(slv_division division)
{
    return division.ranks > 1 && division.cuts && division.cuts->leaves > 0;
}

static inline int slv_leaves_of(slv_division division)
{
    return slv_is_paired(division) ? division.cuts->leaves : division.ranks;
}

/* The same on all ranks. */
bool slv_has_paired_shares(const slv_grid *grid);

/* The one that the grid has now. */
slv_division slv_division_of(const slv_grid *grid, int ranks);

/* A root keeps a copy of the cuts. Once room has been reserved, which may record a failure, nothing
 * can fail. */
void slv_reserve_cuts(slv_grid *root);
void slv_adopt_division(slv_grid *root, slv_division division);

/* The two queries below, for any division. */
slv_box slv_share_in(const slv_grid *grid, slv_division division, int rank);
slv_shares slv_shares_in(slv_arena *arena, const slv_grid *grid, slv_division division,
                         slv_box patches);

/* Empty for a rank that is left over. If shares are paired, `rank` is a leaf's number. */
slv_box slv_share_of(const slv_grid *grid, int ranks, int rank);

/* The shares that hold any of these patches, in the order of their numbers. */
slv_shares slv_shares_holding(slv_arena *arena, const slv_grid *grid, int ranks, slv_box patches);

#endif
