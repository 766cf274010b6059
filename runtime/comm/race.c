#include "runtime/comm/race.h"

#include "runtime/comm/allreduce.h"
#include "runtime/comm/network.h"
#include "runtime/runtime.h"

enum {
    HEATS = 4,
    ROUNDS = 16
};

typedef struct race {
    slv_runtime *rt;
    slv_rival first;
    double values[3]; /* as many as end a typical step */
    slv_allreduce rivals[SLV_RIVALS];
    slv_arena arena;
} race;

static void open_rivals(void *context)
{
    race *it = context;
    slv_runtime *rt = it->rt;
    for (slv_rival rival = it->first; rival < SLV_RIVALS; rival++) {
        rt->network->shape = rival == SLV_RIVAL_TREE ? SLV_SHAPE_MACHINE : SLV_SHAPE_DOUBLING;
        rt->network->delegates = rival == SLV_RIVAL_MPI;
        it->rivals[rival] = (slv_allreduce){.bytes = sizeof it->values,
                                            .merger = slv_merger_for(SLV_DOUBLE, SLV_REDUCE_SUM),
                                            .values = it->values,
                                            .in_turn = true};
        slv_allreduce_open(rt, &it->arena, &it->rivals[rival], (slv_channel){rt->comm, (int)rival});
    }
}

static double time_rounds(slv_runtime *rt, slv_allreduce *all)
{
    const double start = slv_seconds();
    for (int round = 0; round < ROUNDS; round++) {
        slv_allreduce_start(all);
        for (unsigned turns = 0; !slv_allreduce_done(all);)
            slv_workers_pause(rt->workers, &turns);
    }
    return slv_seconds() - start;
}

void slv_keep_fastest(slv_runtime *rt, const double own_seconds[SLV_RIVALS])
{
    double seconds[SLV_RIVALS];
    SLV_MPI(MPI_Allreduce(own_seconds, seconds, SLV_RIVALS, MPI_DOUBLE, MPI_MAX, rt->comm));
    const slv_rival ours = seconds[SLV_RIVAL_TREE] <= seconds[SLV_RIVAL_DOUBLING]
                               ? SLV_RIVAL_TREE
                               : SLV_RIVAL_DOUBLING;
    rt->network->shape = ours == SLV_RIVAL_TREE ? SLV_SHAPE_MACHINE : SLV_SHAPE_DOUBLING;
    rt->network->delegates = seconds[SLV_RIVAL_MPI] < seconds[ours];
}

void slv_race(slv_runtime *rt)
{
    race it = {rt, .first = rt->network->shape == SLV_SHAPE_DOUBLING ? SLV_RIVAL_DOUBLING
                                                                     : SLV_RIVAL_TREE};
    slv_work_in(rt, &it.arena, open_rivals, &it, "for its messages");
    if (!slv_agree(rt)) {
        double least[SLV_RIVALS] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
        for (int heat = 0; heat < HEATS; heat++)
            for (slv_rival rival = it.first; rival < SLV_RIVALS; rival++)
                least[rival] = fmin(least[rival], time_rounds(rt, &it.rivals[rival]));
        slv_keep_fastest(rt, least);
    }
    for (slv_rival rival = 0; rival < SLV_RIVALS; rival++)
        slv_allreduce_close(&it.rivals[rival]);
    slv_arena_free(&it.arena);
}
