/* The heat equation of examples/heat, with its tasks in Fortran. */
#include <inttypes.h>
#include <selvedge/selvedge.h>
#include <stdio.h>

slv_patch_function warm_up, diffuse; /* in tasks.f90 */

int main(int argc, char **argv)
{
    const int n = 32;
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv});
    slv_grid *grid = slv_grid_create(rt, &(slv_grid_desc){.cells = {n, n, n}});
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u"});
    slv_var_set_wall(u, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_DIRICHLET, .value = 0});
    slv_scalar *peak =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "peak", .reduction = SLV_REDUCE_MAX});

    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(
        init, &(slv_task_desc){.name = "warm_up", .function = warm_up, .uses = {slv_computes(u)}});

    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_add(step, &(slv_task_desc){.name = "diffuse",
                                         .function = diffuse,
                                         .any_box = true,
                                         .repeatable = true,
                                         .uses = {slv_reads_old(u, 1), slv_reads_scalar(slv_dt(rt)),
                                                  slv_computes(u), slv_reduces(peak)}});

    const slv_run_desc run = {
        .init = init, .end_time = 0.02, .dt = {.value = 0.125 / (n * n), .land_on_end = true}};
    slv_var_stats stats = {0};
    if (!slv_run(step, &run, NULL) && !slv_var_measure(u, &stats) &&
        slv_runtime_describe(rt).rank == 0)
        printf("peak %.8f, checksum %016" PRIx64 "\n", slv_scalar_get(peak), stats.checksum);
    return slv_finish(rt);
}
