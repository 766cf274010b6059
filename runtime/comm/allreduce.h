/* A small all-reduce that never blocks or allocates. With no bytes it is a barrier.
 *
 * Arrivals climb a tree of threads, and then one of the node's ranks. Whoever is last at a junction
 * merges it and climbs on, so nobody waits on the way up. On one node, everybody then merges the
 * slots below the top. Otherwise the leader does, relays that to the other nodes, and releases its
 * own. tests/model/tree.pml is a model of this.
 *
 * MPI_Iallreduce allocates on every call, merges in an order of its own, and may drop a NaN.
 */
#ifndef SLV_RUNTIME_COMM_ALLREDUCE_H
#define SLV_RUNTIME_COMM_ALLREDUCE_H

#include "runtime/comm/rounds.h"

typedef struct slv_allreduce {
    size_t bytes;
    slv_merger merger; /* its `into` is always from the lower ranks or threads */
    int threads;       /* that take part on each rank; 0 is 1 */

    /* A block for each thread. Terms are read at the start, and values written at the end. */
    void *values;
    const void *terms; /* NULL if they are in `values` */

    struct slv_climb *climb;
} slv_allreduce;

/* The caller has set all but the last field. Every rank opens and closes the same ones in the same
 * order, and they meet, as in slv_agree, before the opening and again before the first start. */
void slv_allreduce_open(slv_runtime *rt, slv_arena *arena, slv_allreduce *all, slv_channel channel);
void slv_allreduce_close(slv_allreduce *all);

/* Any thread may call these two, as one of those that take part. */
void slv_allreduce_arrive(slv_allreduce *all, int thread);
bool slv_allreduce_released(slv_allreduce *all, int thread);

/* Moves the messages along. Only the main thread may, and until it does, other nodes wait. */
void slv_allreduce_relay(slv_allreduce *all);

/* For the main thread, when it alone takes part. */
static inline void slv_allreduce_start(slv_allreduce *all)
{
    slv_allreduce_arrive(all, 0);
    slv_allreduce_relay(all);
}

static inline bool slv_allreduce_done(slv_allreduce *all)
{
    slv_allreduce_relay(all);
    return slv_allreduce_released(all, 0);
}

#endif
