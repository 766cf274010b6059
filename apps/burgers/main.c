/* The burgers app: its flags, and the choice of its problem. */
#include "burgers/burgers.h"

static const char usage[] =
    "Runs a Uintah input file whose component is burger. Without a file, solves\n"
    "\n"
    "    du/dt + (d/dx + d/dy + d/dz) u^2/2 = viscosity laplacian(u)   in the unit cube\n"
    "\n"
    "on 64^3 cells. The start and the walls come from the exact solution, a travelling front:\n"
    "\n"
    "    u = 1 / (1 + exp((x + y + z - 1 - 1.5 t) / (2 viscosity)))";

int main(int argc, char **argv)
{
    burgers_flags flags = {0};
    const app_desc desc = {
        .name = "burgers",
        .usage = usage,
        .default_cells = 64,
        .flags = {
            {"end-time", "T", "the simulated time to reach (0.5)", .real = &flags.end_time,
             .positive = true},
            {"cfl", "X", "the CFL number, at most 1 (0.5)", .real = &flags.cfl, .max = 1,
             .positive = true},
            {"viscosity", "X", "sets the width of the front (0.02)", .real = &flags.viscosity,
             .max = 1000, .positive = true},
            {"initial", "FILE:FIELD", "start from a field of an output file, or an HDF5 dataset",
             .text = &flags.initial, .reads_file = true},
            LEVEL_FLAGS(flags.levels, "refine where u changes by more than X in a cell (0.01)"),
        }};

    app_state app;
    if (app_start(&app, argc, argv, &desc)) {
        if (app.input)
            solve_uintah_problem(&app, &flags);
        else
            solve_front_problem(&app, &flags);
    }
    return app_finish(&app);
}
