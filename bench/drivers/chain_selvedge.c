/* A step of `work` Jacobi sweeps, which hand their results on in temporaries. It needs a reduction
 * of the step before, so only the sweeps of one step can share tiles. Each counts as a step. */
#include <stdio.h>

#include "drivers/driver.h"

extern const slv_kernel start_wave, early_sweep, relax, carry_over;

static void add_sweeps(slv_graph *step, slv_grid *grid, slv_var *u, slv_scalar *residual, int count)
{
    slv_use input = slv_reads_old(u, 1);
    for (int sweep = 1; sweep < count; sweep++) {
        char name[32];
        (void)snprintf(name, sizeof name, "u%d", sweep);
        slv_var *next = slv_var_create(
            grid, &(slv_var_desc){.name = name, .centering = SLV_NODE, .temporary = true});
        slv_graph_add(step, &(slv_task_desc){.kernel = &early_sweep,
                                             .uses = {input, slv_computes(next)},
                                             .region = slv_interior(1)});
        input = slv_reads_new(next, 1);
    }
    slv_graph_add(step, &(slv_task_desc){.kernel = &relax,
                                         .uses = {input, slv_computes(u), slv_reduces(residual)},
                                         .region = slv_interior(1)});
}

static void run(const bench_case *given)
{
    const int sweeps = given->work ? given->work : 1;
    slv_runtime *rt = driver_start(given);
    slv_grid *grid = driver_cube(rt, given);
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u", .centering = SLV_NODE});
    slv_scalar *residual =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "residual", .reduction = SLV_REDUCE_SUM});
    slv_scalar *carried =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "carried", .reduction = SLV_REDUCE_MAX});

    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(init,
                  &(slv_task_desc){
                      .kernel = &start_wave,
                      .uses = {slv_computes(u), slv_constant(&given->cells, sizeof given->cells)}});
    slv_graph *step = slv_graph_create(rt, "step");
    add_sweeps(step, grid, u, residual, sweeps);
    slv_graph_add(step,
                  &(slv_task_desc){.kernel = &carry_over,
                                   .uses = {slv_reads_new(u, 0), slv_reads_old_scalar(carried),
                                            slv_reduces(carried)},
                                   .region = slv_in_box((slv_box){.hi = {1, 1, 1}})});

    bench_result result = driver_measure(rt, given, init, step);
    result.seconds_per_step /= sweeps;
    result.steps *= sweeps;
    result.answer = slv_scalar_get(residual);
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
