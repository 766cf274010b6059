/* Incompressible flow in a periodic square. Each step solves for the pressure, starting from that
 * of the step before. */
#include <selvedge/selvedge.h>
#include <stdio.h>

extern const slv_kernel start, predict, converge, project;

int main(int argc, char **argv)
{
    const double side = 6.283185307179586;
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv});
    slv_grid *grid = slv_grid_create(rt, &(slv_grid_desc){.cells = {64, 64},
                                                          .patch = {16, 16},
                                                          .periodic = {true, true},
                                                          .upper = {side, side}});
    slv_var *velocity = slv_var_create(grid, &(slv_var_desc){.name = "velocity", .components = 2});
    slv_var *pressure = slv_var_create(grid, &(slv_var_desc){.name = "pressure"});
    slv_var *guess =
        slv_var_create(grid, &(slv_var_desc){.name = "guess", .components = 2, .temporary = true});
    slv_var *inflow = slv_var_create(grid, &(slv_var_desc){.name = "inflow", .temporary = true});
    const slv_use dt = slv_reads_scalar(slv_dt(rt));

    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(init, &(slv_task_desc){.kernel = &start,
                                         .uses = {slv_computes(velocity), slv_computes(pressure)}});

    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_add(step, &(slv_task_desc){.kernel = &predict,
                                         .uses = {slv_with_corners(slv_reads_old(velocity, 1)), dt,
                                                  slv_computes(guess)}});
    slv_graph_add(step, &(slv_task_desc){.kernel = &converge,
                                         .uses = {slv_reads_new(guess, 1), slv_computes(inflow)}});
    /* -div(dt grad pressure) = inflow, whose mean is 0 but for rounding. */
    slv_solver *solver = slv_graph_solve(step, &(slv_solve_desc){.solution = pressure,
                                                                 .rhs = slv_reads_new(inflow, 0),
                                                                 .b = {.scalar = slv_dt(rt)},
                                                                 .remove_mean = true});
    slv_graph_add(step,
                  &(slv_task_desc){.kernel = &project,
                                   .uses = {slv_reads_new(guess, 0), slv_reads_new(pressure, 1), dt,
                                            slv_computes(velocity)}});
    slv_run(step, &(slv_run_desc){.init = init, .max_steps = 50, .dt = {.value = 0.02}}, NULL);

    slv_var_stats stats;
    if (slv_var_measure(velocity, &stats) == SLV_OK && slv_runtime_describe(rt).rank == 0)
        printf("top speed %.3f; the last solve took %d iterations\n", stats.max,
               (int)slv_solver_result(solver).iterations);
    return slv_finish(rt);
}
