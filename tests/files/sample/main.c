/* The model as a program of its own, for tests that kill it or read its files from Python. */
#include "sample/kernels.h"
#include "sample/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    slv_grid_desc grid = {
        .cells = {13, 7, 5}, .patch = {4, 3, 2}, .lower = {-1, 2, 3}, .upper = {1, 5, 7}};
    int64_t steps = 10;
    int64_t dimensions = 3;
    int64_t levels = 1;
    int64_t ratio = 2;
    slv_adapt_desc adapt = {0};
    bool periodic = false;
    bool nodes_only = false;
    bool places = false;
    const slv_flag flags[] = {
        {"steps", "N", "steps to make", .integer = &steps, .min = 1},
        {"cells", "N[,N,N]", "cells on each axis", .triple = grid.cells, .min = 1},
        {"patch", "N[,N,N]", "cells per patch", .triple = grid.patch, .min = 1},
        {"dimensions", "N", "axes to keep", .integer = &dimensions, .min = 1, .max = 3},
        {"levels", "N", "levels of refinement", .integer = &levels, .min = 1, .max = 4},
        {"ratio", "N", "of each level to the one before", .integer = &ratio, .min = 2, .max = 4},
        {"axis-ratios", "N,N,N", "of level 1", .triple = adapt.axis_ratios[0], .min = 1},
        {"periodic", NULL, "no walls", .on = &periodic},
        {"nodes-only", NULL, "write only the potential", .on = &nodes_only},
        {"places", NULL, "add a variable on nodes that tells where they are", .on = &places},
        {0},
    };
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv, .flags = flags});
    const bool speaks = slv_runtime_describe(rt).rank == 0;
    printf("process %ld\n", (long)getpid());
    fflush(stdout);
    for (int axis = 0; axis < 3; axis++) {
        grid.periodic[axis] = periodic && axis < dimensions;
        if (axis >= dimensions)
            grid.lower[axis] = grid.upper[axis] = grid.cells[axis] = grid.patch[axis] = 0;
    }

    model problem;
    adapt.levels = (int)levels;
    adapt.ratios[0] = (int)ratio;
    model_declare_on_levels(&problem, rt, &grid, adapt);
    if (places) {
        slv_var *place =
            slv_var_create(problem.grid, &(slv_var_desc){"place", SLV_NODE, .components = 3});
        slv_graph_add(problem.run.init,
                      &(slv_task_desc){.kernel = &label_places, .uses = {slv_computes(place)}});
    }
    problem.run.max_steps = steps;
    problem.run.show_progress = true;
    problem.run.files.fields[0] = nodes_only ? problem.vars[POTENTIAL] : NULL;
    slv_run_result result;
    slv_run(problem.step, &problem.run, &result);
    const uint64_t digest = model_digest(&problem);
    if (speaks)
        printf("digest %" PRIu64 "\n", digest);
    return slv_finish(rt);
}
