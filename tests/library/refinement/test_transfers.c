/* What interpolation and refluxing keep of a variable on cells, by default and by its own rules. */
#include "refinement/random_flags.h"
#include "refinement/transfer_kernels.h"
#include "runtime/base/box.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct trial {
    slv_grid_desc grid;
    slv_adapt_desc levels;
    start_kind start;
    bool cylindrical;
    bool admissible;
    slv_interpolation interpolation;
} trial;

typedef struct outcome {
    double drift;  /* of the total that a task of the step sees */
    double sign;   /* the least of all steps, as survey_state has it */
    double margin; /* to the cone, in cells and ghosts */
    double sum;
    uint64_t checksum;
} outcome;

typedef struct survey {
    slv_scalar *total, *sign, *margin, *sum;
    double first_total;
    outcome so_far;
} survey;

static slv_status note_step(const slv_run_result *result, void *user)
{
    survey *it = user;
    outcome *all = &it->so_far;
    (void)result;
    all->drift = fmax(all->drift, fabs(slv_scalar_get(it->total) / it->first_total - 1));
    all->sign = fmin(all->sign, slv_scalar_get(it->sign));
    all->margin = fmin(all->margin, slv_scalar_get(it->margin));
    all->sum = fmax(all->sum, slv_scalar_get(it->sum));
    return SLV_OK;
}

static void add_survey(slv_graph *graph, slv_var *u, const trial *in, const survey *it)
{
    const setting_on_axis rule = {.cylindrical = in->cylindrical};
    ADD(graph, .kernel = &survey_state,
        .uses = {slv_reads_new(u, 0), slv_constant(&rule, sizeof rule), slv_reduces(it->total),
                 slv_reduces(it->sign), slv_reduces(it->margin), slv_reduces(it->sum)});
}

/* First-order upwind advection, which by itself keeps any convex set. In a step of 1, the Courant
 * numbers add up to 0.95. */
static slv_graph *upwind_step(slv_runtime *rt, slv_var *u, const trial *in, const survey *it)
{
    slv_grid *grid = slv_var_describe(u).grid;
    const slv_grid_info info = slv_grid_describe(grid);
    slv_graph *step = slv_graph_create(rt, "step");
    slv_flux_desc law = {.var = u};
    slv_use fluxes[3];
    setting_on_axis rule = {.cylindrical = in->cylindrical};
    for (; rule.axis < info.dimensions; rule.axis++) {
        const int axis = rule.axis;
        rule.speed = (axis == 1 ? -0.95 : 0.95) * info.spacing[axis] / info.dimensions;
        rule.speed *= !in->cylindrical ? 1 : axis == 2 ? 0.004 : 0.4;
        law.fluxes[axis] = VARIABLE(grid, (const char *[]){"x", "y", "z"}[axis], SLV_FACE_X + axis,
                                    .components = STATE, .temporary = true);
        ADD(step, .kernel = &carry_upwind,
            .uses = {slv_reads_old(u, 0), slv_constant(&rule, sizeof rule),
                     slv_computes(law.fluxes[axis]), slv_reduces(it->margin)});
        for (int later = axis; later < 3; later++)
            fluxes[later] = slv_reads_new(law.fluxes[axis], 0);
    }
    ADD(step, .kernel = &take_fluxes,
        .uses = {slv_reads_old(u, 0), fluxes[0], fluxes[1], fluxes[2], slv_reads_scalar(slv_dt(rt)),
                 slv_constant(&rule, sizeof rule), slv_computes(u)});
    add_survey(step, u, in, it);
    slv_graph_conserve(step, &law);
    return step;
}

static outcome run_trial(slv_runtime *rt, trial in)
{
    slv_grid *grid = slv_grid_create(rt, &in.grid);
    slv_var *u = VARIABLE(grid, "u", .components = STATE);
    WALL(u, SLV_EVERY_WALL, SLV_NEUMANN);
    slv_var_set_interpolation(u, &(slv_interpolation_desc){.kind = in.interpolation});
    const double least = 0;
    if (in.admissible)
        slv_var_set_admissible(
            u, &(slv_admissible_desc){&is_in_cone, {slv_constant(&least, sizeof least)}});
    if (in.cylindrical)
        slv_grid_set_metric(grid, slv_cylindrical, NULL);
    survey it = {SCALAR(rt, "total", SLV_REDUCE_SUM), SCALAR(rt, "sign", SLV_REDUCE_MIN),
                 SCALAR(rt, "margin", SLV_REDUCE_MIN), SCALAR(rt, "sum", SLV_REDUCE_MAX),
                 .so_far = {.sign = HUGE_VAL, .margin = HUGE_VAL}};
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .kernel = &start_state,
        .uses = {slv_constant(&in.start, sizeof in.start), slv_computes(u)});
    add_survey(init, u, &in, &it);
    slv_run_once(init);
    it.first_total = slv_scalar_get(it.total);

    in.levels.regions =
        &(slv_refined_region){in.levels.levels - 1, {0.4, 0.4, 0.4}, {0.45, 0.45, 0.45}};
    in.levels.region_count = 1;
    in.levels.every = 2;
    in.levels.buffer = SLV_NO_BUFFER;
    adapt_at_random(rt, grid, in.levels, 5, 10);
    RUN(upwind_step(rt, u, &in, &it), .max_steps = 4, .dt.value = in.levels.lock_step ? 0.25 : 1,
        .callback = note_step, .callback_every = 1, .user = &it);
    assert_fine(rt);
    it.so_far.checksum = measure(u).checksum;
    finish(rt);
    return it.so_far;
}

/* It conserves, and has the bits of a run on one rank and the CPU. */
static outcome checked(trial in, const char *flags)
{
    const outcome found = run_trial(start(flags), in);
    if (!(found.drift < 1e-14))
        fail_msg("the total drifts by %g", found.drift);
    assert_int_equal(found.checksum, run_trial(start_alone(), in).checksum);
    return found;
}

static const trial shapes[] = {
    {{{64}, {16}, .periodic = {true}}, .levels = {3, .patch = 2}},
    {{{24, 20}, {8, 8}, .periodic = {true, true}}, .levels = {3, .patch = 4}},
    {{{24, 20}, {8, 8}, .periodic = {true, true}}, .levels = {2, .patch = 2, .lock_step = true}},
    {{{10, 8, 9}, {4, 4, 4}, .periodic = {true, true, true}}, .levels = {2, .patch = 4}},
    {{{16, 12}, {8, 8}, .periodic = {true, true}}, .levels = {2, {4}, .patch = 8}},
    {{{16, 12}, {8, 8}, .periodic = {true, true}}, .levels = {3, {4, 2}, .patch = 4}},
    {{{16, 16}, {8, 8}, .periodic = {true, true}},
     .levels = {3, .patch = 4, .axis_ratios = {{1, 2}, {4, 2}}}},
};

static void refluxing_keeps_the_sign_and_the_total(void)
{
    for (int n = 0; n < SLV_LENGTH(shapes); n++) {
        const double least = checked(shapes[n], "").sign;
        if (!(least >= 0))
            fail_msg("shape %d has a value of the wrong sign, %g", n, least);
    }
}

static void limited_fractions_keep_their_sum(void)
{
    for (int n = 0; n < 4; n++) {
        trial in = shapes[n];
        in.start = FRACTIONS;
        assert_true(checked(in, "").sum < 1e-12);
    }
}

static void no_state_leaves_the_admissible_set(void)
{
    static const char *const flags[] = {
        "", "--threads 2", "--check", "--protect full", "--fuse wide", "", ""};
    for (int n = 0; n < SLV_LENGTH(shapes); n++) {
        trial in = shapes[n];
        in.start = CONE;
        in.interpolation = n % 2 ? SLV_QUADRATIC : SLV_LIMITED_LINEAR;
        assert_true(run_trial(start_alone(), in).margin < 0);
        in.admissible = true;
        const double margin = checked(in, flags[n]).margin;
        if (!(margin > 0))
            fail_msg("shape %d has a state outside the cone, by %g", n, -margin);
    }
}

static void a_cylinder_conserves(void)
{
    for (int n = 0; n < SLV_LENGTH(shapes); n++) {
        trial in = shapes[n];
        in.grid.periodic[0] = false;
        in.cylindrical = true;
        assert_true(checked(in, "").sign >= 0);
        in.start = CONE;
        in.admissible = true;
        in.interpolation = SLV_QUADRATIC;
        assert_true(n % 2 || checked(in, "").margin > 0);
    }
}

static slv_box all_cells_of(const slv_grid *grid, int level)
{
    const slv_grid_info info = slv_grid_describe_level(grid, level).grid;
    return (slv_box){.hi = {info.cells[0], info.cells[1], info.cells[2]}};
}

/* The caller frees them. */
static double *values_on(slv_var *var, int level)
{
    const slv_var_info info = slv_var_describe(var);
    const slv_box all = all_cells_of(info.grid, level);
    double *values =
        calloc((size_t)(slv_box_volume(all) * info.desc.components) + 1, sizeof *values);
    assert_int_equal(slv_var_read_level(var, level, all, values), SLV_OK);
    return values;
}

static slv_var *polynomial_on(slv_runtime *rt, slv_grid *grid, slv_interpolation_desc interpolation)
{
    slv_var *u = VARIABLE(grid, "u");
    slv_var_set_interpolation(u, &interpolation);
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .kernel = &set_polynomial, .uses = {slv_computes(u)});
    slv_run_once(init);
    return u;
}

static void refine(slv_grid *grid, slv_adapt_desc levels, double lower, double upper)
{
    const slv_refined_region region = {1, {lower, lower, lower}, {upper, upper, upper}};
    levels.regions = &region;
    levels.region_count = 1;
    slv_grid_adapt(grid, &levels);
    assert_int_equal(slv_grid_regrid(grid), SLV_OK);
}

/* The largest error in the middle of a grid of 8^3 cells. */
static double error_of(slv_interpolation kind, slv_adapt_desc levels)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {8, 8, 8}, .patch = {4, 4, 4});
    slv_var *u = polynomial_on(rt, grid, (slv_interpolation_desc){.kind = kind});
    refine(grid, levels, 0.25, 0.75);
    const slv_grid_info fine = slv_grid_describe_level(grid, 1).grid;
    double *values = values_on(u, 1);
    const double *value = values;
    double error = 0;
    SLV_FOR_BOX (all_cells_of(grid, 1), i, j, k) {
        const double centre[3] = {(i + 0.5) * fine.spacing[0], (j + 0.5) * fine.spacing[1],
                                  (k + 0.5) * fine.spacing[2]};
        const double off = fabs(*value++ - polynomial_over(centre, fine.spacing));
        if (fmax(fabs(centre[0] - 0.5), fmax(fabs(centre[1] - 0.5), fabs(centre[2] - 0.5))) < 0.25)
            error = fmax(error, off);
    }
    free(values);
    finish(rt);
    return error;
}

static void each_kind_of_interpolation_has_its_order(void)
{
    for (int ratio = 2; ratio <= 4; ratio += 2) {
        const slv_adapt_desc levels = {2, {ratio}, .patch = 4};
        const double linear = error_of(SLV_LIMITED_LINEAR, levels);
        assert_true(error_of(SLV_QUADRATIC, levels) < 1e-13);
        assert_true(linear > 1e-3 && linear < error_of(SLV_PIECEWISE_CONSTANT, levels) / 5);
    }
    assert_true(error_of(SLV_QUADRATIC,
                         (slv_adapt_desc){2, .patch = 4, .axis_ratios = {{1, 4, 2}}}) < 1e-13);
}

enum {
    WIDE = 40,
    HIGH = 36
};

/* The grid is periodic along x. */
static double coarse_at(const double *coarse, int i, int j)
{
    return coarse[(i + WIDE) % WIDE + WIDE * slv_clamp(j, 0, HIGH - 1)];
}

/* What central_slopes makes, with a factor of 0.5 at ratio 2. */
static double central_at(const double *coarse, int i, int j)
{
    i = (i + 2 * WIDE) % (2 * WIDE);
    const int x = i / 2;
    const int y = j / 2;
    return coarse_at(coarse, x, y) + coarse_at(coarse, x - 1, y + 1) / 1024 +
           (i + 0.5) / (2 * WIDE) +
           (i % 2 - 0.5) / 4 * (coarse_at(coarse, x + 1, y) - coarse_at(coarse, x - 1, y)) +
           (j % 2 - 0.5) / 4 * (coarse_at(coarse, x, y + 1) - coarse_at(coarse, x, y - 1));
}

/* The level touches a wall and a periodic one, so it needs ghosts from the far side. */
static void a_users_kernel_makes_new_cells_and_ghosts(void)
{
    slv_runtime *rt = start("--threads 2");
    slv_grid *grid = GRID(rt, {WIDE, HIGH}, .patch = {8, 8}, .periodic = {true});
    const double factor = 0.5;
    slv_var *u = polynomial_on(rt, grid,
                               (slv_interpolation_desc){SLV_INTERPOLATION_KERNEL,
                                                        &central_slopes,
                                                        {slv_constant(&factor, sizeof factor)}});
    WALL(u, SLV_EVERY_WALL, SLV_NEUMANN);
    double *coarse = values_on(u, 0);
    refine(grid, (slv_adapt_desc){2, .patch = 8}, 0, 0.6);
    slv_var *out = VARIABLE(grid, "out");
    slv_graph *graph = slv_graph_create(rt, "look");
    ADD(graph, .kernel = &sum_of_corner,
        .uses = {slv_with_corners(slv_reads_old(u, 1)), slv_computes(out)});
    slv_run_once(graph);
    double *found = values_on(out, 1);
    for (int j = 0; j < 48; j++) {
        for (int i = 0; i < 48; i++) {
            const double expected =
                central_at(coarse, i - 1, slv_max(j - 1, 0)) + central_at(coarse, i + 1, j + 1) / 2;
            assert_true(fabs(found[i + 2 * WIDE * j] - expected) < 1e-13);
        }
    }
    free(found);
    free(coarse);
    finish(rt);
}

static double integral_in_sphere(slv_var *u, int level)
{
    const slv_grid *grid = slv_var_describe(u).grid;
    const slv_grid_info info = slv_grid_describe_level(grid, level).grid;
    double *values = values_on(u, level);
    const double *value = values;
    double sum = 0;
    SLV_FOR_BOX (all_cells_of(grid, level), i, j, k)
        sum += *value++ * pow(info.spacing[0], 3) * (3 * i * i + 3 * i + 1) / 3 *
               (cos(j * info.spacing[1]) - cos((j + 1) * info.spacing[1]));
    free(values);
    return sum;
}

static void a_sphere_keeps_its_mass_and_a_uniform_density(void)
{
    for (slv_interpolation kind = SLV_LIMITED_LINEAR; kind <= SLV_QUADRATIC; kind++) {
        slv_runtime *rt = start("");
        slv_grid *grid = GRID(rt, .cells = {8, 6}, .patch = {4, 4}, .upper = {1, M_PI});
        slv_grid_set_metric(grid, slv_spherical, NULL);
        slv_var *u = polynomial_on(rt, grid, (slv_interpolation_desc){.kind = kind});
        slv_var *uniform = VARIABLE(grid, "uniform", .components = STATE);
        slv_graph *init = slv_graph_create(rt, "fill");
        ADD(init, .kernel = &start_state,
            .uses = {slv_constant(&(start_kind){UNIFORM}, sizeof(start_kind)),
                     slv_computes(uniform)});
        slv_run_once(init);
        const double mass = integral_in_sphere(u, 0);
        refine(grid, (slv_adapt_desc){2, {4}, .patch = 4}, 0, 4);
        assert_true(fabs(integral_in_sphere(u, 1) / mass - 1) < 1e-14);
        assert_exactly(measure(uniform).min, 0.3);
        assert_exactly(measure(uniform).max, 0.3);
        finish(rt);
    }
}

/* Of an element that is an eighth of a ball of radius 2, or on its surface. */
static double size_in_ball(slv_centering element, double r, double theta)
{
    return slv_spherical(element, 0, r, 2, NULL) *
           slv_spherical(element, 1, theta, M_PI / 2, NULL) *
           slv_spherical(element, 2, 0, M_PI / 2, NULL);
}

static void spherical_elements_have_their_sizes(void)
{
    const double sizes[] = {
        size_in_ball(SLV_CELL, 0, 0) / (4 * M_PI / 3), size_in_ball(SLV_FACE_X, 2, 0) / (2 * M_PI),
        size_in_ball(SLV_FACE_Y, 0, M_PI / 2) / M_PI,  size_in_ball(SLV_FACE_Z, 0, 0) / M_PI,
        size_in_ball(SLV_EDGE_X, 0, M_PI / 2) / 2,     size_in_ball(SLV_EDGE_Y, 2, 0) / M_PI,
        size_in_ball(SLV_EDGE_Z, 2, M_PI / 2) / M_PI};
    for (int n = 0; n < SLV_LENGTH(sizes); n++)
        assert_true(fabs(sizes[n] - 1) < 1e-15);
}

static double by_midpoints(slv_centering element, int axis, double lower, double upper, void *user)
{
    (void)element, (void)axis;
    const double r = (lower + upper) / 2;
    return (*(const double *)user + r * r) * (upper > lower ? upper - lower : 1);
}

static void wrong_rules_are_refused(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {8, 8});
    slv_var *u = VARIABLE(grid, "u", .components = STATE);
    slv_var *faces = VARIABLE(grid, "faces", SLV_FACE_X);
    slv_var_set_interpolation(faces, &(slv_interpolation_desc){.kind = SLV_QUADRATIC});
    assert_failure(rt, SLV_BAD_INPUT, "\"faces\"", "only for variables on cells");
    slv_var_set_interpolation(u, &(slv_interpolation_desc){.kernel = &central_slopes});
    assert_failure(rt, SLV_BAD_INPUT, "give both");
    slv_var_set_interpolation(
        u, &(slv_interpolation_desc){SLV_INTERPOLATION_KERNEL, .kernel = &is_in_cone});
    assert_failure(rt, SLV_BAD_INPUT, "the interpolation of \"u\"",
                   "needs an SLV_OUT_N(double, 3)");
    slv_var_set_admissible(u, &(slv_admissible_desc){&is_in_cone, {slv_reads_scalar(slv_dt(rt))}});
    assert_failure(rt, SLV_BAD_INPUT, "the admissible states of \"u\"", "only be constants");
    slv_var_set_admissible(faces, &(slv_admissible_desc){.kernel = &is_in_cone});
    assert_failure(rt, SLV_BAD_INPUT, "on cells");
    slv_var_set_admissible(VARIABLE(grid, "stage", .components = STATE, .stage_of = u),
                           &(slv_admissible_desc){.kernel = &is_in_cone});
    assert_failure(rt, SLV_BAD_INPUT, "it is a stage");
    finish(rt);

    for (int n = 0; n < 2; n++) {
        double offset = n ? 1 : -0.5;
        rt = start("");
        grid = GRID(rt, .cells = {8});
        slv_grid_set_metric(grid, by_midpoints, &offset);
        polynomial_on(rt, grid, (slv_interpolation_desc){0});
        ADAPT(grid, 2, .regions = &(slv_refined_region){1, {0}, {1}}, .region_count = 1);
        slv_grid_regrid(grid);
        assert_failure(rt, SLV_BAD_INPUT, "metric", n ? "exact integral" : "positive");
        finish(rt);
    }
}

SUITE(refined_transfers) = {
    TEST(refluxing_keeps_the_sign_and_the_total, 3, BOTH),
    TEST(limited_fractions_keep_their_sum, 2, CPU),
    TEST(no_state_leaves_the_admissible_set, 3, CPU | EVERY_GPU),
    TEST(a_cylinder_conserves, 3, BOTH),
    TEST(each_kind_of_interpolation_has_its_order, 2, BOTH),
    TEST(a_users_kernel_makes_new_cells_and_ghosts, 3, BOTH),
    TEST(a_sphere_keeps_its_mass_and_a_uniform_density, 2, BOTH),
    TEST(spherical_elements_have_their_sizes, 1, CPU),
    TEST(wrong_rules_are_refused, 2, CPU),
    {0},
};
