#include "datawarehouse/mesh/coarse_fine.h"

#include "datawarehouse/mesh/family.h"

static const int in_place[3] = {0};

/* Orphans and flux registers lie just outside a block. `other` may be NULL, and so may both. */
static slv_block_list blocks_touching(slv_arena *arena, const slv_layout *layout,
                                      const slv_layout *one, const slv_layout *other)
{
    const slv_layout *const sources[] = {one ? one : other, one ? other : NULL, NULL};
    return slv_blocks_in_reach(arena, layout, sources, (int[3]){1, 1, 1});
}

slv_transfer *slv_restriction(slv_arena *arena, const slv_layout *fine, const slv_layout *coarse,
                              unsigned stagger)
{
    slv_transfer *transfer = slv_transfer_between(arena, coarse->grid, fine->grid);
    const slv_block_list blocks = blocks_touching(arena, fine, coarse, NULL);
    SLV_FOR_EACH (block, blocks) {
        const slv_boxes own = slv_points_of_block(arena, *block, stagger);
        SLV_FOR_EACH (box, own) {
            /* A coarse face or node is under a fine one only if they coincide. */
            slv_box under = slv_cells_over(coarse->grid, fine->grid, *box);
            for (int axis = 0; axis < 3; axis++)
                under.lo[axis] = slv_scale_border(box->lo[axis], -transfer->finer[axis]);
            slv_give_to_owners(arena, transfer, slv_site_of(*block), coarse, stagger, under,
                               in_place);
        }
    }
    return transfer;
}

static void add_to_interface(slv_arena *arena, slv_interface *it, const slv_block *block,
                             const slv_layout *coarse, slv_side side, slv_box gap)
{
    int cell_to_face[3] = {0};
    cell_to_face[side / 2] = side % 2 == 0;
    const slv_box cells = slv_cells_over(coarse->grid, block->layout->grid, gap);
    const slv_box faces = slv_box_shift(cells, cell_to_face);
    const slv_site sums = slv_site_in_buffer(arena, block, faces, &it->points);
    slv_add_pair(arena, it->from_fine, (slv_box_pair){sums, slv_site_of(block), .box = faces});
    slv_boxes open = {0};
    SLV_APPEND(arena, open, faces);
    slv_take_from_owners(arena, it->from_coarse, sums, coarse, 1U << side / 2, &open);
    slv_give_to_owners(arena, it->to_cells[side % 2], sums, coarse, 0, cells, cell_to_face);
}

slv_interface slv_interface_of(slv_arena *arena, const slv_layout *fine, const slv_layout *coarse,
                               int axis)
{
    const slv_grid *grid = coarse->grid;
    slv_interface it = {slv_transfer_between(arena, grid, fine->grid),
                        slv_transfer_between(arena, grid, grid),
                        .to_cells = {slv_transfer_between(arena, grid, grid),
                                     slv_transfer_between(arena, grid, grid)}};
    it.from_fine->crosses_ranks = false;
    const slv_block_list blocks = blocks_touching(arena, fine, coarse, NULL);
    SLV_FOR_EACH (block, blocks) {
        for (slv_side side = (slv_side)(2 * axis); (int)side <= 2 * axis + 1; side++) {
            const slv_boxes gaps = slv_gaps_beside(arena, *block, side);
            SLV_FOR_EACH (gap, gaps)
                add_to_interface(arena, &it, *block, coarse, side, *gap);
        }
    }
    return it;
}

slv_transfer *slv_faces_to_cells(slv_arena *arena, const slv_layout *fine, const slv_layout *target,
                                 slv_side side)
{
    const bool inside = target == fine;
    int inwards[3] = {0};
    int cell_to_face[3] = {0};
    inwards[side / 2] = inside ? side % 2 ? -1 : 1 : 0;
    cell_to_face[side / 2] = (side % 2 == 0) != inside;
    slv_transfer *transfer = inside ? slv_local_transfer(arena, fine->grid)
                                    : slv_transfer_between(arena, target->grid, fine->grid);
    const slv_block_list blocks = blocks_touching(arena, fine, inside ? NULL : target, NULL);
    SLV_FOR_EACH (block, blocks) {
        const slv_boxes gaps = slv_gaps_beside(arena, *block, side);
        SLV_FOR_EACH (gap, gaps)
            slv_give_to_owners(
                arena, transfer, slv_site_of(*block), target, 0,
                slv_cells_over(target->grid, fine->grid, slv_box_shift(*gap, inwards)),
                cell_to_face);
    }
    return transfer;
}

static slv_boxes edge_of(slv_arena *arena, const slv_block *block, unsigned stagger,
                         const slv_stencil *stencil)
{
    int width[3];
    for (int axis = 0; axis < 3; axis++)
        width[axis] = slv_stencil_width(stencil, axis);
    const slv_box around =
        slv_inside_walls(block->layout->grid, stencil->stagger,
                         slv_box_grow(slv_points_around(stagger, block->cells), width));
    slv_boxes lacking = {0};
    slv_boxes_add(arena, &lacking, around);
    const slv_contacts near = slv_blocks_at(arena, block->layout, stencil->stagger, around);
    SLV_FOR_EACH (other, near)
        slv_boxes_remove(
            arena, &lacking,
            slv_seen_through(other, slv_points_around(stencil->stagger, other->block->cells)));

    slv_boxes edge = {0};
    const slv_boxes own = slv_points_of_block(arena, block, stagger);
    SLV_FOR_EACH (gap, lacking)
        SLV_FOR_EACH (box, own)
            slv_boxes_add(arena, &edge, slv_box_intersect(*box, slv_reach_from(stencil, *gap)));
    return edge;
}

slv_transfer *slv_edge_from_coarser(slv_arena *arena, const slv_layout *fine,
                                    const slv_layout *coarse, unsigned stagger,
                                    const slv_stencil *stencil)
{
    slv_transfer *transfer = slv_transfer_between(arena, fine->grid, coarse->grid);
    const slv_block_list blocks = blocks_touching(arena, fine, coarse, NULL);
    SLV_FOR_EACH (block, blocks) {
        const slv_boxes edge = edge_of(arena, *block, stagger, stencil);
        SLV_FOR_EACH (box, edge)
            slv_take_from_coarser(arena, transfer, slv_site_of(*block), coarse, stagger, *box);
    }
    return transfer;
}

slv_refill slv_refill_of(slv_arena *arena, const slv_layout *layout, const slv_layout *old,
                         const slv_layout *coarser, unsigned stagger)
{
    const slv_grid *grid = layout->grid;
    const slv_refill refill = {slv_transfer_between(arena, grid, grid),
                               slv_transfer_between(arena, grid, coarser ? coarser->grid : grid)};
    const slv_block_list blocks = blocks_touching(arena, layout, old, coarser);
    SLV_FOR_EACH (block, blocks) {
        const slv_site site = slv_site_of(*block);
        slv_boxes open = slv_points_of_block(arena, *block, stagger);
        if (old)
            slv_take_from_owners(arena, refill.from_old, site, old, stagger, &open);
        for (int n = 0; coarser && n < open.count; n++)
            slv_take_from_coarser(arena, refill.from_coarser, site, coarser, stagger,
                                  open.items[n]);
    }
    return refill;
}

static slv_site patches_of(const slv_block *block)
{
    return (slv_site){block, &block->patch_placing};
}

static void take_coarser_patch(slv_arena *arena, slv_transfer *transfer, const slv_block *block,
                               const slv_layout *coarser, slv_box patch)
{
    const slv_grid *grid = block->layout->grid;
    const slv_box cells = slv_cells_of(grid, patch);
    const slv_box cell =
        slv_cells_over(coarser->grid, grid, slv_box_at(cells.lo[0], cells.lo[1], cells.lo[2]));
    const slv_box under = slv_patches_under(coarser->grid, cell);
    const slv_contacts owners = slv_blocks_for(arena, coarser, 0, cell, block);
    SLV_FOR_EACH (owner, owners)
        slv_add_pair(
            arena, transfer,
            (slv_box_pair){patches_of(block), patches_of(owner->block), patch,
                           .to_source = {under.lo[0] - patch.lo[0], under.lo[1] - patch.lo[1],
                                         under.lo[2] - patch.lo[2]}});
}

slv_refill slv_refill_of_patches(slv_arena *arena, const slv_layout *layout, const slv_layout *old,
                                 const slv_layout *coarser)
{
    const slv_grid *grid = layout->grid;
    const slv_refill refill = {slv_transfer_between(arena, grid, grid),
                               slv_transfer_between(arena, grid, grid)};
    const slv_block_list blocks = blocks_touching(arena, layout, old, coarser);
    SLV_FOR_EACH (each, blocks) {
        const slv_block *block = *each;
        slv_boxes open = {0};
        SLV_APPEND(arena, open, block->patches);
        const slv_contacts owners =
            old ? slv_blocks_for(arena, old, 0, block->cells, block) : (slv_contacts){0};
        SLV_FOR_EACH (owner, owners) {
            const slv_box common = slv_box_intersect(block->patches, owner->block->patches);
            slv_add_pair(
                arena, refill.from_old,
                (slv_box_pair){patches_of(block), patches_of(owner->block), .box = common});
            slv_boxes_remove(arena, &open, common);
        }
        for (int n = 0; coarser && n < open.count; n++)
            SLV_FOR_BOX (open.items[n], i, j, k)
                take_coarser_patch(arena, refill.from_coarser, block, coarser, slv_box_at(i, j, k));
    }
    return refill;
}
