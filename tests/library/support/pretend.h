/* Spreads the ranks of a test over nodes and processors that are not there. */
#ifndef TESTS_SUPPORT_PRETEND_H
#define TESTS_SUPPORT_PRETEND_H

#include "support/harness.h"

typedef struct cluster {
    const char *flags;
    int ranks_per_node;   /* 0 for all on one */
    bool round_robin;     /* neighbouring ranks are on different nodes */
    const char *topology; /* of a node, in hwloc's synthetic form; ranks are strewn over it */
} cluster;

/* As start does. */
slv_runtime *start_on(cluster pretended);

#endif
