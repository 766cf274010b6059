/* A variable's values from a file of fields, or from any dataset. */
#include "datawarehouse/files/image.h"
#include "datawarehouse/files/names.h"
#include "datawarehouse/files/overlapping.h"
#include "runtime/runtime.h"

#include <selvedge/files.h>

typedef struct whereabouts {
    slv_path path;
    bool in_level; /* level 0 of a refined grid, which holds the averages of the others */
} whereabouts;

static bool has_dataset(const slv_hdf *file, const char *path)
{
    const hid_t dataset = H5Dopen2(file->id, path, H5P_DEFAULT);
    slv_hdf_release(file, dataset);
    return dataset >= 0;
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
        return (whereabouts){path, refined};
    }
    slv_fail(rt, SLV_BAD_INPUT, "%s has no field or dataset \"%s\"", file->path.text, field);
    return (whereabouts){0};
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
    if (!slv_agree(rt))
        slv_dataset_read(&source, found.path.text, var,
                         found.in_level ? &(slv_boxes){&patches, 1} : NULL, SLV_DATASET_PLAIN,
                         &values);
    slv_hdf_close(&source);
    if (!slv_agree(rt)) {
        slv_var_take(var, &values);
        slv_var_note_load(var);
    }
    slv_field_free(rt, &values);
    return slv_failure(rt);
}
