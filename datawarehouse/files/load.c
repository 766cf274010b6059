#include "datawarehouse/files/load.h"

#include "datawarehouse/files/boxes.h"
#include "datawarehouse/files/image.h"
#include "datawarehouse/files/names.h"
#include "datawarehouse/files/overlapping.h"
#include "datawarehouse/files/storage.h"
#include "runtime/runtime.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* As a part of a cell: far above rounding, and far below what would move a point. */
#define DOMAIN_SLACK 1e-4

typedef struct field_place {
    slv_path path;
    bool by_name;  /* in a file of fields, and not by the dataset's path */
    bool in_level; /* level 0 of a refined grid, which holds the averages of the others */
} field_place;

/* A name that is there but cannot be opened is a recorded failure. */
static bool has_dataset(const slv_hdf *file, const char *path)
{
    if (H5Lexists(file->id, path, H5P_DEFAULT) <= 0)
        return false;
    const hid_t object = slv_hdf_check(file, H5Oopen(file->id, path, H5P_DEFAULT));
    const bool found = object >= 0 && H5Iget_type(object) == H5I_DATASET;
    slv_hdf_release(file, object);
    return found;
}

static field_place find_field(const slv_hdf *file, const slv_var *var, const char *field)
{
    static const char *const words[SLV_PLACES] = {"nodes", "cells", "faces or edges"};
    slv_runtime *rt = file->rt;
    if (has_dataset(file, field))
        return (field_place){.path = slv_path_of(rt, "%s", field)};
    const bool refined = has_dataset(file, SLV_BASE_LEVEL_GROUP "/AMRBox");
    for (slv_data_place place = 0; place < SLV_PLACES; place++) {
        const slv_path path =
            slv_path_of(rt, "%s%s/%s", refined ? SLV_BASE_LEVEL_GROUP "/" : "",
                        refined ? slv_group_in_level(place) : slv_group_in_image(place),
                        slv_dataset_name(field).text);
        if (!has_dataset(file, path.text))
            continue;
        if (place != slv_place_of(var))
            slv_fail(rt, SLV_BAD_INPUT, "\"%s\" in %s lives on %s, and \"%s\" does not", field,
                     file->path.text, words[place], var->name);
        if (refined)
            slv_check_base_level(file, var);
        return (field_place){path, true, refined};
    }
    slv_fail(rt, SLV_BAD_INPUT, "%s has no field or dataset \"%s\"", file->path.text, field);
    return (field_place){0};
}

/* Leaves `values` alone unless the group has an attribute of so many numbers. */
static bool get_numbers(const slv_hdf *file, const char *group, const char *name, int count,
                        double *values)
{
    return H5Aexists_by_name(file->id, group, name, H5P_DEFAULT) > 0 &&
           slv_hdf_read(file, file->id, group, name, H5T_NATIVE_DOUBLE, count, values);
}

/* The file is known to have the grid's cells. */
static void check_domain(const slv_hdf *file, const slv_var *var, const field_place *found)
{
    const slv_grid_info *grid = &var->grid->info;
    double origin[3];
    double spacing[3];
    double extent[6] = {0, 1, 0, 1, 0, 1};
    double dimensions = 3;
    if (!get_numbers(file, "/VTKHDF", "Origin", 3, origin) ||
        !get_numbers(file, found->in_level ? SLV_BASE_LEVEL_GROUP : "/VTKHDF", "Spacing", 3,
                     spacing))
        return;
    get_numbers(file, "/VTKHDF", "WholeExtent", 6, extent);
    get_numbers(file, "/", "dimensions", 1, &dimensions);
    for (int axis = 0; axis < 3 && axis < grid->dimensions; axis++) {
        const double *ends = &extent[2 * (size_t)axis];
        const bool lacked = axis >= dimensions || ends[0] == ends[1];
        const double lower = origin[axis] + ends[0] * spacing[axis];
        const double upper = lower + grid->cells[axis] * spacing[axis];
        const double slack = DOMAIN_SLACK * grid->spacing[axis];
        const char letter = "xyz"[axis];
        if (lacked && grid->cells[axis] > 1)
            slv_fail(file->rt, SLV_BAD_INPUT,
                     "%s is of another domain: it has no axis %c, and the grid of \"%s\" has",
                     file->path.text, letter, var->name);
        else if (!lacked && !(fabs(lower - grid->lower[axis]) <= slack &&
                              fabs(upper - grid->upper[axis]) <= slack))
            slv_fail(file->rt, SLV_BAD_INPUT,
                     "%s is of another domain: %c runs from %.12g to %.12g there, and from %.12g "
                     "to %.12g on the grid of \"%s\"%s%s",
                     file->path.text, letter, lower, upper, grid->lower[axis], grid->upper[axis],
                     var->name, found->in_level ? "" : "; if that is meant, ask for the dataset ",
                     found->in_level ? "" : found->path.text);
    }
}

/* One of the file's finer levels, on its way. */
typedef struct reading {
    const slv_hdf *file;
    const slv_grid *level; /* the variable's */
    slv_loaded *found;
    slv_amr_box *rows;
    int count;
    slv_boxes boxes; /* of the file's patches */
    slv_patch_set patches;
} reading;

static slv_grid with_patches_of(const slv_grid *level, int cells)
{
    slv_grid grid = *level;
    for (int axis = 0; axis < grid.info.dimensions; axis++) {
        grid.narrowest_patch[axis] = grid.patch_cells[axis] = cells;
        grid.info.patches[axis] = (grid.info.cells[axis] - 1) / cells + 1;
    }
    grid.info.patch_count = slv_box_volume(slv_all_patches(&grid));
    grid.layout = NULL;
    return grid;
}

/* Empty unless the row is of whole patches. Older files have other cells on an axis that they lack.
 */
static slv_box patches_in_row(const slv_grid *grid, slv_amr_box row)
{
    slv_box cells = grid->all_cells;
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        if (row[axis][0] < 0 || row[axis][0] > row[axis][1] || row[axis][1] >= cells.hi[axis])
            return (slv_box){0};
        cells.lo[axis] = row[axis][0];
        cells.hi[axis] = row[axis][1] + 1;
    }
    const slv_box patches = slv_patches_under(grid, cells);
    return slv_box_contains(cells, slv_cells_of(grid, patches)) ? patches : (slv_box){0};
}

static void find_patches(void *context)
{
    reading *it = context;
    const int depth = it->level->depth;
    const slv_grid *saved = &it->found->levels[depth].grid;
    slv_arena *arena = &it->found->arena;
    for (int n = 0; n < it->count; n++)
        SLV_APPEND(arena, it->boxes, patches_in_row(saved, it->rows[n]));
    const char *mistake = slv_patches_of_boxes(arena, saved, it->boxes, &it->patches);
    if (mistake)
        slv_fail(saved->rt, SLV_BAD_INPUT, "cannot load %s: the boxes of level %d %s",
                 it->file->path.text, depth, mistake);
    for (int n = 0; n < it->boxes.count && !mistake; n++)
        slv_add_patches_under(arena, &it->found->patches[depth], it->level,
                              slv_cells_of(saved, it->boxes.items[n]));
}

static void read_level(const slv_hdf *file, const slv_var *var, const char *path, int patch,
                       reading it)
{
    slv_runtime *rt = file->rt;
    const int depth = it.level->depth;
    slv_loaded_level *made = &it.found->levels[depth];
    made->grid = with_patches_of(it.level, patch);
    it.rows = slv_box_rows_read(file, slv_path_of(rt, SLV_LEVEL_GROUP "/AMRBox", depth).text,
                                &it.count, SLV_DATASET_PLAIN);
    slv_work_in(rt, &it.found->arena, find_patches, &it, "for the patches in %s", file->path.text);
    free(it.rows);
    const int dimensions = var->grid->info.dimensions;
    const int room_for_orphans[3] = {1, dimensions > 1, dimensions > 2};
    if (!slv_failure(rt))
        made->grid.layout = slv_layout_of_patches(&made->grid, room_for_orphans, it.patches,
                                                  (slv_dealt_patches){0});
    if (!slv_failure(rt))
        slv_check_storage(file, path);
    slv_var on_level = *var;
    on_level.grid = &made->grid;
    if (!slv_agree(rt))
        slv_dataset_read(file, path, &on_level, &it.boxes, SLV_DATASET_FIELD, &made->values);
}

static bool has_spacing_of(const slv_hdf *file, const slv_grid *level)
{
    double spacing[3];
    bool same = get_numbers(file, slv_path_of(file->rt, SLV_LEVEL_GROUP, level->depth).text,
                            "Spacing", 3, spacing);
    for (int axis = 0; same && axis < level->info.dimensions; axis++)
        same = fabs(spacing[axis] / level->info.spacing[axis] - 1) < 0.1;
    return same;
}

static void read_finer_levels(const slv_hdf *file, const slv_var *var, const field_place *base,
                              slv_loaded *found)
{
    slv_runtime *rt = file->rt;
    const slv_hierarchy *hierarchy = var->grid->hierarchy;
    const char *within = base->path.text + strlen(SLV_BASE_LEVEL_GROUP);
    double patch = 0;
    get_numbers(file, "/", "patch", 1, &patch);
    for (int level = 1; level < hierarchy->desc.levels && !slv_agree(rt); level++) {
        const slv_path path = slv_path_of(rt, SLV_LEVEL_GROUP "%s", level, within);
        /* A rank that fails to read must go the same way as the others. */
        int state[] = {has_dataset(file, path.text), 0};
        state[1] = state[0] && patch >= 1 && patch <= SLV_MAX_CELLS_PER_AXIS &&
                   has_spacing_of(file, hierarchy->grids[level]);
        SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, state, 2, MPI_INT, MPI_LAND, rt->comm));
        if (state[0] && !state[1] && rt->rank == 0)
            slv_tell(rt, "warning",
                     "level %d of %s has another ratio than the grid of \"%s\", or no patches, so "
                     "only its averages on level %d are loaded",
                     level, file->path.text, var->name, level - 1);
        if (!state[1])
            return;
        read_level(file, var, path.text, (int)patch,
                   (reading){file, hierarchy->grids[level], .found = found});
    }
}

slv_status slv_read_for_load(const slv_var *var, const char *file, const char *field,
                             slv_loaded *found)
{
    slv_runtime *rt = var->grid->rt;
    slv_hdf source;
    field_place base = {0};
    slv_box patches = slv_all_patches(var->grid);
    if (slv_hdf_open(&source, rt, file))
        base = find_field(&source, var, field ? field : var->name);
    if (!slv_failure(rt))
        slv_check_storage(&source, base.path.text);
    if (!slv_agree(rt) &&
        !slv_dataset_read(&source, base.path.text, var,
                          base.in_level ? &(slv_boxes){&patches, 1} : NULL,
                          base.by_name ? SLV_DATASET_FIELD : SLV_DATASET_PLAIN, &found->values) &&
        base.by_name)
        check_domain(&source, var, &base);
    if (!slv_agree(rt) && base.in_level && var->grid->hierarchy)
        read_finer_levels(&source, var, &base, found);
    slv_hdf_close(&source);
    return slv_agree(rt);
}

void slv_loaded_free(slv_runtime *rt, slv_loaded *found)
{
    slv_field_free(rt, &found->values);
    for (int level = 0; level < SLV_MAX_LEVELS; level++) {
        slv_field_free(rt, &found->levels[level].values);
        slv_layout_free(found->levels[level].grid.layout);
    }
    slv_arena_free(&found->arena);
}
