#include "datawarehouse/refinement/rounding.h"

#include <selvedge/adapt.h>

/* A block costs as much as its cells would with so many more along each axis, and so many more in
 * all for its planning. */
enum {
    MARGIN_CELLS = 4,
    CELLS_PER_BLOCK = 1024,
    MOST_PATCHES_ACROSS = 4
};

static double cost_of(const slv_grid *level, slv_boxes blocks)
{
    double cost = 0;
    SLV_FOR_EACH (block, blocks) {
        const slv_box cells = slv_cells_of(level, *block);
        double volume = 1;
        for (int axis = 0; axis < level->info.dimensions; axis++)
            volume *= slv_box_length(cells, axis) + MARGIN_CELLS;
        cost += volume + (CELLS_PER_BLOCK >> 3 * (3 - level->info.dimensions));
    }
    return cost;
}

/* Cubes must lie alike from either wall wherever patches do. */
static bool keeps_symmetry(const slv_grid *level, int across)
{
    for (int axis = 0; axis < level->info.dimensions; axis++)
        if (level->info.cells[axis] % level->patch_cells[axis] == 0 &&
            level->info.patches[axis] % across != 0)
            return false;
    return true;
}

static slv_patch_set cubes_over(slv_arena *arena, slv_boxes blocks, int across)
{
    slv_patch_set cubes = {0};
    SLV_FOR_EACH (block, blocks) {
        slv_box box = *block;
        for (int axis = 0; axis < 3; axis++) {
            box.lo[axis] /= across;
            box.hi[axis] = (box.hi[axis] - 1) / across + 1;
        }
        slv_add_patches(arena, &cubes, box);
    }
    slv_tidy_patches(arena, &cubes);
    return cubes;
}

static slv_boxes blocks_of_cubes(slv_arena *arena, const slv_grid *level, slv_patch_set cubes,
                                 int across)
{
    const slv_boxes blocks = slv_merge_patches(arena, cubes).boxes;
    SLV_FOR_EACH (box, blocks) {
        for (int axis = 0; axis < 3; axis++) {
            box->lo[axis] *= across;
            box->hi[axis] = slv_min(box->hi[axis] * across, level->info.patches[axis]);
        }
    }
    return blocks;
}

void slv_round_patches(slv_arena *arena, const slv_grid *level, slv_patch_set *tidy,
                       slv_boxes *blocks)
{
    slv_boxes best = *blocks;
    slv_boxes larger = *blocks;
    for (int across = 2; across <= MOST_PATCHES_ACROSS && keeps_symmetry(level, across);
         across *= 2) {
        larger = blocks_of_cubes(arena, level, cubes_over(arena, larger, across), across);
        if (cost_of(level, larger) < cost_of(level, best))
            best = larger;
    }
    if (best.items == blocks->items)
        return;
    slv_patch_set rounded = {0};
    SLV_FOR_EACH (box, best)
        slv_add_patches(arena, &rounded, *box);
    slv_tidy_patches(arena, &rounded);
    if (slv_count_patches(rounded) > SLV_MAX_PATCHES_PER_LEVEL)
        return;
    *tidy = rounded;
    *blocks = best;
}
