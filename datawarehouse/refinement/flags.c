#include "datawarehouse/refinement/flags.h"

#include "datawarehouse/mesh/family.h"
#include "runtime/comm/gather.h"
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    RECENT_ROWS = 1024,
    CELLS_AT_ONCE = 56 /* whose flags one load is sure to have */
};

/* Neighbouring rows of cells ask for the same patches, which need not be listed again. */
typedef struct run_list {
    slv_patch_set runs; /* each one's holder is its level */
    int recent[RECENT_ROWS];
} run_list;

typedef struct search {
    const slv_hierarchy *hierarchy;
    int64_t step;
    slv_arena *arena;
    run_list found;
    slv_patch_set *patches;

    /* Of the level that is being searched. */
    int buffer[3];
    slv_memory map;   /* a bit for each element of its flags, ghosts and padding included */
    run_list of_slab; /* in plane 0, for some layers that all ask for the same planes of patches */
} search;

static void add_run(slv_arena *arena, run_list *to, slv_patch_run run)
{
    int *recent = &to->recent[((unsigned)run.j + 97 * (unsigned)run.k) % RECENT_ROWS];
    slv_patch_run *last = *recent < to->runs.count ? &to->runs.items[*recent] : NULL;
    if (last && last->holder == run.holder && last->j == run.j && last->k == run.k &&
        run.lo <= last->hi && last->lo <= run.hi) {
        last->lo = slv_min(last->lo, run.lo);
        last->hi = slv_max(last->hi, run.hi);
        return;
    }
    *recent = to->runs.count;
    SLV_APPEND(arena, to->runs, run);
}

/* The next level's cells over some of this one's and their buffer. */
static slv_box cells_wanted(const search *it, const slv_grid *grid, slv_box cells)
{
    return slv_cells_over(it->hierarchy->grids[grid->depth + 1], grid,
                          slv_box_grow(cells, it->buffer));
}

static void add_flagged(search *it, const slv_grid *grid, slv_box cells)
{
    const slv_grid *finer = it->hierarchy->grids[grid->depth + 1];
    cells = cells_wanted(it, grid, cells);
    cells.lo[2] = 0;
    cells.hi[2] = 1;
    const slv_box images = slv_images_under(finer, cells);
    SLV_FOR_BOX (images, x, y, z) {
        const slv_box patches = slv_patches_in_image(finer, cells, x, y, z);
        for (int j = patches.lo[1]; j < patches.hi[1]; j++)
            add_run(it->arena, &it->of_slab,
                    (slv_patch_run){patches.lo[0], patches.hi[0], j, 0, finer->depth});
    }
}

static void end_slab(search *it, const slv_grid *grid, slv_box slab)
{
    const slv_grid *finer = it->hierarchy->grids[grid->depth + 1];
    slab = cells_wanted(it, grid, slab);
    const slv_box column = {{0, 0, slab.lo[2]}, {1, 1, slab.hi[2]}};
    const slv_box images = slv_images_under(finer, column);
    SLV_FOR_BOX (images, x, y, z) {
        const slv_box planes = slv_patches_in_image(finer, column, x, y, z);
        for (int k = planes.lo[2]; k < planes.hi[2]; k++)
            SLV_FOR_EACH (run, it->of_slab.runs)
                add_run(it->arena, &it->found,
                        (slv_patch_run){run->lo, run->hi, run->j, k, run->holder});
    }
    it->of_slab.runs.count = 0;
}

/* It is made where the flags are, so that the GPU sends a 32nd of them. No data is a recorded
 * failure. */
static slv_memory bitmap_of(slv_runtime *rt, const slv_array *flags)
{
    const int64_t elements = (int64_t)(flags->bytes / sizeof(int));
    const int64_t words = (elements + 31) / 32;
    slv_memory map = slv_memory_unset(rt, (size_t)(words + 2) * sizeof(uint32_t));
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

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the map is read across its words");

/* Those of the box's first cells along x, each set if it is in any of its rows. */
static uint64_t flags_in(const char *map, const slv_view *view, slv_box cells)
{
    uint64_t any = 0;
    for (int k = cells.lo[2]; k < cells.hi[2]; k++) {
        int64_t at = slv_offset(view, cells.lo[0], cells.lo[1], k);
        for (int j = cells.lo[1]; j < cells.hi[1]; j++, at += view->strides.row) {
            uint64_t bits;
            memcpy(&bits, map + (at >> 3), sizeof bits);
            any |= bits >> (at & 7);
        }
    }
    return any & UINT64_MAX >> (64 - slv_min(slv_box_length(cells, 0), CELLS_AT_ONCE));
}

/* The rows all ask for the same rows of patches. Flags whose buffers meet make one run. */
static void search_rows(search *it, const slv_grid *grid, const slv_view *view, slv_box rows)
{
    slv_box run = rows;
    run.hi[0] = run.lo[0];
    for (; rows.lo[0] < rows.hi[0]; rows.lo[0] += CELLS_AT_ONCE) {
        for (uint64_t bits = flags_in(it->map.data, view, rows); bits;) {
            const int first = rows.lo[0] + __builtin_ctzll(bits);
            const uint64_t carried = bits + (bits & -bits);
            const bool is_open = run.hi[0] > run.lo[0];
            const bool joins = is_open && first - run.hi[0] <= 2 * it->buffer[0];
            if (is_open && !joins)
                add_flagged(it, grid, run);
            run.lo[0] = joins ? run.lo[0] : first;
            run.hi[0] = rows.lo[0] + __builtin_ctzll(carried);
            bits &= carried;
        }
    }
    if (run.hi[0] > run.lo[0])
        add_flagged(it, grid, run);
}

/* How many layers from this one on have buffers that begin in one patch, and end in one. Across a
 * periodic wall each counts alone, since the last patch may be short. */
static int layers_alike(const search *it, const slv_grid *grid, int axis, int layer)
{
    const slv_grid *next = it->hierarchy->grids[grid->depth + 1];
    const int patch = next->patch_cells[axis] >> (next->fineness[axis] - grid->fineness[axis]);
    const int first = layer - it->buffer[axis];
    const int last = layer + it->buffer[axis];
    const int left = grid->info.periodic[axis] ? grid->info.cells[axis] - last : INT_MAX;
    if (patch == 0 || (first < 0 && grid->info.periodic[axis]) || left <= 0)
        return 1;
    return slv_min(patch - slv_max(slv_max(first, 0) % patch, last % patch), left);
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
        end_slab(it, grid, slab);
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
    SLV_FOR_EACH (run, it->found.runs)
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
    slv_patch_set *found = &it.found.runs;
    found->items = slv_gather_lists(rt, found->items, &found->count, sizeof(slv_patch_run));
    if (found->items)
        slv_work_in(rt, arena, sort_by_level, &it, "for the flagged patches");
    free(found->items);
    return slv_agree(rt);
}
