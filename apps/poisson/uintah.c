/* Uintah's components. A step is one sweep for poisson1, and a loop of sweeps for poisson2. */
#include "poisson/kernels.h"
#include "poisson/poisson.h"

static slv_graph *until_converged(app_state *app, const poisson_flags *flags, slv_graph *one_sweep,
                                  slv_scalar *residual)
{
    const slv_repeat_desc repeat = {
        .until = residual,
        .below = flags->tolerance >= 0 ? flags->tolerance : app->ups.max_residual,
        .max_passes = flags->max_iterations ? flags->max_iterations : DEFAULT_MAX_SWEEPS};
    summary_setting(app->summary, "max_residual", repeat.below);
    summary_setting_count(app->summary, "max_iterations", repeat.max_passes);

    slv_graph *step = slv_graph_create(app->rt, "step");
    slv_graph_repeat(step, one_sweep, &repeat);
    return step;
}

void solve_uintah_problem(app_state *app, const poisson_flags *flags)
{
    slv_runtime *rt = app->rt;
    const bool repeats = app->ups.component == UPS_POISSON2;
    app_refuse_flag(app, !repeats && flags->tolerance >= 0, "--tolerance");
    app_refuse_flag(app, !repeats && flags->max_iterations, "--max-iterations");
    app_refuse_flag(app, flags->solver > SOLVER_JACOBI, "a --solver other than jacobi");
    app_refuse_flag(app, flags->rhs, "--rhs");
    app_refuse_flag(app, flags->bc[0], "--bc");
    app_refuse_flag(app, flags->centering >= 0, "--centering");
    app_refuse_flag(app, flags->remove_mean, "--remove-mean");
    summary_setting_word(app->summary, "solver", "jacobi");

    slv_var *phi = slv_var_create(app->grid, &(slv_var_desc){.name = "phi", .centering = SLV_NODE});
    for (slv_side side = SLV_X_LOW; side <= SLV_Z_HIGH; side++)
        if (!app->ups.grid.periodic[side / 2])
            slv_var_set_wall(
                phi, side,
                &(slv_wall_desc){.kind = SLV_DIRICHLET, .value = app->ups.wall_values[side]});
    slv_scalar *residual =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "residual", .reduction = SLV_REDUCE_SUM});

    slv_run_desc run = app_input_limits(app);
    run.init = slv_graph_create(rt, "init");
    slv_graph_add(run.init, &(slv_task_desc){.kernel = &set_zero, .uses = {slv_computes(phi)}});

    slv_graph *one_sweep = slv_graph_create(rt, "jacobi");
    slv_graph_add(one_sweep, &(slv_task_desc){.kernel = &sweep,
                                              .uses = {slv_reads_old(phi, 1), slv_computes(phi),
                                                       slv_reduces(residual)},
                                              .region = slv_interior(1)});

    if (!app_run(app, repeats ? until_converged(app, flags, one_sweep, residual) : one_sweep, run))
        return;
    app->iterations = slv_graph_passes(one_sweep);
    summary_result_count(app->summary, "iterations", app->iterations);
    if (app->iterations > 0)
        summary_result(app->summary, "residual", slv_scalar_get(residual));
    summary_field(app->summary, "phi", phi);
}
