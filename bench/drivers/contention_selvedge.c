/* The contention problem on one patch, so that any zone reaches any other. A part is a row. */
#include "common/contention.h"
#include "drivers/driver.h"

/* Enough for --scatter auto to have tried every strategy. */
enum {
    WARM_STEPS = 18
};

extern const slv_kernel deposit_from_zone;

static slv_status empty_zones(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) = 0;
    return SLV_OK;
}

static void run(const bench_case *given)
{
    const contention problem = contention_of(given);
    slv_runtime *rt = driver_start(given);
    slv_grid *grid = slv_grid_create(
        rt, &(slv_grid_desc){.cells = {ZONES_PER_PART, problem.parts}, .patches = {1, 1}});
    slv_var *zones = slv_var_create(grid, &(slv_var_desc){.name = "zones"});
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(
        init,
        &(slv_task_desc){.name = "empty", .function = empty_zones, .uses = {slv_computes(zones)}});
    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_add(step,
                  &(slv_task_desc){
                      .kernel = &deposit_from_zone,
                      .uses = {slv_scatters(zones, 0), slv_constant(&problem, sizeof problem)},
                      .region = slv_in_box((slv_box){.hi = {problem.sources, problem.parts}}),
                  });

    slv_run(step, &(slv_run_desc){.init = init, .max_steps = WARM_STEPS}, NULL);
    bench_result result = driver_measure(rt, given, NULL, step);
    result.steps += WARM_STEPS;
    slv_var_stats stats = {0};
    slv_var_measure(zones, &stats);
    result.answer = contention_steps(stats.sum);
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
