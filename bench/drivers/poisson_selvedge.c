/* One multigrid solve from a zero guess. Its `steps` are the iterations. The variants are:
 *
 *     first   the default: declaring, compiling and allocating count too
 *     later   the fastest of a few more solves
 *     varying the same as `later`, with b in a variable
 */
#include <math.h>

#include "common/poisson.h"
#include "drivers/driver.h"

enum {
    LATER_SOLVES = 3
};

static slv_status set_source(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) = poisson_source(i, j, k);
    return SLV_OK;
}

extern const slv_kernel set_to;

static slv_graph *graph_that_sets(slv_runtime *rt, slv_var *var, double value)
{
    slv_graph *graph = slv_graph_create(rt, "set");
    slv_graph_add(
        graph, &(slv_task_desc){.kernel = &set_to,
                                .uses = {slv_constant(&value, sizeof value), slv_computes(var)}});
    return graph;
}

static bench_result solve_from_scratch(const bench_case *given)
{
    const bool varying = bench_is(given, "varying");
    const bool later = varying || bench_is(given, "later");
    if (!later && !bench_is(given, "") && !bench_is(given, "first"))
        bench_die("the variants are first, later and varying, not \"%s\"", given->variant);

    slv_runtime *rt = driver_start(given);
    slv_grid *grid = driver_cube(rt, given);
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u", .centering = SLV_NODE});
    slv_var *f = slv_var_create(grid, &(slv_var_desc){.name = "f", .centering = SLV_NODE});
    slv_var_set_wall(u, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_DIRICHLET});
    slv_solve_desc desc = {
        .solution = u, .rhs = slv_reads_old(f, 0), .tolerance = POISSON_TOLERANCE};

    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(
        init, &(slv_task_desc){.function = set_source, .uses = {slv_computes(f)}, .any_box = true});
    slv_graph *clear = graph_that_sets(rt, u, 0);
    slv_run_once(init);
    slv_run_once(clear);
    if (varying) {
        slv_var *b = slv_var_create(grid, &(slv_var_desc){.name = "b", .centering = SLV_NODE});
        slv_run_once(graph_that_sets(rt, b, 1));
        desc.b.field = slv_reads_old(b, 0);
    }

    double start = ranks_start_clock();
    slv_graph *solve = slv_graph_create(rt, "solve");
    const slv_solver *solver = slv_graph_solve(solve, &desc);
    slv_run_once(solve);
    bench_result result = {.seconds_per_step = ranks_max(bench_now() - start)};
    for (int n = 0; later && n < LATER_SOLVES; n++) {
        slv_run_once(clear);
        start = ranks_start_clock();
        slv_run_once(solve);
        result.seconds_per_step = fmin(result.seconds_per_step, ranks_max(bench_now() - start));
    }

    const slv_solve_result solved = slv_solver_result(solver);
    slv_var_stats stats = {0};
    if (slv_var_measure(u, &stats) == SLV_OK && solved.residual > POISSON_TOLERANCE)
        bench_die("the residual is %g", solved.residual);
    result.steps = solved.iterations;
    result.answer = stats.max;
    if (slv_finish(rt) != 0)
        bench_die("the solve failed");
    return result;
}

static void run(const bench_case *given)
{
    poisson_report_fastest(given, solve_from_scratch);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
