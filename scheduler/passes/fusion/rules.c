#include "scheduler/passes/fusion/rules.h"

#include "scheduler/execute/group.h"
#include "scheduler/ir/reordering.h"

/* On the GPU, a read becomes a local array with room for all its offsets. */
enum {
    MOST_GHOSTS = 4,
    MOST_COMPONENTS = 64
};

const char *slv_why_graph_is_unfused(const slv_compiler *c)
{
    const slv_options *options = &c->rt->options;
    if (options->check)
        return "--check runs each task apart";
    if (options->faults.count && (options->faults.task || !options->protect))
        return "--inject-faults aims at tasks that run apart";
    if (c->graph->is_split)
        return "--device hybrid has given the CPU a part of the grid";
    return c->graph->fusion.why_off;
}

static const char *obstacle_in_read(const slv_task *task, const slv_use *read)
{
    if (read->access == SLV_READS_NEW && slv_task_modifies(task, read->var))
        return "it reads a variable that it modifies";
    if (slv_most_ghosts(read) > MOST_GHOSTS)
        return "it reads more than 4 ghosts";
    return NULL;
}

/* A group gives a sum other last bits. No choice by timing may do that, and a program that sees the
 * sum after each step may well feed it to its fields. */
static const char *obstacle_in_sum(const slv_fusible *it, const slv_task *task,
                                   const slv_scalar *sum)
{
    slv_compiler *c = it->c;
    if (sum->binned)
        return c->rt->device || c->program->protects ? "it makes a reproducible sum" : NULL;
    const bool is_forced = c->rt->options.fuse != SLV_FUSE_AUTO;
    const bool may_join = is_forced || (c->rt->device && !c->graph->fusion.is_timed);
    c->program->heeds_outlook = c->program->heeds_outlook || may_join;
    return may_join && (is_forced || c->graph->outlook.takes_many_steps) &&
                   !slv_needs_plain_tiles(c, task, it->until)
               ? NULL
               : "it makes a sum, whose last bits would change";
}

static const char *obstacle_in_use(const slv_fusible *it, const slv_task *task, const slv_use *use)
{
    if (use->access == SLV_REDUCES && task->stagger && task->grid->hierarchy)
        return "it reduces over the faces or nodes of a refined grid";
    if (use->access == SLV_REDUCES && use->scalar->reduction == SLV_REDUCE_SUM)
        return obstacle_in_sum(it, task, use->scalar);
    if (use->var && use->var->components > MOST_COMPONENTS)
        return "it has a variable of more than 64 components";
    return use->var && slv_use_reads(use) ? obstacle_in_read(task, use) : NULL;
}

static bool can_be_linked(slv_device *device, const slv_task *task)
{
    bool can = device->calls->can_link(device, task->desc.kernel);
    SLV_FOR_EACH_USE (use, task)
        for (int side = 0; use->var && slv_use_reads(use) && side < SLV_EVERY_WALL; side++)
            if (use->var->walls[side] && use->var->walls[side]->kernel)
                can = can && device->calls->can_link(device, use->var->walls[side]->kernel);
    return can;
}

const char *slv_why_op_is_unfused(const slv_fusible *it, const slv_op *op)
{
    const slv_compiler *c = it->c;
    const slv_task *task = op->task;
    const char *apart = slv_why_task_runs_apart(task);
    if (apart)
        return apart;
    if (slv_has_paired_shares(task->grid))
        return "balancing has given some ranks two boxes";
    if (c->program->protects && !slv_is_protected(task))
        return "it is not protected, as other tasks are";
    if (c->program->protects && slv_task_has(task, SLV_MODIFIES))
        return "it works in place, so a protected group could not be computed twice";
    if (op->watches)
        return "it waits for the finer levels";
    if (c->hierarchy && !task->grid->hierarchy)
        return "it runs beside a refined grid";
    if (task->desc.region.one_level && task->grid->hierarchy)
        return "it runs on one level";
    for (int n = 0; n < task->use_count; n++) {
        const char *obstacle = obstacle_in_use(it, task, &task->desc.uses[n]);
        if (obstacle)
            return obstacle;
    }
    const slv_box region = slv_points_of_task(task);
    if (task->desc.region.kind != SLV_EVERYWHERE && c->rt->options.fuse == SLV_FUSE_AUTO &&
        2 * slv_box_volume(region) < task->grid->info.cell_count)
        return "it covers less than half of the grid";
    if (op->where == SLV_ON_GPU && !can_be_linked(c->rt->device, task)) {
        slv_tell_of_lack(c->rt, SLV_LACKS_IR,
                         "kernel %s, or one of its walls, was built without link-time IR, so it is "
                         "not fused on the GPU; selvedge_add_kernels embeds that",
                         task->desc.kernel->name);
        return "it was built without link-time IR";
    }
    return NULL;
}

bool slv_margin_serves(const slv_fusible *it, const slv_task *reader, const slv_var *var)
{
    return !var->grid->hierarchy || slv_computes_border(&it->subcycling, var) ||
           !slv_reads_border(&it->subcycling, reader, var);
}

bool slv_feeds_register(const slv_fusible *it, const slv_var *var)
{
    return var->grid->hierarchy && slv_is_flux(it->graph, var);
}
