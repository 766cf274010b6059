#include "datawarehouse/mesh/halo.h"

#include "datawarehouse/mesh/family.h"

#include <string.h>

enum {
    REMEMBERED_SHAPES = 61
};

/* The ghosts of a block whose first cell is at the origin. */
typedef struct shape {
    slv_box cells, points;
    slv_boxes ghosts;
} shape;

/* A refined level has many blocks of each shape, and their ghosts differ only by a shift. */
static slv_boxes ghosts_of(slv_arena *arena, const slv_halo_desc *desc, shape *shapes,
                           slv_box cells)
{
    const slv_grid *grid = desc->layout->grid;
    if (grid->depth == 0)
        return slv_ghosts_of(arena, grid, desc->stagger, desc->stencils, cells);
    const int back[3] = {-cells.lo[0], -cells.lo[1], -cells.lo[2]};
    const shape wanted = {slv_box_shift(cells, back),
                          .points = slv_box_shift(slv_points_of(grid, desc->stagger, cells), back)};
    const int *size = wanted.points.hi;
    shape *known = &shapes[(size[0] + 7U * size[1] + 23U * size[2]) % REMEMBERED_SHAPES];
    if (memcmp(known, &wanted, offsetof(shape, ghosts)) != 0) {
        *known = wanted;
        known->ghosts = slv_ghosts_of(arena, grid, desc->stagger, desc->stencils, cells);
        SLV_FOR_EACH (box, known->ghosts)
            *box = slv_box_shift(*box, back);
    }
    slv_boxes ghosts = {0};
    SLV_FOR_EACH (box, known->ghosts)
        SLV_APPEND(arena, ghosts, slv_box_shift(*box, cells.lo));
    return ghosts;
}

/* Returns the ghosts that have no owner. */
static slv_boxes fill_site(slv_arena *arena, slv_halo *halo, const slv_halo_desc *desc,
                           slv_site site, slv_boxes ghosts)
{
    slv_boxes open = {0};
    bool at_wall = false;
    SLV_FOR_EACH (box, ghosts) {
        const slv_box inside = slv_inside_walls(desc->layout->grid, desc->stagger, *box);
        at_wall = at_wall || !slv_box_contains(inside, *box);
        if (!slv_box_empty(inside))
            SLV_APPEND(arena, open, inside);
    }
    if (at_wall && slv_is_own(site.block))
        SLV_APPEND(arena, halo->at_walls, (slv_ghosts_at_wall){site, ghosts});
    slv_take_from_owners(arena, halo->from_owners, site, desc->layout, desc->stagger, &open);
    return open;
}

static void add_border(slv_arena *arena, slv_halo *halo, const slv_halo_desc *desc,
                       const slv_block *block, slv_box box)
{
    const slv_site kept = slv_site_in_buffer(arena, block, box, &halo->border_points);
    slv_take_from_coarser(arena, halo->to_border, kept, desc->coarser, desc->stagger, box);
    slv_add_pair(arena, halo->from_border, (slv_box_pair){slv_site_of(block), kept, .box = box});
}

slv_halo slv_halo_of(slv_arena *arena, const slv_halo_desc *desc)
{
    const slv_grid *grid = desc->layout->grid;
    slv_halo halo = {.from_owners = slv_transfer_between(arena, grid, grid)};
    if (desc->coarser) {
        halo.to_border = slv_transfer_between(arena, grid, desc->coarser->grid);
        halo.from_border = slv_local_transfer(arena, grid);
    }
    /* Orphans lie a point further out, both those that read and those that are read. */
    int reach[3];
    for (int axis = 0; axis < 3; axis++)
        reach[axis] = slv_width_of_stencils(desc->stencils, axis) + (grid->depth > 0);
    const slv_block_list blocks = slv_blocks_in_reach(
        arena, desc->layout, (const slv_layout *[]){desc->layout, desc->coarser, NULL}, reach);
    shape shapes[REMEMBERED_SHAPES] = {0};
    SLV_FOR_EACH (block, blocks) {
        slv_boxes ghosts = ghosts_of(arena, desc, shapes, (*block)->cells);
        SLV_FOR_EACH (box, desc->unwanted)
            slv_boxes_remove(arena, &ghosts, *box);
        const slv_boxes border = fill_site(arena, &halo, desc, slv_site_of(*block), ghosts);
        for (int n = 0; desc->coarser && n < border.count; n++)
            add_border(arena, &halo, desc, *block, border.items[n]);
    }
    return halo;
}

slv_halo slv_halo_of_windows(slv_arena *arena, const slv_halo_desc *desc, const slv_layout *reader,
                             const slv_site *windows)
{
    const slv_grid *grid = desc->layout->grid;
    slv_halo halo = {.from_owners = slv_transfer_between(arena, grid, grid)};
    /* Mirror images, and the points on a high wall, lie up to a coarse cell further out. */
    int reach[3];
    for (int axis = 0; axis < 3; axis++)
        reach[axis] = slv_width_of_stencils(desc->stencils, axis) +
                      (1 << slv_max(slv_finer_by(grid, reader->grid, axis), 0));
    const slv_block_list blocks =
        slv_blocks_in_reach(arena, reader, (const slv_layout *[]){desc->layout, NULL}, reach);
    SLV_FOR_EACH (each, blocks) {
        const slv_block *block = *each;
        slv_boxes window = {0};
        slv_boxes_add(
            arena, &window,
            slv_window_of(grid, desc->stagger, reader->grid, desc->stencils, block->cells));
        fill_site(arena, &halo, desc,
                  slv_is_own(block) ? windows[block->index] : (slv_site){.block = block}, window);
    }
    return halo;
}
