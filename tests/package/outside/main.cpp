/* A user's program in C++, built outside the source tree. */
#include "kernels.h"

#include <selvedge/selvedge.h>

extern "C" const slv_kernel count_odd;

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
    const slv_scalar_desc odd_desc{.name = "odd", .reduction = SLV_REDUCE_SUM};
    slv_scalar *odd = slv_scalar_create(rt, &odd_desc);
    const slv_task_desc on_host{.kernel = &count_odd,
                                .uses = {slv_reads_new(u, 0), slv_reduces(odd)}};
    slv_graph_add(graph, &on_host);
    slv_run_once(graph);

    slv_var_stats stats{};
    if (slv_var_measure(u, &stats) == SLV_OK && slv_scalar_get(odd) == 32)
        report(stats.sum, slv_scalar_get(rounding));
    return slv_finish(rt);
}
