/* Times the ways of making a small all-reduce against each other. All give the same bits. */
#ifndef SLV_RUNTIME_COMM_TUNING_H
#define SLV_RUNTIME_COMM_TUNING_H

#include <selvedge/core.h>

/* In the order that settles a tie. */
typedef enum slv_candidate {
    SLV_CANDIDATE_TREE,
    SLV_CANDIDATE_DOUBLING,
    SLV_CANDIDATE_MPI,
    SLV_CANDIDATES
} slv_candidate;

/* Has rt->network keep the fastest. The tree runs only if the network has one. Collective. */
void slv_tune_network(slv_runtime *rt);

/* The tuning's end: each candidate is as slow as on its slowest rank. Collective. */
void slv_keep_fastest(slv_runtime *rt, const double own_seconds[SLV_CANDIDATES]);

#endif
