/* Life inside a program that uses MPI itself. */
#include "runtime/base/box.h"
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

enum {
    CALLS = 13
};

static const char *const call_names[CALLS] = {"slv_var_read on \"u\"",
                                              "slv_var_measure on \"u\"",
                                              "slv_var_measure_component on \"u\"",
                                              "slv_var_load on \"u\"",
                                              "slv_run on \"step\"",
                                              "slv_run_once on \"step\"",
                                              "slv_take_changes",
                                              "slv_grid_regrid",
                                              "slv_profile_get",
                                              "slv_faults_get",
                                              "slv_agree",
                                              "slv_failure_clear",
                                              "slv_particles_add on \"dust\""};

static void make_call(const heat *h, slv_particles *dust, int number)
{
    switch (number) {
    case 0:
        slv_var_read(h->u, slv_box_at(0, 0, 0), &(double){0});
        break;
    case 1:
        slv_var_measure(h->u, &(slv_var_stats){0});
        break;
    case 2:
        slv_var_measure_component(h->u, 0, &(slv_var_stats){0});
        break;
    case 3:
        slv_var_load(h->u, "no such file", NULL);
        break;
    case 4:
        RUN(h->step, .max_steps = 1);
        break;
    case 5:
        slv_run_once(h->step);
        break;
    case 6:
        slv_take_changes(h->rt);
        break;
    case 7:
        slv_grid_regrid(h->grid);
        break;
    case 8:
        slv_profile_get(h->rt, &(slv_profile){0});
        break;
    case 9:
        slv_faults_get(h->rt);
        break;
    case 10:
        slv_agree(h->rt);
        break;
    case 11:
        slv_failure_clear(h->rt);
        break;
    default:
        slv_particles_add(dust, 0, NULL);
    }
}

static void different_collective_calls_are_named(void)
{
    const heat h = make_heat(start("--profile"), &cube, 1);
    slv_particles *dust = slv_particles_create(h.grid, &(slv_particles_desc){.name = "dust"});
    for (int number = 0; number < CALLS; number++) {
        /* These two wait for each other even after the failure. */
        const bool waits = number == 9 || number == 11;
        if (here.rank == 1)
            make_call(&h, dust, number);
        else
            slv_agree_on(h.rt, "a call of the program's", "v");
        if (here.rank != 1 && waits)
            make_call(&h, dust, 9 + 11 - number);
        assert_failure(h.rt, SLV_BAD_INPUT,
                       "rank 0 calls a call of the program's on \"v\", but rank 1 calls ",
                       call_names[number]);
    }
    RUN(h.step, .max_steps = 2);
    assert_equals_serial_run(&h, 1);
    slv_fail(h.rt, SLV_ANSWERED, "so that no profile is printed");
    assert_int_equal(slv_finish(h.rt), 0);
}

static slv_status measure_on_one_rank(const slv_run_result *so_far, void *var)
{
    (void)so_far;
    return here.rank == 0 ? slv_var_measure(var, &(slv_var_stats){0}) : SLV_OK;
}

static void different_arguments_and_callbacks_are_refused(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    slv_var_read(h.u, slv_box_at(here.rank, 0, 0), &(double){0});
    assert_failure(h.rt, SLV_BAD_INPUT, "call slv_var_read on \"u\" with different arguments");
    RUN(h.step, .max_steps = 2 + here.rank);
    assert_failure(h.rt, SLV_BAD_INPUT, "call slv_run with different arguments");
    RUN(h.step, .max_steps = 2, .callback = here.rank ? NULL : measure_on_one_rank, .user = h.u);
    assert_failure(h.rt, SLV_BAD_INPUT, "call slv_run with different arguments");
    RUN(h.step, .max_steps = 2, .callback = measure_on_one_rank, .user = h.u);
    assert_failure(h.rt, SLV_BAD_INPUT, "rank 0 calls slv_var_measure on \"u\"",
                   "rank 1 calls nothing more in the callback");
    finish(h.rt);
}

static slv_status set_by_rank(const slv_run_result *so_far, void *scalar)
{
    (void)so_far;
    slv_scalar_set(scalar, 0.25 * (1 + here.rank));
    return SLV_OK;
}

/* They would reach the end time after different numbers of steps. */
static void different_times_and_time_steps_are_refused(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    slv_scalar *limit = slv_scalar_create(h.rt, &(slv_scalar_desc){.name = "limit"});
    RUN(h.step, .end_time = 4, .dt.value = 1 + here.rank);
    assert_failure(h.rt, SLV_BAD_INPUT, "different arguments, times or time steps");
    slv_scalar *const scalars[] = {limit, slv_time(h.rt)};
    for (int n = 0; n < 2; n++) {
        slv_scalar_set(limit, 0.125);
        RUN(h.step, .end_time = 4, .dt.from = limit, .callback = set_by_rank, .user = scalars[n]);
        assert_failure(h.rt, SLV_BAD_INPUT, "set different times or time steps in a callback");
        set_by_rank(NULL, scalars[n]);
        RUN(h.step, .end_time = 4, .dt.from = limit);
        assert_failure(h.rt, SLV_BAD_INPUT, "different arguments, times or time steps");
    }
    finish(h.rt);
}

static void inner_loops_of_different_lengths_are_refused(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    slv_graph *outer = slv_graph_create(h.rt, "outer");
    REPEAT(outer, h.step, .max_passes = 2 + here.rank);
    slv_run_once(outer);
    assert_failure(h.rt, SLV_BAD_INPUT, "\"outer\"", "not declared alike");
    finish(h.rt);
}

static void no_rank_waits_in_a_collective_for_one_that_has_ended(void)
{
    slv_runtime *rt = start("");
    slv_collective *barrier =
        slv_collective_create(rt, &(slv_collective_desc){.kind = SLV_COLLECTIVE_BARRIER});
    assert_int_equal(slv_collective_start(barrier), SLV_OK);
    assert_int_equal(slv_collective_wait(barrier), SLV_OK);
    if (here.rank == 1) {
        slv_collective_start(barrier);
        assert_int_equal(slv_collective_wait(barrier), SLV_BAD_INPUT);
        assert_failure(rt, SLV_BAD_INPUT, "rank 1 waits for its barrier", "calls slv_finish");
    }
    assert_int_equal(slv_finish(rt), EXIT_FAILURE);
}

static void no_rank_goes_on_once_another_has_ended(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    slv_collective_create(h.rt, &(slv_collective_desc){.kind = SLV_COLLECTIVE_BARRIER});
    for (int tries = 0; here.rank == 0 && tries < 2; tries++) {
        assert_int_equal(slv_var_measure(h.u, &(slv_var_stats){0}), SLV_BAD_INPUT);
        slv_faults_get(h.rt);
        assert_failure(h.rt, SLV_BAD_INPUT, "slv_var_measure", "but rank 1 calls slv_finish");
    }
    assert_int_equal(slv_finish(h.rt), 1);
}

SUITE(ranks) = {
    TEST(different_collective_calls_are_named, 3, CPU),
    TEST(different_arguments_and_callbacks_are_refused, 2, CPU),
    TEST(different_times_and_time_steps_are_refused, 2, CPU),
    TEST(inner_loops_of_different_lengths_are_refused, 2, CPU),
    TEST(no_rank_waits_in_a_collective_for_one_that_has_ended, 3, CPU),
    TEST(no_rank_goes_on_once_another_has_ended, 3, CPU),
    TEST(groups_of_ranks_run_side_by_side, 5, CPU),
    TEST(the_callers_mpi_is_left_alone, 2, CPU),
    TEST(two_runtimes_share_nothing, 2, CPU),
    {0},
};
