/* Chooses how a graph is fused. It starts from an estimate, times the other ways once a run is long
 * enough to pay for that, and remembers the fastest in the cache. All are collective. */
#ifndef SLV_SCHEDULER_RUN_FUSION_CHOICE_H
#define SLV_SCHEDULER_RUN_FUSION_CHOICE_H

#include "scheduler/graph/graph.h"

/* Call these before a graph is compiled, and after. If the second is true, the choice has changed,
 * and the graph must be compiled again. It links the program's kernels. */
void slv_choose_fusion(slv_graph *graph);
bool slv_reconsider_fusion(slv_graph *graph, uint64_t fingerprint);

/* Takes note of steps that have run. It may outdate the graph's program. */
void slv_review_fusion(slv_graph *graph, int64_t steps, double seconds);

#endif
