/* A solve's tasks: the residual of the guess, a loop of conjugate gradients, and a last residual.
 */
#include <math.h>

#include "solvers/multigrid.h"

/* All the loops of a graph share a small table, which the GPU copies in each pass. */
enum {
    MULTIGRID_HISTORY = 100,
    CG_HISTORY = 400
};

/* Allows for a right-hand side that was once stored in floats. */
static const double balanced_within = 1e-6;

struct slv_solver {
    slv_system system;
    int64_t earlier_iterations; /* from before the grid was adapted */
    slv_graph *pass;
    slv_scalar *iterations;
    slv_scalar *residual;
    slv_scalar *unit;   /* makes a squared residual relative */
    slv_scalar *weight; /* makes it what the loop tests */
};

typedef struct sums {
    slv_scalar *r_squared, *r_total, *rhs_squared;
    slv_scalar *u_total, *u_squared, *rhs_total; /* only of a survey */
} sums;

typedef struct stage {
    slv_system system;
    slv_operator op;
    slv_totals totals;
    slv_solver *solver;
    slv_var *r, *direction, *scaled;
    sums guess;
    slv_scalar *discard; /* 1 if the guess gives way to 0 */

    /* These are 0 unless the problem is singular. */
    slv_scalar *source_mean; /* is taken from f */
    slv_scalar *mean;        /* what its rounding leaves in the residual */
    slv_scalar *imbalance;

    slv_scalar *scale; /* one over the norm of the guess's residual */
} stage;

static slv_totals totals_of(const slv_system *system, slv_axes axes)
{
    double ratio = 1;
    double volume = 1;
    for (int axis = 0; axis < system->dimensions; axis++) {
        const slv_extent *extent = &system->extents[axis];
        ratio =
            fmax(ratio, extent->spacing / slv_extent_on(system, system->levels - 1, axis).spacing);
        volume *= extent->cells;
    }
    return (slv_totals){volume, slv_count_unknowns(axes),
                        system->desc.remove_mean ? HUGE_VAL : balanced_within, ratio * ratio};
}

static void add_on_levels(const stage *s, slv_task_desc task)
{
    for (int level = 0; level < s->system.levels; level++)
        slv_system_add_on(&s->system, s->system.graph, level, task);
}

/* Returns a read of what the solution makes flow into each cell from other levels. */
static slv_use add_inflow(const stage *s, const char *which)
{
    const slv_system *system = &s->system;
    const slv_name name = slv_name_of("%sinflow", which);
    slv_var *inflow = slv_system_var(system, system->grid, (slv_var_desc){.name = name.text});
    const slv_flux_task task = {name.text, &slv_solution_flux, s->op.conductances,
                                .fluxes = slv_faces_named(system, name.text, SLV_DOUBLE)};
    const slv_use u = slv_with_corners(slv_reads_new(system->desc.solution, 0));
    add_on_levels(s, (slv_task_desc){.name = name.text,
                                     .kernel = &slv_no_inflow,
                                     .uses = {slv_computes(inflow)}});
    for (int level = 1; level < system->levels; level++) {
        slv_fluxes_add(system, system->graph, level, slv_read_across(level, u), &task);
        slv_reflux_add(system, system->graph, level, task.fluxes, inflow, true);
    }
    return slv_reads_new(inflow, 0);
}

static sums sums_named(const slv_system *system, const char *which, bool of_survey)
{
    sums made = {.r_squared = slv_system_sum(system, slv_name_of("%sr squared", which).text),
                 .r_total = slv_system_sum(system, slv_name_of("%sr total", which).text),
                 .rhs_squared = slv_system_sum(system, slv_name_of("%srhs squared", which).text)};
    if (of_survey) {
        made.u_total = slv_system_sum(system, slv_name_of("%stotal", which).text);
        made.u_squared = slv_system_sum(system, slv_name_of("%ssquared", which).text);
        made.rhs_total = slv_system_sum(system, slv_name_of("%srhs total", which).text);
    }
    return made;
}

/* With `stores` it computes r, and otherwise it is a survey. */
static sums add_residual(const stage *s, const char *which, slv_scalar *mean, bool stores)
{
    static const slv_kernel *const kernels[2][2] = {{&slv_survey_uniform, &slv_survey_varying},
                                                    {&slv_residual_uniform, &slv_residual_varying}};
    const slv_system *system = &s->system;
    const slv_operator *op = &s->op;
    const sums made = sums_named(system, which, !stores);
    const slv_use inflow = system->levels > 1 ? add_inflow(s, which) : system->desc.rhs;
    const slv_name name = slv_name_of("%sresidual", which);
    for (int level = 0; level < system->levels; level++) {
        const slv_lines lines = slv_lines_on(system, level);
        slv_task_desc task = {
            .name = name.text,
            .kernel = kernels[stores][system->varying],
            .uses = {slv_read_across(level, slv_reads_new(system->desc.solution, 1)),
                     system->desc.rhs, SLV_CONSTANT_OF(lines), slv_reads_scalar(op->b),
                     slv_reads_scalar(mean)},
            .region = op->unknowns};
        slv_use *use = &task.uses[5];
        *use++ = system->varying ? slv_reads_new(op->exact, 1) : slv_reads_scalar(op->a);
        if (system->varying) {
            *use++ = slv_read_across(level, slv_reads_new(op->b_field, 2));
            *use++ = inflow;
        }
        *use++ = slv_reduces(made.r_squared);
        *use++ = slv_reduces(made.r_total);
        *use++ = slv_reduces(made.rhs_squared);
        use[0] = stores ? slv_computes(s->r) : slv_reduces(made.u_total);
        use[1] = stores ? (slv_use){0} : slv_reduces(made.u_squared);
        use[2] = stores ? (slv_use){0} : slv_reduces(made.rhs_total);
        slv_system_add_on(system, system->graph, level, task);
    }
    return made;
}

static bool may_be_singular(const slv_system *system)
{
    const slv_coefficient *a = &system->desc.a;
    return !system->anchored && (system->a == 0 || a->scalar || a->field.var);
}

/* The same after the survey of the guess, with cheaper kernels where they serve. */
static sums add_later_residual(const stage *s, const char *which, bool stores)
{
    const slv_system *system = &s->system;
    if (system->varying || may_be_singular(system))
        return add_residual(s, which, s->source_mean, stores);
    const sums made = {
        .r_squared = slv_system_sum(system, slv_name_of("%sr squared", which).text),
        .r_total = system->zero,
        .rhs_squared = s->guess.rhs_squared,
        .u_squared = stores ? NULL : slv_system_sum(system, slv_name_of("%ssquared", which).text)};
    const slv_lines lines = slv_lines_on(system, 0);
    slv_system_add(
        system, system->graph,
        (slv_task_desc){.name = slv_name_of("%sresidual", which).text,
                        .kernel = stores ? &slv_first_residual_regular : &slv_last_residual_regular,
                        .uses = {slv_reads_new(system->desc.solution, 1), system->desc.rhs,
                                 SLV_CONSTANT_OF(lines), slv_reads_scalar(s->op.a),
                                 slv_reads_scalar(s->op.b), slv_reduces(made.r_squared),
                                 stores ? slv_computes(s->r) : slv_reduces(made.u_squared)},
                        .region = s->op.unknowns});
    return made;
}

static void add_review(stage *s)
{
    const slv_system *system = &s->system;
    const sums guess = add_residual(s, "", system->zero, false);
    s->guess = guess;
    s->discard = slv_system_max(system, "discard");
    s->source_mean = slv_system_max(system, "source mean");
    s->imbalance = slv_system_alarm(system, "mean source",
                                    "there is no solution: with a = 0 and no Dirichlet wall, the "
                                    "sources and the flux through the walls must add up to 0");
    slv_system_add(
        system, system->graph,
        (slv_task_desc){.name = "review",
                        .kernel = &slv_review,
                        .uses = {system->desc.rhs, SLV_CONSTANT_OF(s->totals),
                                 slv_reads_scalar(guess.r_squared),
                                 slv_reads_scalar(guess.rhs_squared),
                                 slv_reads_scalar(guess.rhs_total),
                                 slv_reads_scalar(guess.u_squared), slv_reads_scalar(guess.u_total),
                                 slv_reads_scalar(s->op.floating), slv_reduces(s->discard),
                                 slv_reduces(s->source_mean), slv_reduces(s->imbalance)},
                        .region = slv_one_point()});
    add_on_levels(s, (slv_task_desc){.name = "discard",
                                     .kernel = &slv_discard,
                                     .uses = {slv_modifies(system->desc.solution),
                                              slv_reads_scalar(s->discard)},
                                     .region = s->op.unknowns});
}

static void add_gauge(stage *s)
{
    const slv_system *system = &s->system;
    slv_solver *solver = s->solver;
    s->r = slv_system_var(system, system->grid,
                          (slv_var_desc){.name = "residual", .centering = system->centering});
    s->direction = slv_operand_var(system, "direction");
    const sums first = add_later_residual(s, "first ", true);
    s->mean = slv_system_max(system, "mean");
    s->scale = slv_system_max(system, "scale");
    solver->unit = slv_system_max(system, "unit");
    solver->weight = slv_system_max(system, "weight");
    slv_system_add(
        system, system->graph,
        (slv_task_desc){
            .name = "gauge",
            .kernel = &slv_gauge,
            .uses = {system->desc.rhs, SLV_CONSTANT_OF(s->totals),
                     SLV_CONSTANT_OF(system->desc.tolerance), slv_reads_scalar(first.r_squared),
                     slv_reads_scalar(first.r_total), slv_reads_scalar(first.rhs_squared),
                     slv_reads_scalar(s->discard), slv_reads_scalar(s->source_mean),
                     slv_reads_old_scalar(solver->residual), slv_reads_scalar(s->op.floating),
                     slv_reads_scalar(s->imbalance), slv_reads_scalar(s->op.bad_a),
                     slv_reads_scalar(s->op.bad_b), slv_reduces(s->mean), slv_reduces(s->scale),
                     slv_reduces(solver->unit), slv_reduces(solver->weight)},
            .region = slv_one_point()});
}

/* Returns what the loop tests, as it is before the first pass. */
static slv_scalar *add_beginning(stage *s)
{
    const slv_operator *op = &s->op;
    slv_scalar *initial = slv_system_sum(&s->system, "first relative residual squared");
    s->scaled = slv_operand_var(&s->system, "scaled");
    for (int level = 0; level < s->system.levels; level++) {
        const slv_lines lines = slv_lines_on(&s->system, level);
        slv_task_desc task = {.name = "begin",
                              .kernel = &slv_begin_uniform,
                              .uses = {slv_reads_scalar(s->mean), slv_reads_scalar(s->scale),
                                       slv_reads_scalar(s->solver->weight), slv_modifies(s->r),
                                       slv_computes(s->scaled), slv_computes(s->direction),
                                       slv_reduces(initial)}};
        if (op->exact) {
            task.kernel = &slv_begin_varying;
            task.uses[7] = SLV_CONSTANT_OF(lines);
            task.uses[8] = slv_reads_new(op->exact, 1);
            task.uses[9] = slv_reads_scalar(op->diagonal);
        }
        slv_system_add_on(&s->system, s->system.graph, level, task);
    }
    return initial;
}

/* On a refined grid the V-cycle has another operator, so this takes the exact one. It leaves the
 * direction's fluxes at the interfaces. */
static slv_scalar *add_composite_energy(const stage *s, slv_faces fluxes)
{
    const slv_system *system = &s->system;
    slv_scalar *energy = slv_system_sum(system, "energy");
    const slv_use diagonal = slv_reads_scalar(s->op.diagonal);
    const slv_flux_task task = {
        "energy", &slv_direction_flux, s->op.conductances, fluxes, {diagonal, slv_reduces(energy)}};
    for (int level = 0; level < system->levels; level++) {
        const double volume = slv_volume_on(system, level);
        const slv_use p = slv_read_across(level, slv_reads_new(s->direction, 1));
        const slv_level_stencil stencil = slv_exact_stencil(system, &s->op, level);
        slv_add_with_stencil(
            system, s->solver->pass, &stencil,
            (slv_task_desc){.name = "energy",
                            .uses = {p, SLV_CONSTANT_OF(volume), diagonal, slv_reduces(energy)}},
            (slv_kernels){.varying = &slv_energy_exact, .on_level = &slv_energy_on_level});
        if (level > 0)
            slv_fluxes_add(system, s->solver->pass, level, slv_with_corners(p), &task);
    }
    return energy;
}

/* Changes the residual by what the step makes flow between the levels. */
static void add_step_across(const stage *s, const slv_cycle *cycle, slv_scalar *energy,
                            slv_faces fluxes)
{
    const slv_system *system = &s->system;
    for (int level = 1; level < system->levels; level++) {
        for (int axis = 0; axis < system->dimensions; axis++)
            slv_system_add_on(
                system, cycle->pass, level,
                (slv_task_desc){.name = slv_name_of("advance %c", "xyz"[axis]).text,
                                .kernel = &slv_lengthen_flux,
                                .uses = {slv_modifies(fluxes.along[axis]),
                                         slv_reads_scalar(cycle->alignment),
                                         slv_reads_scalar(energy), slv_reads_scalar(s->scale),
                                         slv_reads_scalar(s->op.diagonal)},
                                .region = slv_at_interface(level)});
        slv_reflux_add(system, cycle->pass, level, fluxes, s->r, true);
    }
}

static void add_advance(const stage *s, const slv_cycle *cycle, int level, slv_scalar *energy,
                        slv_scalar *relative_squared)
{
    const slv_operator *op = &s->op;
    const slv_lines lines = slv_lines_on(&s->system, level);
    const slv_level_stencil stencil = slv_exact_stencil(&s->system, op, level);
    slv_add_with_stencil(
        &s->system, cycle->pass, &stencil,
        (slv_task_desc){
            .name = "advance",
            .uses = {slv_read_across(level, slv_reads_new(s->direction, 1)), SLV_CONSTANT_OF(lines),
                     slv_reads_scalar(cycle->alignment), slv_reads_scalar(energy),
                     slv_reads_scalar(s->scale), slv_reads_scalar(op->diagonal),
                     slv_reads_scalar(s->solver->weight), slv_modifies(s->system.desc.solution),
                     slv_modifies(s->r), slv_modifies(s->scaled), slv_reduces(relative_squared)}},
        (slv_kernels){&slv_advance_uniform, .varying = &slv_advance_varying,
                      .on_level = &slv_advance_on_level});
}

/* How many passes may go by without a new least residual. Solves that succeed take up to 10 with a
 * V-cycle, and some 50 where b jumps by 10^8. Without a V-cycle they can take nearly all. */
static double patience_of(const slv_system *system)
{
    return system->desc.method == SLV_CG ? HUGE_VAL : system->varying ? 500 : 30;
}

static void add_watch(const stage *s, slv_scalar *until)
{
    const slv_system *system = &s->system;
    const double patience = patience_of(system);
    slv_scalar *least = slv_system_max(system, "least residual");
    slv_scalar *least_pass = slv_system_max(system, "pass of the least residual");
    slv_scalar *stalled = slv_system_alarm(
        system, "iterations made",
        "the residual has stopped falling, since the equation is too ill-conditioned: a is tiny "
        "and no wall is Dirichlet (then use a = 0), or the cells are stretched or b jumps too far");
    slv_system_add(
        system, s->solver->pass,
        (slv_task_desc){.name = "watch",
                        .kernel = &slv_watch_progress,
                        .uses = {slv_reads_new(s->r, 0), SLV_CONSTANT_OF(patience),
                                 slv_reads_scalar(s->solver->iterations),
                                 slv_reads_old_scalar(until), slv_reads_old_scalar(least),
                                 slv_reads_old_scalar(least_pass), slv_reduces(least),
                                 slv_reduces(least_pass), slv_reduces(stalled)},
                        .region = slv_one_point()});
}

/* V-cycles alone keep the best step length, which makes them converge for any coefficients. */
static void add_pass(const stage *s, slv_scalar *relative_squared)
{
    const slv_solver *solver = s->solver;
    const slv_system *system = &s->system;
    const slv_cycle cycle = {system,
                             &s->op,
                             solver->pass,
                             s->r,
                             s->scale,
                             s->scaled,
                             s->direction,
                             system->desc.method == SLV_MULTIGRID ? system->zero
                                                                  : solver->iterations,
                             slv_system_sum(system, "alignment")};
    slv_cycle_add(&cycle);
    const slv_faces fluxes = slv_faces_named(system, "flux of the direction", SLV_DOUBLE);
    slv_scalar *energy =
        system->levels > 1 ? add_composite_energy(s, fluxes) : slv_energy_add(&cycle);
    add_step_across(s, &cycle, energy, fluxes);
    for (int level = 0; level < system->levels; level++)
        add_advance(s, &cycle, level, energy, relative_squared);
}

static void add_iteration(stage *s)
{
    slv_solver *solver = s->solver;
    const slv_system *system = &s->system;
    const slv_solve_desc *desc = &system->desc;
    slv_scalar *initial = add_beginning(s);

    solver->pass = slv_graph_create(system->rt, slv_system_name(system, "iteration").text);
    solver->iterations = slv_system_scalar(system, (slv_scalar_desc){.name = "iterations"});
    slv_scalar *until = slv_system_sum(system, "relative residual squared");
    add_watch(s, until);
    add_pass(s, until);
    slv_graph_repeat(
        system->graph, solver->pass,
        &(slv_repeat_desc){.until = until,
                           .below = desc->tolerance * desc->tolerance,
                           .max_passes = desc->max_iterations,
                           .initial = initial,
                           .counter = solver->iterations,
                           .history = desc->method == SLV_CG ? CG_HISTORY : MULTIGRID_HISTORY});
}

static void add_conclusion(const stage *s)
{
    const slv_system *system = &s->system;
    const sums last = add_later_residual(s, "last ", false);
    slv_scalar *shortfall = slv_system_alarm(
        system, "true residual",
        "rounding left the residual far above the tolerance, since the equation is too "
        "ill-conditioned; raise the tolerance");
    slv_system_add(system, system->graph,
                   (slv_task_desc){
                       .name = "conclude",
                       .kernel = &slv_conclude,
                       .uses = {system->desc.rhs, SLV_CONSTANT_OF(s->totals),
                                SLV_CONSTANT_OF(system->desc.tolerance),
                                slv_reads_scalar(last.r_squared), slv_reads_scalar(last.r_total),
                                slv_reads_scalar(last.u_squared), slv_reads_scalar(s->op.floating),
                                slv_reads_scalar(s->op.diagonal), slv_reads_scalar(s->solver->unit),
                                slv_reduces(s->solver->residual), slv_reduces(shortfall)},
                       .region = slv_one_point()});

    if (!may_be_singular(system))
        return;
    add_on_levels(s,
                  (slv_task_desc){
                      .name = "centre",
                      .kernel = &slv_centre,
                      .uses = {slv_modifies(system->desc.solution), SLV_CONSTANT_OF(s->totals),
                               slv_reads_scalar(last.u_total), slv_reads_scalar(s->op.floating)}});
}

static void add_solve(slv_graph *graph, void *user)
{
    slv_solver *solver = user;
    stage s = {solver->system, .solver = solver};
    if (!slv_system_open(&s.system))
        return;
    if (!solver->residual)
        solver->residual = slv_scalar_create(
            slv_graph_runtime(graph),
            &(slv_scalar_desc){.name = slv_name_of("%s residual", s.system.desc.name).text,
                               .reduction = SLV_REDUCE_MAX,
                               .value = NAN});
    solver->earlier_iterations += slv_graph_passes(solver->pass);
    s.op = slv_operator_add(&s.system);
    s.totals = totals_of(&s.system, s.op.axes);
    add_review(&s);
    add_gauge(&s);
    add_iteration(&s);
    add_conclusion(&s);
    slv_average_add(&s.system, s.system.desc.solution);
}

slv_solver *slv_graph_solve(slv_graph *graph, const slv_solve_desc *desc)
{
    slv_system system;
    if (!slv_system_init(&system, graph, desc))
        return NULL;
    slv_solver *solver = slv_allocate(system.rt, sizeof *solver);
    if (!solver)
        return NULL;
    *solver = (slv_solver){.system = system};
    return slv_graph_add_stage(graph, system.grid, add_solve, solver) ? NULL : solver;
}

slv_solve_result slv_solver_result(const slv_solver *solver)
{
    if (!solver)
        return (slv_solve_result){.residual = NAN};
    return (slv_solve_result){(int64_t)slv_scalar_get(solver->iterations),
                              solver->earlier_iterations + slv_graph_passes(solver->pass),
                              slv_scalar_get(solver->residual)};
}

slv_scalar *slv_solver_residual(const slv_solver *solver)
{
    return solver ? solver->residual : NULL;
}

int slv_solver_history(const slv_solver *solver, double *residuals, int capacity)
{
    const int count = solver ? slv_graph_history(solver->pass, residuals, capacity) : 0;
    for (int n = 0; n < count; n++)
        if (residuals[n] != 0)
            residuals[n] = sqrt(residuals[n] *
                                (slv_scalar_get(solver->unit) / slv_scalar_get(solver->weight)));
    return count;
}
