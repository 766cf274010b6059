/* The graph of a step: two stages, each of primitives, a flux for each axis, and an update. */
#include <stdio.h>

#include "euler/euler.h"

typedef struct numbered_name {
    char text[32];
} numbered_name;

static numbered_name name_in_stage(const char *what, int stage)
{
    numbered_name name;
    snprintf(name.text, sizeof name.text, "%s %d", what, stage);
    return name;
}

static slv_use gas_of(const flow *gas_flow)
{
    return slv_constant(&gas_flow->gas, sizeof gas_flow->gas);
}

static slv_var *create_state(slv_grid *grid, slv_var_desc desc)
{
    const slv_grid_info info = slv_grid_describe(grid);
    desc.components = COMPONENTS;
    slv_var *state = slv_var_create(grid, &desc);
    for (int side = 0; side < 2 * info.dimensions; side++) {
        const int axis = side / 2;
        if (!info.periodic[axis])
            slv_var_set_wall(state, (slv_side)side,
                             &(slv_wall_desc){.kind = SLV_WALL_KERNEL,
                                              .kernel = &reflect,
                                              .uses = {slv_constant(&axis, sizeof axis)}});
    }
    return state;
}

flow declare_flow(slv_runtime *rt, slv_grid *grid, double gamma)
{
    static const char *const conserved[] = {"density",    "momentum_x", "momentum_y",
                                            "momentum_z", "energy",     NULL};
    const int dimensions = slv_grid_describe(grid).dimensions;
    const flow made = {
        .rt = rt,
        .grid = grid,
        .gas = {gamma, 1 / (gamma - 1), {1, dimensions > 1, dimensions > 2}},
        .u = create_state(grid, (slv_var_desc){.name = "u", .component_names = conserved}),
        .stable_dt = slv_scalar_create(
            rt, &(slv_scalar_desc){.name = "stable dt", .reduction = SLV_REDUCE_MIN}),
    };
    slv_var_set_admissible(made.u, &(slv_admissible_desc){&is_physical, {gas_of(&made)}});
    return made;
}

void add_step_limit(slv_graph *graph, const flow *gas_flow, slv_use u)
{
    slv_graph_add(
        graph, &(slv_task_desc){.kernel = &limit_step,
                                .uses = {u, gas_of(gas_flow), slv_reduces(gas_flow->stable_dt)}});
}

static slv_var *add_flux(slv_graph *step, const flow *gas_flow, int stage, slv_var *w, int axis)
{
    char what[] = "x flux";
    what[0] = (char)('x' + axis);
    const numbered_name name = name_in_stage(what, stage);
    slv_var *flux = slv_var_create(gas_flow->grid, &(slv_var_desc){.name = name.text,
                                                                   .centering = SLV_FACE_X + axis,
                                                                   .components = COMPONENTS,
                                                                   .temporary = true});
    const slv_use line =
        slv_with_ghosts(slv_reads_new(w, 0), 2 * (axis == 0), 2 * (axis == 1), 2 * (axis == 2));
    slv_graph_add(step,
                  &(slv_task_desc){.name = name.text,
                                   .kernel = &find_flux,
                                   .uses = {line, gas_of(gas_flow),
                                            slv_constant(&axis, sizeof axis), slv_computes(flux)}});
    return flux;
}

/* Heun's method. Stage 1 is a whole step from u, and stage 2 the mean of u and a step from that. */
static void add_stage(slv_graph *step, const flow *gas_flow, int stage, slv_use from, slv_var *next)
{
    static const slv_kernel *const updates[] = {&update_1d, &update_2d, &update_3d};
    const int dimensions = slv_grid_describe(gas_flow->grid).dimensions;
    const numbered_name w_name = name_in_stage("primitives", stage);
    slv_var *w =
        create_state(gas_flow->grid, (slv_var_desc){.name = w_name.text, .temporary = true});
    slv_graph_add(step, &(slv_task_desc){.name = w_name.text,
                                         .kernel = &find_primitives,
                                         .uses = {from, gas_of(gas_flow), slv_computes(w)}});

    slv_flux_desc conserved = {.var = gas_flow->u, .weight = 0.5};
    slv_use fluxes[3] = {0};
    for (int axis = 0; axis < dimensions; axis++) {
        conserved.fluxes[axis] = add_flux(step, gas_flow, stage, w, axis);
        fluxes[axis] = slv_reads_new(conserved.fluxes[axis], 0);
    }
    slv_graph_conserve(step, &conserved);

    const numbered_name name = name_in_stage("stage", stage);
    const double share = 1.0 / stage;
    slv_graph_add(step,
                  &(slv_task_desc){.name = name.text,
                                   .kernel = updates[dimensions - 1],
                                   .uses = {slv_reads_old(gas_flow->u, 0), from,
                                            slv_reads_old_scalar(slv_dt(gas_flow->rt)),
                                            slv_constant(&share, sizeof share), slv_computes(next),
                                            fluxes[0], fluxes[1], fluxes[2]}});
    if (gas_flow->phi) {
        add_pull(step, gas_flow, from,
                 (stage == 1 ? slv_reads_old : slv_reads_new)(gas_flow->phi, 1), share, next);
        add_potential(step, gas_flow, slv_reads_new(next, 0), name_in_stage("phi", stage).text);
    }
}

slv_graph *step_graph(const flow *gas_flow)
{
    slv_var *u = gas_flow->u;
    slv_var *predicted = create_state(
        gas_flow->grid,
        (slv_var_desc){.name = "u1", .temporary = true, .stage_of = u, .stage_time = 1});
    slv_graph *step = slv_graph_create(gas_flow->rt, "step");
    add_stage(step, gas_flow, 1, slv_reads_old(u, 0), predicted);
    add_stage(step, gas_flow, 2, slv_reads_new(predicted, 0), u);
    add_step_limit(step, gas_flow, slv_reads_new(u, 0));
    return step;
}
