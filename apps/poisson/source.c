/* The built-in problem, which has a source term and an exact solution. A step is a Jacobi sweep. */
#include <inttypes.h>
#include <math.h>

#include "common/grid.h"
#include "poisson/kernels.h"
#include "poisson/poisson.h"

static jacobi_weights weights_for(const slv_grid *grid)
{
    const slv_grid_info info = slv_grid_describe(grid);
    double diagonal = 0;
    for (int axis = 0; axis < 3; axis++)
        diagonal += 2 / (info.spacing[axis] * info.spacing[axis]);

    jacobi_weights weights = {.source = 1 / diagonal};
    for (int axis = 0; axis < 3; axis++)
        weights.neighbour[axis] = 1 / (diagonal * info.spacing[axis] * info.spacing[axis]);
    return weights;
}

static double distance_from_exact(slv_runtime *rt, slv_var *phi)
{
    slv_scalar *error =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "error", .reduction = SLV_REDUCE_MAX});
    slv_graph *compare = slv_graph_create(rt, "compare");
    slv_graph_add(compare, &(slv_task_desc){.kernel = &measure_error,
                                            .uses = {slv_reads_old(phi, 0), slv_reduces(error)}});
    slv_run_once(compare);
    return slv_scalar_get(error);
}

/* `residual` is a sum of squares, and was `first_residual` for the zero guess. */
static void iterate(app_state *app, const poisson_flags *flags, slv_graph *step, slv_var *phi,
                    slv_scalar *residual, double first_residual)
{
    const int64_t steps = app->flags.steps;
    const double tolerance = flags->tolerance >= 0 ? flags->tolerance : DEFAULT_TOLERANCE;
    int64_t limit = flags->max_iterations;
    if (!limit)
        limit = steps ? steps : DEFAULT_MAX_ITERATIONS;

    slv_run_desc run = {.max_steps = steps && steps < limit ? steps : limit, .files.fields = {phi}};
    if (!steps || flags->tolerance >= 0) {
        run.until = residual;
        run.below = tolerance * tolerance * first_residual;
    }
    summary_setting(app->summary, "tolerance", run.until ? tolerance : 0);
    summary_setting_count(app->summary, "max_iterations", limit);
    if (!app_run(app, step, run))
        return;

    const double relative = sqrt(slv_scalar_get(residual) / first_residual);
    app->iterations = app->result.steps;
    if (app->result.stop_reason == SLV_STOP_MAX_STEPS && app->iterations != steps)
        slv_fail(app->rt, SLV_NOT_CONVERGED,
                 "not converged in %" PRId64 " iterations (--max-iterations): the relative "
                 "residual is %g, and the tolerance %g",
                 limit, relative, tolerance);
    summary_result_count(app->summary, "iterations", app->iterations);
    summary_result(app->summary, "residual", relative);
}

void solve_source_problem(app_state *app, const poisson_flags *flags)
{
    slv_runtime *rt = app->rt;
    app_require_interior(app);
    const jacobi_weights weights = weights_for(app->grid);

    slv_var *phi = slv_var_create(app->grid, &(slv_var_desc){.name = "phi", .centering = SLV_NODE});
    slv_var *source =
        slv_var_create(app->grid, &(slv_var_desc){.name = "source", .centering = SLV_NODE});
    slv_var_set_wall(phi, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_DIRICHLET, .value = 0});
    slv_scalar *residual =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "residual", .reduction = SLV_REDUCE_SUM});

    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(init, &(slv_task_desc){.kernel = &set_zero, .uses = {slv_computes(phi)}});
    slv_graph_add(init, &(slv_task_desc){.kernel = &set_source,
                                         .uses = {slv_constant(&weights, sizeof weights),
                                                  slv_computes(source), slv_reduces(residual)},
                                         .region = slv_interior(1)});

    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_add(step, &(slv_task_desc){.kernel = &sweep_with_source,
                                         .uses = {slv_reads_old(phi, 1), slv_reads_old(source, 0),
                                                  slv_constant(&weights, sizeof weights),
                                                  slv_computes(phi), slv_reduces(residual)},
                                         .region = slv_interior(1)});

    slv_run_once(init);
    iterate(app, flags, step, phi, residual, slv_scalar_get(residual));
    summary_result(app->summary, "error_max", distance_from_exact(rt, phi));
    summary_field(app->summary, "phi", phi);
}
