/* A composite solve from a zero guess, once the graph is compiled. Its `steps` are the iterations.
 */
#include "common/composite.h"
#include "drivers/driver.h"

static slv_status pose(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k) {
        SLV_ELEMENT(double, patch->views[0], i, j, k) = 0;
        SLV_ELEMENT(double, patch->views[1], i, j, k) =
            composite_source(patch->geometry->spacing[0], i, j, k);
    }
    return SLV_OK;
}

static void refine_middle(slv_grid *grid, int patch)
{
    slv_refined_region regions[COMPOSITE_LEVELS - 1];
    for (int level = 1; level < COMPOSITE_LEVELS; level++) {
        const double lo = 0.5 - ldexp(0.5, -level);
        regions[level - 1] = (slv_refined_region){level, {lo, lo, lo}, {1 - lo, 1 - lo, 1 - lo}};
    }
    slv_grid_adapt(grid, &(slv_adapt_desc){.levels = COMPOSITE_LEVELS,
                                           .patch = patch,
                                           .regions = regions,
                                           .region_count = COMPOSITE_LEVELS - 1});
    for (int level = 1; level < COMPOSITE_LEVELS; level++)
        slv_grid_regrid(grid);
}

static void run(const bench_case *given)
{
    slv_runtime *rt = driver_start(given);
    slv_grid *grid = driver_cube(rt, given);
    refine_middle(grid, given->patch);
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u"});
    slv_var *f = slv_var_create(grid, &(slv_var_desc){.name = "f"});
    slv_var_set_wall(u, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_DIRICHLET});
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(init, &(slv_task_desc){.function = pose,
                                         .uses = {slv_computes(u), slv_computes(f)},
                                         .any_box = true});
    slv_graph *solve = slv_graph_create(rt, "solve");
    const slv_solver *solver = slv_graph_solve(
        solve, &(slv_solve_desc){
                   .solution = u, .rhs = slv_reads_old(f, 0), .tolerance = COMPOSITE_TOLERANCE});

    bench_result result = {.seconds_per_step = HUGE_VAL};
    for (int n = 0; n < COMPOSITE_TRIES; n++) {
        slv_run_once(init);
        const double start = ranks_start_clock();
        slv_run_once(solve);
        result.seconds_per_step = fmin(result.seconds_per_step, ranks_max(bench_now() - start));
    }
    slv_var_stats stats = {0};
    const double cells = given->cells;
    if (slv_var_measure(u, &stats) == SLV_OK &&
        (double)stats.count != cells * cells * cells * (1 + 0.875 * (COMPOSITE_LEVELS - 1)))
        bench_die("the levels are not those of the problem; the patch must divide half the cells");
    result.steps = slv_solver_result(solver).iterations;
    result.answer = stats.max;
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
