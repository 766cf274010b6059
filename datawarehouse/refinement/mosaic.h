/* One level of a refined grid, as every rank knows it: its patches, merged into bricks, and their
 * owners. All of a rank's bricks lie in one array for each variable, each with its own ghosts.
 *
 * A face belongs to the brick of the cell above it. If the level lacks that cell, the face is an
 * orphan, and belongs to the brick of the cell below. */
#ifndef SLV_DATAWAREHOUSE_REFINEMENT_MOSAIC_H
#define SLV_DATAWAREHOUSE_REFINEMENT_MOSAIC_H

#include "runtime/geometry/deal.h"

#include <selvedge/detail/sweep.h>

typedef struct slv_brick {
    slv_box patches;
    slv_box cells;
    int rank;

    /* Only this rank's bricks have these. A chunk is one job for a worker: some small bricks, or a
     * slab of a large one. */
    slv_placing placing;
    int first_chunk;
    int chunks;
} slv_brick;

typedef SLV_LIST(slv_brick) slv_bricks;

typedef struct slv_mosaic {
    slv_arena arena;
    const slv_grid *grid;
    slv_patch_set patches; /* tidy */
    slv_bricks bricks;     /* by rank */
    slv_box *cells;        /* theirs, for slv_grid_describe_level */
    slv_patch_set rows;    /* theirs, sorted, each with its brick as the holder */

    slv_bricks own;
    int ghosts[3];
    int64_t elements; /* of one component in this rank's array */
    int chunks;

    int borrowers; /* each of which frees it too */
} slv_mosaic;

/* The mosaic of a whole grid, in which each share is a brick, and that of some patches. `costs` is
 * sorted, and a patch that it lacks costs the mean. NULL is a recorded failure. */
slv_mosaic *slv_mosaic_of_shares(const slv_grid *grid);
slv_mosaic *slv_mosaic_of_patches(const slv_grid *grid, const int ghosts[3], slv_patch_set patches,
                                  slv_dealt_patches costs);
void slv_mosaic_free(slv_mosaic *mosaic);

/* A brick, and the shift across periodic walls that brings some points to it. */
typedef struct slv_contact {
    const slv_brick *brick;
    int shift[3];
} slv_contact;

typedef SLV_LIST(slv_contact) slv_contacts;

/* The bricks that may own any of these points. */
slv_contacts slv_bricks_at(slv_arena *arena, const slv_mosaic *mosaic, unsigned stagger,
                           slv_box points);

/* A box of the brick's, where the points see it. */
static inline slv_box slv_seen_through(const slv_contact *contact, slv_box box)
{
    const int *shift = contact->shift;
    return slv_box_shift(box, (int[3]){-shift[0], -shift[1], -shift[2]});
}

/* The cells beside a brick that are in the domain, but not in the level. Their indices on the high
 * side of an axis are also those of its orphans. */
slv_boxes slv_gaps_beside(slv_arena *arena, const slv_mosaic *mosaic, const slv_brick *brick,
                          slv_side side);

/* The orphans of a variable's points; there are none on cells. */
slv_boxes slv_orphans_of(slv_arena *arena, const slv_mosaic *mosaic, const slv_brick *brick,
                         unsigned stagger);

/* All that a brick owns, its orphans included. */
slv_boxes slv_points_of_brick(slv_arena *arena, const slv_mosaic *mosaic, const slv_brick *brick,
                              unsigned stagger);

/* Splits a box of a level's points into those that the next level covers, and the others. `finer`
 * may be NULL. */
typedef struct slv_cover {
    slv_boxes covered;
    slv_boxes bare;
} slv_cover;

slv_cover slv_cover_of(slv_arena *arena, const slv_grid *grid, const slv_mosaic *finer,
                       unsigned stagger, slv_box points);

/* The part of a box that goes with one of a brick's chunks, counted from its first. Points beyond
 * the brick go with the nearest. */
slv_box slv_part_in_chunk(const slv_mosaic *mosaic, const slv_brick *brick, int chunk, slv_box box);

/* The chunks that a box of a brick's goes with, along x. */
slv_box slv_chunks_under(const slv_mosaic *mosaic, const slv_brick *brick, slv_box box);

#endif
