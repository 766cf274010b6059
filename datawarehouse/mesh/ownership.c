#include "datawarehouse/mesh/ownership.h"

#include "datawarehouse/mesh/family.h"

slv_boxes slv_orphans_of(slv_arena *arena, const slv_block *block, unsigned stagger)
{
    slv_boxes orphans = {0};
    for (unsigned claim = 1; block->layout->grid->depth > 0 && claim <= stagger; claim++) {
        const slv_box claimed = slv_claim_of(block, stagger, claim);
        const slv_contacts others = slv_blocks_at(arena, block->layout, stagger, claimed);
        slv_boxes left = {0};
        slv_boxes_add(arena, &left, claimed);
        for (unsigned earlier = 0; earlier < claim; earlier++)
            SLV_FOR_EACH (other, others)
                slv_boxes_remove(
                    arena, &left,
                    slv_seen_through(other, slv_claim_of(other->block, stagger, earlier)));
        SLV_FOR_EACH (box, left)
            SLV_APPEND(arena, orphans, *box);
    }
    return orphans;
}

slv_boxes slv_points_of_block(slv_arena *arena, const slv_block *block, unsigned stagger)
{
    slv_boxes points = slv_orphans_of(arena, block, stagger);
    SLV_APPEND(arena, points, slv_claim_of(block, stagger, 0));
    return points;
}

slv_boxes slv_gaps_beside(slv_arena *arena, const slv_block *block, slv_side side)
{
    slv_boxes gaps = {0};
    const slv_box beside =
        slv_inside_walls(block->layout->grid, 0, slv_box_beside(block->cells, side));
    slv_boxes_add(arena, &gaps, beside);
    const slv_contacts neighbours = slv_blocks_at(arena, block->layout, 0, beside);
    SLV_FOR_EACH (other, neighbours)
        slv_boxes_remove(arena, &gaps, slv_seen_through(other, other->block->cells));
    return gaps;
}

slv_cover slv_cover_of(slv_arena *arena, const slv_grid *grid, const slv_layout *finer,
                       unsigned stagger, slv_box points)
{
    slv_cover cover = {0};
    slv_boxes_add(arena, &cover.bare, points);
    if (!finer)
        return cover;
    const slv_contacts over = slv_blocks_at(
        arena, finer, 0, slv_cells_over(finer->grid, grid, slv_cells_under(grid, points)));
    SLV_FOR_EACH (fine, over) {
        const slv_box cells = slv_cells_over(grid, finer->grid, fine->block->cells);
        const slv_box covered = slv_box_intersect(points, slv_points_of(grid, stagger, cells));
        if (slv_box_empty(covered))
            continue;
        slv_boxes_remove(arena, &cover.bare, covered);
        SLV_APPEND(arena, cover.covered, covered);
    }
    return cover;
}
