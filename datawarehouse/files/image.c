#include "datawarehouse/files/image.h"

#include "runtime/runtime.h"

slv_data_place slv_place_of(const slv_var *var)
{
    if (var->centering == SLV_NODE)
        return SLV_ON_NODES;
    return var->centering == SLV_CELL ? SLV_ON_CELLS : SLV_ON_FACES;
}

/* VTK has no arrays on faces, and ignores the groups that it does not know. */
const char *slv_group_in_image(slv_data_place place)
{
    static const char *const groups[] = {"/VTKHDF/PointData", "/VTKHDF/CellData", "/FaceData"};
    return groups[place];
}

/* In 1-D and 2-D a level has fewer nodes than VTK gives it points. */
const char *slv_group_in_level(slv_data_place place)
{
    static const char *const groups[] = {"NodeData", "CellData", "FaceData"};
    return groups[place];
}

hid_t slv_begin_vtkhdf(const slv_hdf *file, const slv_grid_info *grid, const char *type,
                       int64_t step, double time)
{
    static const int version[] = {1, 0};
    slv_hdf_put(file, file->id, "step", H5T_NATIVE_INT64, 1, &step);
    slv_hdf_put(file, file->id, "time", H5T_NATIVE_DOUBLE, 1, &time);
    if (grid) {
        const int periodic[] = {grid->periodic[0], grid->periodic[1], grid->periodic[2]};
        slv_hdf_put(file, file->id, "dimensions", H5T_NATIVE_INT, 1, &grid->dimensions);
        slv_hdf_put(file, file->id, "periodic", H5T_NATIVE_INT, 3, periodic);
    }
    const hid_t group = slv_hdf_add_group(file, file->id, "VTKHDF");
    slv_hdf_put(file, group, "Version", H5T_NATIVE_INT, 2, version);
    slv_hdf_put_text(file, group, "Type", type);
    return group;
}

/* VTK needs a point at both ends of each cell, and takes an axis of one point for a missing one. */
static bool needs_closing(slv_vars fields)
{
    bool needed = false;
    SLV_FOR_EACH (var, fields)
        needed = needed || (*var)->centering == SLV_CELL;
    const slv_grid_info *grid = &fields.items[0]->grid->info;
    for (int axis = 0; axis < grid->dimensions; axis++)
        needed = needed || (grid->periodic[axis] && grid->cells[axis] == 1);
    return needed;
}

static slv_dataset_form form_of(const slv_var *var, bool closed)
{
    return closed && var->centering == SLV_NODE ? SLV_DATASET_CLOSED : SLV_DATASET_PLAIN;
}

static void describe_image(const slv_hdf *file, hid_t group, const slv_grid_info *grid, bool closed)
{
    static const double direction[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    int extent[3][2] = {{0}};
    double spacing[3] = {1, 1, 1};
    for (int axis = 0; axis < grid->dimensions; axis++) {
        extent[axis][1] = grid->cells[axis] - (grid->periodic[axis] && !closed);
        spacing[axis] = grid->spacing[axis];
    }
    slv_hdf_put(file, group, "WholeExtent", H5T_NATIVE_INT, 6, extent);
    slv_hdf_put(file, group, "Origin", H5T_NATIVE_DOUBLE, 3, grid->lower);
    slv_hdf_put(file, group, "Spacing", H5T_NATIVE_DOUBLE, 3, spacing);
    slv_hdf_put(file, group, "Direction", H5T_NATIVE_DOUBLE, 9, direction);
}

slv_status slv_image_write(const char *path, slv_vars fields, int64_t step, double time)
{
    const slv_grid *grid = fields.items[0]->grid;
    const bool closed = needs_closing(fields);
    int64_t bytes = 0;
    SLV_FOR_EACH (var, fields)
        bytes += slv_dataset_bytes(*var, NULL, form_of(*var, closed));

    slv_hdf file;
    if (!slv_hdf_create(&file, grid->rt, path, bytes, fields.count))
        return slv_hdf_commit(&file);
    const hid_t root = slv_begin_vtkhdf(&file, &grid->info, "ImageData", step, time);
    describe_image(&file, root, &grid->info, closed);
    slv_hdf_release(&file, root);
    for (slv_data_place place = 0; place < SLV_PLACES; place++) {
        const hid_t group = slv_hdf_add_group(&file, file.id, slv_group_in_image(place));
        SLV_FOR_EACH (var, fields)
            if (slv_place_of(*var) == place)
                slv_dataset_write(&file, group, *var, NULL, form_of(*var, closed));
        slv_hdf_release(&file, group);
    }
    return slv_hdf_commit(&file);
}
