#include "scheduler/compile/exchange.h"

#include "datawarehouse/wall.h"
#include "runtime/runtime.h"

#include <string.h>

/* A rim across the rows is at least this wide, so that its loops still vectorise. */
enum {
    NARROWEST_RIM = 16
};

static bool is_window(const slv_want *wanted)
{
    return wanted->slot != wanted->source;
}

/* Whether the array that is filled is the one that holds the block's own points. */
static bool is_in_place(const slv_want *wanted, int block)
{
    return wanted->slot->buffers[block] == wanted->source->buffers[block];
}

static bool is_filled(const slv_compiler *c, const slv_slot *slot, const slv_filling *filling)
{
    SLV_FOR_EACH (done, slot->fillings)
        if (slot->filled_in == c->plan && memcmp(done, filling, sizeof *filling) == 0)
            return true;
    return false;
}

static void want(slv_compiler *c, slv_exchange *exchange, const slv_binding *read,
                 const slv_stencil *stencil)
{
    slv_slot *slot = read->slot;
    const slv_filling filling = {exchange->step->where, *stencil};
    if (is_filled(c, slot, &filling))
        return;
    if (slot->filled_in != c->plan)
        slot->fillings.count = 0;
    slot->filled_in = c->plan;
    SLV_APPEND(c->arena, slot->fillings, filling);

    int n = 0;
    while (n < exchange->wants.count && exchange->wants.items[n].slot != slot)
        n++;
    if (n == exchange->wants.count) {
        SLV_APPEND(c->arena, exchange->wants,
                   (slv_want){.var = read->var, .slot = slot, .source = slv_underlying_slot(slot)});
        exchange->names =
            n == 0  ? read->var->name
            : n < 4 ? slv_phrase(c, "%s, %s", exchange->names, n < 3 ? read->var->name : "...")
                    : exchange->names;
    }
    slv_want *wanted = &exchange->wants.items[n];
    SLV_APPEND(c->arena, wanted->stencils, *stencil);
    wanted->unwanted = read->unwanted;
    for (int axis = 0; axis < 3; axis++)
        wanted->width[axis] = slv_max(wanted->width[axis], slv_stencil_width(stencil, axis));
}

static void collect_wants(slv_compiler *c, slv_exchange *exchange, slv_steps steps)
{
    const slv_step *first = steps.items;
    SLV_FOR_EACH (step, steps) {
        for (int n = 0; n < step->binding_count; n++) {
            const slv_binding *binding = &step->bindings[n];
            if (binding->fills_ghosts &&
                slv_underlying_slot(binding->slot)->changes_after != first &&
                step->where == first->where && step->store == first->store)
                SLV_FOR_EACH (stencil, binding->stencils)
                    want(c, exchange, binding, stencil);
        }
        if (exchange->wants.count == 0 || step->kind == SLV_STEP_LOOP)
            return;
        for (int n = 0; n < step->binding_count; n++)
            if (step->bindings[n].writes)
                step->bindings[n].slot->changes_after = first;
    }
}

static slv_space space_of(const slv_exchange *exchange, int block)
{
    return slv_space_of(exchange->step->where, &exchange->step->store->blocks[block]);
}

static slv_space source_space_of(const slv_exchange *exchange, const slv_want *wanted, int block)
{
    return slv_space_of(exchange->step->where, &wanted->var->grid->store->blocks[block]);
}

/* A move within the array that one of the step's blocks reads. */
static slv_move move_at(const slv_exchange *exchange, const slv_want *wanted, int block,
                        slv_box box)
{
    const slv_store *store =
        is_in_place(wanted, block) ? wanted->var->grid->store : exchange->step->store;
    slv_buffer *buffer = wanted->slot->buffers[block];
    const slv_space space = space_of(exchange, block);
    return (slv_move){&store->blocks[block], box, .to = buffer, .from = buffer, .to_space = space,
                      .from_space = space};
}

static slv_box cells_of_rank(const slv_grid *grid, int rank)
{
    return slv_cells_of(grid, slv_share_of(grid, grid->rt->ranks, rank));
}

/* What must be filled for some of the step's cells. A window's own points are included. */
static slv_boxes needs_of(slv_compiler *c, const slv_exchange *exchange, const slv_want *wanted,
                          slv_box cells)
{
    if (!is_window(wanted)) {
        slv_boxes ghosts = slv_ghosts_of(c->arena, wanted->var, wanted->stencils, cells);
        SLV_FOR_EACH (box, wanted->unwanted)
            slv_boxes_remove(c->arena, &ghosts, *box);
        return ghosts;
    }
    slv_boxes window = {0};
    slv_boxes_add(c->arena, &window,
                  slv_window_of(wanted->var, exchange->step->store->grid, wanted->stencils, cells));
    return window;
}

/* The parts of a message. Both of its ends call this. */
static slv_halo_parts parts_between(slv_compiler *c, const slv_exchange *exchange,
                                    const slv_want *wanted, int sender, int receiver)
{
    const slv_box reading = cells_of_rank(exchange->step->store->grid, receiver);
    return slv_halo_parts_of(c->arena, wanted->var, needs_of(c, exchange, wanted, reading),
                             cells_of_rank(wanted->var->grid, sender));
}

slv_parcel *slv_new_parcel(slv_compiler *c, const slv_exchange *exchange, slv_direction direction,
                           int peer)
{
    bool direct = c->rt->direct_messages;
    for (int block = 0; block < exchange->step->store->block_count; block++)
        direct = direct && space_of(exchange, block) == SLV_GPU;
    SLV_FOR_EACH (wanted, exchange->wants)
        for (int block = 0; block < wanted->var->grid->store->block_count; block++)
            direct = direct && source_space_of(exchange, wanted, block) == SLV_GPU;
    slv_parcel *parcel = SLV_NEW(c->arena, slv_parcel, 1);
    parcel->post = (slv_post){direction, peer, exchange->tag, .space = direct ? SLV_GPU : SLV_HOST};
    return parcel;
}

slv_buffer *slv_add_part(slv_compiler *c, slv_parcel *parcel, const slv_var *var, slv_box box)
{
    slv_array *array = SLV_NEW(c->arena, slv_array, 1);
    *array = slv_array_packed(var->type, var->components, box);
    slv_buffer *part = SLV_NEW(c->arena, slv_buffer, 1);
    *part = (slv_buffer){array, var->name, .message = &parcel->post.buffer,
                         .message_offset = parcel->post.bytes};
    parcel->post.bytes += (array->bytes + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    SLV_APPEND(c->arena, parcel->parts, part);
    return part;
}

void slv_emit_message(slv_compiler *c, slv_parcel *parcel)
{
    if (parcel->parts.count == 0)
        return;
    slv_node *node = slv_add_node(c, SLV_NODE_MESSAGE, SLV_HOST, SLV_MAIN_THREAD);
    node->post = &parcel->post;
    SLV_FOR_EACH (part, parcel->parts)
        (parcel->post.direction == SLV_SEND ? slv_reads : slv_writes)(
            c, node, *part, parcel->post.space, (*part)->array->box);
}

static slv_parcel *plan_send(slv_compiler *c, const slv_exchange *exchange, int peer,
                             slv_moves *packing)
{
    slv_parcel *parcel = slv_new_parcel(c, exchange, SLV_SEND, peer);
    SLV_FOR_EACH (wanted, exchange->wants) {
        const slv_store *store = wanted->var->grid->store;
        const slv_halo_parts parts = parts_between(c, exchange, wanted, c->rt->rank, peer);
        SLV_FOR_EACH (part, parts) {
            const slv_box source = slv_box_shift(part->ghosts, part->to_source);
            slv_buffer *packed = slv_add_part(c, parcel, wanted->var, source);
            for (int block = 0; block < store->block_count; block++)
                slv_add_move(
                    c, packing,
                    (slv_move){&store->blocks[block],
                               slv_box_intersect(
                                   source, slv_own_points(wanted->var, &store->blocks[block])),
                               .to = packed, .from = wanted->source->buffers[block],
                               .to_space = parcel->post.space,
                               .from_space = source_space_of(exchange, wanted, block)});
        }
    }
    return parcel;
}

static void plan_receive(slv_compiler *c, slv_exchange *exchange, int peer)
{
    const slv_store *store = exchange->step->store;
    slv_parcel *parcel = slv_new_parcel(c, exchange, SLV_RECEIVE, peer);
    SLV_APPEND(c->arena, exchange->incoming, parcel);
    SLV_FOR_EACH (wanted, exchange->wants) {
        const slv_halo_parts parts = parts_between(c, exchange, wanted, peer, c->rt->rank);
        SLV_FOR_EACH (part, parts) {
            slv_buffer *packed = slv_add_part(c, parcel, wanted->var, part->ghosts);
            for (int block = 0; block < store->block_count; block++) {
                SLV_FOR_EACH (ghosts, wanted->ghosts[block]) {
                    slv_move move =
                        move_at(exchange, wanted, block, slv_box_intersect(*ghosts, part->ghosts));
                    move.from = packed;
                    move.from_space = parcel->post.space;
                    slv_add_move(c, &exchange->unpacking, move);
                    wanted->receives[block] |= !slv_box_empty(move.box);
                }
            }
        }
    }
}

static void emit_sends(slv_compiler *c, slv_exchange *exchange)
{
    slv_ranks peers = {0};
    SLV_FOR_EACH (wanted, exchange->wants)
        slv_add_neighbours(c->arena, &peers, exchange->step->store->grid, wanted->var->grid,
                           wanted->width);
    slv_moves packing = {0};
    SLV_LIST(slv_parcel *) outgoing = {0};
    SLV_FOR_EACH (peer, peers) {
        slv_parcel *parcel = plan_send(c, exchange, *peer, &packing);
        SLV_APPEND(c->arena, outgoing, parcel);
        plan_receive(c, exchange, *peer);
    }
    slv_begin_label(c, SLV_DOING_PACKING, slv_phrase(c, "pack %s", exchange->names));
    slv_emit_moves(c, packing);
    slv_begin_label(c, SLV_DOING_MESSAGES, slv_phrase(c, "send %s", exchange->names));
    SLV_FOR_EACH (parcel, outgoing)
        slv_emit_message(c, *parcel);
}

static void plan_local_copies(slv_compiler *c, const slv_exchange *exchange, int block,
                              slv_moves *moves)
{
    SLV_FOR_EACH (wanted, exchange->wants) {
        const slv_store *store = wanted->var->grid->store;
        for (int source = 0; source < store->block_count; source++) {
            const slv_halo_parts parts = slv_halo_parts_of(
                c->arena, wanted->var, wanted->ghosts[block], store->blocks[source].cells);
            SLV_FOR_EACH (part, parts) {
                slv_move move = move_at(exchange, wanted, block, part->ghosts);
                move.from = wanted->source->buffers[source];
                move.from_space = source_space_of(exchange, wanted, source);
                memcpy(move.to_source, part->to_source, sizeof move.to_source);
                slv_add_move(c, moves, move);
            }
        }
    }
}

/* Sets the block's core, and returns a box around it that nothing is unpacked into. */
static slv_box find_quiet_box(slv_exchange *exchange, int index)
{
    const slv_block *block = &exchange->step->store->blocks[index];
    const slv_grid *grid = exchange->step->store->grid;
    const slv_box cells = block->cells;
    const slv_box points = slv_points_of(grid, slv_stagger_of(grid, SLV_NODE), cells);
    slv_box quiet = SLV_ALL_INDICES;
    slv_box *core = &exchange->core[index];
    int width[3] = {0};
    SLV_FOR_EACH (wanted, exchange->wants) {
        if (is_window(wanted) && wanted->receives[index])
            return *core = (slv_box){0};
        for (int axis = 0; axis < 3 && !is_window(wanted); axis++)
            width[axis] = slv_max(width[axis], wanted->width[axis]);
    }
    SLV_FOR_EACH (move, exchange->unpacking) {
        if (move->block != block || !slv_box_overlaps(move->box, quiet))
            continue;
        int axis = 2;
        while (axis > 0 && move->box.hi[axis] > cells.lo[axis] &&
               move->box.lo[axis] < points.hi[axis])
            axis--;
        const int rim = slv_max(width[axis], axis == 0 ? NARROWEST_RIM : 0);
        if (move->box.hi[axis] <= cells.lo[axis]) {
            quiet.lo[axis] = cells.lo[axis];
            core->lo[axis] = cells.lo[axis] + rim;
        } else {
            quiet.hi[axis] = cells.hi[axis];
            core->hi[axis] = cells.hi[axis] - rim;
        }
    }
    return slv_box_empty(*core) ? (slv_box){0} : quiet;
}

static void plan_walls(slv_compiler *c, slv_exchange *exchange, int block, int axis,
                       slv_box quiet_cells, slv_moves *early)
{
    SLV_FOR_EACH (wanted, exchange->wants) {
        const slv_box quiet =
            is_window(wanted) && !wanted->receives[block] ? SLV_ALL_INDICES : quiet_cells;
        const slv_wall_layers layers =
            slv_wall_layers_of(c->arena, wanted->var, wanted->ghosts[block], axis);
        SLV_FOR_EACH (layer, layers) {
            const slv_box now = slv_box_intersect(layer->ghosts, quiet);
            slv_move move = slv_as_wall(move_at(exchange, wanted, block, now), wanted->var, layer);
            slv_add_move(c, early, move);

            slv_box rest[6];
            const int count = slv_box_subtract(layer->ghosts, quiet, rest);
            for (int n = 0; n < count; n++) {
                move.box = rest[n];
                slv_add_move(c, &exchange->late_walls, move);
            }
        }
    }
}

static void find_ghosts(slv_compiler *c, const slv_exchange *exchange, slv_want *wanted)
{
    const slv_store *source = wanted->var->grid->store;
    const slv_store *store = exchange->step->store;
    for (int block = 0; block < source->block_count; block++)
        slv_will_read(c, wanted->source->buffers[block], source_space_of(exchange, wanted, block));
    for (int block = 0; block < store->block_count; block++) {
        wanted->ghosts[block] = needs_of(c, exchange, wanted, store->blocks[block].cells);
        if (is_in_place(wanted, block))
            slv_boxes_remove(c->arena, &wanted->ghosts[block],
                             slv_own_points(wanted->var, &source->blocks[block]));
        else
            slv_will_write(c, wanted->slot->buffers[block], space_of(exchange, block), true);
    }
}

slv_exchange slv_begin_exchange(slv_compiler *c, slv_steps steps)
{
    slv_exchange exchange = {.step = steps.items};
    const slv_store *store = exchange.step->store;
    for (int block = 0; block < store->block_count; block++)
        exchange.core[block] = store->blocks[block].cells;
    collect_wants(c, &exchange, steps);
    if (exchange.wants.count == 0)
        return exchange;

    exchange.tag = slv_take_tag(c);
    SLV_FOR_EACH (wanted, exchange.wants)
        find_ghosts(c, &exchange, wanted);
    emit_sends(c, &exchange);

    slv_moves early = {0};
    for (int block = 0; block < store->block_count; block++) {
        plan_local_copies(c, &exchange, block, &early);
        const slv_box quiet = find_quiet_box(&exchange, block);
        for (int axis = 0; axis < 3; axis++)
            plan_walls(c, &exchange, block, axis, quiet, &early);
    }
    slv_begin_label(c, SLV_DOING_HALOS, slv_phrase(c, "ghosts of %s", exchange.names));
    slv_emit_moves(c, early);
    return exchange;
}

void slv_end_exchange(slv_compiler *c, slv_exchange *exchange)
{
    if (exchange->wants.count == 0)
        return;
    slv_begin_label(c, SLV_DOING_MESSAGES, slv_phrase(c, "receive %s", exchange->names));
    SLV_FOR_EACH (parcel, exchange->incoming)
        slv_emit_message(c, *parcel);
    slv_begin_label(c, SLV_DOING_PACKING, slv_phrase(c, "unpack %s", exchange->names));
    slv_emit_moves(c, exchange->unpacking);
    slv_begin_label(c, SLV_DOING_HALOS, slv_phrase(c, "rim ghosts of %s", exchange->names));
    slv_emit_moves(c, exchange->late_walls);
}
