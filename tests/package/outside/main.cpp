/* A user's program in C++, built outside the source tree. */
#include "kernels.h"

#include <selvedge/selvedge.h>

int main(int argc, char **argv)
{
    const slv_runtime_desc runtime_desc{.argc = argc, .argv = argv};
    slv_runtime *rt = slv_start(&runtime_desc);
    const slv_grid_desc grid_desc{.cells = {64}, .patch = {8}};
    const slv_var_desc u_desc{.name = "u"};
    slv_var *u = slv_var_create(slv_grid_create(rt, &grid_desc), &u_desc);
    const slv_scalar_desc rounding_desc{.name = "rounding", .reduction = SLV_REDUCE_MAX};
    slv_scalar *rounding = slv_scalar_create(rt, &rounding_desc);

    const double x = NEAR_ONE;
    const slv_task_desc task{
        .kernel = &number,
        .uses = {slv_constant(&x, sizeof x), slv_computes(u), slv_reduces(rounding)}};
    slv_graph *graph = slv_graph_create(rt, "outside");
    slv_graph_add(graph, &task);
    slv_run_once(graph);

    slv_var_stats stats{};
    if (slv_var_measure(u, &stats) == SLV_OK)
        report(stats.sum, slv_scalar_get(rounding));
    return slv_finish(rt);
}
