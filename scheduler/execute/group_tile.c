#include "scheduler/execute/group_tile.h"

#include "scheduler/execute/tile_call.h"

/* A view in which point p is what p + shift was. */
static slv_view shifted(slv_view view, const int shift[3])
{
    view.origin = slv_offset(&view, shift[0], shift[1], shift[2]);
    return view;
}

slv_view slv_array_of_tile(const slv_group_tile *tile, const slv_operand *operand)
{
    return slv_placed(operand->array, &tile->block->placing, 1);
}

static slv_view view_of(const slv_group_tile *tile, const slv_operand *operand)
{
    if (!operand->in_scratch)
        return slv_array_of_tile(tile, operand);
    const int *lo = tile->cells.lo;
    slv_view view = shifted(operand->scratch, (int[3]){-lo[0], -lo[1], -lo[2]});
    view.data = tile->scratch + operand->scratch_offset;
    view.components = operand->var->components;
    return view;
}

static slv_box points_held(const slv_group_tile *tile, const slv_operand *operand)
{
    return slv_points_near(tile->block, tile->cells, operand->offsets);
}

/* For the calls that are listed from now on. */
static void follow_front(const slv_group_tile *tile, int lag)
{
    if (tile->list)
        tile->list->delay = lag;
}

/* An affine copy takes its scale and shift from `factor` and `offset`. No components are all. */
static void copy_box(const slv_group_tile *tile, const slv_var *var, slv_copy copy, slv_view to,
                     slv_view from, slv_box box)
{
    if (slv_box_empty(box))
        return;
    slv_tile_call call = {.piece.box = box, .copy = copy};
    call.copy.type = var->type;
    call.copy.components = copy.components ? copy.components : var->components;
    slv_copy_between(&call.copy, &call.copied, &to, &from, box);
    call.copied.scale = copy.factor;
    call.copied.shift = copy.offset;
    slv_submit_call(tile, &call);
}

static slv_view from_component(slv_view view, int component)
{
    view.origin += component * view.strides.component;
    return view;
}

static void fill(const slv_group_tile *tile, const slv_operand *operand, int component, slv_pin pin)
{
    const slv_view view = from_component(view_of(tile, operand), component);
    copy_box(tile, operand->var,
             (slv_copy){SLV_COPY_FILL, .components = pin.components, .offset = pin.value}, view,
             view, slv_box_intersect(pin.points, points_held(tile, operand)));
}

/* From the array of `source`, which may be the operand itself. */
static void load(const slv_group_tile *tile, const slv_operand *operand, const slv_operand *source)
{
    const slv_grid *grid = tile->group->grid;
    const int *period = grid->info.cells;
    const slv_box held = points_held(tile, operand);
    const slv_box images = tile->group->wraps ? slv_images_under(grid, held) : SLV_NO_OFFSET;
    slv_box valid = slv_block_in(source->storage, tile->block, false).box;
    for (int axis = 0; axis < 3; axis++) {
        if (tile->group->wraps && grid->info.periodic[axis]) {
            valid.lo[axis] = 0;
            valid.hi[axis] = period[axis];
        }
    }
    SLV_FOR_BOX (images, x, y, z) {
        const int there[3] = {x * period[0], y * period[1], z * period[2]};
        copy_box(
            tile, operand->var, (slv_copy){.kind = SLV_COPY_PLAIN}, view_of(tile, operand),
            shifted(slv_array_of_tile(tile, source), (int[3]){-there[0], -there[1], -there[2]}),
            slv_box_intersect(held, slv_box_shift(valid, there)));
    }
}

/* Some points of the domain, which a member is called for. */
typedef struct image {
    slv_box box;
    int there[3]; /* from them to their images in the tile */
    int period;   /* as in slv_sweep */
} image;

/* Whether a result goes straight to its array, in aligned chunks, and no member reads it. */
static bool can_stream(const slv_group *group, const slv_member *member, int use,
                       const slv_piece *piece)
{
    const slv_operand *operand = &group->operands.items[member->subjects[use]];
    const slv_view *view = &piece->views[use];
    return !operand->in_scratch && operand->last_member == member - group->members.items &&
           operand->storage->aligned && slv_offset(view, piece->aligned_i, 0, 0) % SLV_LANES == 0;
}

static bool call_member(const slv_group_tile *tile, const slv_member *member, image at, bool counts)
{
    const slv_group *group = tile->group;
    const slv_task *task = member->task;
    const int uses = task->use_count;
    slv_view views[SLV_MAX_USES];
    slv_tile_term terms[SLV_MAX_USES];
    if (slv_box_empty(at.box))
        return true;
    slv_tile_call call = {
        &member->callee,
        {at.box, views, .aligned_i = tile->cells.lo[0] - at.there[0]},
        .sweep = {slv_geometry_of(task->grid, task->stagger), .piece_count = 1,
                  .streaming = tile->streaming && slv_task_has(task, SLV_COMPUTES),
                  .period = at.period},
        .terms.items = terms,
        .delay = at.there[slv_front_axis(group)]};
    for (int n = 0; n < uses; n++) {
        const slv_use *use = &task->desc.uses[n];
        const int subject = member->subjects[n];
        views[n] = use->var ? shifted(view_of(tile, &group->operands.items[subject]), at.there)
                            : member->callee.views[n];
        views[n].ahead += member->ahead;
        if (call.sweep.streaming && use->access == SLV_COMPUTES)
            call.sweep.streaming = can_stream(group, member, n, &call.piece);
        if (use->access != SLV_REDUCES)
            continue;
        terms[call.terms.count++] =
            (slv_tile_term){n, use->scalar->reduction, counts ? tile->partials[subject] : NULL};
        call.sweep.binned |= (unsigned)(counts && use->scalar->binned) << n;
    }
    return slv_submit_call(tile, &call);
}

static bool copy_image(const slv_group_tile *tile, const slv_member *member, image at)
{
    const slv_operand *operands = tile->group->operands.items;
    const slv_operand *to = &operands[member->subjects[0]];
    const slv_wall_layer *layer = &member->copy->layer;
    const bool fills = member->subjects[1] < 0;
    copy_box(tile, to->var,
             (slv_copy){fills ? SLV_COPY_FILL : SLV_COPY_PLAIN, .components = layer->components,
                        .offset = member->copy->value},
             from_component(view_of(tile, to), layer->component),
             view_of(tile, fills ? to : &operands[member->subjects[1]]),
             slv_box_shift(at.box, at.there));
    return true;
}

/* Only the tile's own points count in reductions. */
static bool call_on_image(const slv_group_tile *tile, const slv_member *member, image at)
{
    if (member->copy)
        return copy_image(tile, member, at);
    if (!tile->partials || !slv_task_has(member->task, SLV_REDUCES))
        return call_member(tile, member, at, false);
    const slv_box own =
        slv_box_shift(slv_points_of_tile(tile->block, member->task->stagger, tile->cells),
                      (int[3]){-at.there[0], -at.there[1], -at.there[2]});
    slv_box boxes[7] = {slv_box_intersect(at.box, own)};
    const int count = 1 + slv_box_subtract(at.box, own, boxes + 1);
    for (int n = 0; n < count; n++) {
        at.box = boxes[n];
        if (!call_member(tile, member, at, n == 0))
            return false;
    }
    return true;
}

/* Across a periodic wall, a kernel sees the indices that the points have within the domain. The
 * CPU's loop can wrap those along its rows, which spares it rows of one point. */
static bool evaluate(const slv_group_tile *tile, const slv_member *member, slv_box within)
{
    const slv_grid *grid = tile->group->grid;
    const int *period = grid->info.cells;
    slv_box wanted =
        slv_box_intersect(slv_points_near(tile->block, tile->cells, member->offsets), within);
    for (int axis = 0; axis < 3 && grid->hierarchy; axis++)
        wanted.hi[axis] =
            slv_min(wanted.hi[axis], tile->block->cells.hi[axis] + member->beyond[axis]);
    for (int axis = 0; axis < 2; axis++) {
        wanted.lo[axis] = tile->group->spans[axis] ? 0 : wanted.lo[axis];
        wanted.hi[axis] = tile->group->spans[axis] ? period[axis] : wanted.hi[axis];
    }
    slv_box images = slv_images_under(grid, wanted);
    slv_box region = member->region;
    const bool wraps_rows = member->task && !tile->device && slv_box_length(images, 0) > 1 &&
                            images.lo[0] >= -1 && images.hi[0] <= 2 &&
                            slv_box_length(region, 0) == period[0];
    if (wraps_rows) {
        region.lo[0] = wanted.lo[0];
        region.hi[0] = wanted.hi[0];
        images.lo[0] = 0;
        images.hi[0] = 1;
    }
    SLV_FOR_BOX (images, x, y, z) {
        image at = {.there = {x * period[0], y * period[1], z * period[2]},
                    .period = wraps_rows * period[0]};
        at.box = slv_box_intersect(
            region, slv_box_shift(wanted, (int[3]){-at.there[0], -at.there[1], -at.there[2]}));
        if (!slv_box_empty(at.box) && !call_on_image(tile, member, at))
            return false;
    }
    return true;
}

/* `callee` is for the wall's kernel, if it has one. */
static bool apply_layer(const slv_group_tile *tile, const slv_operand *operand,
                        slv_wall_layer layer, const slv_callee *callee)
{
    const slv_var *var = operand->var;
    const slv_view view = from_component(view_of(tile, operand), layer.component);
    const slv_view mirrors = shifted(view, layer.to_mirror);
    if (!layer.wall->kernel) {
        copy_box(tile, var,
                 (slv_copy){SLV_COPY_AFFINE, .components = layer.components, .factor = layer.scale,
                            .offset = layer.shift},
                 view, mirrors, layer.ghosts);
        return true;
    }
    slv_view views[SLV_MAX_USES] = {mirrors, view};
    for (int n = 2; n < layer.wall->kernel->arg_count; n++)
        views[n] = callee->views[n];
    slv_tile_call call = {callee,
                          {layer.ghosts, views, .aligned_i = tile->cells.lo[0]},
                          .sweep = {slv_geometry_of(var->grid, var->stagger), .piece_count = 1}};
    return slv_submit_call(tile, &call);
}

/* No point of the tile reads a ghost whose mirror image it does not hold. */
static bool apply_in_scratch(const slv_group_tile *tile, const slv_operand *operand, slv_side side,
                             slv_wall_layer layer)
{
    const slv_box held = points_held(tile, operand);
    layer.ghosts = slv_box_intersect(layer.ghosts, held);
    if (!slv_mirrors(operand->var, side))
        fill(tile, operand, 0, (slv_pin){.points = layer.ghosts});
    else if (!slv_box_empty(layer.ghosts) &&
             slv_box_contains(held, slv_box_shift(layer.ghosts, layer.to_mirror)))
        return apply_layer(tile, operand, layer, operand->walls[side]);
    return true;
}

static void wrap_around(const slv_group_tile *tile, const slv_operand *operand)
{
    for (int side = 0; side < 4; side++) {
        const int axis = side / 2;
        if (!tile->group->spans[axis] || operand->reach[axis] == 0)
            continue;
        const int period = tile->group->grid->info.cells[axis];
        int to_source[3] = {0};
        to_source[axis] = side % 2 ? -period : period;
        slv_box ghosts = SLV_ALL_INDICES;
        ghosts.lo[axis] = side % 2 ? period : -operand->reach[axis];
        ghosts.hi[axis] = ghosts.lo[axis] + operand->reach[axis];
        const slv_view view = view_of(tile, operand);
        copy_box(tile, operand->var, (slv_copy){.kind = SLV_COPY_PLAIN}, view,
                 shifted(view, to_source), slv_box_intersect(ghosts, points_held(tile, operand)));
    }
}

/* A wall takes in the ghosts beyond those of earlier axes. A ghost is due when the writer has
 * reached both it and its mirror image. */
static bool apply_walls(const slv_group_tile *tile, const slv_operand *operand)
{
    const int along = slv_front_axis(tile->group);
    const int lag = tile->group->members.items[operand->last_writer].lag[along];
    slv_box box = slv_with_images(operand->var->grid, slv_var_box(operand->var));
    for (slv_side side = 0; side < SLV_EVERY_WALL; side++) {
        for (int depth = 1; depth <= operand->depths[side]; depth++) {
            for (int c = 0; c < operand->var->components;) {
                const slv_wall_layer layer = slv_wall_layer_from(operand->var, box, side, depth, c);
                follow_front(tile, lag + slv_max(layer.to_mirror[along], 0));
                if (!apply_in_scratch(tile, operand, side, layer))
                    return false;
                c += layer.components;
            }
        }
        if (side % 2)
            box.hi[side / 2] += operand->depths[side];
        else
            box.lo[side / 2] -= operand->depths[side];
    }
    return true;
}

/* On an adapted grid, a tile's last points may be images across a periodic wall. */
slv_stored_boxes slv_stored_by(const slv_group_tile *tile, const slv_operand *operand)
{
    const int *period = operand->var->grid->info.cells;
    const slv_box own = slv_points_of_tile(tile->block, operand->var->stagger, tile->cells);
    const slv_box images = slv_images_under(operand->var->grid, own);
    slv_stored_boxes boxes = {0};
    SLV_FOR_BOX (images, x, y, z) {
        const int there[3] = {x * period[0], y * period[1], z * period[2]};
        boxes.items[boxes.count++] = slv_box_intersect(own, slv_box_shift(operand->points, there));
    }
    return boxes;
}

static void store(const slv_group_tile *tile, const slv_operand *operand)
{
    const slv_stored_boxes boxes = slv_stored_by(tile, operand);
    const ptrdiff_t number = operand - tile->group->operands.items;
    for (int n = 0; n < boxes.count; n++)
        copy_box(tile, operand->var, (slv_copy){.kind = SLV_COPY_PLAIN},
                 tile->outputs ? tile->outputs[number * SLV_MOST_IMAGES + n]
                               : slv_array_of_tile(tile, operand),
                 view_of(tile, operand), boxes.items[n]);
}

static bool finish_write(const slv_group_tile *tile, const slv_operand *operand, int member)
{
    const slv_var *var = operand->var;
    const bool pins = var->stagger && (operand->in_scratch || operand->last_member > member);
    for (slv_side side = 0; side < SLV_EVERY_WALL && pins; side++) {
        for (int c = 0; var->walls[side] && c < var->components;) {
            slv_pin pin = slv_pin_from(var, side, c);
            pin.points = slv_with_images(var->grid, pin.points);
            fill(tile, operand, c, pin);
            c += pin.components;
        }
    }
    if (member != operand->last_writer || !operand->in_scratch)
        return true;
    if (operand->stored && !tile->device)
        store(tile, operand);
    wrap_around(tile, operand);
    return apply_walls(tile, operand);
}

static bool run_kernel(const slv_group_tile *tile, const slv_member *member, slv_box within)
{
    const int number = (int)(member - tile->group->members.items);
    const slv_use *uses = member->task->desc.uses;
    const slv_operand *operands = tile->group->operands.items;
    for (int n = 0; n < member->task->use_count; n++) {
        const slv_operand *operand = uses[n].var ? &operands[member->subjects[n]] : NULL;
        if (!operand || !operand->in_scratch || operand->first_member != number)
            continue;
        follow_front(tile, operand->lag);
        if (operand->loaded || operand->carried >= 0)
            load(tile, operand, operand->loaded ? operand : &operands[operand->carried]);
        else if (operand->cleared)
            fill(tile, operand, 0, (slv_pin){.points = SLV_ALL_INDICES});
    }
    const int lag = member->lag[slv_front_axis(tile->group)];
    follow_front(tile, lag);
    bool fine = evaluate(tile, member, within);
    for (int n = 0; n < member->task->use_count && fine; n++) {
        follow_front(tile, lag);
        if (slv_use_writes(&uses[n]))
            fine = finish_write(tile, &operands[member->subjects[n]], number);
    }
    return fine;
}

bool slv_run_member(const slv_group_tile *tile, const slv_member *member, slv_box within)
{
    if (tile->list)
        tile->list->member = member;
    if (member->task)
        return run_kernel(tile, member, within);
    slv_wall_layer layer = member->copy->layer;
    if (!layer.wall)
        return evaluate(tile, member, within);
    layer.ghosts = slv_box_intersect(member->region, within);
    return apply_layer(tile, &tile->group->operands.items[*member->subjects], layer,
                       &member->callee);
}

bool slv_run_group_tile(const slv_group_tile *tile)
{
    SLV_FOR_EACH (member, tile->group->members)
        if (!slv_run_member(tile, member, SLV_ALL_INDICES))
            return false;
    return true;
}
