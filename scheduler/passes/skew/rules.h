/* What the declarations allow to be skewed. The answers are the same on every rank. */
#ifndef SLV_SCHEDULER_PASSES_SKEW_RULES_H
#define SLV_SCHEDULER_PASSES_SKEW_RULES_H

#include "scheduler/ir/reordering.h"

typedef struct slv_skewer {
    slv_compiler *c;
    const slv_loop *loop; /* the present one */

    /* Whether a grid may outgrow the cache, by the id of its newest variable. 0 is unknown. */
    signed char *verdicts;
} slv_skewer;

/* The only cause for which a shape does not pay under --skew-steps. */
#define SLV_TOO_LARGE_TO_SKEW "its tiles would be too many, or reach too far for the grid"

/* Keeps the first of a program's obstacles. `why` may be NULL; returns whether it is not. */
bool slv_note_obstacle(const char **first, const char *why);

/* How many of these ops, up to `most`, can share tiles within a pass of the present loop. */
int slv_chain_length(slv_skewer *it, slv_ops ops, int most);

/* The most passes of the present loop that can share tiles. */
int64_t slv_most_skewed_passes(slv_skewer *it, slv_ops body);

#endif
