#include "mpm/scheme.h"

#include <stdio.h>

numbered_name numbered(const char *stem, int number)
{
    numbered_name name;
    snprintf(name.text, sizeof name.text, "%s_%d", stem, number);
    return name;
}

static slv_var *on_nodes(const scheme *it, slv_var_desc desc)
{
    desc.centering = SLV_NODE;
    slv_var *var = slv_var_create(it->grid, &desc);
    slv_var_set_wall(var, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_NEVER_READ});
    return var;
}

slv_var *node_var(const scheme *it, const char *name, int components)
{
    return on_nodes(it, (slv_var_desc){name, .components = components, .temporary = true});
}

slv_region where_needed(const scheme *it, slv_region nodes)
{
    if (is_saved(it, G_VELOCITY) || is_saved(it, G_VELOCITY_STAR) || is_saved(it, G_ACCELERATION))
        return nodes;
    return slv_near_particles(nodes, it->particles.set, particle_reach(it));
}

static const char *const axes[] = {"x", "y", "z", NULL};

/* A family that the output may have. Its components are named after their materials' numbers. */
static slv_var *labelled_var(const scheme *it, saved_label label, const char *name)
{
    const int each = label == G_MASS ? 1 : 3;
    const int count = it->problem->material_count;
    numbered_name texts[3 * MAX_MATERIALS];
    const char *names[3 * MAX_MATERIALS + 1] = {0};
    for (int n = 0; n < each * count; n++) {
        texts[n] = numbered(each == 1 ? "material" : axes[n % 3], n / each);
        names[n] = texts[n].text;
    }
    return on_nodes(it, (slv_var_desc){name, .temporary = !is_saved(it, label),
                                       .component_names = count > 1  ? names
                                                          : each > 1 ? axes
                                                                     : NULL});
}

static slv_use gathers(const scheme *it, slv_var *var)
{
    return slv_each(slv_with_corners(slv_reads_new(var, particle_reach(it))));
}

/* An extra node reads its mirror image, which is two nodes away. */
static slv_use reads_images(const scheme *it, slv_var *var)
{
    int ghosts[3] = {0};
    for (int m = 0; m < it->problem->material_count; m++)
        for (int side = 0; side < SLV_EVERY_WALL; side++)
            if (it->walls[m].mirrored[side])
                ghosts[side / 2] = 2;
    return slv_each(
        slv_with_corners(slv_with_ghosts(slv_reads_new(var, 0), ghosts[0], ghosts[1], ghosts[2])));
}

static slv_var *particle_var(slv_particles *set, const char *name, int components)
{
    return slv_particles_add_var(set, &(slv_var_desc){.name = name, .components = components});
}

static slv_var *named_var(slv_particles *set, const char *name, const char *const *components)
{
    return slv_particles_add_var(set, &(slv_var_desc){name, .component_names = components});
}

static void declare_fields(scheme *it)
{
    static const char *const of_stress[] = {"xx", "yy", "zz", "xy", "yz", "xz", NULL};
    static const char *const of_tensor[] = {"xx", "xy", "xz", "yx", "yy",
                                            "yz", "zx", "zy", "zz", NULL};
    const int count = it->problem->material_count;
    particle_fields *p = &it->particles;
    p->set = slv_particles_create(it->grid, &(slv_particles_desc){"materials", .members = count});
    p->position = slv_particles_position(p->set);
    p->number = slv_particles_number(p->set);
    p->size = named_var(p->set, "size", axes);
    p->mass = particle_var(p->set, "mass", 1);
    p->volume = particle_var(p->set, "volume", 1);
    p->velocity = named_var(p->set, "velocity", axes);
    p->deformation = named_var(p->set, "deformation", of_tensor);
    p->stress = named_var(p->set, "stress", of_stress);
    p->viscosity = particle_var(p->set, "viscous_pressure", 1);
    p->temperature = particle_var(p->set, "temperature", 1);
    p->warming = particle_var(p->set, "warming", 1);
    p->history = particle_var(p->set, "history", HISTORY_LENGTH);
    p->color = particle_var(p->set, "color", 1);

    node_fields *g = &it->nodes;
    g->mass = labelled_var(it, G_MASS, "mass");
    g->sums = node_var(it, "sums", 7 * count);
    g->velocity = labelled_var(it, G_VELOCITY, "velocity");
    g->trial = node_var(it, "trial_velocity", 3 * count);
    g->velocity_star = labelled_var(it, G_VELOCITY_STAR, "velocity_star");
    if (is_saved(it, G_ACCELERATION))
        g->acceleration = labelled_var(it, G_ACCELERATION, "acceleration");
    if (has_friction(it->problem)) {
        g->outward = node_var(it, "outward", 3 * count);
        g->stress = node_var(it, "stress", 6 * count);
    }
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
        it->rt, &(slv_scalar_desc){
                    "inverted", .reduction = SLV_REDUCE_MAX, .unlisted = true,
                    .failure = "a particle was crushed or turned inside out; try a smaller "
                               "<timestep_multiplier> or <delt_min>, and gimp in place of linear"});
}

static void add_births(const scheme *it, int m)
{
    const material *stuff = &it->problem->materials[m];
    if (stuff->body_count == 0)
        return;
    filling plan = {it->problem->mesh, m, stuff->body_count, stuff->law.density, 0};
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
    slv_graph_add(
        it->start,
        &(slv_task_desc){.name = numbered("count", m).text,
                         .kernel = &count_particles,
                         .uses = {tables[0], tables[1], tables[2], slv_computes(count)},
                         .region = slv_in_box((slv_box){
                             {extra[0], extra[1], extra[2]},
                             {extra[0] + cells[0], extra[1] + cells[1], extra[2] + cells[2]}})});
    const particle_fields *p = &it->particles;
    slv_graph_add(it->start, &(slv_task_desc){
                                 .name = numbered("place", m).text,
                                 .kernel = &place_particles,
                                 .births = slv_reads_new(count, 0),
                                 .uses = {tables[0], tables[1], tables[2], slv_modifies(p->number),
                                          slv_modifies(p->position), slv_computes(p->size),
                                          slv_computes(p->mass), slv_computes(p->volume),
                                          slv_computes(p->velocity), slv_computes(p->deformation),
                                          slv_computes(p->temperature), slv_computes(p->color),
                                          slv_computes(slv_particles_member(p->set)),
                                          slv_reduces(it->stable_dt)}});
}

static void add_projection(const scheme *it)
{
    const lattice *mesh = &it->problem->mesh;
    const particle_fields *p = &it->particles;
    const node_fields *g = &it->nodes;
    add_deposits(it,
                 (slv_task_desc){"project", g->outward ? &project_with_surface : &project_particles,
                                 .uses = {{0},
                                          slv_constant(mesh, sizeof *mesh),
                                          slv_reads_old(p->position, 0),
                                          slv_reads_old(p->size, 0),
                                          slv_reads_old(p->mass, 0),
                                          slv_reads_old(p->volume, 0),
                                          slv_reads_old(p->velocity, 0),
                                          slv_reads_old(p->stress, 0),
                                          slv_reads_old(p->viscosity, 0),
                                          deposits(it, g->sums),
                                          g->outward ? deposits(it, g->outward) : (slv_use){0},
                                          g->stress ? deposits(it, g->stress) : (slv_use){0}}});
    slv_graph_add(it->step, &(slv_task_desc){.kernel = &clear_mass,
                                             .uses = {slv_each(slv_computes(g->mass))}});
    slv_graph_add(it->step, &(slv_task_desc){.kernel = &find_velocity,
                                             .uses = {FOR_EACH_MATERIAL(it, it->walls),
                                                      reads_images(it, g->sums),
                                                      slv_each(slv_modifies(g->mass)),
                                                      slv_each(slv_computes(g->velocity))},
                                             .region = where_needed(it, (slv_region){0})});
}

static void add_conduction(const scheme *it)
{
    const int count = it->problem->material_count;
    double conductances[MAX_MATERIALS];
    bool conducts = false;
    for (int m = 0; m < count; m++) {
        conductances[m] = it->problem->materials[m].conductance;
        conducts = conducts || conductances[m] != 0;
    }
    if (!conducts)
        return;
    const lattice *mesh = &it->problem->mesh;
    const particle_fields *p = &it->particles;
    slv_var *gradient = particle_var(p->set, "temperature_gradient", 3);
    slv_var *heat = node_var(it, "heat", 2 * count);
    add_deposits(it, (slv_task_desc){"project_heat", &project_heat,
                                     .uses = {{0},
                                              slv_constant(mesh, sizeof *mesh),
                                              FOR_EACH_MATERIAL(it, conductances),
                                              slv_reads_old(p->position, 0),
                                              slv_reads_old(p->size, 0),
                                              slv_reads_old(p->mass, 0),
                                              slv_reads_old(p->volume, 0),
                                              slv_reads_old(p->temperature, 0),
                                              slv_reads_old(gradient, 0),
                                              deposits(it, heat)}});
    slv_graph_add(it->step,
                  &(slv_task_desc){
                      .kernel = &conduct_heat,
                      .uses = {slv_constant(mesh, sizeof *mesh), slv_reads_scalar(slv_dt(it->rt)),
                               slv_reads_old(p->position, 0), slv_reads_old(p->size, 0),
                               gathers(it, it->nodes.mass), gathers(it, heat),
                               slv_computes(p->warming), slv_computes(gradient)}});
}

static void add_forces(const scheme *it)
{
    const node_fields *g = &it->nodes;
    body_forces forces[MAX_MATERIALS];
    for (int m = 0; m < it->problem->material_count; m++) {
        forces[m] = it->problem->forces;
        forces[m].yielding = !it->problem->materials[m].is_rigid;
    }
    slv_graph_add(
        it->step,
        &(slv_task_desc){
            .kernel = &accelerate,
            .uses = {FOR_EACH_MATERIAL(it, it->walls), FOR_EACH_MATERIAL(it, forces),
                     slv_reads_scalar(slv_dt(it->rt)), slv_each(slv_reads_new(g->sums, 0)),
                     slv_each(slv_reads_new(g->velocity, 0)), slv_each(slv_computes(g->trial))},
            .region = where_needed(it, (slv_region){0})});
}

static void add_advance(const scheme *it)
{
    const lattice *mesh = &it->problem->mesh;
    const particle_fields *p = &it->particles;
    const node_fields *g = &it->nodes;
    const slv_use dt = slv_reads_scalar(slv_dt(it->rt));
    slv_graph_add(it->step, &(slv_task_desc){.kernel = &apply_walls,
                                             .uses = {FOR_EACH_MATERIAL(it, it->walls),
                                                      reads_images(it, g->trial),
                                                      slv_each(slv_computes(g->velocity_star))},
                                             .region = where_needed(it, (slv_region){0})});
    if (g->acceleration)
        slv_graph_add(it->step,
                      &(slv_task_desc){.kernel = &find_acceleration,
                                       .uses = {dt, slv_each(slv_reads_new(g->velocity, 0)),
                                                slv_each(slv_reads_new(g->velocity_star, 0)),
                                                slv_each(slv_computes(g->acceleration))}});

    slv_task_desc advance = {
        "advance", &advance_particles,
        .uses = {slv_constant(mesh, sizeof *mesh), FOR_EACH_MATERIAL(it, it->laws), dt,
                 gathers(it, g->velocity_star), gathers(it, g->velocity), slv_reads_old(p->size, 0),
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
    slv_graph_add(it->step, &advance);
}

void declare_scheme(scheme *it)
{
    it->start = slv_graph_create(it->rt, "start");
    it->step = slv_graph_create(it->rt, "step");
    declare_scalars(it);
    declare_fields(it);
    for (int m = 0; m < it->problem->material_count; m++) {
        it->walls[m] = it->problem->materials[m].walls;
        it->laws[m] = it->problem->materials[m].law;
        add_births(it, m);
    }
    add_projection(it);
    add_conduction(it);
    if (has_friction(it->problem))
        add_surfaces(it);
    add_contacts(it, true);
    add_forces(it);
    add_contacts(it, false);
    add_advance(it);
}
