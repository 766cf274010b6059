/* The problem without an input file: the built-in source and walls, or the user's. */
#include <inttypes.h>
#include <string.h>

#include "common/grid.h"
#include "poisson/kernels.h"
#include "poisson/poisson.h"

enum {
    /* A solve from the last solution mends what rounding did to the residual, if anything can. */
    MOST_SOLVES = 3
};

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

static bool has_built_in_walls(const poisson_flags *flags)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        if (flags->walls[side].kind != SLV_DIRICHLET || flags->walls[side].value != 0)
            return false;
    return true;
}

static void load_source(app_state *app, slv_var *source, const char *place)
{
    if (slv_failure(app->rt))
        return;
    app_load(app, source, place);
    if (slv_agree(app->rt) == SLV_OK)
        return;
    const char *message = slv_failure_message(app->rt);
    const bool mismatched = strstr(message, "shape") || strstr(message, "lives on");
    app_blame(app, "--rhs", mismatched ? "; set --cells and --centering to match" : "");
}

static void set_start(app_state *app, const poisson_flags *flags, slv_var *phi, slv_var *source)
{
    slv_graph *init = slv_graph_create(app->rt, "init");
    slv_graph_add(init, &(slv_task_desc){.kernel = &set_zero, .uses = {slv_computes(phi)}});
    const uint64_t seed = (uint64_t)slv_runtime_describe(app->rt).seed;
    if (!flags->rhs)
        slv_graph_add(init,
                      &(slv_task_desc){.kernel = &set_source, .uses = {slv_computes(source)}});
    else if (strcmp(flags->rhs, "random") == 0)
        slv_graph_add(init, &(slv_task_desc){
                                .kernel = &set_noise,
                                .uses = {slv_constant(&seed, sizeof seed), slv_computes(source)}});
    else
        load_source(app, source, flags->rhs);
    slv_run_once(init);
}

void fail_to_converge(app_state *app, int64_t iterations, double residual, double tolerance)
{
    slv_fail(app->rt, SLV_NOT_CONVERGED,
             "not converged in %" PRId64 " iterations (--max-iterations): the relative "
             "residual is %g, and the tolerance %g",
             iterations, residual, tolerance);
}

/* A step is a whole solve. */
static void solve_by_library(app_state *app, const poisson_flags *flags, slv_var *phi,
                             slv_var *source)
{
    const slv_solve_desc desc = {
        .solution = phi,
        .rhs = slv_reads_old(source, 0),
        .remove_mean = flags->remove_mean,
        .method = flags->solver == SOLVER_CG ? SLV_CG : SLV_MULTIGRID_CG,
        .tolerance = flags->tolerance >= 0 ? flags->tolerance : SLV_DEFAULT_TOLERANCE,
        .max_iterations =
            flags->max_iterations ? flags->max_iterations : SLV_DEFAULT_MAX_ITERATIONS};
    if (desc.tolerance < SLV_LEAST_TOLERANCE)
        slv_fail(app->rt, SLV_BAD_INPUT, "--tolerance must be at least %g for this solver",
                 SLV_LEAST_TOLERANCE);
    summary_setting(app->summary, "tolerance", desc.tolerance);
    summary_setting_count(app->summary, "max_iterations", desc.max_iterations);

    slv_graph *step = slv_graph_create(app->rt, "step");
    const slv_solver *solver = slv_graph_solve(step, &desc);
    slv_run_desc run = {.max_steps = app->flags.steps,
                        .files = {.fields = {phi}, .problem = flags->rhs}};
    if (!app->flags.steps) {
        run.max_steps = MOST_SOLVES;
        run.until = slv_solver_residual(solver);
        run.below = desc.tolerance;
    }
    const bool ran = app_run(app, step, run);
    const slv_solve_result result = slv_solver_result(solver);
    double history[SLV_MAX_HISTORY];
    const int count = slv_solver_history(solver, history, SLV_MAX_HISTORY);
    if (slv_failure(app->rt) == SLV_NOT_CONVERGED && count > result.iterations) {
        slv_failure_clear(app->rt);
        fail_to_converge(app, desc.max_iterations, history[count - 1], desc.tolerance);
    }
    if (!ran)
        return;

    app->iterations = result.all_iterations;
    if (!app->result.stopped_early && !(result.residual <= desc.tolerance))
        slv_fail(
            app->rt, SLV_NOT_CONVERGED,
            "not converged: rounding leaves a relative residual of %g, and the tolerance is %g",
            result.residual, desc.tolerance);
    summary_result_count(app->summary, "iterations", app->iterations);
    summary_result(app->summary, "residual", result.residual);
    summary_result_list(app->summary, "residual_history", history, count);
}

void solve_source_problem(app_state *app, const poisson_flags *flags)
{
    slv_runtime *rt = app->rt;
    const slv_centering centering = flags->centering == SLV_CELL ? SLV_CELL : SLV_NODE;
    if (centering == SLV_NODE && has_built_in_walls(flags))
        app_require_interior(app);
    summary_setting_word(app->summary, "solver",
                         flags->solver == SOLVER_JACOBI ? "jacobi"
                         : flags->solver == SOLVER_CG   ? "cg"
                                                        : "multigrid");
    summary_setting_word(app->summary, "centering", centering == SLV_CELL ? "cell" : "node");
    summary_setting_word(app->summary, "rhs", flags->rhs ? flags->rhs : "built-in");
    describe_walls(app, flags);

    slv_var *phi =
        slv_var_create(app->grid, &(slv_var_desc){.name = "phi", .centering = centering});
    slv_var *source =
        slv_var_create(app->grid, &(slv_var_desc){.name = "source", .centering = centering});
    for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL; side++)
        if (flags->walls[side].kind != SLV_NO_CONDITION)
            slv_var_set_wall(phi, side, &flags->walls[side]);
    set_start(app, flags, phi, source);

    if (flags->solver == SOLVER_JACOBI)
        solve_by_jacobi(app, flags, phi, source);
    else
        solve_by_library(app, flags, phi, source);
    if (!flags->rhs && has_built_in_walls(flags))
        summary_result(app->summary, "error_max", distance_from_exact(rt, phi));
    summary_field(app->summary, "phi", phi);
}
