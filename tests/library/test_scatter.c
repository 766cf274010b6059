/* Scatters against a serial sum, on random grids, and the updates that must end a run. */
#include "datawarehouse/variable.h"
#include "runtime/scatter/contest.h"
#include "scatter_kernels.h"
#include "suites.h"
#include "support/allocations.h"
#include "support/fake_memory.h"
#include "support/fake_queues.h"
#include "support/models.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    TARGETS = 3
};

typedef struct scene {
    slv_grid_desc grid;
    slv_centering source;
    slv_centering target;
    int ghosts[3];
    slv_region region;
    bool from_zero;
    bool by_function;
    bool any_box;
    double resolution;
    int steps;
    spray how;
} scene;

static bool spray_on_fake(void *argument)
{
    spray_call *call = argument;
    for (int n = 0; n < SLV_LENGTH(call->views); n++) {
        call->views[n].data = fake_reach(call->views[n].data, false);
        if (n < TARGETS)
            call->views[n].scatter = fake_reach(call->views[n].scatter, false);
    }
    spray_box(call);
    return true;
}

static slv_status spray_patch(const slv_patch *patch)
{
    spray_call call = {.box = patch->box};
    memcpy(call.views, patch->views, sizeof call.views);
    if (!patch->stream)
        spray_box(&call);
    else if (!here.real_gpu)
        fake_enqueue(patch->stream, spray_on_fake, &call, sizeof call);
#ifdef TESTS_HAVE_CUDA
    else
        cuda_enqueue_spray(patch->stream, &call);
#endif
    return SLV_OK;
}

static bool is_between_cells(slv_centering centering, int axis)
{
    return centering == SLV_NODE || centering == (slv_centering)(SLV_FACE_X + axis);
}

static void aim(scene *s)
{
    for (int axis = 0; axis < 3; axis++) {
        const bool present = s->grid.cells[axis] > 0;
        const bool source = present && is_between_cells(s->source, axis);
        const bool target = present && is_between_cells(s->target, axis);
        const int ghosts = present ? s->ghosts[axis] : 0;
        const int further = source == target ? ghosts : slv_max(ghosts - 1, 0);
        s->how.cells[axis] = present ? s->grid.cells[axis] : 1;
        s->how.patch[axis] = present ? s->grid.patch[axis] : 1;
        s->how.below[axis] = further + (source && !target);
        s->how.above[axis] = further + (target && !source);
        s->how.last_too[axis] = source && !s->grid.periodic[axis];
    }
}

static scene random_scene(uint64_t seed)
{
    dice d = {seed};
    scene s = {.how = {seed, roll(&d, 1, 3), .unit = 0.25}, .steps = roll(&d, 1, 7)};
    const int dimensions = roll(&d, 1, 3);
    for (int axis = 0; axis < dimensions; axis++) {
        s.grid.cells[axis] = roll(&d, 1, roll(&d, 0, 2) ? 60 / dimensions : 3);
        s.grid.patch[axis] = roll(&d, 1, s.grid.cells[axis] / 2 + 1);
        s.grid.periodic[axis] = roll(&d, 0, 1);
        s.ghosts[axis] = roll(&d, 0, 3);
    }
    s.source = (slv_centering)roll(&d, 0, 1 + dimensions);
    s.target = (slv_centering)roll(&d, 0, 1 + dimensions);
    s.region = roll(&d, 0, 3) ? (slv_region){0} : slv_interior(1);
    s.from_zero = roll(&d, 0, 1);
    s.by_function = roll(&d, 0, 2) == 0;
    s.any_box = s.by_function && roll(&d, 0, 1);
    if (roll(&d, 0, 1)) {
        s.how.unit = 0.1;
        s.resolution = 0x1p-8;
    }
    aim(&s);
    return s;
}

/* Wraps or mirrors an index, one image at a time. */
static int home_of(const scene *s, int axis, int index)
{
    const int cells = s->how.cells[axis];
    const bool on_walls = s->grid.cells[axis] && is_between_cells(s->target, axis);
    while (s->grid.periodic[axis] && (index < 0 || index >= cells))
        index += index < 0 ? cells : -cells;
    while (index < 0 || index >= cells + on_walls)
        index = (index < 0 ? 0 : 2 * cells) - !on_walls - index;
    return index;
}

static double rounded(const scene *s, double value)
{
    return s->resolution != 0 ? rint(value / s->resolution) * s->resolution : value;
}

/* Two components of doubles, then the floats and the counts. */
static double *sums_of_one_step(const scene *s, slv_box sources, slv_box box)
{
    const int64_t count = slv_box_volume(box);
    double *sums = calloc(4 * (size_t)count + 1, sizeof *sums);
    assert_non_null(sums);
    SLV_FOR_BOX (sources, i, j, k) {
        for (int n = 0; n < s->how.count; n++) {
            const droplet d = droplet_of(&s->how, i, j, k, n);
            int64_t at = 0;
            for (int axis = 2; axis >= 0; axis--)
                at = at * box.hi[axis] + home_of(s, axis, d.at[axis]);
            sums[d.component * count + at] += rounded(s, d.units * s->how.unit);
            sums[2 * count + at] += rounded(s, d.units * s->how.unit);
            sums[3 * count + at] += d.units;
        }
    }
    return sums;
}

static void compare(const scene *s, slv_var *var, const double *sums)
{
    const int64_t count = slv_box_volume(slv_var_box(var)) * var->components;
    void *values = malloc(((size_t)count + 1) * sizeof(double));
    assert_int_equal(slv_var_read(var, slv_var_box(var), values), SLV_OK);
    const double first = var->type == SLV_INT ? 0 : rounded(s, s->how.unit);
    for (int64_t n = 0; n < count; n++) {
        const double expected = s->from_zero ? sums[n] : first + s->steps * sums[n];
        if (slv_load(var->type, values, n) != expected)
            fail_msg("seed %d: element %d of %s is %g, not %g", (int)s->how.seed, (int)n, var->name,
                     slv_load(var->type, values, n), expected);
    }
    free(values);
}

static slv_status set_first_values(const slv_patch *patch)
{
    const double unit = SLV_VALUE(double, patch->views[TARGETS + 1]);
    SLV_FOR_BOX (slv_patch_box(patch, 0), i, j, k) {
        SLV_ELEMENT(double, patch->views[0], i, j, k) = unit;
        SLV_COMPONENT(double, patch->views[0], i, j, k, 1) = unit;
        SLV_ELEMENT(float, patch->views[1], i, j, k) = (float)unit;
        SLV_ELEMENT(int, patch->views[2], i, j, k) = 0;
    }
    SLV_FOR_BOX (slv_patch_box(patch, TARGETS), i, j, k)
        SLV_ELEMENT(double, patch->views[TARGETS], i, j, k) = 0;
    return SLV_OK;
}

static slv_use use_of(const scene *s, slv_var *var)
{
    slv_use use = slv_with_ghosts(slv_scatters(var, 0), s->ghosts[0], s->ghosts[1], s->ghosts[2]);
    if (s->resolution != 0 && var->type != SLV_INT)
        use = slv_with_resolution(use, s->resolution);
    return s->from_zero ? slv_from_zero(use) : use;
}

/* Returns the step's graph. */
static slv_graph *play(slv_runtime *rt, const scene *s)
{
    slv_grid *grid = slv_grid_create(rt, &s->grid);
    slv_var *pairs = VARIABLE(grid, "pairs", s->target, SLV_DOUBLE, 2);
    slv_var *floats = VARIABLE(grid, "floats", s->target, SLV_FLOAT);
    slv_var *counts = VARIABLE(grid, "counts", s->target, SLV_INT);
    slv_var *visits = VARIABLE(grid, "visits", s->source);
    assert_fine(rt);
    if (here.device == HYBRID)
        grid->store->wanted_cpu_part = 0.5;
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .function = set_first_values,
        .uses = {slv_computes(pairs), slv_computes(floats), slv_computes(counts),
                 slv_computes(visits), slv_constant(&s->how.unit, sizeof(double))});
    slv_graph *step = slv_graph_create(rt, "step");
    slv_patch_function *function = s->by_function ? spray_patch : NULL;
    ADD(step, "spray", function ? NULL : &spray_points, function, function, .region = s->region,
        .any_box = s->any_box, .replayable = s->any_box,
        .uses = {use_of(s, pairs), use_of(s, floats), use_of(s, counts), slv_modifies(visits),
                 slv_constant(&s->how, sizeof s->how)});
    RUN(step, init, .max_steps = s->steps);
    if (slv_failure(rt))
        fail_msg("seed %d: %s", (int)s->how.seed, slv_failure_message(rt));

    const slv_box sources = slv_region_points(grid, visits->stagger, s->region);
    const int64_t count = slv_box_volume(slv_var_box(pairs));
    double *sums = sums_of_one_step(s, sources, slv_var_box(pairs));
    compare(s, pairs, sums);
    compare(s, floats, sums + 2 * count);
    compare(s, counts, sums + 3 * count);
    free(sums);
    if (!function)
        assert_exactly(measure(visits).sum, (double)(s->steps * slv_box_volume(sources)));
    return step;
}

static slv_runtime *start_with(slv_strategy strategy, const char *flags)
{
    char line[128];
    snprintf(line, sizeof line, "--scatter %s %s", slv_strategy_name(strategy), flags);
    return start(line);
}

/* SCATTER_SCENES asks for more. */
static void random_scatters_equal_the_serial_sum(void)
{
    const char *asked = getenv("SCATTER_SCENES");
    const int scenes = asked ? (int)strtol(asked, NULL, 10) : 10;
    for (int n = 0; n < scenes; n++) {
        here.seed = (uint64_t)n * 100 + (uint64_t)here.ranks * 16 + here.device;
        const scene s = random_scene(here.seed);
        slv_runtime *rt = start_with((slv_strategy)(n % SLV_STRATEGIES),
                                     n % 7 == 3 ? "--threads 2 --check" : "--threads 2");
        play(rt, &s);
        finish(rt);
    }
}

/* Kernels' tiles share one patch, and a transaction outgrows the log. */
static const scene crowd = {{{96, 64}, {96, 64}, .periodic = {true}},
                            .ghosts = {1, 1},
                            .steps = 12,
                            .how = {.count = 2, .unit = 0.25}};

static void threads_lose_no_update(void)
{
    for (slv_strategy strategy = 0; strategy < SLV_STRATEGIES; strategy++) {
        scene s = crowd;
        aim(&s);
        slv_runtime *rt = start_with(strategy, "--threads 3");
        slv_graph *step = play(rt, &s);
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
        aim(&s);
        play(rt, &s);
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
    assert_in_range(steps, 300, 400);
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

const test scatter_tests[] = {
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
    TEST(scatters_without_a_meaning_are_refused, 1, CPU),
    {0},
};
