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
    int64_t step;
    slv_arena *arena;
    slv_patch_set found; /* each run's holder is its level */
    slv_patch_set *patches;

    /* Of the level that is being searched. */
    int buffer[3];
    slv_memory map; /* a bit for each element of its flags, ghosts and padding included */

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

/* It is made where the flags are, so that the GPU sends a 32nd of them. No data is a recorded
 * failure. */
static slv_memory bitmap_of(slv_runtime *rt, const slv_array *flags)
{
    const int64_t elements = (int64_t)(flags->bytes / sizeof(int));
    const int64_t words = (elements + 31) / 32;
    slv_memory map = slv_memory_unset(rt, (size_t)(words + 1) * sizeof(uint32_t));
    if (!map.data)
        return map;
    const slv_space space = flags->valid & slv_space_bit(SLV_HOST) ? SLV_HOST : SLV_GPU;
    const slv_copy copy = {SLV_COPY_BITS,
                           SLV_INT,
                           .components = 1,
                           .box_count = 1,
                           .boxes = &(slv_copy_box){.extent = {(int)words, 1, 1}},
                           .to = map.data,
                           .from = flags->memory[space].data,
                           .from_component = elements};
    if (space == SLV_HOST) {
        slv_copy_on_host(&copy);
        return map;
    }
    rt->device->calls->copy(rt->device, 0, &copy, 1, NULL);
    if (slv_wait_in(rt, SLV_GPU))
        slv_memory_free(rt, SLV_HOST, &map);
    return map;
}

/* Those of up to 32 cells along x from the box's first, each set if it is in any of its rows. */
static uint32_t flags_in(const uint32_t *words, const slv_view *view, slv_box cells)
{
    uint32_t any = 0;
    for (int k = cells.lo[2]; k < cells.hi[2]; k++) {
        int64_t at = slv_offset(view, cells.lo[0], cells.lo[1], k);
        for (int j = cells.lo[1]; j < cells.hi[1]; j++, at += view->strides.row) {
            const uint32_t *pair = &words[at >> 5];
            any |= (uint32_t)((pair[0] | (uint64_t)pair[1] << 32) >> (at & 31));
        }
    }
    return any & UINT32_MAX >> slv_max(32 - slv_box_length(cells, 0), 0);
}

/* The rows all ask for the same rows of patches. */
static void search_rows(search *it, const slv_grid *grid, const slv_view *view, slv_box rows)
{
    for (; rows.lo[0] < rows.hi[0]; rows.lo[0] += 32) {
        for (uint64_t bits = flags_in(it->map.data, view, rows); bits;) {
            slv_box run = rows;
            run.lo[0] += __builtin_ctzll(bits);
            const uint64_t carried = bits + (bits & -bits);
            run.hi[0] = rows.lo[0] + __builtin_ctzll(carried);
            add_flagged(it, grid, run);
            bits &= carried;
        }
    }
}

/* How many layers from this one on have buffers that begin in one patch, and end in one. Beyond the
 * domain each counts alone, since the last patch may be short. */
static int layers_alike(const search *it, const slv_grid *grid, int axis, int layer)
{
    const slv_grid *next = it->hierarchy->grids[grid->depth + 1];
    const int patch = next->patch_cells[axis] >> (next->fineness[axis] - grid->fineness[axis]);
    const int first = layer - it->buffer[axis];
    const int last = layer + it->buffer[axis];
    if (patch == 0 || first < 0 || last >= grid->info.cells[axis])
        return 1;
    return slv_min(patch - slv_max(first % patch, last % patch), grid->info.cells[axis] - last);
}

/* Leaves out the first and last rows along y, as far as their words are plainly empty. */
static slv_box trimmed(const uint32_t *words, const slv_view *view, slv_box cells)
{
    int64_t least = INT64_MAX;
    int64_t most = -1;
    for (int k = cells.lo[2]; k < cells.hi[2]; k++) {
        const int64_t start = slv_offset(view, cells.lo[0], cells.lo[1], k);
        int64_t first = start >> 5;
        int64_t last = slv_offset(view, cells.hi[0] - 1, cells.hi[1] - 1, k) >> 5;
        while (first <= last && !words[first])
            first++;
        if (first > last)
            continue;
        while (!words[last])
            last--;
        least = 32 * first - start < least ? 32 * first - start : least;
        most = 32 * last + 31 - start > most ? 32 * last + 31 - start : most;
    }
    if (most < 0)
        return (slv_box){0};
    cells.hi[1] = slv_min(cells.lo[1] + (int)(most / view->strides.row) + 1, cells.hi[1]);
    cells.lo[1] += slv_max((int)(least / view->strides.row), 0);
    return cells;
}

static void search_block(search *it, const slv_block *block, const slv_view *view)
{
    const slv_grid *grid = block->layout->grid;
    for (slv_box slab = block->cells; slab.lo[2] < block->cells.hi[2]; slab.lo[2] = slab.hi[2]) {
        slab.hi[2] =
            slv_min(slab.lo[2] + layers_alike(it, grid, 2, slab.lo[2]), block->cells.hi[2]);
        const slv_box cells = trimmed(it->map.data, view, slab);
        for (slv_box rows = cells; rows.lo[1] < cells.hi[1]; rows.lo[1] = rows.hi[1]) {
            rows.hi[1] = slv_min(rows.lo[1] + layers_alike(it, grid, 1, rows.lo[1]), cells.hi[1]);
            search_rows(it, grid, view, rows);
        }
    }
}

/* A stable step moves a feature by one cell at most. In lock step, that is a cell of the next
 * level. */
static void choose_buffer(search *it, const slv_grid *grid)
{
    const slv_hierarchy *hierarchy = it->hierarchy;
    const slv_adapt_desc *desc = &hierarchy->desc;
    double steps = (double)desc->level_every[grid->depth];
    for (int n = 0; n < grid->depth && !desc->lock_step; n++)
        steps *= desc->ratios[n];
    for (int axis = 0; axis < 3; axis++) {
        const double crossed =
            desc->lock_step ? ceil(steps / desc->axis_ratios[grid->depth][axis]) : steps;
        const double buffer = hierarchy->widens_buffer ? fmax(crossed, desc->buffer) : desc->buffer;
        it->buffer[axis] = (int)fmin(buffer, grid->info.cells[axis]);
    }
}

static void search_level(search *it, const slv_var *flags)
{
    slv_runtime *rt = flags->grid->rt;
    choose_buffer(it, flags->grid);
    it->map = bitmap_of(rt, flags->field.arrays);
    for (int n = 0; it->map.data && n < flags->grid->layout->own.count; n++) {
        const slv_block *block = &flags->grid->layout->own.items[n];
        const slv_array array = slv_block_of(flags, block);
        const slv_view view = slv_array_view(&array, SLV_HOST);
        search_block(it, block, &view);
    }
    slv_memory_free(rt, SLV_HOST, &it->map);
}

static void search_levels(void *context)
{
    search *it = context;
    const slv_adapt_desc *desc = &it->hierarchy->desc;
    for (slv_var *flags = desc->flags; flags && flags->finer; flags = slv_finer_with_value(flags))
        if (flags->grid->layout->own.count > 0 && flags->field.arrays->valid &&
            slv_level_is_due(it->hierarchy, flags->grid->depth + 1, it->step))
            search_level(it, flags);
}

static void sort_by_level(void *context)
{
    const search *it = context;
    SLV_FOR_EACH (run, it->found)
        SLV_APPEND(it->arena, it->patches[run->holder], *run);
    for (int level = 1; level < it->hierarchy->desc.levels; level++)
        if (!slv_level_is_due(it->hierarchy, level, it->step))
            slv_add_present_patches(it->arena, it->hierarchy, level, it->patches);
}

slv_status slv_patches_over_flags(const slv_hierarchy *hierarchy, int64_t step, slv_arena *arena,
                                  slv_patch_set *patches)
{
    slv_runtime *rt = hierarchy->grids[0]->rt;
    search it = {.hierarchy = hierarchy, .step = step, .arena = arena, .patches = patches};
    slv_work_in(rt, arena, search_levels, &it, "for the flagged patches");
    slv_memory_free(rt, SLV_HOST, &it.map); /* if the search was cut short */
    if (slv_agree(rt))
        return slv_failure(rt);
    it.found.items = slv_gather_lists(rt, it.found.items, &it.found.count, sizeof(slv_patch_run));
    if (it.found.items)
        slv_work_in(rt, arena, sort_by_level, &it, "for the flagged patches");
    free(it.found.items);
    return slv_agree(rt);
}
