#include "scheduler/emit/sweeps.h"

#include "scheduler/emit/arguments.h"
#include "scheduler/emit/guards.h"

#include <assert.h>

static unsigned blocks_for(slv_box box)
{
    return (unsigned)((slv_box_volume(box) - 1) / SLV_LISTED_POINTS + 1);
}

/* The listing of some parts, which all the sweeps over them share. */
typedef struct slv_known_listing {
    slv_parts parts;
    unsigned blocks;
    size_t offsets[2]; /* of its two arrays, among the program's constants */
} slv_known_listing;

static slv_known_listing make_listing(slv_emitter *e, slv_parts parts, const slv_piece *all)
{
    slv_listed_piece *pieces = SLV_NEW_UNSET(e->arena, slv_listed_piece, parts.count);
    int64_t points = 0;
    unsigned blocks = 0;
    for (int n = 0; n < parts.count; n++) {
        assert(all[n].placing);
        pieces[n] = (slv_listed_piece){all[n].box, *all[n].placing, points, blocks};
        points += slv_box_volume(all[n].box);
        blocks += blocks_for(all[n].box);
    }
    int *piece_of_block = SLV_NEW_UNSET(e->arena, int, blocks);
    for (int n = 0; n < parts.count; n++)
        for (unsigned block = pieces[n].first_block, end = block + blocks_for(all[n].box);
             block < end; block++)
            piece_of_block[block] = n;
    slv_known_listing made = {parts, .blocks = blocks};
    made.offsets[0] = slv_add_constant(e, pieces, (size_t)parts.count * sizeof *pieces);
    made.offsets[1] = slv_add_constant(e, piece_of_block, blocks * sizeof *piece_of_block);
    return made;
}

static slv_known_listing listing_of(slv_emitter *e, slv_parts parts, const slv_piece *pieces)
{
    SLV_FOR_EACH (known, e->listings)
        if (known->parts.items == parts.items && known->parts.count == parts.count)
            return *known;
    const slv_known_listing made = make_listing(e, parts, pieces);
    SLV_APPEND(e->scratch, e->listings, made);
    return made;
}

static void bind_listing(slv_emitter *e, slv_sweep_node *it, slv_parts parts)
{
    slv_listing *listing = &it->sweep.listing;
    slv_relocations *list = &it->body.node.relocations;
    const slv_known_listing known = listing_of(e, parts, it->sweep.pieces);
    listing->blocks = known.blocks;
    slv_relocate(e, list, (void *)&listing->pieces, e->constants, SLV_GPU, known.offsets[0]);
    slv_relocate(e, list, (void *)&listing->piece_of_block, e->constants, SLV_GPU,
                 known.offsets[1]);
}

void slv_bind_pieces(slv_emitter *e, slv_sweep_node *it, slv_parts parts, slv_view *views,
                     bool placed)
{
    slv_piece *pieces = SLV_NEW_UNSET(e->arena, slv_piece, parts.count);
    it->sweep.pieces = pieces;
    it->sweep.piece_count = parts.count;
    SLV_FOR_EACH (part, parts) {
        const slv_placing *placing = part->placing ? part->placing : &part->block->placing;
        *pieces++ = (slv_piece){part->box, views, part->block->cells.lo[0],
                                .placing = placed ? placing : NULL};
    }
    /* A level's walls are few points, which take least time with a thread for each. */
    const bool is_thin = parts.items->placing && parts.items->block->layout->grid->hierarchy;
    if (it->body.node.space == SLV_GPU && (parts.count > SLV_MOST_UNLISTED || (placed && is_thin)))
        bind_listing(e, it, parts);
    slv_bind_halted(e, &it->body.node, &it->sweep.halted);
}

/* Binds a wall's kernel to a buffer, in which it reads mirror images and writes ghosts. */
static slv_view *bind_wall(slv_emitter *e, slv_node *node, const slv_wall_desc *wall,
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

/* The part with a pair's ghosts, whose placing leads to their mirror images. */
static slv_part part_beyond_wall(slv_emitter *e, const slv_box_pair *pair)
{
    slv_placing *placing = SLV_NEW(e->arena, slv_placing, 1);
    const int *to_mirror = pair->to_source;
    *placing = *pair->to.placing;
    placing->mirror = to_mirror[0] + to_mirror[1] * placing->row + to_mirror[2] * placing->plane;
    return (slv_part){pair->to.block, pair->box, placing,
                      .to_mirror = {to_mirror[0], to_mirror[1], to_mirror[2]}};
}

/* Each is read from the mirror images to the wall, and as far around those as it declares. */
static void bind_inputs(slv_emitter *e, slv_node *node, slv_view *views, const slv_move *move,
                        slv_parts parts)
{
    const slv_block *block = parts.items->block;
    for (int n = 0; move->inputs && n < SLV_MAX_WALL_USES; n++) {
        if (!move->inputs[n])
            continue;
        slv_buffer *buffer = slv_buffer_of(e, move->inputs[n], block->array);
        views[2 + n] = slv_array_view(buffer->array, node->space);
        slv_relocate(e, &node->relocations, (void *)&views[2 + n].data, buffer, node->space, 0);
        slv_footprint read = {0};
        const bool whole = slv_take_whole_level(e, &read, block->layout, node->space);
        for (const slv_part *part = parts.items; !whole && part < parts.items + parts.count;
             part++) {
            const slv_box span =
                slv_box_around(part->box, slv_box_shift(part->box, part->to_mirror));
            slv_add_to_footprint(e, &read, part->block,
                                 slv_box_grow(span, move->wall->uses[n].ghosts));
        }
        slv_touch_footprint(e, node, buffer, node->space, &read, SLV_POINTS_AND_GHOSTS, false);
    }
}

static void emit_wall_tile(slv_emitter *e, const slv_move *move, const slv_work *tile,
                           slv_space space)
{
    const slv_block *block = tile->parts.items->block;
    slv_buffer *buffer = slv_buffer_of(e, move->to, block->array);
    slv_prepare_scalars(e, slv_uses_of_wall(move->wall), space);
    for (int n = 0; move->inputs && n < SLV_MAX_WALL_USES; n++)
        if (move->inputs[n])
            slv_will_read(e, slv_buffer_of(e, move->inputs[n], block->array), space);
    slv_twin_node *twin = slv_add_twin(e, NULL, space, tile->home);
    slv_sweep_node *it = SLV_ADD_NODE(e, slv_sweep_node, space, tile->home);
    slv_node *node = &it->body.node;
    slv_place_in_wavefront(e, node, slv_chunks_of(e, block->layout), tile->chunk);
    it->kernel = move->wall->kernel;
    it->sampler = slv_sampler_for_wall(e, move->var, move->wall);
    it->sweep.geometry = slv_geometry_of(move->var->grid, move->var->stagger);
    slv_view *views = bind_wall(e, node, move->wall, buffer);
    bind_inputs(e, node, views, move, tile->parts);
    slv_bind_pieces(e, it, tile->parts, views, true);
    memcpy(it->sampler.to_mirror, tile->parts.items->to_mirror, sizeof it->sampler.to_mirror);

    slv_footprint ghosts = {0};
    const bool whole = slv_take_whole_level(e, &ghosts, block->layout, space);
    slv_footprint mirrors = ghosts;
    for (int n = 0; !whole && n < tile->parts.count; n++) {
        const slv_part *part = &tile->parts.items[n];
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
                SLV_APPEND(e->scratch, parts, part_beyond_wall(e, pair));
        const slv_space space = slv_space_of_array(op->where, move->to->layout, array);
        const slv_tiles tiles = slv_tiles_by_chunk(e, parts, space, false);
        SLV_FOR_EACH (tile, tiles)
            emit_wall_tile(e, move, tile, space);
    }
}
