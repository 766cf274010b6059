/* The built-in problem: a viscous front that crosses the cube. A step is three stages. */
#include <math.h>
#include <stdio.h>

#include "burgers/burgers.h"
#include "burgers/front_kernels.h"
#include "common/grid.h"

#define STAGES 3

/* Shu and Osher's third-order method, which adds no extrema where forward Euler adds none. */
static const runge_kutta_stage stages[STAGES] = {
    {.when = 0.0, .share = 1.0, .weight = 1.0 / 6},
    {.when = 1.0, .share = 1.0 / 4, .weight = 1.0 / 6},
    {.when = 0.5, .share = 2.0 / 3, .weight = 2.0 / 3},
};

typedef struct front {
    slv_runtime *rt;
    front_scheme scheme;
    slv_var *u;
    slv_scalar *stable_dt;
    slv_scalar *inflow;        /* through the walls, in one step */
    slv_scalar *expected_mass; /* the integral of u at the start, plus the earlier steps' inflow */
    bool refined;
} front;

static slv_scalar *reduction(slv_runtime *rt, const char *name, slv_reduction kind)
{
    return slv_scalar_create(rt, &(slv_scalar_desc){.name = name, .reduction = kind});
}

/* A plain sum of millions of cells would lose more than the scheme does. */
static slv_scalar *exact_sum(slv_runtime *rt, const char *name)
{
    return slv_scalar_create(
        rt, &(slv_scalar_desc){.name = name, .reduction = SLV_REDUCE_SUM, .reproducible = true});
}

static slv_use scheme_of(const front *problem)
{
    return slv_constant(&problem->scheme, sizeof problem->scheme);
}

static slv_graph *init_graph(const front *problem, bool loaded)
{
    slv_graph *init = slv_graph_create(problem->rt, "init");
    slv_graph_add(
        init, &(slv_task_desc){
                  .kernel = loaded ? &measure_start : &set_front,
                  .uses = {scheme_of(problem),
                           loaded ? slv_reads_old(problem->u, 0) : slv_computes(problem->u),
                           slv_reduces(problem->expected_mass), slv_reduces(problem->stable_dt)}});
    return init;
}

static slv_use two_along(slv_use read, int axis)
{
    return slv_with_ghosts(read, 2 * (axis == 0), 2 * (axis == 1), 2 * (axis == 2));
}

/* Checkpoints of one level list only the stages. */
static slv_var *add_flux(slv_graph *step, const front *problem, int number, slv_use v, int axis)
{
    char name[32];
    snprintf(name, sizeof name, "%c flux %d", "xyz"[axis], number + 1);
    slv_var *flux = slv_var_create(
        slv_var_describe(problem->u).grid,
        &(slv_var_desc){.name = name, .centering = SLV_FACE_X + axis, .temporary = true});
    slv_graph_add(step,
                  &(slv_task_desc){.name = name,
                                   .kernel = &flux_across,
                                   .internal = !problem->refined,
                                   .uses = {two_along(v, axis), scheme_of(problem),
                                            slv_constant(&axis, sizeof axis), slv_computes(flux)}});
    return flux;
}

/* Adds the tasks that take v to next. Past the walls, v is the exact solution at its time. */
static void add_stage(slv_graph *step, const front *problem, int number, slv_var *v, slv_var *next)
{
    static const char *const names[STAGES] = {"stage 1", "stage 2", "stage 3"};
    const slv_use stage = slv_constant(&stages[number], sizeof *stages);
    const slv_use time = slv_reads_old_scalar(slv_time(problem->rt));
    const slv_use dt = slv_reads_old_scalar(slv_dt(problem->rt));
    slv_var_set_wall(v, SLV_EVERY_WALL,
                     &(slv_wall_desc){.kind = SLV_WALL_KERNEL,
                                      .kernel = &front_at_wall,
                                      .uses = {time, dt, scheme_of(problem), stage}});

    const slv_use from = number == 0 ? slv_reads_old(v, 0) : slv_reads_new(v, 0);
    slv_flux_desc conserved = {.var = problem->u, .weight = stages[number].weight};
    for (int axis = 0; axis < 3; axis++)
        conserved.fluxes[axis] = add_flux(step, problem, number, from, axis);
    if (problem->refined)
        slv_graph_conserve(step, &conserved);

    const bool limits = number == STAGES - 1 && !problem->refined;
    const slv_use next_dt = limits ? slv_reduces(problem->stable_dt) : (slv_use){0};
    slv_graph_add(
        step,
        &(slv_task_desc){
            .name = names[number],
            .kernel = limits ? &last_stage : &early_stage,
            .uses = {slv_reads_old(problem->u, 0), from, dt, scheme_of(problem), stage,
                     slv_reads_new(conserved.fluxes[0], 0), slv_reads_new(conserved.fluxes[1], 0),
                     slv_reads_new(conserved.fluxes[2], 0), slv_computes(next), next_dt}});
}

static void add_inflow(slv_graph *step, const front *problem, slv_var *u1, slv_var *u2,
                       slv_side side)
{
    const int axis = (int)side / 2;
    const int high = (int)side % 2;
    char name[32];
    snprintf(name, sizeof name, "inflow at %s", slv_side_name(side));
    slv_graph_add(
        step,
        &(slv_task_desc){
            .name = name,
            .kernel = &count_inflow,
            .internal = true,
            .uses = {two_along(slv_reads_old(problem->u, 0), axis),
                     two_along(slv_reads_new(u1, 0), axis), two_along(slv_reads_new(u2, 0), axis),
                     slv_reads_old_scalar(slv_dt(problem->rt)), scheme_of(problem),
                     slv_constant(stages, sizeof stages), slv_constant(&axis, sizeof axis),
                     slv_constant(&high, sizeof high), slv_reduces(problem->inflow)},
            .region = slv_at_wall(side, 1)});
}

static slv_var *stage_var(const front *problem, const char *name, int number)
{
    return slv_var_create(slv_var_describe(problem->u).grid,
                          &(slv_var_desc){.name = name,
                                          .temporary = true,
                                          .stage_of = problem->u,
                                          .stage_time = stages[number].when});
}

static slv_graph *step_graph(const front *problem)
{
    slv_var *u1 = stage_var(problem, "u1", 1);
    slv_var *u2 = stage_var(problem, "u2", 2);

    slv_graph *step = slv_graph_create(problem->rt, "step");
    add_stage(step, problem, 0, problem->u, u1);
    add_stage(step, problem, 1, u1, u2);
    add_stage(step, problem, 2, u2, problem->u);
    for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL; side++)
        add_inflow(step, problem, u1, u2, side);
    /* A task that changes nothing can run again after a regrid, which keeps the next step long.
     * It poses no other problem than last_stage does, so checkpoints need not list it. */
    if (problem->refined)
        slv_graph_add(step,
                      &(slv_task_desc){.kernel = &limit_step,
                                       .internal = true,
                                       .uses = {scheme_of(problem), slv_reads_new(problem->u, 0),
                                                slv_reduces(problem->stable_dt)}});
    slv_graph_add(step, &(slv_task_desc){.kernel = &carry_over,
                                         .uses = {slv_reads_old(problem->u, 0),
                                                  slv_reads_old_scalar(problem->expected_mass),
                                                  slv_reads_old_scalar(problem->inflow),
                                                  slv_reduces(problem->expected_mass)},
                                         .region = slv_in_box((slv_box){.hi = {1, 1, 1}})});
    return step;
}

static void report_accuracy(const front *problem, bool loaded, summary *record)
{
    slv_runtime *rt = problem->rt;
    slv_scalar *error = reduction(rt, "error", SLV_REDUCE_MAX);
    slv_scalar *mass = exact_sum(rt, "mass");
    slv_scalar *absolute_mass = reduction(rt, "absolute mass", SLV_REDUCE_SUM);

    const slv_task_desc task = {
        .kernel = &audit,
        .uses = {slv_reads_old(problem->u, 0), slv_reads_scalar(slv_time(rt)), scheme_of(problem),
                 slv_reduces(error), slv_reduces(mass), slv_reduces(absolute_mass)},
    };
    slv_graph *compare = slv_graph_create(rt, "compare");
    slv_graph_add(compare, &task);
    slv_run_once(compare);

    const double drift = slv_scalar_get(mass) - slv_scalar_get(problem->expected_mass) -
                         slv_scalar_get(problem->inflow);
    if (!loaded)
        summary_result(record, "error_max", slv_scalar_get(error));
    summary_result(record, "mass_drift", fabs(drift) / slv_scalar_get(absolute_mass));
}

void solve_front_problem(app_state *app, const burgers_flags *flags)
{
    const double viscosity = flags->viscosity > 0 ? flags->viscosity : DEFAULT_VISCOSITY;
    const double cfl = flags->cfl > 0 ? flags->cfl : DEFAULT_CFL;
    const double end_time =
        flags->end_time > 0 || app->flags.steps ? flags->end_time : DEFAULT_END_TIME;
    summary_setting(app->summary, "viscosity", viscosity);
    summary_setting(app->summary, "cfl", cfl);
    app_require_interior(app);

    front problem = {.rt = app->rt,
                     .scheme = {1 / (2 * viscosity), viscosity},
                     .refined = flags->levels.count > 1};
    problem.u = slv_var_create(app->grid, &(slv_var_desc){.name = "u"});
    problem.stable_dt = reduction(app->rt, "stable dt", SLV_REDUCE_MIN);
    problem.expected_mass = exact_sum(app->rt, "expected mass");
    problem.inflow = slv_scalar_create(
        app->rt,
        &(slv_scalar_desc){.name = "inflow", .reduction = SLV_REDUCE_SUM, .over_substeps = true});
    /* A step moves the front at most cfl / 2 cells of x + y + z, and a buffer reaches along all
     * three. */
    app_refine(app, &flags->levels,
               &(feature){.var = problem.u,
                          .flagger = &flag_jumps,
                          .refine_above = DEFAULT_REFINE_ABOVE,
                          .steps_per_cell = 6,
                          .cfl = cfl});

    if (flags->initial)
        app_load(app, problem.u, flags->initial);
    char words[64];
    snprintf(words, sizeof words, "the front with viscosity %.15g", viscosity);

    const slv_run_desc run = {
        .init = init_graph(&problem, flags->initial != NULL),
        .files.problem = words,
        .max_steps = app->flags.steps,
        .end_time = end_time,
        .dt = {.from = problem.stable_dt, .factor = cfl, .land_on_end = end_time > 0},
    };
    app_run_levels(app, &flags->levels, step_graph(&problem), run);
    report_accuracy(&problem, flags->initial != NULL, app->summary);
    summary_field(app->summary, "u", problem.u);
}
