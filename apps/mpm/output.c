/* What a run leaves: its fields, and the totals of the summary. */
#include "mpm/scheme.h"

bool is_saved(const scheme *it, saved_label label)
{
    for (int m = 0; m < it->problem->material_count; m++)
        if (it->problem->materials[m].saves[label])
            return true;
    return false;
}

void choose_fields(const scheme *it, slv_files_desc *files)
{
    const particle_fields *p = &it->particles;
    const node_fields *g = &it->nodes;
    slv_var *const fields[LABEL_COUNT] = {
        [P_X] = p->position,
        [P_MASS] = p->mass,
        [P_VOLUME] = p->volume,
        [P_VELOCITY] = p->velocity,
        [P_STRESS] = p->stress,
        [P_DEFORMATION] = p->deformation,
        [P_TEMPERATURE] = p->temperature,
        [P_COLOR] = p->color,
        [P_ID] = p->number,
        [G_MASS] = g->mass,
        [G_VELOCITY] = g->velocity,
        [G_VELOCITY_STAR] = g->velocity_star,
        [G_ACCELERATION] = g->acceleration,
    };
    int count = 0;
    for (saved_label label = P_X; label < LABEL_COUNT; label++) {
        if (!is_saved(it, label))
            continue;
        if (count == 0 && label < G_MASS)
            files->fields[count++] = slv_particles_member(p->set);
        files->fields[count++] = fields[label];
    }
}

void report_totals(app_state *app, const scheme *it)
{
    const slv_particles_info counts = slv_particles_describe(it->particles.set);
    const int64_t left = counts.count;
    double totals[TOTAL_COUNT];
    for (int n = 0; n < TOTAL_COUNT; n++)
        totals[n] = slv_scalar_get(it->totals[n]);
    summary_result_count(app->summary, "totals.particles", left);
    summary_result(app->summary, "totals.mass", totals[TOTAL_MASS]);
    summary_result(app->summary, "totals.kinetic_energy", totals[KINETIC_ENERGY]);
    summary_result(app->summary, "totals.strain_energy", totals[STRAIN_ENERGY]);
    summary_result_list(app->summary, "totals.momentum", totals + MOMENTUM, 3);
    summary_result_list(app->summary, "totals.mass_moment", totals + MASS_MOMENT, 3);
    summary_result_count(app->summary, "particles_removed", counts.born - left);
    app->work = (app_work){"particle-steps", (double)left * (double)app->result.steps};
}
