/* --device hybrid: finds by trial how much of the grid the CPU should take from the GPU.
 *
 * Trials are real steps, since fields have the same bits on any split. First the GPU works alone,
 * then the CPU, then both in proportion to their speeds; the fastest of the three is kept. */
#ifndef SLV_SCHEDULER_EXECUTE_SPLIT_H
#define SLV_SCHEDULER_EXECUTE_SPLIT_H

#include "scheduler/graph/graph.h"

/* Ends the trial of any other graph that stopped in the middle of one. */
void slv_split_take_over(const slv_graph *graph);

/* How many steps may run before slv_split_review is due. */
int64_t slv_split_steps_left(const slv_graph *graph);

/* Takes note of steps that have run. It may outdate the graph's program. Collective. */
void slv_split_review(slv_graph *graph, int64_t steps, double seconds);

#endif
