#include "scheduler/emit/groups.h"

#include "scheduler/emit/arguments.h"
#include "scheduler/emit/guards.h"
#include "scheduler/emit/kept_source.h"
#include "scheduler/emit/reductions.h"
#include "scheduler/emit/scratch.h"
#include "scheduler/emit/sweeps.h"
#include "scheduler/emit/tasks.h"
#include "scheduler/emit/tiles.h"

/* A node takes several tiles. Several nodes for each worker leave something to steal. */
enum {
    NODES_PER_WORKER = 4,
    FEWEST_POINTS = 2048,
    THINNEST = 16 /* times the margin, unless workers would be idle */
};

static const slv_kernel *wall_kernel_of(const slv_member *member)
{
    return member->copy && member->copy->layer.wall ? member->copy->layer.wall->kernel : NULL;
}

/* Also turns to the scalars of the member's pass. */
static slv_uses uses_of(slv_emitter *e, const slv_member *member)
{
    e->pass = &e->passes[member->pass];
    if (member->copy)
        return wall_kernel_of(member) ? slv_uses_of_wall(member->copy->layer.wall) : (slv_uses){0};
    return (slv_uses){member->task->desc.uses, .count = member->task->use_count};
}

static bool runs_wall_kernel(const slv_operand *operand, int side)
{
    return operand->depths[side] > 0 && operand->var->walls[side]->kernel;
}

static void prepare_scalars(slv_emitter *e, const slv_group *group, slv_space space)
{
    SLV_FOR_EACH (member, group->members)
        slv_prepare_scalars(e, uses_of(e, member), space);
    SLV_FOR_EACH (operand, group->operands)
        for (int side = 0; side < SLV_EVERY_WALL; side++)
            if (runs_wall_kernel(operand, side))
                slv_prepare_scalars(e, slv_uses_of_wall(operand->var->walls[side]), space);
}

static slv_callee bind_wall(slv_emitter *e, slv_relocations *list, const slv_var *var,
                            const slv_wall_desc *wall, slv_space space)
{
    slv_callee callee = {SLV_NEW(e->arena, slv_view, wall->kernel->arg_count),
                         slv_sampler_for_wall(e, var, wall)};
    callee.sampler.first_spots = 0;
    slv_bind_values(e, list, callee.views + 2, slv_uses_of_wall(wall), space);
    return callee;
}

static void bind_member(slv_emitter *e, slv_relocations *list, const slv_group *group,
                        slv_member *member, slv_space space)
{
    const slv_uses uses = uses_of(e, member);
    if (wall_kernel_of(member))
        member->callee = bind_wall(e, list, group->operands.items[*member->subjects].var,
                                   member->copy->layer.wall, space);
    if (!member->task)
        return;
    member->callee =
        (slv_callee){SLV_NEW(e->arena, slv_view, uses.count), slv_sampler_for(e, member->task)};
    member->callee.sampler.first_spots = 0;
    slv_bind_values(e, list, member->callee.views, uses, space);
}

void slv_bind_group(slv_emitter *e, slv_group *group, const slv_binding *bindings,
                    slv_relocations *list, slv_space space)
{
    SLV_FOR_EACH (member, group->members)
        bind_member(e, list, group, member, space);
    for (int n = 0; n < group->operands.count; n++) {
        slv_operand *operand = &group->operands.items[n];
        const slv_binding *binding = &bindings[n];
        for (int side = 0; side < SLV_EVERY_WALL; side++) {
            if (!runs_wall_kernel(operand, side))
                continue;
            operand->walls[side] = SLV_NEW(e->arena, slv_callee, 1);
            *operand->walls[side] =
                bind_wall(e, list, operand->var, operand->var->walls[side], space);
        }
        if (!binding->var)
            continue;
        slv_buffer *buffer = slv_buffer_of(e, binding->slot, 0);
        operand->array = slv_array_view(buffer->array, space);
        operand->array.strides = slv_strides_on(group->grid, operand->array.strides);
        operand->array.ahead = slv_lookahead(binding, operand->array.strides);
        operand->storage = buffer->array;
        slv_relocate(e, list, (void *)&operand->array.data, buffer, space, 0);
    }
}

static void touch_array(slv_emitter *e, slv_node *node, const slv_binding *binding,
                        const slv_operand *operand, const slv_group_part *part)
{
    slv_buffer *buffer = slv_buffer_of(e, binding->slot, 0);
    const slv_box points = slv_points_of_tile(part->block, binding->var->stagger, part->cells);
    if (operand->loaded)
        slv_reads(e, node, buffer, node->space,
                  slv_points_near(part->block, part->cells, operand->offsets));
    if (operand->stored)
        slv_writes(e, node, buffer, node->space,
                   slv_with_ghosts_beside(slv_box_intersect(points, operand->points),
                                          slv_own_points(binding->var, part->block)));
}

static void touch_arrays(slv_emitter *e, const slv_op *op, slv_group_node *it)
{
    slv_node *node = &it->body.node;
    const bool by_chunk = op->grid->hierarchy != NULL;
    slv_footprint own = {0};
    slv_footprint reach = {0};
    double cells = 0;
    SLV_FOR_EACH (part, it->parts) {
        cells += (double)slv_box_volume(part->cells);
        if (!by_chunk)
            continue;
        slv_add_to_footprint(e, &own, part->block, part->cells);
        slv_add_to_footprint(e, &reach, part->block,
                             slv_box_grow(part->cells, op->grid->layout->ghosts));
    }
    for (int n = 0; n < op->bindings.count; n++) {
        const slv_binding *binding = &op->bindings.items[n];
        const slv_operand *operand = &op->group->operands.items[n];
        if (!binding->var)
            continue;
        node->bytes_used +=
            cells * (double)slv_bytes_each(binding->var) * (operand->loaded + operand->stored);
        if (by_chunk)
            slv_touch_footprint(e, node, slv_buffer_of(e, binding->slot, 0), node->space,
                                operand->stored ? &own : &reach, SLV_POINTS_AND_GHOSTS,
                                operand->stored);
        else
            touch_array(e, node, binding, operand, it->parts.items);
    }
}

static void bind_partials(slv_emitter *e, slv_node *node, double **target,
                          slv_group_reduction reduction, int count)
{
    e->pass = &e->passes[reduction.pass];
    slv_bind_partials(e, node, (void *)target,
                      slv_take_partials(e, reduction.scalar, node->space, count), node->space);
}

slv_group_node *slv_add_group_node(slv_emitter *e, const slv_group *group, slv_group_parts parts,
                                   int home, slv_space space)
{
    slv_group_node *it = SLV_ADD_NODE(e, slv_group_node, space, home);
    slv_node *node = &it->body.node;
    it->group = group;
    it->parts = parts;
    it->first_spots = e->first_spots;
    SLV_FOR_EACH (member, group->members) {
        it->body.task = it->body.task ? it->body.task : member->task;
        slv_touch_scalars(e, node, uses_of(e, member));
    }
    if (it->body.task)
        it->tiles_to_check = slv_sampler_for(e, it->body.task).calls_to_check;
    SLV_FOR_EACH (operand, group->operands)
        for (int side = 0; side < SLV_EVERY_WALL; side++)
            if (runs_wall_kernel(operand, side))
                slv_touch_scalars(e, node, slv_uses_of_wall(operand->var->walls[side]));
    it->partials = SLV_NEW(e->arena, double *, group->reductions.count);
    for (int n = 0; space == SLV_HOST && n < group->reductions.count; n++)
        bind_partials(e, node, &it->partials[n], group->reductions.items[n], 1);
    return it;
}

static slv_group_node *add_node(slv_emitter *e, const slv_op *op, slv_group_parts parts, int home,
                                slv_space space)
{
    slv_group_node *it = slv_add_group_node(e, op->group, parts, home, space);
    for (int n = 0; op->grid->depth == 0 && n < parts.count; n++)
        it->body.cells = slv_box_around(it->body.cells, parts.items[n].cells);
    touch_arrays(e, op, it);
    return it;
}

static void add_parts(slv_emitter *e, slv_group_parts *to, slv_parts parts, bool counts)
{
    SLV_FOR_EACH (part, parts)
        SLV_APPEND(e->arena, *to, (slv_group_part){part->block, part->box, counts});
}

static void emit_on_device(slv_emitter *e, const slv_op *op)
{
    slv_group *group = op->group;
    const slv_block *block = op->grid->layout->own.items;
    slv_group_parts parts = {0};
    add_parts(e, &parts, op->parts, true);
    add_parts(e, &parts, op->uncounted, false);
    if (!op->grid->hierarchy)
        SLV_APPEND(e->arena, parts, (slv_group_part){block, block->cells, true});
    slv_group_node *it = add_node(e, op, parts, 0, SLV_GPU);
    slv_node *node = &it->body.node;
    slv_group_launch *launch = it->launch = SLV_NEW(e->arena, slv_group_launch, 1);
    slv_bind_group(e, group, op->bindings.items, &node->relocations, SLV_GPU);
    slv_buffer *scratch = slv_buffer_like(
        e, (slv_array){.bytes = slv_lay_out_scratch(e->c, group, op->grid->all_cells, SLV_GPU)},
        "scratch");
    slv_relocate(e, &node->relocations, (void *)&launch->scratch, scratch, SLV_GPU, 0);

    const slv_launch_plan plan = slv_plan_launch(e->c, group, parts);
    const slv_all_block_results all = slv_source_for(e->c, group, &plan, launch);
    SLV_FOR_EACH (results, all)
        bind_partials(e, node, &(*results)->partials, (*results)->reduction, plan.blocks);
    launch->shape.argument_bytes =
        sizeof *launch->arguments + (size_t)slv_max(launch->pointers.count, 1) * sizeof(void *);
    slv_group_arguments *arguments = launch->arguments =
        slv_arena_take(e->arena, launch->shape.argument_bytes, sizeof(void *));
    arguments->only = *plan.parts;
    if (plan.part_of_block) {
        slv_bind_constant(e, node, (void *)&arguments->parts, plan.parts,
                          (size_t)parts.count * sizeof *plan.parts);
        slv_bind_constant(e, node, (void *)&arguments->part_of_block, plan.part_of_block,
                          (size_t)plan.blocks * sizeof *plan.part_of_block);
    }
    slv_bind_halted(e, node, &arguments->halted);
    slv_guard_body(e, &it->body, NULL);
    SLV_APPEND(e->arena, e->program->launches, launch);
}

/* Into slabs, and those into strips if there are still too few. */
static void count_parts(const slv_emitter *e, const slv_group *group, slv_box cells, int counts[3])
{
    const int workers = e->rt->placement.threads;
    const int64_t most = slv_box_volume(cells) * group->members.count / FEWEST_POINTS;
    const bool is_alone = workers == 1 && e->rt->ranks == 1;
    int left = (int)fmin(fmax((double)most, 1), is_alone ? 1 : NODES_PER_WORKER * workers);
    int needed = slv_min(left, workers);
    for (int axis = 2; axis >= 0; axis--) {
        const int length = slv_box_length(cells, axis);
        const int thinnest = slv_max(THINNEST * (slv_box_length(group->offsets, axis) - 1), 1);
        const bool is_row = axis == 0 && group->grid->info.dimensions > 1;
        int count = slv_min(left, slv_max(length / thinnest, slv_min(needed, length / 2)));
        count = count > needed ? count / needed * needed : count;
        counts[axis] = is_row ? 1 : slv_max(count, 1);
        left = slv_max(left / counts[axis], 1);
        needed = (needed + counts[axis] - 1) / counts[axis];
    }
}

static slv_tiles tiles_of_whole_grid(slv_emitter *e, const slv_op *op)
{
    const slv_block *block = op->grid->layout->own.items;
    slv_box all = {0};
    count_parts(e, op->group, block->cells, all.hi);
    slv_tiles tiles = {0};
    SLV_FOR_BOX (all, x, y, z) {
        const slv_box slab = slv_box_slice(block->cells, 2, z, all.hi[2]);
        slv_part *part = SLV_NEW(e->scratch, slv_part, 1);
        *part = (slv_part){
            block, .box = slv_box_slice(slv_box_slice(slab, 1, y, all.hi[1]), 0, x, all.hi[0])};
        SLV_APPEND(
            e->scratch, tiles,
            (slv_work){{part, 1},
                       .home = slv_home_of_box(slv_chunks_of(e, block->layout), block, part->box)});
    }
    return tiles;
}

static void add_host_nodes(slv_emitter *e, const slv_op *op, slv_tiles tiles, bool counts)
{
    const slv_group *group = op->group;
    SLV_FOR_EACH (tile, tiles) {
        slv_group_parts parts = {0};
        add_parts(e, &parts, tile->parts, counts);
        slv_twin_node *twin = slv_add_twin(e, group->members.items->task, SLV_HOST, tile->home);
        slv_group_node *it = add_node(e, op, parts, tile->home, SLV_HOST);
        slv_node *node = &it->body.node;
        slv_place_in_wavefront(e, node, slv_chunks_of(e, op->grid->layout), tile->chunk);
        slv_bind_halted(e, node, &it->halted);
        slv_guard_body(e, &it->body, twin);
    }
}

static void emit_on_host(slv_emitter *e, const slv_op *op)
{
    const slv_tiles tiles[] = {op->grid->hierarchy
                                   ? slv_tiles_by_chunk(e, op->parts, SLV_HOST, false)
                                   : tiles_of_whole_grid(e, op),
                               slv_tiles_by_chunk(e, op->uncounted, SLV_HOST, false)};
    slv_box largest = {0};
    for (int n = 0; n < SLV_LENGTH(tiles); n++)
        SLV_FOR_EACH (tile, tiles[n])
            SLV_FOR_EACH (part, tile->parts)
                for (int axis = 0; axis < 3; axis++)
                    largest.hi[axis] = slv_max(largest.hi[axis], slv_box_length(part->box, axis));
    slv_bind_group(e, op->group, op->bindings.items, &e->draft.plan->relocations, SLV_HOST);
    slv_reserve_scratch(e, SLV_HOST, slv_lay_out_scratch(e->c, op->group, largest, SLV_HOST));
    e->draft.plan->may_stream = e->draft.plan->may_stream || op->group->may_stream;
    for (int n = 0; n < SLV_LENGTH(tiles); n++)
        add_host_nodes(e, op, tiles[n], n == 0);
}

/* A region of --protect full is emitted twice, and each time binds views of its own. */
static const slv_op *with_own_group(slv_emitter *e, const slv_op *op)
{
    slv_op *copy = slv_new_op(e->c, *op);
    slv_group *group = copy->group = SLV_NEW(e->arena, slv_group, 1);
    *group = *op->group;
    group->members.items = SLV_NEW(e->arena, slv_member, group->members.count);
    group->operands.items = SLV_NEW(e->arena, slv_operand, group->operands.count);
    for (int n = 0; n < group->members.count; n++)
        group->members.items[n] = op->group->members.items[n];
    for (int n = 0; n < group->operands.count; n++)
        group->operands.items[n] = op->group->operands.items[n];
    return copy;
}

static const char *list_members(slv_emitter *e, const slv_group *group)
{
    const char *names = NULL;
    for (int n = 0; n < group->members.count; n++)
        names = slv_list_name(e->c, names, n, group->members.items[n].task->desc.name);
    return slv_phrase(e->c, "fuses %d tasks: %s", group->members.count, names);
}

void slv_emit_group(slv_emitter *e, const slv_op *op)
{
    const slv_blocks own = op->grid->layout->own;
    slv_claim_slots(e, op);
    slv_begin_label(e, SLV_DOING_TASKS, op->name);
    if (op->grid->depth == 0)
        slv_remark_on_label(e, list_members(e, op->group));
    if (own.count == 0)
        return;
    const slv_space space = slv_space_of(op->where, own.items);
    prepare_scalars(e, op->group, space);
    const slv_tally_marks *marks = slv_mark_limits(e, op);
    (space == SLV_GPU ? emit_on_device : emit_on_host)(e, e->redo ? with_own_group(e, op) : op);
    slv_scale_limits(e, op, marks);
}
