/* A user's program in C, built outside the source tree. */
#include "kernels.h"

#include <selvedge/selvedge.h>

int main(int argc, char **argv)
{
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv});
    slv_grid *grid = slv_grid_create(rt, &(slv_grid_desc){.cells = {64}, .patch = {8}});
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u"});
    slv_scalar *rounding =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "rounding", .reduction = SLV_REDUCE_MAX});

    const double x = NEAR_ONE;
    slv_graph *graph = slv_graph_create(rt, "outside");
    slv_graph_add(graph, &(slv_task_desc){.kernel = &number,
                                          .uses = {slv_constant(&x, sizeof x), slv_computes(u),
                                                   slv_reduces(rounding)}});
    slv_run_once(graph);

    slv_var_stats stats;
    if (slv_var_measure(u, &stats) == SLV_OK)
        report(stats.sum, slv_scalar_get(rounding));
    return slv_finish(rt);
}
