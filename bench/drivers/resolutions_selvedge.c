/* What multigrid asks of the runtime: transfers between two grids, and chains of tiny sweeps. */
#include <stdio.h>

#include "drivers/driver.h"

enum {
    CHAIN = 16,
    PASSES = 8
};

extern const slv_kernel set_to_one, smooth, average_down, add_parent, add_trilinear;

static slv_var *create_variable(slv_grid *grid, const char *name, bool temporary)
{
    slv_var *var = slv_var_create(grid, &(slv_var_desc){.name = name, .temporary = temporary});
    slv_var_set_wall(var, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_ZERO_GHOSTS});
    return var;
}

static void add(slv_graph *graph, const slv_kernel *kernel, slv_use first, slv_use second)
{
    slv_graph_add(graph, &(slv_task_desc){.kernel = kernel, .uses = {first, second}});
}

/* Each sweep reads the ghosts of the one before. */
static void add_chain(slv_graph *graph, slv_grid *grid, slv_var *u, int sweeps)
{
    slv_use input = slv_reads_new(u, 1);
    for (int n = 1; n < sweeps; n++) {
        char name[24];
        snprintf(name, sizeof name, "link %d", n);
        slv_var *link = create_variable(grid, name, true);
        add(graph, &smooth, input, slv_computes(link));
        input = slv_reads_new(link, 1);
    }
    add(graph, &add_parent, slv_with_ghosts(input, 0, 0, 0), slv_modifies(u));
}

static void run(const bench_case *given)
{
    slv_runtime *rt = driver_start(given);
    slv_grid *grid = driver_cube(rt, given);
    slv_grid *half = slv_grid_create_coarser(grid, (int[]){2, 2, 2});
    slv_var *fine = create_variable(grid, "fine", false);
    slv_var *coarse = create_variable(half, "coarse", false);
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *step = slv_graph_create(rt, "step");
    add(init, &set_to_one, slv_computes(fine), (slv_use){0});
    add(init, &set_to_one, slv_computes(coarse), (slv_use){0});
    if (bench_is(given, "sweep")) {
        add(step, &smooth, slv_reads_old(fine, 1), slv_computes(fine));
    } else if (bench_is(given, "average")) {
        add(step, &average_down, slv_reads_old(fine, 0), slv_computes(coarse));
    } else if (bench_is(given, "constant")) {
        add(step, &add_parent, slv_reads_old(coarse, 0), slv_modifies(fine));
    } else if (bench_is(given, "trilinear")) {
        add(step, &add_trilinear, slv_with_corners(slv_reads_old(coarse, 1)), slv_modifies(fine));
    } else if (bench_is(given, "chain")) {
        add(step, &set_to_one, slv_computes(coarse), (slv_use){0});
        add_chain(step, half, coarse, CHAIN * PASSES);
    } else if (bench_is(given, "loop")) {
        slv_graph *pass = slv_graph_create(rt, "pass");
        add_chain(pass, half, coarse, CHAIN);
        add(step, &set_to_one, slv_computes(coarse), (slv_use){0});
        slv_graph_repeat(step, pass, &(slv_repeat_desc){.max_passes = PASSES});
    } else {
        bench_die(
            "the variants are sweep, average, constant, trilinear, chain and loop, not \"%s\"",
            given->variant);
    }
    const bench_result result = driver_measure(rt, given, init, step);
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
