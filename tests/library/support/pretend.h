/* Spreads the ranks of a test over machines and processors that are not there. */
#ifndef TESTS_SUPPORT_PRETEND_H
#define TESTS_SUPPORT_PRETEND_H

#include "support/harness.h"

typedef struct cluster {
    const char *flags;
    int ranks_per_machine; /* 0 for all on one */
    bool round_robin;      /* neighbouring ranks are on different machines */
    const char *topology;  /* of a machine, in hwloc's synthetic form; ranks are strewn over it */
} cluster;

/* As start does. */
slv_runtime *start_on(cluster pretended);

#endif
