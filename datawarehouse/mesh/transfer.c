#include "datawarehouse/mesh/transfer.h"

#include "datawarehouse/mesh/family.h"

#include <assert.h>
#include <stdlib.h>

slv_transfer *slv_transfer_between(slv_arena *arena, const slv_grid *to, const slv_grid *from)
{
    slv_transfer *transfer = SLV_NEW(arena, slv_transfer, 1);
    *transfer = (slv_transfer){.source = from,
                               .crosses_ranks = to->rt->ranks > 1 || to->rt->options.loopback};
    for (int axis = 0; axis < 3; axis++)
        transfer->finer[axis] = slv_finer_by(from, to, axis);
    return transfer;
}

slv_transfer *slv_local_transfer(slv_arena *arena, const slv_grid *grid)
{
    slv_transfer *transfer = slv_transfer_between(arena, grid, grid);
    transfer->crosses_ranks = false;
    return transfer;
}

slv_transfer *slv_add_reverse(slv_arena *arena, slv_transfer *reverse, const slv_transfer *transfer)
{
    assert(transfer->finer[0] == 0);
    SLV_FOR_EACH (pair, transfer->pairs) {
        const int *shift = pair->to_source;
        slv_add_pair(arena, reverse,
                     (slv_box_pair){pair->from, pair->to, slv_box_shift(pair->box, shift),
                                    .to_source = {-shift[0], -shift[1], -shift[2]}});
    }
    return reverse;
}

slv_transfer *slv_reverse(slv_arena *arena, const slv_transfer *transfer)
{
    return slv_add_reverse(arena, slv_transfer_between(arena, transfer->source, transfer->source),
                           transfer);
}

slv_site slv_site_in_buffer(slv_arena *arena, const slv_block *block, slv_box box, int64_t *used)
{
    slv_placing *placing = SLV_NEW(arena, slv_placing, 1);
    if (slv_is_own(block))
        *placing = slv_pack_box(box, used);
    return (slv_site){block, placing};
}

/* Periods are counted in the source's cells, since a coarser grid's may overhang them. */
static void add_blocks_near(slv_arena *arena, slv_block_list *found, const slv_layout *layout,
                            const slv_layout *source, const int reach[3])
{
    const slv_grid *grid = layout->grid;
    const int *period = source->grid->info.cells;
    const slv_box images = slv_images_under(
        source->grid, slv_box_grow(slv_cells_over(source->grid, grid, grid->all_cells), reach));
    SLV_FOR_EACH (block, source->own) {
        SLV_FOR_BOX (images, x, y, z) {
            const slv_box image =
                slv_box_shift(block->cells, (int[3]){x * period[0], y * period[1], z * period[2]});
            const slv_box cells = slv_cells_over(grid, source->grid, slv_box_grow(image, reach));
            const slv_contacts near =
                slv_blocks_at(arena, layout, 0, slv_box_intersect(cells, grid->all_cells));
            SLV_FOR_EACH (contact, near)
                if (!slv_is_own(contact->block))
                    SLV_APPEND(arena, *found, contact->block);
        }
    }
}

static int compare_blocks(const void *one, const void *other)
{
    return (*(const slv_block *const *)one)->number - (*(const slv_block *const *)other)->number;
}

slv_block_list slv_blocks_in_reach(slv_arena *arena, const slv_layout *layout,
                                   const slv_layout *const *sources, const int reach[3])
{
    slv_block_list found = {0};
    SLV_FOR_EACH (block, layout->own)
        SLV_APPEND(arena, found, block);
    for (; *sources && layout->grid->rt->ranks > 1; sources++)
        add_blocks_near(arena, &found, layout, *sources, reach);
    if (found.count == layout->own.count || found.count == 0)
        return found;
    qsort((void *)found.items, (size_t)found.count, sizeof(slv_block *), compare_blocks);
    slv_block_list distinct = {found.items, 1};
    SLV_FOR_EACH (block, found)
        if ((*block)->number != distinct.items[distinct.count - 1]->number)
            distinct.items[distinct.count++] = *block;
    return distinct;
}

static bool is_in_place(slv_site to, const slv_contact *from)
{
    return to.placing == &from->block->placing &&
           !(from->shift[0] | from->shift[1] | from->shift[2]);
}

static slv_site over_loopback(slv_arena *arena, slv_site site)
{
    slv_block *block = SLV_NEW(arena, slv_block, 1);
    *block = *site.block;
    block->rank = SLV_LOOPBACK;
    return (slv_site){block, site.placing};
}

static void add_owner_pair(slv_arena *arena, slv_transfer *transfer, slv_box_pair pair)
{
    const int *shift = pair.to_source;
    if (transfer->source->rt->options.loopback && pair.to.block == pair.from.block &&
        slv_is_own(pair.to.block) && (shift[0] || shift[1] || shift[2])) {
        slv_box_pair sent = pair;
        sent.to = over_loopback(arena, pair.to);
        slv_add_pair(arena, transfer, sent);
        pair.from = over_loopback(arena, pair.from);
    }
    slv_add_pair(arena, transfer, pair);
}

void slv_take_from_owners(slv_arena *arena, slv_transfer *transfer, slv_site to,
                          const slv_layout *source, unsigned stagger, slv_boxes *points)
{
    const bool refined = source->grid->depth > 0;
    const slv_contacts near =
        slv_blocks_for(arena, source, stagger, slv_bounds_of(*points), to.block);
    for (unsigned claim = 0; claim <= (refined ? stagger : 0); claim++) {
        for (int n = 0; n < near.count && points->count > 0 && !(claim & ~stagger); n++) {
            const slv_contact *owner = &near.items[n];
            const int *shift = owner->shift;
            const slv_box held =
                slv_seen_through(owner, slv_claim_of(owner->block, stagger, claim));
            for (int box = points->count - 1; box >= 0; box--) {
                if (!slv_box_overlaps(points->items[box], held))
                    continue;
                if (!is_in_place(to, owner))
                    add_owner_pair(arena, transfer,
                                   (slv_box_pair){to, slv_site_of(owner->block),
                                                  slv_box_intersect(points->items[box], held),
                                                  .to_source = {shift[0], shift[1], shift[2]}});
                if (refined)
                    slv_boxes_cut(arena, points, box, &held);
            }
        }
    }
}

void slv_take_from_coarser(slv_arena *arena, slv_transfer *transfer, slv_site to,
                           const slv_layout *coarser, unsigned stagger, slv_box points)
{
    const slv_grid *fine = to.block->layout->grid;
    const slv_contacts under = slv_blocks_for(
        arena, coarser, stagger, slv_cells_over(coarser->grid, fine, points), to.block);
    SLV_FOR_EACH (owner, under) {
        int *shift = owner->shift;
        for (int axis = 0; axis < 3; axis++)
            shift[axis] *= 1 << -transfer->finer[axis];
        const slv_box held =
            slv_points_of(fine, stagger, slv_cells_over(fine, coarser->grid, owner->block->cells));
        slv_add_pair(arena, transfer,
                     (slv_box_pair){to, slv_site_of(owner->block),
                                    slv_box_intersect(points, slv_seen_through(owner, held)),
                                    .to_source = {shift[0], shift[1], shift[2]}});
    }
}

void slv_give_to_owners(slv_arena *arena, slv_transfer *transfer, slv_site from,
                        const slv_layout *target, unsigned stagger, slv_box points,
                        const int further[3])
{
    const slv_contacts owners = slv_blocks_for(arena, target, stagger, points, from.block);
    SLV_FOR_EACH (owner, owners) {
        const int *shift = owner->shift;
        const slv_box box =
            slv_box_intersect(slv_box_shift(points, shift), slv_claim_of(owner->block, stagger, 0));
        slv_add_pair(arena, transfer,
                     (slv_box_pair){slv_site_of(owner->block), from, box,
                                    .to_source = {further[0] - shift[0], further[1] - shift[1],
                                                  further[2] - shift[2]}});
    }
}
