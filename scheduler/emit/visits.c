/* Makes the node of one skewed tile, with a visit for each piece of a stage in it. */
#include "scheduler/emit/arguments.h"
#include "scheduler/emit/reductions.h"
#include "scheduler/emit/schedules.h"
#include "scheduler/emit/skewed.h"
#include "scheduler/emit/sweeps.h"
#include "scheduler/emit/tasks.h"
#include "scheduler/execute/skewed_tile.h"
#include "scheduler/execute/temporal_block.h"

/* A box around all that a tile does to a slot. */
typedef struct extent {
    slv_box read;
    slv_box written;
} extent;

typedef struct tiler {
    slv_emitter *e;
    const slv_skewing *skewing;
    const slv_block *block;
    slv_skewed_node *tile;
    extent *extents; /* by track */
} tiler;

static slv_node *node_of(const tiler *it)
{
    return &it->tile->body.node;
}

static slv_box part_within(const slv_stage_piece *piece, const slv_outline *outline)
{
    slv_box limits;
    for (int axis = 0; axis < 3; axis++) {
        const int lag = piece->stage->lag[axis];
        const slv_tile_side lo = outline->lo[axis];
        const slv_tile_side hi = outline->hi[axis];
        limits.lo[axis] = lo.at + lo.lean * lag - piece->to_place[axis];
        limits.hi[axis] = hi.at + hi.lean * lag - piece->to_place[axis];
    }
    return slv_box_intersect(piece->box, limits);
}

static slv_tile_result *result_for(const tiler *it, const slv_scalar *scalar, int pass)
{
    slv_emitter *e = it->e;
    SLV_FOR_EACH (known, it->tile->results)
        if ((*known)->scalar == scalar && (*known)->pass == pass)
            return *known;
    slv_tile_result *result = SLV_NEW(e->arena, slv_tile_result, 1);
    *result = (slv_tile_result){scalar, pass, NULL};
    slv_bind_partials(e, node_of(it), (void *)&result->partial,
                      slv_take_partials(e, scalar, SLV_HOST, 1), SLV_HOST);
    SLV_APPEND(e->arena, it->tile->results, result);
    return result;
}

static void bind_array(const tiler *it, void *target, slv_slot *slot)
{
    slv_relocate(it->e, &node_of(it)->relocations, target, slv_buffer_of(it->e, slot, 0), SLV_HOST,
                 0);
}

/* Every read asks for the part of its slot that the first stage on that will need next. */
static void bind_variable(const tiler *it, slv_view *view, const slv_stage_piece *piece,
                          const slv_binding *binding)
{
    *view = slv_array_view(binding->slot->arrays[0], SLV_HOST);
    bind_array(it, (void *)&view->data, binding->slot);
    view->strides = slv_strides_on(binding->var->grid, view->strides);
    const int *shift = piece->to_index;
    view->origin = slv_offset(view, -shift[0], -shift[1], -shift[2]);

    const slv_skewing *skewing = it->skewing;
    const slv_track *track = &skewing->tracks.items[slv_track_number(skewing, binding->slot)];
    const int axis = it->tile->axis;
    view->ahead = (piece->stage->lag[axis] - track->least_lag[axis] + it->tile->thickness) *
                  slv_stride_along(view->strides.row, view->strides.plane, axis);
}

static void bind_task(const tiler *it, slv_visit *visit, const slv_stage_piece *piece)
{
    slv_emitter *e = it->e;
    const slv_op *op = piece->stage->op;
    const slv_task *task = op->task;
    const slv_uses uses = {task->desc.uses, .count = task->use_count};
    slv_view *views = SLV_NEW(e->arena, slv_view, task->use_count);
    visit->kernel = task->desc.kernel;
    visit->sampler = slv_sampler_for(e, task);
    visit->delay -= piece->to_index[it->tile->axis];
    visit->piece = (slv_piece){slv_box_shift(visit->piece.box, piece->to_index), views,
                               .aligned_i = it->block->cells.lo[0] + piece->to_index[0]};
    visit->sweep = (slv_sweep){slv_geometry_of(task->grid, task->stagger), .piece_count = 1};
    if (piece->own)
        visit->results = SLV_NEW(e->arena, slv_tile_result *, task->use_count);
    slv_bind_values(e, &node_of(it)->relocations, views, uses, SLV_HOST);
    slv_touch_scalars(e, node_of(it), uses);
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->var) {
            bind_variable(it, &views[n], piece, &op->bindings.items[n]);
            visit->bytes_used +=
                (double)slv_box_volume(visit->piece.box) * slv_bytes_per_point(use);
        } else if (use->access == SLV_REDUCES) {
            /* Neighbouring tiles run on different workers. */
            views[n].data = slv_arena_take(e->arena, sizeof(slv_binned), SLV_CACHE_LINE);
            if (piece->own) {
                visit->results[n] = result_for(it, use->scalar, visit->pass);
                visit->sweep.binned |= (unsigned)use->scalar->binned << n;
            }
        }
    }
}

static void bind_wall_kernel(const tiler *it, slv_visit *visit, const slv_binding *read,
                             const slv_wall_desc *wall, const slv_box_pair *pair)
{
    slv_emitter *e = it->e;
    const slv_var *var = read->var;
    visit->kernel = wall->kernel;
    visit->sampler = slv_sampler_for_wall(e, var, wall);
    visit->piece =
        (slv_piece){pair->box, slv_bind_wall(e, node_of(it), wall, slv_buffer_of(e, read->slot, 0)),
                    it->block->cells.lo[0], .placing = slv_part_beyond_wall(e, pair).placing};
    visit->sweep = (slv_sweep){slv_geometry_of(var->grid, var->stagger), .piece_count = 1};
}

/* A wall, or else a copy. */
static void bind_move(const tiler *it, slv_visit *visit, const slv_stage_piece *piece)
{
    const slv_op *op = piece->stage->op;
    const slv_binding *walls = piece->stage->walls;
    const slv_binding *to = walls ? walls : op->bindings.items;
    const slv_wall_layer *layer = &piece->layer;
    const slv_site site = slv_site_of(it->block);
    const slv_box_pair pair = {site,
                               site,
                               visit->piece.box,
                               {layer->to_mirror[0], layer->to_mirror[1], layer->to_mirror[2]},
                               layer->scale,
                               layer->shift};
    if (walls && layer->wall->kernel) {
        bind_wall_kernel(it, visit, walls, layer->wall, &pair);
        return;
    }
    slv_slot *from = walls ? to->slot : op->bindings.count > 1 ? op->bindings.items[1].slot : NULL;
    slv_copy *copy = visit->copy = SLV_NEW(it->e->arena, slv_copy, 1);
    slv_copy_box *box = SLV_NEW(it->e->arena, slv_copy_box, 1);
    slv_set_copy_box(box, &pair, &pair.box, (int[3]){0});
    *copy = (slv_copy){walls  ? SLV_COPY_AFFINE
                       : from ? SLV_COPY_PLAIN
                              : SLV_COPY_FILL,
                       to->var->type,
                       to->var->components,
                       .boxes = box,
                       .box_count = 1,
                       .offset = op->value};
    copy->to_component = copy->from_component = to->slot->arrays[0]->strides.component;
    bind_array(it, (void *)&copy->to, to->slot);
    if (from)
        bind_array(it, (void *)&copy->from, from);
}

static slv_account *account_of(slv_emitter *e, const slv_stage *stage)
{
    const bool is_task = stage->op->task && !stage->walls;
    const char *name =
        stage->walls ? slv_phrase(e->c, "ghosts of %s", stage->walls->var->name) : stage->op->name;
    return slv_require(
        e->c, slv_account_for(e->rt->ledger, is_task ? SLV_DOING_TASKS : SLV_DOING_HALOS, name));
}

static void add_visit(const tiler *it, const slv_stage_piece *piece, slv_box box)
{
    slv_emitter *e = it->e;
    slv_skewed_node *tile = it->tile;
    const slv_stage *stage = piece->stage;
    const int axis = tile->axis;
    const int delay = stage->lag[axis] + piece->to_place[axis];
    tile->first_front = slv_min(tile->first_front, box.lo[axis] + delay);
    tile->end_front = slv_max(tile->end_front, box.hi[axis] + delay);

    slv_visit *visit = SLV_NEW(e->arena, slv_visit, 1);
    *visit = (slv_visit){.piece.box = box,
                         .delay = delay,
                         .pass = stage->pass,
                         .account = e->rt->ledger ? account_of(e, stage) : NULL};
    e->pass = &e->passes[stage->pass];
    (stage->op->task && !stage->walls ? bind_task : bind_move)(it, visit, piece);
    if (stage->pass > 0)
        visit->sampler.first_spots = 0;
    SLV_APPEND(e->arena, tile->visits, visit);
    /* The balancer spreads the time of a tile over these cells. */
    if (piece->own && stage->op->task) {
        tile->body.task = stage->op->task;
        tile->body.cells = slv_box_around(tile->body.cells, slv_cells_under(stage->op->grid, box));
    }
}

static void extend(const tiler *it, const slv_stage_piece *piece, slv_box box)
{
    const slv_binding *walls = piece->stage->walls;
    const slv_op *op = piece->stage->op;
    for (int n = 0; n < (walls ? 1 : op->bindings.count); n++) {
        const slv_binding *binding = walls ? walls : &op->bindings.items[n];
        if (!binding->var)
            continue;
        extent *so_far = &it->extents[slv_track_number(it->skewing, binding->slot)];
        int reach[3];
        for (int axis = 0; axis < 3; axis++)
            reach[axis] = slv_width_of_stencils(binding->stencils, axis);
        if (walls || binding->writes)
            so_far->written = slv_box_around(so_far->written, box);
        if (!binding->writes)
            so_far->read =
                slv_box_around(so_far->read, walls ? slv_box_shift(box, piece->layer.to_mirror)
                                                   : slv_box_grow(box, reach));
    }
}

static slv_skewed_node *add_tile(slv_emitter *e, const slv_skewing *skewing, int home)
{
    slv_skewed_node *tile = SLV_ADD_NODE(e, slv_skewed_node, SLV_HOST, home);
    tile->passes = skewing->passes > 1 ? &e->loop->temporal_block->passes : NULL;
    tile->axis = skewing->grid->info.dimensions - 1;
    tile->first_front = SLV_FAR;
    tile->end_front = -SLV_FAR;
    tile->thickness = skewing->shape.size[tile->axis];
    return tile;
}

void slv_emit_skewed_tile(slv_emitter *e, const slv_skewing *skewing, const slv_outline *outline,
                          int home)
{
    tiler it = {e, skewing, skewing->grid->layout->own.items,
                .extents = SLV_NEW(e->scratch, extent, skewing->tracks.count)};
    SLV_FOR_EACH (piece, skewing->pieces) {
        const slv_box box = part_within(piece, outline);
        if (slv_box_empty(box))
            continue;
        it.tile = it.tile ? it.tile : add_tile(e, skewing, home);
        add_visit(&it, piece, box);
        extend(&it, piece, box);
    }
    for (int n = 0; it.tile && n < skewing->tracks.count; n++) {
        slv_buffer *buffer = slv_buffer_of(e, skewing->tracks.items[n].slot, 0);
        if (!slv_box_empty(it.extents[n].read))
            slv_reads(e, node_of(&it), buffer, SLV_HOST, it.extents[n].read);
        if (!slv_box_empty(it.extents[n].written))
            slv_writes(e, node_of(&it), buffer, SLV_HOST, it.extents[n].written);
    }
}
