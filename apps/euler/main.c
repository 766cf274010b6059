/* The euler app's flags. */
#include "euler/euler.h"

static const char usage[] =
    "Solves the Euler equations of an ideal gas in the unit cube, on 64^3 cells:\n"
    "\n"
    "    sod     a shock tube along x\n"
    "    sedov   a point explosion in the corner between the low walls\n"
    "    blast   a ball at 100 times the pressure, in a periodic box\n"
    "    sphere  an eighth of a uniform sphere, which falls in under its own gravity\n"
    "    jeans   a wave along x that gravity makes grow, in a periodic box";

int main(int argc, char **argv)
{
    euler_flags flags = {.problem = SOD};
    const app_desc desc = {
        .name = "euler",
        .usage = usage,
        .takes_no_input = true,
        .default_cells = 64,
        .shape_grid = shape_domain,
        .user = &flags,
        .flags = {
            {"problem", "sod|sedov|blast|sphere|jeans", "what to solve (sod)",
             .choice = &flags.problem},
            {"dims", "N", "use the first N axes (3); last axes of one cell are dropped too",
             .integer = &flags.dimensions, .min = 1, .max = 3},
            {"end-time", "T", "the simulated time to reach (0.2; for sedov, 0.4)",
             .real = &flags.end_time, .positive = true},
            {"cfl", "X", "the CFL number, at most 1 (0.8)", .real = &flags.cfl, .max = 1,
             .positive = true},
            {"initial", "FILE:FIELD", "start from a field of an output file, or an HDF5 dataset",
             .text = &flags.initial, .reads_file = true},
            {"tracers", "N", "carry a lattice of tracer particles, with N along each axis",
             .integer = &flags.tracers, .min = 1, .max = 200000},
            LEVEL_FLAGS(flags.levels,
                        "refine at relative jumps above X (by the problem; sod 0.01)"),
        }};

    app_state app;
    if (app_start(&app, argc, argv, &desc))
        solve_problem(&app, &flags);
    return app_finish(&app);
}
