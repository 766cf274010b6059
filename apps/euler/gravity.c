/* Self-gravity: a solve for the potential after each stage, whose gradient drives the next. */
#include <math.h>
#include <stdio.h>

#include "euler/euler.h"

static slv_use law_of(const flow *gas_flow)
{
    return slv_constant(&gas_flow->gravity, sizeof gas_flow->gravity);
}

/* The sphere has G = 1. For the wave, 4 pi G is twice what its pressure could hold up. */
void declare_gravity(flow *gas_flow, const initial_state *start)
{
    gas_flow->gravity =
        (gravity_law){start->kind == SPHERE ? 4 * M_PI : 8 * M_PI * M_PI, start->outer_density};
    gas_flow->phi = slv_var_create(gas_flow->grid, &(slv_var_desc){.name = "phi"});
    const slv_wall_desc far = {.kind = SLV_WALL_KERNEL,
                               .kernel = &far_from_sphere,
                               .uses = {law_of(gas_flow), slv_constant(start, sizeof *start)}};
    for (slv_side side = SLV_X_LOW; side < SLV_EVERY_WALL && start->kind == SPHERE; side++)
        slv_var_set_wall(gas_flow->phi, side,
                         side % 2 ? &far : &(slv_wall_desc){.kind = SLV_NEUMANN});
}

void add_potential(slv_graph *graph, const flow *gas_flow, slv_use u, const char *name)
{
    char source_name[64];
    snprintf(source_name, sizeof source_name, "source of %s", name);
    slv_var *source =
        slv_var_create(gas_flow->grid, &(slv_var_desc){.name = source_name, .temporary = true});
    slv_graph_add(graph, &(slv_task_desc){.name = source_name,
                                          .kernel = &find_source,
                                          .uses = {u, law_of(gas_flow), slv_computes(source)}});
    slv_graph_solve(graph, &(slv_solve_desc){.name = name,
                                             .solution = gas_flow->phi,
                                             .rhs = slv_reads_new(source, 0),
                                             .kernel_walls = {[SLV_X_HIGH] = SLV_DIRICHLET,
                                                              [SLV_Y_HIGH] = SLV_DIRICHLET,
                                                              [SLV_Z_HIGH] = SLV_DIRICHLET},
                                             .remove_mean = true});
}

void add_pull(slv_graph *graph, const flow *gas_flow, slv_use from, slv_use phi, double share,
              slv_var *next)
{
    slv_graph_add(
        graph, &(slv_task_desc){.kernel = &pull,
                                .uses = {from, phi, slv_reads_old_scalar(slv_dt(gas_flow->rt)),
                                         slv_constant(&share, sizeof share), slv_modifies(next)}});
}

void add_gravitating_start(slv_graph *init, const flow *gas_flow, const initial_state *start)
{
    slv_graph_add(init, &(slv_task_desc){
                            .kernel = start->kind == SPHERE ? &set_sphere : &set_jeans_mode,
                            .uses = {slv_constant(&gas_flow->gas, sizeof gas_flow->gas),
                                     slv_constant(start, sizeof *start), slv_computes(gas_flow->u)},
                            .cpu_only = start->kind == JEANS /* for libm's bits */});
}

slv_scalar *add_first_potential(slv_graph *init, const flow *gas_flow, slv_use u,
                                const initial_state *start)
{
    slv_graph_add(
        init, &(slv_task_desc){.kernel = &clear_potential, .uses = {slv_computes(gas_flow->phi)}});
    add_potential(init, gas_flow, u, "first phi");
    if (start->kind != SPHERE)
        return NULL;
    slv_scalar *error =
        slv_scalar_create(gas_flow->rt, &(slv_scalar_desc){.name = "potential error",
                                                           .reduction = SLV_REDUCE_MAX,
                                                           .unlisted = true});
    slv_graph_add(
        init, &(slv_task_desc){.kernel = &compare_potential,
                               .uses = {slv_reads_new(gas_flow->phi, 0), law_of(gas_flow),
                                        slv_constant(start, sizeof *start), slv_reduces(error)}});
    return error;
}

void report_growth(const flow *gas_flow, double time, summary *record)
{
    slv_scalar *amplitude =
        slv_scalar_create(gas_flow->rt, &(slv_scalar_desc){.name = "amplitude",
                                                           .reduction = SLV_REDUCE_SUM,
                                                           .reproducible = true,
                                                           .unlisted = true});
    slv_graph *graph = slv_graph_create(gas_flow->rt, "measure");
    slv_graph_add(graph,
                  &(slv_task_desc){.kernel = &measure_mode,
                                   .uses = {slv_reads_old(gas_flow->u, 0), slv_reduces(amplitude)},
                                   .cpu_only = true});
    if (slv_run_once(graph) == SLV_OK)
        summary_result(record, "growth_rate",
                       log(slv_scalar_get(amplitude) / JEANS_AMPLITUDE) / time);
}
