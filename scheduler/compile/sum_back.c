#include "scheduler/compile/sum_back.h"

#include "datawarehouse/use.h"
#include "runtime/runtime.h"

typedef struct summing {
    slv_compiler *c;
    const slv_store *store;
    slv_scatter_site *const *sites;
    slv_exchange exchange;
    SLV_LIST(const slv_use *) uses; /* by target */

    slv_moves clearing;
    slv_moves packing;
    slv_moves local;
    slv_moves unpacking;
} summing;

/* The ghosts of some cells that stand for the points of others. */
static slv_halo_parts parts_between(const summing *s, int target, slv_box cells, slv_box owner)
{
    const slv_use *use = s->uses.items[target];
    slv_stencil stencil = slv_scatter_stencil(use, s->exchange.step->task->stagger);
    const slv_boxes ghosts =
        slv_ghosts_of(s->c->arena, use->var, (slv_stencils){&stencil, 1}, cells);
    return slv_halo_parts_of(s->c->arena, use->var, ghosts, owner);
}

/* An addition with both ends in a block's array. */
static slv_move addition_at(const summing *s, int target, int block, slv_box box)
{
    const slv_scatter_site *site = s->sites[block];
    slv_buffer *buffer = site->targets.items[target].buffer;
    return (slv_move){site->block,
                      box,
                      .to = buffer,
                      .from = buffer,
                      .to_space = site->space,
                      .from_space = site->space,
                      .kind = SLV_COPY_ADD,
                      .scale = slv_scatter_limit(s->uses.items[target]),
                      .mishap = &site->mishaps[target]};
}

/* Moves an addition from a part's ghosts to the points that they stand for. */
static slv_move to_owner(const summing *s, int target, int block, const slv_halo_part *part)
{
    const slv_box own = slv_own_points(s->uses.items[target]->var, s->sites[block]->block);
    slv_move move = addition_at(
        s, target, block, slv_box_intersect(slv_box_shift(part->ghosts, part->to_source), own));
    for (int axis = 0; axis < 3; axis++)
        move.to_source[axis] = -part->to_source[axis];
    return move;
}

/* Two blocks may have the same ghosts, and the peer knows of only one share. */
static void plan_packing(summing *s, int target, slv_box ghosts, slv_buffer *packed,
                         slv_space space)
{
    const slv_use *use = s->uses.items[target];
    const bool shared = s->store->block_count > 1;
    if (shared)
        slv_add_move(s->c, &s->clearing,
                     (slv_move){s->store->blocks, ghosts, .to = packed, .to_space = space,
                                .kind = SLV_COPY_FILL});
    for (int block = 0; block < s->store->block_count; block++) {
        const slv_scatter rules = slv_scatter_rules(use, s->exchange.step->task->stagger,
                                                    s->store->blocks[block].cells, NULL);
        slv_move move = addition_at(s, target, block, slv_box_intersect(ghosts, rules.reach));
        move.to = packed;
        move.to_space = space;
        move.kind = shared ? SLV_COPY_ADD : SLV_COPY_PLAIN;
        slv_add_move(s->c, &s->packing, move);
    }
}

static slv_parcel *plan_send(summing *s, slv_share peer)
{
    const slv_grid *grid = s->store->grid;
    slv_parcel *parcel = slv_new_parcel(s->c, &s->exchange, SLV_SEND, peer.rank);
    for (int target = 0; target < s->uses.count; target++) {
        const slv_halo_parts parts = parts_between(s, target, slv_cells_of(grid, s->store->share),
                                                   slv_cells_of(grid, peer.patches));
        SLV_FOR_EACH (part, parts)
            plan_packing(s, target, part->ghosts,
                         slv_add_part(s->c, parcel, s->uses.items[target]->var, part->ghosts),
                         parcel->post.space);
    }
    return parcel;
}

static slv_parcel *plan_receive(summing *s, slv_share peer)
{
    const slv_grid *grid = s->store->grid;
    slv_parcel *parcel = slv_new_parcel(s->c, &s->exchange, SLV_RECEIVE, peer.rank);
    for (int target = 0; target < s->uses.count; target++) {
        const slv_halo_parts parts = parts_between(s, target, slv_cells_of(grid, peer.patches),
                                                   slv_cells_of(grid, s->store->share));
        SLV_FOR_EACH (part, parts) {
            slv_buffer *packed =
                slv_add_part(s->c, parcel, s->uses.items[target]->var, part->ghosts);
            for (int block = 0; block < s->store->block_count; block++) {
                slv_move move = to_owner(s, target, block, part);
                move.from = packed;
                move.from_space = parcel->post.space;
                slv_add_move(s->c, &s->unpacking, move);
            }
        }
    }
    return parcel;
}

static void plan_local(summing *s, int target, int source)
{
    const slv_scatter_site *from = s->sites[source];
    for (int block = 0; block < s->store->block_count; block++) {
        const slv_halo_parts parts =
            parts_between(s, target, from->block->cells, s->store->blocks[block].cells);
        SLV_FOR_EACH (part, parts) {
            slv_move move = to_owner(s, target, block, part);
            move.from = from->targets.items[target].buffer;
            move.from_space = from->space;
            slv_add_move(s->c, &s->local, move);
        }
    }
}

static void begin_label(const summing *s, slv_activity activity, const char *what)
{
    slv_begin_label(s->c, activity,
                    slv_phrase(s->c, "%s sums of %s%s", what, s->uses.items[0]->var->name,
                               s->uses.count > 1 ? ", ..." : ""));
}

void slv_sum_back(slv_compiler *c, const slv_step *step, slv_scatter_site *const *sites)
{
    summing s = {c, step->store, sites, .exchange = {.step = step, .tag = slv_take_tag(c)}};
    int width[3] = {0};
    for (int n = 0; n < step->task->use_count; n++) {
        const slv_use *use = &step->task->desc.uses[n];
        if (!slv_use_scatters(use))
            continue;
        SLV_APPEND(c->arena, s.uses, use);
        const slv_stencil stencil = slv_scatter_stencil(use, step->task->stagger);
        slv_fingerprint(c, &stencil, sizeof stencil);
        slv_fingerprint(c, &use->resolution, sizeof use->resolution);
        slv_fingerprint(c, &use->from_zero, sizeof use->from_zero);
        for (int axis = 0; axis < 3; axis++)
            width[axis] = slv_max(width[axis], slv_stencil_width(&stencil, axis));
    }
    if (s.uses.count == 0)
        return;

    slv_ranks peers = {0};
    slv_add_neighbours(c->arena, &peers, s.store->grid, s.store->grid, width);
    slv_parcel **outgoing = SLV_NEW(c->arena, slv_parcel *, peers.count);
    slv_parcel **incoming = SLV_NEW(c->arena, slv_parcel *, peers.count);
    for (int n = 0; n < peers.count; n++) {
        const int rank = peers.items[n];
        const slv_share peer = {rank, slv_share_of(s.store->grid, c->rt->ranks, rank)};
        outgoing[n] = plan_send(&s, peer);
        incoming[n] = plan_receive(&s, peer);
    }
    for (int target = 0; target < s.uses.count; target++)
        for (int source = 0; source < s.store->block_count; source++)
            plan_local(&s, target, source);

    begin_label(&s, SLV_DOING_PACKING, "pack");
    slv_emit_moves(c, s.clearing);
    slv_emit_moves(c, s.packing);
    begin_label(&s, SLV_DOING_MESSAGES, "send");
    for (int n = 0; n < peers.count; n++)
        slv_emit_message(c, outgoing[n]);
    begin_label(&s, SLV_DOING_HALOS, "halo");
    slv_emit_moves(c, s.local);
    begin_label(&s, SLV_DOING_MESSAGES, "receive");
    for (int n = 0; n < peers.count; n++)
        slv_emit_message(c, incoming[n]);
    begin_label(&s, SLV_DOING_PACKING, "unpack");
    slv_emit_moves(c, s.unpacking);
}
