/* A restart gives the bits of the unbroken run, or is refused. */
#include "support/trial.h"

#include <stdlib.h>
#include <unistd.h>

static void any_layout_goes_on_to_the_same_bits(void **state)
{
    (void)state;
    const uint64_t unbroken = succeed((trial){0}).digest;
    succeed((trial){.ranks = 4, .flags = "--output f --checkpoint-every 3", .steps = 6});
    const trial restarts[] = {{.ranks = 1, .grid.patch = {13, 7, 5}},
                              {.ranks = 3, .grid.patch = {2, 7, 5}},
                              {.ranks = 6, .grid.patch = {3, 2, 1}},
                              {.ranks = 4, .grid.patch = {13, 7, 5}}};
    for (size_t n = 0; n < COUNT(restarts); n++) {
        trial given = restarts[n];
        given.flags = "--restart f --no-output";
        const outcome found = succeed(given);
        assert_int_equal(found.result.first_step, 6);
        assert_int_equal(found.result.steps, 12);
        assert_int_equal(found.digest, unbroken);
    }
}

static slv_status leave_as_it_is(const slv_patch *patch)
{
    (void)patch;
    return SLV_OK;
}

static void add_a_pair_on_faces(model *problem, slv_run_result *result)
{
    slv_var *pair = slv_var_create(
        problem->grid, &(slv_var_desc){.name = "pair", .centering = SLV_FACE_X, .components = 2});
    slv_graph_add(problem->run.init,
                  &(slv_task_desc){.function = leave_as_it_is, .uses = {slv_computes(pair)}});
    slv_run(problem->step, &problem->run, result);
}

/* Its two components must not be taken for the two ends of the axis. */
static void a_periodic_axis_may_have_one_cell(void **state)
{
    (void)state;
    trial given = {.grid = {{1, 18}, .periodic = {true}}, .program = add_a_pair_on_faces};
    given.flags = "--output f --checkpoint-every 12";
    const uint64_t saved = succeed(given).digest;
    given.flags = "--restart f";
    assert_int_equal(succeed(given).digest, saved);
}

static void idle_ranks_write_the_same_checkpoint(void **state)
{
    (void)state;
    succeed((trial){.flags = "--output a --checkpoint-every 12"});
    succeed(
        (trial){.ranks = 4, .flags = "--output b --checkpoint-every 12", .grid.patch = {13, 7, 5}});
    assert_same_file("a/checkpoints/step_000012.h5", "b/checkpoints/step_000012.h5");
}

/* Each rank has several slabs, and not as many as the other. */
static void large_fields_go_in_slabs(void **state)
{
    (void)state;
    const slv_grid_desc grid = {.cells = {400000, 2, 1}, .patch = {360000, 2, 1}};
    const outcome first = succeed(
        (trial){.ranks = 2, .flags = "--no-output --checkpoint-every 1", .steps = 1, .grid = grid});
    const outcome again =
        succeed((trial){.flags = "--no-output --restart model.out", .steps = 1, .grid = grid});
    assert_int_equal(again.digest, first.digest);
}

static void the_folder_ends_as_the_unbroken_runs_does(void **state)
{
    (void)state;
    const slv_files_desc files = {.output.time = 0.1, .checkpoint.steps = 4, .checkpoints_kept = 2};
    succeed((trial){.flags = "--output whole", .files = files});
    succeed((trial){.flags = "--output f", .steps = 11, .files = files});
    meet();
    if (world_rank() == 0)
        assert_int_equal(unlink("f/checkpoints/step_000011.h5"), 0);
    assert_int_equal(
        succeed((trial){.ranks = 2, .flags = "--restart f", .files = files}).result.first_step, 8);
    assert_listing("f/checkpoints", "step_000008.h5 step_000012.h5");
    assert_same_file("whole/history.csv", "f/history.csv");
    assert_same_file("whole/fields.vtkhdf.series", "f/fields.vtkhdf.series");
    assert_same_file("whole/step_000012.vtkhdf", "f/step_000012.vtkhdf");
}

static void overwrite_spares_the_run_that_is_restarted(void **state)
{
    (void)state;
    succeed((trial){.flags = "--output f --checkpoint-every 2", .steps = 2});
    succeed((trial){.flags = "--restart f --output branch --checkpoint-every 2", .steps = 3});
    succeed(
        (trial){.flags = "--restart f --output ./f/ --overwrite --checkpoint-every 2", .steps = 4});
    assert_listing("f/checkpoints", "step_000002.h5 step_000004.h5");
    assert_listing("branch/checkpoints", "step_000003.h5");
}

static void converge(model *problem, slv_run_result *result)
{
    problem->run.until = problem->peak;
    problem->run.below = 20000;
    slv_run(problem->step, &problem->run, result);
}

static void a_converged_run_makes_no_more_steps(void **state)
{
    (void)state;
    const outcome first = succeed((trial){.flags = "--checkpoint-every 5", .program = converge});
    const outcome again = succeed((trial){.flags = "--restart model.out", .program = converge});
    assert_int_equal(again.result.stop_reason, SLV_STOP_CONVERGED);
    assert_int_equal(again.result.steps, first.result.steps);
    assert_int_equal(again.digest, first.digest);
}

static void run_twice(model *problem, slv_run_result *result)
{
    run_after_spin_up(problem, 4, result);
}

static void a_program_may_run_several_times(void **state)
{
    (void)state;
    const uint64_t unbroken = succeed((trial){.program = run_twice}).digest;
    succeed((trial){.flags = "--output f --checkpoint-every 4", .steps = 5, .program = run_twice});
    assert_listing("f/checkpoints", "step_000004.h5 step_000008.h5 step_000009.h5");
    const trial restart = {.ranks = 2, .flags = "--restart f --no-output", .program = run_twice};
    const outcome found = succeed(restart);
    assert_int_equal(found.result.first_step, 5);
    assert_int_equal(found.digest, unbroken);
    assert_fails((trial){.flags = "--restart f"}, "never came to the run that made the checkpoint");

    size_t size = 0;
    char *bytes = read_bytes("f/checkpoints/step_000009.h5", &size);
    write_bytes("f/checkpoints/step_000008.h5", bytes, size);
    write_bytes("f/checkpoints/step_000009.h5", bytes, size / 2);
    free(bytes);
    assert_int_equal(succeed(restart).digest, unbroken);
}

static void change_a_wall(model *problem, slv_run_result *result)
{
    slv_var_set_wall(problem->vars[HEAT], SLV_X_LOW, &(slv_wall_desc){.kind = SLV_NEUMANN});
    slv_run(problem->step, &problem->run, result);
}

static void add_a_variable(model *problem, slv_run_result *result)
{
    slv_var_create(problem->grid, &(slv_var_desc){.name = "salt"});
    slv_run(problem->step, &problem->run, result);
}

static void another_problem_is_refused(void **state)
{
    (void)state;
    const char *restart = "--restart f";
    assert_fails((trial){.flags = restart}, "f/checkpoints holds no checkpoint");
    succeed((trial){.flags = "--output f --checkpoint-every 12"});
    assert_fails((trial){.ranks = 3, .flags = restart, .grid.cells = {13, 8, 5}},
                 "axis y of grid 0 is 7 cells from 0 to 1 there, and 8 cells from 0 to 1 here");
    assert_fails((trial){.flags = restart, .grid.periodic[2] = true}, "1, periodic here");
    assert_fails((trial){.flags = restart, .program = change_a_wall},
                 "wall x- of variable \"heat\" of grid 0 is Dirichlet 2 there, and Neumann 0 here");
    assert_fails((trial){.flags = restart, .program = add_a_variable},
                 "\"salt\" of grid 0 is absent there");
    assert_fails((trial){.flags = restart, .files.problem = "viscosity 2"}, "viscosity 2 here");
    assert_fails((trial){.flags = restart, .steps = 11}, "step 12, past the last step, 11");
    assert_listing("f/checkpoints", "step_000012.h5");
}

static void insist_on_another_problem(model *problem, slv_run_result *result)
{
    add_a_variable(problem, result);
    slv_failure_clear(problem->rt);
    slv_run(problem->step, &problem->run, result);
}

static void a_refusal_cannot_be_cleared_away(void **state)
{
    (void)state;
    succeed((trial){.flags = "--output f --checkpoint-every 6"});
    assert_fails((trial){.ranks = 2, .flags = "--restart f", .program = insist_on_another_problem},
                 "another problem");
    assert_listing("f/checkpoints", "step_000006.h5 step_000012.h5");
}

/* The spin-up takes a step for each rank, as one that ends on a sum or a wall time might differ. */
static void spin_up_by_ranks(model *problem, slv_run_result *result)
{
    run_after_spin_up(problem, slv_runtime_describe(problem->rt).ranks, result);
}

static void earlier_runs_may_be_replayed_at_another_length(void **state)
{
    (void)state;
    const uint64_t unbroken = succeed((trial){.program = spin_up_by_ranks}).digest;
    succeed((trial){
        .flags = "--output f --checkpoint-every 99", .steps = 5, .program = spin_up_by_ranks});
    const outcome found =
        succeed((trial){.ranks = 3, .flags = "--restart f", .program = spin_up_by_ranks});
    assert_int_equal(found.result.first_step, 5);
    assert_int_equal(found.digest, unbroken);
}

static void fail_alone_then_run(model *problem, slv_run_result *result)
{
    if (slv_runtime_describe(problem->rt).rank == 1)
        slv_fail(problem->rt, SLV_TASK_FAILED, "only here");
    slv_run(problem->step, &problem->run, result);
    slv_failure_clear(problem->rt);
    slv_run(problem->step, &problem->run, result);
}

static void a_run_that_one_rank_spoilt_does_not_count(void **state)
{
    (void)state;
    succeed((trial){.ranks = 2,
                    .flags = "--output f --checkpoint-every 5",
                    .steps = 5,
                    .program = fail_alone_then_run});
    assert_int_equal(
        succeed((trial){.ranks = 2, .flags = "--restart f", .program = fail_alone_then_run}).digest,
        succeed((trial){0}).digest);
}

static slv_status warm_a_wall(const slv_run_result *so_far, void *heat)
{
    return slv_var_set_wall(
        heat, SLV_X_LOW, &(slv_wall_desc){.kind = SLV_DIRICHLET, .value = (double)so_far->steps});
}

static void ramp_a_wall(model *problem, slv_run_result *result)
{
    problem->run.callback = warm_a_wall;
    problem->run.callback_every = 1;
    problem->run.user = problem->vars[HEAT];
    slv_run(problem->step, &problem->run, result);
}

static void a_callback_may_change_the_value_of_a_wall(void **state)
{
    (void)state;
    const uint64_t unbroken = succeed((trial){.program = ramp_a_wall}).digest;
    succeed(
        (trial){.flags = "--output f --checkpoint-every 4", .steps = 4, .program = ramp_a_wall});
    succeed(
        (trial){.flags = "--restart f --checkpoint-every 4", .steps = 8, .program = ramp_a_wall});
    assert_int_equal(
        succeed((trial){.ranks = 2, .flags = "--restart f", .program = ramp_a_wall}).digest,
        unbroken);
}

static slv_status count_visits(const slv_patch *patch)
{
    SLV_ELEMENT(int, patch->views[1], patch->index[0], patch->index[1], patch->index[2]) += 1;
    return SLV_OK;
}

static void count_per_patch(model *problem, slv_run_result *result)
{
    slv_var *visits = slv_var_create(
        problem->grid,
        &(slv_var_desc){.name = "visits", .centering = SLV_PER_PATCH, .type = SLV_INT});
    slv_task_desc task = {.name = "count",
                          .function = count_visits,
                          .uses = {slv_reads_new(problem->vars[HEAT], 0), slv_computes(visits)}};
    slv_graph_add(problem->run.init, &task);
    task.uses[1] = slv_modifies(visits);
    slv_graph_add(problem->step, &task);
    slv_var_stats stats;
    if (!slv_run(problem->step, &problem->run, result) && !slv_var_measure(visits, &stats) &&
        stats.min != (double)result->steps + 1)
        slv_fail(problem->rt, SLV_TASK_FAILED, "a patch had only %g visits", stats.min);
}

static void values_for_each_patch_need_the_same_patches(void **state)
{
    (void)state;
    succeed((trial){
        .flags = "--output f --checkpoint-every 5", .steps = 5, .program = count_per_patch});
    succeed((trial){.ranks = 3, .flags = "--restart f", .program = count_per_patch});
    assert_fails(
        (trial){.flags = "--restart f", .grid.patch = {5, 3, 2}, .program = count_per_patch},
        "\"visits\" has a value for each patch");
}

static void version_1_is_read_for_good(void **state)
{
    (void)state;
    assert_true(world_rank() != 0 || symlink(VERSION_1, "old") == 0);
    const slv_grid_desc grid = {
        .cells = {3, 2, 2}, .patch = {2, 2, 1}, .lower = {-1, 2, 3}, .upper = {1, 5, 7}};
    const outcome found =
        succeed((trial){.ranks = 2, .flags = "--restart old --output new", .grid = grid});
    assert_int_equal(found.result.first_step, 4);
    assert_int_equal(found.digest, succeed((trial){.grid = grid}).digest);
}

int test_restart(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(any_layout_goes_on_to_the_same_bits),
        FILE_TEST(a_periodic_axis_may_have_one_cell),
        FILE_TEST(idle_ranks_write_the_same_checkpoint),
        FILE_TEST(large_fields_go_in_slabs),
        FILE_TEST(the_folder_ends_as_the_unbroken_runs_does),
        FILE_TEST(overwrite_spares_the_run_that_is_restarted),
        FILE_TEST(a_converged_run_makes_no_more_steps),
        FILE_TEST(a_program_may_run_several_times),
        FILE_TEST(another_problem_is_refused),
        FILE_TEST(a_refusal_cannot_be_cleared_away),
        FILE_TEST(earlier_runs_may_be_replayed_at_another_length),
        FILE_TEST(a_run_that_one_rank_spoilt_does_not_count),
        FILE_TEST(a_callback_may_change_the_value_of_a_wall),
        FILE_TEST(values_for_each_patch_need_the_same_patches),
        FILE_TEST(version_1_is_read_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
