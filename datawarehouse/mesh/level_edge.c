#include "datawarehouse/mesh/level_edge.h"

#include "datawarehouse/mesh/family.h"

/* The time to cut holes in a box grows with the square of their number. */
enum {
    MOST_HOLES = 32
};

typedef struct splitter {
    slv_arena *arena;
    const slv_grid *grid;
    const slv_layout *finer;
    unsigned stagger;
    slv_cover cover;
} splitter;

static void cut_holes(splitter *it, slv_box points, slv_contacts over)
{
    slv_boxes bare = slv_one_box(it->arena, points);
    SLV_FOR_EACH (fine, over) {
        const slv_box hole = slv_points_around(
            it->stagger,
            slv_cells_over(it->grid, it->finer->grid, slv_seen_through(fine, fine->block->cells)));
        for (int n = bare.count - 1; n >= 0; n--) {
            if (!slv_box_overlaps(bare.items[n], hole))
                continue;
            SLV_APPEND(it->arena, it->cover.covered, slv_box_intersect(bare.items[n], hole));
            slv_boxes_cut(it->arena, &bare, n, &hole);
        }
    }
    SLV_FOR_EACH (box, bare)
        SLV_APPEND(it->arena, it->cover.bare, *box);
}

static void split(splitter *it, slv_box points)
{
    const slv_contacts over = slv_blocks_at(it->arena, it->finer, it->stagger,
                                            slv_cells_over(it->finer->grid, it->grid, points));
    int axis = 2;
    for (int other = 1; other >= 0; other--)
        axis = slv_box_length(points, other) > slv_box_length(points, axis) ? other : axis;
    if (over.count <= MOST_HOLES || slv_box_length(points, axis) < 2) {
        cut_holes(it, points, over);
        return;
    }
    split(it, slv_box_slice(points, axis, 0, 2));
    split(it, slv_box_slice(points, axis, 1, 2));
}

slv_cover slv_split_by_finer(slv_arena *arena, const slv_grid *grid, const slv_layout *finer,
                             unsigned stagger, slv_box points)
{
    if (!finer)
        return (slv_cover){.bare = slv_one_box(arena, points)};
    splitter it = {arena, grid, finer, .stagger = stagger};
    split(&it, points);
    return it.cover;
}

typedef struct spiller {
    slv_arena *arena;
    const slv_grid *fine;
    const slv_layout *coarse;
    unsigned stagger;
    const slv_stencil *stencil;
    int margin[3]; /* beyond a block's cells, in which it may keep some */
    slv_spill spill;
} spiller;

static slv_box reach_of(const spiller *it, const slv_block *block)
{
    return slv_inside_walls(it->fine, it->stagger,
                            slv_stencil_bounds(it->fine, it->stencil, block->cells));
}

static slv_box coarsened(const spiller *it, slv_box points)
{
    return slv_cells_over(it->coarse->grid, it->fine, points);
}

/* A block may meet its own images across periodic walls. */
static bool comes_before(const slv_contact *other, const slv_block *block)
{
    if (other->block->number != block->number)
        return other->block->number < block->number;
    const int *shift = other->shift;
    return (shift[2] ? shift[2] : shift[1] ? shift[1] : shift[0]) < 0;
}

static void keep_cells(spiller *it, const slv_block *block, slv_contacts near, slv_box cells)
{
    const slv_box points = slv_cells_over(it->fine, it->coarse->grid, cells);
    const slv_site kept = slv_site_in_buffer(it->arena, block, points, &it->spill.points);
    slv_add_pair(it->arena, it->spill.all, (slv_box_pair){kept, kept, .box = points});
    SLV_FOR_EACH (other, near) {
        const int *shift = other->shift;
        const slv_box reach = slv_seen_through(other, reach_of(it, other->block));
        slv_add_pair(it->arena, it->spill.from_ghosts,
                     (slv_box_pair){kept, slv_site_of(other->block),
                                    slv_box_intersect(points, reach),
                                    .to_source = {shift[0], shift[1], shift[2]}});
    }
    slv_give_to_owners(it->arena, it->spill.to_coarser, kept, it->coarse, it->stagger, cells,
                       (int[3]){0});
}

static void spill_from(spiller *it, const slv_block *block)
{
    const slv_box around = slv_box_grow(slv_box_grow(block->cells, it->margin), it->margin);
    const slv_contacts near = slv_blocks_at(it->arena, block->layout, 0, around);
    slv_boxes cells = slv_one_box(it->arena, coarsened(it, reach_of(it, block)));
    SLV_FOR_EACH (other, near) {
        slv_box taken = slv_claim_of(other->block, it->stagger, 0);
        if (comes_before(other, block))
            taken = slv_box_around(taken, reach_of(it, other->block));
        slv_boxes_remove(it->arena, &cells, coarsened(it, slv_seen_through(other, taken)));
    }
    SLV_FOR_EACH (box, cells)
        keep_cells(it, block, near, *box);
}

slv_spill slv_spill_of(slv_arena *arena, const slv_layout *fine, const slv_layout *coarse,
                       unsigned stagger, const slv_stencil *stencil)
{
    const slv_grid *grid = fine->grid;
    spiller it = {arena,
                  grid,
                  coarse,
                  stagger,
                  stencil,
                  .spill = {slv_local_transfer(arena, grid),
                            slv_transfer_between(arena, grid, grid),
                            .to_coarser = slv_transfer_between(arena, coarse->grid, grid)}};
    int reach[3] = {0};
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        const int finer = slv_finer_by(grid, coarse->grid, axis);
        const int width = slv_stencil_width(stencil, axis) + slv_staggered(stencil->stagger, axis);
        it.margin[axis] = slv_scale_border(width, -finer) << finer;
        reach[axis] = 2 * it.margin[axis];
    }
    const slv_block_list blocks =
        slv_blocks_in_reach(arena, fine, (const slv_layout *[]){fine, coarse, NULL}, reach);
    SLV_FOR_EACH (block, blocks)
        spill_from(&it, *block);
    return it.spill;
}

static slv_block_list blocks_over(slv_arena *arena, const slv_layout *fine,
                                  const slv_layout *coarse)
{
    return slv_blocks_in_reach(arena, fine, (const slv_layout *[]){coarse, NULL},
                               (int[3]){1, 1, 1});
}

slv_transfer *slv_points_from_coarser(slv_arena *arena, const slv_layout *fine,
                                      const slv_layout *coarse, unsigned stagger, unsigned walls)
{
    slv_transfer *transfer = slv_transfer_between(arena, fine->grid, coarse->grid);
    slv_box wanted = fine->grid->all_cells;
    for (int axis = 0; axis < 3; axis++)
        if (slv_staggered(walls, axis))
            wanted.lo[axis] = wanted.hi[axis]++;
    const slv_block_list blocks = blocks_over(arena, fine, coarse);
    SLV_FOR_EACH (block, blocks) {
        const slv_box points = slv_box_intersect(wanted, slv_claim_of(*block, stagger, 0));
        if (!slv_box_empty(points))
            slv_take_from_coarser(arena, transfer, slv_site_of(*block), coarse, stagger, points);
    }
    return transfer;
}

slv_transfer *slv_orphans_from_coarser(slv_arena *arena, const slv_layout *fine,
                                       const slv_layout *coarse, unsigned stagger)
{
    slv_transfer *transfer = slv_transfer_between(arena, fine->grid, coarse->grid);
    const slv_block_list blocks = blocks_over(arena, fine, coarse);
    SLV_FOR_EACH (block, blocks) {
        const slv_boxes orphans = slv_orphans_of(arena, *block, stagger);
        SLV_FOR_EACH (box, orphans)
            slv_take_from_coarser(arena, transfer, slv_site_of(*block), coarse, stagger, *box);
    }
    return transfer;
}
