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
    slv_graph *pass;
    slv_scalar *iterations;
    slv_scalar *residual;
};

/* What a residual task makes. The iteration goes on from that of the guess. */
typedef struct residual {
    slv_var *r, *direction;
    slv_scalar *r_squared, *r_total, *rhs_squared, *rhs_total, *u_total, *u_squared;
} residual;

typedef struct stage {
    slv_system system;
    slv_operator op;
    slv_totals totals;
    residual first;
    slv_var *scaled;
    slv_scalar *mean;  /* of the first residual, if the problem is singular */
    slv_scalar *scale; /* one over its norm */
    slv_scalar *unit;  /* makes a squared residual relative */
} stage;

static slv_totals totals_of(const slv_system *system, slv_region unknowns)
{
    slv_totals totals = {1, 1, system->desc.remove_mean ? HUGE_VAL : balanced_within};
    for (int axis = 0; axis < 3; axis++) {
        totals.volume *= system->extents[axis].cells;
        totals.points *= unknowns.box.hi[axis] - unknowns.box.lo[axis];
    }
    return totals;
}

static residual add_residual(const stage *s, const char *which, slv_scalar *mean)
{
    const slv_system *system = &s->system;
    const slv_operator *op = &s->op;
    const residual made = {
        slv_system_var(system, system->grid,
                       (slv_var_desc){.name = slv_name_of("%sresidual", which).text,
                                      .centering = system->centering}),
        slv_operand_var(system, slv_name_of("%sdirection", which).text),
        slv_system_sum(system, slv_name_of("%sr squared", which).text),
        slv_system_sum(system, slv_name_of("%sr total", which).text),
        slv_system_sum(system, slv_name_of("%srhs squared", which).text),
        slv_system_sum(system, slv_name_of("%srhs total", which).text),
        slv_system_sum(system, slv_name_of("%stotal", which).text),
        slv_system_sum(system, slv_name_of("%ssquared", which).text)};
    slv_system_add(
        system, system->graph,
        (slv_task_desc){.name = slv_name_of("%sresidual", which).text,
                        .kernel = op->exact ? &slv_residual_varying : &slv_residual_uniform,
                        .uses = {slv_reads_new(system->desc.solution, 1), system->desc.rhs,
                                 SLV_CONSTANT_OF(op->lines),
                                 op->exact ? slv_reads_new(op->exact, 1) : slv_reads_scalar(op->a),
                                 slv_reads_scalar(op->b), slv_reads_scalar(mean),
                                 slv_computes(made.r), slv_computes(made.direction),
                                 slv_reduces(made.r_squared), slv_reduces(made.r_total),
                                 slv_reduces(made.rhs_squared), slv_reduces(made.rhs_total),
                                 slv_reduces(made.u_total), slv_reduces(made.u_squared),
                                 op->exact ? slv_reads_new(op->b_field, 2) : (slv_use){0}},
                        .region = op->unknowns});
    return made;
}

static void add_gauge(stage *s)
{
    const slv_system *system = &s->system;
    s->mean = slv_system_max(system, "mean");
    s->scale = slv_system_max(system, "scale");
    s->unit = slv_system_max(system, "unit");
    slv_scalar *imbalance = slv_system_scalar(
        system,
        (slv_scalar_desc){.name = "mean source",
                          .reduction = SLV_REDUCE_MAX,
                          .failure =
                              "there is no solution: with a = 0 and no Dirichlet wall, the sources "
                              "and the flux through the walls must add up to 0"});
    slv_system_add(
        system, system->graph,
        (slv_task_desc){
            .name = "gauge",
            .kernel = &slv_gauge,
            .uses = {system->desc.rhs, SLV_CONSTANT_OF(s->totals),
                     slv_reads_scalar(s->first.r_squared), slv_reads_scalar(s->first.r_total),
                     slv_reads_scalar(s->first.rhs_squared), slv_reads_scalar(s->first.rhs_total),
                     slv_reads_scalar(s->op.floating), slv_reads_scalar(s->op.bad_a),
                     slv_reads_scalar(s->op.bad_b), slv_reduces(s->mean), slv_reduces(s->scale),
                     slv_reduces(s->unit), slv_reduces(imbalance)},
            .region = slv_one_point()});
}

/* Returns the square of the first relative residual. */
static slv_scalar *add_beginning(stage *s)
{
    const slv_operator *op = &s->op;
    slv_scalar *initial = slv_system_sum(&s->system, "first relative residual squared");
    s->scaled = slv_operand_var(&s->system, "scaled");
    slv_task_desc task = {.name = "begin",
                          .kernel = &slv_begin_uniform,
                          .uses = {slv_reads_scalar(s->mean), slv_reads_scalar(s->scale),
                                   slv_reads_scalar(s->unit), slv_modifies(s->first.r),
                                   slv_computes(s->scaled), slv_reduces(initial)}};
    if (op->exact) {
        task.kernel = &slv_begin_varying;
        task.uses[6] = SLV_CONSTANT_OF(op->lines);
        task.uses[7] = slv_reads_new(op->exact, 1);
        task.uses[8] = slv_reads_scalar(op->diagonal);
    }
    slv_system_add(&s->system, s->system.graph, task);
    return initial;
}

static void add_advance(const stage *s, const slv_cycle *cycle, slv_scalar *energy,
                        slv_scalar *relative_squared)
{
    const slv_operator *op = &s->op;
    slv_system_add(
        &s->system, cycle->pass,
        (slv_task_desc){.name = "advance",
                        .kernel = op->exact ? &slv_advance_varying : &slv_advance_uniform,
                        .uses = {slv_reads_new(s->first.direction, 1), SLV_CONSTANT_OF(op->lines),
                                 slv_reads_scalar(cycle->alignment), slv_reads_scalar(energy),
                                 slv_reads_scalar(s->scale), slv_reads_scalar(op->diagonal),
                                 slv_reads_scalar(s->unit), slv_modifies(s->system.desc.solution),
                                 slv_modifies(s->first.r), slv_modifies(s->scaled),
                                 slv_reduces(relative_squared),
                                 op->exact ? slv_reads_old(op->exact, 1) : slv_reads_scalar(op->a),
                                 op->exact ? (slv_use){0} : slv_reads_scalar(op->b)},
                        .region = op->unknowns});
}

/* V-cycles alone keep the best step length, which makes them converge for any coefficients. */
static void add_pass(const stage *s, const slv_solver *solver, slv_scalar *relative_squared)
{
    const slv_system *system = &s->system;
    const slv_cycle cycle = {system, &s->op, solver->pass, s->scaled,
                             slv_system_sum(system, "alignment")};
    slv_var *z = slv_cycle_add(&cycle);
    slv_scalar *passes = system->desc.method == SLV_MULTIGRID ? system->zero : solver->iterations;
    slv_system_add(
        system, solver->pass,
        (slv_task_desc){.name = "direct",
                        .kernel = &slv_direct,
                        .uses = {slv_reads_new(z, 0), slv_reads_scalar(cycle.alignment),
                                 slv_reads_old_scalar(cycle.alignment), slv_reads_scalar(passes),
                                 slv_modifies(s->first.direction)},
                        .region = s->op.unknowns});
    slv_scalar *energy = slv_energy_add(&cycle, s->first.direction);
    add_advance(s, &cycle, energy, relative_squared);
}

static void add_iteration(stage *s, slv_solver *solver)
{
    const slv_system *system = &s->system;
    const slv_solve_desc *desc = &system->desc;
    slv_scalar *initial = add_beginning(s);

    solver->pass = slv_graph_create(system->rt, slv_name_of("%s iteration", desc->name).text);
    solver->iterations = slv_system_scalar(system, (slv_scalar_desc){.name = "iterations"});
    slv_scalar *until = slv_system_sum(system, "relative residual squared");
    add_pass(s, solver, until);
    slv_graph_repeat(
        system->graph, solver->pass,
        &(slv_repeat_desc){.until = until,
                           .below = desc->tolerance * desc->tolerance,
                           .max_passes = desc->max_iterations,
                           .initial = initial,
                           .counter = solver->iterations,
                           .history = desc->method == SLV_CG ? CG_HISTORY : MULTIGRID_HISTORY});
}

static void add_conclusion(const stage *s, slv_solver *solver)
{
    const slv_system *system = &s->system;
    const residual last = add_residual(s, "last ", s->mean);
    solver->residual = slv_scalar_create(
        system->rt, &(slv_scalar_desc){.name = slv_name_of("%s residual", system->desc.name).text,
                                       .reduction = SLV_REDUCE_MAX,
                                       .value = NAN});
    slv_scalar *shortfall = slv_system_scalar(
        system,
        (slv_scalar_desc){
            .name = "true residual",
            .reduction = SLV_REDUCE_MAX,
            .failure =
                "rounding left the residual far above the tolerance, as it does when the "
                "guess is much larger than the solution; start from 0, or raise the tolerance"});
    slv_system_add(
        system, system->graph,
        (slv_task_desc){.name = "conclude",
                        .kernel = &slv_conclude,
                        .uses = {system->desc.rhs, SLV_CONSTANT_OF(system->desc.tolerance),
                                 slv_reads_scalar(last.r_squared), slv_reads_scalar(last.u_squared),
                                 slv_reads_scalar(s->op.diagonal), slv_reads_scalar(s->unit),
                                 slv_reduces(solver->residual), slv_reduces(shortfall)},
                        .region = slv_one_point()});

    const slv_coefficient *a = &system->desc.a;
    if (system->anchored || (a->value != 0 && !a->scalar && !a->field.var))
        return;
    slv_system_add(system, system->graph,
                   (slv_task_desc){
                       .name = "centre",
                       .kernel = &slv_centre,
                       .uses = {slv_modifies(system->desc.solution), SLV_CONSTANT_OF(s->totals),
                                slv_reads_scalar(last.u_total), slv_reads_scalar(s->op.floating)}});
}

slv_solver *slv_graph_solve(slv_graph *graph, const slv_solve_desc *desc)
{
    stage s = {0};
    if (!slv_system_init(&s.system, graph, desc))
        return NULL;
    slv_solver *solver = slv_allocate(s.system.rt, sizeof *solver);
    if (!solver)
        return NULL;
    s.op = slv_operator_add(&s.system);
    s.totals = totals_of(&s.system, s.op.unknowns);
    s.first = add_residual(&s, "", s.system.zero);
    add_gauge(&s);
    add_iteration(&s, solver);
    add_conclusion(&s, solver);
    return slv_failure(s.system.rt) ? NULL : solver;
}

slv_solve_result slv_solver_result(const slv_solver *solver)
{
    if (!solver)
        return (slv_solve_result){.residual = NAN};
    return (slv_solve_result){(int64_t)slv_scalar_get(solver->iterations),
                              slv_graph_passes(solver->pass), slv_scalar_get(solver->residual)};
}

slv_scalar *slv_solver_residual(const slv_solver *solver)
{
    return solver ? solver->residual : NULL;
}

int slv_solver_history(const slv_solver *solver, double *residuals, int capacity)
{
    const int count = solver ? slv_graph_history(solver->pass, residuals, capacity) : 0;
    for (int n = 0; n < count; n++)
        residuals[n] = sqrt(residuals[n]);
    return count;
}
