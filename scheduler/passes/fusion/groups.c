#include "scheduler/passes/fusion/groups.h"

#include "scheduler/ir/effects.h"

/* A thread of a march has the registers for so many rows, with so many values in each. If it
 * shared more of them, shared memory would limit it instead. */
enum {
    ROWS = 3,
    MOST_VALUES = 14,
    MOST_SHARED_VALUES = 2
};

typedef struct builder {
    slv_compiler *c;
    slv_op *op;
    slv_group *group;
    int *numbers; /* from 1, of the operands */
    int depth;    /* of its level */
} builder;

static int *number_of(const builder *b, int id, bool old)
{
    return &b->numbers[2 * id + old];
}

static const slv_op *op_of(const builder *b, const slv_phased_op *kernel)
{
    const slv_op *op = kernel->op;
    for (int depth = 0; depth < b->depth; depth++)
        op = op->on_finer;
    return op;
}

static int number_operand(const builder *b, const slv_use *use)
{
    const bool old = use->access == SLV_READS_OLD;
    int *number = number_of(b, use->var->id, old);
    if (*number == 0) {
        SLV_APPEND(b->c->arena, b->group->operands,
                   (slv_operand){use->var, old, .loaded = use->access != SLV_COMPUTES,
                                 .carried = -1, .first_member = b->group->members.count,
                                 .last_writer = -1, .offsets = SLV_NO_OFFSET});
        SLV_APPEND(&b->c->scratch, b->op->bindings, (slv_binding){0});
        *number = b->group->operands.count;
    }
    b->group->operands.items[*number - 1].last_member = b->group->members.count;
    return *number - 1;
}

/* What a member reads of an array, from all the points at which it is evaluated. */
static slv_stencil stencil_on_array(const slv_group *group, const slv_member *member,
                                    const slv_use *use, bool is_everywhere)
{
    const bool is_adapted = group->grid->hierarchy != NULL;
    slv_stencil stencil = slv_stencil_of_read(member->task, use);
    stencil.region = is_everywhere ? slv_var_box(use->var) : stencil.region;
    stencil.stagger = is_adapted ? 0 : stencil.stagger;
    for (int axis = 0; axis < 3; axis++) {
        stencil.margin.below[axis] = -member->offsets.lo[axis];
        stencil.margin.above[axis] =
            is_adapted ? member->beyond[axis] : member->offsets.hi[axis] - 1;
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

/* Returns the operand's number. */
static int add_read(const builder *b, const slv_member *member, const slv_use *use,
                    bool is_everywhere)
{
    const int number = number_operand(b, use);
    slv_operand *operand = &b->group->operands.items[number];
    const slv_stencil own = slv_stencil_of_read(member->task, use);
    operand->offsets =
        slv_box_around(operand->offsets, slv_box_plus(member->offsets, slv_offsets_in(own.far)));
    if (operand->last_writer >= 0) {
        const slv_box read = slv_reach_from(&own, own.region);
        for (slv_side side = 0; side < SLV_EVERY_WALL; side++)
            operand->depths[side] =
                slv_max(operand->depths[side], slv_beyond_wall(use->var, read, side));
        return number;
    }
    slv_stencils *stencils = &b->op->bindings.items[number].stencils;
    const slv_stencil stencil = stencil_on_array(b->group, member, use, is_everywhere);
    if (!slv_has_stencil(*stencils, &stencil))
        SLV_APPEND(&b->c->scratch, *stencils, stencil);
    return number;
}

static void add_write(const builder *b, const slv_member *member, const slv_phased_op *kernel,
                      int n)
{
    const slv_use *use = &member->task->desc.uses[n];
    const bool clears = kernel->clears >> n & 1;
    slv_var *whole = use->var->version_of;
    const int carried =
        clears && whole ? add_read(b, member, &(slv_use){SLV_READS_OLD, .var = whole}, true) : -1;
    slv_operand *operand = &b->group->operands.items[member->subjects[n]];
    operand->last_writer = b->group->members.count;
    operand->offsets = slv_box_around(operand->offsets, member->offsets);
    operand->stored = !kernel->runs_apart && (kernel->stores >> n & 1);
    operand->cleared = operand->cleared || clears;
    operand->carried = slv_max(operand->carried, carried);
    operand->points =
        use->access == SLV_COMPUTES && !operand->cleared ? member->region : slv_var_box(use->var);
}

static void add_member(const builder *b, slv_phased_op *kernel, bool is_first)
{
    slv_group *group = b->group;
    const slv_task *task = op_of(b, kernel)->task;
    slv_member member = {task,
                         slv_points_of_task(task),
                         kernel->offsets,
                         .subjects = SLV_NEW(b->c->arena, int, task->use_count),
                         .pass = kernel->op->pass,
                         .is_first = is_first};
    memcpy(member.beyond, kernel->beyond, sizeof member.beyond);
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->access == SLV_REDUCES)
            member.subjects[n] = slv_number_reduction(
                b->c->arena, group, (slv_group_reduction){use->scalar, member.pass});
        if (!use->var)
            continue;
        member.subjects[n] = use->access == SLV_COMPUTES
                                 ? number_operand(b, use)
                                 : add_read(b, &member, use, use->access == SLV_MODIFIES);
        if (slv_use_writes(use))
            add_write(b, &member, kernel, n);
    }
    group->offsets = slv_box_around(group->offsets, member.offsets);
    group->shared_values = slv_max(group->shared_values, slv_leader_of(kernel)->component.shared);
    group->producers += kernel->produces && !group->marches;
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

static bool reads_corners(const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].corners)
            return true;
    return false;
}

/* Wide margins would take most of a tile that had one row to a thread. A thread keeps three planes
 * of an operand that is read along the march, and loads one more ahead of time. */
static int choose_rows(const slv_group *group, slv_phased_ops kernels)
{
    int values = 0;
    SLV_FOR_EACH (kernel, kernels)
        if (slv_leader_of(*kernel)->component.heavy || reads_corners((*kernel)->op->task))
            return 1;
    SLV_FOR_EACH (operand, group->operands)
        values += operand->var->components * (slv_min(slv_box_length(operand->offsets, 2), 3) -
                                              operand->stored + operand->loaded);
    return group->marches && slv_box_length(group->offsets, 1) > 2 && !group->grid->hierarchy &&
                   group->grid->info.dimensions == 3 &&
                   group->shared_values <= MOST_SHARED_VALUES &&
                   values <= MOST_VALUES * slv_count_components(group)
               ? ROWS
               : 1;
}

static slv_op *group_on_level(const slv_fusible *list, slv_phased_ops kernels, int depth)
{
    slv_compiler *c = list->c;
    builder b = {c, .group = SLV_NEW(c->arena, slv_group, 1), .numbers = list->numbers,
                 .depth = depth};
    const slv_op *first = op_of(&b, kernels.items[0]);
    *b.group =
        (slv_group){first->grid, .offsets = SLV_NO_OFFSET, .is_protected = c->program->protects,
                    .marches = slv_leader_of(kernels.items[0])->component.marches,
                    .wraps = first->where == SLV_ON_GPU && c->rt->ranks == 1 &&
                             !c->rt->options.loopback && !first->grid->hierarchy};
    b.op = slv_new_op(c, (slv_op){SLV_OP_FUSED, NULL, first->grid, first->where, .group = b.group});
    for (int n = 0; n < kernels.count; n++)
        add_member(&b, kernels.items[n],
                   n == 0 ||
                       slv_leader_of(kernels.items[n]) != slv_leader_of(kernels.items[n - 1]));
    b.group->rows = choose_rows(b.group, kernels);
    SLV_FOR_EACH (kernel, kernels)
        add_effects(&b, op_of(&b, *kernel));
    SLV_FOR_EACH (operand, b.group->operands)
        *number_of(&b, operand->var->id, operand->old) = 0;
    if (first->on_finer)
        b.op->on_finer = group_on_level(list, kernels, depth + 1);
    return b.op;
}

slv_op *slv_group_op(const slv_fusible *list, slv_phased_ops kernels)
{
    slv_op *op = group_on_level(list, kernels, 0);
    SLV_FOR_EACH (kernel, kernels)
        if ((*kernel)->runs_apart)
            slv_keep_op(list->c, &op->prologue, (*kernel)->op);
    return op;
}
