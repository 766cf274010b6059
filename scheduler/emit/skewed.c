/* The front moves along the grid's last axis, and each worker has a slab of that. Tiles lean
 * backwards, so each follows its lower neighbours. Only a slab's first side leans forwards, so that
 * no slab waits for another. That leaves a wedge between two slabs, which follows both. */
#include "scheduler/emit/skewed.h"

#include "scheduler/emit/fronts.h"
#include "scheduler/emit/groups.h"
#include "scheduler/emit/tasks.h"
#include "scheduler/execute/temporal_block.h"

/* A side of a tile. For a member it lies at `at + lean * lag`. */
typedef struct tile_side {
    int at;
    int lean;
} tile_side;

typedef struct tile_outline {
    tile_side lo[3];
    tile_side hi[3];
} tile_outline;

/* A box around all that a tile does to an operand. */
typedef struct extent {
    slv_box read;
    slv_box written;
} extent;

static slv_visit visit_to(const slv_group *group, const slv_member *member,
                          const tile_outline *outline)
{
    const slv_block *block = group->grid->layout->own.items;
    const int *to_place = member->copy ? member->copy->to_place : (const int[3]){0};
    const bool is_wall = member->copy && member->copy->layer.wall;
    slv_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] =
            outline->lo[axis].at + outline->lo[axis].lean * member->lag[axis] - to_place[axis];
        box.hi[axis] =
            outline->hi[axis].at + outline->hi[axis].lean * member->lag[axis] - to_place[axis];
    }
    box = slv_box_intersect(box, is_wall ? member->region
                                         : slv_with_images(group->grid, member->region));
    const int along = group->grid->info.dimensions - 1;
    return (slv_visit){
        member, slv_box_intersect(box, slv_points_near(block, block->cells, member->offsets)),
        .delay = member->lag[along] + to_place[along]};
}

static void extend(slv_box *so_far, slv_box box)
{
    *so_far = slv_box_around(*so_far, box);
}

static void note_copy(extent *extents, const slv_visit *visit)
{
    const int *subjects = visit->member->subjects;
    const slv_wall_layer *layer = &visit->member->copy->layer;
    extend(&extents[subjects[0]].written, visit->box);
    if (layer->wall || subjects[1] >= 0)
        extend(&extents[subjects[!layer->wall]].read, slv_box_shift(visit->box, layer->to_mirror));
}

static void note_kernel(extent *extents, slv_visit *visit)
{
    const slv_task *task = visit->member->task;
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (!use->var)
            continue;
        extent *so_far = &extents[visit->member->subjects[n]];
        visit->bytes_used += (double)slv_box_volume(visit->box) * slv_bytes_per_point(use);
        if (slv_use_writes(use))
            extend(&so_far->written, visit->box);
        else
            extend(&so_far->read,
                   slv_box_plus(visit->box, slv_offsets_in(slv_stencil_of_read(task, use).far)));
    }
}

static void touch_arrays(slv_emitter *e, const slv_skewing *skewing, slv_node *node,
                         const extent *extents)
{
    for (int n = 0; n < skewing->group->operands.count; n++) {
        slv_buffer *buffer = slv_buffer_of(e, skewing->bindings[n].slot, 0);
        if (!slv_box_empty(extents[n].read))
            slv_reads(e, node, buffer, SLV_HOST, extents[n].read);
        if (!slv_box_empty(extents[n].written))
            slv_writes(e, node, buffer, SLV_HOST, extents[n].written);
    }
}

/* Adds nothing if no member reaches into the outline. */
static void emit_tile(slv_emitter *e, const slv_skewing *skewing, const tile_outline *outline,
                      int home)
{
    const slv_group *group = skewing->group;
    const slv_block *block = group->grid->layout->own.items;
    const int along = group->grid->info.dimensions - 1;
    extent *extents = SLV_NEW(e->scratch, extent, group->operands.count);
    slv_skewed_tile *tile = SLV_NEW(e->arena, slv_skewed_tile, 1);
    *tile =
        (slv_skewed_tile){.passes = skewing->passes > 1 ? &e->loop->temporal_block->passes : NULL,
                          .first_front = SLV_FAR,
                          .end_front = -SLV_FAR};
    slv_box points = {0};
    size_t bytes = 0;
    SLV_FOR_EACH (member, group->members) {
        slv_visit visit = visit_to(group, member, outline);
        if (slv_box_empty(visit.box))
            continue;
        if (member->task) {
            note_kernel(extents, &visit);
            extend(&points, slv_box_intersect(visit.box,
                                              slv_points_near(block, block->cells, SLV_NO_OFFSET)));
        } else {
            note_copy(extents, &visit);
        }
        tile->first_front = slv_min(tile->first_front, visit.box.lo[along] + visit.delay);
        tile->end_front = slv_max(tile->end_front, visit.box.hi[along] + visit.delay);
        SLV_APPEND(e->arena, tile->visits, visit);
        bytes += slv_bytes_of_calls(group, member, visit.box);
    }
    if (tile->visits.count == 0)
        return;
    slv_reserve_scratch(e, SLV_HOST, slv_scratch_for(bytes));
    slv_group_parts parts = {0};
    SLV_APPEND(e->arena, parts, (slv_group_part){block, block->cells, true});
    slv_group_node *it = slv_add_group_node(e, group, parts, home, SLV_HOST);
    it->skewed = tile;
    /* The balancer spreads the time of a tile over these cells. */
    it->body.cells = slv_cells_under(group->grid, points);
    it->body.task = slv_box_empty(points) ? NULL : it->body.task;
    touch_arrays(e, skewing, &it->body.node, extents);
}

/* Side `index` of `count` equal parts. The outer ones take in all that is left. */
static tile_side side_of(slv_box box, int axis, int index, int count)
{
    if (index == 0 || index == count)
        return (tile_side){index ? SLV_FAR : -SLV_FAR, 0};
    return (tile_side){slv_box_slice(box, axis, index, count).lo[axis], -1};
}

/* Emits the tiles between the sides that the outline has above this axis. */
static void emit_across(slv_emitter *e, const slv_skewing *skewing, slv_box fronts,
                        tile_outline outline, int axis, int home)
{
    if (axis < 0) {
        emit_tile(e, skewing, &outline, home);
        return;
    }
    const int count = (slv_box_length(fronts, axis) - 1) / skewing->shape.size[axis] + 1;
    for (int n = 0; n < count; n++) {
        outline.lo[axis] = side_of(fronts, axis, n, count);
        outline.hi[axis] = side_of(fronts, axis, n + 1, count);
        emit_across(e, skewing, fronts, outline, axis - 1, home);
    }
}

static void emit_tiles(slv_emitter *e, const slv_skewing *skewing)
{
    const int axis = skewing->grid->info.dimensions - 1;
    const int *lag = skewing->lag;
    const int workers = e->rt->placement.threads;
    /* Where the front is when the middle stage is in the block. */
    const slv_box fronts = slv_box_shift(skewing->grid->layout->own.items->cells,
                                         (int[3]){lag[0] / 2, lag[1] / 2, lag[2] / 2});
    const int length = slv_box_length(fronts, axis);
    const int thinnest = slv_max(2 * lag[axis], 1); /* or its two sides would cross */
    const int slabs = slv_clamp(length / thinnest, 1, workers);
    const int layers = slv_max(length / slabs / slv_max(skewing->shape.length, thinnest), 1);

    /* A wedge goes to the worker below it, which therefore gets a thinner slab. */
    slv_box slab_fronts = fronts;
    slab_fronts.lo[axis] -= lag[axis];
    slab_fronts.hi[axis] -= lag[axis];
    tile_outline outline;
    for (int other = 0; other < 3; other++) {
        outline.lo[other] = side_of(fronts, other, 0, 1);
        outline.hi[other] = side_of(fronts, other, 1, 1);
    }
    for (int n = 0; n < slabs * layers; n++) {
        outline.lo[axis] = side_of(slab_fronts, axis, n, slabs * layers);
        outline.hi[axis] = side_of(slab_fronts, axis, n + 1, slabs * layers);
        outline.lo[axis].lean *= n % layers ? 1 : -1;
        emit_across(e, skewing, fronts, outline, axis - 1, n / layers * workers / slabs);
    }
    for (int n = 1; n < slabs; n++) {
        outline.lo[axis] = outline.hi[axis] = side_of(slab_fronts, axis, n, slabs);
        outline.hi[axis].lean = 1;
        emit_across(e, skewing, fronts, outline, axis - 1, (n - 1) * workers / slabs);
    }
}

/* Every read asks for the part of its slot that the first stage on that will need next. */
static void aim_prefetches(const slv_skewing *skewing)
{
    slv_group *group = skewing->group;
    const int axis = group->grid->info.dimensions - 1;
    int64_t stride = 0; /* a level's arrays have one shape */
    for (int n = 0; n < group->operands.count; n++) {
        slv_view *view = &group->operands.items[n].array;
        const slv_track *track =
            &skewing->tracks.items[slv_track_number(skewing, skewing->bindings[n].slot)];
        stride = axis == 2 ? view->strides.plane : axis == 1 ? view->strides.row : 1;
        view->ahead = (group->tile[axis] - track->least_lag[axis]) * stride;
    }
    SLV_FOR_EACH (member, group->members)
        member->ahead = member->lag[axis] * stride;
}

void slv_emit_skewed(slv_emitter *e, const slv_op *op)
{
    if (op->grid->layout->own.count == 0)
        return;
    slv_claim_slots(e, op);
    slv_begin_label(e, SLV_DOING_TASKS, op->name);
    slv_group *group = op->skewing->group;
    slv_bind_group(e, group, op->skewing->bindings, &e->draft.plan->relocations, SLV_HOST);
    aim_prefetches(op->skewing);
    SLV_FOR_EACH (member, group->members)
        if (e->rt->ledger)
            member->account =
                slv_require(e->c, slv_account_for(e->rt->ledger,
                                                  member->task ? SLV_DOING_TASKS : SLV_DOING_HALOS,
                                                  member->name));
    emit_tiles(e, op->skewing);
}
