/* Flags on a few cells that change with each regrid, and the checks that the levels follow them. */
#ifndef TESTS_REFINEMENT_RANDOM_FLAGS_H
#define TESTS_REFINEMENT_RANDOM_FLAGS_H

#include "support/models.h"

typedef struct random_flags {
    uint64_t seed;
    int per_level; /* about so many, if the level covered the domain */
    slv_grid *grid;
    slv_adapt_desc desc;
} random_flags;

/* Adds the flags to `desc`, and adapts the grid. The result lives as long as the runtime. */
random_flags *adapt_at_random(slv_runtime *rt, slv_grid *grid, slv_adapt_desc desc, uint64_t seed,
                              int per_level);

/* Regrids. Every flag and its buffer, and every fixed region, must then be covered, and each level
 * must lie within the one before by the reach of `ghosts`. */
void regrid_and_check(const random_flags *flags, int ghosts);

/* Adapts a square grid so that its levels cover the point (0.3, 0.3). */
void follow_one_point(slv_runtime *rt, slv_grid *grid, int levels);

#endif
