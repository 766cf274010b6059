#include "scheduler/compile/moves.h"

#include "runtime/runtime.h"
#include "scheduler/compile/arguments.h"
#include "scheduler/compile/guards.h"
#include "scheduler/compile/tiles.h"

/* Fewer points than this are not shared among the workers. */
enum {
    FEWEST_SHARED_POINTS = 1024
};

slv_move slv_as_wall(slv_move move, const slv_var *var, const slv_wall_layer *layer)
{
    memcpy(move.to_source, layer->to_mirror, sizeof move.to_source);
    move.from = move.to;
    move.kind = SLV_COPY_AFFINE;
    move.scale = layer->scale;
    move.shift = layer->shift;
    move.wall = layer->wall->kernel ? layer->wall : NULL;
    move.var = var;
    return move;
}

void slv_add_move(slv_compiler *c, slv_moves *moves, slv_move move)
{
    if (!slv_box_empty(move.box))
        SLV_APPEND(c->arena, *moves, move);
}

/* The GPU reaches the host's memory, which is pinned, so it makes any move that involves it. */
static slv_space mover(const slv_move *move)
{
    return move->from && move->from_space == SLV_GPU ? SLV_GPU : move->to_space;
}

static slv_box source_box(const slv_move *move)
{
    return slv_box_shift(move->box, move->to_source);
}

void slv_bind_copy(slv_compiler *c, slv_node *node, slv_copy *copy, const slv_move *move)
{
    const slv_array *to = move->to->array;
    *copy = (slv_copy){
        .to_strides = to->strides,
        .extent = {slv_box_length(move->box, 0), slv_box_length(move->box, 1),
                   slv_box_length(move->box, 2), to->components},
        .type = to->type,
        .kind = move->kind,
        .scale = move->scale,
        .shift = move->shift,
        .mishap = move->mishap,
    };
    slv_relocate(c, node, &copy->to, move->to, move->to_space, slv_array_offset(to, move->box));
    if (!move->from)
        return;
    copy->from_strides = move->from->array->strides;
    slv_relocate(c, node, &copy->from, move->from, move->from_space,
                 slv_array_offset(move->from->array, source_box(move)));
}

static void bind_copies(slv_compiler *c, slv_node *node, slv_moves moves)
{
    node->copies = SLV_NEW(c->arena, slv_copy, moves.count);
    slv_bind_halted(c, node, &node->halted);
    SLV_FOR_EACH (move, moves)
        slv_bind_copy(c, node, &node->copies[node->copy_count++], move);
}

void slv_begin_wall_sweep(slv_compiler *c, slv_node *node, const slv_var *var,
                          const slv_wall_desc *wall, slv_sweep sweep)
{
    node->kernel = wall->kernel;
    node->sampler = slv_sampler_for(c, NULL, var);
    node->sweep = sweep;
    node->sweep.geometry = slv_geometry_of(var->grid, var->stagger);
    slv_bind_halted(c, node, &node->sweep.halted);
}

slv_view *slv_bind_wall_views(slv_compiler *c, slv_node *node, const slv_wall_desc *wall,
                              slv_buffer *to, slv_buffer *from)
{
    slv_view *views = SLV_NEW(c->arena, slv_view, wall->kernel->arg_count);
    slv_bind_view(c, node, &views[0], from, node->space);
    slv_bind_view(c, node, &views[1], to, node->space);
    for (int n = 2; n < wall->kernel->arg_count; n++)
        slv_bind_value(c, node, &views[n], &wall->uses[n - 2], true);
    return views;
}

slv_piece slv_bind_wall_piece(slv_compiler *c, slv_node *node, const slv_move *move)
{
    slv_view *views = slv_bind_wall_views(c, node, move->wall, move->to, move->from);
    views[0].origin =
        slv_offset(&views[0], move->to_source[0], move->to_source[1], move->to_source[2]);
    return (slv_piece){move->box, views, .aligned_i = move->block->cells.lo[0]};
}

static void bind_wall_kernel(slv_compiler *c, slv_node *node, slv_moves moves)
{
    const slv_wall_desc *wall = moves.items->wall;
    slv_piece *pieces = SLV_NEW(c->arena, slv_piece, moves.count);
    slv_begin_wall_sweep(c, node, moves.items->var, wall,
                         (slv_sweep){.pieces = pieces, .piece_count = moves.count});
    SLV_FOR_EACH (move, moves)
        *pieces++ = slv_bind_wall_piece(c, node, move);
}

static void emit_node(slv_compiler *c, slv_moves moves, int home)
{
    if (moves.count == 0)
        return;
    const slv_wall_desc *wall = moves.items->wall;
    const slv_space space = mover(moves.items);
    if (wall)
        slv_prepare_scalars(c, wall->uses, SLV_MAX_WALL_USES, space);
    slv_node *twin = wall ? slv_add_twin(c, NULL, space, home) : NULL;
    slv_node *node = slv_add_node(c, wall ? SLV_NODE_SWEEP : SLV_NODE_COPIES, space, home);
    (wall ? bind_wall_kernel : bind_copies)(c, node, moves);
    SLV_FOR_EACH (move, moves) {
        if (move->from)
            slv_reads(c, node, move->from, move->from_space, source_box(move));
        slv_writes(c, node, move->to, move->to_space, move->box);
    }
    if (wall)
        slv_guard_node(c, node, NULL, twin);
}

static void emit_group(slv_compiler *c, slv_moves group)
{
    const slv_move *first = group.items;
    int64_t points = 0;
    SLV_FOR_EACH (move, group)
        points += slv_box_volume(move->box);
    if (mover(first) == SLV_GPU || points < FEWEST_SHARED_POINTS) {
        emit_node(c, group, first->block ? slv_home_of(c, first->block, first->box) : 0);
        return;
    }
    for (int worker = 0; worker < c->rt->placement.threads; worker++) {
        slv_moves mine = {0};
        SLV_FOR_EACH (move, group) {
            slv_move part = *move;
            part.box = slv_box_intersect(move->box, slv_slab_of(c, move->block, worker));
            slv_add_move(c, &mine, part);
        }
        emit_node(c, mine, worker);
    }
}

/* The moves of a batch are independent. Those that one body can make on one device share nodes. */
static void emit_batch(slv_compiler *c, slv_moves batch)
{
    while (batch.count > 0) {
        slv_moves group = {0};
        slv_moves others = {0};
        SLV_FOR_EACH (move, batch) {
            slv_moves *kind = move->wall == batch.items->wall && mover(move) == mover(batch.items)
                                  ? &group
                                  : &others;
            SLV_APPEND(c->arena, *kind, *move);
        }
        emit_group(c, group);
        batch = others;
    }
}

static bool depends_on_any(const slv_move *move, slv_moves earlier)
{
    SLV_FOR_EACH (other, earlier)
        if (other->to == move->from && slv_box_overlaps(other->box, source_box(move)))
            return true;
    return false;
}

void slv_emit_moves(slv_compiler *c, slv_moves moves)
{
    slv_moves batch = {moves.items, 0};
    SLV_FOR_EACH (move, moves) {
        if (move->kind != SLV_COPY_ADD && depends_on_any(move, batch)) {
            emit_batch(c, batch);
            batch = (slv_moves){move, 0};
        }
        batch.count++;
    }
    emit_batch(c, batch);
}
