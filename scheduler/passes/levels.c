/* Repeats each task on an adapted grid for each of its levels, coarsest first. */
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/use.h"
#include "scheduler/graph/particle_task.h"
#include "scheduler/ir/effects.h"
#include "scheduler/passes/passes.h"

_Noreturn static void refuse_task(slv_compiler *c, const slv_task *task, const char *why)
{
    slv_refuse(c, "task \"%s\" of graph \"%s\" cannot run on a refined grid: %s", task->desc.name,
               c->graph->name, why);
}

/* The flagging graph does not run on the last level, so nothing else that it wrote would be whole.
 */
static void check_flags(slv_compiler *c, const slv_use *use)
{
    const slv_adapt_desc *desc = &c->hierarchy->desc;
    if (c->graph != desc->flagging && use->var == desc->flags)
        slv_refuse(c, "graph \"%s\" uses the flags \"%s\", which only the flagging graph may",
                   c->graph->name, desc->flags->name);
    if (c->graph == desc->flagging && slv_use_changes(use) && use->var != desc->flags &&
        !use->var->temporary)
        slv_refuse(c,
                   "the flagging graph \"%s\" writes \"%s\"; it may write only the flags and "
                   "temporaries",
                   c->graph->name, use->var->name);
}

static void check_ratio(slv_compiler *c, const slv_task *task, const slv_var *var)
{
    const slv_region region = task->desc.region;
    const slv_grid *finest =
        c->hierarchy->grids[region.one_level ? region.level : c->hierarchy->desc.levels - 1];
    for (int axis = 0; axis < 3; axis++)
        if (slv_finer_by(finest, var->grid, axis) > SLV_MOST_FINER)
            refuse_task(
                c, task,
                slv_phrase(c, "the finest level is over 4 times finer than \"%s\"", var->name));
}

static bool changes_particles(const slv_task *task)
{
    bool changes = task->particles->bears;
    for (int n = 0; n < task->use_count; n++)
        changes = changes || slv_use_writes(&task->particles->uses[n]);
    return changes;
}

static void check_support(slv_compiler *c, const slv_task *task)
{
    bool refined = task->grid->hierarchy != NULL;
    bool sums = false;
    bool has_points = false;
    SLV_FOR_EACH_USE (use, task) {
        sums = sums || (use->access == SLV_REDUCES && use->scalar->reduction == SLV_REDUCE_SUM);
        if (!use->var)
            continue;
        const slv_hierarchy *hierarchy = use->var->grid->hierarchy;
        if (hierarchy && hierarchy != c->hierarchy)
            refuse_task(c, task, "a graph may have only one");
        if (task->grid->hierarchy && !hierarchy && !task->collective)
            check_ratio(c, task, use->var);
        check_flags(c, use);
        refined = refined || hierarchy;
        has_points = has_points || use->var->centering != SLV_PER_PATCH;
    }
    if (refined && task->collective)
        refuse_task(c, task, "collective tasks are not supported on several levels");
    if (task->particles && c->graph == c->hierarchy->desc.flagging && changes_particles(task))
        slv_refuse(
            c,
            "the flagging graph \"%s\" changes particles \"%s\"; it may write only the flags "
            "and temporaries",
            c->graph->name, task->particles->set->name);
    if (task->grid->hierarchy && sums && has_points && slv_takes_whole_patches(task))
        refuse_task(c, task,
                    "it writes a per-patch variable, so its sum would count covered points too; "
                    "make the sum in another task");
    if (task->grid->hierarchy && slv_task_scatters(task) && slv_takes_whole_patches(task))
        refuse_task(c, task,
                    "it also writes a per-patch variable, so it would scatter twice from "
                    "covered points; scatter in another task");
}

/* Whether an op only reads and reduces what the pass leaves of a lasting variable. `busy` is by id,
 * and tells of what later ops write, or read of scalars. It takes this op's. */
static bool can_watch(const slv_compiler *c, const slv_op *op, bool *busy)
{
    bool sees_result = false;
    bool can_wait =
        op->kind == SLV_OP_TASK && op->grid->hierarchy && !op->task->desc.region.one_level;
    SLV_FOR_EACH (effect, op->effects) {
        if (effect->var && effect->access == SLV_READS_OLD)
            continue;
        const bool awaits_scalar =
            !effect->var && effect->access == SLV_READS_NEW && c->reducers[effect->subject];
        busy[effect->subject] |= slv_effect_writes(effect) || awaits_scalar;
        can_wait = can_wait && !busy[effect->subject];
        sees_result = sees_result || (effect->var && !effect->var->temporary);
    }
    return sees_result && can_wait;
}

static slv_ops with_watchers_last(slv_compiler *c, slv_ops ops)
{
    bool *busy = SLV_BY_ID(c, bool);
    for (int n = ops.count - 1; n >= 0; n--)
        ops.items[n]->watches = can_watch(c, ops.items[n], busy);
    slv_ops sorted = {0};
    for (int watches = 0; watches < 2; watches++)
        SLV_FOR_EACH (op, ops)
            if ((*op)->watches == watches)
                slv_keep_op(c, &sorted, *op);
    return sorted;
}

/* Leaves `border` as the variable on the level before that the read's border comes from, if any. */
static void find_border(slv_compiler *c, const slv_task *task, slv_use *read)
{
    const int depth = task->grid->depth;
    const slv_var *source = read->own_border ? read->border : slv_users_var(read->var);
    const bool needed =
        depth > 0 && read->var->grid == task->grid &&
        slv_reaches_border(slv_stencils_of(&c->scratch, task, read), read->var->stagger);
    read->border = source && needed ? slv_var_on(source, depth - 1) : NULL;
}

/* A box covers the same part of the domain on every level. Layers are the level's own. */
static const slv_task *task_on(slv_compiler *c, const slv_task *task, slv_grid *level)
{
    slv_task *copy = SLV_NEW(c->arena, slv_task, 1);
    *copy = *task;
    copy->grid = level;
    for (int n = 0; n < copy->use_count; n++) {
        slv_use *use = &copy->desc.uses[n];
        if (use->var && use->var->grid == task->grid)
            use->var = slv_var_on(use->var, level->depth - (int)(task->coarser_uses >> n & 1));
        if (use->var && slv_use_reads(use) && task->desc.region.one_level)
            find_border(c, copy, use);
    }
    if (task->desc.region.kind == SLV_IN_BOX)
        copy->desc.region.box = slv_cells_over(level, task->grid, slv_points_of_task(task));
    atomic_store(&copy->told_own_sum, true);
    return copy;
}

/* Another grid reads level 0 once the finer levels have been averaged into it, so those must last.
 * That goes for a loop too, if its first pass reads them as old. */
static void read_all_levels(slv_compiler *c, slv_op *op)
{
    const int count = op->effects.count;
    for (int n = 0; n < count; n++) {
        slv_effect effect = op->effects.items[n];
        if (!effect.var || effect.var->grid != c->hierarchy->grids[0] ||
            effect.access != SLV_READS_NEW ||
            (effect.task->grid->hierarchy && effect.task->desc.region.one_level))
            continue;
        for (int level = 1; level < c->program->levels; level++) {
            effect.var = effect.var->finer;
            effect.subject = effect.var->id;
            SLV_APPEND(&c->scratch, op->effects, effect);
        }
    }
}

static slv_op *op_on(slv_compiler *c, const slv_op *op, int level)
{
    slv_op *made = slv_task_op(c, task_on(c, op->task, c->hierarchy->grids[level]));
    made->where = op->where;
    made->watches = op->watches;
    return made;
}

static void add_task(slv_compiler *c, slv_ops *ops, slv_op *op)
{
    const slv_task *task = op->task;
    const slv_region region = task->desc.region;
    check_support(c, task);
    if (task->grid->hierarchy && region.one_level) {
        if (region.level < c->program->levels)
            slv_keep_op(c, ops, op_on(c, op, region.level));
        return;
    }
    slv_keep_op(c, ops, op);
    if (!task->grid->hierarchy)
        read_all_levels(c, op);
    /* Particles that are born of a scalar are on no level yet. */
    const bool repeats = task->grid->hierarchy && !task->desc.births.scalar;
    slv_op *coarser = op;
    for (int level = 1; repeats && level < c->program->levels; level++) {
        slv_op *finer = op_on(c, op, level);
        finer->on_coarser = coarser;
        coarser->on_finer = finer;
        slv_keep_op(c, ops, finer);
        coarser = finer;
    }
}

static slv_ops repeat_tasks(slv_compiler *c, slv_op *loop, slv_ops ops)
{
    slv_ops repeated = {0};
    SLV_FOR_EACH (op, ops) {
        if ((*op)->kind != SLV_OP_LOOP)
            continue;
        slv_summarise_loop(c, *op);
        read_all_levels(c, *op);
    }
    ops = with_watchers_last(c, ops);
    SLV_FOR_EACH (op, ops) {
        if ((*op)->kind == SLV_OP_TASK)
            add_task(c, &repeated, *op);
        else
            slv_keep_op(c, &repeated, *op);
    }
    /* Regions that are apart on level 0 may meet on another. */
    slv_check_producers(c, loop->loop->graph, repeated);
    return repeated;
}

static void note_particles(const slv_task *task, void *found)
{
    *(bool *)found = *(bool *)found || task->particles;
}

/* No level follows the last, so that needs no flags. But only it can tell of its particles. */
static bool skips_last_level(const slv_compiler *c)
{
    bool has_particles = false;
    slv_visit_tasks(c->graph, note_particles, &has_particles);
    return c->graph == c->hierarchy->desc.flagging && !has_particles;
}

void slv_add_levels(slv_compiler *c, slv_op *root)
{
    if (!c->hierarchy)
        return;
    const slv_adapt_desc *desc = &c->hierarchy->desc;
    c->program->levels =
        slv_min(slv_levels_in_use(c->hierarchy), desc->levels - skips_last_level(c));
    slv_rewrite_lists(c, root, repeat_tasks);
    slv_summarise_loop(c, root);
}
