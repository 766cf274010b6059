/* Signals and limits of wall time. */
#include "support/trial.h"

#include <signal.h>

static int signal_to_raise;
static slv_step_callback *models_callback;

static slv_status raise_on_one_rank(const slv_run_result *so_far, void *user)
{
    if (so_far->steps == 6 && world_rank() == 1 && raise(signal_to_raise) != 0)
        return SLV_SYSTEM_FAILED;
    return models_callback(so_far, user);
}

static void run_with_a_signal(model *problem, slv_run_result *result)
{
    models_callback = problem->run.callback;
    problem->run.callback = raise_on_one_rank;
    slv_run(problem->step, &problem->run, result);
}

/* The second run must leave the first one's checkpoint as the newest. */
static void run_twice_with_a_signal(model *problem, slv_run_result *result)
{
    run_with_a_signal(problem, result);
    if (slv_run(problem->step, &problem->run, NULL) != SLV_STOPPED)
        slv_fail(problem->rt, SLV_TASK_FAILED, "a loop over runs would not end");
}

static void a_signal_to_one_rank_stops_all_at_the_next_step(void **state)
{
    (void)state;
    const uint64_t unbroken = succeed((trial){0}).digest;
    const int signals[] = {SIGUSR1, SIGTERM};
    for (size_t n = 0; n < COUNT(signals); n++) {
        signal_to_raise = signals[n];
        const outcome stopped = attempt((trial){.ranks = 3,
                                                .flags = "--overwrite",
                                                .stop_on_signal = true,
                                                .program = run_twice_with_a_signal});
        assert_int_equal(stopped.exit_status, SLV_EXIT_RESTARTABLE);
        assert_int_equal(stopped.result.stop_reason, SLV_STOP_SIGNAL);
        assert_contains(stopped.errors, "go on with --restart model.out");
        assert_listing("model.out/checkpoints", "step_000007.h5");
        assert_int_equal(succeed((trial){.flags = "--restart model.out"}).digest, unbroken);
    }
}

static void a_run_with_checkpoints_heeds_signals_unasked(void **state)
{
    (void)state;
    signal_to_raise = SIGTERM;
    const outcome stopped = attempt(
        (trial){.ranks = 2, .flags = "--checkpoint-every 99", .program = run_twice_with_a_signal});
    assert_int_equal(stopped.exit_status, SLV_EXIT_RESTARTABLE);
    assert_listing("model.out/checkpoints", "step_000007.h5");
}

static void a_programs_own_choice_for_a_signal_stands(void **state)
{
    (void)state;
    signal_to_raise = SIGTERM;
    assert_true(signal(SIGTERM, SIG_IGN) == SIG_DFL);
    succeed((trial){.ranks = 2, .flags = "--checkpoint-every 99", .program = run_with_a_signal});
    assert_true(signal(SIGTERM, SIG_DFL) == SIG_IGN);
}

static slv_status raise_in_task(const slv_patch *patch)
{
    (void)patch;
    return raise(SIGUSR1) == 0 ? SLV_OK : SLV_SYSTEM_FAILED;
}

static void run_with_a_signal_in_each_step(model *problem, slv_run_result *result)
{
    slv_graph_add(problem->step, &(slv_task_desc){.function = raise_in_task,
                                                  .uses = {slv_reads_old(problem->vars[HEAT], 0)}});
    slv_run(problem->step, &problem->run, result);
}

static void a_signal_within_a_step_ends_the_run_with_that_step(void **state)
{
    (void)state;
    const outcome stopped = attempt(
        (trial){.ranks = 2, .stop_on_signal = true, .program = run_with_a_signal_in_each_step});
    assert_int_equal(stopped.exit_status, SLV_EXIT_RESTARTABLE);
    assert_int_equal(stopped.result.steps, 1);
}

static bool has_handler(void)
{
    struct sigaction action;
    assert_int_equal(sigaction(SIGTERM, NULL, &action), 0);
    return action.sa_handler != SIG_DFL;
}

static void fail_if_handled(model *problem, slv_run_result *result)
{
    slv_run(problem->step, &problem->run, result);
    if (has_handler())
        slv_fail(problem->rt, SLV_TASK_FAILED, "there is a handler");
}

static void handlers_come_only_when_asked_for(void **state)
{
    (void)state;
    succeed((trial){.program = fail_if_handled});
    succeed((trial){.flags = "--checkpoint-every 99", .program = fail_if_handled});
    assert_fails((trial){.flags = "--stop-on-signal", .program = fail_if_handled},
                 "there is a handler");
    assert_false(has_handler());
}

static void each_job_of_a_chain_makes_progress(void **state)
{
    (void)state;
    const uint64_t unbroken = succeed((trial){.steps = 4}).digest;
    outcome found =
        attempt((trial){.ranks = 2, .flags = "--output f --max-wall-time 1e-9", .steps = 4});
    for (int step = 1; step < 4; step++) {
        assert_int_equal(found.exit_status, SLV_EXIT_RESTARTABLE);
        assert_int_equal(found.result.stop_reason, SLV_STOP_WALL_TIME);
        assert_int_equal(found.result.steps, step);
        found = attempt(
            (trial){.ranks = step, .flags = "--restart f --max-wall-time 1e-9", .steps = 4});
    }
    assert_int_equal(found.exit_status, 0);
    assert_int_equal(found.digest, unbroken);
}

static void make_runs_of_one_step(model *problem, slv_run_result *result)
{
    const int64_t runs = problem->run.max_steps;
    problem->run.max_steps = 1;
    for (int64_t run = 0; run < runs && !slv_run(problem->step, &problem->run, result); run++)
        problem->run.init = NULL;
}

static void a_program_of_many_short_runs_stops_too(void **state)
{
    (void)state;
    trial given = {.ranks = 2, .steps = 6, .program = make_runs_of_one_step};
    const uint64_t unbroken = succeed(given).digest;
    given.flags = "--output f --max-wall-time 1e-9";
    assert_int_equal(attempt(given).exit_status, SLV_EXIT_RESTARTABLE);
    assert_listing("f/checkpoints", "step_000002.h5");
    given.flags = "--restart f --max-wall-time 1e-9";
    assert_int_equal(attempt(given).exit_status, SLV_EXIT_RESTARTABLE);
    assert_listing("f/checkpoints", "step_000002.h5 step_000004.h5");
    given.flags = "--restart f";
    assert_int_equal(succeed(given).digest, unbroken);
}

static void limit_the_seconds(model *problem, slv_run_result *result)
{
    problem->run.max_seconds = 1e-9;
    slv_run(problem->step, &problem->run, result);
}

static void a_runs_own_limit_leaves_a_checkpoint_only_if_it_has_files(void **state)
{
    (void)state;
    assert_int_equal(succeed((trial){.program = limit_the_seconds}).result.stop_reason,
                     SLV_STOP_WALL_TIME);
    assert_listing(".", "");
    assert_int_equal(
        attempt((trial){.files.folder = "f", .program = limit_the_seconds}).exit_status,
        SLV_EXIT_RESTARTABLE);
    assert_listing("f/checkpoints", "step_000001.h5");
}

static slv_status reject_long_steps(const slv_patch *patch)
{
    SLV_VALUE(double, patch->views[2]) = SLV_VALUE(double, patch->views[1]) > 0.05;
    return SLV_OK;
}

static void run_with_rejections(model *problem, slv_run_result *result)
{
    slv_graph_add(problem->step,
                  &(slv_task_desc){.name = "judge",
                                   .function = reject_long_steps,
                                   .uses = {slv_reads_old(problem->vars[HEAT], 0),
                                            slv_reads_scalar(slv_dt(problem->rt)),
                                            slv_reduces(slv_rejection(problem->rt))}});
    problem->run.dt = (slv_dt_rule){.value = 0.15};
    slv_run(problem->step, &problem->run, result);
}

static void a_rejected_step_is_redone_before_the_stop(void **state)
{
    (void)state;
    trial given = {.ranks = 2, .steps = 3, .program = run_with_rejections};
    const uint64_t unbroken = succeed(given).digest;
    given.flags = "--output f --max-wall-time 1e-9";
    assert_int_equal(attempt(given).result.steps, 1);
    given.flags = "--restart f";
    assert_int_equal(succeed(given).digest, unbroken);
}

int test_stops(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_signal_to_one_rank_stops_all_at_the_next_step),
        FILE_TEST(a_run_with_checkpoints_heeds_signals_unasked),
        FILE_TEST(a_programs_own_choice_for_a_signal_stands),
        FILE_TEST(a_signal_within_a_step_ends_the_run_with_that_step),
        FILE_TEST(a_program_of_many_short_runs_stops_too),
        FILE_TEST(a_rejected_step_is_redone_before_the_stop),
        FILE_TEST(handlers_come_only_when_asked_for),
        FILE_TEST(each_job_of_a_chain_makes_progress),
        FILE_TEST(a_runs_own_limit_leaves_a_checkpoint_only_if_it_has_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
