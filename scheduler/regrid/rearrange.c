#include "scheduler/regrid/rearrange.h"

#include "datawarehouse/refinement/old_levels.h"
#include "runtime/runtime.h"
#include "scheduler/execute/program.h"
#include "scheduler/regrid/redistribute.h"

#include <inttypes.h>

static void note_move(const slv_old_levels *former)
{
    const slv_hierarchy *hierarchy = former->hierarchy;
    const int moved = slv_levels_moved_since(former);
    for (slv_scalar *scalar = hierarchy->grids[0]->rt->scalars; scalar; scalar = scalar->next)
        scalar->levels_moved = slv_min(scalar->levels_moved + moved, hierarchy->desc.levels - 1);
}

/* The patches are tidy and nested. */
static slv_status lay_out_levels(slv_hierarchy *hierarchy, const slv_patch_set *patches)
{
    slv_grid *base = hierarchy->grids[0];
    slv_old_levels other = slv_old_levels_of_patches(hierarchy, patches, false);
    if (!slv_agree(base->rt)) {
        slv_outdate_programs(base->rt);
        slv_old_levels_swap(&other);
        note_move(&other);
        /* After a failure, level 0 is all that is left to go on from. */
        hierarchy->stale = !base->rt->dry && slv_redistribute(base->rt, other.fields, "regrid");
        for (int level = 1; level < hierarchy->desc.levels; level++)
            for (slv_var *var = hierarchy->grids[level]->vars; var; var = var->next)
                var->has_value = !hierarchy->stale && slv_keeps_values(var);
    }
    slv_old_levels_free(&other);
    /* The device is idle while the graphs are compiled. */
    slv_recycler_clear(&base->rt->recycler, base->rt->device);
    return slv_failure(base->rt);
}

typedef struct wish {
    const slv_hierarchy *hierarchy;
    slv_arena *arena;
    slv_patch_set *patches;
    unsigned flagged;
} wish;

static void complete(void *context)
{
    const wish *it = context;
    const slv_adapt_desc *desc = &it->hierarchy->desc;
    const slv_grid *base = it->hierarchy->grids[0];
    for (int n = 0; n < desc->region_count; n++) {
        const slv_refined_region *region = &desc->regions[n];
        const slv_grid *grid = it->hierarchy->grids[region->level];
        slv_add_patches_under(it->arena, &it->patches[region->level], grid,
                              slv_cells_of_region(&base->info, desc, region));
    }
    slv_nest(it->arena, it->hierarchy, it->patches, it->flagged);
}

static slv_status work_on(wish *it, void (*work)(void *context))
{
    slv_runtime *rt = it->hierarchy->grids[0]->rt;
    slv_work_in(rt, it->arena, work, it, "for the patches of its levels");
    return slv_agree(rt);
}

slv_status slv_rearrange(slv_hierarchy *hierarchy, slv_arena *arena, slv_patch_set *patches,
                         unsigned flagged)
{
    slv_runtime *rt = hierarchy->grids[0]->rt;
    if (work_on(&(wish){hierarchy, arena, patches, flagged}, complete))
        return slv_failure(rt);
    bool same = !hierarchy->stale;
    for (int level = 1; level < hierarchy->desc.levels; level++) {
        const int64_t count = slv_count_patches(patches[level]);
        if (count > SLV_MAX_PATCHES_PER_LEVEL) {
            slv_fail(rt, SLV_BAD_INPUT,
                     "level %d would have %" PRId64
                     " patches, but the limit is %d; make them larger",
                     level, count, SLV_MAX_PATCHES_PER_LEVEL);
            return slv_agree(rt);
        }
        same = same && slv_same_patches(patches[level], hierarchy->grids[level]->layout->patches);
    }
    return same ? SLV_OK : lay_out_levels(hierarchy, patches);
}

static void keep_patches(void *context)
{
    const wish *it = context;
    for (int level = 1; level < it->hierarchy->desc.levels; level++)
        slv_add_present_patches(it->arena, it->hierarchy, level, it->patches);
}

slv_status slv_grow_levels(slv_hierarchy *hierarchy, slv_arena *arena, slv_patch_set *patches)
{
    slv_grid *base = hierarchy->grids[0];
    slv_refit(base);
    slv_declare_on_levels(hierarchy);
    hierarchy->stale =
        hierarchy->stale || memcmp(hierarchy->grids[1]->layout->ghosts, base->layout->ghosts,
                                   sizeof base->layout->ghosts) != 0;
    if (!slv_agree(base->rt) && (hierarchy->stale || patches[1].count > 0) &&
        !work_on(&(wish){hierarchy, arena, patches, 0}, keep_patches))
        slv_rearrange(hierarchy, arena, patches, 0);
    return slv_failure(base->rt);
}

slv_status slv_refit_levels(slv_hierarchy *hierarchy)
{
    slv_arena arena = {0};
    const slv_status status =
        slv_grow_levels(hierarchy, &arena, (slv_patch_set[SLV_MAX_LEVELS]){0});
    slv_arena_free(&arena);
    return status;
}
