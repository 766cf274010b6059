/* A small all-reduce that never blocks or allocates. With no bytes it is a barrier.
 *
 * Arrivals climb a tree of threads, and then one of the machine's ranks. Whoever is last at a
 * junction merges it and climbs on, so nobody waits on the way up. On one machine, everybody then
 * merges the slots below the top. Otherwise the leader does, relays that to the other machines, and
 * releases its own. tests/model/tree.pml is a model of this.
 *
 * Where MPI's own all-reduce is faster, those that are started in turn go to it; see delegate.h.
 * Only MPI itself may then allocate.
 */
#ifndef SLV_RUNTIME_COMM_ALLREDUCE_H
#define SLV_RUNTIME_COMM_ALLREDUCE_H

#include "runtime/comm/delegate.h"
#include "runtime/comm/rounds.h"

typedef struct slv_allreduce {
    size_t bytes;
    slv_merger merger; /* its `into` is always from the lower ranks or threads */
    int threads;       /* that take part on each rank; 0 is 1 */

    /* A block for each thread. Terms are read at the start, and values written at the end. */
    void *values;
    const void *terms; /* NULL if they are in `values` */

    /* The main thread alone takes part, and the ranks start all such in the same order. */
    bool in_turn;

    struct slv_climb *climb;
    slv_delegate *delegate; /* in its place */
} slv_allreduce;

/* The caller has set all but the last two fields. Every rank opens and closes the same ones in the
 * same order, and they meet, as in slv_agree, before the opening and again before the first start.
 */
void slv_allreduce_open(slv_runtime *rt, slv_arena *arena, slv_allreduce *all, slv_channel channel);
void slv_allreduce_close(slv_allreduce *all);

/* Any thread may call these two, as one of those that take part. */
void slv_allreduce_arrive(slv_allreduce *all, int thread);
bool slv_allreduce_released(slv_allreduce *all, int thread);

/* Moves the messages along. Only the main thread may, and until it does, other machines wait. */
void slv_allreduce_relay(slv_allreduce *all);

/* For the main thread, when it alone takes part. */
static inline void slv_allreduce_start(slv_allreduce *all)
{
    if (all->delegate)
        slv_delegate_start(all->delegate, all->terms ? all->terms : all->values);
    slv_allreduce_arrive(all, 0);
    slv_allreduce_relay(all);
}

static inline bool slv_allreduce_done(slv_allreduce *all)
{
    if (all->delegate)
        return slv_delegate_done(all->delegate, all->values);
    slv_allreduce_relay(all);
    return slv_allreduce_released(all, 0);
}

#endif
