/* A square plate that is heated along one edge, in implicit time steps. */
#include <selvedge/selvedge.h>
#include <stdio.h>

extern const slv_kernel hot_edge, relax, copy;

static slv_status start_cold(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) = 0;
    return SLV_OK;
}

static slv_graph *implicit_step(slv_runtime *rt, slv_grid *grid, slv_var *u)
{
    slv_var *before = slv_var_create(grid, &(slv_var_desc){.name = "before"});
    slv_scalar *change =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "change", .reduction = SLV_REDUCE_MAX});

    slv_graph *sweep = slv_graph_create(rt, "sweep");
    slv_graph_add(sweep, &(slv_task_desc){.kernel = &relax,
                                          .uses = {slv_reads_old(u, 1), slv_reads_old(before, 0),
                                                   slv_reads_scalar(slv_dt(rt)), slv_computes(u),
                                                   slv_reduces(change)}});

    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_add(step, &(slv_task_desc){.kernel = &copy,
                                         .uses = {slv_reads_old(u, 0), slv_computes(before)}});
    slv_graph_repeat(step, sweep, &(slv_repeat_desc){.until = change, .below = 1e-8});
    return step;
}

int main(int argc, char **argv)
{
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv});
    slv_grid *grid = slv_grid_create(rt, &(slv_grid_desc){.cells = {32, 32}, .patch = {8, 8}});
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u"});
    slv_var_set_wall(u, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_DIRICHLET, .value = 0});
    slv_var_set_wall(u, SLV_X_LOW, &(slv_wall_desc){.kind = SLV_WALL_KERNEL, .kernel = &hot_edge});

    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(
        init,
        &(slv_task_desc){.name = "start_cold", .function = start_cold, .uses = {slv_computes(u)}});
    slv_run(implicit_step(rt, grid, u),
            &(slv_run_desc){.init = init, .max_steps = 50, .dt = {.value = 0.01}}, NULL);

    slv_var_stats stats;
    if (slv_var_measure(u, &stats) == SLV_OK && slv_runtime_describe(rt).rank == 0)
        printf("mean temperature %.3f\n", stats.sum / (double)stats.count);
    return slv_finish(rt);
}
