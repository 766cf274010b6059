#include "runtime/comm/allreduce.h"

#include "runtime/runtime.h"

#include <selvedge/detail/sweep.h>

enum {
    MAX_ROUNDS = 34,
    NOBODY = -1
};

typedef struct slv_round {
    slv_message send;
    slv_message receive;
    double *incoming; /* NULL if nothing is received */
    bool final;       /* what comes in is the result, not a part of it */
} slv_round;

static void add_round(slv_runtime *rt, slv_arena *arena, slv_allreduce *all, int tag, int to,
                      int from)
{
    const size_t bytes = (size_t)all->count * sizeof(double);
    slv_round *round = &all->rounds[all->round_count++];
    if (to != NOBODY)
        round->send = slv_message_open(rt, arena, SLV_SEND, all->values, bytes, to, tag);
    if (from != NOBODY) {
        round->incoming = SLV_NEW(arena, double, all->count);
        round->receive =
            slv_message_open(rt, arena, SLV_RECEIVE, round->incoming, bytes, from, tag);
    }
}

void slv_allreduce_open(slv_runtime *rt, slv_arena *arena, slv_allreduce *all, int tag)
{
    all->rounds = SLV_NEW(arena, slv_round, MAX_ROUNDS);
    int power = 1;
    while (power <= rt->ranks / 2)
        power *= 2;

    /* Ranks beyond the largest power of two hand their part to a proxy. */
    const int me = rt->rank;
    if (me >= power) {
        add_round(rt, arena, all, tag, me - power, me - power);
        all->rounds[0].final = true;
        return;
    }
    const bool proxy = me < rt->ranks - power;
    if (proxy)
        add_round(rt, arena, all, tag, NOBODY, me + power);
    for (int distance = 1; distance < power; distance *= 2)
        add_round(rt, arena, all, tag, me ^ distance, me ^ distance);
    if (proxy)
        add_round(rt, arena, all, tag, me + power, NOBODY);
}

static void start_round(slv_allreduce *all)
{
    if (all->round == all->round_count)
        return;
    slv_message_start(&all->rounds[all->round].receive);
    slv_message_start(&all->rounds[all->round].send);
}

void slv_allreduce_start(slv_allreduce *all)
{
    all->round = 0;
    start_round(all);
}

bool slv_allreduce_done(slv_allreduce *all)
{
    while (all->round < all->round_count) {
        slv_round *round = &all->rounds[all->round];
        if (!slv_message_done(&round->receive) || !slv_message_done(&round->send))
            return false;
        for (int n = 0; round->incoming && n < all->count; n++)
            all->values[n] =
                round->final ? round->incoming[n]
                             : slv_merge(all->reductions[n], all->values[n], round->incoming[n]);
        all->round++;
        start_round(all);
    }
    return true;
}

void slv_allreduce_close(slv_allreduce *all)
{
    for (int round = 0; round < all->round_count; round++) {
        slv_message_close(&all->rounds[round].send);
        slv_message_close(&all->rounds[round].receive);
    }
}
