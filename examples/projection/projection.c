/* Incompressible flow in a square: vortices in a periodic one, or a cavity with a moving lid at a
 * Reynolds number of 1,000. Each step solves for the pressure, starting from that of the step
 * before. */
#include <math.h>
#include <selvedge/selvedge.h>
#include <stdio.h>

#include "ghia.h"

extern const slv_kernel start, clear, predict, converge, project;

typedef struct flow {
    slv_runtime *rt;
    slv_grid *grid;
    bool cavity;
    slv_var *velocity[2], *pressure;
} flow;

/* Each level covers a band along the four sides, half as wide as the one before. */
static void refine_sides(slv_grid *grid, int levels, double side)
{
    slv_refined_region bands[4 * SLV_MAX_LEVELS];
    int count = 0;
    for (int level = 1; level < levels; level++) {
        const double width = ldexp(side / 2, -level);
        bands[count++] = (slv_refined_region){level, {0, 0}, {width, side}};
        bands[count++] = (slv_refined_region){level, {0, 0}, {side, width}};
        bands[count++] = (slv_refined_region){level, {side - width, 0}, {side, side}};
        bands[count++] = (slv_refined_region){level, {0, side - width}, {side, side}};
    }
    slv_grid_adapt(grid, &(slv_adapt_desc){.levels = levels,
                                           .patch = 4,
                                           .lock_step = true,
                                           .every = INT64_MAX,
                                           .regions = bands,
                                           .region_count = count});
}

static slv_var *create_component(const flow *it, const char *name, int axis, bool temporary)
{
    slv_var *var =
        slv_var_create(it->grid, &(slv_var_desc){.name = name,
                                                 .centering = axis ? SLV_FACE_Y : SLV_FACE_X,
                                                 .temporary = temporary});
    slv_var_set_wall(var, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_DIRICHLET});
    if (it->cavity && axis == 0)
        slv_var_set_wall(var, SLV_Y_HIGH, &(slv_wall_desc){SLV_DIRICHLET, .value = 1});
    return var;
}

static slv_graph *init_graph(const flow *it)
{
    const double speed = !it->cavity;
    slv_graph *init = slv_graph_create(it->rt, "init");
    slv_graph_add(init, &(slv_task_desc){.kernel = &clear, .uses = {slv_computes(it->pressure)}});
    for (int axis = 0; axis < 2; axis++)
        slv_graph_add(init, &(slv_task_desc){.kernel = &start,
                                             .uses = {slv_constant(&axis, sizeof axis),
                                                      slv_constant(&speed, sizeof speed),
                                                      slv_computes(it->velocity[axis])}});
    return init;
}

static slv_var *add_guess(slv_graph *step, const flow *it, int axis)
{
    const double viscosity = it->cavity ? 0.001 : 0.05;
    slv_var *guess = create_component(it, axis ? "guess of v" : "guess of u", axis, true);
    slv_graph_add(
        step, &(slv_task_desc){.kernel = &predict,
                               .uses = {slv_constant(&axis, sizeof axis),
                                        slv_reads_old(it->velocity[axis], 1),
                                        slv_reads_old(it->velocity[!axis], 0),
                                        slv_constant(&viscosity, sizeof viscosity),
                                        slv_reads_scalar(slv_dt(it->rt)), slv_computes(guess)}});
    /* A cell beside a finer level must see what that level lets through their face. */
    for (int level = slv_grid_describe(it->grid).levels - 1; level > 0; level--)
        slv_graph_transfer(step, &(slv_transfer_desc){.kind = SLV_AVERAGE_DOWN,
                                                      .level = level,
                                                      .from = {slv_reads_new(guess, 0)},
                                                      .to = guess});
    return guess;
}

static slv_solver *add_step(slv_graph *step, const flow *it)
{
    slv_var *guess[2];
    for (int axis = 0; axis < 2; axis++)
        guess[axis] = add_guess(step, it, axis);
    slv_var *inflow =
        slv_var_create(it->grid, &(slv_var_desc){.name = "inflow", .temporary = true});
    slv_graph_add(step,
                  &(slv_task_desc){.kernel = &converge,
                                   .uses = {slv_reads_new(guess[0], 0), slv_reads_new(guess[1], 0),
                                            slv_computes(inflow)}});

    /* -div(dt grad pressure) = inflow, whose mean is 0 but for rounding. */
    slv_solver *solver = slv_graph_solve(step, &(slv_solve_desc){.solution = it->pressure,
                                                                 .rhs = slv_reads_new(inflow, 0),
                                                                 .b = {.scalar = slv_dt(it->rt)},
                                                                 .remove_mean = true,
                                                                 .tolerance = 1e-4});
    for (int axis = 0; axis < 2; axis++)
        slv_graph_add(step,
                      &(slv_task_desc){
                          .kernel = &project,
                          .uses = {slv_constant(&axis, sizeof axis), slv_reads_new(guess[axis], 0),
                                   slv_reads_new(it->pressure, 0), slv_reads_scalar(slv_dt(it->rt)),
                                   slv_computes(it->velocity[axis])}});
    return solver;
}

int main(int argc, char **argv)
{
    flow it = {0};
    int64_t cells = 64;
    int64_t levels = 1;
    const slv_flag flags[] = {
        {"cavity", NULL, "the cavity, in place of the vortices", .on = &it.cavity},
        {"cells", "N", "cells along a side (64)", .integer = &cells, .min = 8, .max = 4096},
        {"levels", "N", "levels of refinement, the base grid included (1)", .integer = &levels,
         .min = 1, .max = 5},
        {0}};
    it.rt = slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv, .flags = flags});
    const double side = it.cavity ? 1 : 6.283185307179586;
    it.grid = slv_grid_create(it.rt, &(slv_grid_desc){.cells = {(int)cells, (int)cells},
                                                      .patch = {16, 16},
                                                      .periodic = {!it.cavity, !it.cavity},
                                                      .upper = {side, side}});
    refine_sides(it.grid, (int)levels, side);
    it.velocity[0] = create_component(&it, "u", 0, false);
    it.velocity[1] = create_component(&it, "v", 1, false);
    it.pressure = slv_var_create(it.grid, &(slv_var_desc){.name = "pressure"});
    slv_var_set_wall(it.pressure, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_NEUMANN});

    slv_graph *step = slv_graph_create(it.rt, "step");
    const slv_solver *solver = add_step(step, &it);
    const double h = ldexp(side / (double)cells, 1 - (int)levels);
    const double dt = it.cavity ? fmin(h / 2, 200 * h * h) : fmin(0.02, 4 * h * h);
    slv_run(step,
            &(slv_run_desc){.init = init_graph(&it),
                            .end_time = it.cavity ? 40 : 1,
                            .dt = {.value = dt, .land_on_end = true}},
            NULL);

    slv_var_stats stats = {0};
    slv_var_measure(it.velocity[0], &stats);
    const double result = it.cavity ? distance_from_ghia(it.velocity) : stats.max;
    if (!slv_failure(it.rt) && slv_runtime_describe(it.rt).rank == 0)
        printf("%s %.3f; the last solve took %d iterations\n",
               it.cavity ? "distance from Ghia's table" : "top speed", result,
               (int)slv_solver_result(solver).iterations);
    return slv_finish(it.rt);
}
