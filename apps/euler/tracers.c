#include "euler/tracers.h"

#include <math.h>

#include "euler/tracer_kernels.h"

slv_particles *add_tracers(const flow *gas_flow, int64_t per_axis, slv_graph *init, slv_graph *step)
{
    if (per_axis == 0)
        return NULL;
    const slv_grid_info grid = slv_grid_describe(gas_flow->grid);
    tracer_domain domain = {grid.dimensions, .per_axis = (int)per_axis};
    for (int axis = 0; axis < grid.dimensions; axis++)
        domain.walled[axis] = !grid.periodic[axis];
    const slv_use in_domain = slv_constant(&domain, sizeof domain);
    const slv_use dt = slv_reads_old_scalar(slv_dt(gas_flow->rt));

    slv_particles *tracers =
        slv_particles_create(gas_flow->grid, &(slv_particles_desc){.name = "tracers"});
    slv_var *x = slv_particles_position(tracers);
    const char *const *axes = slv_var_describe(x).desc.component_names;
    slv_var *start =
        slv_particles_add_var(tracers, &(slv_var_desc){.name = "start", .component_names = axes});
    slv_var *velocity = slv_particles_add_var(
        tracers, &(slv_var_desc){.name = "velocity", .component_names = axes});
    slv_scalar *count = slv_scalar_create(
        gas_flow->rt,
        &(slv_scalar_desc){"tracers", .value = pow((double)per_axis, grid.dimensions)});

    slv_graph_add(init,
                  &(slv_task_desc){.kernel = &seed_tracers,
                                   .births = slv_reads_scalar(count),
                                   .uses = {slv_reads_new(slv_particles_number(tracers), 0),
                                            in_domain, slv_computes(x), slv_computes(start)}});
    slv_graph_add(step, &(slv_task_desc){.kernel = &predict_tracers,
                                         .uses = {slv_reads_old(gas_flow->u, 1), dt, in_domain,
                                                  slv_modifies(x), slv_computes(velocity)}});
    slv_graph_add(step, &(slv_task_desc){.kernel = &correct_tracers,
                                         .uses = {slv_reads_new(gas_flow->u, 1), dt, in_domain,
                                                  slv_modifies(x), slv_modifies(velocity)}});
    return tracers;
}

void report_tracers(slv_particles *tracers, summary *record)
{
    if (!tracers)
        return;
    summary_result_count(record, "tracers", slv_particles_describe(tracers).count);
    summary_field(record, "tracer_positions", slv_particles_position(tracers));
}
