/* Poses the built-in problems, runs them, and measures how well that went. */
#include <math.h>

#include "euler/euler.h"
#include "euler/exact.h"
#include "euler/tracers.h"

#define DEFAULT_CFL 0.8
#define MOST_SHELLS 4096
#define SEDOV_CELLS 4 /* of the finest level, in the radius of the start */

static const struct problem {
    const char *name;
    double gamma;
    double end_time;
    double refine_above;
    initial_state start;
} problems[] = {
    [SOD] = {"sod", 1.4, 0.2, 0.01, {0, 0.5, 1, 1, 0.125, 0.1, SOD}},
    [SEDOV] = {"sedov", 1.4, 0.4, 0.25, {0, 0, 1, 0, 1, 1e-5, SEDOV}},
    [BLAST] = {"blast", 5.0 / 3, 0.2, 0.1, {0.5, 0.1, 1, 10, 1, 0.1, BLAST}},
    [SPHERE] = {"sphere", 5.0 / 3, 0.2, 0.1, {0, 0.5, 1, 0.01, 0.01, 0.01, SPHERE}},
    [JEANS] = {"jeans", 5.0 / 3, 0.2, JEANS_AMPLITUDE / 20, {0, 0, 1, 0.6, 1, 0.6, JEANS}},
};

void shape_domain(slv_runtime *rt, void *user, slv_grid_desc *grid)
{
    const euler_flags *flags = user;
    int dimensions = flags->dimensions ? (int)flags->dimensions : 3;
    while (dimensions > 1 && grid->cells[dimensions - 1] == 1)
        dimensions--;
    if (flags->problem == SPHERE && dimensions < 3)
        slv_fail(rt, SLV_BAD_INPUT, "--problem sphere needs three dimensions");
    for (int axis = 0; axis < 3; axis++) {
        grid->periodic[axis] =
            (flags->problem == BLAST || flags->problem == JEANS) && axis < dimensions;
        if (axis >= dimensions)
            grid->cells[axis] = grid->patch[axis] = 0;
    }
}

/* The pressure falls as (1 - r^2 / radius^2)^4, and holds an energy of 1 with its mirror images. */
static void size_explosion(const flow *gas_flow, int64_t levels, initial_state *start)
{
    static const double unit_integrals[] = {256.0 / 315, M_PI / 5, 512 * M_PI / 3465};
    const slv_grid_info grid = slv_grid_describe(gas_flow->grid);
    double widest = 0;
    for (int axis = 0; axis < grid.dimensions; axis++)
        widest = fmax(widest, grid.spacing[axis]);
    start->radius = ldexp(SEDOV_CELLS * widest, levels > 1 ? 1 - (int)levels : 0);
    start->inner_pressure = (gas_flow->gas.gamma - 1) / unit_integrals[grid.dimensions - 1];
    for (int axis = 0; axis < grid.dimensions; axis++)
        start->inner_pressure /= start->radius;
}

typedef struct totals {
    slv_scalar *mass;
    slv_scalar *energy;
} totals;

static slv_scalar *exact_sum(slv_runtime *rt, const char *name)
{
    return slv_scalar_create(
        rt, &(slv_scalar_desc){
                .name = name, .reduction = SLV_REDUCE_SUM, .reproducible = true, .unlisted = true});
}

static void add_up(slv_graph *graph, slv_use u, totals sums)
{
    slv_graph_add(graph,
                  &(slv_task_desc){.kernel = &add_totals,
                                   .uses = {u, slv_reduces(sums.mass), slv_reduces(sums.energy)}});
}

/* Without `start`, u has been loaded. */
static slv_graph *init_graph(const flow *gas_flow, const initial_state *start, totals first)
{
    slv_graph *init = slv_graph_create(gas_flow->rt, "init");
    if (start && gas_flow->phi)
        add_gravitating_start(init, gas_flow, start);
    else if (start)
        slv_graph_add(init,
                      &(slv_task_desc){.kernel = &set_state,
                                       .uses = {slv_constant(&gas_flow->gas, sizeof gas_flow->gas),
                                                slv_constant(start, sizeof *start),
                                                slv_computes(gas_flow->u)}});
    const slv_use u = start ? slv_reads_new(gas_flow->u, 0) : slv_reads_old(gas_flow->u, 0);
    add_step_limit(init, gas_flow, u);
    add_up(init, u, first);
    return init;
}

static void report_drifts(const flow *gas_flow, totals first, summary *record)
{
    const totals last = {exact_sum(gas_flow->rt, "mass"), exact_sum(gas_flow->rt, "energy")};
    slv_graph *graph = slv_graph_create(gas_flow->rt, "totals");
    add_up(graph, slv_reads_old(gas_flow->u, 0), last);
    slv_scalar *least = slv_scalar_create(
        gas_flow->rt, &(slv_scalar_desc){
                          .name = "least pressure", .reduction = SLV_REDUCE_MIN, .unlisted = true});
    slv_graph_add(graph,
                  &(slv_task_desc){.kernel = &find_least_pressure,
                                   .uses = {slv_reads_old(gas_flow->u, 0),
                                            slv_constant(&gas_flow->gas, sizeof gas_flow->gas),
                                            slv_reduces(least)}});
    if (slv_run_once(graph))
        return;
    summary_result(record, "least_pressure", slv_scalar_get(least));
    summary_result(record, "mass_drift",
                   fabs(slv_scalar_get(last.mass) / slv_scalar_get(first.mass) - 1));
    if (!gas_flow->phi)
        summary_result(record, "energy_drift",
                       fabs(slv_scalar_get(last.energy) / slv_scalar_get(first.energy) - 1));
}

/* Nothing is reported once the shock has met a wall. */
static void report_error(const flow *gas_flow, const initial_state *start, double time,
                         summary *record)
{
    density_profile exact;
    if (start->kind == SOD)
        solve_shock_tube(gas_flow->gas.gamma, start, time, &exact);
    else
        solve_point_explosion(gas_flow->gas.gamma, slv_grid_describe(gas_flow->grid).dimensions,
                              time, &exact);
    if (exact.shock > 1)
        return;
    slv_scalar *error = exact_sum(gas_flow->rt, "error");
    slv_graph *graph = slv_graph_create(gas_flow->rt, "compare");
    slv_graph_add(graph,
                  &(slv_task_desc){.kernel = &compare_density,
                                   .uses = {slv_reads_old(gas_flow->u, 0),
                                            slv_constant(&gas_flow->gas, sizeof gas_flow->gas),
                                            slv_constant(start, sizeof *start),
                                            slv_constant(exact.density, sizeof exact.density),
                                            slv_constant(&exact.width, sizeof exact.width),
                                            slv_reduces(error)}});
    if (slv_run_once(graph) == SLV_OK)
        summary_result(record, "error_l1", slv_scalar_get(error));
}

/* Writes bins.radial.csv with the fields, in shells as thick as the finest cells. */
static void add_radial_profile(const flow *gas_flow, const initial_state *start)
{
    const int finest = slv_grid_describe(gas_flow->grid).levels - 1;
    const int cells = slv_grid_describe_level(gas_flow->grid, finest).grid.cells[0];
    const double reach = 1 - start->centre;
    slv_bins_create(gas_flow->grid,
                    &(slv_bins_desc){.name = "radial",
                                     .by = SLV_BY_RADIUS,
                                     .center = {start->centre, start->centre, start->centre},
                                     .count = (int)fmin(ceil(cells * reach), MOST_SHELLS),
                                     .upper = reach,
                                     .fields = {gas_flow->u}});
}

void solve_problem(app_state *app, const euler_flags *flags)
{
    const struct problem *posed = &problems[flags->problem];
    const int dimensions = slv_grid_describe(app->grid).dimensions;
    const double cfl = flags->cfl > 0 ? flags->cfl : DEFAULT_CFL;
    const double end_time =
        flags->end_time > 0 || app->flags.steps ? flags->end_time : posed->end_time;
    summary_setting_word(app->summary, "problem", posed->name);
    summary_setting_count(app->summary, "dimensions", dimensions);
    summary_setting(app->summary, "gamma", posed->gamma);
    summary_setting(app->summary, "cfl", cfl);

    flow gas_flow = declare_flow(app->rt, app->grid, posed->gamma);
    initial_state start = posed->start;
    if (start.kind == SEDOV)
        size_explosion(&gas_flow, flags->levels.fixed ? 1 : flags->levels.count, &start);

    if (start.kind == SPHERE || start.kind == JEANS)
        declare_gravity(&gas_flow, &start);

    /* The time step counts sound on every axis, and a shock moves along only one. */
    const feature shocks = {
        .var = gas_flow.u,
        .flagger = &flag_jumps,
        .more = {slv_constant(&gas_flow.gas, sizeof gas_flow.gas),
                 slv_constant(&start, sizeof start), slv_reads_scalar(slv_time(app->rt))},
        .refine_above = posed->refine_above,
        .steps_per_cell = (dimensions + 1) / 2.0,
        .cfl = cfl,
    };
    app_refine(app, &flags->levels, &shocks);
    if (flags->initial)
        app_load(app, gas_flow.u, flags->initial);
    if (start.kind != SOD && start.kind != JEANS)
        add_radial_profile(&gas_flow, &start);

    const totals first = {exact_sum(app->rt, "first mass"), exact_sum(app->rt, "first energy")};
    const slv_run_desc run = {
        .init = init_graph(&gas_flow, flags->initial ? NULL : &start, first),
        .files.problem = posed->name,
        .max_steps = app->flags.steps,
        .end_time = end_time,
        .dt = {.from = gas_flow.stable_dt, .factor = cfl, .land_on_end = end_time > 0},
    };
    const slv_scalar *potential_error =
        gas_flow.phi
            ? add_first_potential(run.init, &gas_flow,
                                  (flags->initial ? slv_reads_old : slv_reads_new)(gas_flow.u, 0),
                                  &start)
            : NULL;
    slv_graph *step = step_graph(&gas_flow);
    slv_particles *tracers = add_tracers(&gas_flow, flags->tracers, run.init, step);
    if (!app_run_levels(app, &flags->levels, step, run))
        return;
    report_tracers(tracers, app->summary);
    report_drifts(&gas_flow, first, app->summary);
    const bool has_exact = !flags->initial && app->result.time > 0;
    if (has_exact && (start.kind == SOD || start.kind == SEDOV))
        report_error(&gas_flow, &start, app->result.time, app->summary);
    if (has_exact && start.kind == JEANS)
        report_growth(&gas_flow, app->result.time, app->summary);
    if (has_exact && potential_error)
        summary_result(app->summary, "potential_error", slv_scalar_get(potential_error));
    summary_field(app->summary, "u", gas_flow.u);
}
