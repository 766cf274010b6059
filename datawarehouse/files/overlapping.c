#include "datawarehouse/files/overlapping.h"

#include "datawarehouse/files/boxes.h"
#include "datawarehouse/files/image.h"
#include "datawarehouse/files/names.h"
#include "datawarehouse/mesh/family.h"
#include "runtime/runtime.h"

#include <stdlib.h>

enum {
    OBJECTS_PER_LEVEL = 8,
    VTK_HIDDEN_CELL = 32
};

/* VTK reads only levels that have three axes, and crashes unless each lies within the one before.
 * So on an axis that the grid lacks, all levels have the same one cell. */
static void describe_level(const slv_hdf *file, hid_t group, const slv_grid *grid, slv_boxes boxes)
{
    const double thickness = grid->hierarchy->grids[0]->info.spacing[0];
    double spacing[3];
    for (int axis = 0; axis < 3; axis++)
        spacing[axis] = axis < grid->info.dimensions ? grid->info.spacing[axis] : thickness;
    slv_hdf_put(file, group, "Spacing", H5T_NATIVE_DOUBLE, 3, spacing);

    slv_amr_box *rows = slv_calloc(file->rt, (size_t)boxes.count, sizeof *rows);
    for (int n = 0; rows && n < boxes.count; n++) {
        const slv_box cells = slv_cells_of(grid, boxes.items[n]);
        for (int axis = 0; axis < 3; axis++) {
            rows[n][axis][0] = cells.lo[axis];
            rows[n][axis][1] = cells.hi[axis] - 1;
        }
    }
    slv_box_rows_write(file, group, "AMRBox", rows, boxes.count, SLV_DATASET_PLAIN);
    free(rows);
}

/* How many cells of a level say whether the next one covers them. VTK works that out by itself, but
 * not for levels that are one cell thick. It expects an array on every level or on none. */
static int64_t cells_to_mark(const slv_grid *grid, slv_boxes boxes)
{
    int64_t cells = 0;
    SLV_FOR_EACH (box, boxes)
        cells += slv_box_volume(slv_cells_of(grid, *box));
    return grid->info.dimensions < 3 && slv_levels_in_use(grid->hierarchy) > 1 ? cells : 0;
}

/* Marks the covered cells of one row, which starts at `start` in the dataset. `marks` holds the
 * part `own` of that. */
static void mark_row(const slv_grid *grid, slv_box row, int64_t start, slv_range own, char *marks)
{
    const slv_grid *finer = grid->hierarchy->grids[grid->depth + 1];
    const slv_box over = slv_patches_under(finer, slv_cells_over(finer, grid, row));
    const slv_patch_set runs = slv_runs_in(
        finer->layout->patches, (slv_patch_run){over.lo[0], over.hi[0], over.lo[1], 0, 0});
    SLV_FOR_EACH (run, runs) {
        const slv_box cells =
            slv_cells_over(grid, finer, slv_cells_of(finer, slv_box_of_run(*run)));
        const int end = slv_min(cells.hi[0], row.hi[0]);
        for (int i = slv_max(cells.lo[0], row.lo[0]); i < end; i++) {
            const int64_t at = start + i - row.lo[0];
            if (at >= own.first && at < own.end)
                marks[at - own.first] = VTK_HIDDEN_CELL;
        }
    }
}

static void hide_covered_cells(const slv_hdf *file, hid_t group, const slv_grid *grid,
                               slv_boxes boxes)
{
    slv_runtime *rt = file->rt;
    const int64_t total = cells_to_mark(grid, boxes);
    if (total == 0 || slv_agree(rt))
        return;
    const slv_range own = slv_hdf_own_rows(file, total);
    char *marks = slv_calloc(rt, (size_t)(own.end - own.first) + 1, 1);
    const bool any_covered = marks && slv_finer_layout(grid);
    int64_t start = 0;
    SLV_FOR_EACH (box, boxes) {
        const slv_box cells = slv_cells_of(grid, *box);
        const int rows = slv_box_length(cells, 1);
        for (int n = 0; any_covered && n < rows; n++, start += slv_box_length(cells, 0))
            if (start < own.end && start + slv_box_length(cells, 0) > own.first)
                mark_row(grid, slv_box_slice(cells, 1, n, rows), start, own, marks);
    }
    const hid_t dataset = slv_hdf_add_dataset(file, group, "vtkGhostType", H5T_NATIVE_UCHAR, 1,
                                              (hsize_t[]){(hsize_t)total});
    slv_hdf_write_rows(file, dataset, H5T_NATIVE_UCHAR, own, marks);
    slv_hdf_release(file, dataset);
    free(marks);
}

/* VTK's points are the nodes twice over for each axis that the grid lacks. */
static int layers_of_points(const slv_grid *grid)
{
    return 1 << (3 - grid->info.dimensions);
}

/* The nodes again, as VTK reads them. In 3-D that is as they are, so links will do. */
static void write_point_data(const slv_hdf *file, hid_t group, slv_vars fields, int level,
                             slv_boxes boxes)
{
    slv_runtime *rt = file->rt;
    const int layers = layers_of_points(fields.items[0]->grid);
    slv_boxes thick = {slv_calloc(rt, (size_t)boxes.count * layers, sizeof(slv_box)), 0};
    for (; thick.items && thick.count < boxes.count * layers; thick.count++)
        thick.items[thick.count] = boxes.items[thick.count / layers];
    const hid_t data = slv_hdf_add_group(file, group, "PointData");
    SLV_FOR_EACH (var, fields) {
        if (slv_place_of(*var) != SLV_ON_NODES || level >= slv_levels_with_value(*var) ||
            slv_agree(rt))
            continue;
        const slv_name name = slv_dataset_name((*var)->name);
        const slv_path nodes =
            slv_path_of(rt, "%s/%s", slv_group_in_level(SLV_ON_NODES), name.text);
        if (layers == 1)
            slv_hdf_check(
                file, H5Lcreate_hard(group, nodes.text, data, name.text, H5P_DEFAULT, H5P_DEFAULT));
        else
            slv_dataset_write(file, data, slv_var_on(*var, level), &thick, SLV_DATASET_PLAIN);
    }
    slv_hdf_release(file, data);
    free(thick.items);
}

static void write_level(const slv_hdf *file, hid_t root, slv_vars fields, int level,
                        slv_boxes boxes)
{
    const hid_t group = slv_hdf_add_group(file, root, slv_path_of(file->rt, "Level%d", level).text);
    const slv_grid *grid = fields.items[0]->grid->hierarchy->grids[level];
    describe_level(file, group, grid, boxes);
    slv_hdf_release(file, slv_hdf_add_group(file, group, "FieldData"));
    for (slv_data_place place = 0; place < SLV_PLACES && !slv_agree(file->rt); place++) {
        const hid_t data = slv_hdf_add_group(file, group, slv_group_in_level(place));
        SLV_FOR_EACH (var, fields)
            if (slv_place_of(*var) == place && level < slv_levels_with_value(*var))
                slv_dataset_write(file, data, slv_var_on(*var, level), &boxes, SLV_DATASET_PLAIN);
        if (place == SLV_ON_CELLS)
            hide_covered_cells(file, data, grid, boxes);
        slv_hdf_release(file, data);
    }
    if (!slv_agree(file->rt))
        write_point_data(file, group, fields, level, boxes);
    slv_hdf_release(file, group);
}

slv_status slv_overlapping_write(const char *path, slv_vars fields, int64_t step, double time)
{
    const slv_grid *grid = fields.items[0]->grid;
    const int levels = slv_levels_in_use(grid->hierarchy);
    slv_level_boxes boxes = slv_boxes_of_levels(grid->hierarchy);
    int64_t bytes = 0;
    for (int level = 0; level < levels; level++)
        bytes += boxes.patches[level].count * (int64_t)sizeof(slv_amr_box) +
                 cells_to_mark(grid->hierarchy->grids[level], boxes.patches[level]);
    int datasets = 0;
    SLV_FOR_EACH (var, fields) {
        const bool repeated = slv_place_of(*var) == SLV_ON_NODES && layers_of_points(grid) > 1;
        datasets += 1 + repeated;
        for (const slv_var *on_level = *var; on_level; on_level = slv_finer_with_value(on_level))
            bytes += (1 + repeated * layers_of_points(grid)) *
                     slv_dataset_bytes(on_level, &boxes.patches[on_level->grid->depth],
                                       SLV_DATASET_PLAIN);
    }

    slv_hdf file;
    if (slv_hdf_create(&file, grid->rt, path, bytes, levels * (OBJECTS_PER_LEVEL + datasets))) {
        const hid_t root = slv_begin_vtkhdf(&file, &grid->info, "OverlappingAMR", step, time);
        slv_hdf_put(&file, file.id, "patch", H5T_NATIVE_INT, 1, &grid->hierarchy->desc.patch);
        slv_hdf_put(&file, root, "Origin", H5T_NATIVE_DOUBLE, 3, grid->info.lower);
        for (int level = 0; level < levels && !slv_agree(grid->rt); level++)
            write_level(&file, root, fields, level, boxes.patches[level]);
        slv_hdf_release(&file, root);
    }
    slv_arena_free(&boxes.arena);
    return slv_hdf_commit(&file);
}

void slv_check_base_level(const slv_hdf *file, const slv_var *var)
{
    int count = 0;
    slv_amr_box *rows =
        slv_box_rows_read(file, SLV_BASE_LEVEL_GROUP "/AMRBox", &count, SLV_DATASET_PLAIN);
    if (rows && count != 1)
        slv_fail(file->rt, SLV_BAD_INPUT, "level 0 of %s has %d boxes, but only one can be loaded",
                 file->path.text, count);
    for (int axis = 0; rows && axis < 3; axis++) {
        const long long cells = (long long)rows[0][axis][1] - rows[0][axis][0] + 1;
        if (cells != slv_box_length(var->grid->all_cells, axis))
            slv_fail(file->rt, SLV_BAD_INPUT,
                     "level 0 of %s has %lld cells along %c, but the grid of \"%s\" has %d",
                     file->path.text, cells, "xyz"[axis], var -> name,
                     slv_box_length(var->grid->all_cells, axis));
    }
    free(rows);
}
