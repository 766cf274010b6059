#include "poisson/poisson.h"

static const char usage[] =
    "usage: [mpirun -n N] poisson [input.ups] [flags]\n"
    "\n"
    "Runs a Uintah input file whose component is poisson1 or poisson2. Without a file, solves\n"
    "\n"
    "    -laplacian(phi) = f   in the unit cube, with phi = 0 on the walls,\n"
    "\n"
    "on 48^3 cells. The source f is such that phi = (x - x^4) (y - y^4) (z - z^4).";

int main(int argc, char **argv)
{
    poisson_flags flags = {.solver = SOLVER_JACOBI, .tolerance = -1};
    const app_desc desc = {
        .name = "poisson",
        .usage = usage,
        .default_cells = 48,
        .default_patch = 12, /* four on an axis, which two ranks share evenly */
        .flags = {
            {"solver", "jacobi", "the method", .choice = &flags.solver},
            {"tolerance", "X", "the relative residual to reach (1e-8); for poisson2, maxresidual",
             .real = &flags.tolerance},
            {"max-iterations", "N", "fail if a solve needs more (1000000)",
             .integer = &flags.max_iterations, .min = 1},
        }};

    app_state app;
    if (app_start(&app, argc, argv, &desc)) {
        summary_setting_word(app.summary, "solver", "jacobi");
        if (app.input)
            solve_uintah_problem(&app, &flags);
        else
            solve_source_problem(&app, &flags);
    }
    return app_finish(&app);
}
