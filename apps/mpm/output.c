/* What a run leaves: its fields, and the totals of the summary. */
#include <string.h>

#include "mpm/scheme.h"

void choose_fields(const scheme *it, slv_files_desc *files)
{
    int count = 0;
    for (int m = 0; m < it->problem->material_count; m++) {
        const particle_fields *p = &it->particles[m];
        const node_fields *g = &it->nodes[m];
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
        for (int label = 0; label < LABEL_COUNT; label++) {
            if (!it->problem->materials[m].saves[label])
                continue;
            /* Without a list, all that is not temporary is written, which includes the labels. */
            if (count == SLV_MAX_OUTPUT_FIELDS) {
                memset(files->fields, 0, sizeof files->fields);
                return;
            }
            files->fields[count++] = fields[label];
        }
    }
}

void report_totals(app_state *app, const scheme *it)
{
    int64_t born = 0;
    int64_t left = 0;
    for (int m = 0; m < it->problem->material_count; m++) {
        const slv_particles_info counts = slv_particles_describe(it->particles[m].set);
        born += counts.born;
        left += counts.count;
    }
    double totals[TOTAL_COUNT];
    for (int n = 0; n < TOTAL_COUNT; n++)
        totals[n] = slv_scalar_get(it->totals[n]);
    summary_result_count(app->summary, "totals.particles", left);
    summary_result(app->summary, "totals.mass", totals[TOTAL_MASS]);
    summary_result(app->summary, "totals.kinetic_energy", totals[KINETIC_ENERGY]);
    summary_result(app->summary, "totals.strain_energy", totals[STRAIN_ENERGY]);
    summary_result_list(app->summary, "totals.momentum", totals + MOMENTUM, 3);
    summary_result_list(app->summary, "totals.mass_moment", totals + MASS_MOMENT, 3);
    summary_result_count(app->summary, "particles_removed", born - left);
    app->work = (app_work){"particle-steps", (double)left * (double)app->result.steps};
}
