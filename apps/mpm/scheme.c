#include "mpm/scheme.h"

#include <stdio.h>

numbered_name numbered(const char *stem, int number)
{
    numbered_name name;
    snprintf(name.text, sizeof name.text, "%s_%d", stem, number);
    return name;
}

slv_var *node_var(const scheme *it, const char *stem, int number, int components, bool kept)
{
    slv_var *var = slv_var_create(it->grid, &(slv_var_desc){.name = numbered(stem, number).text,
                                                            .centering = SLV_NODE,
                                                            .components = components,
                                                            .temporary = !kept});
    slv_var_set_wall(var, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_NEVER_READ});
    return var;
}

slv_use deposits(slv_var *var)
{
    return slv_from_zero(slv_scatters(var, PARTICLE_REACH));
}

void add_for_material(slv_graph *graph, const char *stem, int m, slv_task_desc task)
{
    const numbered_name name = numbered(stem, m);
    task.name = name.text;
    slv_graph_add(graph, &task);
}

static slv_use gathers(slv_var *var)
{
    return slv_with_corners(slv_reads_new(var, PARTICLE_REACH));
}

/* An extra node reads its mirror image, which is two nodes away. */
static slv_use reads_images(slv_var *var, const wall_set *walls)
{
    int ghosts[3] = {0};
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        if (walls->mirrored[side])
            ghosts[side / 2] = 2;
    return slv_with_corners(
        slv_with_ghosts(slv_reads_new(var, 0), ghosts[0], ghosts[1], ghosts[2]));
}

static slv_var *particle_var(slv_particles *set, const char *name, int components)
{
    return slv_particles_add_var(set, &(slv_var_desc){.name = name, .components = components});
}

static void declare_fields(scheme *it, int m)
{
    particle_fields *p = &it->particles[m];
    p->set =
        slv_particles_create(it->grid, &(slv_particles_desc){.name = numbered("material", m).text});
    p->position = slv_particles_position(p->set);
    p->number = slv_particles_number(p->set);
    p->size = particle_var(p->set, "size", 3);
    p->mass = particle_var(p->set, "mass", 1);
    p->volume = particle_var(p->set, "volume", 1);
    p->velocity = particle_var(p->set, "velocity", 3);
    p->deformation = particle_var(p->set, "deformation", 9);
    p->stress = particle_var(p->set, "stress", 6);
    p->viscosity = particle_var(p->set, "viscous_pressure", 1);
    p->temperature = particle_var(p->set, "temperature", 1);
    p->warming = particle_var(p->set, "warming", 1);
    p->history = particle_var(p->set, "history", HISTORY_LENGTH);
    p->color = particle_var(p->set, "color", 1);

    const bool *saves = it->problem->materials[m].saves;
    node_fields *g = &it->nodes[m];
    g->mass = node_var(it, "mass", m, 1, saves[G_MASS]);
    g->sums = node_var(it, "sums", m, 7, false);
    g->velocity = node_var(it, "velocity", m, 3, saves[G_VELOCITY]);
    g->trial = node_var(it, "trial_velocity", m, 3, false);
    g->velocity_star = node_var(it, "velocity_star", m, 3, saves[G_VELOCITY_STAR]);
    g->acceleration = node_var(it, "acceleration", m, 3, saves[G_ACCELERATION]);
}

static void declare_scalars(scheme *it)
{
    static const char *const names[TOTAL_COUNT] = {
        "mass",       "kinetic_energy", "strain_energy", "momentum_x",   "momentum_y",
        "momentum_z", "mass_moment_x",  "mass_moment_y", "mass_moment_z"};
    for (int n = 0; n < TOTAL_COUNT; n++)
        it->totals[n] =
            slv_scalar_create(it->rt, &(slv_scalar_desc){names[n], .reduction = SLV_REDUCE_SUM});
    it->stable_dt = slv_scalar_create(
        it->rt, &(slv_scalar_desc){"stable_dt", .reduction = SLV_REDUCE_MIN, .unlisted = true});
    it->inverted = slv_scalar_create(
        it->rt,
        &(slv_scalar_desc){"inverted", .reduction = SLV_REDUCE_MAX, .unlisted = true,
                           .failure = "a particle was crushed or turned inside out; try a smaller "
                                      "<timestep_multiplier> or <delt_min>"});
}

static void add_births(const scheme *it, int m)
{
    const material *stuff = &it->problem->materials[m];
    if (stuff->body_count == 0)
        return;
    filling plan = {it->problem->mesh, stuff->body_count, stuff->law.density, 0};
    for (int n = 0; n < stuff->body_count; n++) {
        const int *counts = stuff->bodies[n].resolution;
        plan.most_in_a_cell += (double)counts[0] * counts[1] * counts[2];
    }
    const slv_use tables[] = {
        slv_constant(&plan, sizeof plan),
        slv_constant(stuff->bodies, (size_t)stuff->body_count * sizeof *stuff->bodies),
        slv_constant(stuff->solids, (size_t)stuff->solid_count * sizeof *stuff->solids)};
    slv_var *count = slv_var_create(
        it->grid,
        &(slv_var_desc){.name = numbered("births", m).text, .type = SLV_INT, .temporary = true});
    const int *extra = plan.mesh.extra;
    const int *cells = plan.mesh.cells;
    add_for_material(
        it->start, "count", m,
        (slv_task_desc){.kernel = &count_particles,
                        .uses = {tables[0], tables[1], tables[2], slv_computes(count)},
                        .region = slv_in_box((slv_box){
                            {extra[0], extra[1], extra[2]},
                            {extra[0] + cells[0], extra[1] + cells[1], extra[2] + cells[2]}})});
    const particle_fields *p = &it->particles[m];
    add_for_material(
        it->start, "place", m,
        (slv_task_desc){.kernel = &place_particles,
                        .births = slv_reads_new(count, 0),
                        .uses = {tables[0], tables[1], tables[2], slv_modifies(p->number),
                                 slv_modifies(p->position), slv_computes(p->size),
                                 slv_computes(p->mass), slv_computes(p->volume),
                                 slv_computes(p->velocity), slv_computes(p->deformation),
                                 slv_computes(p->temperature), slv_computes(p->color),
                                 slv_reduces(it->stable_dt)}});
}

static void add_projection(const scheme *it, int m)
{
    const lattice *mesh = &it->problem->mesh;
    const wall_set *walls = &it->problem->materials[m].walls;
    const particle_fields *p = &it->particles[m];
    const node_fields *g = &it->nodes[m];
    add_for_material(
        it->step, "project", m,
        (slv_task_desc){.kernel = &project_particles,
                        .uses = {slv_constant(mesh, sizeof *mesh), slv_reads_old(p->position, 0),
                                 slv_reads_old(p->size, 0), slv_reads_old(p->mass, 0),
                                 slv_reads_old(p->volume, 0), slv_reads_old(p->velocity, 0),
                                 slv_reads_old(p->stress, 0), slv_reads_old(p->viscosity, 0),
                                 deposits(g->sums)}});
    add_for_material(
        it->step, "find_velocity", m,
        (slv_task_desc){.kernel = &find_velocity,
                        .uses = {slv_constant(walls, sizeof *walls), reads_images(g->sums, walls),
                                 slv_computes(g->mass), slv_computes(g->velocity)}});
}

static void add_conduction(const scheme *it, int m)
{
    const double conductance = it->problem->materials[m].conductance;
    if (conductance == 0)
        return;
    const lattice *mesh = &it->problem->mesh;
    const particle_fields *p = &it->particles[m];
    slv_var *gradient = particle_var(p->set, "temperature_gradient", 3);
    slv_var *heat = node_var(it, "heat", m, 2, false);
    add_for_material(
        it->step, "project_heat", m,
        (slv_task_desc){.kernel = &project_heat,
                        .uses = {slv_constant(mesh, sizeof *mesh),
                                 slv_constant(&conductance, sizeof conductance),
                                 slv_reads_old(p->position, 0), slv_reads_old(p->size, 0),
                                 slv_reads_old(p->mass, 0), slv_reads_old(p->volume, 0),
                                 slv_reads_old(p->temperature, 0), slv_reads_old(gradient, 0),
                                 deposits(heat)}});
    add_for_material(
        it->step, "conduct_heat", m,
        (slv_task_desc){.kernel = &conduct_heat,
                        .uses = {slv_constant(mesh, sizeof *mesh), slv_reads_scalar(slv_dt(it->rt)),
                                 slv_reads_old(p->position, 0), slv_reads_old(p->size, 0),
                                 gathers(it->nodes[m].mass), gathers(heat),
                                 slv_computes(p->warming), slv_computes(gradient)}});
}

static void add_forces(const scheme *it, int m)
{
    const material *stuff = &it->problem->materials[m];
    const node_fields *g = &it->nodes[m];
    body_forces forces = it->problem->forces;
    forces.yielding = !stuff->is_rigid;
    add_for_material(
        it->step, "accelerate", m,
        (slv_task_desc){.kernel = &accelerate,
                        .uses = {slv_constant(&stuff->walls, sizeof stuff->walls),
                                 slv_constant(&forces, sizeof forces),
                                 slv_reads_scalar(slv_dt(it->rt)), slv_reads_new(g->sums, 0),
                                 slv_reads_new(g->velocity, 0), slv_computes(g->trial)}});
}

static void add_advance(const scheme *it, int m)
{
    const lattice *mesh = &it->problem->mesh;
    const material *stuff = &it->problem->materials[m];
    const particle_fields *p = &it->particles[m];
    const node_fields *g = &it->nodes[m];
    const slv_use dt = slv_reads_scalar(slv_dt(it->rt));
    add_for_material(
        it->step, "apply_walls", m,
        (slv_task_desc){.kernel = &apply_walls,
                        .uses = {slv_constant(&stuff->walls, sizeof stuff->walls), dt,
                                 slv_reads_new(g->velocity, 0),
                                 reads_images(g->trial, &stuff->walls),
                                 slv_computes(g->velocity_star), slv_computes(g->acceleration)}});

    slv_task_desc advance = {
        .kernel = &advance_particles,
        .uses = {slv_constant(mesh, sizeof *mesh), slv_constant(&stuff->law, sizeof stuff->law), dt,
                 gathers(g->velocity_star), gathers(g->acceleration), slv_reads_old(p->size, 0),
                 slv_reads_old(p->mass, 0), slv_reads_new(p->warming, 0), slv_modifies(p->position),
                 slv_modifies(p->velocity), slv_modifies(p->deformation), slv_modifies(p->volume),
                 slv_modifies(p->stress), slv_modifies(p->viscosity), slv_modifies(p->temperature),
                 slv_modifies(p->history), slv_computes(slv_particles_alive(p->set)),
                 slv_reduces(it->stable_dt), slv_reduces(it->inverted)}};
    slv_use *next = advance.uses;
    while (next->access != SLV_UNUSED)
        next++;
    for (int n = 0; n < TOTAL_COUNT; n++)
        *next++ = slv_reduces(it->totals[n]);
    add_for_material(it->step, "advance", m, advance);
}

void declare_scheme(scheme *it)
{
    const int count = it->problem->material_count;
    it->start = slv_graph_create(it->rt, "start");
    it->step = slv_graph_create(it->rt, "step");
    declare_scalars(it);
    for (int m = 0; m < count; m++) {
        declare_fields(it, m);
        add_births(it, m);
        add_projection(it, m);
        add_conduction(it, m);
    }
    add_surfaces(it);
    add_contacts(it, true);
    for (int m = 0; m < count; m++)
        add_forces(it, m);
    add_contacts(it, false);
    for (int m = 0; m < count; m++)
        add_advance(it, m);
}
