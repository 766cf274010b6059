#include "scheduler/passes/fusion/groups.h"

#include "scheduler/ir/effects.h"

typedef struct builder {
    slv_compiler *c;
    slv_op *op;
    slv_group *group;
    int *numbers; /* from 1, of the operands and the scalars */
} builder;

static int *number_of(const builder *b, int id, bool old)
{
    return &b->numbers[2 * id + old];
}

static int number_scalar(const builder *b, const slv_scalar *scalar)
{
    int *number = number_of(b, scalar->id, false);
    if (*number == 0) {
        SLV_APPEND(b->c->arena, b->group->scalars, scalar);
        *number = b->group->scalars.count;
    }
    return *number - 1;
}

static int number_operand(const builder *b, const slv_use *use)
{
    const bool old = use->access == SLV_READS_OLD;
    int *number = number_of(b, use->var->id, old);
    if (*number == 0) {
        SLV_APPEND(b->c->arena, b->group->operands,
                   (slv_operand){use->var, old, .loaded = use->access != SLV_COMPUTES,
                                 .first_member = b->group->members.count, .last_writer = -1,
                                 .offsets = SLV_NO_OFFSET});
        SLV_APPEND(&b->c->scratch, b->op->bindings, (slv_binding){0});
        *number = b->group->operands.count;
    }
    return *number - 1;
}

/* What a member reads of an array, from all the points at which it is evaluated. */
static slv_stencil stencil_on_array(const slv_group *group, const slv_member *member,
                                    const slv_use *use)
{
    slv_stencil stencil = slv_member_stencil(member->task, use);
    if (use->access == SLV_MODIFIES)
        stencil.region = slv_var_box(use->var);
    for (int axis = 0; axis < 3; axis++) {
        stencil.margin.below[axis] = -member->offsets.lo[axis];
        stencil.margin.above[axis] = member->offsets.hi[axis] - 1;
        if (!group->grid->info.periodic[axis])
            continue;
        stencil.region.lo[axis] = INT_MIN;
        stencil.region.hi[axis] = INT_MAX;
        slv_reach *const reaches[] = {&stencil.far, &stencil.near, &stencil.margin};
        for (int n = 0; group->wraps && n < SLV_LENGTH(reaches); n++)
            reaches[n]->below[axis] = reaches[n]->above[axis] = 0;
    }
    return stencil;
}

static void add_read(const builder *b, const slv_member *member, const slv_use *use, int number)
{
    slv_operand *operand = &b->group->operands.items[number];
    const slv_stencil own = slv_member_stencil(member->task, use);
    operand->offsets =
        slv_box_around(operand->offsets, slv_box_plus(member->offsets, slv_offsets_in(own.far)));
    if (operand->last_writer >= 0) {
        const slv_box read = slv_reach_from(&own, own.region);
        for (slv_side side = 0; side < SLV_EVERY_WALL; side++)
            operand->depths[side] =
                slv_max(operand->depths[side], slv_beyond_wall(use->var, read, side));
        return;
    }
    slv_stencils *stencils = &b->op->bindings.items[number].stencils;
    const slv_stencil stencil = stencil_on_array(b->group, member, use);
    if (!slv_has_stencil(*stencils, &stencil))
        SLV_APPEND(&b->c->scratch, *stencils, stencil);
}

static void add_member(const builder *b, slv_phased_op *kernel, bool is_first)
{
    slv_group *group = b->group;
    const slv_task *task = kernel->op->task;
    slv_member member = {task, slv_region_points(task->grid, task->stagger, task->desc.region),
                         kernel->offsets, SLV_NEW(b->c->arena, int, task->use_count),
                         .is_first = is_first};
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->access == SLV_REDUCES)
            member.subjects[n] = number_scalar(b, use->scalar);
        if (!use->var)
            continue;
        member.subjects[n] = number_operand(b, use);
        if (use->access != SLV_COMPUTES)
            add_read(b, &member, use, member.subjects[n]);
        slv_operand *operand = &group->operands.items[member.subjects[n]];
        operand->last_member = group->members.count;
        if (!slv_use_writes(use))
            continue;
        operand->last_writer = group->members.count;
        operand->offsets = slv_box_around(operand->offsets, member.offsets);
        operand->stored = kernel->stores >> n & 1;
        operand->cleared = operand->cleared || kernel->clears >> n & 1;
        operand->points = use->access == SLV_COMPUTES && !operand->cleared ? member.region
                                                                           : slv_var_box(use->var);
    }
    group->offsets = slv_box_around(group->offsets, member.offsets);
    group->shared_values = slv_max(group->shared_values, slv_leader_of(kernel)->component.shared);
    SLV_APPEND(b->c->arena, group->members, member);
}

/* Later passes see only the variables that have arrays. */
static void add_effects(const builder *b, const slv_op *member)
{
    SLV_FOR_EACH (effect, member->effects) {
        const int number = *number_of(b, effect->subject, effect->access == SLV_READS_OLD);
        const slv_operand *operand = effect->var ? &b->group->operands.items[number - 1] : NULL;
        if (!operand || operand->loaded || operand->stored)
            SLV_APPEND(&b->c->scratch, b->op->effects, *effect);
    }
}

slv_op *slv_group_op(slv_compiler *c, slv_phased_ops kernels, int *numbers)
{
    const slv_op *first = kernels.items[0]->op;
    slv_group *group = SLV_NEW(c->arena, slv_group, 1);
    *group = (slv_group){first->grid, .offsets = SLV_NO_OFFSET,
                         .marches = slv_leader_of(kernels.items[0])->component.marches,
                         .wraps = first->where == SLV_ON_GPU && c->rt->ranks == 1};
    builder b = {
        c, slv_new_op(c, (slv_op){SLV_OP_FUSED, NULL, first->grid, first->where, .group = group}),
        .group = group};
    b.numbers = numbers;
    for (int n = 0; n < kernels.count; n++)
        add_member(&b, kernels.items[n],
                   n == 0 ||
                       slv_leader_of(kernels.items[n]) != slv_leader_of(kernels.items[n - 1]));
    SLV_FOR_EACH (kernel, kernels)
        add_effects(&b, (*kernel)->op);
    SLV_FOR_EACH (operand, group->operands)
        *number_of(&b, operand->var->id, operand->old) = 0;
    SLV_FOR_EACH (scalar, group->scalars)
        *number_of(&b, (*scalar)->id, false) = 0;
    return b.op;
}
