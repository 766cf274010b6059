#include "datawarehouse/files/overlapping.h"

#include "datawarehouse/files/boxes.h"
#include "datawarehouse/files/image.h"
#include "runtime/runtime.h"

#include <stdlib.h>

enum {
    OBJECTS_PER_LEVEL = 7
};

/* The first and the last cell on each axis. */
typedef int amr_box[3][2];

/* VTK reads only levels that have three axes, and does not hide the covered cells of one that is a
 * single cell thick. So on an axis that the grid lacks, each level lies on top of the one before.
 */
static int layer_of(const slv_grid *grid)
{
    int layer = 0;
    for (int level = 1; level <= grid->depth; level++)
        layer = (layer + 1) * slv_ratio_to_coarser(grid->hierarchy->grids[level]);
    return layer;
}

static void describe_level(const slv_hdf *file, hid_t group, const slv_grid *grid, slv_boxes boxes)
{
    const int dimensions = grid->info.dimensions;
    double spacing[3];
    for (int axis = 0; axis < 3; axis++)
        spacing[axis] = grid->info.spacing[axis < dimensions ? axis : 0];
    slv_hdf_put(file, group, "Spacing", H5T_NATIVE_DOUBLE, 3, spacing);

    amr_box *rows = slv_calloc(file->rt, (size_t)boxes.count, sizeof *rows);
    for (int n = 0; rows && n < boxes.count; n++) {
        const slv_box cells = slv_cells_of(grid, boxes.items[n]);
        for (int axis = 0; axis < 3; axis++) {
            rows[n][axis][0] = axis < dimensions ? cells.lo[axis] : layer_of(grid);
            rows[n][axis][1] = axis < dimensions ? cells.hi[axis] - 1 : layer_of(grid);
        }
    }
    slv_box_rows_write(file, group, "AMRBox", rows, boxes.count, SLV_DATASET_PLAIN);
    free(rows);
}

static void write_level(const slv_hdf *file, hid_t root, slv_vars fields, int level,
                        slv_boxes boxes)
{
    const hid_t group = slv_hdf_add_group(file, root, slv_path_of(file->rt, "Level%d", level).text);
    describe_level(file, group, fields.items[0]->grid->hierarchy->grids[level], boxes);
    slv_hdf_release(file, slv_hdf_add_group(file, group, "PointData"));
    slv_hdf_release(file, slv_hdf_add_group(file, group, "FieldData"));
    for (slv_data_place place = 0; place < SLV_PLACES && !slv_agree(file->rt); place++) {
        const hid_t data = slv_hdf_add_group(file, group, slv_group_in_level(place));
        SLV_FOR_EACH (var, fields)
            if (slv_place_of(*var) == place && level < slv_levels_with_value(*var))
                slv_dataset_write(file, data, slv_twin_on(*var, level), &boxes, SLV_DATASET_PLAIN);
        slv_hdf_release(file, data);
    }
    slv_hdf_release(file, group);
}

slv_status slv_overlapping_write(const char *path, slv_vars fields, int64_t step, double time)
{
    const slv_grid *grid = fields.items[0]->grid;
    const int levels = slv_levels_in_use(grid->hierarchy);
    slv_level_boxes boxes = slv_boxes_of_levels(grid->hierarchy);
    int64_t bytes = 0;
    for (int level = 0; level < levels; level++)
        bytes += boxes.patches[level].count * (int64_t)sizeof(amr_box);
    SLV_FOR_EACH (var, fields)
        for (const slv_var *twin = *var; twin; twin = slv_finer_with_value(twin))
            bytes += slv_dataset_bytes(twin, &boxes.patches[twin->grid->depth], SLV_DATASET_PLAIN);

    slv_hdf file;
    if (slv_hdf_create(&file, grid->rt, path, bytes, levels * (OBJECTS_PER_LEVEL + fields.count))) {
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
    amr_box *rows =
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
