/* Sizes skewed tiles for the caches, and judges whether they beat a plain sweep of each op. It
 * goes by bytes and not by the clock, so that a run repeats exactly, and every rank agrees. */
#ifndef SLV_SCHEDULER_PASSES_SKEW_SHAPE_H
#define SLV_SCHEDULER_PASSES_SKEW_SHAPE_H

#include "scheduler/ir/skewing.h"

/* False if the variables of the grid are so small that no ops on it can gain. */
bool slv_may_outgrow_cache(const slv_grid *grid);

slv_tile_shape slv_choose_shape(const slv_skewing *skewing);

/* A tile that stays in a core's own cache beats one that does not, whatever each saves. */
bool slv_is_better_shape(const slv_tile_shape *shape, const slv_tile_shape *other);

#endif
