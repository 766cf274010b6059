/* A solve as a stage of a graph: its guesses, its reports and its failures. */
#include <math.h>

#include "support/equations.h"
#include "support/harness.h"
#include "support/spy.h"

#define PI 3.141592653589793

static const slv_grid_desc square = {.cells = {18, 13}, .patch = {5, 5}};

static double one(const double x[3])
{
    (void)x;
    return 1;
}

static void the_last_solution_is_the_guess(void)
{
    slv_runtime *rt = start("");
    equation it = {square, SLV_NODE, .f = noise};
    const slv_solve_result first = solve(rt, &it);
    double history[20];
    assert_int_equal(slv_solver_history(it.solver, history, 20), first.iterations + 1);
    assert_true(fabs(history[0] - 1) < 1e-14 && history[first.iterations - 1] > 1e-8);
    assert_true(fabs(history[first.iterations] / first.residual - 1) < 1e-4);
    assert_int_equal(slv_solver_history(it.solver, history, 2), 2);

    const uint64_t checksum = measure(it.desc.solution).checksum;
    slv_run_once(it.graph);
    assert_int_equal(slv_solver_result(it.solver).iterations, 0);
    assert_int_equal(slv_solver_result(it.solver).all_iterations, first.iterations);
    assert_int_equal(measure(it.desc.solution).checksum, checksum);

    it.walls[SLV_Y_HIGH].value = 2;
    slv_var_set_wall(it.desc.solution, SLV_Y_HIGH, &it.walls[SLV_Y_HIGH]);
    slv_run_once(it.graph);
    assert_true(residual_by_loops(&it) < 1e-8);
    finish(rt);
}

static void no_source_gives_zero(void)
{
    slv_runtime *rt = start("");
    equation it = {square, .f = NULL};
    const slv_solve_result result = solve(rt, &it);
    assert_true(result.iterations == 0 && result.residual == 0);
    fill(it.desc.solution, noise);
    slv_run_once(it.graph);
    assert_true(measure(it.desc.solution).max == 0);
    finish(rt);
}

/* u - laplacian(u) = the old u */
static void a_solution_may_decay_for_ever(void)
{
    slv_runtime *rt = start("");
    slv_var *u = VARIABLE(GRID(rt, .cells = {4, 4}), "u");
    WALL(u, SLV_EVERY_WALL, SLV_DIRICHLET);
    fill(u, noise);
    slv_graph *step = slv_graph_create(rt, "step");
    const slv_solver *solver = slv_graph_solve(
        step, &(slv_solve_desc){u, slv_reads_old(u, 0), .a.value = 1, .b.factor = &(double){1e9}});
    RUN(step, .max_steps = 20);
    assert_true(fabs(measure(u).max) < 1e-135);
    assert_int_equal(slv_solver_result(solver).iterations, 0);
    finish(rt);
}

static double huge_noise(const double x[3])
{
    return 1e17 * noise(x);
}

static double huge_level(const double x[3])
{
    return 1e17 * one(x);
}

/* As when a source or a wall's value passes through 0, and the guess is the last solution. */
static void a_guess_may_dwarf_the_solution(void)
{
    const slv_grid_desc torus = {.cells = {9, 8}, .patch = {3, 3}, .periodic = {true, true}};
    equation each[] = {{square, .f = noise},
                       {square, SLV_NODE, .f = noise, .b = one},
                       {square, .walls = {{SLV_DIRICHLET, .value = 1}}, .f = one},
                       {torus, .f = noise, .desc.remove_mean = true}};
    slv_runtime *rt = start("");
    for (equation *it = each; it < each + SLV_LENGTH(each); it++) {
        pose(rt, it);
        fill(it->desc.solution, it->desc.remove_mean ? huge_level : huge_noise);
        assert_int_equal(slv_run_once(it->graph), SLV_OK);
        assert_true(residual_by_loops(it) < 1e-8);
    }
    finish(rt);
}

static void a_step_may_hold_many_solves(void)
{
    slv_runtime *rt = start("");
    equation it = {{.cells = {5, 4}}, .f = noise};
    pose(rt, &it);
    assert_null(slv_graph_solve(it.graph, &it.desc));
    assert_failure(rt, SLV_BAD_INPUT, "a name of its own");
    for (int n = 1; n < 8; n++) {
        const char name[] = {(char)('0' + n), 0};
        it.desc.name = name;
        it.desc.a.value = n;
        it.desc.method = n % 2 ? SLV_CG : SLV_MULTIGRID_CG;
        slv_graph_solve(it.graph, &it.desc);
    }
    slv_run_once(it.graph);
    assert_true(residual_by_loops(&it) < 1e-8);
    finish(rt);
}

static double lowest_mode(const double x[3])
{
    return sin(PI * x[0]) * sin(PI * x[1]);
}

/* u - dt laplacian(u) = the old u, while dt grows. */
static void implicit_steps_damp_a_mode(void)
{
    slv_runtime *rt = start("");
    slv_var *u = VARIABLE(GRID(rt, .cells = {16, 16}, .patch = {4, 4}), "u", SLV_NODE);
    WALL(u, SLV_EVERY_WALL, SLV_DIRICHLET);
    fill(u, lowest_mode);
    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_solve(step, &(slv_solve_desc){.solution = u,
                                            .rhs = slv_reads_old(u, 0),
                                            .a.value = 1,
                                            .b = {.factor = &(double){0.5}, .scalar = slv_dt(rt)},
                                            .tolerance = 1e-12});
    RUN(step, .max_steps = 3, .dt.value = 0.01);
    RUN(step, .max_steps = 2, .dt.value = 0.1);
    const double rate = 0.5 * 8 * 16 * 16 * pow(sin(PI / 32), 2);
    const double peak = pow(1 + 0.01 * rate, -3) * pow(1 + 0.1 * rate, -2);
    assert_true(fabs(measure(u).max - peak) < 1e-10);
    finish(rt);
}

static double ripple(const double x[3])
{
    return 101325 + cos(PI * x[0]);
}

/* Half the range of u, after steps of u - kappa dt laplacian(u) = the old u between insulators. */
static double ripple_after(int steps, double dt, double kappa)
{
    slv_runtime *rt = start("");
    slv_var *u = VARIABLE(GRID(rt, .cells = {16}, .patch = {4}), "u", SLV_NODE);
    WALL(u, SLV_EVERY_WALL, SLV_NEUMANN);
    fill(u, ripple);
    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_solve(step, &(slv_solve_desc){.solution = u,
                                            .rhs = slv_reads_old(u, 0),
                                            .a.value = 1,
                                            .b = {.factor = &kappa, .scalar = slv_dt(rt)}});
    RUN(step, .max_steps = steps, .dt.value = dt);
    const slv_var_stats stats = measure(u);
    finish(rt);
    return (stats.max - stats.min) / 2;
}

static void a_small_change_to_a_large_background_is_kept(void)
{
    const double rate = 4 * 16 * 16 * pow(sin(PI / 32), 2);
    for (int digits = 2; digits <= 6; digits += 2) {
        const double dt = pow(10, -digits);
        const double change = 1 - pow(1 + dt * rate, -5);
        assert_true(fabs((1 - ripple_after(5, dt, 1)) / change - 1) < 1e-5);
    }
}

static void a_factor_of_zero_is_zero(void)
{
    assert_true(ripple_after(3, 0.1, 0) == 1);
    slv_runtime *rt = start("");
    equation it = {square, .f = noise, .a = one, .desc.a.factor = &(double){0}};
    solve(rt, &it);
    it.a = NULL;
    it.desc.a.factor = NULL;
    assert_true(residual_by_loops(&it) < 1e-8);
    finish(rt);
}

static void a_wall_kernel_counts_as_its_kind(void)
{
    slv_runtime *rt = start("");
    equation it = {square, .walls = {{SLV_WALL_KERNEL, .kernel = &mirror_wall}}, .f = noise};
    pose(rt, &it);
    assert_failure(rt, SLV_BAD_INPUT, "x-", "kernel_walls");
    it.desc.kernel_walls[SLV_X_LOW] = SLV_NEUMANN;
    solve(rt, &it);
    it.walls[SLV_X_LOW].kind = SLV_NEUMANN;
    assert_true(residual_by_loops(&it) < 1e-8);

    it.centering = SLV_NODE;
    it.walls[SLV_X_LOW].kind = SLV_WALL_KERNEL;
    it.desc.kernel_walls[SLV_X_LOW] = SLV_DIRICHLET;
    pose(rt, &it);
    fill(it.desc.solution, one);
    slv_run_once(it.graph);
    it.walls[SLV_X_LOW] = (slv_wall_desc){SLV_DIRICHLET, .value = 1};
    assert_true(residual_by_loops(&it) < 1e-8);
    finish(rt);
}

static double gentle(const double x[3])
{
    return 1 + x[0] * x[1];
}

static uint64_t reproducible_solution(slv_runtime *rt, int patch, int variant)
{
    equation it = {{.cells = {21, 10, 9}, .patch = {patch, patch, patch}, .periodic = {true}},
                   (slv_centering)(variant % 2),
                   {[SLV_Y_LOW] = {SLV_NEUMANN, .value = 1}},
                   .f = noise,
                   .b = variant ? gentle : NULL};
    solve(rt, &it);
    const uint64_t checksum = measure(it.desc.solution).checksum;
    finish(rt);
    return checksum;
}

static void any_layout_gives_the_same_bits(void)
{
    for (int variant = 0; variant < 2; variant++) {
        const test_place shared = here;
        here.comm = MPI_COMM_SELF;
        here.device = CPU;
        const uint64_t serial = reproducible_solution(start("--reproducible"), 32, variant);
        here = shared;
        assert_int_equal(reproducible_solution(start("--reproducible --threads 2"), 3, variant),
                         serial);
    }
}

static int64_t waits_for(double tolerance)
{
    slv_runtime *rt = start("");
    equation it = {square, .f = noise, .b = gentle,
                   .desc = {.method = SLV_CG, .tolerance = tolerance}};
    solve(rt, &it);
    fill(it.desc.solution, NULL);
    const int64_t before = spy.counts.waits;
    slv_run_once(it.graph);
    const int64_t waits = spy.counts.waits - before;
    finish(rt);
    return waits;
}

static void the_host_waits_for_no_iteration(void)
{
    assert_int_equal(waits_for(1e-12), waits_for(0.1));
}

static void assert_solve_fails(equation it, slv_status status, const char *phrase)
{
    slv_runtime *rt = start("");
    pose(rt, &it);
    slv_run_once(it.graph);
    assert_failure(rt, status, phrase);
    finish(rt);
}

static double one_nan(const double x[3])
{
    return x[0] > 0.95 && x[1] > 0.95 ? (double)NAN : 1;
}

static double one_infinity(const double x[3])
{
    return isnan(one_nan(x)) ? HUGE_VAL : 1;
}

static double one_zero(const double x[3])
{
    return !isnan(one_nan(x));
}

static void a_bad_problem_is_a_failure(void)
{
    const slv_grid_desc torus = {.cells = {9, 8}, .patch = {3, 3}, .periodic = {true, true}};
    assert_solve_fails((equation){torus, .f = one}, SLV_BAD_INPUT, "no solution");
    assert_solve_fails((equation){square, .f = one_nan}, SLV_NOT_FINITE, "\"f\"");
    assert_solve_fails((equation){square, .f = one_infinity}, SLV_NOT_FINITE, "\"f\"");
    assert_solve_fails((equation){square, .f = one, .b = one_nan}, SLV_NOT_FINITE, "\"b\"");
    assert_solve_fails((equation){square, .f = one, .b = one_zero}, SLV_BAD_INPUT,
                       "b must be above 0");
    assert_solve_fails((equation){square, .f = one, .b = noise}, SLV_BAD_INPUT,
                       "b must be above 0");
    assert_solve_fails((equation){square, .f = one, .a = noise}, SLV_BAD_INPUT,
                       "a must be at least 0");
    assert_solve_fails((equation){square, .f = noise, .desc.max_iterations = 2}, SLV_NOT_CONVERGED,
                       "2 ");
    assert_solve_fails((equation){square, .f = one, .desc.b.factor = &(double){0}}, SLV_BAD_INPUT,
                       "b must be above 0");
}

static double half_wave(const double x[3])
{
    return cos(PI * x[0]);
}

static void a_solve_fails_when_progress_stops(void)
{
    slv_runtime *rt = start("");
    equation it = {{.cells = {32, 8}}, .f = half_wave, .desc.a.value = 1e-18};
    for (int side = 0; side < 4; side++)
        it.walls[side].kind = SLV_NEUMANN;
    pose(rt, &it);
    slv_run_once(it.graph);
    assert_failure(rt, SLV_BAD_INPUT, "stopped falling", "a is tiny");
    assert_in_range(slv_solver_result(it.solver).iterations, 1, 100);
    finish(rt);
}

#define assert_refused(phrase, ...)                                      \
    assert_null(slv_graph_solve(graph, &(slv_solve_desc){__VA_ARGS__})); \
    assert_failure(rt, SLV_BAD_INPUT, phrase)

static void a_bad_descriptor_is_refused(void)
{
    slv_runtime *rt = start("");
    slv_graph *graph = slv_graph_create(rt, "step");
    slv_grid *grid = GRID(rt, .cells = {8, 1});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *nodes = VARIABLE(grid, "nodes", SLV_NODE);
    const slv_use f = slv_reads_old(VARIABLE(grid, "f"), 0);
    assert_refused("solution", .rhs = f);
    assert_refused("wall x- of \"u\"", u, .rhs = f);
    WALL(u, SLV_EVERY_WALL, SLV_DIRICHLET);
    WALL(nodes, SLV_EVERY_WALL, SLV_DIRICHLET);
    assert_refused("right-hand side", .solution = u);
    assert_refused("slv_reads_old", u, .rhs = slv_reads_new(u, 0));
    assert_refused("b, \"nodes\"", u, f, .b.field = slv_reads_old(nodes, 0));
    assert_refused("a is -1", u, f, .a.value = -1);
    assert_refused(".factor", u, f, .a = {.value = 2, .scalar = slv_dt(rt)});
    assert_refused("b is -1", u, f, .b.factor = &(double){-1});
    assert_refused("tolerance is 1e-20", u, f, .tolerance = 1e-20);
    assert_refused("along y", nodes, .rhs = slv_reads_old(nodes, 0));
    assert_refused("cell or node", VARIABLE(grid, "faces", SLV_FACE_X), .rhs = f);
    assert_true(isnan(slv_solver_result(NULL).residual));
    finish(rt);
}

SUITE(stages) = {
    TEST(the_last_solution_is_the_guess, 2, BOTH),
    TEST(no_source_gives_zero, 1, BOTH),
    TEST(a_solution_may_decay_for_ever, 1, BOTH),
    TEST(a_guess_may_dwarf_the_solution, 1, BOTH),
    TEST(a_step_may_hold_many_solves, 1, BOTH),
    TEST(implicit_steps_damp_a_mode, 2, BOTH),
    TEST(implicit_steps_damp_a_mode, 1, GPU),
    TEST(a_small_change_to_a_large_background_is_kept, 1, BOTH),
    TEST(a_factor_of_zero_is_zero, 1, BOTH),
    TEST(a_wall_kernel_counts_as_its_kind, 1, BOTH),
    TEST(any_layout_gives_the_same_bits, 3, CPU | HYBRID),
    TEST(any_layout_gives_the_same_bits, 1, GPU),
    TEST(the_host_waits_for_no_iteration, 1, GPU),
    TEST(a_bad_problem_is_a_failure, 2, CPU),
    TEST(a_bad_problem_is_a_failure, 1, GPU),
    TEST(a_solve_fails_when_progress_stops, 1, BOTH),
    TEST(a_bad_descriptor_is_refused, 1, CPU),
    {0},
};
