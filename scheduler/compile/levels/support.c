#include "scheduler/compile/levels/support.h"

#include "datawarehouse/use.h"
#include "runtime/runtime.h"

static void note_hierarchy(const slv_task *task, void *context)
{
    slv_hierarchy **found = context;
    if (task->grid->hierarchy)
        *found = task->grid->hierarchy;
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].var && task->desc.uses[n].var->grid->hierarchy)
            *found = task->desc.uses[n].var->grid->hierarchy;
}

slv_hierarchy *slv_hierarchy_of(const slv_graph *graph)
{
    slv_hierarchy *found = NULL;
    slv_visit_tasks(graph, note_hierarchy, (void *)&found);
    return found;
}

void slv_ask_for_room_for_orphans(const slv_task *task)
{
    unsigned staggers = task->stagger;
    for (int n = 0; n < task->use_count; n++)
        if (slv_use_writes(&task->desc.uses[n]))
            staggers |= task->desc.uses[n].var->stagger;
    int *wanted = task->grid->store->wanted_ghosts;
    for (const slv_use *use = task->desc.uses; use < task->desc.uses + task->use_count; use++)
        for (int axis = 0; use->var && axis < 3; axis++)
            if (slv_staggered(use->var->stagger & staggers, axis))
                wanted[axis] = slv_max(wanted[axis], use->ghosts[axis] + 1);
}

/* The kind of thing that stands in the way, or NULL. */
static const char *obstacle_in_use(const slv_graph *graph, const slv_use *use, const slv_grid *base)
{
    if (slv_use_scatters(use))
        return "scatter updates";
    if (use->var && use->var->grid != base)
        return "variables of other grids, in the same graph,";
    if (use->var && !slv_is_refinable(use->var))
        return use->var->centering == SLV_NODE ? "variables on nodes" : "per-patch variables";
    if (use->access == SLV_REDUCES && use->scalar->role == SLV_REJECTION)
        return "rejected steps";
    if (use->scalar && use->access == SLV_READS_NEW && slv_graph_reduces(graph, use->scalar))
        return "reads of a reduction in the pass that makes it";
    return NULL;
}

static const char *obstacle_in(const slv_graph *graph, const slv_task *task, const slv_grid *base)
{
    if (task->inner)
        return "solvers and other inner loops";
    if (task->particles)
        return "particles";
    if (task->collective)
        return "collective tasks";
    const char *obstacle = NULL;
    for (int n = 0; n < task->use_count && !obstacle; n++)
        obstacle = obstacle_in_use(graph, &task->desc.uses[n], base);
    return obstacle;
}

bool slv_is_supported(const slv_graph *graph, const slv_hierarchy *hierarchy)
{
    for (const slv_task *task = graph->first; task; task = task->next)
        if (obstacle_in(graph, task, hierarchy->grids[0]))
            return false;
    return true;
}

/* It does not run on the last level, so nothing else that it wrote would be whole. */
static void check_flagging(slv_compiler *c, const slv_adapt_desc *desc)
{
    const slv_graph *graph = desc->flagging;
    for (const slv_var *var = desc->flags->grid->store->vars; var; var = var->next)
        if (var != desc->flags && !var->temporary && (slv_accesses_to(graph, var) & SLV_WRITING))
            slv_refuse(c,
                       "the flagging graph \"%s\" writes \"%s\"; it may write only the flags and "
                       "temporaries",
                       graph->name, var->name);
}

void slv_check_support(slv_compiler *c, const slv_graph *graph, const slv_hierarchy *hierarchy)
{
    /* A solver's other tasks would fail for less telling reasons than its loop. */
    for (int loops = 1; loops >= 0; loops--) {
        for (const slv_task *task = graph->first; task; task = task->next) {
            const char *obstacle = obstacle_in(graph, task, hierarchy->grids[0]);
            if (obstacle && (task->inner != NULL) == loops)
                slv_refuse(c,
                           "task \"%s\" of graph \"%s\" cannot run on a refined grid: %s are not "
                           "supported on several levels",
                           task->desc.name, graph->name, obstacle);
        }
    }
    const slv_adapt_desc *desc = &hierarchy->desc;
    if (graph == desc->flagging)
        check_flagging(c, desc);
    else if (desc->flags && slv_accesses_to(graph, desc->flags))
        slv_refuse(c, "graph \"%s\" uses the flags \"%s\", which only the flagging graph may",
                   graph->name, desc->flags->name);
}
