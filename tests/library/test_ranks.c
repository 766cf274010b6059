/* Life inside a program that uses MPI itself. */
#include "support/harness.h"
#include "support/models.h"

static const slv_grid_desc cube = {{8, 8, 8}, .patch = {2, 2, 2}};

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

SUITE(ranks) = {
    TEST(groups_of_ranks_run_side_by_side, 5, CPU),
    TEST(the_callers_mpi_is_left_alone, 2, CPU),
    TEST(two_runtimes_share_nothing, 2, CPU),
    {0},
};
