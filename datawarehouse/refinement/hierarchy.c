#include "datawarehouse/refinement/hierarchy.h"

#include "datawarehouse/mesh/directory.h"
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/refinement/rounding.h"
#include "datawarehouse/wall.h"
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

/* A region that ends on a cell's border, but for rounding, stays out of that cell. */
#define SLACK 1e-9

static void release(void *object)
{
    slv_hierarchy *hierarchy = object;
    for (int level = 0; level < SLV_MAX_LEVELS && hierarchy->grids[level]; level++)
        free(hierarchy->costs[level].items);
    for (int n = 0; n < SLV_MOST_PLANNERS; n++)
        slv_arena_free(&hierarchy->scratch[n]);
}

static slv_grid *finer_grid(const slv_grid *coarser, const int ratios[3], int patch)
{
    slv_grid_desc desc = slv_desc_like(coarser);
    for (int axis = 0; axis < 3; axis++) {
        desc.cells[axis] *= ratios[axis];
        desc.patch[axis] = patch;
    }
    slv_grid *grid = slv_grid_create(coarser->rt, &desc);
    if (!grid)
        return NULL;
    grid->depth = coarser->depth + 1;
    for (int axis = 0; axis < 3; axis++)
        grid->fineness[axis] = coarser->fineness[axis] + ratios[axis] / 2;
    return slv_lay_out(grid) ? grid : NULL;
}

slv_hierarchy *slv_hierarchy_create(slv_grid *base, const slv_adapt_desc *desc)
{
    slv_runtime *rt = base->rt;
    slv_grid *grids[SLV_MAX_LEVELS] = {base};
    for (int level = 1; level < desc->levels; level++) {
        grids[level] = finer_grid(grids[level - 1], desc->axis_ratios[level - 1], desc->patch);
        if (!grids[level])
            return NULL;
    }
    const size_t region_bytes = (size_t)desc->region_count * sizeof *desc->regions;
    void *regions = region_bytes ? slv_adopt(rt, region_bytes, NULL) : NULL;
    slv_lay_out(base);
    slv_hierarchy *hierarchy = slv_failure(rt) ? NULL : slv_adopt(rt, sizeof *hierarchy, release);
    if (!hierarchy)
        return NULL;

    *hierarchy = (slv_hierarchy){.desc = *desc, .stale = true};
    hierarchy->desc.regions = regions ? memcpy(regions, desc->regions, region_bytes) : NULL;
    for (int level = 0; level < desc->levels; level++) {
        hierarchy->grids[level] = grids[level];
        grids[level]->hierarchy = hierarchy;
        grids[level]->info.levels = desc->levels;
    }
    /* Levels are nested by the depth of the ghosts, which skewing may have raised on some ranks. */
    memset(base->wishes.deep_ghosts, 0, sizeof base->wishes.deep_ghosts);
    /* An interpolation takes its slopes from the neighbours. */
    for (int axis = 0; axis < base->info.dimensions; axis++)
        base->wishes.ghosts[axis] = slv_max(base->wishes.ghosts[axis], 1);
    rt->declarations++;
    return hierarchy;
}

const slv_layout *slv_finer_layout(const slv_grid *level)
{
    const slv_hierarchy *hierarchy = level->hierarchy;
    if (!hierarchy || level->depth + 1 == hierarchy->desc.levels)
        return NULL;
    const slv_layout *layout = hierarchy->grids[level->depth + 1]->layout;
    return layout->patches.count > 0 ? layout : NULL;
}

int slv_levels_in_use(const slv_hierarchy *hierarchy)
{
    int count = 1;
    while (slv_finer_layout(hierarchy->grids[count - 1]))
        count++;
    return count;
}

void slv_declare_on_levels(slv_hierarchy *hierarchy)
{
    for (slv_var *base = hierarchy->grids[0]->vars; base; base = base->next) {
        slv_var *var = base;
        for (int level = 1; level < hierarchy->desc.levels; level++) {
            slv_var_desc desc = slv_var_describe(base).desc;
            desc.stage_of = NULL;
            desc.stage_time = 0;
            if (!var->finer && !(var->finer = slv_var_create(hierarchy->grids[level], &desc)))
                return;
            var = var->finer;
            var->base = base;
            /* Only new arrays are sure to have zeros beyond a wall. */
            hierarchy->stale |= var->has_value && (slv_zero_walls(base) & ~slv_zero_walls(var));
            memcpy((void *)var->walls, (const void *)base->walls, sizeof var->walls);
        }
    }
}

void slv_outdate_finer_values(slv_var *var)
{
    if (!var->grid->hierarchy)
        return;
    var->grid->hierarchy->stale = true;
    var->grid->rt->declarations++;
    for (slv_var *on_level = var->finer; on_level; on_level = on_level->finer)
        on_level->has_value = false;
}

int slv_levels_with_value(const slv_var *var)
{
    int count = 0;
    for (const slv_var *on_level = var; on_level && on_level->has_value;
         on_level = slv_finer_with_value(on_level))
        count++;
    return count;
}

typedef struct tour {
    const slv_var *var;
    const slv_layout *finer;
    slv_point_visitor *visit;
    void *context;
    slv_arena arena;
} tour;

static void visit_all(void *context)
{
    tour *it = context;
    const slv_var *var = it->var;
    SLV_FOR_EACH (block, var->grid->layout->own) {
        const slv_array array = slv_block_of(var, block);
        const slv_boxes bare =
            slv_cover_of(&it->arena, var->grid, it->finer, var->stagger, slv_own_points(var, block))
                .bare;
        SLV_FOR_EACH (box, bare)
            it->visit(var, &array, *box, it->context);
    }
}

void slv_visit_points(const slv_var *var, bool bare, slv_point_visitor *visit, void *context)
{
    bare = bare && var->centering != SLV_PER_PATCH;
    tour it = {var, bare ? slv_finer_layout(var->grid) : NULL, visit, .context = context};
    slv_work_in(var->grid->rt, &it.arena, visit_all, &it, "to go through \"%s\"", var->name);
    slv_arena_free(&it.arena);
}

void slv_add_present_patches(slv_arena *arena, const slv_hierarchy *hierarchy, int level,
                             slv_patch_set *patches)
{
    SLV_FOR_EACH (run, hierarchy->grids[level]->layout->patches)
        SLV_APPEND(arena, patches[level], *run);
}

/* The ghosts of a level, and the slopes that they are interpolated with, find all their cells on
 * the level before. */
void slv_nest(slv_arena *arena, const slv_hierarchy *hierarchy, slv_patch_set *patches,
              unsigned flagged)
{
    const int *ghosts = hierarchy->grids[0]->layout->ghosts;
    for (int level = hierarchy->desc.levels - 1; level > 0; level--) {
        const slv_grid *fine = hierarchy->grids[level];
        const slv_grid *coarse = hierarchy->grids[level - 1];
        slv_tidy_patches(arena, &patches[level]);
        slv_boxes blocks = slv_merge_patches(arena, patches[level]).boxes;
        if (hierarchy->rounds_levels && flagged >> level & 1)
            slv_round_patches(arena, fine, &patches[level], &blocks);
        for (int n = 0; level > 1 && n < blocks.count; n++) {
            const slv_box cells = slv_cells_of(fine, blocks.items[n]);
            const slv_box under = slv_cells_over(coarse, fine, slv_box_grow(cells, ghosts));
            slv_add_patches_under(arena, &patches[level - 1], coarse,
                                  slv_box_grow(under, (int[3]){1, 1, 1}));
        }
    }
}

slv_level_info slv_grid_describe_level(const slv_grid *grid, int level)
{
    if (!grid || level < 0 || level >= grid->info.levels)
        return (slv_level_info){0};
    if (level == 0)
        return (slv_level_info){grid->info, grid->info.cell_count, grid->info.patch_count,
                                &grid->all_cells, 1};
    const slv_grid *fine = grid->hierarchy->grids[level];
    const slv_all_blocks all = slv_all_blocks_of(fine->layout);
    slv_level_info info = {.grid = fine->info, .cell_count = fine->layout->cell_count};
    for (int n = 0; n < all.blocks.count; n++) {
        info.patch_count += slv_box_volume(all.blocks.items[n]->patches);
        info.blocks = all.cells;
        info.block_count++;
    }
    return info;
}

slv_box slv_cells_of_region(const slv_grid_info *base, const slv_adapt_desc *desc,
                            const slv_refined_region *region)
{
    slv_box cells = slv_box_at(0, 0, 0);
    for (int axis = 0; axis < base->dimensions; axis++) {
        double scale = 1;
        for (int n = 0; n < region->level; n++)
            scale *= desc->axis_ratios[n][axis];
        const double end = (double)base->cells[axis] * scale;
        const double lo = (region->lower[axis] - base->lower[axis]) / base->spacing[axis] * scale;
        const double hi = (region->upper[axis] - base->lower[axis]) / base->spacing[axis] * scale;
        cells.lo[axis] = (int)fmin(fmax(floor(lo + SLACK), 0), end);
        cells.hi[axis] = (int)fmin(fmax(ceil(hi - SLACK), 0), end);
    }
    return cells;
}
