#include "scheduler/emit/sweeps.h"

#include "scheduler/emit/arguments.h"
#include "scheduler/emit/guards.h"

#include <assert.h>

static unsigned blocks_for(slv_box box)
{
    return (unsigned)((slv_box_volume(box) - 1) / SLV_LISTED_POINTS + 1);
}

static void bind_listing(slv_emitter *e, slv_sweep_node *it)
{
    slv_sweep *sweep = &it->sweep;
    for (int n = 0; n < sweep->piece_count; n++)
        sweep->listing.blocks += blocks_for(sweep->pieces[n].box);
    slv_listed_piece *pieces = SLV_NEW(e->arena, slv_listed_piece, sweep->piece_count);
    int *piece_of_block = SLV_NEW(e->arena, int, sweep->listing.blocks);
    int64_t points = 0;
    unsigned block = 0;
    for (int n = 0; n < sweep->piece_count; n++) {
        const slv_piece *piece = &sweep->pieces[n];
        assert(piece->placing);
        pieces[n] = (slv_listed_piece){piece->box, *piece->placing, points, block};
        points += slv_box_volume(piece->box);
        for (const unsigned end = block + blocks_for(piece->box); block < end; block++)
            piece_of_block[block] = n;
    }
    slv_bind_constant(e, &it->body.node, (void *)&sweep->listing.pieces, pieces,
                      (size_t)sweep->piece_count * sizeof *pieces);
    slv_bind_constant(e, &it->body.node, (void *)&sweep->listing.piece_of_block, piece_of_block,
                      block * sizeof *piece_of_block);
}

void slv_bind_pieces(slv_emitter *e, slv_sweep_node *it, slv_parts parts, slv_view *views,
                     bool placed)
{
    slv_piece *pieces = SLV_NEW(e->arena, slv_piece, parts.count);
    it->sweep.pieces = pieces;
    it->sweep.piece_count = parts.count;
    SLV_FOR_EACH (part, parts) {
        const slv_placing *placing = part->placing ? part->placing : &part->block->placing;
        *pieces++ = (slv_piece){part->box, views, part->block->cells.lo[0],
                                .placing = placed ? placing : NULL};
    }
    if (it->body.node.space == SLV_GPU && parts.count > SLV_MOST_UNLISTED)
        bind_listing(e, it);
    slv_bind_halted(e, &it->body.node, &it->sweep.halted);
}

slv_view *slv_bind_wall(slv_emitter *e, slv_node *node, const slv_wall_desc *wall,
                        slv_buffer *buffer)
{
    slv_view *views = SLV_NEW(e->arena, slv_view, wall->kernel->arg_count);
    for (int n = 0; n < 2; n++) {
        views[n] = slv_array_view(buffer->array, node->space);
        slv_relocate(e, &node->relocations, (void *)&views[n].data, buffer, node->space, 0);
    }
    slv_bind_values(e, &node->relocations, views + 2, slv_uses_of_wall(wall), node->space);
    slv_touch_scalars(e, node, slv_uses_of_wall(wall));
    return views;
}

slv_part slv_part_beyond_wall(slv_emitter *e, const slv_box_pair *pair)
{
    slv_placing *placing = SLV_NEW(e->arena, slv_placing, 1);
    const int *to_mirror = pair->to_source;
    *placing = *pair->to.placing;
    placing->mirror = to_mirror[0] + to_mirror[1] * placing->row + to_mirror[2] * placing->plane;
    return (slv_part){pair->to.block, pair->box, placing,
                      .to_mirror = {to_mirror[0], to_mirror[1], to_mirror[2]}};
}

static void emit_wall_tile(slv_emitter *e, const slv_move *move, const slv_work *tile,
                           slv_space space)
{
    const slv_block *block = tile->parts.items->block;
    slv_buffer *buffer = slv_buffer_of(e, move->to, block->array);
    slv_prepare_scalars(e, slv_uses_of_wall(move->wall), space);
    slv_twin_node *twin = slv_add_twin(e, NULL, space, tile->home);
    slv_sweep_node *it = SLV_ADD_NODE(e, slv_sweep_node, space, tile->home);
    slv_node *node = &it->body.node;
    slv_place_in_wavefront(e, node, slv_chunks_of(e, block->layout), tile->chunk);
    it->kernel = move->wall->kernel;
    it->sampler = slv_sampler_for_wall(e, move->var, move->wall);
    it->sweep.geometry = slv_geometry_of(move->var->grid, move->var->stagger);
    slv_bind_pieces(e, it, tile->parts, slv_bind_wall(e, node, move->wall, buffer), true);

    slv_footprint ghosts = {0};
    slv_footprint mirrors = {0};
    SLV_FOR_EACH (part, tile->parts) {
        slv_add_to_footprint(e, &ghosts, part->block, part->box);
        slv_add_to_footprint(e, &mirrors, part->block, slv_box_shift(part->box, part->to_mirror));
    }
    slv_touch_footprint(e, node, buffer, space, &mirrors, SLV_POINTS_AND_GHOSTS, false);
    slv_touch_footprint(e, node, buffer, space, &ghosts, SLV_GHOSTS, true);
    slv_guard_body(e, &it->body, twin);
}

void slv_emit_wall_kernel(slv_emitter *e, const slv_op *op, const slv_move *move)
{
    for (int array = 0; array < move->to->layout->array_count; array++) {
        slv_parts parts = {0};
        SLV_FOR_EACH (pair, move->transfer->pairs)
            if (pair->to.block->array == array)
                SLV_APPEND(e->scratch, parts, slv_part_beyond_wall(e, pair));
        const slv_space space = slv_space_of(op->where, move->to->layout->in_array[array].items);
        const slv_tiles tiles = slv_tiles_by_chunk(e, parts, space, false);
        SLV_FOR_EACH (tile, tiles)
            emit_wall_tile(e, move, tile, space);
    }
}
