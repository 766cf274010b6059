/* Walls that treat components apart, and wall kernels that read more than a mirror image. */
#include "runtime/base/box.h"
#include "scheduler/execute/program.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/skewing.h"
#include "support/spy.h"
#include "wall_kernels.h"

#include <string.h>

enum {
    WIDE = 12,
    HIGH = 10,
    MOST_POINTS = (WIDE + 1) * (HIGH + 1)
};

static const double values[] = {1, -2, -2};
static const slv_refined_region corner = {2, {0, 0, 0}, {0.2, 0.2, 0.2}};

/* `component` is -1 for all three. They are a vector's x, an axial vector's x, and a scalar. */
static void set_walls(slv_var *var, int component)
{
    if (component < 0) {
        WALL(var, SLV_EVERY_WALL, SLV_SYMMETRY, .directions = "xX-");
        WALL(var, SLV_X_HIGH, SLV_DIRICHLET, .values = values);
        WALL(var, SLV_Y_LOW, SLV_ROBIN, .values = values, .coefficient = 3);
        return;
    }
    WALL(var, SLV_X_LOW, component == 0 ? SLV_DIRICHLET : SLV_NEUMANN);
    WALL(var, SLV_Y_HIGH, component == 1 ? SLV_DIRICHLET : SLV_NEUMANN);
    WALL(var, SLV_X_HIGH, SLV_DIRICHLET, .value = values[component]);
    WALL(var, SLV_Y_LOW, SLV_ROBIN, .value = values[component], .coefficient = 3);
}

typedef struct blurring {
    const char *flags;
    slv_centering centering;
    bool refined;
} blurring;

static void run_blurring(slv_runtime *rt, blurring how, int component, double *found)
{
    slv_grid *grid = GRID(rt, {WIDE, HIGH}, .patch = {4, 5});
    const bool all = component < 0;
    slv_var *u = VARIABLE(grid, "u", how.centering, .components = all ? 3 : 1);
    slv_var *v = VARIABLE(grid, "v", how.centering, .components = all ? 3 : 1, .temporary = true);
    set_walls(u, component);
    set_walls(v, component);
    if (how.refined)
        ADAPT(grid, .levels = 3, .patch = 4, .regions = &corner, .region_count = 1);
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(init, .kernel = all ? &label_three : &label_one,
        .uses = {slv_computes(u), all ? (slv_use){0} : slv_constant(&component, sizeof component)});
    const slv_kernel *blur = all ? &blur_three : &blur_one;
    ADD(step, .kernel = blur, .uses = {slv_with_corners(slv_reads_old(u, 1)), slv_computes(v)});
    ADD(step, .kernel = blur, .uses = {slv_with_corners(slv_reads_new(v, 1)), slv_computes(u)});
    RUN(step, .init = init, .max_steps = 4, .dt.value = 1);
    slv_var_read(u, slv_var_box(u), found);
    assert_fine(rt);
    skew_tally tally = {0};
    count_skewing(step, &tally);
    assert_true(!all || !strstr(how.flags, "wide") || step->program->group_count > 0);
    assert_true(!all || !strstr(how.flags, "skew") || tally.blocked_passes > 0);
    finish(rt);
}

static void components_behave_as_variables_of_their_own(void)
{
    static const blurring ways[] = {{"--fuse off --threads 2", SLV_CELL, false},
                                    {"--fuse off", SLV_NODE, false},
                                    {"--fuse wide", SLV_CELL, false},
                                    {"--fuse wide", SLV_NODE, false},
                                    {"--fuse wide", SLV_NODE, true},
                                    {"--fuse off --skew-steps 2", SLV_NODE, false}};
    for (int n = 0; n < SLV_LENGTH(ways) - (here.device != CPU); n++) {
        double together[3 * MOST_POINTS];
        double apart[3 * MOST_POINTS];
        const size_t points = ways[n].centering == SLV_NODE ? MOST_POINTS : WIDE * HIGH;
        slv_runtime *rt = start(ways[n].flags);
        spy.registers = 20; /* or a real GPU would keep the kernels apart */
        run_blurring(rt, ways[n], -1, together);
        for (int c = 0; c < 3; c++)
            run_blurring(start_alone(), ways[n], c, &apart[c * points]);
        assert_memory_equal(together, apart, 3 * points * sizeof(double));
    }
}

static slv_status label_patch(const slv_patch *patch)
{
    for (int c = 0; c < 3; c++)
        SLV_FOR_BOX (patch->box, i, j, k)
            SLV_COMPONENT(double, patch->views[0], i, j, k, c) = 1 + i + j * j + c;
    return SLV_OK;
}

/* The patch function stays outside the tiles, and the copies that pin its values join them. */
static uint64_t blur_labels(const char *flags)
{
    slv_runtime *rt = start(flags);
    slv_grid *grid = GRID(rt, {4, 24}, .patch = {4, 4});
    slv_graph *step = slv_graph_create(rt, "step");
    slv_var *last = NULL;
    for (char name[] = "a"; *name <= 'c'; ++*name) {
        slv_var *next = VARIABLE(grid, name, SLV_NODE, .components = 3);
        WALL(next, SLV_EVERY_WALL, SLV_SYMMETRY, .directions = "xX-");
        if (last)
            ADD(step, .kernel = &blur_three,
                .uses = {slv_with_corners(slv_reads_new(last, 1)), slv_computes(next)});
        else
            ADD(step, .function = label_patch, .uses = {slv_computes(next)});
        last = next;
    }
    RUN(step, .max_steps = 2);
    skew_tally tally = {0};
    count_skewing(step, &tally);
    assert_true(!strstr(flags, "skew-steps") || tally.chain_tiles > 0);
    const uint64_t checksum = measure(last).checksum;
    finish(rt);
    return checksum;
}

static void tiles_get_the_components_that_a_wall_leaves_free(void)
{
    const uint64_t plain = blur_labels("--fuse off --skew off");
    assert_int_equal(blur_labels("--fuse off --skew-steps 1"), plain);
}

static void a_symmetry_knows_the_direction_of_faces(void)
{
    slv_runtime *rt = start("");
    slv_var *u = VARIABLE(GRID(rt, .cells = {4, 4}), "u", SLV_FACE_X);
    WALL(u, SLV_EVERY_WALL, SLV_SYMMETRY);
    give_numbers(u);
    double found[4][5];
    slv_var_read(u, slv_var_box(u), found);
    assert_true(found[3][0] == 0 && found[3][4] == 0 && found[0][2] == 2);
    finish(rt);
}

typedef struct ramp {
    slv_runtime *rt;
    slv_var *u, *v; /* v is 3 above u */
    slv_scalar *error;
    slv_graph *init, *step;
} ramp;

static ramp make_ramp(slv_runtime *rt, const slv_grid_desc *desc, slv_centering centering)
{
    slv_grid *grid = slv_grid_create(rt, desc);
    const ramp it = {rt,
                     VARIABLE(grid, "u", centering),
                     VARIABLE(grid, "v", centering),
                     SCALAR(rt, "error", SLV_REDUCE_MAX),
                     slv_graph_create(rt, "init"),
                     slv_graph_create(rt, "step")};
    for (int n = 0; n < 2; n++)
        ADD(it.init, .kernel = &set_ramp,
            .uses = {slv_computes(n ? it.v : it.u),
                     slv_constant(&(double){3.0 * n}, sizeof(double))});
    ADD(it.step, .kernel = &measure_ramp,
        .uses = {slv_with_corners(slv_reads_old(it.u, 2)), slv_reduces(it.error)});
    return it;
}

static void extrapolate_from(slv_var *var, slv_var *source, extrapolation how, int axes)
{
    for (slv_side side = 0; (int)side < 2 * axes; side++) {
        how.axis = (int)side / 2;
        WALL(var, side, SLV_WALL_KERNEL, .kernel = &extrapolate,
             .uses = {slv_reads_old(source, 1), slv_constant(&how, sizeof how)});
    }
}

static void assert_straight(const ramp *it)
{
    RUN(it->step, .init = it->init, .max_steps = 2);
    assert_true(slv_scalar_get(it->error) < 1e-12);
    finish(it->rt);
}

/* With patches of one cell, a rank's block is thinner than what its wall reads. */
static void extrapolation_continues_a_ramp_beyond_edges_and_corners(void)
{
    static const char *const flags[] = {"--threads 2", "--protect full", "--check"};
    for (int n = 0; n < 6; n++) {
        const slv_grid_desc grid = {{3, 4, n < 3 ? 3 : 0}, .patch = {1, 1, 1}};
        const ramp it = make_ramp(start(flags[n % 3]), &grid, n % 2 ? SLV_NODE : SLV_CELL);
        extrapolate_from(it.u, it.u, (extrapolation){.sideways = n % 3 - 1}, n < 3 ? 3 : 2);
        assert_straight(&it);
    }
}

static void walls_may_read_each_other_on_any_level(void)
{
    for (int levels = 1; levels <= 3; levels += 2) {
        const ramp it =
            make_ramp(start("--threads 2"), &(slv_grid_desc){{16, 12}, .patch = {4, 4}}, SLV_CELL);
        extrapolate_from(it.u, it.v, (extrapolation){.sideways = 1, .excess = 3}, 2);
        extrapolate_from(it.v, it.u, (extrapolation){.sideways = -1, .excess = -3}, 2);
        ADAPT(slv_var_describe(it.u).grid, .levels = levels, .patch = 4, .regions = &corner,
              .region_count = 1);
        assert_straight(&it);
    }
}

static void each_task_gets_ghosts_from_what_it_would_read(void)
{
    slv_runtime *rt = start("--fuse wide");
    slv_grid *grid = GRID(rt, {6, 6}, .patch = {2, 2});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *other = VARIABLE(grid, "other", .type = SLV_FLOAT);
    slv_var *seen[] = {VARIABLE(grid, "old"), VARIABLE(grid, "first"), VARIABLE(grid, "second")};
    WALL(u, SLV_X_HIGH, SLV_NEUMANN);
    WALL(u, SLV_X_LOW, SLV_WALL_KERNEL, .kernel = &take_other, .uses = {slv_reads_old(other, 0)});
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(init, .kernel = &zero_floats, .uses = {slv_computes(other)});
    ADD(step, .kernel = &number_points, .uses = {slv_computes(u)});
    for (int n = 0; n < 3; n++) {
        ADD(step, .kernel = &raise_floats, .uses = {slv_modifies(other)});
        ADD(step, .kernel = &take_left,
            .uses = {slv_with_ghosts((n ? slv_reads_new : slv_reads_old)(u, 0), 1, 0, 0),
                     slv_computes(seen[n])});
    }
    give_numbers(u);
    RUN(step, .init = init, .max_steps = 3);
    for (int n = 0; n < 3; n++) {
        double found = 0;
        slv_var_read(seen[n], slv_box_at(0, 5, 0), &found);
        assert_exactly(found, 5 * NUMBER_BASE + 600 + (n ? 100 * (n + 1) : 0));
    }
    finish(rt);
}

static void a_wall_that_reads_outside_the_grid_is_found(void)
{
    const ramp it = make_ramp(start(""), &(slv_grid_desc){.cells = {6, 6}}, SLV_CELL);
    extrapolate_from(it.u, it.u, (extrapolation){.sideways = -1, .careless = true}, 2);
    slv_run(it.step, &(slv_run_desc){.init = it.init, .max_steps = 1}, NULL);
    assert_failure(it.rt, SLV_TASK_FAILED, "reads \"u\" at offset (0, -1, 0), outside the grid");
    extrapolate_from(it.u, it.u, (extrapolation){.sideways = 2}, 2);
    slv_run_once(it.step);
    assert_failure(it.rt, SLV_TASK_FAILED, "beyond the ghosts that it declares");
    finish(it.rt);
}

static void what_a_wall_cannot_have_is_refused(void)
{
    const ramp it = make_ramp(start(""), &(slv_grid_desc){{6, 6}, .patch = {3, 3}}, SLV_CELL);
    slv_runtime *rt = it.rt;
    slv_grid *grid = slv_var_describe(it.u).grid;
    slv_run_once(it.init);
    extrapolate_from(it.u, it.v, (extrapolation){.excess = 3}, 2);
    slv_run_once(it.step);
    assert_failure(rt, SLV_BAD_INPUT, "at an edge of the grid", "reads \"v\" beyond the wall x");
    extrapolate_from(it.u, VARIABLE(grid, "nodes", SLV_NODE), (extrapolation){0}, 1);
    assert_failure(rt, SLV_BAD_INPUT, "must have its grid and centering");

    slv_var *vector = VARIABLE(grid, "vector", .components = 3);
    const char *const directions[] = {NULL, "xy", "xyw"};
    for (int n = 0; n < SLV_LENGTH(directions); n++) {
        WALL(vector, SLV_X_LOW, SLV_SYMMETRY, .directions = directions[n]);
        assert_failure(rt, SLV_BAD_INPUT, "for each of its 3 components");
    }
    WALL(vector, SLV_X_LOW, SLV_NEUMANN, .directions = "xyz");
    assert_failure(rt, SLV_BAD_INPUT, "directions are for SLV_SYMMETRY");
    WALL(vector, SLV_X_LOW, SLV_NEUMANN, .value = 1, .values = values);
    assert_failure(rt, SLV_BAD_INPUT, "in place of value");
    WALL(vector, SLV_X_LOW, SLV_NEUMANN, .values = (double[]){0, NAN, 0});
    assert_failure(rt, SLV_BAD_INPUT, "the value of component 1 is nan");
    finish(rt);
}

SUITE(walls) = {
    TEST(components_behave_as_variables_of_their_own, 1, BOTH),
    TEST(components_behave_as_variables_of_their_own, 3, CPU),
    TEST(tiles_get_the_components_that_a_wall_leaves_free, 3, CPU),
    TEST(a_symmetry_knows_the_direction_of_faces, 1, CPU),
    TEST(extrapolation_continues_a_ramp_beyond_edges_and_corners, 1, BOTH),
    TEST(extrapolation_continues_a_ramp_beyond_edges_and_corners, 3, BOTH),
    TEST(walls_may_read_each_other_on_any_level, 1, BOTH),
    TEST(walls_may_read_each_other_on_any_level, 3, CPU),
    TEST(each_task_gets_ghosts_from_what_it_would_read, 2, EVERY_DEVICE),
    TEST(a_wall_that_reads_outside_the_grid_is_found, 1, BOTH),
    TEST(what_a_wall_cannot_have_is_refused, 2, CPU),
    {0},
};
