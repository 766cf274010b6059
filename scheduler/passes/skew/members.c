#include "scheduler/passes/skew/members.h"

typedef struct builder {
    slv_compiler *c;
    slv_group *group;
    SLV_LIST(slv_binding) bindings;
} builder;

static int number_operand(builder *b, const slv_binding *binding)
{
    SLV_FOR_EACH (known, b->bindings)
        if (known->slot == binding->slot && known->var == binding->var)
            return (int)(known - b->bindings.items);
    SLV_APPEND(&b->c->scratch, b->bindings, (slv_binding){binding->var, .slot = binding->slot});
    SLV_APPEND(b->c->arena, b->group->operands, (slv_operand){binding->var, .last_member = -1});
    return b->bindings.count - 1;
}

/* All but its region. */
static slv_member member_for(builder *b, const slv_stage *stage)
{
    const slv_op *op = stage->op;
    const slv_binding *bindings = stage->walls ? stage->walls : op->bindings.items;
    const int count = stage->walls ? 1 : op->bindings.count;
    slv_member member = {
        stage->walls ? NULL : op->task, .offsets = slv_box_grow(SLV_NO_OFFSET, stage->margin),
        .subjects = SLV_NEW(b->c->arena, int, slv_max(count, 2)), .pass = stage->pass,
        .name = stage->walls ? slv_phrase(b->c, "ghosts of %s", bindings->var->name) : op->name};
    memcpy(member.lag, stage->lag, sizeof member.lag);
    member.subjects[1] = -1;
    for (int n = 0; n < count; n++) {
        const slv_use *use = member.task ? &member.task->desc.uses[n] : NULL;
        if (bindings[n].var)
            member.subjects[n] = number_operand(b, &bindings[n]);
        else if (use && use->access == SLV_REDUCES)
            member.subjects[n] = slv_number_reduction(
                b->c->arena, b->group, (slv_group_reduction){use->scalar, stage->pass});
    }
    return member;
}

static void add_member(builder *b, slv_member member, slv_member_copy copy)
{
    if (!member.task) {
        member.copy = SLV_NEW(b->c->arena, slv_member_copy, 1);
        *member.copy = copy;
    }
    SLV_APPEND(b->c->arena, b->group->members, member);
}

static void add_op(builder *b, const slv_stage *stage)
{
    slv_member member = member_for(b, stage);
    const slv_binding *to = stage->op->bindings.items;
    const slv_wall_layer some = {.component = to->component, .components = to->components};
    const slv_boxes points = slv_points_of_op(b->c, stage->op);
    SLV_FOR_EACH (box, points) {
        member.region = *box;
        add_member(b, member, (slv_member_copy){some, .value = stage->op->value});
    }
}

/* Cuts the region, from this axis on, into parts whose mirror images are equally far. */
static void add_folded(builder *b, slv_member member, slv_member_copy copy, int axis)
{
    if (axis == 3) {
        add_member(b, member, copy);
        return;
    }
    const slv_var *var = b->group->operands.items[*member.subjects].var;
    const bool has_walls = slv_has_walls(var->grid, axis);
    const int end = slv_var_box(var).hi[axis];
    const int on_wall = slv_staggered(var->stagger, axis);
    const slv_box whole = member.region;
    for (int at = whole.lo[axis]; at < whole.hi[axis]; at = member.region.hi[axis]) {
        const bool is_ghost = has_walls && (at < 0 || at >= end);
        member.region.lo[axis] = at;
        member.region.hi[axis] =
            is_ghost ? at + 1 : slv_min(whole.hi[axis], has_walls ? end : INT_MAX);
        copy.to_place[axis] = is_ghost ? (at < 0 ? on_wall : 2 * end - on_wall) - 1 - 2 * at : 0;
        add_folded(b, member, copy, axis + 1);
    }
}

static void add_walls(builder *b, const slv_stage *stage)
{
    slv_arena *scratch = &b->c->scratch;
    const slv_var *var = stage->walls->var;
    const slv_grid *grid = var->grid;
    const slv_block *block = grid->layout->own.items;
    slv_member member = member_for(b, stage);
    const slv_box extent = slv_points_near(block, block->cells, member.offsets);
    slv_boxes ghosts = {0};
    SLV_FOR_EACH (stencil, stage->walls->stencils) {
        for (int axis = 0; axis < grid->info.dimensions; axis++) {
            const slv_box arm = slv_stencil_arm(grid, stencil, axis, slv_all_points(grid, 0));
            slv_boxes_add(scratch, &ghosts, slv_box_intersect(slv_with_images(grid, arm), extent));
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        const slv_wall_layers layers = slv_wall_layers_of(scratch, var, ghosts, axis);
        SLV_FOR_EACH (layer, layers) {
            member.region = layer->ghosts;
            add_folded(b, member, (slv_member_copy){.layer = *layer}, 0);
        }
    }
}

void slv_group_stages(slv_compiler *c, slv_skewing *skewing)
{
    builder b = {c, .group = SLV_NEW(c->arena, slv_group, 1)};
    b.group->grid = skewing->grid;
    memcpy(b.group->tile, skewing->shape.size, sizeof b.group->tile);
    SLV_FOR_EACH (stage, skewing->stages)
        (stage->walls ? add_walls : add_op)(&b, stage);
    skewing->group = b.group;
    skewing->bindings = b.bindings.items;
}
