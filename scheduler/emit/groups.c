#include "scheduler/emit/groups.h"

#include "scheduler/emit/arguments.h"
#include "scheduler/emit/reductions.h"
#include "scheduler/emit/scratch.h"
#include "scheduler/emit/source/source.h"
#include "scheduler/emit/sweeps.h"
#include "scheduler/emit/tasks.h"

/* A node takes several tiles. Several nodes for each worker leave something to steal. */
enum {
    NODES_PER_WORKER = 4,
    FEWEST_POINTS = 2048,
    THINNEST = 8 /* times the margin, unless workers would be idle */
};

static slv_uses uses_of(const slv_member *member)
{
    return (slv_uses){member->task->desc.uses, .count = member->task->use_count};
}

static bool runs_wall_kernel(const slv_operand *operand, int side)
{
    return operand->depths[side] > 0 && operand->var->walls[side]->kernel;
}

static void prepare_scalars(slv_emitter *e, const slv_group *group, slv_space space)
{
    SLV_FOR_EACH (member, group->members)
        slv_prepare_scalars(e, uses_of(member), space);
    SLV_FOR_EACH (operand, group->operands)
        for (int side = 0; side < SLV_EVERY_WALL; side++)
            if (runs_wall_kernel(operand, side))
                slv_prepare_scalars(e, slv_uses_of_wall(operand->var->walls[side]), space);
}

static void bind_walls(slv_emitter *e, slv_relocations *list, slv_operand *operand, slv_space space)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        const slv_wall_desc *wall = operand->var->walls[side];
        if (!runs_wall_kernel(operand, side))
            continue;
        slv_callee *callee = operand->walls[side] = SLV_NEW(e->arena, slv_callee, 1);
        *callee = (slv_callee){SLV_NEW(e->arena, slv_view, wall->kernel->arg_count),
                               slv_sampler_for_wall(e, operand->var, wall)};
        callee->sampler.first_spots = 0;
        slv_bind_values(e, list, callee->views + 2, slv_uses_of_wall(wall), space);
    }
}

/* All the nodes share these views. */
static void bind_group(slv_emitter *e, const slv_op *op, slv_relocations *list, slv_space space)
{
    slv_group *group = op->group;
    SLV_FOR_EACH (member, group->members) {
        member->callee = (slv_callee){SLV_NEW(e->arena, slv_view, member->task->use_count),
                                      slv_sampler_for(e, member->task)};
        member->callee.sampler.first_spots = 0;
        slv_bind_values(e, list, member->callee.views, uses_of(member), space);
    }
    for (int n = 0; n < group->operands.count; n++) {
        slv_operand *operand = &group->operands.items[n];
        const slv_binding *binding = &op->bindings.items[n];
        bind_walls(e, list, operand, space);
        if (!binding->var)
            continue;
        slv_buffer *buffer = slv_buffer_of(e, binding->slot, 0);
        operand->array = slv_array_view(buffer->array, space);
        operand->array.strides = slv_strides_on(group->grid, operand->array.strides);
        operand->array.ahead = slv_lookahead(binding, operand->array.strides);
        operand->array_box = buffer->array->box;
        slv_relocate(e, list, (void *)&operand->array.data, buffer, space, 0);
    }
}

static void touch_array(slv_emitter *e, slv_group_node *it, const slv_binding *binding,
                        const slv_operand *operand)
{
    slv_node *node = &it->body.node;
    const slv_grid *grid = it->group->grid;
    slv_buffer *buffer = slv_buffer_of(e, binding->slot, 0);
    const slv_box points = slv_points_of(grid, binding->var->stagger, it->body.cells);
    node->bytes_used += (double)slv_box_volume(points) * (double)slv_bytes_each(binding->var) *
                        (operand->loaded + operand->stored);
    if (operand->loaded)
        slv_reads(e, node, buffer, node->space,
                  slv_points_near(grid, it->body.cells, operand->offsets));
    if (operand->stored)
        slv_writes(e, node, buffer, node->space,
                   slv_with_ghosts_beside(slv_box_intersect(points, operand->points),
                                          slv_own_points(binding->var, grid->layout->own.items)));
}

static slv_group_node *add_node(slv_emitter *e, const slv_op *op, slv_box cells, slv_space space)
{
    const slv_group *group = op->group;
    const slv_block *block = op->grid->layout->own.items;
    slv_group_node *it = SLV_ADD_NODE(
        e, slv_group_node, space, slv_home_of_box(slv_chunks_of(e, block->layout), block, cells));
    slv_node *node = &it->body.node;
    it->body.task = group->members.items->task;
    it->body.cells = cells;
    it->group = group;
    it->first_spots = e->first_spots;
    it->tiles_to_check = slv_sampler_for(e, it->body.task).calls_to_check;
    SLV_FOR_EACH (member, group->members)
        slv_touch_scalars(e, node, uses_of(member));
    for (int n = 0; n < group->operands.count; n++) {
        const slv_operand *operand = &group->operands.items[n];
        if (op->bindings.items[n].var)
            touch_array(e, it, &op->bindings.items[n], operand);
        for (int side = 0; side < SLV_EVERY_WALL; side++)
            if (runs_wall_kernel(operand, side))
                slv_touch_scalars(e, node, slv_uses_of_wall(operand->var->walls[side]));
    }
    return it;
}

static void emit_on_device(slv_emitter *e, const slv_op *op, slv_box cells)
{
    slv_group *group = op->group;
    slv_group_node *it = add_node(e, op, cells, SLV_GPU);
    slv_node *node = &it->body.node;
    slv_group_launch *launch = it->launch = SLV_NEW(e->arena, slv_group_launch, 1);
    bind_group(e, op, &node->relocations, SLV_GPU);
    slv_buffer *scratch = slv_buffer_like(
        e, (slv_array){.bytes = slv_lay_out_scratch(e->c, group, cells, SLV_GPU)}, "scratch");
    slv_relocate(e, &node->relocations, (void *)&launch->scratch, scratch, SLV_GPU, 0);

    const slv_all_block_results all = slv_write_source(e->c, group, launch);
    SLV_FOR_EACH (results, all)
        slv_bind_partials(e, node, (void *)&(*results)->partials,
                          slv_take_partials(e, (*results)->scalar, SLV_GPU, launch->shape.blocks),
                          SLV_GPU);
    launch->shape.argument_bytes =
        sizeof *launch->arguments + (size_t)slv_max(launch->pointers.count, 1) * sizeof(void *);
    launch->arguments = slv_arena_take(e->arena, launch->shape.argument_bytes, sizeof(void *));
    memcpy(launch->arguments->first_cell, cells.lo, sizeof cells.lo);
    slv_bind_halted(e, node, &launch->arguments->halted);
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

static void emit_on_host(slv_emitter *e, const slv_op *op, slv_box cells)
{
    slv_group *group = op->group;
    slv_box parts = {0};
    count_parts(e, group, cells, parts.hi);
    slv_box largest = {0};
    for (int axis = 0; axis < 3; axis++)
        largest.hi[axis] = (slv_box_length(cells, axis) - 1) / parts.hi[axis] + 1;
    bind_group(e, op, &e->draft.plan->relocations, SLV_HOST);
    slv_reserve_scratch(e, SLV_HOST, slv_lay_out_scratch(e->c, group, largest, SLV_HOST));
    SLV_FOR_BOX (parts, x, y, z) {
        const slv_box slab = slv_box_slice(cells, 2, z, parts.hi[2]);
        slv_group_node *it = add_node(
            e, op, slv_box_slice(slv_box_slice(slab, 1, y, parts.hi[1]), 0, x, parts.hi[0]),
            SLV_HOST);
        it->partials = SLV_NEW(e->arena, double *, group->scalars.count);
        for (int n = 0; n < group->scalars.count; n++)
            slv_bind_partials(e, &it->body.node, (void *)&it->partials[n],
                              slv_take_partials(e, group->scalars.items[n], SLV_HOST, 1), SLV_HOST);
    }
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
    slv_remark_on_label(e, list_members(e, op->group));
    if (own.count == 0)
        return;
    const slv_space space = slv_space_of(op->where, own.items);
    prepare_scalars(e, op->group, space);
    (space == SLV_GPU ? emit_on_device : emit_on_host)(e, op, own.items->cells);
}
