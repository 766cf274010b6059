#include "scheduler/graph/task.h"

#include "datawarehouse/family_use.h"
#include "datawarehouse/use.h"
#include "datawarehouse/variable.h"

bool slv_task_has(const slv_task *task, slv_access access)
{
    SLV_FOR_EACH_USE (use, task)
        if (use->access == access)
            return true;
    return false;
}

bool slv_task_reduces(const slv_task *task, const slv_scalar *scalar)
{
    SLV_FOR_EACH_USE (use, task)
        if (use->access == SLV_REDUCES && use->scalar == scalar)
            return true;
    return false;
}

bool slv_task_modifies(const slv_task *task, const slv_var *var)
{
    SLV_FOR_EACH_USE (use, task)
        if (use->var == var && slv_access_of(use) == SLV_MODIFIES)
            return true;
    return false;
}

int slv_repeats_of(const slv_task *task)
{
    return task->particles ? 1 : slv_max(slv_members_in(task->desc.uses, task->use_count), 1);
}

unsigned slv_staggers_written(const slv_task *task)
{
    unsigned staggers = 1U << task->stagger;
    SLV_FOR_EACH_USE (use, task)
        if (slv_use_writes(use) && use->var->centering != SLV_PER_PATCH)
            staggers |= 1U << use->var->stagger;
    return staggers;
}

slv_stencils slv_stencils_of(slv_arena *arena, const slv_task *task, const slv_use *read)
{
    slv_stencils stencils = {0};
    if (read->var->centering == SLV_PER_PATCH || slv_task_moves(task))
        return stencils;
    const unsigned staggers = slv_staggers_written(task);
    for (unsigned stagger = 0; staggers >> stagger; stagger++)
        if (staggers >> stagger & 1)
            SLV_APPEND(arena, stencils,
                       slv_stencil_of(read, task->grid, stagger, task->desc.region));
    return stencils;
}

bool slv_takes_whole_patches(const slv_task *task)
{
    bool has_points = task->particles != NULL;
    SLV_FOR_EACH_USE (use, task) {
        if (slv_use_writes(use) && use->var->centering == SLV_PER_PATCH)
            return true;
        has_points = has_points || (use->var && use->var->centering != SLV_PER_PATCH);
    }
    return !has_points;
}

bool slv_is_called_for_cells(const slv_task *task)
{
    return slv_staggers_written(task) != 1U << task->stagger || slv_takes_whole_patches(task);
}

bool slv_takes_orphans_apart(const slv_task *task)
{
    return slv_is_called_for_cells(task) && !slv_takes_whole_patches(task) &&
           (slv_task_has(task, SLV_REDUCES) || slv_task_scatters(task));
}

const char *slv_why_unrepeatable(const slv_task *task)
{
    if (!task->desc.function && !task->desc.gpu_function)
        return task->desc.kernel ? NULL : "it has no body";
    if (task->particles)
        return "its patch function runs over particles";
    if (slv_task_scatters(task))
        return "its patch function scatters, and an update cannot be taken back";
    if (!task->desc.repeatable)
        return "its patch function is not declared repeatable";
    return task->grid->rt->options.check ? "--check runs its patch function" : NULL;
}

bool slv_is_protected(const slv_task *task)
{
    return (task->desc.protect || task->grid->rt->options.protect) && !slv_why_unrepeatable(task);
}

bool slv_is_guarded(const slv_task *task)
{
    return slv_is_protected(task) ||
           (task->grid->rt->options.faults.count > 0 && !slv_why_unrepeatable(task));
}
