/* The tasks by which materials meet on the nodes. Contacts act in the input's order, and leave the
 * extra nodes alone. */
#include <float.h>

#include "mpm/scheme.h"

static slv_region own_nodes(const scheme *it)
{
    return slv_interior(it->problem->mesh.gimp);
}

/* Sums over the materials whose vector is not NULL. */
static slv_var *add_mixture(const scheme *it, const char *stem, int number, slv_var *const *vectors)
{
    slv_var *mixture = node_var(it, stem, number, 4, false);
    slv_graph_add(it->step, &(slv_task_desc){.name = numbered(stem, number).text,
                                             .kernel = &clear_mixture,
                                             .uses = {slv_computes(mixture)}});
    for (int m = 0; m < it->problem->material_count; m++)
        if (vectors[m])
            add_for_material(
                it->step, numbered(stem, number).text, m,
                (slv_task_desc){.kernel = &add_to_mixture,
                                .uses = {slv_reads_new(it->nodes[m].mass, 0),
                                         slv_reads_new(vectors[m], 0), slv_modifies(mixture)}});
    return mixture;
}

void add_surfaces(scheme *it)
{
    const mpm_problem *problem = it->problem;
    bool has_friction = false;
    for (int n = 0; n < problem->contact_count; n++)
        has_friction = has_friction || problem->contacts[n].kind == FRICTION;
    if (!has_friction)
        return;

    slv_var *outwards[MAX_MATERIALS] = {0};
    for (int m = 0; m < problem->material_count; m++) {
        const particle_fields *p = &it->particles[m];
        node_fields *g = &it->nodes[m];
        outwards[m] = g->outward = node_var(it, "outward", m, 3, false);
        g->stress = node_var(it, "stress", m, 6, false);
        add_for_material(
            it->step, "project_surface", m,
            (slv_task_desc){.kernel = &project_surface,
                            .uses = {slv_constant(&problem->mesh, sizeof problem->mesh),
                                     slv_reads_old(p->position, 0), slv_reads_old(p->size, 0),
                                     slv_reads_old(p->mass, 0), slv_reads_old(p->stress, 0),
                                     deposits(g->outward), deposits(g->stress)}});
    }
    it->surfaces = add_mixture(it, "surfaces", 0, outwards);
}

static slv_task_desc following(const scheme *it, const contact *meeting, const guidance *guide,
                               slv_var *leader, slv_var *velocity)
{
    static const waypoint none;
    const slv_use path =
        meeting->path ? slv_constant(meeting->path, (size_t)guide->waypoint_count * sizeof none)
                      : slv_constant(&none, sizeof none);
    return (slv_task_desc){.kernel = &follow_master,
                           .uses = {slv_constant(guide, sizeof *guide), path,
                                    slv_reads_scalar(slv_time(it->rt)),
                                    slv_reads_new(it->nodes[meeting->master].mass, 0),
                                    slv_reads_new(leader, 0), slv_modifies(velocity)},
                           .region = own_nodes(it)};
}

static slv_task_desc rubbing(const scheme *it, const contact *meeting, int m, slv_var *mixture,
                             slv_var *velocity)
{
    const wall_set *walls = &it->problem->materials[m].walls;
    const node_fields *g = &it->nodes[m];
    return (slv_task_desc){.kernel = &rub,
                           .uses = {slv_constant(walls, sizeof *walls),
                                    slv_constant(&meeting->law, sizeof meeting->law),
                                    slv_reads_scalar(slv_dt(it->rt)), slv_reads_new(g->mass, 0),
                                    slv_reads_new(g->outward, 0), slv_reads_new(g->stress, 0),
                                    slv_reads_new(it->surfaces, 0), slv_reads_new(mixture, 0),
                                    slv_modifies(velocity)},
                           .region = own_nodes(it)};
}

static slv_task_desc sharing(const scheme *it, slv_var *mixture, slv_var *velocity)
{
    return (slv_task_desc){.kernel = &share_velocity,
                           .uses = {slv_reads_new(mixture, 0), slv_modifies(velocity)},
                           .region = own_nodes(it)};
}

static void add_specified(const scheme *it, const contact *meeting, const char *name,
                          bool before_forces, slv_var *const *velocities)
{
    for (int m = 0; m < it->problem->material_count; m++) {
        /* The master changes only by a stop or a path, and after the forces on all axes. */
        const bool is_master = m == meeting->master;
        guidance guide = meeting->guide;
        if (!velocities[m] || (is_master && guide.stop_time == DBL_MAX && !meeting->path))
            continue;
        if (is_master && !before_forces)
            guide.along[0] = guide.along[1] = guide.along[2] = 1;
        add_for_material(
            it->step, name, m,
            following(it, meeting, &guide, velocities[meeting->master], velocities[m]));
    }
}

static void add_contact(const scheme *it, int number, bool before_forces)
{
    const contact *meeting = &it->problem->contacts[number];
    const int count = it->problem->material_count;
    slv_var *velocities[MAX_MATERIALS] = {0};
    for (int m = 0; m < count; m++)
        if (meeting->includes[m])
            velocities[m] = before_forces ? it->nodes[m].velocity : it->nodes[m].trial;

    const numbered_name name = numbered(before_forces ? "early_contact" : "contact", number);
    if (meeting->kind == SPECIFIED) {
        add_specified(it, meeting, name.text, before_forces, velocities);
        return;
    }
    slv_var *mixture =
        add_mixture(it, before_forces ? "early_mixture" : "mixture", number, velocities);
    for (int m = 0; m < count; m++)
        if (velocities[m])
            add_for_material(it->step, name.text, m,
                             meeting->kind == FRICTION
                                 ? rubbing(it, meeting, m, mixture, velocities[m])
                                 : sharing(it, mixture, velocities[m]));
}

void add_contacts(const scheme *it, bool before_forces)
{
    for (int n = 0; n < it->problem->contact_count; n++)
        if (!before_forces || it->problem->contacts[n].before_forces)
            add_contact(it, n, before_forces);
}
