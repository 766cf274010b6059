#include "scheduler/graph/near_task.h"

#include "datawarehouse/family_use.h"
#include "datawarehouse/scatter_use.h"
#include "datawarehouse/use.h"
#include "runtime/runtime.h"
#include "scheduler/graph/particle_task.h"

slv_region slv_near_particles(slv_region region, slv_particles *particles, int ghosts)
{
    region.particles = particles;
    region.ghosts = ghosts;
    return region;
}

static const char *mistake_in_use(const slv_task *task, const slv_use *use)
{
    if (!task->particles && (slv_use_scatters(use) || use->access == SLV_REDUCES))
        return "the task must not reduce or scatter, unless it runs over them";
    if (use->var && (use->access == SLV_COMPUTES || use->from_zero) && !use->var->temporary)
        return "the task may compute only temporaries";
    if (use->from_zero && slv_most_ghosts(use) > task->desc.region.ghosts)
        return "it needs at least as many ghosts as the task's scatters have";
    return NULL;
}

static const char *mistake_in_task(const slv_task *task)
{
    const slv_region *region = &task->desc.region;
    const int members = slv_members_in(task->desc.uses, task->use_count);
    if (region->particles->grid != task->grid ||
        (task->particles && (task->particles->set != region->particles || task->particles->bears)))
        return "they must be on the task's grid, and a task over particles must run over all of "
               "them";
    if (region->ghosts < 0)
        return "the ghosts must not be negative";
    if (!task->desc.kernel || task->desc.function || task->desc.protect)
        return "the task needs a kernel, and only --protect can protect it";
    if (members > 0 && members != region->particles->members)
        return "they must have as many members as the task's uses with slv_each";
    const char *mistake = NULL;
    for (int n = 0; n < task->use_count && !mistake; n++)
        mistake = mistake_in_use(task, &task->desc.uses[n]);
    return mistake;
}

slv_status slv_accept_near_task(slv_runtime *rt, const char *who, const slv_task *task)
{
    const char *mistake = task->desc.region.particles ? mistake_in_task(task) : NULL;
    return mistake ? slv_fail(rt, SLV_BAD_INPUT, "%s cannot run near particles \"%s\": %s", who,
                              task->desc.region.particles->name, mistake)
                   : SLV_OK;
}

bool slv_skips_far_points(const slv_task *task)
{
    if (!task->desc.region.particles)
        return false;
    const slv_runtime *rt = task->grid->rt;
    return !rt->device && !task->grid->hierarchy && !rt->options.check && !slv_is_guarded(task);
}

/* With a resolution, what an uncleared point holds could pass for a sum that is too large. */
bool slv_clears_only_near(const slv_task *task, const slv_use *use)
{
    return use->from_zero && slv_scatter_limit(use) == 0 && slv_skips_far_points(task);
}
