/* What the solvers compute. SELVEDGE_EQUATIONS=N tries N random equations. */
#include <math.h>

#include "support/equations.h"
#include "support/harness.h"
#include "support/random.h"

#define TAU 6.283185307179586

static double rough_b(const double x[3])
{
    return 2 + noise((const double[]){x[1], x[2], x[0] + 1});
}

static double patchy_a(const double x[3])
{
    return 30 * fmax(0, noise((const double[]){x[2] + 1, x[0], x[1]})) + 0.01;
}

static void roll_axis(dice *d, equation *it, int axis, int most_cells)
{
    it->grid.cells[axis] = one_in(d, 6) ? roll(d, 1, 3) : roll(d, 4, most_cells);
    it->grid.patch[axis] = roll(d, 1, 9);
    it->grid.upper[axis] = one_in(d, 2) ? 1 : roll(d, 1, 40) / 8.0;
    it->grid.periodic[axis] = one_in(d, 4);
    for (int side = 2 * axis; side < 2 * axis + 2; side++) {
        const bool no_interior = it->centering == SLV_NODE && it->grid.cells[axis] == 1 && side % 2;
        const bool neumann = no_interior || !one_in(d, 3);
        const bool valued = !(neumann && it->b && it->centering == SLV_CELL);
        it->walls[side] = (slv_wall_desc){.kind = neumann ? SLV_NEUMANN : SLV_DIRICHLET,
                                          .value = valued ? roll(d, -2, 2) / 16.0 : 0};
    }
}

/* `factors` gets the numbers in a and b. */
static equation roll_equation(dice *d, double factors[2])
{
    equation it = {.f = noise, .desc.tolerance = 1e-10};
    it.centering = one_in(d, 2) ? SLV_CELL : SLV_NODE;
    it.a = one_in(d, 5) ? patchy_a : NULL;
    it.b = one_in(d, 3) ? rough_b : NULL;
    factors[0] = one_in(d, 4) ? roll(d, 1, 1000) : it.a != NULL;
    factors[1] = one_in(d, 2) ? roll(d, 1, 30) / 10.0 : 1;
    it.desc.a.factor = &factors[0];
    it.desc.b.factor = &factors[1];
    it.desc.method =
        one_in(d, 4) ? (slv_solve_method)roll(d, SLV_MULTIGRID, SLV_CG) : SLV_MULTIGRID_CG;
    const int dimensions = one_in(d, 8) ? 1 : roll(d, 2, 3);
    bool singular = factors[0] == 0;
    for (int axis = 0; axis < dimensions; axis++)
        roll_axis(d, &it, axis, dimensions == 3 ? 14 : 37);
    for (int side = 0; side < 2 * dimensions; side++)
        singular = singular && (it.grid.periodic[side / 2] || it.walls[side].kind == SLV_NEUMANN);
    it.desc.remove_mean = singular;
    return it;
}

static void try_equations(int first_seed, int count, const char *flags)
{
    count = (int)setting("SELVEDGE_EQUATIONS", count);
    for (int seed = first_seed; seed < first_seed + count; seed++) {
        slv_runtime *rt = start(flags);
        double factors[2];
        equation it = roll_equation(&(dice){(uint64_t)seed}, factors);
        pose(rt, &it);
        if (slv_run_once(it.graph))
            fail_msg("seed %d: %s", seed, slv_failure_message(rt));
        const slv_solve_result result = slv_solver_result(it.solver);
        const double residual = residual_by_loops(&it);
        const int most = it.desc.method != SLV_MULTIGRID_CG ? 1000 : it.a || it.b ? 20 : 15;
        if (!(residual < 1.1e-10 && fabs(result.residual - residual) < 1e-11) ||
            result.iterations > most)
            fail_msg("seed %d: the residual is %g after %d iterations, and is reported as %g", seed,
                     residual, (int)result.iterations, result.residual);
        finish(rt);
    }
}

static void random_equations_are_solved(void)
{
    try_equations(1000 * (int)here.device, here.device == CPU ? 60 : 4, "");
}

/* A Neumann wall's mirror image is then the node on the other wall. */
static void two_nodes_may_span_an_axis(void)
{
    slv_runtime *rt = start("");
    for (int n = 0; n < 4; n++) {
        const size_t axis = (size_t)n / 2;
        equation it = {{.cells = {16, 16}, .upper = {1, 1}}, SLV_NODE, .f = noise};
        it.grid.cells[axis] = 1;
        it.grid.upper[axis] = 0.05;
        it.walls[2 * axis] = (slv_wall_desc){n % 2 ? SLV_NEUMANN : SLV_DIRICHLET, .value = 1};
        it.walls[2 * axis + 1].kind = SLV_NEUMANN;
        const double reported = solve(rt, &it).residual;
        assert_true(reported < 1e-8 && fabs(residual_by_loops(&it) - reported) < 1e-13);
    }
    finish(rt);
}

static void random_equations_are_solved_on_ranks(void)
{
    try_equations(20000 + 1000 * (int)here.device, here.device == CPU ? 6 : 1, "");
}

static void random_equations_pass_the_checker(void)
{
    try_equations(40000, 6, "--check");
}

/* It is e^x at both walls of x, in value and in slope. */
static double between_walls(const double x[3])
{
    return exp(x[0]) + 4 * pow(x[0] * (1 - x[0]), 2) * sin(TAU * x[1] + 1);
}

static double smooth_b(const double x[3])
{
    return exp(x[0]) * (2 + cos(TAU * x[1]));
}

static double uniform_source(const double x[3])
{
    return 3 * between_walls(x) + diffusion_of(between_walls, NULL, 2, x);
}

static double varying_source(const double x[3])
{
    return 3 * between_walls(x) + diffusion_of(between_walls, smooth_b, 2, x);
}

static void each_wall_is_second_order(void)
{
    const slv_wall_desc low[] = {{SLV_DIRICHLET, .value = 1},
                                 {SLV_NEUMANN, .value = -1},
                                 {SLV_ROBIN, .value = 499, .coefficient = 500}};
    const slv_wall_desc high[] = {{SLV_DIRICHLET, .value = exp(1)},
                                  {SLV_NEUMANN, .value = exp(1)},
                                  {SLV_ROBIN, .value = 3 * exp(1), .coefficient = 2}};
    for (int variant = 0; variant < 36; variant++) {
        slv_runtime *rt = start("");
        double errors[2];
        for (int n = 0; n < 2; n++) {
            equation it = {.grid = {.cells = {24 << n, 19 << n}, .periodic = {false, true}},
                           .centering = variant & 1 ? SLV_NODE : SLV_CELL,
                           .walls = {low[variant / 4 % 3], high[variant / 12]},
                           .f = variant & 2 ? varying_source : uniform_source,
                           .b = variant & 2 ? smooth_b : NULL,
                           .desc = {.a.value = 3, .tolerance = 1e-11}};
            assert_in_range(solve(rt, &it).iterations, 5, 15);
            errors[n] = distance_from(&it, between_walls);
        }
        const double order = log2(errors[0] / errors[1]);
        if (!(order > 1.85 && order < 2.3))
            fail_msg("variant %d has order %g", variant, order);
        finish(rt);
    }
}

static void multigrid_needs_few_iterations(void)
{
    const slv_grid_desc grids[] = {{.cells = {32, 32, 32}},
                                   {.cells = {37, 37, 37}, .periodic = {true, true, false}},
                                   {.cells = {24, 24, 24}, .upper = {1, 1.4, 100}},
                                   {.cells = {257, 129}}};
    for (int n = 0; n < 2 * SLV_LENGTH(grids); n++) {
        slv_runtime *rt = start("--threads 2");
        equation it = {grids[n / 2], (slv_centering)(n % 2), .f = noise, .desc.tolerance = 1e-10};
        const slv_solve_result result = solve(rt, &it);
        assert_in_range(result.iterations, 5, 15);
        assert_true(result.residual <= 1e-10);
        finish(rt);
    }
}

/* The weights are tuned for cubic cells, and follow a. */
static void cubic_cells_need_fewer_iterations(void)
{
    slv_runtime *rt = start("");
    for (int n = 0; n < 4; n++) {
        equation it = {{.cells = {24, 24, 24}},
                       (slv_centering)(n % 2),
                       .f = noise,
                       .desc = {.a.value = n < 2 ? 0 : 60 * 24 * 24, .tolerance = 1e-10}};
        assert_in_range(solve(rt, &it).iterations, 1, n < 2 ? 6 : 2);
        assert_true(residual_by_loops(&it) < 1.1e-10);
    }
    finish(rt);
}

/* The condition number is 1.2e14. */
static void a_tiny_a_may_fix_the_mean(void)
{
    slv_runtime *rt = start("");
    for (int cells = 15; cells < 23; cells++) {
        equation it = {{.cells = {cells, cells, cells}, .periodic = {true, true, true}},
                       .f = noise,
                       .desc.a.value = 1e-13 * cells * cells};
        assert_in_range(solve(rt, &it).iterations, 5, 15);
    }
    finish(rt);
}

static double stiff_ball(const double x[3])
{
    return pow(x[0] - 0.5, 2) + pow(x[1] - 0.5, 2) + pow(x[2] - 0.5, 2) < 0.09 ? 1e4 : 1;
}

static double chequers(const double x[3])
{
    return ((int)(5 * x[0]) + (int)(5 * x[1]) + (int)(5 * x[2])) % 2 ? 1e4 : 1;
}

static void coefficients_may_jump(void)
{
    for (int n = 0; n < 4; n++) {
        slv_runtime *rt = start("");
        equation it = {{.cells = {21, 22, 23}},
                       (slv_centering)(n % 2),
                       .f = noise,
                       .b = n < 2 ? stiff_ball : chequers,
                       .desc.tolerance = 1e-10};
        assert_in_range(solve(rt, &it).iterations, 5, n < 2 ? 15 : 150);
        assert_true(residual_by_loops(&it) < 1.1e-10);
        finish(rt);
    }
}

static double tiny_noise(const double x[3])
{
    return 1e-60 * noise(x);
}

static void units_do_not_matter(void)
{
    slv_runtime *rt = start("");
    for (int n = 0; n < 4; n++) {
        equation it = {{.cells = {12, 9}},
                       .f = tiny_noise,
                       .b = n % 2 ? rough_b : NULL,
                       .desc = {.b.factor = &(double){n < 2 ? 1e50 : 1e-50}, .tolerance = 1e-10}};
        assert_in_range(solve(rt, &it).iterations, 3, 15);
        assert_true(residual_by_loops(&it) < 1.1e-10);
    }
    finish(rt);
}

static double wave(const double x[3])
{
    return cos(TAU * x[0] / 2) * sin(TAU * x[1]);
}

static double wave_source(const double x[3])
{
    return 1.25 * TAU * TAU * wave(x);
}

static void a_singular_solution_has_no_mean(void)
{
    slv_runtime *rt = start("");
    for (int n = 0; n < 2; n++) {
        equation it = {{.cells = {31, 29}, .periodic = {false, true}},
                       (slv_centering)n,
                       {{.kind = SLV_NEUMANN}, {.kind = SLV_NEUMANN}},
                       .f = wave_source};
        pose(rt, &it);
        fill(it.desc.solution, rough_b);
        slv_run_once(it.graph);
        assert_true(distance_from(&it, wave) < 5e-3);
    }
    finish(rt);
}

static double lifted_source(const double x[3])
{
    return 1e8 + wave_source(x);
}

static void a_large_mean_is_removed(void)
{
    slv_runtime *rt = start("");
    for (int n = 0; n < 2; n++) {
        equation it = {{.cells = {31, 29}, .periodic = {false, true}},
                       (slv_centering)n,
                       {{.kind = SLV_NEUMANN}, {.kind = SLV_NEUMANN}},
                       .f = lifted_source,
                       .desc.remove_mean = true};
        assert_true(solve(rt, &it).residual < 1e-8);
        it.f = wave_source;
        assert_true(residual_by_loops(&it) < 2e-8);
    }
    finish(rt);
}

static double half_sine(const double x[3])
{
    return sin(TAU * x[0] / 2);
}

static double half_sine_source(const double x[3])
{
    return TAU * TAU / 4 * half_sine(x);
}

/* The condition numbers are 4e9 and 4e10, far beyond what a float resolves. */
static void long_and_thin_grids_are_solved(void)
{
    const slv_grid_desc grids[] = {
        {.cells = {100000}}, {.cells = {32, 32}, .upper = {1, 1e-4}, .periodic = {false, true}}};
    slv_runtime *rt = start("");
    for (int n = 0; n < 2; n++) {
        equation it = {grids[n], .f = half_sine_source};
        assert_in_range(solve(rt, &it).iterations, 1, 20);
        assert_true(distance_from(&it, half_sine) < (n ? 1e-3 : 1e-8));
    }
    finish(rt);
}

SUITE(solvers) = {
    TEST(random_equations_are_solved, 1, BOTH),
    TEST(random_equations_are_solved_on_ranks, 3, EVERY_DEVICE),
    TEST(random_equations_pass_the_checker, 1, CPU),
    TEST(two_nodes_may_span_an_axis, 1, CPU),
    TEST(each_wall_is_second_order, 1, CPU),
    TEST(multigrid_needs_few_iterations, 1, CPU),
    TEST(cubic_cells_need_fewer_iterations, 1, CPU),
    TEST(a_tiny_a_may_fix_the_mean, 1, CPU),
    TEST(coefficients_may_jump, 1, CPU),
    TEST(units_do_not_matter, 1, BOTH),
    TEST(a_singular_solution_has_no_mean, 2, BOTH),
    TEST(a_large_mean_is_removed, 1, BOTH),
    TEST(long_and_thin_grids_are_solved, 1, CPU),
    {0},
};
