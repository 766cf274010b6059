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

/* A coarse face, edge or node is under a fine one only if they coincide. */
static slv_box points_under(const slv_grid *coarse, const slv_grid *fine, slv_box points)
{
    slv_box under = slv_cells_over(coarse, fine, points);
    for (int axis = 0; axis < 3; axis++)
        under.lo[axis] = slv_scale_border(points.lo[axis], slv_finer_by(coarse, fine, axis));
    return under;
}

slv_transfer *slv_restriction(slv_arena *arena, const slv_layout *fine, const slv_layout *coarse,
                              unsigned stagger)
{
    slv_transfer *transfer = slv_transfer_between(arena, coarse->grid, fine->grid);
    const slv_block_list blocks = blocks_touching(arena, fine, coarse, NULL);
    SLV_FOR_EACH (block, blocks) {
        const slv_boxes own = slv_points_of_block(arena, *block, stagger);
        SLV_FOR_EACH (box, own)
            slv_give_to_owners(arena, transfer, slv_site_of(*block), coarse, stagger,
                               points_under(coarse->grid, fine->grid, *box), in_place);
    }
    return transfer;
}

/* One side of a fine block, while an interface is planned. */
typedef struct block_side {
    slv_arena *arena;
    slv_interface *interface;
    const slv_layout *coarse;
    unsigned stagger;
    int depth;
    const slv_block *block;
    slv_side side;
} block_side;

static slv_box moved_along(slv_box box, int axis, int by)
{
    box.lo[axis] += by;
    box.hi[axis] += by;
    return box;
}

/* The same storage, in which index i is what i + by was. */
static slv_site site_moved_along(slv_arena *arena, slv_site site, int axis, int by)
{
    slv_placing *placing = SLV_NEW(arena, slv_placing, 1);
    *placing = *site.placing;
    placing->origin += by * (axis == 0 ? 1 : axis == 1 ? placing->row : placing->plane);
    return (slv_site){site.block, placing};
}

typedef struct counted_box {
    slv_box box;
    int count;
} counted_box;

typedef SLV_LIST(counted_box) counted_boxes;

static void count_within(slv_arena *arena, counted_boxes *all, slv_box region)
{
    for (int n = all->count - 1; n >= 0; n--) {
        const counted_box whole = all->items[n];
        if (!slv_box_overlaps(whole.box, region))
            continue;
        slv_box rest[6];
        const int parts = slv_box_subtract(whole.box, region, rest);
        all->items[n] = (counted_box){slv_box_intersect(whole.box, region), whole.count + 1};
        for (int part = 0; part < parts; part++)
            SLV_APPEND(arena, *all, (counted_box){rest[part], whole.count});
    }
}

/* The side of a box that some cells outside it share faces with, or else SLV_EVERY_WALL. */
static slv_side side_facing(slv_box box, slv_box cells)
{
    int apart = 0;
    int side = 0;
    for (int axis = 0; axis < 3; axis++) {
        const bool below = cells.hi[axis] <= box.lo[axis];
        const bool above = cells.lo[axis] >= box.hi[axis];
        apart += below || above;
        side += below || above ? 2 * axis + above : 0;
    }
    return apart == 1 ? (slv_side)side : SLV_EVERY_WALL;
}

/* Splits some coarse cells on the block's side by how many of their neighbours are covered. */
static counted_boxes count_faces(const block_side *it, slv_box cells)
{
    const slv_grid *fine = it->block->layout->grid;
    const slv_grid *coarse = it->coarse->grid;
    counted_boxes all = {0};
    SLV_APPEND(it->arena, all, (counted_box){cells, 1});
    const slv_box around = slv_box_grow(slv_cells_over(fine, coarse, cells), (int[3]){1, 1, 1});
    const slv_contacts near =
        slv_blocks_at(it->arena, it->block->layout, 0, slv_inside_walls(fine, 0, around));
    SLV_FOR_EACH (other, near) {
        const slv_box covered =
            slv_cells_over(coarse, fine, slv_seen_through(other, other->block->cells));
        const slv_side side = side_facing(covered, cells);
        if (side != SLV_EVERY_WALL && side != it->side)
            count_within(it->arena, &all, slv_box_beside(covered, side));
    }
    return all;
}

static void plan_limits(const block_side *it, slv_site sums, slv_box cells)
{
    slv_arena *arena = it->arena;
    const int axis = (int)it->side / 2;
    const bool high = it->side % 2;
    const slv_site from = site_moved_along(arena, sums, axis, high);
    const counted_boxes all = count_faces(it, cells);
    SLV_FOR_EACH (each, all) {
        slv_box inside = slv_cells_over(it->block->layout->grid, it->coarse->grid, each->box);
        inside.lo[axis] = high ? it->block->cells.hi[axis] - it->depth : it->block->cells.lo[axis];
        inside.hi[axis] = inside.lo[axis] + it->depth;
        slv_add_pair(arena, it->interface->to_inside[high],
                     (slv_box_pair){slv_site_of(it->block), from, inside, .scale = each->count});
    }
}

/* `fluxes` are fine points that the block owns. */
static void add_to_interface(const block_side *it, slv_box fluxes)
{
    slv_arena *arena = it->arena;
    slv_interface *made = it->interface;
    const int axis = (int)it->side / 2;
    fluxes = points_under(it->coarse->grid, it->block->layout->grid, fluxes);
    if (slv_box_empty(fluxes))
        return;
    const slv_site sums = slv_site_in_buffer(arena, it->block, fluxes, &made->points);
    slv_add_pair(arena, made->from_fine,
                 (slv_box_pair){sums, slv_site_of(it->block), .box = fluxes});
    slv_boxes open = slv_one_box(arena, fluxes);
    slv_take_from_owners(arena, made->from_coarse, sums, it->coarse, it->stagger | 1U << axis,
                         &open);
    int to_flux[3] = {0};
    to_flux[axis] = it->side % 2 == 0;
    const slv_box outside = moved_along(fluxes, axis, -to_flux[axis]);
    slv_give_to_owners(arena, made->to_outside[it->side % 2], sums, it->coarse, it->stagger,
                       outside, to_flux);
    if (it->stagger == 0 && slv_is_own(it->block))
        plan_limits(it, sums, outside);
}

/* An edge may lie at two gaps, and at two blocks, but must count once. Some that are added correct
 * only a covered face, which then takes the finer average anyway. */
static void add_side(const block_side *it)
{
    const int axis = (int)it->side / 2;
    const slv_boxes gaps = slv_gaps_beside(it->arena, it->block, it->side);
    slv_boxes edges = {0};
    SLV_FOR_EACH (gap, gaps) {
        const slv_box fluxes = moved_along(*gap, axis, it->side % 2 == 0);
        if (it->stagger == 0)
            add_to_interface(it, fluxes);
        else
            slv_boxes_add(it->arena, &edges, slv_points_around(it->stagger, fluxes));
    }
    if (edges.count == 0)
        return;
    const slv_boxes own = slv_points_of_block(it->arena, it->block, it->stagger | 1U << axis);
    SLV_FOR_EACH (box, edges)
        SLV_FOR_EACH (owned, own)
            if (slv_box_overlaps(*box, *owned))
                add_to_interface(it, slv_box_intersect(*box, *owned));
}

static slv_transfer *within_blocks(slv_arena *arena, const slv_grid *to, const slv_grid *from)
{
    slv_transfer *transfer = slv_transfer_between(arena, to, from);
    transfer->crosses_ranks = false;
    return transfer;
}

slv_interface slv_interface_of(slv_arena *arena, const slv_layout *fine, const slv_layout *coarse,
                               unsigned stagger, int axis, int depth)
{
    const slv_grid *grid = coarse->grid;
    slv_interface it = {.from_fine = within_blocks(arena, grid, fine->grid),
                        .from_coarse = slv_transfer_between(arena, grid, grid),
                        .from_outside = slv_transfer_between(arena, grid, grid)};
    for (int high = 0; high < 2; high++) {
        it.to_outside[high] = slv_transfer_between(arena, grid, grid);
        it.to_inside[high] = within_blocks(arena, fine->grid, grid);
    }
    const slv_block_list blocks = blocks_touching(arena, fine, coarse, NULL);
    SLV_FOR_EACH (block, blocks)
        for (slv_side side = (slv_side)(2 * axis); (int)side <= 2 * axis + 1; side++)
            add_side(&(block_side){arena, &it, coarse, stagger, depth, *block, side});
    for (int high = 0; high < 2 && stagger == 0; high++)
        slv_add_reverse(arena, it.from_outside, it.to_outside[high]);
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
