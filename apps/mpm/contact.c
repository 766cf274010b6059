/* The tasks by which materials meet on the nodes. Contacts act in the input's order, and leave the
 * extra nodes alone. */
#include "mpm/scheme.h"

static slv_region own_nodes(const scheme *it)
{
    return where_needed(it, slv_interior(it->problem->mesh.gimp));
}

static slv_var *add_mixture(const scheme *it, const char *name, const involvement *involved,
                            slv_var *vectors)
{
    slv_var *mixture = node_var(it, name, 4);
    const size_t bytes = (size_t)it->problem->material_count * sizeof *involved;
    slv_graph_add(
        it->step,
        &(slv_task_desc){name, &mix,
                         .uses = {slv_constant(involved, bytes), slv_reads_new(it->nodes.mass, 0),
                                  slv_reads_new(vectors, 0), slv_computes(mixture)},
                         .region = where_needed(it, (slv_region){0})});
    return mixture;
}

bool has_friction(const mpm_problem *problem)
{
    for (int n = 0; n < problem->contact_count; n++)
        if (problem->contacts[n].kind == FRICTION)
            return true;
    return false;
}

void add_surfaces(scheme *it)
{
    involvement all[MAX_MATERIALS];
    for (int m = 0; m < MAX_MATERIALS; m++)
        all[m] = true;
    it->nodes.surfaces = add_mixture(it, "surfaces", all, it->nodes.outward);
}

static void add_specified(const scheme *it, const contact *meeting, const char *name,
                          bool before_forces, slv_var *velocity)
{
    guidance guides[MAX_MATERIALS];
    for (int m = 0; m < it->problem->material_count; m++) {
        /* The master changes only by a stop or a path, and after the forces on all axes. */
        guides[m] = meeting->guide;
        for (int axis = 0; axis < 3; axis++)
            guides[m].along[axis] =
                meeting->includes[m] &&
                (meeting->guide.along[axis] || (m == meeting->master && !before_forces));
    }
    static const waypoint none;
    const slv_use path =
        meeting->path
            ? slv_constant(meeting->path, (size_t)meeting->guide.waypoint_count * sizeof none)
            : slv_constant(&none, sizeof none);
    const int64_t master = meeting->master;
    slv_graph_add(
        it->step,
        &(slv_task_desc){
            name, &follow_master,
            .uses = {FOR_EACH_MATERIAL(it, guides), path, slv_constant(&master, sizeof master),
                     slv_reads_scalar(slv_time(it->rt)), slv_reads_new(it->nodes.mass, 0),
                     slv_reads_new(velocity, 0), slv_each(slv_modifies(velocity))},
            .region = own_nodes(it)});
}

static void add_friction(const scheme *it, const contact *meeting, const char *name,
                         slv_var *mixture, slv_var *velocity)
{
    const node_fields *g = &it->nodes;
    friction laws[MAX_MATERIALS];
    for (int m = 0; m < MAX_MATERIALS; m++) {
        laws[m] = meeting->law;
        laws[m].material = meeting->includes[m] ? m : -1;
    }
    slv_graph_add(
        it->step,
        &(slv_task_desc){name, &rub,
                         .uses = {FOR_EACH_MATERIAL(it, laws), FOR_EACH_MATERIAL(it, it->walls),
                                  slv_reads_scalar(slv_dt(it->rt)),
                                  slv_each(slv_reads_new(g->mass, 0)), slv_reads_new(g->outward, 0),
                                  slv_reads_new(g->stress, 0), slv_reads_new(g->surfaces, 0),
                                  slv_reads_new(mixture, 0), slv_each(slv_modifies(velocity))},
                         .region = own_nodes(it)});
}

static void add_contact(const scheme *it, int number, bool before_forces)
{
    const contact *meeting = &it->problem->contacts[number];
    const node_fields *g = &it->nodes;
    slv_var *velocity = before_forces ? g->velocity : g->trial;
    const numbered_name name = numbered(before_forces ? "early_contact" : "contact", number);
    if (meeting->kind == SPECIFIED) {
        add_specified(it, meeting, name.text, before_forces, velocity);
        return;
    }
    involvement involved[MAX_MATERIALS];
    for (int m = 0; m < MAX_MATERIALS; m++)
        involved[m] = meeting->includes[m];
    slv_var *mixture = add_mixture(
        it, numbered(before_forces ? "early_mixture" : "mixture", number).text, involved, velocity);
    if (meeting->kind == FRICTION)
        add_friction(it, meeting, name.text, mixture, velocity);
    else
        slv_graph_add(it->step, &(slv_task_desc){name.text, &share_velocity,
                                                 .uses = {FOR_EACH_MATERIAL(it, involved),
                                                          slv_reads_new(mixture, 0),
                                                          slv_each(slv_modifies(velocity))},
                                                 .region = own_nodes(it)});
}

void add_contacts(const scheme *it, bool before_forces)
{
    for (int n = 0; n < it->problem->contact_count; n++)
        if (!before_forces || it->problem->contacts[n].before_forces)
            add_contact(it, n, before_forces);
}
