#include "scheduler/archive/snapshot.h"

#include "datawarehouse/files/cloud.h"
#include "datawarehouse/files/image.h"
#include "datawarehouse/files/overlapping.h"
#include "datawarehouse/particles/set.h"
#include "runtime/runtime.h"
#include "scheduler/diagnostics/extracts.h"
#include "scheduler/regrid/rearrange.h"

#include <stdlib.h>

static const slv_grid *first_grid(const slv_graph *graph)
{
    const slv_grid *grid = NULL;
    for (const slv_task *task = graph->first; task && !grid; task = task->next)
        grid = task->inner ? first_grid(task->inner) : task->grid;
    return grid;
}

static bool can_be_written(const slv_var *var)
{
    return !var->temporary && var->centering != SLV_PER_PATCH;
}

/* Puts the grid under the id of its first variable that can be written. That gives the grids an
 * order that a restart has too, and leaves out those of solvers, which hold only temporaries. */
static void note_grid(const slv_grid *grid, const slv_grid **by_id, bool is_listed)
{
    int first = INT_MAX;
    int oldest = INT_MAX;
    for (const slv_var *var = grid->vars; var; var = var->next) {
        first = can_be_written(var) ? var->id : first;
        oldest = var->id;
    }
    first = first == INT_MAX && is_listed ? oldest : first;
    if (first < INT_MAX)
        by_id[first] = grid;
}

static void find_grids(const slv_archive *archive, const slv_grid **by_id)
{
    for (const slv_graph *graph = archive->rt->graphs; graph; graph = graph->next)
        for (const slv_task *task = graph->first; task; task = task->next)
            for (int n = 0; n < task->use_count; n++)
                if (task->desc.uses[n].var)
                    note_grid(task->desc.uses[n].var->grid, by_id, false);
    for (int n = 0; n < SLV_MAX_OUTPUT_FIELDS && archive->files.fields[n]; n++)
        note_grid(archive->files.fields[n]->grid, by_id, true);
}

const slv_grid *slv_main_grid(const slv_archive *archive)
{
    const slv_var *first_listed = archive->files.fields[0];
    return first_listed ? first_listed->grid : first_grid(archive->problem.step);
}

/* Those of some particles, or of the grid if `set` is NULL. */
static slv_vars choose_variables(const slv_archive *archive, const slv_grid *grid,
                                 const slv_particles *set, slv_var **room)
{
    slv_var *const *listed = archive->files.fields;
    slv_vars chosen = {.items = room};
    for (int n = 0; n < SLV_MAX_OUTPUT_FIELDS && listed[n]; n++)
        if (listed[n]->grid == grid && listed[n]->particles == set)
            room[chosen.count++] = listed[n];
    if (listed[0] || !grid)
        return chosen;
    for (slv_var *var = set ? NULL : grid->vars; var; var = var->next)
        if (can_be_written(var))
            room[chosen.count++] = var;
    for (int n = 0; set && n < set->var_count; n++)
        if (n != SLV_ALIVE_VAR)
            room[chosen.count++] = set->vars[n];
    return chosen;
}

slv_vars slv_output_fields(const slv_archive *archive, const slv_grid *grid, slv_var **room)
{
    return choose_variables(archive, grid, NULL, room);
}

/* Before the first step, some fields may have no value yet. `room` may be where they are. */
static slv_vars with_values(slv_vars vars, slv_var **room)
{
    slv_vars kept = {.items = room};
    SLV_FOR_EACH (var, vars)
        if ((*var)->has_value)
            room[kept.count++] = *var;
    return kept;
}

static slv_status write_fields(const char *path, slv_vars fields, int64_t step, double time)
{
    slv_hierarchy *hierarchy = fields.items[0]->grid->hierarchy;
    /* A callback may have loaded a variable, which the finer levels then lack. */
    if (hierarchy && slv_refit_levels(hierarchy))
        return slv_failure(fields.items[0]->grid->rt);
    return (hierarchy ? slv_overlapping_write : slv_image_write)(path, fields, step, time);
}

/* Returns whether there was anything to write. */
static bool write_file(slv_archive *archive, const char *label, slv_vars vars, int64_t step)
{
    vars = with_values(vars, vars.items);
    if (vars.count == 0)
        return false;
    slv_runtime *rt = archive->rt;
    const slv_path path = slv_series_file(rt, archive->folder.path, label, step);
    const double time = slv_scalar_get(slv_time(rt));
    slv_particles *set = vars.items[0]->particles;
    if (!slv_agree(rt) &&
        !(set ? slv_cloud_write(path.text, set, vars, step, time)
              : write_fields(path.text, vars, step, time)) &&
        rt->rank == 0)
        slv_series_add(rt, &archive->series, label, step, archive->timed ? time : (double)step);
    return true;
}

static bool write_files(slv_archive *archive, const slv_grid **by_id, slv_var **room, int64_t step)
{
    slv_runtime *rt = archive->rt;
    const slv_grid *main_grid = slv_main_grid(archive);
    const int ids = rt->subjects;
    find_grids(archive, by_id);
    bool wrote = write_file(archive, NULL, choose_variables(archive, main_grid, NULL, room), step);
    for (int id = 0, number = 0; id < ids; id++)
        if (by_id[id] && by_id[id] != main_grid)
            wrote |= write_file(archive, slv_path_of(rt, SLV_GRID_LABEL "%d", ++number).text,
                                choose_variables(archive, by_id[id], NULL, room), step);
    for (slv_particles *set = rt->particles; set; set = set->next)
        wrote |= write_file(archive, slv_path_of(rt, SLV_CLOUD_LABEL "%s", set->name).text,
                            choose_variables(archive, set->grid, set, room), step);
    return wrote;
}

bool slv_snapshot_write(slv_archive *archive, int64_t step)
{
    slv_runtime *rt = archive->rt;
    const slv_grid **by_id = slv_calloc(rt, (size_t)rt->subjects, sizeof(slv_grid *));
    slv_var **room = slv_calloc(rt, (size_t)rt->subjects, sizeof(slv_var *));
    const bool wrote = !slv_agree(rt) && by_id && room && write_files(archive, by_id, room, step);
    free((void *)by_id);
    free((void *)room);
    return !slv_agree(rt) && wrote;
}

bool slv_snapshot_extract(slv_archive *archive, slv_diagnostic *extract, int64_t step)
{
    slv_runtime *rt = archive->rt;
    slv_var **room = (slv_var **)slv_calloc(rt, (size_t)rt->subjects, sizeof(slv_var *));
    bool wrote = false;
    if (!slv_agree(rt) && room) {
        const slv_vars vars =
            with_values(extract->fields.count ? extract->fields
                                              : slv_output_fields(archive, extract->grid, room),
                        room);
        wrote = vars.count > 0 && !slv_extract(extract, vars) &&
                write_file(archive, extract->label, vars, step);
    }
    free((void *)room);
    return !slv_agree(rt) && wrote;
}
