#include "solvers/interface.h"

slv_faces slv_faces_named(const slv_system *system, const char *name, slv_type type)
{
    slv_faces made = {0};
    for (int axis = 0; axis < system->dimensions && system->levels > 1; axis++)
        made.along[axis] =
            slv_system_var(system, system->grid,
                           (slv_var_desc){.name = slv_name_of("%s %c", name, "xyz"[axis]).text,
                                          .centering = (slv_centering)(SLV_FACE_X + axis),
                                          .type = type});
    return made;
}

static slv_crossing crossing_of(const slv_system *system, int level, int axis)
{
    slv_crossing made = {axis, slv_ratio_of(system, level, axis),
                         .volume = slv_volume_on(system, level)};
    for (int other = 0; other < system->dimensions; other++)
        made.reach[other] = other == axis ? 0 : slv_ratio_of(system, level, other) - 1;
    return made;
}

static void add_on_faces(const slv_system *system, slv_graph *graph, int level, slv_task_desc task)
{
    task.region = slv_at_interface(level);
    slv_system_add_on(system, graph, level, task);
}

void slv_average_add(const slv_system *system, slv_var *var)
{
    for (int level = system->levels - 1; level > 0; level--)
        slv_system_transfer(
            system, system->graph,
            (slv_transfer_desc){
                "average down", SLV_AVERAGE_DOWN, level, {slv_reads_new(var, 0)}, .to = var});
}

slv_var *slv_depth_add(const slv_system *system)
{
    slv_var *depth =
        slv_system_var(system, system->grid, (slv_var_desc){.name = "depth", .type = SLV_FLOAT});
    slv_var_set_wall(depth, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_NEUMANN});
    for (int level = 0; level < system->levels; level++) {
        const float value = (float)level + 1;
        slv_system_add_on(system, system->graph, level,
                          (slv_task_desc){.name = "depth",
                                          .kernel = &slv_fill,
                                          .uses = {SLV_CONSTANT_OF(value), slv_computes(depth)}});
    }
    slv_average_add(system, depth);
    return depth;
}

slv_faces slv_interfaces_add(const slv_system *system, slv_var *depth, slv_var *b_field,
                             slv_scalar *b, slv_var *exact, slv_var *rounded)
{
    const slv_faces conductances = slv_faces_named(system, "conductance", SLV_DOUBLE);
    for (int level = 0; level < system->levels; level++) {
        slv_step_up step = {.depth = (float)level + 1};
        for (int axis = 0; axis < 3; axis++) {
            step.ratios[axis] = slv_ratio_of(system, level, axis);
            step.reach[axis] = level > 0 && slv_extent_on(system, level, axis).cells > 1;
        }
        const slv_use depths = slv_with_ghosts(slv_reads_new(depth, 0), 1 + step.reach[0],
                                               1 + step.reach[1], 1 + step.reach[2]);
        const slv_use field = slv_read_across(level, slv_reads_new(b_field, 1));
        slv_system_add_on(system, system->graph, level,
                          (slv_task_desc){.name = "mind levels",
                                          .kernel = &slv_mind_levels,
                                          .uses = {depths, field, SLV_CONSTANT_OF(step),
                                                   slv_modifies(exact), slv_modifies(rounded)}});
        for (int axis = 0; axis < system->dimensions && level > 0; axis++) {
            const slv_crossing crossing = crossing_of(system, level, axis);
            add_on_faces(system, system->graph, level,
                         (slv_task_desc){.name = slv_name_of("conductance %c", "xyz"[axis]).text,
                                         .kernel = &slv_find_conductance,
                                         .uses = {slv_reads_new(depth, 0), field,
                                                  SLV_CONSTANT_OF(crossing), slv_reads_scalar(b),
                                                  slv_computes(conductances.along[axis])}});
        }
    }
    return conductances;
}

slv_use slv_read_across(int level, slv_use read)
{
    return level > 0 ? slv_with_border(read, read.var) : read;
}

void slv_fluxes_add(const slv_system *system, slv_graph *graph, int level, slv_use read,
                    const slv_flux_task *task)
{
    for (int axis = 0; axis < system->dimensions; axis++) {
        const slv_crossing crossing = crossing_of(system, level, axis);
        const int *reach = read.corners ? crossing.reach : (const int[3]){0};
        slv_var *var = task->conductances.along[axis];
        slv_use conductance =
            graph == system->graph ? slv_reads_new(var, 0) : slv_reads_old(var, 0);
        conductance.corners = read.corners;
        add_on_faces(system, graph, level,
                     (slv_task_desc){
                         .name = slv_name_of("%s %c", task->name, "xyz"[axis]).text,
                         .kernel = task->kernel,
                         .uses = {slv_with_ghosts(read, reach[0], reach[1], reach[2]),
                                  slv_with_ghosts(conductance, reach[0], reach[1], reach[2]),
                                  SLV_CONSTANT_OF(crossing), slv_computes(task->fluxes.along[axis]),
                                  task->more[0], task->more[1]}});
    }
}

void slv_reflux_add(const slv_system *system, slv_graph *graph, int level, slv_faces fluxes,
                    slv_var *to, bool both_sides)
{
    slv_transfer_desc reflux = {"reflux", SLV_REFLUX, level, .to = to, .both_sides = both_sides};
    for (int axis = 0; axis < system->dimensions; axis++)
        reflux.from[axis] = slv_reads_new(fluxes.along[axis], 0);
    slv_system_transfer(system, graph, reflux);
}
