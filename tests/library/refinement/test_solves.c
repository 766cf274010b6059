/* Composite solves on refined grids. */
#include <math.h>

#include "refinement/random_flags.h"
#include "scheduler/execute/program.h"
#include "scheduler/graph/graph.h"
#include "support/equations.h"
#include "support/harness.h"

#define TAU 6.283185307179586

/* Each level is an L, so that it has a concave corner, and lies well within the one before. */
static slv_adapt_desc nested(slv_refined_region *room, int levels, int ratio, double centre)
{
    const slv_adapt_desc desc = {
        levels, {ratio}, 4, .regions = room, .region_count = 2 * (levels - 1)};
    for (int level = 1; level < levels; level++) {
        const double half = 0.5 / (1 << level);
        const double lo = centre - half;
        const double hi = centre + half;
        *room++ = (slv_refined_region){level, {lo, lo, lo}, {hi, centre, hi}};
        *room++ = (slv_refined_region){level, {lo, lo, lo}, {centre, hi, centre}};
    }
    return desc;
}

/* It is e^x at both walls of x, in value and in slope. */
static double between_walls(const double x[3])
{
    return exp(x[0]) + 4 * pow(x[0] * (1 - x[0]), 2) * sin(TAU * x[1] + 1) * cos(TAU * x[2]);
}

static double smooth_b(const double x[3])
{
    return exp(x[0]) * (2 + cos(TAU * x[1]));
}

static int dimensions;

static double uniform_source(const double x[3])
{
    return 3 * between_walls(x) + diffusion_of(between_walls, NULL, dimensions, x);
}

static double varying_source(const double x[3])
{
    return 3 * between_walls(x) + diffusion_of(between_walls, smooth_b, dimensions, x);
}

static void levels_are_second_order_in_few_iterations(void)
{
    const slv_wall_desc low[] = {{SLV_DIRICHLET, .value = 1},
                                 {SLV_NEUMANN, .value = -1},
                                 {SLV_ROBIN, .value = 4, .coefficient = 5}};
    const slv_wall_desc high[] = {{SLV_DIRICHLET, .value = exp(1)}, {SLV_NEUMANN, .value = exp(1)}};
    /* About the centre 0.125 the levels touch a wall, and end at a periodic one. */
    static const struct {
        int dimensions, cells, levels, ratio, low, high;
        bool varies;
        double centre;
    } cases[] = {{1, 32, 3, 2, 0, 1, true, 0.5},    {2, 32, 2, 2, 0, 0, false, 0.5},
                 {2, 32, 3, 2, 1, 0, true, 0.125},  {2, 32, 3, 2, 2, 1, true, 0.125},
                 {2, 32, 4, 2, 1, 1, false, 0.625}, {2, 32, 5, 2, 0, 1, true, 0.5},
                 {2, 32, 3, 4, 1, 1, true, 0.5},    {3, 16, 2, 2, 0, 1, true, 0.5}};
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        slv_runtime *rt = start("");
        dimensions = cases[n].dimensions;
        double errors[2];
        for (int finer = 0; finer < 2; finer++) {
            const int cells = cases[n].cells << finer;
            slv_refined_region room[2 * SLV_MAX_LEVELS];
            equation it = {
                .grid = {.cells = {cells, dimensions > 1 ? cells : 0, dimensions > 2 ? cells : 0},
                         .periodic = {false, dimensions > 1, dimensions > 2}},
                .walls = {low[cases[n].low], high[cases[n].high]},
                .f = cases[n].varies ? varying_source : uniform_source,
                .b = cases[n].varies ? smooth_b : NULL,
                .desc = {.a.value = 3, .tolerance = 1e-10},
                .levels = nested(room, cases[n].levels, cases[n].ratio, cases[n].centre)};
            const slv_solve_result result = solve(rt, &it);
            assert_in_range(result.iterations, 5, 15);
            assert_true(result.residual < 1.1e-10);
            errors[finer] = distance_from(&it, between_walls);
        }
        const double order = log2(errors[0] / errors[1]);
        if (!(order > 1.85 && order < 2.3))
            fail_msg("case %d has order %g", n, order);
        finish(rt);
    }
}

static void ratios_may_differ_by_axis(void)
{
    static const int ratios[][3] = {{2, 1}, {1, 2}, {2, 4}, {1, 2, 2}};
    for (int n = 0; n < SLV_LENGTH(ratios); n++) {
        slv_runtime *rt = start("");
        dimensions = ratios[n][2] ? 3 : 2;
        double errors[2];
        for (int finer = 0; finer < 2; finer++) {
            const int cells = (dimensions == 2 ? 32 : 16) << finer;
            slv_refined_region room[4];
            equation it = {.grid = {.cells = {cells, cells, dimensions > 2 ? cells : 0},
                                    .periodic = {false, true, dimensions > 2}},
                           .walls = {{SLV_DIRICHLET, .value = 1}, {SLV_NEUMANN, .value = exp(1)}},
                           .f = varying_source,
                           .b = smooth_b,
                           .desc = {.a.value = 3, .tolerance = 1e-10},
                           .levels = nested(room, n < 2 ? 3 : 2, 0, 0.5)};
            for (int level = 1; level < it.levels.levels; level++)
                memcpy(it.levels.axis_ratios[level - 1], ratios[n], sizeof ratios[n]);
            const slv_solve_result result = solve(rt, &it);
            assert_in_range(result.iterations, 5, 15);
            errors[finer] = distance_from(&it, between_walls);
        }
        const double order = log2(errors[0] / errors[1]);
        if (!(order > 1.85 && order < 2.3))
            fail_msg("case %d has order %g", n, order);
        finish(rt);
    }
}

/* It takes more if the V-cycle ties the fine cells at an interface, unlike the exact operator. */
static void an_interface_costs_few_iterations(void)
{
    slv_runtime *rt = start("");
    slv_refined_region room[4];
    equation it = {{.cells = {16, 16, 16}},
                   .f = noise,
                   .desc.tolerance = 1e-10,
                   .levels = nested(room, 3, 2, 0.5)};
    assert_in_range(solve(rt, &it).iterations, 5, 9);
    finish(rt);
}

static double nothing(const double x[3])
{
    return 0 * x[0];
}

static double layers(const double x[3])
{
    return x[0] < 0.25 ? 100 : 1;
}

static double ramp(const double x[3])
{
    return x[0];
}

static double bent_ramp(const double x[3])
{
    return (fmin(x[0], 0.25) / 100 + fmax(x[0] - 0.25, 0)) / (0.25 / 100 + 0.75);
}

/* The gradient runs along some interfaces and across others, where b jumps too. */
static void a_steady_flux_is_exact(void)
{
    for (int n = 0; n < 4; n++) {
        slv_runtime *rt = start(n == 0 ? "--check" : "");
        const slv_refined_region slab = {1, {0.25, 0.25, 0}, {0.75, 0.5, 1}};
        const bool bends = n == 3;
        slv_refined_region room[4];
        equation it = {
            {.cells = {8, 8, 8}, .patch = {4, 4, 4}, .periodic = {false, true, true}},
            .walls = {{.kind = SLV_DIRICHLET}, {SLV_DIRICHLET, .value = 1}},
            .f = nothing,
            .b = bends ? layers : NULL,
            .desc = {.tolerance = 1e-13, .method = n == 2 ? SLV_CG : SLV_MULTIGRID_CG},
            .levels = bends ? (slv_adapt_desc){2, .patch = 4, .regions = &slab, .region_count = 1}
                            : nested(room, n == 0 ? 3 : 2, n == 1 ? 4 : 2, 0.5)};
        solve(rt, &it);
        assert_true(distance_from(&it, bends ? bent_ramp : ramp) < 1e-10);
        finish(rt);
    }
}

static double wave(const double x[3])
{
    return cos(TAU * x[0] / 2) * sin(TAU * x[1]);
}

static double lifted_wave_source(const double x[3])
{
    return 7 + 1.25 * TAU * TAU * wave(x);
}

static void a_singular_solution_on_levels_has_no_mean(void)
{
    for (slv_solve_method method = SLV_MULTIGRID_CG; method <= SLV_MULTIGRID; method++) {
        slv_runtime *rt = start("");
        slv_refined_region room[4];
        equation it = {{.cells = {31, 29}, .periodic = {false, true}},
                       .walls = {{.kind = SLV_NEUMANN}, {.kind = SLV_NEUMANN}},
                       .f = lifted_wave_source,
                       .desc = {.remove_mean = true, .method = method},
                       .levels = nested(room, 3, 2, 0.3)};
        assert_in_range(solve(rt, &it).iterations, 5, 15);
        assert_true(distance_from(&it, wave) < 1e-2);
        assert_true(fabs(measure(it.desc.solution).sum) < 1e-10);
        finish(rt);
    }
}

static double rough(const double x[3])
{
    return 2 + noise(x);
}

/* Implicit diffusion on levels that move at random. The grid is adapted after the solve is added.
 */
static slv_var_stats diffuse_on_levels(slv_runtime *rt, int ratio)
{
    slv_grid *grid = GRID(rt, .cells = {18, 12}, .patch = {5, 4}, .periodic = {true});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *kappa = VARIABLE(grid, "kappa");
    WALL(u, SLV_EVERY_WALL, SLV_NEUMANN);
    fill(u, rough);
    fill(kappa, rough);
    const slv_var_stats before = measure(u);
    slv_graph *step = slv_graph_create(rt, "step");
    const slv_solver *solver = slv_graph_solve(
        step, &(slv_solve_desc){u, slv_reads_old(u, 0), .a.value = 1,
                                .b = {.scalar = slv_dt(rt), .field = slv_reads_old(kappa, 0)},
                                .tolerance = 1e-13});
    adapt_at_random(
        rt, grid, (slv_adapt_desc){ratio == 2 ? 3 : 2, {ratio}, 4, .buffer = 1, .every = 1}, 5, 8);
    RUN(step, .max_steps = 2, .dt.value = 1e-3);
    const slv_var_stats after = measure(u);
    assert_true(after.count > before.count &&
                after.max - after.min < (before.max - before.min) / 2);
    assert_true(fabs(after.sum - before.sum) < 1e-11 * before.sum);

    /* All levels solve together, in each of the finest one's four substeps. */
    assert_int_equal(step->program->steps_of_level[0], 4);
    assert_in_range(slv_solver_result(solver).all_iterations, 8 * 5, 8 * 15);
    finish(rt);
    return after;
}

static void moving_levels_keep_the_total_and_the_bits(void)
{
    const int ratio = here.device == DIRECT ? 4 : 2;
    const slv_var_stats spread = diffuse_on_levels(start("--reproducible --threads 2"), ratio);
    const test_place place = here;
    here = (test_place){MPI_COMM_SELF, .ranks = 1, .device = CPU};
    slv_runtime *alone = start("--reproducible");
    here = place;
    assert_int_equal(spread.checksum, diffuse_on_levels(alone, ratio).checksum);
}

static void nodes_are_refused_on_levels(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {8, 8}, .periodic = {true, true});
    slv_var *u = VARIABLE(grid, "u", SLV_NODE);
    slv_graph_solve(slv_graph_create(rt, "step"), &(slv_solve_desc){u, .rhs = slv_reads_old(u, 0)});
    assert_fine(rt);
    slv_refined_region room[2];
    const slv_adapt_desc levels = nested(room, 2, 2, 0.5);
    slv_grid_adapt(grid, &levels);
    assert_failure(rt, SLV_BAD_INPUT, "solve \"u\"", "must be on cells");
    finish(rt);
}

SUITE(refined_solves) = {
    TEST(levels_are_second_order_in_few_iterations, 1, CPU),
    TEST(ratios_may_differ_by_axis, 2, CPU),
    TEST(an_interface_costs_few_iterations, 1, CPU),
    TEST(a_steady_flux_is_exact, 2, CPU),
    TEST(a_singular_solution_on_levels_has_no_mean, 1, CPU),
    TEST(moving_levels_keep_the_total_and_the_bits, 3, CPU | DIRECT),
    TEST(nodes_are_refused_on_levels, 1, CPU),
    {0},
};
