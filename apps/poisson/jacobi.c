/* --solver jacobi without an input file. A step is one sweep. */
#include <math.h>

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

/* `residual` is a sum of squares, and was `first_residual` for the zero guess. */
static void iterate(app_state *app, const poisson_flags *flags, slv_graph *step, slv_var *phi,
                    slv_scalar *residual, double first_residual)
{
    const int64_t steps = app->flags.steps;
    const double tolerance = flags->tolerance >= 0 ? flags->tolerance : SLV_DEFAULT_TOLERANCE;
    int64_t limit = flags->max_iterations;
    if (!limit)
        limit = steps ? steps : DEFAULT_MAX_SWEEPS;

    slv_run_desc run = {.max_steps = steps && steps < limit ? steps : limit,
                        .files = {.fields = {phi}, .problem = flags->rhs}};
    if (!steps || flags->tolerance >= 0) {
        run.until = residual;
        run.below = tolerance * tolerance * first_residual;
    }
    summary_setting(app->summary, "tolerance", run.until ? tolerance : 0);
    summary_setting_count(app->summary, "max_iterations", limit);
    if (!app_run(app, step, run))
        return;

    const double relative =
        first_residual > 0 ? sqrt(slv_scalar_get(residual) / first_residual) : 0;
    app->iterations = app->result.steps;
    if (app->result.stop_reason == SLV_STOP_MAX_STEPS && app->iterations != steps)
        fail_to_converge(app, limit, relative, tolerance);
    summary_result_count(app->summary, "iterations", app->iterations);
    summary_result(app->summary, "residual", relative);
}

static bool has_dirichlet_wall(const poisson_flags *flags)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        if (flags->walls[side].kind == SLV_DIRICHLET)
            return true;
    return false;
}

static slv_region unpinned_nodes(const poisson_flags *flags, const slv_var *phi)
{
    slv_box box = slv_var_box(phi);
    for (int side = 0; side < SLV_EVERY_WALL; side += 2) {
        box.lo[side / 2] += flags->walls[side].kind == SLV_DIRICHLET;
        box.hi[side / 2] -= flags->walls[side + 1].kind == SLV_DIRICHLET;
    }
    return slv_in_box(box);
}

void solve_by_jacobi(app_state *app, const poisson_flags *flags, slv_var *phi, slv_var *source)
{
    slv_runtime *rt = app->rt;
    /* Otherwise the sweeps need not damp a chequerboard. */
    if (flags->centering == SLV_CELL || !has_dirichlet_wall(flags))
        slv_fail(rt, SLV_BAD_INPUT,
                 "--solver jacobi needs nodes and a Dirichlet wall; use cg or multigrid");

    const jacobi_weights weights = weights_for(app->grid);
    slv_scalar *residual =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "residual", .reduction = SLV_REDUCE_SUM});
    slv_task_desc task = {.kernel = &sweep_with_source,
                          .uses = {slv_reads_old(phi, 1), slv_reads_old(source, 0),
                                   slv_constant(&weights, sizeof weights), slv_computes(phi),
                                   slv_reduces(residual)},
                          .region = unpinned_nodes(flags, phi)};
    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_add(step, &task);

    /* The same sweep, thrown away, gives the residual of the zero guess. */
    slv_graph *trial = slv_graph_create(rt, "trial");
    task.uses[3] = slv_computes(slv_var_create(
        app->grid, &(slv_var_desc){.name = "trial", .centering = SLV_NODE, .temporary = true}));
    slv_graph_add(trial, &task);
    slv_run_once(trial);
    if (isinf(slv_scalar_get(residual)))
        slv_fail(rt, SLV_NOT_FINITE, "the right-hand side has no finite norm");
    iterate(app, flags, step, phi, residual, slv_scalar_get(residual));
}
