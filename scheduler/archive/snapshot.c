#include "scheduler/archive/snapshot.h"

#include "datawarehouse/files/cloud.h"
#include "datawarehouse/files/image.h"
#include "datawarehouse/files/overlapping.h"
#include "datawarehouse/particles/set.h"
#include "runtime/runtime.h"
#include "scheduler/regrid/rearrange.h"

#include <stdlib.h>

static const slv_grid *first_grid(const slv_graph *graph)
{
    const slv_grid *grid = NULL;
    for (const slv_task *task = graph->first; task && !grid; task = task->next)
        grid = task->inner ? first_grid(task->inner) : task->grid;
    return grid;
}

/* Those of some particles, or of the grid if `set` is NULL. Before the first step, some fields may
 * have no value yet. */
static slv_vars choose_variables(const slv_archive *archive, const slv_particles *set,
                                 slv_var **room)
{
    slv_var *const *listed = archive->files.fields;
    slv_vars chosen = {.items = room};
    for (int n = 0; n < SLV_MAX_OUTPUT_FIELDS && listed[n]; n++)
        if (listed[n]->has_value && listed[n]->particles == set)
            room[chosen.count++] = listed[n];
    const slv_grid *grid = listed[0] ? NULL : first_grid(archive->problem.step);
    for (slv_var *var = grid && !set ? grid->store->vars : NULL; var; var = var->next)
        if (var->has_value && var->centering != SLV_PER_PATCH)
            room[chosen.count++] = var;
    for (int n = 0; set && set->grid == grid && n < set->var_count; n++)
        if (n != SLV_ALIVE_VAR)
            room[chosen.count++] = set->vars[n];
    return chosen;
}

static double series_time(const slv_archive *archive, int64_t step)
{
    return archive->timed ? slv_scalar_get(slv_time(archive->rt)) : (double)step;
}

static bool write_fields(slv_archive *archive, slv_vars fields, int64_t step)
{
    if (fields.count == 0)
        return false;
    slv_runtime *rt = archive->rt;
    const slv_path path = slv_step_path(rt, archive->folder.path, step, SLV_IMAGE_ENDING);
    const double time = slv_scalar_get(slv_time(rt));
    slv_hierarchy *hierarchy = fields.items[0]->grid->hierarchy;
    /* A callback may have loaded a variable, which the finer levels then lack. */
    if (!slv_agree(rt) && !(hierarchy && slv_refit_levels(hierarchy)) &&
        !(hierarchy ? slv_overlapping_write : slv_image_write)(path.text, fields, step, time) &&
        rt->rank == 0)
        slv_series_add(rt, &archive->series, step, series_time(archive, step));
    return true;
}

static bool write_cloud(const slv_archive *archive, slv_particles *set, slv_vars vars, int64_t step)
{
    slv_runtime *rt = archive->rt;
    const slv_path path = slv_step_path(rt, archive->folder.path, step,
                                        slv_path_of(rt, SLV_CLOUD_ENDING("%s"), set->name).text);
    if (vars.count > 0 && !slv_agree(rt) &&
        !slv_cloud_write(path.text, set, vars, step, slv_scalar_get(slv_time(rt))) &&
        rt->rank == 0) {
        slv_series series;
        slv_series_open(rt, &series, archive->folder.path, set->name, step);
        slv_series_add(rt, &series, step, series_time(archive, step));
        slv_series_close(&series);
    }
    return vars.count > 0;
}

bool slv_snapshot_write(slv_archive *archive, int64_t step)
{
    slv_runtime *rt = archive->rt;
    slv_var **room = slv_calloc(rt, (size_t)rt->subjects, sizeof(slv_var *));
    bool wrote = false;
    if (!slv_agree(rt) && room) {
        wrote = write_fields(archive, choose_variables(archive, NULL, room), step);
        for (slv_particles *set = rt->particles; set; set = set->next)
            wrote = write_cloud(archive, set, choose_variables(archive, set, room), step) || wrote;
    }
    free((void *)room);
    return !slv_agree(rt) && wrote;
}
