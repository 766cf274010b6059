/* Good checkpoints, the history and the index survive restarts and runs that go wrong. */
#include "sample/kernels.h"
#include "support/trial.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static void copy_file(const char *from, const char *to)
{
    size_t size = 0;
    char *bytes = read_bytes(from, &size);
    write_bytes(to, bytes, size);
    free(bytes);
}

static void settings_that_are_left_out_take_the_saved_values(void **state)
{
    (void)state;
    const char *flags = "--checkpoint-every 1 --checkpoints-kept 5 --output-every 2";
    const slv_files_desc files = {.history_every = 3};
    char *whole = text_of("--output whole %s", flags);
    char *first = text_of("--output f %s", flags);
    succeed((trial){.flags = whole, .steps = 8, .files = files});
    succeed((trial){.flags = first, .steps = 3, .files = files});
    succeed((trial){.ranks = 2, .flags = "--restart f", .steps = 6});
    succeed((trial){.flags = "--restart f", .steps = 8});
    assert_listing("f/checkpoints",
                   "step_000004.h5 step_000005.h5 step_000006.h5 step_000007.h5 step_000008.h5");
    assert_same_file("whole/history.csv", "f/history.csv");
    assert_same_file("whole/step_000004.vtkhdf", "f/step_000004.vtkhdf");
    succeed((trial){.flags = "--restart f --checkpoints-kept 2", .steps = 9});
    assert_listing("f/checkpoints", "step_000008.h5 step_000009.h5");
    free(whole);
    free(first);
}

static void an_old_checkpoint_keeps_as_many_as_there_are(void **state)
{
    (void)state;
    assert_true(world_rank() != 0 || (mkdir("f", 0700) | mkdir("f/checkpoints", 0700)) == 0);
    for (int step = 0; step <= 4; step++) {
        char *path = text_of("f/checkpoints/step_00000%d.h5", step);
        copy_file(VERSION_1 "/checkpoints/step_000004.h5", path);
        free(path);
    }
    const slv_grid_desc grid = {.cells = {3, 2, 2}, .lower = {-1, 2, 3}, .upper = {1, 5, 7}};
    const outcome found =
        succeed((trial){2, "--restart f --checkpoint-every 1", .steps = 5, .grid = grid});
    assert_contains(found.errors, "so those are not compared");
    assert_int_equal(found.result.files.checkpoints_kept, 5);
}

#define OLDER "f/checkpoints/step_000002.h5"
#define ALL_THREE "step_000002.h5 step_000004.h5 step_000006.h5"

static uint64_t save_three(void)
{
    const uint64_t digest =
        succeed((trial){.flags = "--output f --checkpoint-every 2 --output-every 1", .steps = 6})
            .digest;
    copy_file("f/history.csv", "history");
    copy_file("f/fields.vtkhdf.series", "index");
    return digest;
}

static void assert_records_are_kept(void)
{
    assert_same_file("f/history.csv", "history");
    assert_same_file("f/fields.vtkhdf.series", "index");
}

static void an_older_checkpoint_may_be_named(void **state)
{
    (void)state;
    const uint64_t unbroken = save_three();
    const outcome found = succeed((trial){.ranks = 2, .flags = "--restart " OLDER, .steps = 6});
    assert_int_equal(found.result.first_step, 2);
    assert_int_equal(found.digest, unbroken);
    assert_listing("f.001/checkpoints", "step_000004.h5 step_000006.h5");
    assert_fails((trial){.flags = "--restart " OLDER " --output f"}, "f holds an earlier run");
    copy_file(OLDER, "best");
    assert_int_equal(succeed((trial){.flags = "--restart best", .steps = 6}).digest, unbroken);
    assert_fails((trial){.ranks = 2, .flags = "--restart f/checkpoints/step_000003.h5"},
                 "No such file");
    assert_fails((trial){.flags = "--restart history"}, "cannot read history");
    assert_listing("f/checkpoints", ALL_THREE);
    assert_records_are_kept();

    succeed((trial){.flags = "--restart " OLDER " --overwrite", .steps = 3});
    assert_listing("f/checkpoints", "step_000002.h5 step_000003.h5");
    succeed((trial){.flags = "--restart f/checkpoints/step_000003.h5", .steps = 6});
    assert_records_are_kept();
}

static void a_restart_without_a_step_cuts_nothing(void **state)
{
    (void)state;
    save_three();
    succeed((trial){.ranks = 2, .flags = "--restart " OLDER " --overwrite", .steps = 2});
    assert_listing("f/checkpoints", ALL_THREE);
    meet();
    assert_true(world_rank() != 0 || unlink("f/checkpoints/step_000006.h5") == 0);
    succeed((trial){.ranks = 2, .flags = "--restart f", .steps = 4});
    assert_records_are_kept();
}

static double end_time;
static bool lands;

static void run_to_the_end_time(model *problem, slv_run_result *result)
{
    problem->run.max_steps = 0;
    problem->run.end_time = end_time;
    problem->run.dt = (slv_dt_rule){.value = 0.25, .land_on_end = lands};
    slv_run(problem->step, &problem->run, result);
}

static void an_end_time_before_the_checkpoints_is_refused(void **state)
{
    (void)state;
    trial given = {.flags = "--output f --checkpoint-every 9", .program = run_to_the_end_time};
    end_time = 0.9;
    succeed(given);
    given.flags = "--restart f";
    assert_int_equal(succeed(given).result.steps, 4); /* its last step passed the end */
    lands = true;
    assert_fails(given, "the checkpoint is of time 1, past the end time, 0.9");
    lands = false;
    end_time = 0.5;
    assert_fails(given, "past the end time, 0.5");
}

static double poison;
static bool poison_is_allowed;

static void run_with_poison(model *problem, slv_run_result *result)
{
    slv_var *spoilt =
        slv_var_create(problem->grid, &(slv_var_desc){.name = "spoilt",
                                                      .type = SLV_FLOAT,
                                                      .components = 2,
                                                      .allows_not_finite = poison_is_allowed});
    slv_var *mask = slv_var_create(problem->grid, &(slv_var_desc){.name = "mask"});
    const slv_use constant = slv_constant(&poison, sizeof poison);
    slv_graph_add(problem->run.init,
                  &(slv_task_desc){.kernel = &set_to, .uses = {constant, slv_computes(mask)}});
    slv_graph_add(problem->step, &(slv_task_desc){.kernel = &spoil,
                                                  .uses = {slv_reads_scalar(slv_time(problem->rt)),
                                                           constant, slv_computes(spoilt)}});
    problem->run.dt = (slv_dt_rule){.value = 1};
    slv_run(problem->step, &problem->run, result);
}

static slv_status spoil_the_gain(const slv_run_result *so_far, void *gain)
{
    if (so_far->steps == 6)
        slv_scalar_set(gain, NAN);
    return SLV_OK;
}

static void run_with_a_bad_gain(model *problem, slv_run_result *result)
{
    problem->run.callback = spoil_the_gain;
    slv_run(problem->step, &problem->run, result);
}

static void nothing_that_is_not_finite_replaces_a_checkpoint(void **state)
{
    (void)state;
    trial given = {2,
                   "--output f --overwrite --no-output --checkpoint-every 2 --checkpoints-kept 1",
                   6, .program = run_with_poison};
    for (int levels = 1; levels <= 2; levels++) {
        poison = levels == 1 ? NAN : -INFINITY;
        given.levels.levels = levels;
        assert_fails(given, "\"spoilt\" is NaN or infinite at (11, 6, 0)");
        assert_listing("f/checkpoints", "step_000004.h5");
    }
    given.levels.levels = 1;
    assert_fails((trial){2, "--output g", 6, .program = run_with_poison}, "after step 6");
    assert_int_equal(access("g/step_000006.vtkhdf", R_OK), 0);

    poison_is_allowed = true;
    succeed(given);
    assert_listing("f/checkpoints", "step_000006.h5");
    given.program = run_with_a_bad_gain;
    assert_fails(given, "\"gain\" is nan after step 6");
    assert_listing("f/checkpoints", "step_000004.h5");
}

static void step_by_hand(model *problem, slv_run_result *result)
{
    (void)result;
    slv_run_once(problem->run.init);
    for (int64_t step = 0; step < problem->run.max_steps; step++)
        slv_run_once(problem->inner);
}

static void file_flags_that_did_nothing_are_refused(void **state)
{
    (void)state;
    succeed((trial){.flags = "--no-output", .program = step_by_hand});
    assert_fails((trial){.flags = "--output f", .program = step_by_hand}, "--output did nothing");
    assert_fails((trial){.flags = "--max-wall-time 9", .steps = 101, .program = step_by_hand},
                 "warning: --max-wall-time does nothing for the passes of graph \"inner\"");
}

static void list_too_many_fields(model *problem, slv_run_result *result)
{
    for (int n = 0; n <= SLV_MAX_OUTPUT_FIELDS; n++) {
        char *name = text_of("field %d", n);
        problem->run.files.fields[n] = slv_var_create(problem->grid, &(slv_var_desc){.name = name});
        free(name);
    }
    slv_run(problem->step, &problem->run, result);
}

static void a_field_too_many_is_refused(void **state)
{
    (void)state;
    assert_fails((trial){.program = list_too_many_fields}, "more than SLV_MAX_OUTPUT_FIELDS");
}

static slv_status run_the_graph(const slv_run_result *so_far, void *graph)
{
    (void)so_far;
    return slv_run_once(graph);
}

static int64_t steps_between_calls;

static void derive_in_a_callback(model *problem, slv_run_result *result)
{
    slv_runtime *rt = problem->rt;
    slv_scalar *late =
        slv_scalar_create(rt, &(slv_scalar_desc){"late", .reduction = SLV_REDUCE_MAX});
    slv_graph *derive = slv_graph_create(rt, "derive");
    slv_graph_add(
        derive, &(slv_task_desc){.kernel = &copy_time,
                                 .uses = {slv_reads_scalar(slv_time(rt)),
                                          slv_computes(problem->vars[SOURCE]), slv_reduces(late)}});
    slv_run(problem->inner,
            &(slv_run_desc){problem->run.init, 3 * steps_between_calls, .dt.value = 0.5,
                            .callback = run_the_graph, .callback_every = steps_between_calls,
                            .user = derive},
            result);
}

static void load_what_was_derived(model *problem, slv_run_result *result)
{
    slv_var_stats stats = {0};
    slv_run_once(problem->run.init);
    slv_var_load(problem->vars[SOURCE], "f/step_000002.vtkhdf", NULL);
    slv_var_measure(problem->vars[SOURCE], &stats);
    result->time = stats.min;
}

static void what_a_callback_computes_belongs_to_its_step(void **state)
{
    (void)state;
    steps_between_calls = 1;
    succeed((trial){2, "--output f --output-every 2", .program = derive_in_a_callback});
    char *history = read_file("f/history.csv");
    assert_contains(history, ",0.5\n2,1,0.5,");
    assert_contains(history, ",1\n3,1.5,0.5,");
    assert_string_equal(strrchr(history, ','), ",1.5\n");
    free(history);
    assert_true(succeed((trial){.program = load_what_was_derived}).result.time == 1);
}

static void rows_between_callbacks_hold_none_of_their_results(void **state)
{
    (void)state;
    steps_between_calls = 2;
    succeed((trial){2, "--output f", .program = derive_in_a_callback});
    char *history = read_file("f/history.csv");
    assert_contains(history, ",nan\n2,1,0.5,");
    assert_contains(history, ",1\n3,1.5,0.5,");
    assert_contains(history, ",nan\n4,2,0.5,");
    assert_contains(history, ",2\n5,2.5,0.5,");
    free(history);

    /* The last step has a row, though it is no multiple of the interval. */
    succeed((trial){2, "--output g --history-every 5", .program = derive_in_a_callback});
    history = read_file("g/history.csv");
    assert_contains(history, ",nan\n6,3,0.5,");
    assert_string_equal(strrchr(history, ','), ",3\n");
    free(history);
}

/* What is in the file now is what a signal would leave. */
static slv_status demand_whole_rows(const slv_run_result *so_far, void *user)
{
    (void)user;
    size_t size = 0;
    char *bytes = read_bytes("f/history.csv", &size);
    const bool whole = bytes[size - 1] == '\n' && (so_far->steps < 200 || size > 4096);
    free(bytes);
    return whole ? SLV_OK : SLV_TASK_FAILED;
}

static void watch_the_history(model *problem, slv_run_result *result)
{
    problem->run.callback = demand_whole_rows;
    slv_run(problem->inner, &problem->run, result);
}

static void the_history_always_ends_with_a_whole_row(void **state)
{
    (void)state;
    succeed((trial){.flags = "--output f", .steps = 210, .program = watch_the_history});
}

int test_keeping(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(settings_that_are_left_out_take_the_saved_values),
        FILE_TEST(an_old_checkpoint_keeps_as_many_as_there_are),
        FILE_TEST(an_older_checkpoint_may_be_named),
        FILE_TEST(a_restart_without_a_step_cuts_nothing),
        FILE_TEST(an_end_time_before_the_checkpoints_is_refused),
        FILE_TEST(nothing_that_is_not_finite_replaces_a_checkpoint),
        FILE_TEST(file_flags_that_did_nothing_are_refused),
        FILE_TEST(a_field_too_many_is_refused),
        FILE_TEST(what_a_callback_computes_belongs_to_its_step),
        FILE_TEST(rows_between_callbacks_hold_none_of_their_results),
        FILE_TEST(the_history_always_ends_with_a_whole_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
