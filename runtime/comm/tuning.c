#include "runtime/comm/tuning.h"

#include "runtime/comm/allreduce.h"
#include "runtime/comm/network.h"
#include "runtime/runtime.h"

enum {
    REPEATS = 4,
    ROUNDS = 16
};

typedef struct tuning {
    slv_runtime *rt;
    slv_candidate first;
    double values[3]; /* as many as end a typical step */
    slv_allreduce candidates[SLV_CANDIDATES];
    slv_arena arena;
} tuning;

static void open_candidates(void *context)
{
    tuning *it = context;
    slv_runtime *rt = it->rt;
    for (slv_candidate candidate = it->first; candidate < SLV_CANDIDATES; candidate++) {
        rt->network->shape =
            candidate == SLV_CANDIDATE_TREE ? SLV_SHAPE_MACHINE : SLV_SHAPE_DOUBLING;
        rt->network->delegates = candidate == SLV_CANDIDATE_MPI;
        it->candidates[candidate] =
            (slv_allreduce){.bytes = sizeof it->values,
                            .merger = slv_merger_for(SLV_DOUBLE, SLV_REDUCE_SUM),
                            .values = it->values,
                            .in_turn = true};
        slv_allreduce_open(rt, &it->arena, &it->candidates[candidate],
                           (slv_channel){rt->comm, (int)candidate});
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

void slv_keep_fastest(slv_runtime *rt, const double own_seconds[SLV_CANDIDATES])
{
    double seconds[SLV_CANDIDATES];
    SLV_MPI(MPI_Allreduce(own_seconds, seconds, SLV_CANDIDATES, MPI_DOUBLE, MPI_MAX, rt->comm));
    const slv_candidate ours = seconds[SLV_CANDIDATE_TREE] <= seconds[SLV_CANDIDATE_DOUBLING]
                                   ? SLV_CANDIDATE_TREE
                                   : SLV_CANDIDATE_DOUBLING;
    rt->network->shape = ours == SLV_CANDIDATE_TREE ? SLV_SHAPE_MACHINE : SLV_SHAPE_DOUBLING;
    rt->network->delegates = seconds[SLV_CANDIDATE_MPI] < seconds[ours];
}

void slv_tune_network(slv_runtime *rt)
{
    tuning it = {rt, .first = rt->network->shape == SLV_SHAPE_DOUBLING ? SLV_CANDIDATE_DOUBLING
                                                                       : SLV_CANDIDATE_TREE};
    slv_work_in(rt, &it.arena, open_candidates, &it, "for its messages");
    if (!slv_agree(rt)) {
        double least[SLV_CANDIDATES] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
        for (int repeat = 0; repeat < REPEATS; repeat++)
            for (slv_candidate candidate = it.first; candidate < SLV_CANDIDATES; candidate++)
                least[candidate] =
                    fmin(least[candidate], time_rounds(rt, &it.candidates[candidate]));
        slv_keep_fastest(rt, least);
    }
    for (slv_candidate candidate = 0; candidate < SLV_CANDIDATES; candidate++)
        slv_allreduce_close(&it.candidates[candidate]);
    slv_arena_free(&it.arena);
}
