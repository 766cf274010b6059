#include "datawarehouse/refinement/old_levels.h"

#include "datawarehouse/mesh/family.h"
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

static slv_old_levels begin(slv_hierarchy *hierarchy)
{
    slv_runtime *rt = hierarchy->grids[0]->rt;
    slv_old_levels old = {hierarchy, .subjects = rt->subjects};
    old.fields.items = slv_calloc(rt, (size_t)rt->subjects + 1, sizeof *old.fields.items);
    return old;
}

static void list_fields(slv_old_levels *old, const slv_grid *level)
{
    for (slv_var *var = level->vars; var && old->fields.items; var = var->next)
        old->fields.items[old->fields.count++].var = var;
}

static slv_layout *borrow(slv_layout *layout)
{
    layout->borrowers++;
    return layout;
}

static bool can_stay(const slv_grid *level, slv_patch_set patches)
{
    const slv_layout *base = level->hierarchy->grids[0]->layout;
    bool can = !level->hierarchy->stale && slv_same_patches(patches, level->layout->patches) &&
               memcmp(level->layout->ghosts, base->ghosts, sizeof base->ghosts) == 0;
    for (const slv_var *var = level->vars; var; var = var->next)
        can = can && var->has_value == slv_keeps_values(var);
    return can;
}

slv_old_levels slv_old_levels_of_patches(slv_hierarchy *hierarchy, const slv_patch_set *patches,
                                         bool all)
{
    slv_refit(hierarchy->grids[0]); /* orphans lie among the ghosts */
    slv_declare_on_levels(hierarchy);
    slv_old_levels old = begin(hierarchy);
    for (int level = 1; level < hierarchy->desc.levels; level++) {
        const slv_grid *grid = hierarchy->grids[level];
        if (!all && can_stay(grid, patches[level])) {
            old.layouts[level] = borrow(grid->layout);
            continue;
        }
        list_fields(&old, grid);
        old.layouts[level] = slv_layout_of_patches(grid, hierarchy->grids[0]->layout->ghosts,
                                                   patches[level], hierarchy->costs[level]);
    }
    return old;
}

/* Into plain memory, which outlives the GPU. */
static void copy_values(slv_old_field *kept)
{
    const slv_var *var = kept->var;
    kept->has_value = true;
    kept->field = slv_field_in(var->grid->layout, var);
    slv_array *array = &kept->field.arrays[0];
    void *values = array->bytes ? slv_calloc(var->grid->rt, 1, array->bytes) : NULL;
    if (!values)
        return;
    memcpy(values, var->field.arrays[0].memory[SLV_HOST].data, array->bytes);
    array->memory[SLV_HOST] = (slv_memory){.base = values, .data = values};
    array->valid = slv_space_bit(SLV_HOST);
}

slv_old_levels slv_old_levels_copy(slv_hierarchy *hierarchy)
{
    slv_old_levels old = begin(hierarchy);
    for (int level = 1; level < hierarchy->desc.levels; level++) {
        list_fields(&old, hierarchy->grids[level]);
        old.layouts[level] = borrow(hierarchy->grids[level]->layout);
    }
    SLV_FOR_EACH (kept, old.fields)
        if (kept->var->grid->depth < slv_levels_with_value(kept->var->base))
            copy_values(kept);
    return old;
}

void slv_swap_field(slv_old_field *other)
{
    slv_var *var = other->var;
    const slv_old_field present = {var, var->grid->layout, var->field, var->has_value};
    var->field = other->field;
    var->has_value = other->has_value;
    *other = present;
}

void slv_old_levels_swap(slv_old_levels *old)
{
    slv_hierarchy *hierarchy = old->hierarchy;
    if (!hierarchy)
        return;
    slv_runtime *rt = hierarchy->grids[0]->rt;
    SLV_FOR_EACH (kept, old->fields)
        slv_swap_field(kept);
    for (int level = 1; level < hierarchy->desc.levels; level++) {
        slv_grid *grid = hierarchy->grids[level];
        slv_layout *present = grid->layout;
        grid->layout = old->layouts[level];
        old->layouts[level] = present;
        for (slv_var *var = grid->vars; var; var = var->next) {
            if (var->has_value && var->id < old->subjects)
                continue;
            slv_field_free(rt, &var->field);
            var->field = slv_field_in(grid->layout, var);
            var->has_value = false;
        }
    }
    hierarchy->stale = true;
    rt->declarations++;
}

static bool has_patches(const slv_layout *layout, slv_box patches)
{
    for (int k = patches.lo[2]; k < patches.hi[2]; k++) {
        for (int j = patches.lo[1]; j < patches.hi[1]; j++) {
            const slv_patch_run row = {patches.lo[0], patches.hi[0], j, k, 0};
            const slv_patch_set met = slv_runs_in(layout->patches, row);
            if (met.count != 1 || met.items->lo > row.lo || met.items->hi < row.hi)
                return false;
        }
    }
    return true;
}

/* `known` is a layout of the inner one's level that lies within the outer. Few runs differ. */
static bool lies_within(const slv_layout *inner, const slv_layout *outer, const slv_layout *known)
{
    slv_patch_set rest = known->patches;
    SLV_FOR_EACH (run, inner->patches) {
        if (slv_skip_to_run(&rest, run))
            continue;
        const slv_box cells = slv_cells_over(outer->grid, inner->grid,
                                             slv_cells_of(inner->grid, slv_box_of_run(*run)));
        if (!has_patches(outer, slv_patches_under(outer->grid, cells)))
            return false;
    }
    return true;
}

int slv_levels_moved_since(const slv_old_levels *old)
{
    slv_grid *const *grids = old->hierarchy->grids;
    int moved = 0;
    for (int level = 1; level < old->hierarchy->desc.levels; level++) {
        const slv_layout *before = old->layouts[level];
        const slv_layout *after = grids[level]->layout;
        while (moved < level && after != before &&
               !(lies_within(after, old->layouts[level - moved], before) &&
                 lies_within(before, grids[level - moved]->layout, after)))
            moved++;
    }
    return moved;
}

void slv_old_levels_free(slv_old_levels *old)
{
    SLV_FOR_EACH (kept, old->fields)
        slv_field_free(kept->var->grid->rt, &kept->field);
    free(old->fields.items);
    for (int level = 0; level < SLV_MAX_LEVELS; level++)
        slv_layout_free(old->layouts[level]);
    *old = (slv_old_levels){0};
}
