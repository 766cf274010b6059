#include "scheduler/regrid/time_step.h"

#include "datawarehouse/use.h"
#include "runtime/runtime.h"
#include "scheduler/one_use.h"
#include "scheduler/regrid/rearrange.h"

/* A graph of the tasks that reduce the limit, and of those that make their temporaries. */
typedef struct excerpt {
    const slv_graph *source;
    const slv_scalar *limit;
    slv_arena arena;
    slv_graph graph; /* it has no tasks if they would change a variable */
} excerpt;

static bool is_needed(const excerpt *it, const slv_task *task, const bool *wanted)
{
    SLV_FOR_EACH_USE (use, task)
        if (slv_use_changes(use) && wanted[use->var->id])
            return true;
    return slv_task_reduces(task, it->limit);
}

/* By a variable's id. */
static const bool *temporaries_behind(excerpt *it)
{
    bool *wanted = SLV_NEW(&it->arena, bool, it->graph.rt->subjects);
    for (bool changed = true; changed;) {
        changed = false;
        for (const slv_task *task = it->source->first; task; task = task->next) {
            for (int n = 0; n < task->use_count && is_needed(it, task, wanted); n++) {
                const slv_var *var = task->desc.uses[n].var;
                if (var && var->temporary && !wanted[var->id])
                    changed = wanted[var->id] = true;
            }
        }
    }
    return wanted;
}

/* Whether a loop, or any within it, uses one of these temporaries. */
static bool loop_uses(const slv_graph *graph, const bool *wanted)
{
    for (const slv_task *task = graph->first; task; task = task->next) {
        for (int n = 0; n < task->use_count; n++)
            if (task->desc.uses[n].var && wanted[task->desc.uses[n].var->id])
                return true;
        if (task->inner && loop_uses(task->inner, wanted))
            return true;
    }
    return false;
}

static void make_excerpt(void *context)
{
    excerpt *it = context;
    const bool *wanted = temporaries_behind(it);
    slv_graph graph = it->graph;
    for (const slv_task *task = it->source->first; task; task = task->next) {
        if (task->inner && loop_uses(task->inner, wanted))
            return;
        if (!is_needed(it, task, wanted))
            continue;
        if (task->particles || task->collective || task->desc.region.one_level)
            return;
        slv_task *copy = SLV_NEW(&it->arena, slv_task, 1);
        *copy = *task;
        slv_link_task(&graph, copy);
        copy->told_unprotected = true;
        atomic_store(&copy->told_own_sum, true);
        SLV_FOR_EACH_USE (use, copy) {
            if (!use->var || use->var->temporary)
                continue;
            if (slv_use_changes(use) || !use->var->has_value)
                return;
            use->access = SLV_READS_OLD;
        }
        graph.task_count++;
    }
    it->graph = graph;
}

/* On the levels as they are now. NaN if that cannot be done without changing a variable. */
static double reduce_again(slv_hierarchy *hierarchy, const slv_graph *source,
                           const slv_scalar *limit)
{
    slv_runtime *rt = source->rt;
    excerpt it = {
        source, limit,
        .graph = {.rt = rt, .name = "time step", .kernels_checked = source->kernels_checked}};
    slv_work_in(rt, &it.arena, make_excerpt, &it, "to find the time step");
    const bool can_run = !slv_agree(rt) && it.graph.first && !slv_refit_levels(hierarchy);
    const double value = can_run ? slv_run_own_graph(&it.graph, limit) : NAN;
    slv_arena_free(&it.arena);
    return value;
}

/* The step, or else another graph. NULL unless it runs on all the levels. */
static const slv_graph *source_of(const slv_hierarchy *hierarchy, const slv_graph *step,
                                  const slv_scalar *limit)
{
    const slv_graph *source = step;
    for (const slv_graph *next = step->rt->graphs; !slv_graph_reduces(source, limit);
         next = next->next)
        if (!(source = next))
            return NULL;
    return slv_hierarchy_of(source) == hierarchy ? source : NULL;
}

/* As if diffusion limited it, which is the safe guess. A limit that is never reduced again stops
 * falling once it has allowed for every level. */
static void shorten(const slv_adapt_desc *desc, slv_scalar *limit, int levels)
{
    int ratio = 1;
    for (int n = 0; n < desc->levels - 1; n++)
        ratio = slv_max(ratio, desc->ratios[n]);
    limit->levels_heard = slv_max(limit->levels_heard, 1);
    for (; levels > 0 && limit->levels_heard < 2 * desc->levels - 1; levels--) {
        limit->value /= desc->lock_step ? ratio * ratio : ratio;
        limit->levels_heard++;
    }
}

void slv_allow_for_new_levels(slv_hierarchy *hierarchy, const slv_graph *step, slv_scalar *limit)
{
    if (!hierarchy || !limit || !limit->reduction)
        return;
    const int added = slv_levels_in_use(hierarchy) - slv_max(limit->levels_heard, 1);
    const int unheard = slv_max(added, limit->levels_moved);
    if (unheard == 0 || slv_agree(step->rt))
        return;
    const slv_graph *source = source_of(hierarchy, step, limit);
    const double value = source ? reduce_again(hierarchy, source, limit) : NAN;
    if (value > 0) {
        limit->value = fmin(limit->value, value);
        limit->levels_heard = slv_levels_in_use(hierarchy);
    } else {
        shorten(&hierarchy->desc, limit, unheard);
    }
    limit->levels_moved = 0;
}
