#include "datawarehouse/mesh/layout.h"

#include "datawarehouse/mesh/directory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A cache line of doubles on the GPU. */
enum {
    LONGEST_LINE = 16
};

/* All centerings get one shape, so that any temporaries of one type can share an array. */
static slv_array array_around(const slv_block *block, slv_type type, int components)
{
    const slv_grid *grid = block->layout->grid;
    const slv_box box = slv_box_grow(
        slv_points_of(grid, slv_stagger_of(grid, SLV_NODE), block->cells), block->layout->ghosts);
    /* Short rows would be mostly padding, and a refined level has few others. */
    const int line = grid->rt->device ? LONGEST_LINE : SLV_LANES;
    return slv_array_padded(type, components, box, block->cells.lo[0],
                            slv_box_length(box, 0) < (grid->depth > 0 ? 16 : 2) * line ? 1 : line);
}

static slv_array shape_of(const slv_block *block, slv_type type, int components, bool per_patch)
{
    return per_patch ? slv_array_packed(type, components, block->patches)
                     : array_around(block, type, components);
}

slv_array slv_array_for(const slv_layout *layout, int array, slv_type type, int components,
                        bool per_patch)
{
    const slv_blocks blocks = layout->in_array[array];
    if (blocks.count == 1)
        return shape_of(blocks.items, type, components, per_patch);
    return slv_array_flat(type, components,
                          (per_patch ? layout->patch_elements : layout->elements)[array]);
}

slv_array slv_block_in(const slv_array *array, const slv_block *block, bool per_patch)
{
    slv_array part = *array;
    if (block->layout->in_array[block->array].count == 1)
        return part;
    const slv_array shape = shape_of(block, array->type, array->components, per_patch);
    part.box = shape.box;
    part.origin = (per_patch ? block->patch_placing : block->placing).origin;
    part.strides.row = shape.strides.row;
    part.strides.plane = shape.strides.plane;
    return part;
}

slv_placing slv_pack_box(slv_box box, int64_t *used)
{
    const int64_t row = slv_box_length(box, 0);
    const int64_t plane = row * slv_box_length(box, 1);
    const slv_placing placing = {
        .origin = *used - box.lo[0] - box.lo[1] * row - box.lo[2] * plane, row, plane};
    *used += slv_box_volume(box);
    return placing;
}

static void place_own_blocks(slv_layout *layout)
{
    SLV_FOR_EACH (block, layout->own) {
        block->index = (int)(block - layout->own.items);
        if (block->index == 0 || layout->grid->depth == 0)
            layout->in_array[layout->array_count++].items = block;
        assert(layout->array_count <= SLV_MAX_ARRAYS);
        block->array = layout->array_count - 1;
        layout->in_array[block->array].count++;

        int64_t *used = &layout->elements[block->array];
        const slv_array shape = array_around(block, SLV_DOUBLE, 1);
        const slv_strides strides = slv_strides_on(layout->grid, shape.strides);
        block->placing = (slv_placing){.origin = *used + shape.origin, strides.row, strides.plane};
        *used += (int64_t)(shape.bytes / sizeof(double));
        *used += (int64_t)slv_padding((uintptr_t)*used, LONGEST_LINE);
        block->patch_placing = slv_pack_box(block->patches, &layout->patch_elements[block->array]);
    }
}

static void add_block(slv_arena *arena, slv_blocks *blocks, slv_block block)
{
    if (slv_box_empty(block.patches))
        return;
    block.cells = slv_cells_of(block.layout->grid, block.patches);
    SLV_APPEND(arena, *blocks, block);
}

/* The devices divide a share into whole planes of patches. */
static slv_blocks blocks_of_share(slv_arena *arena, const slv_layout *layout, slv_share share)
{
    int axis = 2;
    while (axis > 0 && slv_box_length(share.patches, axis) < 2)
        axis--;
    slv_block on_gpu = {layout, share.patches, .rank = share.rank, .number = 2 * share.number,
                        .space = SLV_GPU};
    slv_block on_cpu = {layout, share.patches, .rank = share.rank, .number = 2 * share.number + 1,
                        .space = SLV_HOST};
    on_gpu.patches.lo[axis] += (int)lround(layout->cpu_part * slv_box_length(share.patches, axis));
    on_cpu.patches.hi[axis] = on_gpu.patches.lo[axis];
    slv_blocks blocks = {0};
    add_block(arena, &blocks, on_gpu);
    add_block(arena, &blocks, on_cpu);
    return blocks;
}

static slv_layout wished_for(const slv_grid *grid)
{
    const slv_wishes *wishes = &grid->wishes;
    const double cpu_part = grid->rt->device ? wishes->cpu_part : 1;
    slv_layout layout = {.grid = grid, .cpu_part = wishes->undivided ? round(cpu_part) : cpu_part};
    for (int axis = 0; axis < 3; axis++)
        layout.ghosts[axis] = slv_max(wishes->ghosts[axis], wishes->deep_ghosts[axis]);
    return layout;
}

bool slv_layout_is_as_wished(const slv_layout *layout)
{
    const slv_layout wished = wished_for(layout->grid);
    return wished.cpu_part == layout->cpu_part &&
           memcmp(wished.ghosts, layout->ghosts, sizeof wished.ghosts) == 0;
}

bool slv_same_arrays(const slv_layout *one, const slv_layout *other)
{
    bool same = one->own.count == other->own.count &&
                memcmp(one->ghosts, other->ghosts, sizeof one->ghosts) == 0;
    for (int n = 0; same && n < one->own.count; n++)
        same = one->own.items[n].space == other->own.items[n].space &&
               memcmp(&one->own.items[n].cells, &other->own.items[n].cells, sizeof(slv_box)) == 0;
    return same;
}

typedef struct making {
    slv_layout *layout;
    slv_patch_set patches;
    slv_dealt_patches costs;
} making;

static void divide_grid(void *context)
{
    slv_layout *layout = ((making *)context)->layout;
    slv_division *division = &layout->division;
    const int rank = layout->grid->rt->rank;
    const int leaves = slv_leaves_of(*division);
    if (division->cuts)
        division->cuts = memcpy(SLV_NEW(&layout->arena, slv_cut, leaves), division->cuts,
                                (size_t)(leaves - 1) * sizeof(slv_cut));
    const slv_shares shares =
        slv_is_paired(*division)
            ? slv_shares_in(&layout->arena, layout->grid, *division, slv_all_patches(layout->grid))
            : (slv_shares){&(slv_share){rank, slv_share_in(layout->grid, *division, rank), rank},
                           1};
    SLV_FOR_EACH (share, shares) {
        if (share->rank != rank)
            continue;
        *(slv_box_empty(layout->share) ? &layout->share : &layout->second_share) = share->patches;
        const slv_blocks blocks = blocks_of_share(&layout->arena, layout, *share);
        SLV_FOR_EACH (block, blocks)
            SLV_APPEND(&layout->arena, layout->own, *block);
    }
    place_own_blocks(layout);
}

static void deal_patches(void *context)
{
    const making *it = context;
    slv_layout *layout = it->layout;
    layout->patches.items = SLV_NEW_UNSET(&layout->arena, slv_patch_run, it->patches.count);
    SLV_FOR_EACH (run, it->patches) {
        layout->patches.items[layout->patches.count++] = *run;
        layout->cell_count += slv_box_volume(slv_cells_of(layout->grid, slv_box_of_run(*run)));
    }
    slv_begin_directory(layout, it->costs);
    place_own_blocks(layout);
}

static slv_layout *make(slv_layout blank, void (*work)(void *context), making it)
{
    const slv_grid *grid = blank.grid;
    if (!(it.layout = slv_calloc(grid->rt, 1, sizeof *it.layout)))
        return NULL;
    *it.layout = blank;
    if (!slv_work_in(grid->rt, &it.layout->arena, work, &it, "for the patches of level %d",
                     grid->depth))
        return it.layout;
    slv_layout_free(it.layout);
    return NULL;
}

slv_layout *slv_layout_of_grid(const slv_grid *grid, slv_division division)
{
    assert(grid->depth == 0);
    slv_layout blank = wished_for(grid);
    blank.division = division;
    blank.cell_count = grid->info.cell_count;
    return make(blank, divide_grid, (making){0});
}

slv_layout *slv_layout_of_patches(const slv_grid *grid, const int ghosts[3], slv_patch_set patches,
                                  slv_dealt_patches costs)
{
    assert(grid->depth > 0);
    return make((slv_layout){.grid = grid, .ghosts = {ghosts[0], ghosts[1], ghosts[2]}},
                deal_patches, (making){.patches = patches, .costs = costs});
}

void slv_layout_free(slv_layout *layout)
{
    if (!layout || layout->borrowers-- > 0)
        return;
    slv_arena_free(&layout->arena);
    free(layout);
}

/* A search for the blocks that hold some patches. */
typedef struct search {
    slv_arena *arena;
    const slv_layout *layout;
    slv_box patches;
    int shift[3];
    slv_contacts found;
} search;

static void search_among(search *it, slv_blocks blocks, slv_box within)
{
    SLV_FOR_EACH (block, blocks)
        if (slv_box_overlaps(block->patches, it->patches) &&
            slv_box_contains(within, block->patches))
            SLV_APPEND(it->arena, it->found,
                       (slv_contact){block, {it->shift[0], it->shift[1], it->shift[2]}});
}

static void search_shares(search *it)
{
    const slv_layout *layout = it->layout;
    const slv_shares shares = slv_shares_in(it->arena, layout->grid, layout->division, it->patches);
    SLV_FOR_EACH (share, shares)
        search_among(it,
                     share->rank == layout->grid->rt->rank
                         ? layout->own
                         : blocks_of_share(it->arena, layout, *share),
                     share->patches);
}

slv_contacts slv_blocks_for(slv_arena *arena, const slv_layout *layout, unsigned stagger,
                            slv_box points, const slv_block *reader)
{
    search it = {arena, .layout = layout};
    if (slv_box_empty(points))
        return it.found;
    for (int axis = 0; axis < 3; axis++)
        points.lo[axis] -= slv_staggered(stagger, axis);
    const int *period = layout->grid->info.cells;
    const slv_box images = slv_images_under(layout->grid, points);
    SLV_FOR_BOX (images, x, y, z) {
        it.patches = slv_patches_in_image(layout->grid, points, x, y, z);
        it.shift[0] = -x * period[0];
        it.shift[1] = -y * period[1];
        it.shift[2] = -z * period[2];
        if (layout->grid->depth > 0)
            slv_search_directory(arena, layout, it.patches, it.shift, &it.found);
        else if (layout->grid->rt->ranks == 1 || (reader && !slv_is_own(reader)))
            search_among(&it, layout->own, SLV_ALL_INDICES);
        else
            search_shares(&it);
    }
    return it.found;
}

slv_contacts slv_blocks_at(slv_arena *arena, const slv_layout *layout, unsigned stagger,
                           slv_box points)
{
    return slv_blocks_for(arena, layout, stagger, points, NULL);
}
