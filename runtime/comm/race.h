/* Times the ways of making a small all-reduce against each other. All give the same bits. */
#ifndef SLV_RUNTIME_COMM_RACE_H
#define SLV_RUNTIME_COMM_RACE_H

#include <selvedge/core.h>

/* In the order that settles a tie. */
typedef enum slv_rival {
    SLV_RIVAL_TREE,
    SLV_RIVAL_DOUBLING,
    SLV_RIVAL_MPI,
    SLV_RIVALS
} slv_rival;

/* Has rt->network keep the fastest. The tree runs only if the network has one. Collective. */
void slv_race(slv_runtime *rt);

/* The race's end: each rival is as slow as on its slowest rank. Collective. */
void slv_keep_fastest(slv_runtime *rt, const double own_seconds[SLV_RIVALS]);

#endif
