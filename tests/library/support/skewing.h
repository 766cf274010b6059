/* Tells how much of a graph was skewed. */
#ifndef TESTS_SUPPORT_SKEWING_H
#define TESTS_SUPPORT_SKEWING_H

#include "scheduler/execute/node.h"

#include <selvedge/graph.h>

typedef struct skew_tally {
    int chain_tiles;        /* on this rank */
    int64_t blocked_passes; /* since the graph was compiled, those of its inner loops included */
} skew_tally;

bool is_skewed_tile(const slv_node *node);

/* Adds to the tally. The graph has run. */
void count_skewing(const slv_graph *graph, skew_tally *tally);

#endif
