/* How a sequence of ops runs tile by tile, with no messages between them.
 *
 * Each op becomes a stage. It runs `lag` points behind the front of a tile, so that what it reads
 * has been written and is not yet overwritten. It also covers a `margin` around the block, so that
 * later stages find their ghosts. All but the group are the same on every rank. */
#ifndef SLV_SCHEDULER_IR_SKEWING_H
#define SLV_SCHEDULER_IR_SKEWING_H

#include "datawarehouse/wall.h"
#include "scheduler/ir/op.h"

typedef struct slv_stage {
    const slv_op *op;
    const slv_binding *walls; /* if set, the stage only applies the walls for this read */
    int pass;
    int64_t points; /* that its op covers on the whole grid; 0 for walls */
    int lag[3];
    int margin[3];
} slv_stage;

/* What the stages do with one slot. */
typedef struct slv_track {
    slv_slot *slot;
    bool written;
    slv_boxes covered; /* by the ops that use it, on the whole grid */
    int64_t points;    /* in those */

    /* How far behind the front it is touched. */
    int least_lag[3];
    int most_lag[3];

    /* Ghosts that must be there at the start: those of the `needed` points, to this depth. */
    const slv_var *var;
    slv_boxes needed;
    int depth[3];
} slv_track;

typedef struct slv_tile_shape {
    int size[3]; /* of what a stage covers at one place of the front */
    int length;  /* how far the front moves in one tile */
    double cost; /* as a part of that of the plain sweeps */
    bool in_own_cache;
    bool pays;
} slv_tile_shape;

/* From a pass of a temporal block on, it gets what would be written to `slot`. */
typedef struct slv_kept_slot {
    slv_slot *slot;
    slv_slot *stand_in;
    int from_pass; /* negative until it is written */
} slv_kept_slot;

typedef SLV_LIST(slv_kept_slot) slv_kept_slots;

typedef struct slv_skewing {
    const slv_grid *grid;
    int passes;
    SLV_LIST(slv_stage) stages;
    SLV_LIST(slv_track) tracks;
    int lag[3];   /* the most of any stage */
    int depth[3]; /* the farthest from the block that any stage reaches */

    slv_tile_shape shape;
    slv_group *group;      /* what the stages do on this rank; NULL if it has no block */
    slv_binding *bindings; /* of its operands */

    /* Of a temporal block. */
    int fewest_passes; /* that pay */
    bool can_be_undone;
    slv_kept_slots kept;
} slv_skewing;

/* The count of tracks if the slot has none. */
static inline int slv_track_number(const slv_skewing *skewing, const slv_slot *slot)
{
    int n = 0;
    while (n < skewing->tracks.count && skewing->tracks.items[n].slot != slot)
        n++;
    return n;
}

#endif
