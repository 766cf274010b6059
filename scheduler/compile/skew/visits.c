#include "scheduler/compile/skew/visits.h"

#include "runtime/runtime.h"
#include "scheduler/compile/arguments.h"
#include "scheduler/compile/moves.h"
#include "scheduler/compile/reductions.h"
#include "scheduler/compile/tasks.h"

/* A box around all that a tile does to a slot. */
typedef struct footprint {
    slv_box read;
    slv_box written;
} footprint;

static slv_box part_within(const slv_stroke_piece *piece, const slv_outline *outline)
{
    slv_box limits;
    for (int axis = 0; axis < 3; axis++) {
        const int lag = piece->stroke->lag[axis];
        const slv_tile_side lo = outline->lo[axis];
        const slv_tile_side hi = outline->hi[axis];
        limits.lo[axis] = lo.at + lo.lean * lag - piece->to_place[axis];
        limits.hi[axis] = hi.at + hi.lean * lag - piece->to_place[axis];
    }
    return slv_box_intersect(piece->box, limits);
}

static slv_tile_result *result_for(slv_compiler *c, slv_node *node, const slv_scalar *scalar,
                                   int pass)
{
    SLV_FOR_EACH (known, node->tile->results)
        if ((*known)->scalar == scalar && (*known)->pass == pass)
            return *known;
    slv_tile_result *result = SLV_NEW(c->arena, slv_tile_result, 1);
    *result = (slv_tile_result){scalar, pass, NULL};
    const slv_partials partial = slv_take_partials(c, scalar, SLV_HOST, 1);
    slv_relocate(c, node, (void *)&result->partial, partial.buffer, SLV_HOST,
                 (size_t)partial.span.lo[0] * sizeof(double));
    slv_writes(c, node, partial.buffer, SLV_HOST, partial.span);
    SLV_APPEND(c->arena, node->tile->results, result);
    return result;
}

/* Every read asks for the part of its slot that the first stroke on that will need next. */
static void bind_variable(slv_compiler *c, const slv_skewing *skewing, slv_node *node,
                          slv_view *view, const slv_stroke_piece *piece, const slv_binding *binding)
{
    slv_bind_view(c, node, view, binding->slot->buffers[0], SLV_HOST);
    view->strides = slv_strides_on(binding->var->grid, view->strides);
    const int *shift = piece->to_index;
    view->origin = slv_offset(view, -shift[0], -shift[1], -shift[2]);

    const slv_track *track = &skewing->tracks.items[slv_track_number(skewing, binding->slot)];
    const int axis = node->tile->axis;
    view->ahead = (piece->stroke->lag[axis] - track->least_lag[axis] + node->tile->thickness) *
                  slv_stride_along(view->strides, axis);
}

static void bind_task(slv_compiler *c, const slv_skewing *skewing, slv_node *node, slv_visit *visit,
                      const slv_stroke_piece *piece)
{
    const slv_step *step = piece->stroke->step;
    const slv_task *task = step->task;
    slv_view *views = SLV_NEW(c->arena, slv_view, task->use_count);
    visit->kernel = task->desc.kernel;
    visit->sampler = slv_sampler_for(c, task, NULL);
    visit->delay -= piece->to_index[node->tile->axis];
    visit->piece = (slv_piece){slv_box_shift(visit->piece.box, piece->to_index), views,
                               .aligned_i = step->store->blocks->cells.lo[0] + piece->to_index[0]};
    visit->sweep = (slv_sweep){slv_geometry_of(task->grid, task->stagger), .piece_count = 1};
    if (piece->own)
        visit->results = SLV_NEW(c->arena, slv_tile_result *, task->use_count);
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->var) {
            bind_variable(c, skewing, node, &views[n], piece, &step->bindings[n]);
            visit->bytes_used +=
                (double)slv_box_volume(visit->piece.box) * slv_bytes_per_point(use);
        } else if (use->access != SLV_REDUCES) {
            slv_bind_value(c, node, &views[n], use, false);
        } else {
            /* Neighbouring tiles run on different workers. */
            views[n].data = slv_arena_take(c->arena, sizeof(slv_binned), SLV_CACHE_LINE);
            if (piece->own) {
                visit->results[n] = result_for(c, node, use->scalar, visit->pass);
                visit->sweep.binned |= (unsigned)use->scalar->binned << n;
            }
        }
    }
}

static slv_move move_of(const slv_stroke_piece *piece, slv_box box)
{
    const slv_step *step = piece->stroke->step;
    const slv_binding *to = piece->stroke->walls ? piece->stroke->walls : step->bindings;
    slv_move move = {step->store->blocks, box, .to = to->slot->buffers[0], .to_space = SLV_HOST,
                     .from_space = SLV_HOST};
    if (piece->stroke->walls)
        return slv_as_wall(move, to->var, &piece->layer);
    if (step->binding_count > 1) {
        move.from = step->bindings[1].slot->buffers[0];
    } else {
        move.kind = SLV_COPY_FILL;
        move.shift = step->value;
    }
    return move;
}

static void bind_move(slv_compiler *c, slv_node *node, slv_visit *visit, slv_move move)
{
    if (!move.wall) {
        slv_bind_copy(c, node, &visit->copy, &move);
        return;
    }
    visit->kernel = move.wall->kernel;
    visit->sampler = slv_sampler_for(c, NULL, move.var);
    visit->piece = slv_bind_wall_piece(c, node, &move);
    visit->sweep =
        (slv_sweep){slv_geometry_of(move.var->grid, move.var->stagger), .piece_count = 1};
}

static slv_account *account_of(slv_compiler *c, const slv_stroke *stroke)
{
    const slv_step *step = stroke->step;
    slv_ledger *ledger = c->rt->ledger;
    slv_account *account =
        stroke->walls ? slv_account_for(ledger, SLV_DOING_HALOS,
                                        slv_phrase(c, "ghosts of %s", stroke->walls->var->name))
        : step->task  ? slv_account_for(ledger, SLV_DOING_TASKS, step->task->desc.name)
                      : slv_account_for(ledger, SLV_DOING_HALOS, step->name);
    if (!account)
        longjmp(c->escape, 1);
    return account;
}

static void add_visit(slv_compiler *c, const slv_skewing *skewing, slv_node *node,
                      const slv_stroke_piece *piece, slv_box box)
{
    slv_skewed_tile *tile = node->tile;
    const slv_stroke *stroke = piece->stroke;
    const int axis = tile->axis;
    const int delay = stroke->lag[axis] + piece->to_place[axis];
    tile->first_front = slv_min(tile->first_front, box.lo[axis] + delay);
    tile->end_front = slv_max(tile->end_front, box.hi[axis] + delay);

    slv_visit *visit = SLV_NEW(c->arena, slv_visit, 1);
    *visit = (slv_visit){.piece.box = box,
                         .delay = delay,
                         .pass = stroke->pass,
                         .account = c->rt->ledger ? account_of(c, stroke) : NULL};
    if (stroke->step->task && !stroke->walls)
        bind_task(c, skewing, node, visit, piece);
    else
        bind_move(c, node, visit, move_of(piece, box));
    if (stroke->pass > 0)
        visit->sampler.first_spots = 0;
    SLV_APPEND(c->arena, tile->visits, visit);
}

static void leave_footprints(const slv_skewing *skewing, footprint *footprints,
                             const slv_stroke_piece *piece, slv_box box)
{
    const slv_binding *walls = piece->stroke->walls;
    const slv_step *step = piece->stroke->step;
    for (int n = 0; n < (walls ? 1 : step->binding_count); n++) {
        const slv_binding *binding = walls ? walls : &step->bindings[n];
        if (!binding->var)
            continue;
        footprint *print = &footprints[slv_track_number(skewing, binding->slot)];
        const int reach[3] = {slv_reach_of_binding(binding, 0), slv_reach_of_binding(binding, 1),
                              slv_reach_of_binding(binding, 2)};
        if (walls || binding->writes)
            print->written = slv_box_around(print->written, box);
        if (!binding->writes)
            print->read =
                slv_box_around(print->read, walls ? slv_box_shift(box, piece->layer.to_mirror)
                                                  : slv_box_grow(box, reach));
    }
}

/* The balancer spreads the time of a tile over these cells. */
static void note_cells(slv_node *node, const slv_stroke_piece *piece, slv_box box)
{
    const slv_task *task = piece->stroke->step->task;
    if (!piece->own || !task)
        return;
    node->task = task;
    node->cells = slv_box_around(node->cells, slv_cells_under(task->grid, box));
}

void slv_emit_tile(slv_compiler *c, const slv_tiling *tiling, const slv_outline *outline, int home)
{
    const slv_skewing *skewing = tiling->skewing;
    footprint *footprints = SLV_NEW(c->arena, footprint, skewing->tracks.count);
    slv_node *node = NULL;
    SLV_FOR_EACH (piece, tiling->pieces) {
        const slv_box box = part_within(piece, outline);
        if (slv_box_empty(box))
            continue;
        if (!node) {
            node = slv_add_node(c, SLV_NODE_SKEWED, SLV_HOST, home);
            node->tile = SLV_NEW(c->arena, slv_skewed_tile, 1);
            *node->tile = tiling->blank;
        }
        slv_enter_pass(c, &tiling->passes[piece->stroke->pass]);
        add_visit(c, skewing, node, piece, box);
        leave_footprints(skewing, footprints, piece, box);
        note_cells(node, piece, box);
    }
    for (int n = 0; n < skewing->tracks.count; n++) {
        slv_buffer *buffer = skewing->tracks.items[n].slot->buffers[0];
        if (!slv_box_empty(footprints[n].read))
            slv_reads(c, node, buffer, SLV_HOST, footprints[n].read);
        if (!slv_box_empty(footprints[n].written))
            slv_writes(c, node, buffer, SLV_HOST, footprints[n].written);
    }
}
