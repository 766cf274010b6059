/* Sizes skewed tiles for the caches, and judges whether they beat a plain sweep of each step. It
 * goes by bytes and not by the clock, so that a run repeats exactly, and every rank agrees. */
#ifndef SLV_SCHEDULER_COMPILE_SKEW_SHAPE_H
#define SLV_SCHEDULER_COMPILE_SKEW_SHAPE_H

#include "scheduler/compile/skew/strokes.h"

typedef struct slv_tile_shape {
    int size[3]; /* of what a stroke covers at one place of the front */
    int length;  /* how far the front moves in one tile */
    double cost; /* as a part of that of the plain sweeps */
    bool in_own_cache;
    bool pays;
} slv_tile_shape;

/* False if the variables of the grid are so small that no steps on it can gain. */
bool slv_may_outgrow_cache(const slv_runtime *rt, const slv_store *store);

slv_tile_shape slv_choose_shape(const slv_skewing *skewing);

/* A tile that stays in a core's own cache beats one that does not, whatever each saves. */
bool slv_is_better_shape(const slv_tile_shape *shape, const slv_tile_shape *other);

#endif
