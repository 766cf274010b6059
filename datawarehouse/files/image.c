#include "datawarehouse/files/image.h"

#include "datawarehouse/files/names.h"
#include "runtime/runtime.h"

#include <selvedge/files.h>

enum {
    POINTS,
    CELLS,
    FACES,
    PLACES
};

/* VTK has no arrays on faces, and ignores what lies outside its own group. */
static const char *const places[PLACES] = {"/VTKHDF/PointData", "/VTKHDF/CellData", "/FaceData"};

static int place_of(const slv_var *var)
{
    if (var->centering == SLV_NODE)
        return POINTS;
    return var->centering == SLV_CELL ? CELLS : FACES;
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

static void describe_image(const slv_hdf *file, const slv_grid_info *grid, bool closed)
{
    static const int version[] = {1, 0};
    static const double direction[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    int extent[3][2] = {{0}};
    double spacing[3] = {1, 1, 1};
    for (int axis = 0; axis < grid->dimensions; axis++) {
        extent[axis][1] = grid->cells[axis] - (grid->periodic[axis] && !closed);
        spacing[axis] = grid->spacing[axis];
    }
    const hid_t group = slv_hdf_add_group(file, file->id, "VTKHDF");
    slv_hdf_put(file, group, "Version", H5T_NATIVE_INT, 2, version);
    slv_hdf_put_text(file, group, "Type", "ImageData");
    slv_hdf_put(file, group, "WholeExtent", H5T_NATIVE_INT, 6, extent);
    slv_hdf_put(file, group, "Origin", H5T_NATIVE_DOUBLE, 3, grid->lower);
    slv_hdf_put(file, group, "Spacing", H5T_NATIVE_DOUBLE, 3, spacing);
    slv_hdf_put(file, group, "Direction", H5T_NATIVE_DOUBLE, 9, direction);
    slv_hdf_release(file, group);
}

slv_status slv_image_write(const char *path, slv_vars fields, int64_t step, double time)
{
    const slv_grid *grid = fields.items[0]->grid;
    const bool closed = needs_closing(fields);
    int64_t bytes = 0;
    SLV_FOR_EACH (var, fields)
        bytes += slv_dataset_bytes(*var, form_of(*var, closed));

    slv_hdf file;
    if (!slv_hdf_create(&file, grid->rt, path, bytes, fields.count))
        return slv_hdf_commit(&file);
    slv_hdf_put(&file, file.id, "step", H5T_NATIVE_INT64, 1, &step);
    slv_hdf_put(&file, file.id, "time", H5T_NATIVE_DOUBLE, 1, &time);
    slv_hdf_put(&file, file.id, "dimensions", H5T_NATIVE_INT, 1, &grid->info.dimensions);
    describe_image(&file, &grid->info, closed);
    for (int place = 0; place < PLACES; place++) {
        const hid_t group = slv_hdf_add_group(&file, file.id, places[place]);
        SLV_FOR_EACH (var, fields)
            if (place_of(*var) == place)
                slv_dataset_write(&file, group, *var, form_of(*var, closed));
        slv_hdf_release(&file, group);
    }
    return slv_hdf_commit(&file);
}

static bool has_dataset(const slv_hdf *file, const char *path)
{
    const hid_t dataset = H5Dopen2(file->id, path, H5P_DEFAULT);
    slv_hdf_release(file, dataset);
    return dataset >= 0;
}

static slv_path find_field(const slv_hdf *file, const slv_var *var, const char *field)
{
    static const char *const words[PLACES] = {"nodes", "cells", "faces"};
    if (has_dataset(file, field))
        return slv_path_of(file->rt, "%s", field);
    for (int place = 0; place < PLACES; place++) {
        const slv_path path =
            slv_path_of(file->rt, "%s/%s", places[place], slv_dataset_name(field).text);
        if (!has_dataset(file, path.text))
            continue;
        if (place != place_of(var))
            slv_fail(file->rt, SLV_BAD_INPUT, "\"%s\" in %s lives on %s, and \"%s\" does not",
                     field, file->path.text, words[place], var->name);
        return path;
    }
    slv_fail(file->rt, SLV_BAD_INPUT, "%s has no field or dataset \"%s\"", file->path.text, field);
    return (slv_path){""};
}

slv_status slv_var_load(slv_var *var, const char *file, const char *field)
{
    if (!var)
        return SLV_BAD_INPUT;
    slv_runtime *rt = var->grid->rt;
    slv_given(rt, file, "slv_var_load", "file");
    if (var->temporary)
        slv_fail(rt, SLV_BAD_INPUT, "\"%s\" is a temporary, and cannot be loaded", var->name);
    if (var->particles)
        slv_fail(rt, SLV_BAD_INPUT, "\"%s\" has a value for each particle, and cannot be loaded",
                 var->name);
    if (slv_agree(rt) || !file)
        return slv_failure(rt);
    if (rt->dry) {
        var->has_value = true;
        return SLV_OK;
    }

    slv_hdf source;
    slv_path path = {""};
    slv_field values = {0};
    if (slv_hdf_open(&source, rt, file))
        path = find_field(&source, var, field ? field : var->name);
    if (!slv_agree(rt))
        slv_dataset_read(&source, path.text, var, SLV_DATASET_PLAIN, &values);
    slv_hdf_close(&source);
    if (!slv_agree(rt))
        slv_var_take(var, &values);
    slv_field_free(rt, &values);
    return slv_failure(rt);
}
