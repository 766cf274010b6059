/* The particles' sums on the nodes, and how --reproducible makes them exact.
 *
 * No one resolution suits both heavy and nearly empty nodes. So each sum is then made three times,
 * with ever finer resolutions, of what the time before has rounded off. */
#include <math.h>
#include <stdio.h>

#include "mpm/scheme.h"

enum {
    PARTS = 3,
    BITS_APART = 40,   /* leaves room for 2^14 terms at a node */
    SPARE_BITS = 24,   /* above the largest term that is expected */
    FINEST_BIT = -100, /* that the runtime takes, as is the next */
    COARSEST_BIT = 100
};

static double resolution_for(double largest)
{
    const double bit = logb(largest) + SPARE_BITS - 53;
    return exp2(fmin(fmax(bit, FINEST_BIT + (PARTS - 1) * BITS_APART), COARSEST_BIT));
}

double choose_resolutions(scheme *it)
{
    if (!slv_runtime_describe(it->rt).reproducible)
        return EMPTY_MASS;
    const double *spacing = it->problem->mesh.spacing;
    const double width = fmin(spacing[0], fmin(spacing[1], spacing[2]));
    double density = 0;
    double speed = 1;
    double temperature = 1;
    for (int m = 0; m < it->problem->material_count; m++) {
        const material *stuff = &it->problem->materials[m];
        density = fmax(density, stuff->law.density);
        for (const body *each = stuff->bodies; each < stuff->bodies + stuff->body_count; each++) {
            speed = fmax(speed, each->wave_speed + sqrt(dot(each->velocity, each->velocity)));
            temperature = fmax(temperature, each->temperature);
        }
    }
    const double mass = density * spacing[0] * spacing[1] * spacing[2];
    it->resolution = resolution_for(mass * fmax(fmax(speed, temperature), speed * speed / width));
    it->stress_resolution = resolution_for(density * speed * speed);
    return ldexp(it->resolution, -(PARTS - 1) * BITS_APART);
}

slv_use deposits(const scheme *it, slv_var *var)
{
    return slv_each(slv_from_zero(slv_scatters(var, particle_reach(it))));
}

static numbered_name name_of_part(const char *whole, int part)
{
    numbered_name name;
    snprintf(name.text, sizeof name.text, part ? "%s_part_%d" : "%s", whole, part);
    return name;
}

void add_deposits(const scheme *it, slv_task_desc task)
{
    task.region = where_needed(it, (slv_region){0});
    slv_use *targets = task.uses + 1;
    while (targets->access != SLV_SCATTERS)
        targets++;
    const char *whole = task.name;
    slv_var *parts[PARTS][MOST_TARGETS] = {{0}};
    int count = 0;
    for (; count < MOST_TARGETS && targets[count].var; count++)
        parts[0][count] = targets[count].var;
    coarser_sums coarser = {{0}};
    for (int part = 0; part < (it->resolution != 0 ? PARTS : 1); part++) {
        const coarser_sums before = coarser;
        for (int n = 0; n < count && it->resolution != 0; n++) {
            const slv_var_desc like = slv_var_describe(parts[0][n]).desc;
            if (part > 0)
                parts[part][n] = node_var(it, name_of_part(like.name, part).text, like.components);
            coarser.resolution[n] =
                ldexp(parts[0][n] == it->nodes.stress ? it->stress_resolution : it->resolution,
                      -part * BITS_APART);
            targets[n] = slv_with_resolution(deposits(it, parts[part][n]), coarser.resolution[n]);
        }
        const numbered_name name = name_of_part(whole, part);
        slv_task_desc added = task;
        added.name = name.text;
        added.uses[0] = slv_constant(&before, sizeof before);
        slv_graph_add(it->step, &added);
    }
    for (int n = 0; n < count && it->resolution != 0; n++)
        slv_graph_add(it->step, &(slv_task_desc){.kernel = &add_finer_sums,
                                                 .uses = {slv_each(slv_reads_new(parts[1][n], 0)),
                                                          slv_each(slv_reads_new(parts[2][n], 0)),
                                                          slv_each(slv_modifies(parts[0][n]))}});
}
