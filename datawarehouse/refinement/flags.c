#include "datawarehouse/refinement/flags.h"

#include "datawarehouse/mesh/family.h"
#include "runtime/comm/gather.h"
#include "runtime/runtime.h"

#include <stdlib.h>

enum {
    RECENT_ROWS = 1024
};

/* A bit for each element of an array of flags, ghosts and padding included. */
typedef struct bitmap {
    slv_memory memory;
    int64_t words;
} bitmap;

typedef struct search {
    const slv_hierarchy *hierarchy;
    int64_t step;
    slv_arena *arena;
    slv_patch_set found; /* each run's holder is its level */
    slv_patch_set *patches;

    /* Of the level that is being searched. */
    int buffer[3];
    bitmap map;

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
static bitmap bitmap_of(slv_runtime *rt, const slv_array *flags)
{
    const int64_t elements = (int64_t)(flags->bytes / sizeof(int));
    bitmap map = {.words = (elements + 31) / 32};
    map.memory = slv_memory_allocate(rt, SLV_HOST, (size_t)map.words * sizeof(uint32_t), 0);
    if (!map.memory.data || !flags->valid)
        return map;
    const slv_space space = flags->valid & slv_space_bit(SLV_HOST) ? SLV_HOST : SLV_GPU;
    const slv_copy copy = {SLV_COPY_BITS,
                           SLV_INT,
                           .components = 1,
                           .box_count = 1,
                           .boxes = &(slv_copy_box){.extent = {(int)map.words, 1, 1}},
                           .to = map.memory.data,
                           .from = flags->memory[space].data,
                           .from_component = elements};
    if (space == SLV_HOST) {
        slv_copy_on_host(&copy);
        return map;
    }
    rt->device->calls->copy(rt->device, 0, &copy, 1, NULL);
    rt->device->calls->wait(rt->device);
    if (slv_device_status(rt))
        slv_memory_free(rt, SLV_HOST, &map.memory);
    return map;
}

/* The first bit from `at` on that is set, or that is clear. It may lie beyond the end. */
static int64_t find_bit(const bitmap *map, int64_t at, bool set)
{
    const uint32_t *words = map->memory.data;
    for (; at >> 5 < map->words; at = (at | 31) + 1) {
        const uint32_t bits = (set ? words[at >> 5] : ~words[at >> 5]) >> (at & 31);
        if (bits)
            return at + __builtin_ctz(bits);
    }
    return at;
}

/* `*flag` is the first one after the rows that have been searched. */
static void search_block(search *it, const slv_block *block, const slv_view *view, int64_t *flag)
{
    const slv_box cells = block->cells;
    for (int k = cells.lo[2]; k < cells.hi[2]; k++) {
        for (int j = cells.lo[1]; j < cells.hi[1]; j++) {
            const int64_t row = slv_offset(view, 0, j, k);
            if (*flag < row + cells.lo[0])
                *flag = find_bit(&it->map, row + cells.lo[0], true);
            while (*flag < row + cells.hi[0]) {
                const int64_t gap = find_bit(&it->map, *flag, false);
                const int hi = gap - row < cells.hi[0] ? (int)(gap - row) : cells.hi[0];
                add_flagged(it, block->layout->grid,
                            (slv_box){{(int)(*flag - row), j, k}, {hi, j + 1, k + 1}});
                *flag = find_bit(&it->map, row + hi, true);
            }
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
    int64_t flag = INT64_MIN;
    for (int n = 0; it->map.memory.data && n < flags->grid->layout->own.count; n++) {
        const slv_block *block = &flags->grid->layout->own.items[n];
        const slv_array array = slv_block_of(flags, block);
        const slv_view view = slv_array_view(&array, SLV_HOST);
        search_block(it, block, &view, &flag);
    }
    slv_memory_free(rt, SLV_HOST, &it->map.memory);
}

static void search_levels(void *context)
{
    search *it = context;
    const slv_adapt_desc *desc = &it->hierarchy->desc;
    for (slv_var *flags = desc->flags; flags && flags->finer; flags = slv_finer_with_value(flags))
        if (flags->grid->layout->own.count > 0 &&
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
    slv_memory_free(rt, SLV_HOST, &it.map.memory); /* if the search was cut short */
    if (slv_agree(rt))
        return slv_failure(rt);
    it.found.items = slv_gather_lists(rt, it.found.items, &it.found.count, sizeof(slv_patch_run));
    if (it.found.items)
        slv_work_in(rt, arena, sort_by_level, &it, "for the flagged patches");
    free(it.found.items);
    return slv_agree(rt);
}
