#include "scheduler/emit/tasks.h"

#include "datawarehouse/family_use.h"
#include "datawarehouse/particles/bounds.h"
#include "datawarehouse/use.h"
#include "scheduler/emit/arguments.h"
#include "scheduler/emit/guards.h"
#include "scheduler/emit/particles.h"
#include "scheduler/emit/reductions.h"
#include "scheduler/emit/scatter.h"
#include "scheduler/emit/sweeps.h"
#include "scheduler/execute/calls.h"
#include "scheduler/execute/rows.h"
#include "scheduler/graph/near_task.h"
#include "scheduler/ir/parts.h"

#include <assert.h>

enum {
    PREFETCH_BYTES = 4096
};

/* A task on one array of its level. */
typedef struct task_on_array {
    slv_emitter *e;
    const slv_op *op;
    const slv_task *task;
    int array;
    slv_space space;
    slv_uses uses;
    bool by_block;  /* its views are those of one block, so a node takes no other's points */
    bool uncounted; /* its terms are left out of the reductions */
    int member;     /* of a task that is repeated over a family */
    slv_view *shared_views;
    slv_scatter_site *site;
    const slv_stencils *stencils; /* as in slv_call */
} task_on_array;

static slv_buffer *buffer_of(const task_on_array *it, const slv_binding *binding)
{
    return slv_buffer_of(it->e, binding->slot, it->array);
}

/* Points beyond a block go with its last cells. */
static slv_box cells_of_part(const slv_part *part)
{
    slv_box cells = part->box;
    for (int axis = 0; axis < 3; axis++) {
        cells.lo[axis] = slv_min(cells.lo[axis], part->block->cells.hi[axis] - 1);
        cells.hi[axis] = slv_min(cells.hi[axis], part->block->cells.hi[axis]);
    }
    return cells;
}

slv_box slv_with_ghosts_beside(slv_box box, slv_box own)
{
    for (int axis = 0; axis < 3 && !slv_box_empty(box); axis++) {
        box.lo[axis] = box.lo[axis] <= own.lo[axis] ? INT_MIN : box.lo[axis];
        box.hi[axis] = box.hi[axis] >= own.hi[axis] ? INT_MAX : box.hi[axis];
    }
    return box;
}

static void touch_exactly(const task_on_array *it, slv_node *node, const slv_binding *binding,
                          const slv_part *part)
{
    slv_emitter *e = it->e;
    const slv_grid *grid = it->op->grid;
    const slv_var *var = binding->var;
    const slv_box cells = cells_of_part(part);
    slv_buffer *buffer = buffer_of(it, binding);
    if (var->centering == SLV_PER_PATCH) {
        (binding->writes ? slv_writes : slv_reads)(e, node, buffer, it->space,
                                                   slv_patches_under(grid, cells));
    } else if (binding->writes) {
        const slv_box points =
            slv_box_intersect(slv_points_of(grid, var->stagger, cells),
                              slv_region_points(grid, var->stagger, it->task->desc.region));
        slv_writes(e, node, buffer, it->space,
                   slv_with_ghosts_beside(points, slv_own_points(var, part->block)));
    }
    const slv_slot *slot = binding->slot;
    const slv_block *holder = slot->source ? slot->windows[part->block->index].block : part->block;
    SLV_FOR_EACH (stencil, binding->stencils) {
        const slv_box read = slv_stencil_bounds(grid, stencil, cells);
        if (!holder->layout->grid->hierarchy) {
            slv_reads(e, node, buffer, it->space, read);
            continue;
        }
        /* A window's indices say nothing of a refined reader's chunks. */
        slv_footprint print = {0};
        slv_add_to_footprint(e, &print, holder, grid->hierarchy ? holder->cells : read);
        slv_touch_footprint(e, node, buffer, it->space, &print, SLV_POINTS_AND_GHOSTS, false);
    }
}

static void touch_variables(const task_on_array *it, slv_node *node, slv_parts parts)
{
    slv_emitter *e = it->e;
    const bool by_chunk = it->op->grid->hierarchy != NULL;
    slv_footprint own = {0};
    const bool whole = slv_take_whole_level(e, &own, it->op->grid->layout, it->space);
    slv_footprint reach = own;
    double points = 0;
    SLV_FOR_EACH (part, parts) {
        points += (double)slv_box_volume(part->box);
        if (!by_chunk || whole)
            continue;
        slv_add_to_footprint(e, &own, part->block, part->box);
        slv_add_to_footprint(e, &reach, part->block,
                             slv_box_grow(part->box, part->block->layout->ghosts));
    }
    for (int n = 0; n < it->op->bindings.count; n++) {
        const slv_binding *binding = &it->op->bindings.items[n];
        const slv_use *use = &it->uses.items[n];
        if (!binding->var || slv_use_scatters(use))
            continue;
        const bool per_patch = binding->var->centering == SLV_PER_PATCH;
        node->bytes_used += slv_bytes_per_point(use) / slv_max(use->members, 1) *
                            (per_patch ? (double)slv_calls_in(node) : points);
        if (by_chunk && !per_patch && !binding->slot->source)
            slv_touch_footprint(
                e, node, buffer_of(it, binding), it->space, binding->halo.count ? &reach : &own,
                binding->writes || binding->halo.count ? SLV_POINTS_AND_GHOSTS : SLV_POINTS,
                binding->writes);
        else
            SLV_FOR_EACH (part, parts)
                touch_exactly(it, node, binding, part);
    }
}

int64_t slv_lookahead(const slv_binding *binding, slv_strides strides)
{
    int64_t farthest = 0;
    SLV_FOR_EACH (stencil, binding->stencils) {
        const int *above = stencil->far.above;
        const int64_t offset = above[2] ? above[2] * strides.plane : above[1] * strides.row;
        farthest = offset > farthest ? offset : farthest;
    }
    return farthest + PREFETCH_BYTES / (int64_t)slv_type_size(binding->var->type);
}

/* Of one block, or of the whole array if that is NULL. */
static slv_view view_of(const task_on_array *it, const slv_binding *binding, const slv_block *block)
{
    const slv_slot *slot = binding->slot;
    const slv_array *array = slot->arrays[it->array];
    slv_view view = slv_array_view(array, it->space);
    if (slot->source && array != slot->source->arrays[it->array]) {
        assert(block);
        view = slv_placed(view, slot->windows[block->index].placing, 1);
    } else if (block && !slot->source) {
        const slv_array part = slv_block_in(array, block, binding->var->centering == SLV_PER_PATCH);
        view = slv_array_view(&part, it->space);
    }
    view.ahead = slv_lookahead(binding, view.strides);
    if (it->task->desc.kernel)
        view.strides = slv_strides_on(it->op->grid, view.strides);
    return view;
}

/* All but the reductions, the scatters and the particle variables. */
static slv_view *bind_views(const task_on_array *it, slv_relocations *list, const slv_block *block)
{
    slv_emitter *e = it->e;
    slv_view *views = SLV_NEW(e->arena, slv_view, it->uses.count);
    slv_use uses[SLV_MAX_USES];
    for (int n = 0; n < it->uses.count; n++) {
        const slv_binding *binding = &it->op->bindings.items[n];
        slv_use *use = memcpy(&uses[n], &it->uses.items[n], sizeof *use);
        const size_t skipped = use->members ? (size_t)it->member * slv_size_of_member(use) : 0;
        if (use->constant && use->members && !it->task->particles) {
            use->constant_size = slv_size_of_member(use);
            use->constant = (const char *)use->constant + skipped;
        }
        if (!binding->var || slv_use_scatters(use))
            continue;
        views[n] = view_of(it, binding, block);
        slv_relocate(e, list, (void *)&views[n].data, buffer_of(it, binding), it->space,
                     ((size_t)binding->component + skipped) * (size_t)views[n].strides.component *
                         slv_type_size(binding->var->type));
    }
    slv_bind_values(e, list, views, (slv_uses){uses, .count = it->uses.count}, it->space);
    return views;
}

/* The CPU's tiles share their views, unless each needs something of its own in them. */
static slv_view *views_for(task_on_array *it, slv_node *node, const slv_block *block)
{
    if (it->by_block || it->space == SLV_GPU || it->task->particles ||
        slv_task_has(it->task, SLV_REDUCES) || it->member > 0)
        return bind_views(it, &node->relocations, it->by_block ? block : NULL);
    if (!it->shared_views)
        it->shared_views = bind_views(it, &it->e->draft.plan->relocations, NULL);
    return it->shared_views;
}

static void take_partials(const task_on_array *it, int64_t count, slv_partials *partials)
{
    for (int n = 0; n < it->uses.count; n++)
        if (it->uses.items[n].access == SLV_REDUCES)
            partials[n] = (it->uncounted ? slv_take_uncounted : slv_take_partials)(
                it->e, it->uses.items[n].scalar, it->space, count);
}

static void bind_partials(const task_on_array *it, slv_node *node, slv_view *views,
                          const slv_partials *partials)
{
    for (int n = 0; n < it->uses.count; n++)
        if (it->uses.items[n].access == SLV_REDUCES)
            slv_bind_partials(it->e, node, (void *)&views[n].data, partials[n], it->space);
}

static unsigned binned_uses(const slv_task *task)
{
    unsigned binned = 0;
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].access == SLV_REDUCES && task->desc.uses[n].scalar->binned)
            binned |= 1U << n;
    return binned;
}

/* Bypassing the cache can pay only for outputs that would not stay in the workers' own. */
static bool may_stream(const task_on_array *it)
{
    const slv_placement *placement = &it->e->rt->placement;
    size_t bytes = 0;
    for (int n = 0; n < it->uses.count; n++) {
        if (it->uses.items[n].access != SLV_COMPUTES)
            continue;
        const slv_array *array = it->op->bindings.items[n].slot->arrays[it->array];
        if (!array->aligned)
            return false;
        bytes += array->bytes;
    }
    return it->space == SLV_HOST && !it->task->particles &&
           bytes > placement->cache_bytes * (size_t)placement->threads / 2;
}

static slv_body *add_sweep(task_on_array *it, const slv_work *tile, slv_view **views)
{
    slv_emitter *e = it->e;
    const slv_task *task = it->task;
    slv_sweep_node *sweep = SLV_ADD_NODE(e, slv_sweep_node, it->space, tile->home);
    slv_node *node = &sweep->body.node;
    *views = views_for(it, node, tile->parts.items->block);
    sweep->kernel = task->desc.kernel;
    sweep->sampler = slv_sampler_for(e, task);
    sweep->sweep.geometry = slv_geometry_of(task->grid, task->stagger);
    sweep->sweep.binned = binned_uses(task);
    const bool is_placed = !it->by_block && task->grid->hierarchy;
    slv_bind_pieces(e, sweep,
                    is_placed ? slv_parts_in_domain(e->c, tile->parts, task->stagger) : tile->parts,
                    *views, is_placed);
    sweep->skips_far_points = !task->particles && slv_skips_far_points(task);
    sweep->member = slv_repeats_of(task) > 1 ? it->member : SLV_ALL_MEMBERS;
    sweep->may_stream = !sweep->skips_far_points && may_stream(it);
    e->draft.plan->may_stream = e->draft.plan->may_stream || sweep->may_stream;

    slv_box around = {0};
    for (int n = 0; it->by_block && n < tile->parts.count; n++)
        around = slv_box_around(around, tile->parts.items[n].box);
    for (int n = 0; n < it->uses.count; n++) {
        const slv_binding *read = &it->op->bindings.items[n];
        if (read->var && read->slot->source)
            slv_view_across(e->arena, &(*views)[n], read->var, read->stencils.items,
                            slv_box_length(around, 0));
    }
    slv_device *device = e->rt->device;
    slv_partials partials[SLV_MAX_USES];
    take_partials(it,
                  it->space == SLV_GPU
                      ? device->calls->count_partials(device, sweep->kernel, &sweep->sweep)
                      : 1,
                  partials);
    bind_partials(it, node, *views, partials);
    return &sweep->body;
}

/* On a refined level, a function that is called for cells takes all the points around its block,
 * unless it takes the orphans apart. Those that another block owns land among the ghosts. */
static slv_call call_for(const task_on_array *it, const slv_part *part)
{
    const slv_task *task = it->task;
    const slv_grid *grid = task->grid;
    const slv_box cells = cells_of_part(part);
    slv_call call = {task,
                     task->desc.any_box ? cells : slv_patches_under(grid, cells),
                     part->box,
                     slv_geometry_of(grid, task->stagger),
                     .stencils = it->stencils,
                     .within = grid->hierarchy ? cells : grid->all_cells,
                     .orphans = part->orphans};
    const bool to_high_sides = grid->depth > 0 && (part->orphans || !slv_takes_orphans_apart(task));
    const bool by_cells = slv_is_called_for_cells(task) && !part->orphans;
    for (int axis = 0; axis < 3; axis++) {
        call.ends[axis] = to_high_sides               ? part->block->cells.hi[axis]
                          : slv_has_walls(grid, axis) ? grid->info.cells[axis]
                                                      : -1;
        if (grid->hierarchy && by_cells && slv_staggered(task->stagger, axis))
            call.region.hi[axis] += part->box.hi[axis] == call.ends[axis];
    }
    if (by_cells && task->desc.region.kind != SLV_EVERYWHERE)
        call.region = slv_box_intersect(call.region,
                                        slv_region_points(grid, task->stagger, task->desc.region));
    return call;
}

static slv_body *add_calls(task_on_array *it, const slv_work *tile, slv_view **views)
{
    slv_emitter *e = it->e;
    const slv_task *task = it->task;
    const unsigned binned = binned_uses(task);
    if (binned && it->space == SLV_GPU)
        slv_refuse(e->c,
                   "task \"%s\" adds up \"%s\" in a gpu_function, so that sum cannot be "
                   "reproducible; use a kernel, or run the task on the CPU",
                   task->desc.name, task->desc.uses[__builtin_ctz(binned)].scalar->name);
    const slv_call call = call_for(it, tile->parts.items);
    slv_partials partials[SLV_MAX_USES];
    take_partials(it, it->space == SLV_GPU ? slv_count_calls(&call) : 1, partials);
    /* On the GPU each call has partial results of its own, which must start at the identity. */
    for (int n = 0; it->space == SLV_GPU && n < it->uses.count; n++)
        if (it->uses.items[n].access == SLV_REDUCES)
            slv_emit_span(e,
                          (slv_copy){SLV_COPY_FILL,
                                     .offset = slv_identity(it->uses.items[n].scalar->reduction)},
                          partials[n].buffer, SLV_GPU, partials[n].span, 0);

    slv_call_node *calls = SLV_ADD_NODE(e, slv_call_node, it->space, tile->home);
    slv_node *node = &calls->body.node;
    calls->call = call;
    calls->call.views = *views = views_for(it, node, tile->parts.items->block);
    node->unrecordable = !task->desc.replayable || slv_is_guarded(task);
    bind_partials(it, node, *views, partials);
    return &calls->body;
}

static slv_body *emit_tile(task_on_array *it, const slv_work *tile)
{
    slv_emitter *e = it->e;
    const slv_block *block = tile->parts.items->block;
    slv_twin_node *twin = slv_add_twin(e, it->task, it->space, tile->home);
    slv_view *views = NULL;
    slv_body *body = (it->task->desc.kernel ? add_sweep : add_calls)(it, tile, &views);
    body->task = it->task;
    for (int n = 0; (it->by_block || it->op->grid->depth == 0) && n < tile->parts.count; n++)
        body->cells = slv_box_around(body->cells, cells_of_part(&tile->parts.items[n]));
    slv_place_in_wavefront(e, &body->node, slv_chunks_of(e, block->layout), tile->chunk);
    slv_touch_scalars(e, &body->node, it->uses);
    touch_variables(it, &body->node,
                    it->task->particles ? slv_own_parts(e->c, it->op->grid, 0) : tile->parts);
    if (it->site)
        slv_bind_targets(e, it->op, it->site, body, views, tile->parts.items, it->member);
    slv_guard_body(e, body, twin);
    return body;
}

static void emit_tiles(task_on_array *it, slv_tiles tiles)
{
    if (tiles.count > 0)
        slv_prepare_scalars(it->e, it->uses, it->space);
    const bool by_part = !it->task->desc.kernel || (it->by_block && it->op->grid->hierarchy);
    SLV_FOR_EACH (tile, tiles) {
        for (it->member = 0; it->member < slv_repeats_of(it->task); it->member++) {
            for (int n = 0; by_part && n < tile->parts.count; n++)
                emit_tile(it, &(slv_work){{&tile->parts.items[n], 1}, tile->home, tile->chunk});
            if (!by_part)
                emit_tile(it, tile);
        }
    }
}

/* Each node has particles all over the blocks, so none can start before the rim is ready. */
static void emit_particles(task_on_array *it, const slv_block *block)
{
    slv_emitter *e = it->e;
    const int count = slv_particle_parts(e, it->space);
    slv_part whole = {block, .box = block->cells};
    SLV_FOR_EACH (other, it->op->grid->layout->own)
        whole.box = slv_box_around(whole.box, other->cells);
    slv_prepare_scalars(e, it->uses, it->space);
    const size_t placings = slv_claim_particles(e, it->task, it->space);
    for (int n = 0; n < count; n++) {
        const slv_work tile = {{&whole, 1}, .home = n * e->rt->placement.threads / count};
        slv_bind_particles(e, (slv_sweep_node *)emit_tile(it, &tile), n, placings);
    }
}

static void emit_core(task_on_array *it, slv_box core)
{
    const slv_block *block = it->op->grid->layout->in_array[it->array].items;
    if (!it->op->grid->hierarchy && !it->task->particles)
        emit_tiles(it, slv_tiles_of_block(it->e, it->op, block, core, true));
}

static void emit_rim(task_on_array *it, slv_box core)
{
    const slv_op *op = it->op;
    const slv_block *block = op->grid->layout->in_array[it->array].items;
    if (it->task->particles) {
        emit_particles(it, block);
    } else if (!op->grid->hierarchy) {
        emit_tiles(it, slv_tiles_of_block(it->e, op, block, core, false));
    } else {
        const bool whole_patches = slv_takes_whole_patches(it->task);
        emit_tiles(it, slv_tiles_by_chunk(it->e, op->parts, it->space, whole_patches));
        it->uncounted = true;
        emit_tiles(it, slv_tiles_by_chunk(it->e, op->uncounted, it->space, whole_patches));
    }
}

static bool computes_whole_block(const slv_op *op, int n, const slv_block *block)
{
    const slv_task *task = op->task;
    return op->kind == SLV_OP_TASK && op->grid->depth == 0 &&
           task->desc.uses[n].access == SLV_COMPUTES &&
           slv_box_contains(slv_region_points(op->grid, task->stagger, task->desc.region),
                            slv_points_of(op->grid, task->stagger, block->cells));
}

void slv_claim_slots(slv_emitter *e, const slv_op *op)
{
    const slv_layout *layout = op->grid->layout;
    for (int n = 0; n < op->bindings.count; n++) {
        const slv_binding *binding = &op->bindings.items[n];
        for (int array = 0; binding->var && array < layout->array_count; array++) {
            const slv_block *block = layout->in_array[array].items;
            slv_buffer *buffer = slv_buffer_of(e, binding->slot, array);
            const slv_space space = slv_space_of(op->where, block);
            buffer->name = binding->var->name;
            if (binding->writes)
                slv_will_write(e, buffer, space,
                               binding->discards || computes_whole_block(op, n, block));
            else
                slv_will_read(e, buffer, space);
        }
    }
}

static const slv_stencils *stencils_to_check(slv_emitter *e, const slv_op *op)
{
    if (!e->rt->options.check)
        return NULL;
    slv_stencils *stencils = SLV_NEW(e->arena, slv_stencils, op->bindings.count);
    for (int n = 0; n < op->bindings.count; n++)
        SLV_FOR_EACH (stencil, op->bindings.items[n].stencils)
            SLV_APPEND(e->arena, stencils[n], *stencil);
    return stencils;
}

static task_on_array begin_array(slv_emitter *e, const slv_op *op, int array)
{
    const slv_task *task = op->task;
    task_on_array it = {e,
                        op,
                        task,
                        array,
                        slv_space_of_array(op->where, op->grid->layout, array),
                        {task->desc.uses, .count = task->use_count},
                        .by_block = task->particles ? !op->grid->hierarchy
                                                    : !task->desc.kernel || op->mishaps,
                        .stencils = stencils_to_check(e, op)};
    SLV_FOR_EACH (binding, op->bindings)
        it.by_block = it.by_block || (binding->var && binding->slot->source);
    if (op->mishaps)
        it.site = slv_begin_scatter(e, op, array);
    return it;
}

void slv_emit_task(slv_emitter *e, const slv_op *op, slv_exchange *ghosts)
{
    const int arrays = op->grid->layout->array_count;
    task_on_array on_array[SLV_MAX_ARRAYS];
    slv_box cores[SLV_MAX_ARRAYS];
    slv_claim_slots(e, op);
    for (int array = 0; array < arrays; array++) {
        on_array[array] = begin_array(e, op, array);
        cores[array] = op->core[array];
    }
    slv_begin_label(e, SLV_DOING_TASKS, op->name);
    if (op->why_unfused && op->task->desc.kernel && op->grid->depth == 0)
        slv_remark_on_label(e, slv_phrase(e->c, "is not fused: %s", op->why_unfused));
    const slv_label *label = e->label;
    const slv_tally_marks *marks = slv_mark_limits(e, op);
    for (int array = 0; array < arrays; array++)
        emit_core(&on_array[array], cores[array]);
    if (ghosts)
        slv_end_exchange(e, ghosts);
    e->label = label;
    for (int array = 0; array < arrays; array++)
        emit_rim(&on_array[array], cores[array]);
    slv_scale_limits(e, op, marks);
    for (int array = 0; op->mishaps && array < arrays; array++)
        slv_end_scatter(e, op, on_array[array].site, array);
}
