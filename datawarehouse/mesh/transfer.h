/* A transfer is a list of box pairs, on one level or between two. It says which points go where,
 * and nothing of variables, so that many can share it.
 *
 * A rank lists only the pairs that start or end with it. Two ranks find those between them in the
 * same order, without talking to each other. */
#ifndef SLV_DATAWAREHOUSE_MESH_TRANSFER_H
#define SLV_DATAWAREHOUSE_MESH_TRANSFER_H

#include "datawarehouse/mesh/ownership.h"

#include <assert.h>

/* For --loopback: the rank of a block that is this rank's, but is to be reached by a message. */
#define SLV_LOOPBACK (-2)

/* Some storage of a block's: its own points and ghosts, or a box that it keeps in a buffer. */
typedef struct slv_site {
    const slv_block *block;
    const slv_placing *placing; /* only the block's rank knows it */
} slv_site;

static inline slv_site slv_site_of(const slv_block *block)
{
    return (slv_site){block, &block->placing};
}

typedef struct slv_box_pair {
    slv_site to, from;
    slv_box box;      /* the points that are written */
    int to_source[3]; /* a shift at their resolution */
    double scale, shift;
} slv_box_pair;

typedef struct slv_transfer {
    SLV_LIST(slv_box_pair) pairs;
    const slv_grid *source;
    int finer[3];                 /* the source than the target, as a power of two */
    bool crosses_ranks;           /* on any rank; the same on all */
    struct slv_schedule *emitted; /* the emitter's memory of it */
} slv_transfer;

/* An empty one, which changes the resolution if the grids differ. */
slv_transfer *slv_transfer_between(slv_arena *arena, const slv_grid *to, const slv_grid *from);

/* An empty one whose pairs will stay within their blocks. */
slv_transfer *slv_local_transfer(slv_arena *arena, const slv_grid *grid);

/* Skips a pair that is empty, or has no end on this rank. */
static inline void slv_add_pair(slv_arena *arena, slv_transfer *transfer, slv_box_pair pair)
{
    assert(transfer->crosses_ranks || pair.to.block->rank == pair.from.block->rank);
    if (!slv_box_empty(pair.box) && (slv_is_own(pair.to.block) || slv_is_own(pair.from.block)))
        SLV_APPEND(arena, transfer->pairs, pair);
}

/* From the targets back to the sources, at one resolution. */
slv_transfer *slv_reverse(slv_arena *arena, const slv_transfer *transfer);
slv_transfer *slv_add_reverse(slv_arena *arena, slv_transfer *reverse,
                              const slv_transfer *transfer);

/* Room for a box in a buffer of which this rank has used so much. */
slv_site slv_site_in_buffer(slv_arena *arena, const slv_block *block, slv_box box, int64_t *used);

/* This rank's blocks of a layout, and the others within `reach` cells of its blocks in any of the
 * `sources`, in order. That list ends with NULL. */
slv_block_list slv_blocks_in_reach(slv_arena *arena, const slv_layout *layout,
                                   const slv_layout *const *sources, const int reach[3]);

/* Adds pairs that bring some points to a site from their owners, which have them at the same
 * resolution. On a refined level, `points` is left with those that have none. */
void slv_take_from_owners(slv_arena *arena, slv_transfer *transfer, slv_site to,
                          const slv_layout *source, unsigned stagger, slv_boxes *points);

/* The same for points that are interpolated, each by the owner of the coarse one at or below it. */
void slv_take_from_coarser(slv_arena *arena, slv_transfer *transfer, slv_site to,
                           const slv_layout *coarser, unsigned stagger, slv_box points);

/* Adds pairs that bring points to their owners, from a site that has them `further` along. */
void slv_give_to_owners(slv_arena *arena, slv_transfer *transfer, slv_site from,
                        const slv_layout *target, unsigned stagger, slv_box points,
                        const int further[3]);

#endif
