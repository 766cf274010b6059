#include "datawarehouse/refinement/flags.h"

#include "datawarehouse/mesh/family.h"
#include "runtime/comm/gather.h"
#include "runtime/runtime.h"

#include <stdlib.h>

enum {
    RECENT_ROWS = 1024
};

typedef struct search {
    const slv_hierarchy *hierarchy;
    slv_arena *arena;
    slv_patch_set found; /* each run's holder is its level */
    slv_patch_set *patches;
    int buffer[3]; /* on the level that is being searched */

    /* Neighbouring rows of cells ask for the same patches, which need not be listed again. */
    int recent[RECENT_ROWS];
} search;

static void add_run(search *it, slv_patch_run run)
{
    int *recent = &it->recent[((unsigned)run.j + 257 * (unsigned)run.k) % RECENT_ROWS];
    slv_patch_run *last = *recent < it->found.count ? &it->found.items[*recent] : NULL;
    if (last && last->holder == run.holder && last->j == run.j && last->k == run.k &&
        run.lo <= last->hi && last->lo <= run.hi) {
        last->lo = slv_min(last->lo, run.lo);
        last->hi = slv_max(last->hi, run.hi);
        return;
    }
    *recent = it->found.count;
    SLV_APPEND(it->arena, it->found, run);
}

static void add_flagged(search *it, const slv_grid *grid, slv_box cells)
{
    const slv_grid *finer = it->hierarchy->grids[grid->depth + 1];
    cells = slv_cells_over(finer, grid, slv_box_grow(cells, it->buffer));
    const slv_box images = slv_images_under(finer, cells);
    SLV_FOR_BOX (images, x, y, z) {
        const slv_box patches = slv_patches_in_image(finer, cells, x, y, z);
        for (int k = patches.lo[2]; k < patches.hi[2]; k++)
            for (int j = patches.lo[1]; j < patches.hi[1]; j++)
                add_run(it, (slv_patch_run){patches.lo[0], patches.hi[0], j, k, finer->depth});
    }
}

static bool any_in_chunk(const int *flags)
{
    int any = 0;
    for (int i = 0; i < SLV_LANES; i++)
        any |= flags[i];
    return any;
}

static void search_row(search *it, const slv_grid *grid, const int *flags, slv_box row)
{
    const int width = slv_box_length(row, 0);
    for (int i = 0; i < width; i++) {
        while (i + SLV_LANES < width && !any_in_chunk(flags + i))
            i += SLV_LANES;
        if (!flags[i])
            continue;
        slv_box run = slv_box_at(row.lo[0] + i, row.lo[1], row.lo[2]);
        for (; i + 1 < width && flags[i + 1]; i++)
            run.hi[0]++;
        add_flagged(it, grid, run);
    }
}

/* A stable step moves a feature by one cell at most. In lock step, that is a cell of the next
 * level. */
static void choose_buffer(search *it, const slv_grid *grid)
{
    const slv_hierarchy *hierarchy = it->hierarchy;
    const slv_adapt_desc *desc = &hierarchy->desc;
    const double crossed =
        desc->lock_step ? ceil((double)desc->every / desc->ratios[grid->depth])
                        : ldexp((double)desc->every, slv_finer_by(grid, hierarchy->grids[0], 0));
    const double buffer = hierarchy->widens_buffer ? fmax(crossed, desc->buffer) : desc->buffer;
    for (int axis = 0; axis < 3; axis++)
        it->buffer[axis] = (int)fmin(buffer, grid->info.cells[axis]);
}

static void search_levels(void *context)
{
    search *it = context;
    const slv_adapt_desc *desc = &it->hierarchy->desc;
    for (slv_var *flags = desc->flags; flags && flags->finer; flags = slv_finer_with_value(flags)) {
        if (!slv_var_bring_to_host(flags))
            return;
        choose_buffer(it, flags->grid);
        SLV_FOR_EACH (block, flags->grid->layout->own) {
            const slv_array array = slv_block_of(flags, block);
            const slv_view view = slv_array_view(&array, SLV_HOST);
            slv_box starts = block->cells;
            starts.hi[0] = starts.lo[0] + 1;
            SLV_FOR_BOX (starts, i, j, k)
                search_row(it, flags->grid, &SLV_ELEMENT(int, view, i, j, k),
                           (slv_box){{i, j, k}, {block->cells.hi[0], j + 1, k + 1}});
        }
    }
}

static void sort_by_level(void *context)
{
    const search *it = context;
    SLV_FOR_EACH (run, it->found)
        SLV_APPEND(it->arena, it->patches[run->holder], *run);
}

slv_status slv_patches_over_flags(const slv_hierarchy *hierarchy, slv_arena *arena,
                                  slv_patch_set *patches)
{
    slv_runtime *rt = hierarchy->grids[0]->rt;
    search it = {.hierarchy = hierarchy, .arena = arena, .patches = patches};
    slv_work_in(rt, arena, search_levels, &it, "for the flagged patches");
    if (slv_agree(rt))
        return slv_failure(rt);
    it.found.items = slv_gather_lists(rt, it.found.items, &it.found.count, sizeof(slv_patch_run));
    if (it.found.items)
        slv_work_in(rt, arena, sort_by_level, &it, "for the flagged patches");
    free(it.found.items);
    return slv_agree(rt);
}
