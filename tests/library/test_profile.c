/* --profile and --stall-report. Times are checked only for what must hold on any machine. */
#include "refinement/random_flags.h"
#include "runtime/profile/advice.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/streams.h"

#include <string.h>
#include <unistd.h>

enum {
    STEPS = 20,
    PATCHES = 12,
    CELLS = 4 * 4 * 4 * PATCHES,
    NAP_MICROSECONDS = 2000
};

static const slv_grid_desc column = {{4, 4, 4 * PATCHES}, .patch = {4, 4, 4}};

static slv_profile profile_of(slv_runtime *rt)
{
    slv_profile profile;
    assert_fine(rt);
    assert_true(slv_profile_get(rt, &profile));
    const double rounding = 1e-6 * profile.wall.max;
    double sum = 0;
    for (int part = 0; part < SLV_ACTIVITIES; part++) {
        const slv_spread spread = profile.parts[part];
        assert_true(spread.min >= -rounding && spread.min <= spread.mean + rounding &&
                    spread.mean <= spread.max + rounding);
        sum += spread.mean;
    }
    assert_true(profile.wall.min > 0 && fabs(sum - profile.wall.mean) <= rounding);
    assert_true(profile.critical_path.min > 0);
    assert_true(profile.critical_path.max <= profile.wall.max + rounding);
    assert_true(profile.largest_loss != SLV_DOING_TASKS && profile.advice[0]);
    return profile;
}

static slv_task_profile task_named(const slv_profile *profile, const char *name)
{
    for (int n = 0; n < profile->task_count; n++)
        if (strcmp(profile->tasks[n].name, name) == 0)
            return profile->tasks[n];
    fail_msg("the profile has no task \"%s\"", name);
    return (slv_task_profile){0};
}

static void finish_with_one_table(slv_runtime *rt, const char *task)
{
    assert_fine(rt);
    const char *printed = finish_capturing(rt, stdout, 0);
    assert_int_equal(count_in(printed, "Largest loss: "), here.rank == 0);
    assert_int_equal(count_in(printed, task), here.rank == 0);
}

static void a_profile_counts_messages_and_bytes_exactly(void)
{
    const heat h = make_heat(start("--profile --threads 2"), &column, 1);
    RUN(h.step, .max_steps = STEPS);
    const slv_profile profile = profile_of(h.rt);
    assert_int_equal(profile.messages, STEPS * 2 * (here.ranks - 1));
    assert_int_equal(profile.message_bytes, profile.messages * 4 * 4 * sizeof(double));
    assert_true(here.ranks == 1 || profile.pool_bytes > 0);

    const slv_task_profile task = task_named(&profile, "diffuse");
    assert_true(here.ranks == 1 ? task.calls == STEPS : task.calls >= (int64_t)STEPS * here.ranks);
    assert_exactly(round(task.bytes_per_second * task.seconds.max), STEPS * CELLS * 2 * 8);
    assert_equals_serial_run(&h, 1);
    finish_with_one_table(h.rt, "diffuse");
}

static slv_status nap(const slv_patch *patch)
{
    if (patch->stream)
        enqueue_delay(patch->stream, NAP_MICROSECONDS);
    else
        usleep(NAP_MICROSECONDS);
    return SLV_OK;
}

static void check_napper(slv_task_desc napper)
{
    const heat h = make_heat(start("--profile"), &column, 1);
    napper.name = "napper";
    napper.region = slv_at_wall(SLV_Z_HIGH, 1);
    napper.uses[0] = slv_modifies(h.u);
    napper.uses[1] = slv_reads_scalar(h.change); /* so that no other work shares its time */
    slv_graph_add(h.step, &napper);
    ADD(h.step, .name = "idler", .function = do_nothing, .gpu_function = do_nothing,
        .replayable = true, .uses = {slv_reads_new(h.u, 0)});
    RUN(h.step, .max_steps = 5);
    const slv_profile profile = profile_of(h.rt);
    assert_int_equal(task_named(&profile, "idler").calls, 5 * PATCHES);
    const slv_task_profile task = task_named(&profile, "napper");
    assert_int_equal(task.calls, 5);
    assert_true(task.seconds.max >= 5 * 1e-6 * NAP_MICROSECONDS);
    assert_true(here.ranks == 1 || task.seconds.min == 0);
    finish_with_one_table(h.rt, "napper");
}

static void a_slow_cpu_task_shows_under_its_name(void)
{
    check_napper((slv_task_desc){.function = nap});
}

static void a_slow_gpu_task_shows_under_its_name(void)
{
    check_napper((slv_task_desc){.gpu_function = nap});
    check_napper((slv_task_desc){.gpu_function = nap, .replayable = true});
}

static void passes_queued_after_convergence_are_not_counted(void)
{
    slv_runtime *rt = start("--profile");
    slv_var *u = VARIABLE(GRID(rt, .cells = {2}), "u");
    slv_scalar *largest = SCALAR(rt, "largest", .reduction = SLV_REDUCE_MAX);
    slv_graph *inner = slv_graph_create(rt, "inner");
    ADD(inner, .kernel = &halve,
        .uses = {slv_reads_old(u, 0), slv_computes(u), slv_reduces(largest)});
    slv_graph *outer = slv_graph_create(rt, "outer");
    ADD(outer, .kernel = &number_points, .uses = {slv_computes(u)});
    REPEAT(outer, inner, .until = largest, .below = 0x1p-101);
    RUN(outer, .max_steps = 3);
    const slv_profile profile = profile_of(rt);
    assert_int_equal(task_named(&profile, "halve").calls, 3 * 101);
    finish_with_one_table(rt, "halve");
}

static void there_is_no_profile_unless_asked_for(void)
{
    const heat h = make_heat(start(""), &column, 1);
    slv_profile profile;
    assert_false(slv_profile_get(h.rt, &profile));
    assert_int_equal(profile.task_count, 0);
    finish(h.rt);
}

static slv_status nap_between_steps(const slv_run_result *so_far, void *graph)
{
    (void)so_far;
    usleep(NAP_MICROSECONDS);
    return slv_run_once(graph);
}

/* A graph that a callback runs counts as its tasks, and not twice. */
static void time_between_steps_is_counted(void)
{
    const heat h = make_heat(start("--profile --threads 2"), &column, 1);
    slv_graph *inner = slv_graph_create(h.rt, "inner");
    ADD(inner, "napper", .function = nap, .any_box = true, .uses = {slv_reads_old(h.u, 0)});
    const double before = profile_of(h.rt).wall.mean;
    const double began = slv_seconds();
    RUN(h.step, .max_steps = 3, .callback = nap_between_steps, .user = inner);
    const double elapsed = slv_seconds() - began;
    const slv_profile profile = profile_of(h.rt);
    assert_true(profile.parts[SLV_DOING_CALLBACKS].min >= 3 * 1e-6 * NAP_MICROSECONDS);
    assert_true(profile.parts[SLV_DOING_COMPILING].min > 0);
    assert_true(profile.wall.mean - before <= elapsed);
    finish_with_one_table(h.rt, "\ncallbacks ");
}

static void regrids_are_counted(void)
{
    slv_runtime *rt = start("--profile");
    slv_grid *grid = GRID(rt, .cells = {16, 16});
    slv_var *u = VARIABLE(grid, "u");
    WALL(u, SLV_EVERY_WALL, SLV_NEUMANN);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &number_points, .uses = {slv_computes(u)});
    adapt_at_random(rt, grid, (slv_adapt_desc){2, .every = 1}, 1, 4);
    const slv_run_result result = RUN(step, .max_steps = 4);
    const slv_profile profile = profile_of(rt);
    assert_true(result.regrids > 0 && profile.parts[SLV_DOING_REGRIDS].min > 0);
    assert_true(profile.wall.max >= result.regrid_seconds);
    finish_with_one_table(rt, "\nregrids ");
}

static void advice_suits_the_job(void)
{
    slv_runtime *rt = start("");
    int mentions = 0;
    for (slv_activity loss = SLV_DOING_SCHEDULING; loss < SLV_ACTIVITIES; loss++) {
        char advice[256];
        slv_advise(rt, loss, advice, sizeof advice);
        assert_in_range(strlen(advice), 10, sizeof advice - 2);
        assert_null(strstr(advice, "fewer threads"));
        mentions += count_in(advice, "ranks");
    }
    assert_int_equal(mentions > 0, here.ranks > 1);
    for (int protects = 0; protects < 2; protects++) {
        char advice[256];
        slv_runtime *other = start(protects ? "--protect partial" : "");
        slv_advise(other, SLV_DOING_FILES, advice, sizeof advice);
        assert_int_equal(count_in(advice, "a copy of its state"), protects);
        finish(other);
    }
    finish(rt);
}

/* MPI may or may not let a send end before its receiver looks. */
static bool both_have_reported(const char *text)
{
    return strstr(text, "rank 1, worker 0 runs \"blocker\"") &&
           (strstr(text, "rank 0, worker 0 waits for \"send u\" with rank 1") ||
            strstr(text, "rank 0, worker 0 waits for \"receive u\" with rank 1"));
}

static slv_status block_until_reported(const slv_patch *patch)
{
    (void)patch;
    while (here.rank == 1 && !both_have_reported(captured_so_far()))
        usleep(1000);
    return SLV_OK;
}

/* It hangs unless both ranks say what holds them up. */
static void a_stall_is_reported_from_both_sides(void)
{
    slv_runtime *rt = start("--stall-report 0.01");
    slv_var *u = VARIABLE(GRID(rt, {2}, .patches = {2}), "u");
    WALL(u, SLV_EVERY_WALL, SLV_NEUMANN);
    slv_graph *graph = slv_graph_create(rt, "stall");
    ADD(graph, .name = "blocker", .function = block_until_reported, .uses = {slv_computes(u)});
    ADD(graph, .function = do_nothing, .uses = {slv_reads_new(u, 1)});
    begin_shared_capture(stderr);
    slv_run_once(graph);
    const int exit_status = slv_finish(rt);
    assert_contains(end_capture(), "test: stall: for ");
    assert_int_equal(exit_status, 0);
}

static slv_status block_in_callback(const slv_run_result *so_far, void *user)
{
    (void)so_far;
    (void)user;
    while (here.rank == 1 &&
           !(strstr(captured_so_far(), "rank 1, worker 0 runs \"callback\"") &&
             strstr(captured_so_far(), "rank 0, worker 0 waits for \"other ranks\"")))
        usleep(1000);
    return SLV_OK;
}

static void a_stall_between_steps_is_reported(void)
{
    const heat h = make_heat(start("--stall-report 0.01"), &column, 1);
    begin_shared_capture(stderr);
    RUN(h.step, .max_steps = 1, .callback = block_in_callback);
    const int exit_status = slv_finish(h.rt);
    assert_contains(end_capture(), "test: stall: for ");
    assert_int_equal(exit_status, 0);
}

SUITE(profile) = {
    TEST(a_profile_counts_messages_and_bytes_exactly, 1, BOTH),
    TEST(a_profile_counts_messages_and_bytes_exactly, 3, CPU | EVERY_GPU),
    TEST(a_slow_cpu_task_shows_under_its_name, 1, BOTH),
    TEST(a_slow_cpu_task_shows_under_its_name, 3, BOTH),
    TEST(a_slow_gpu_task_shows_under_its_name, 1, GPU),
    TEST(a_slow_gpu_task_shows_under_its_name, 3, GPU),
    TEST(passes_queued_after_convergence_are_not_counted, 1, BOTH),
    TEST(there_is_no_profile_unless_asked_for, 1, CPU),
    TEST(time_between_steps_is_counted, 1, BOTH),
    TEST(regrids_are_counted, 1, BOTH),
    TEST(advice_suits_the_job, 1, CPU),
    TEST(advice_suits_the_job, 2, CPU),
    TEST(a_stall_is_reported_from_both_sides, 2, CPU),
    TEST(a_stall_between_steps_is_reported, 2, CPU),
    {0},
};
