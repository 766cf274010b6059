/* Jacobi on Selvedge, with a task for each variable. The variants are:
 *
 *     kernel      the default
 *     function    a patch function, on the CPU or the GPU
 *     replayable  the same, which the GPU may record
 *     merged      the same, which also accepts any box
 *     mixed       kernels, of which the first variable's must stay on the CPU
 */
#include <stdio.h>

#include "common/relax_box.h"
#include "drivers/driver.h"

extern const slv_kernel start, relax;

enum {
    OLD,
    NEXT,
    RESIDUAL
};

static slv_status find_sweep(const slv_patch *patch, box_sweep *found)
{
    const slv_view *views = patch->views;
    const slv_strides strides = views[OLD].strides;
    const int *lo = patch->box.lo;
    const int *hi = patch->box.hi;
    *found = (box_sweep){.u = &SLV_ELEMENT(double, views[OLD], lo[0], lo[1], lo[2]),
                         .next = &SLV_ELEMENT(double, views[NEXT], lo[0], lo[1], lo[2]),
                         .row = strides.row,
                         .plane = strides.plane,
                         .size = {hi[0] - lo[0], hi[1] - lo[1], hi[2] - lo[2]}};
    if (strides.row != views[NEXT].strides.row || strides.plane != views[NEXT].strides.plane)
        return slv_patch_fail(patch, "the old and the new version have different strides");
    return SLV_OK;
}

static slv_status relax_patch(const slv_patch *patch)
{
    box_sweep box;
    const slv_status status = find_sweep(patch, &box);
    if (status == SLV_OK)
        SLV_VALUE(double, patch->views[RESIDUAL]) = relax_box(&box);
    return status;
}

#ifdef BENCH_HAS_CUDA
static slv_status relax_patch_on_gpu(const slv_patch *patch)
{
    box_sweep box;
    const slv_status status = find_sweep(patch, &box);
    if (status == SLV_OK)
        relax_box_on_gpu(&box, patch->views[RESIDUAL].data, patch->stream);
    return status;
}
#endif

static slv_task_desc choose_body(const bench_case *given)
{
    if (bench_is(given, "") || bench_is(given, "kernel") || bench_is(given, "mixed"))
        return (slv_task_desc){.kernel = &relax};
    slv_task_desc task = {.function = relax_patch, .any_box = bench_is(given, "merged")};
    const bool replayable = task.any_box || bench_is(given, "replayable");
    if (!replayable && !bench_is(given, "function"))
        bench_die("the variants are kernel, function, replayable, merged and mixed, not \"%s\"",
                  given->variant);
#ifdef BENCH_HAS_CUDA
    task.gpu_function = relax_patch_on_gpu;
    task.replayable = replayable;
#endif
    return task;
}

static void run(const bench_case *given)
{
    slv_runtime *rt = driver_start(given);
    slv_grid *grid = driver_cube(rt, given);
    slv_scalar *residual =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "residual", .reduction = SLV_REDUCE_SUM});
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *step = slv_graph_create(rt, "step");

    for (int variable = 0; variable < given->variables; variable++) {
        char name[32];
        (void)snprintf(name, sizeof name, "u%d", variable);
        slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = name, .centering = SLV_NODE});
        const slv_use cells = slv_constant(&given->cells, sizeof given->cells);
        const slv_use number = slv_constant(&variable, sizeof variable);
        slv_graph_add(init,
                      &(slv_task_desc){.kernel = &start, .uses = {slv_computes(u), cells, number}});

        slv_task_desc sweep = choose_body(given);
        (void)snprintf(name, sizeof name, "relax u%d", variable);
        sweep.name = name;
        sweep.uses[OLD] = slv_reads_old(u, 1);
        sweep.uses[NEXT] = slv_computes(u);
        sweep.uses[RESIDUAL] = slv_reduces(residual);
        sweep.region = slv_interior(1);
        sweep.cpu_only = variable == 0 && bench_is(given, "mixed");
        slv_graph_add(step, &sweep);
    }

    bench_result result = driver_measure(rt, given, init, step);
    result.answer = slv_scalar_get(residual);
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
