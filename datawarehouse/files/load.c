/* A variable's values from a file of fields, or from any dataset. */
#include "datawarehouse/files/image.h"
#include "datawarehouse/files/names.h"
#include "datawarehouse/files/overlapping.h"
#include "datawarehouse/files/storage.h"
#include "runtime/runtime.h"

#include <math.h>
#include <selvedge/files.h>

/* As a part of a cell: far above rounding, and far below what would move a point. */
#define DOMAIN_SLACK 1e-4

typedef struct whereabouts {
    slv_path path;
    bool by_name;  /* in a file of fields, and not by the dataset's path */
    bool in_level; /* level 0 of a refined grid, which holds the averages of the others */
} whereabouts;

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

static whereabouts find_field(const slv_hdf *file, const slv_var *var, const char *field)
{
    static const char *const words[SLV_PLACES] = {"nodes", "cells", "faces"};
    slv_runtime *rt = file->rt;
    if (has_dataset(file, field))
        return (whereabouts){.path = slv_path_of(rt, "%s", field)};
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
        return (whereabouts){path, true, refined};
    }
    slv_fail(rt, SLV_BAD_INPUT, "%s has no field or dataset \"%s\"", file->path.text, field);
    return (whereabouts){0};
}

/* Leaves `values` alone unless the group has an attribute of so many numbers. */
static bool get_numbers(const slv_hdf *file, const char *group, const char *name, int count,
                        double *values)
{
    if (H5Aexists_by_name(file->id, group, name, H5P_DEFAULT) <= 0)
        return false;
    const hid_t attribute =
        slv_hdf_check(file, H5Aopen_by_name(file->id, group, name, H5P_DEFAULT, H5P_DEFAULT));
    const hid_t space = slv_hdf_check(file, H5Aget_space(attribute));
    const bool got = H5Sget_simple_extent_npoints(space) == count &&
                     slv_hdf_check(file, H5Aread(attribute, H5T_NATIVE_DOUBLE, values)) >= 0;
    slv_hdf_release(file, space);
    slv_hdf_release(file, attribute);
    return got;
}

/* The file is known to have the grid's cells. */
static void check_domain(const slv_hdf *file, const slv_var *var, const whereabouts *found)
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
    whereabouts found = {0};
    slv_box patches = slv_all_patches(var->grid);
    slv_field values = {0};
    if (slv_hdf_open(&source, rt, file))
        found = find_field(&source, var, field ? field : var->name);
    if (!slv_failure(rt))
        slv_check_storage(&source, found.path.text);
    if (!slv_agree(rt) &&
        !slv_dataset_read(&source, found.path.text, var,
                          found.in_level ? &(slv_boxes){&patches, 1} : NULL,
                          found.by_name ? SLV_DATASET_FIELD : SLV_DATASET_PLAIN, &values) &&
        found.by_name)
        check_domain(&source, var, &found);
    slv_hdf_close(&source);
    if (!slv_agree(rt)) {
        slv_var_take(var, &values);
        slv_var_note_load(var);
    }
    slv_field_free(rt, &values);
    return slv_failure(rt);
}
