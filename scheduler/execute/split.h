/* --device hybrid: finds by trial how much of the grid the CPU should take from the GPU.
 *
 * First the GPU works alone, then the CPU, then both in proportion to their speeds; the fastest of
 * the three is kept. */
#ifndef SLV_SCHEDULER_EXECUTE_SPLIT_H
#define SLV_SCHEDULER_EXECUTE_SPLIT_H

#include "scheduler/graph/graph.h"

enum {
    SLV_TRYING_GPU,
    SLV_TRYING_CPU,
    SLV_TRYING_BOTH
};

/* Sets the graph's `is_split`. Collective. */
void slv_split_find(slv_graph *graph);

/* Begins the graph's trials, and ends those of any other that stopped in the middle of them.
 * Collective. */
void slv_split_take_over(slv_graph *graph);

/* Takes note of steps that have run. It may outdate the graph's program. Collective. */
void slv_split_review(slv_graph *graph, int64_t steps, double seconds);

#endif
