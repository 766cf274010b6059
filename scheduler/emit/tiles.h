/* Cuts the points of a task or a wall into tiles, each of which becomes a node. */
#ifndef SLV_SCHEDULER_EMIT_TILES_H
#define SLV_SCHEDULER_EMIT_TILES_H

#include "scheduler/emit/chunks.h"

typedef struct slv_work {
    slv_parts parts;
    int home;
    int chunk;
} slv_work;

typedef SLV_LIST(slv_work) slv_tiles;

/* Fewer points than this are not shared among the workers. */
enum {
    SLV_FEWEST_SHARED_POINTS = 1024
};

/* One tile for each chunk that has any of the parts, or one for all of them on the GPU. With
 * `whole_patches`, the parts are cells, and no patch is cut. */
slv_tiles slv_tiles_by_chunk(slv_emitter *e, slv_parts parts, slv_space space, bool whole_patches);

/* A task on the one block of a whole grid's array: inside its `core` cells, or outside. */
slv_tiles slv_tiles_of_block(slv_emitter *e, const slv_op *op, const slv_block *block, slv_box core,
                             bool inside);

#endif
