/* What the declarations allow to be skewed. The answers are the same on every rank. */
#ifndef SLV_SCHEDULER_COMPILE_SKEW_RULES_H
#define SLV_SCHEDULER_COMPILE_SKEW_RULES_H

#include "scheduler/compile/step.h"

#include <selvedge/run.h>

/* Tells the graph's outlook how it is about to be run. That may outdate programs. */
void slv_expect_run(slv_graph *graph, const slv_run_desc *desc);

/* Why such a run cannot take several steps at a time, or NULL. */
const char *slv_why_steps_go_singly(const slv_graph *graph, const slv_run_desc *desc);

/* The only cause for which a shape does not pay under --skew-steps. */
#define SLV_TOO_LARGE_TO_SKEW "its tiles would be too many, or reach too far for the grid"

/* Keeps the first of a program's obstacles. `why` may be NULL; returns whether it is not. */
bool slv_note_obstacle(const char **first, const char *why);

/* How many of these steps, up to `most`, can share tiles within a pass of the present loop. */
int slv_chain_length(slv_compiler *c, slv_steps steps, int most);

/* Whether a chain of the first few steps would change the last bits of a later one's sum, where
 * those matter. */
bool slv_chain_disturbs_sums(const slv_compiler *c, slv_steps steps, int length);

/* The most passes of the present loop that can share tiles. */
int64_t slv_most_skewed_passes(slv_compiler *c, slv_steps body);

/* The reduction that may end the present loop, or NULL. */
const slv_scalar *slv_until_of(const slv_compiler *c);

#endif
