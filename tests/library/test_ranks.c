/* The all-reduce, and life inside a program that uses MPI itself. */
#include "runtime/comm/allreduce.h"
#include "suites.h"
#include "support/models.h"

#include <sched.h>
#include <string.h>

static const slv_grid_desc cube = {{8, 8, 8}, .patch = {2, 2, 2}};

static void reduce(slv_allreduce *all, const double *mine)
{
    memcpy(all->values, mine, (size_t)all->count * sizeof *mine);
    slv_allreduce_start(all);
    while (!slv_allreduce_done(all))
        sched_yield();
}

static void the_all_reduce_gives_every_rank_the_same_bits(void)
{
    static const slv_reduction reductions[] = {SLV_REDUCE_SUM, SLV_REDUCE_MIN, SLV_REDUCE_MAX};
    slv_runtime *rt = start("");
    slv_arena arena = {0};
    double values[3];
    slv_allreduce all = {.count = 3, .reductions = reductions, .values = values};
    slv_allreduce_open(rt, &arena, &all, 0);
    for (int odd_one = 0; odd_one < here.ranks; odd_one++) {
        const bool odd = here.rank == odd_one;
        reduce(&all, (double[]){1 << here.rank, odd ? -7 : here.rank, odd ? 7 : -here.rank});
        assert_exactly(values[0], (1 << here.ranks) - 1);
        assert_exactly(values[1], -7);
        assert_exactly(values[2], 7);

        const double poisoned = odd ? (double)NAN : 1;
        reduce(&all, (double[]){poisoned, poisoned, poisoned});
        assert_true(isnan(values[0]) && isnan(values[1]) && isnan(values[2]));

        /* This sum depends on its order. */
        reduce(&all, (double[]){odd ? 1e16 : 1, 0, 0});
        double first = values[0];
        MPI_Bcast(&first, 1, MPI_DOUBLE, 0, here.comm);
        assert_exactly(values[0], first);
    }
    slv_allreduce_close(&all);
    slv_arena_free(&arena);
    finish(rt);
}

static void groups_of_ranks_run_side_by_side(void)
{
    const test_place whole = here;
    const int group = whole.rank % 2;
    MPI_Comm_split(whole.comm, group, 0, &here.comm);
    MPI_Comm_rank(here.comm, &here.rank);
    const heat h = make_heat(start(""), &cube, 1);
    MPI_Comm_free(&here.comm); /* the runtime has its own copy */
    assert_int_equal(slv_runtime_describe(h.rt).ranks, group ? 2 : 3);
    assert_int_equal(slv_runtime_describe(h.rt).rank, here.rank);
    RUN(h.step, .max_steps = 3 + group);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
    here = whole;
}

static void the_callers_mpi_is_left_alone(void)
{
    int received = 0;
    int done = 0;
    MPI_Request any = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, here.comm, &any);
    const heat h = make_heat(start(""), &cube, 1);
    RUN(h.step, .max_steps = 3);
    MPI_Test(&any, &done, MPI_STATUS_IGNORE);
    assert_false(done);
    finish(h.rt);

    MPI_Finalized(&done);
    assert_false(done);
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(here.comm, &handler);
    assert_true(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
    MPI_Send(&(int){42}, 1, MPI_INT, 1 - here.rank, 0, here.comm);
    MPI_Wait(&any, MPI_STATUS_IGNORE);
    assert_int_equal(received, 42);
}

static void two_runtimes_share_nothing(void)
{
    const heat one = make_heat(start("--threads 2"), &cube, 1);
    const heat other = make_heat(start("--threads 2"), &cube, 2);
    for (int turn = 0; turn < 3; turn++) {
        RUN(one.step, .max_steps = 1, .dt.value = 1);
        RUN(other.step, .max_steps = 2, .dt.value = 2);
    }
    assert_exactly(slv_scalar_get(slv_time(one.rt)), 3);
    assert_exactly(slv_scalar_get(slv_time(other.rt)), 12);
    ADD(one.step, .function = do_nothing, .uses = {slv_reads_old(other.u, 0)});
    assert_failure(one.rt, SLV_BAD_INPUT, "\"u\"", "another runtime");
    REPEAT(one.step, other.step, .max_passes = 1);
    assert_failure(one.rt, SLV_BAD_INPUT, "\"step\"", "another runtime");
    RUN(one.step, .max_steps = 1, .init = other.step);
    assert_failure(one.rt, SLV_BAD_INPUT, "init", "another runtime");
    assert_equals_serial_run(&one, 1);
    finish(one.rt);
    assert_equals_serial_run(&other, 2);
    finish(other.rt);
}

const test rank_tests[] = {
    TEST(the_all_reduce_gives_every_rank_the_same_bits, 1, CPU),
    TEST(the_all_reduce_gives_every_rank_the_same_bits, 2, CPU),
    TEST(the_all_reduce_gives_every_rank_the_same_bits, 3, CPU),
    TEST(the_all_reduce_gives_every_rank_the_same_bits, 4, CPU),
    TEST(the_all_reduce_gives_every_rank_the_same_bits, 5, CPU),
    TEST(groups_of_ranks_run_side_by_side, 5, CPU),
    TEST(the_callers_mpi_is_left_alone, 2, CPU),
    TEST(two_runtimes_share_nothing, 2, CPU),
    {0},
};
