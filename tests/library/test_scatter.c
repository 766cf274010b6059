/* Scatters against a serial sum, on random grids, and the updates that must end a run. */
#include "datawarehouse/variable.h"
#include "support/allocations.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/scatter_scene.h"

static void random_scatters_equal_the_serial_sum(void)
{
    for (int n = 0; n < setting("SCATTER_SCENES", 10); n++) {
        here.seed = (uint64_t)n * 100 + (uint64_t)here.ranks * 16 + here.device;
        const scene s = random_scene(here.seed);
        slv_runtime *rt = start_with((slv_strategy)(n % SLV_STRATEGIES),
                                     n % 7 == 3 ? "--threads 2 --check" : "--threads 2");
        play(rt, s);
        finish(rt);
    }
}

/* Kernels' tiles share one patch, and a transaction outgrows the log. */
static const scene crowd = {{{96, 64}, {96, 64}, .periodic = {true}},
                            .ghosts = {1, 1},
                            .steps = 17,
                            .how = {.count = 2, .unit = 0.25}};

static void threads_lose_no_update(void)
{
    for (slv_strategy strategy = 0; strategy < SLV_STRATEGIES; strategy++) {
        scene s = crowd;
        slv_runtime *rt = start_with(strategy, "--threads 3");
        slv_graph *step = play(rt, s);
        const int64_t before = count_allocations();
        RUN(step, .max_steps = 1);
        const int64_t for_one = count_allocations() - before;
        RUN(step, .max_steps = 3);
        assert_int_equal(count_allocations() - before, 2 * for_one);

        s = (scene){{{4}, .patch = {1}},
                    .ghosts = {4},
                    .steps = 3,
                    .by_function = true,
                    .how = {.count = 2000, .unit = 0.25}};
        play(rt, s);
        finish(rt);
    }
}

static slv_status shoot_from_patch(const slv_patch *patch)
{
    const shot *it = patch->views[1].data;
    SLV_FOR_BOX (slv_box_intersect(patch->box, it->from), i, j, k)
        slv_add_n(slv_target_of(patch->views[0]), it->at[0], it->at[1], it->at[2], it->component,
                  it->term);
    return SLV_OK;
}

static slv_var *row_of_16(slv_runtime *rt, slv_type type)
{
    return VARIABLE(GRID(rt, {16}, {4}, .periodic = {true}), "rho", .type = type);
}

static void add_shot(slv_graph *graph, slv_use use, shot it, bool by_function)
{
    it.from.hi[1] = it.from.hi[2] = 1;
    ADD(graph, "shoot", by_function ? NULL : &shoot, by_function ? shoot_from_patch : NULL,
        .uses = {use, slv_constant(&it, sizeof it)});
}

static void fire(slv_use use, shot it, bool by_function)
{
    slv_graph *graph = slv_graph_create(use.var->grid->rt, "step");
    add_shot(graph, slv_from_zero(use), it, by_function);
    RUN(graph, .max_steps = 3);
}

#define FROM(first, end) .from = {{first}, {end}}

static void a_stray_update_ends_the_run(void)
{
    slv_runtime *rt = start("--threads 2");
    const slv_use use = slv_scatters(row_of_16(rt, SLV_DOUBLE), 1);
    fire(use, (shot){FROM(15, 16), {17}, .term = 1}, false);
    assert_failure(rt, SLV_TASK_FAILED, "\"shoot\" adds to \"rho\" at (17, 0, 0), outside");
    fire(use, (shot){FROM(0, 1), {INT32_MIN, 0, INT32_MAX}, .term = 1}, true);
    assert_failure(rt, SLV_TASK_FAILED, "outside its patch and the ghosts");
    fire(use, (shot){FROM(0, 1), .component = 1}, false);
    assert_failure(rt, SLV_TASK_FAILED, "component 1, but there is no such component");
    finish(rt);
}

static void check_holds_an_update_to_its_patch(void)
{
    slv_runtime *rt = start("--check");
    const slv_use use = slv_scatters(row_of_16(rt, SLV_DOUBLE), 1);
    for (int by_function = 0; by_function < 2; by_function++) {
        fire(use, (shot){FROM(1, 2), {4}, .term = 1}, by_function);
        assert_exactly(measure(use.var).sum, 1);
        fire(use, (shot){FROM(1, 2), {5}, .term = 1}, by_function);
        assert_failure(rt, SLV_TASK_FAILED, "\"shoot\"", "adds to \"rho\" at (5, 0, 0), outside");
        fire(use, (shot){FROM(1, 2), {2}, .term = NAN}, by_function);
        assert_failure(rt, SLV_NOT_FINITE, "\"shoot\" adds NaN to \"rho\" at (2, 0, 0)");
    }
    finish(rt);
}

static void a_sum_that_outgrows_exactness_ends_the_run(void)
{
    for (slv_strategy strategy = 1; strategy < SLV_STRATEGIES; strategy++) {
        slv_runtime *rt = start_with(strategy, "--threads 2");
        const slv_use use = slv_with_resolution(slv_scatters(row_of_16(rt, SLV_DOUBLE), 8), 0.5);
        fire(use, (shot){FROM(7, 9), {8}, .term = 0x1p51 - 0.5}, false);
        assert_exactly(measure(use.var).sum, 0x1p52 - 1);
        /* On two ranks, these two meet only when the halo is summed back. */
        fire(use, (shot){FROM(7, 9), {8}, .term = 0x1p51}, false);
        assert_failure(rt, SLV_TASK_FAILED, "brings a sum in \"rho\" to 4.5036e+15", "coarser");
        fire(use, (shot){FROM(7, 8), {8}, .term = -1e300}, false);
        assert_failure(rt, SLV_TASK_FAILED, "adds -1e+300 to \"rho\" at (8, 0, 0)");
        fire(slv_scatters(row_of_16(rt, SLV_INT), 8), (shot){FROM(0, 16), {8}, .term = 2e8}, true);
        assert_failure(rt, SLV_TASK_FAILED, "brings a sum", "use a double");
        finish(rt);
    }
}

static void scatters_take_their_place_among_other_tasks(void)
{
    slv_runtime *rt = start("--threads 2");
    slv_grid *grid = GRID(rt, {16}, {4}, .periodic = {true});
    slv_var *rho = VARIABLE(grid, "rho", .temporary = true);
    slv_var *seen = VARIABLE(grid, "seen");
    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph *inner = slv_graph_create(rt, "inner");
    add_shot(inner, slv_scatters(rho, 1), (shot){FROM(0, 4), {-1}, .term = 10}, false);
    REPEAT(step, inner, .max_passes = 3);
    ADD(step, .kernel = &add_one, .uses = {slv_reads_new(rho, 0), slv_computes(seen)});
    add_shot(step, slv_scatters(rho, 1), (shot){FROM(0, 1), {0}, .term = 1000}, true);
    add_shot(step, slv_from_zero(slv_scatters(rho, 1)), (shot){FROM(12, 16), {15}, .term = 1},
             false);
    RUN(step, .max_steps = 2);
    assert_exactly(measure(seen).max, 4 + 3 * 40 + 1);
    assert_exactly(measure(seen).sum, 4 + 3 * 40 + 16);
    finish(rt);
}

/* A resident loop has later passes queued when it meets either. */
static void a_rejected_or_halted_pass_adds_nothing(void)
{
    slv_runtime *rt = start("");
    slv_var *rho = row_of_16(rt, SLV_DOUBLE);
    slv_var *u = VARIABLE(rho->grid, "u");
    slv_scalar *size = SCALAR(rt, "size", SLV_REDUCE_MAX);
    give_numbers(u);
    fire(slv_scatters(rho, 0), (shot){0}, false);
    slv_graph *step = slv_graph_create(rt, "step");
    add_shot(step, slv_scatters(rho, 1), (shot){FROM(0, 2), {-1}, .term = 1}, false);
    ADD(step, .kernel = &halve, .uses = {slv_reads_old(u, 0), slv_computes(u), slv_reduces(size)});
    const int64_t steps = RUN(step, .until = size, .below = 1e-100, .max_steps = 1000).steps;
    assert_true(steps > 300 && steps < 400);
    assert_exactly(measure(rho).sum, 2.0 * (double)steps);

    const double longest = 0.3;
    ADD(step, .kernel = &reject_long_steps,
        .uses = {slv_computes(VARIABLE(rho->grid, "v")), slv_reads_scalar(slv_dt(rt)),
                 slv_constant(&longest, sizeof longest), slv_reduces(slv_rejection(rt))});
    RUN(step, .max_steps = 5, .dt.value = 1);
    assert_true(slv_graph_rejections(step) > 0);
    assert_exactly(measure(rho).sum, 2.0 * (double)(steps + 5));
    finish(rt);
}

static void reproducible_and_protect_apply_or_say_why_not(void)
{
    slv_runtime *rt = lenient(start("--threads 2 --reproducible --protect full"));
    scene s = crowd;
    s.steps = 2;
    s.how.unit = 0.1;
    s.resolution = 0x1p-12;
    s.by_function = true;
    begin_shared_capture(stderr);
    play(rt, s);
    assert_contains(end_capture(), "task \"spray\" is not protected: its patch function scatters");

    const slv_use use = slv_from_zero(slv_scatters(row_of_16(rt, SLV_DOUBLE), 1));
    fire(use, (shot){0}, false);
    assert_failure(rt, SLV_BAD_INPUT, "--reproducible: task \"shoot\" scatters into \"rho\"");
    slv_graph *graph = slv_graph_create(rt, "step");
    ADD(graph, "tally", .function = do_nothing, .repeatable = true, .protect = true,
        .uses = {slv_with_resolution(use, 1)});
    slv_run_once(graph);
    assert_failure(rt, SLV_BAD_INPUT, "\"tally\" cannot be protected: its patch function scatters");
    finish(rt);
}

static void assert_refused(slv_runtime *rt, slv_use first, slv_use second, const char *phrase)
{
    slv_graph *graph = slv_graph_create(rt, "step");
    ADD(graph, "deposit", .function = do_nothing, .uses = {first, second});
    slv_run_once(graph);
    assert_failure(rt, SLV_BAD_INPUT, "deposit", phrase);
}

static void scatters_without_a_meaning_are_refused(void)
{
    slv_runtime *rt = start("");
    slv_var *rho = row_of_16(rt, SLV_DOUBLE);
    const slv_use use = slv_scatters(rho, 1);
    const slv_use none = {0};
    assert_refused(rt, use, none, "needs \"rho\" as it was before");
    assert_refused(rt, use, slv_modifies(rho), "twice");
    assert_refused(
        rt, use,
        slv_computes(VARIABLE(slv_grid_create_coarser(rho->grid, (int[]){2, 1, 1}), "coarse")),
        "one grid only");
    assert_refused(rt, slv_scatters(NULL, 1), none, "NULL");
    assert_refused(rt, slv_scatters(rho, 65), none, "outside 0 to 64");
    assert_refused(rt, slv_from_zero(slv_modifies(rho)), none, "only slv_scatters");
    assert_refused(rt, slv_scatters(VARIABLE(rho->grid, "p", SLV_PER_PATCH), 0), none, "per patch");
    assert_refused(rt, slv_with_resolution(slv_scatters(row_of_16(rt, SLV_INT), 0), 1), none,
                   "int");
    const double resolutions[] = {0, -1, 1e-6, NAN, HUGE_VAL, 0x1p-101};
    for (int n = 0; n < SLV_LENGTH(resolutions); n++)
        assert_refused(rt, slv_with_resolution(use, resolutions[n]), none, "power of two");
    ADD(slv_graph_create(rt, "step"), .kernel = &add_one, .uses = {slv_reads_old(rho, 0), use});
    assert_failure(rt, SLV_BAD_INPUT, "needs an SLV_SCATTER(double)");
    finish(rt);
}

static void a_task_that_only_reads_across_runs_on_its_target(void)
{
    slv_runtime *rt = start("");
    slv_grid *fine = GRID(rt, .cells = {16}, .patch = {4});
    slv_var *source = VARIABLE(fine, "source");
    slv_var *target = VARIABLE(slv_grid_create_coarser(fine, (int[3]){2}), "target");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &deposit_across,
        .uses = {slv_reads_old(source, 0), slv_from_zero(slv_scatters(target, 0))});
    give_numbers(source);
    slv_run_once(step);
    assert_exactly(measure(target).sum, 2 * 28);
    finish(rt);
}

SUITE(scatter) = {
    TEST(a_task_that_only_reads_across_runs_on_its_target, 2, BOTH),
    TEST(random_scatters_equal_the_serial_sum, 1, BOTH | HYBRID),
    TEST(random_scatters_equal_the_serial_sum, 3, EVERY_DEVICE),
    TEST(random_scatters_equal_the_serial_sum, 4, CPU),
    TEST(threads_lose_no_update, 1, CPU),
    TEST(a_stray_update_ends_the_run, 1, BOTH),
    TEST(a_stray_update_ends_the_run, 2, BOTH),
    TEST(check_holds_an_update_to_its_patch, 1, CPU),
    TEST(a_sum_that_outgrows_exactness_ends_the_run, 1, BOTH),
    TEST(a_sum_that_outgrows_exactness_ends_the_run, 2, BOTH),
    TEST(scatters_take_their_place_among_other_tasks, 2, BOTH),
    TEST(a_rejected_or_halted_pass_adds_nothing, 1, BOTH),
    TEST(reproducible_and_protect_apply_or_say_why_not, 2, BOTH),
    TEST(scatters_without_a_meaning_are_refused, 1, CPU),
    {0},
};
