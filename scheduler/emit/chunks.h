/* Shares a rank's blocks among its workers, in chunks: slabs of a large block, or some small ones.
 *
 * A worker is at home in the same chunks whatever the op, so that data stays in its cache. A whole
 * grid has one for each worker. An adapted one has many, which the ops go through as a wavefront.
 */
#ifndef SLV_SCHEDULER_EMIT_CHUNKS_H
#define SLV_SCHEDULER_EMIT_CHUNKS_H

#include "scheduler/emit/hazards.h"

/* How one block is cut. */
typedef struct slv_block_slabs {
    int axis;
    int first_chunk;
    int count;
} slv_block_slabs;

typedef struct slv_chunks {
    const slv_layout *layout;
    int count;
    slv_block_slabs *slabs; /* by block */
} slv_chunks;

const slv_chunks *slv_chunks_of(slv_emitter *e, const slv_layout *layout);

/* The chunks that a box in or near a block goes with, as a span. */
slv_box slv_chunks_under(const slv_chunks *chunks, const slv_block *block, slv_box box);

/* Its part in one of those. Points beyond the block go with the nearest slab. */
slv_box slv_part_in_chunk(const slv_chunks *chunks, const slv_block *block, int chunk, slv_box box);

int slv_home_of_chunk(const slv_chunks *chunks, int chunk);
int slv_home_of_box(const slv_chunks *chunks, const slv_block *block, slv_box cells);

/* Tells the wavefront that a node goes with a chunk. */
void slv_place_in_wavefront(slv_emitter *e, slv_node *node, const slv_chunks *chunks, int chunk);

/* What a node touches of a level's array. An adapted level has too many boxes for the hazards to
 * follow, so there it is one range of chunks, and either their points or their ghosts or both. */
typedef struct slv_footprint {
    slv_boxes boxes;
    slv_box chunks;
} slv_footprint;

typedef enum slv_zone {
    SLV_POINTS,
    SLV_GHOSTS,
    SLV_POINTS_AND_GHOSTS
} slv_zone;

void slv_add_to_footprint(slv_emitter *e, slv_footprint *print, const slv_block *block,
                          slv_box box);

/* A launch on an adapted level counts as touching all its chunks. False if this is no such launch,
 * and its boxes have to be added. */
bool slv_take_whole_level(slv_emitter *e, slv_footprint *print, const slv_layout *layout,
                          slv_space space);

void slv_touch_footprint(slv_emitter *e, slv_node *node, slv_buffer *buffer, slv_space space,
                         const slv_footprint *print, slv_zone zone, bool writes);

#endif
