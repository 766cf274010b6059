/* The poisson app: its flags, and the choice of its problem. */
#include "poisson/poisson.h"

static const char usage[] =
    "Runs a Uintah input file whose component is poisson1 or poisson2. Without a file, solves\n"
    "\n"
    "    -laplacian(phi) = f   in the unit cube, with phi = 0 on the walls,\n"
    "\n"
    "on 48^3 cells. The source f is such that phi = (x - x^4) (y - y^4) (z - z^4).\n"
    "--rhs and --bc replace the source and the walls, as in\n"
    "\n"
    "    --cells 64 --rhs data.h5:f --bc x-=neumann:0 --bc x+=dirichlet:1 --bc y=periodic";

int main(int argc, char **argv)
{
    poisson_flags flags = {.solver = SOLVER_NOT_GIVEN, .tolerance = -1, .centering = -1};
    const app_desc desc = {
        .name = "poisson",
        .usage = usage,
        .default_cells = 48,
        .default_patch = 12, /* four on an axis, which two ranks share evenly */
        .shape_grid = read_walls,
        .user = &flags,
        .flags = {
            {"solver", "jacobi|cg|multigrid", "the method (multigrid; with a file, jacobi)",
             .choice = &flags.solver},
            {"tolerance", "X", "the relative residual to reach (1e-8); for poisson2, maxresidual",
             .real = &flags.tolerance},
            {"max-iterations", "N", "fail if a solve needs more (10000; for jacobi, 1000000)",
             .integer = &flags.max_iterations, .min = 1},
            {"rhs", "FILE:FIELD", "f, from an HDF5 file; or the word random", .text = &flags.rhs,
             .reads_file = true},
            {"bc", "WALL=KIND[:X]", "x- to z+, x, y, z or all; dirichlet, neumann or periodic",
             .text = flags.bc, .repeats = MOST_WALL_FLAGS},
            {"centering", "cell|node", "where phi and f lie (node)", .choice = &flags.centering},
            {"remove-mean", NULL, "with no Dirichlet wall, shift f so that there is a solution",
             .on = &flags.remove_mean},
        }};

    app_state app;
    if (app_start(&app, argc, argv, &desc)) {
        if (app.input)
            solve_uintah_problem(&app, &flags);
        else
            solve_source_problem(&app, &flags);
    }
    return app_finish(&app);
}
