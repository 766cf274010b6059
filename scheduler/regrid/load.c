/* Gives a variable the values in a file, and its grid the levels that they lie on. */
#include "datawarehouse/files/load.h"

#include "datawarehouse/files/dataset.h"
#include "scheduler/regrid/rearrange.h"
#include "scheduler/regrid/redistribute.h"

#include <selvedge/files.h>

/* As in a regrid from the file's levels: where the grid's have more, it is interpolated. */
static void take_finer_levels(slv_var *var, slv_loaded *found)
{
    slv_hierarchy *hierarchy = var->grid->hierarchy;
    if (slv_grow_levels(hierarchy, &found->arena, found->patches))
        return;
    slv_old_field fields[SLV_MAX_LEVELS];
    const int count = hierarchy->desc.levels - 1;
    for (int n = 0; n < count; n++) {
        const slv_loaded_level *saved = &found->levels[n + 1];
        fields[n] = (slv_old_field){slv_var_on(var, n + 1), saved->grid.layout, saved->values,
                                    .has_value = saved->grid.layout != NULL};
    }
    if (slv_redistribute(var->grid->rt, (slv_old_fields){fields, count}, "load"))
        slv_outdate_finer_values(var);
    for (int n = 0; n < count; n++)
        found->levels[n + 1].values = fields[n].field; /* it may have gained memory on the GPU */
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
    if (slv_agree_on(rt, __func__, var->name) || !file)
        return slv_failure(rt);
    if (rt->dry) {
        var->has_value = true;
        return SLV_OK;
    }

    slv_loaded found = {0};
    if (!slv_read_for_load(var, file, field, &found)) {
        slv_var_take(var, &found.values);
        slv_var_note_load(var);
        if (found.levels[1].grid.layout)
            take_finer_levels(var, &found);
    }
    slv_loaded_free(rt, &found);
    return slv_failure(rt);
}
