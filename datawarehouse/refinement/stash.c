#include "datawarehouse/refinement/stash.h"

#include "runtime/geometry/family.h"
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

static slv_stash begin(slv_hierarchy *hierarchy)
{
    slv_runtime *rt = hierarchy->grids[0]->rt;
    slv_stash stash = {hierarchy, .subjects = rt->subjects};
    stash.twins.items = slv_calloc(rt, (size_t)rt->subjects + 1, sizeof *stash.twins.items);
    for (int level = 1; stash.twins.items && level < hierarchy->desc.levels; level++)
        for (slv_var *twin = hierarchy->grids[level]->store->vars; twin; twin = twin->next)
            stash.twins.items[stash.twins.count++].twin = twin;
    return stash;
}

slv_stash slv_stash_of_patches(slv_hierarchy *hierarchy, const slv_patch_set *patches)
{
    slv_store_refit(hierarchy->grids[0]->store); /* orphans lie among the ghosts */
    slv_update_twins(hierarchy);
    slv_stash stash = begin(hierarchy);
    for (int level = 1; level < hierarchy->desc.levels; level++)
        stash.mosaics[level] =
            slv_mosaic_of_patches(hierarchy->grids[level], hierarchy->grids[0]->store->ghosts,
                                  patches[level], hierarchy->costs[level]);
    return stash;
}

/* Into plain memory, which outlives the GPU. */
static void copy_values(slv_stashed_twin *kept)
{
    const slv_var *twin = kept->twin;
    kept->has_value = true;
    kept->field = slv_field_for(twin);
    slv_array *array = &kept->field.arrays[0];
    void *values = array->bytes ? slv_calloc(twin->grid->rt, 1, array->bytes) : NULL;
    if (!values)
        return;
    memcpy(values, twin->field.arrays[0].memory[SLV_HOST].data, array->bytes);
    array->memory[SLV_HOST] = (slv_memory){.base = values, .data = values};
    array->valid = slv_space_bit(SLV_HOST);
}

slv_stash slv_stash_copy(slv_hierarchy *hierarchy)
{
    slv_stash stash = begin(hierarchy);
    for (int level = 1; level < hierarchy->desc.levels; level++)
        if ((stash.mosaics[level] = hierarchy->grids[level]->mosaic))
            stash.mosaics[level]->borrowers++;
    SLV_FOR_EACH (kept, stash.twins)
        if (kept->twin->grid->depth < slv_levels_with_value(kept->twin->base))
            copy_values(kept);
    return stash;
}

void slv_stash_swap(slv_stash *stash)
{
    slv_hierarchy *hierarchy = stash->hierarchy;
    if (!hierarchy)
        return;
    slv_runtime *rt = hierarchy->grids[0]->rt;
    SLV_FOR_EACH (kept, stash->twins) {
        slv_var *twin = kept->twin;
        const slv_stashed_twin present = {twin, twin->field, twin->has_value};
        twin->field = kept->field;
        twin->has_value = kept->has_value;
        *kept = present;
    }
    for (int level = 1; level < hierarchy->desc.levels; level++) {
        slv_grid *grid = hierarchy->grids[level];
        slv_mosaic *present = grid->mosaic;
        grid->mosaic = stash->mosaics[level];
        stash->mosaics[level] = present;
        slv_fit_store_to_mosaic(grid);
        for (slv_var *twin = grid->store->vars; twin; twin = twin->next) {
            if (twin->has_value && twin->id < stash->subjects)
                continue;
            slv_field_free(rt, &twin->field);
            twin->field = slv_field_for(twin);
            twin->has_value = false;
        }
    }
    hierarchy->stale = true;
    rt->declarations++;
}

static bool has_patches(const slv_mosaic *mosaic, slv_box patches)
{
    for (int k = patches.lo[2]; k < patches.hi[2]; k++) {
        for (int j = patches.lo[1]; j < patches.hi[1]; j++) {
            const slv_patch_run row = {patches.lo[0], patches.hi[0], j, k, 0};
            const slv_patch_set met = slv_runs_in(mosaic->patches, row);
            if (met.count != 1 || met.items->lo > row.lo || met.items->hi < row.hi)
                return false;
        }
    }
    return true;
}

/* Either may be NULL, for a level without patches. */
static bool lies_within(const slv_mosaic *inner, const slv_mosaic *outer)
{
    for (int n = 0; inner && n < inner->bricks.count; n++) {
        if (!outer)
            return false;
        const slv_box cells = slv_cells_over(outer->grid, inner->grid, inner->cells[n]);
        if (!has_patches(outer, slv_patches_under(outer->grid, cells)))
            return false;
    }
    return true;
}

int slv_levels_moved_since(const slv_stash *stash)
{
    slv_grid *const *grids = stash->hierarchy->grids;
    int moved = 0;
    for (int level = 1; level < stash->hierarchy->desc.levels; level++)
        while (moved < level &&
               !(lies_within(grids[level]->mosaic, stash->mosaics[level - moved]) &&
                 lies_within(stash->mosaics[level], grids[level - moved]->mosaic)))
            moved++;
    return moved;
}

void slv_stash_free(slv_stash *stash)
{
    SLV_FOR_EACH (kept, stash->twins)
        slv_field_free(kept->twin->grid->rt, &kept->field);
    free(stash->twins.items);
    for (int level = 0; level < SLV_MAX_LEVELS; level++)
        slv_mosaic_free(stash->mosaics[level]);
    *stash = (slv_stash){0};
}
