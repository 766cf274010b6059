#include "scheduler/graph/subcycling.h"

#include "datawarehouse/use.h"
#include "scheduler/graph/evolving.h"

#include <string.h>

/* Deeper ghosts would outweigh a patch, and cost more than shorter steps on the coarser levels. */
enum {
    DEEPEST_GHOSTS = 4
};

bool slv_computes_border(const slv_subcycling *plan, const slv_var *var)
{
    return plan->computes_border && plan->computes_border[slv_users_var(var)->id];
}

static bool writes_border(const slv_subcycling *plan, const slv_use *use)
{
    return slv_use_changes(use) && slv_computes_border(plan, use->var);
}

bool slv_runs_on_border(const slv_subcycling *plan, const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++)
        if (writes_border(plan, &task->desc.uses[n]))
            return true;
    return false;
}

/* Whether it grew. */
static bool extend(slv_reach *reach, slv_reach other)
{
    const slv_reach before = *reach;
    for (int axis = 0; axis < 3; axis++) {
        reach->below[axis] = slv_max(reach->below[axis], other.below[axis]);
        reach->above[axis] = slv_max(reach->above[axis], other.above[axis]);
    }
    return memcmp(&before, reach, sizeof before) != 0;
}

/* Of a read for the points of one centering, which lie up to `points` beyond a block's cells. */
static slv_reach reach_from(slv_reach points, const slv_task *task, unsigned stagger,
                            const slv_use *read)
{
    const slv_reach far = slv_stencil_of(read, task->grid, stagger, task->desc.region).far;
    for (int axis = 0; axis < 3; axis++) {
        points.below[axis] += far.below[axis];
        points.above[axis] =
            slv_max(points.above[axis], slv_staggered(stagger, axis)) + far.above[axis];
    }
    return points;
}

static slv_reach reach_of(const slv_subcycling *plan, const slv_task *task, const slv_use *read)
{
    slv_reach points = {0};
    slv_reach reach = {0};
    SLV_FOR_EACH_USE (use, task) {
        if (writes_border(plan, use))
            extend(&points, plan->reaches[slv_whole_of(use->var)->id]);
        if (slv_use_writes(use))
            extend(&reach, reach_from((slv_reach){0}, task, use->var->stagger, read));
    }
    extend(&reach, reach_from(points, task, task->stagger, read));
    return reach;
}

slv_stencil slv_stencil_from_border(const slv_subcycling *plan, const slv_task *task,
                                    const slv_use *read)
{
    const slv_reach reach = reach_of(plan, task, read);
    return (slv_stencil){.far = reach, .near = reach};
}

/* The faces around a block always belong to the level. */
static bool reaches_border(slv_reach reach, const slv_var *var)
{
    for (int axis = 0; axis < 3; axis++)
        if (reach.below[axis] > 0 || reach.above[axis] > slv_staggered(var->stagger, axis))
            return true;
    return false;
}

bool slv_reads_border(const slv_subcycling *plan, const slv_task *task, const slv_var *var)
{
    SLV_FOR_EACH_USE (use, task)
        if (use->var == var && slv_use_reads(use) && reaches_border(reach_of(plan, task, use), var))
            return true;
    return false;
}

static bool is_too_deep(slv_reach reach, const slv_grid *grid)
{
    for (int axis = 0; axis < 3; axis++) {
        const int most = slv_has_walls(grid, axis) ? slv_min(grid->info.cells[axis], DEEPEST_GHOSTS)
                                                   : DEEPEST_GHOSTS;
        if (slv_max(reach.below[axis], reach.above[axis]) > most)
            return true;
    }
    return false;
}

/* Why the task cannot make this write on a border, or NULL. */
static const char *obstacle_in_write(const slv_subcycling *plan, const slv_task *task,
                                     const slv_use *write)
{
    if (!task->desc.kernel)
        return "is no kernel";
    if (task->wall_reads > 0)
        return "reads beyond a wall whose kernel reads variables";
    SLV_FOR_EACH_USE (use, task) {
        if (use != write && (use->access == SLV_MODIFIES ||
                             (write->access == SLV_MODIFIES && use->var == write->var)))
            return "works in place";
        if (use->var && slv_use_reads(use) && is_too_deep(reach_of(plan, task, use), task->grid))
            return "would need too many ghosts itself";
    }
    return NULL;
}

/* Whether that changed anything. */
static bool note_reads(slv_subcycling *plan, const slv_task *task)
{
    bool changed = false;
    SLV_FOR_EACH_USE (use, task) {
        if (!use->var || !slv_use_reads(use) || use->var->centering == SLV_PER_PATCH)
            continue;
        const int whole = slv_whole_of(use->var)->id;
        const slv_reach reach = reach_of(plan, task, use);
        changed = extend(&plan->reaches[whole], reach) || changed;
        if (use->access == SLV_READS_NEW && !plan->evolving[whole] &&
            !plan->computes_border[use->var->id] && reaches_border(reach, use->var))
            changed = plan->computes_border[use->var->id] = true;
    }
    return changed;
}

static const char *obstacle_on_border(slv_arena *arena, const slv_subcycling *plan,
                                      const slv_task *task)
{
    SLV_FOR_EACH_USE (use, task) {
        const char *reason = writes_border(plan, use) ? obstacle_in_write(plan, task, use) : NULL;
        if (reason)
            return slv_text_in(
                arena,
                "to stay second order: \"%s\" is computed afresh and read with ghosts, "
                "and task \"%s\" cannot compute those, since it %s",
                use->var->name, task->desc.name, reason);
    }
    return NULL;
}

/* These need all the levels at one time. `reduced` is by a scalar's id. */
static const char *obstacle_in_task(slv_arena *arena, const slv_task *task, const bool *reduced)
{
    const char *name = task->desc.name;
    if (task->desc.region.one_level && task->grid->hierarchy)
        return slv_text_in(arena, "since task \"%s\" runs on one level", name);
    if (task->particles && task->grid->hierarchy)
        return slv_text_in(arena, "since task \"%s\" runs over particles", name);
    SLV_FOR_EACH_USE (use, task) {
        const slv_grid *grid = use->var ? use->var->grid : task->grid;
        if (use->scalar && use->access == SLV_READS_NEW && reduced[use->scalar->id])
            return slv_text_in(arena, "since task \"%s\" reads \"%s\" in the pass that reduces it",
                               name, use->scalar->name);
        if (grid != task->grid && (grid->hierarchy || task->grid->hierarchy))
            return slv_text_in(arena, "since task \"%s\" reads \"%s\" on another grid", name,
                               use->var->name);
        if (use->var && slv_use_scatters(use) && grid->hierarchy)
            return slv_text_in(arena, "since task \"%s\" scatters into \"%s\"", name,
                               use->var->name);
    }
    return NULL;
}

static const char *obstacle_in_graph(slv_arena *arena, const slv_graph *graph)
{
    /* A loop says more to the user than the tasks around it, which may be a solver's. */
    for (const slv_task *task = graph->first; task; task = task->next)
        if (task->inner)
            return slv_text_in(arena, "since it repeats graph \"%s\"", task->desc.name);
    bool *reduced = SLV_NEW(arena, bool, graph->rt->subjects);
    for (const slv_task *task = graph->first; task; task = task->next)
        SLV_FOR_EACH_USE (use, task)
            if (use->access == SLV_REDUCES)
                reduced[use->scalar->id] = true;
    const char *obstacle = NULL;
    for (const slv_task *task = graph->first; task && !obstacle; task = task->next)
        obstacle = obstacle_in_task(arena, task, reduced);
    return obstacle;
}

slv_subcycling slv_plan_subcycling(slv_arena *arena, const slv_graph *graph)
{
    const int subjects = graph->rt->subjects;
    slv_subcycling plan = {obstacle_in_graph(arena, graph), slv_find_evolving(arena, graph),
                           SLV_NEW(arena, bool, subjects), SLV_NEW(arena, slv_reach, subjects)};
    SLV_LIST(const slv_task *) tasks = {0};
    for (const slv_task *task = graph->first; task && !plan.obstacle; task = task->next)
        if (task->grid->hierarchy)
            SLV_APPEND(arena, tasks, task);
    /* Backwards, since most tasks are added before those that read their results. */
    for (bool changed = true; changed;) {
        changed = false;
        for (int n = tasks.count - 1; n >= 0 && !plan.obstacle; n--) {
            plan.obstacle = obstacle_on_border(arena, &plan, tasks.items[n]);
            changed = (!plan.obstacle && note_reads(&plan, tasks.items[n])) || changed;
        }
    }
    return plan.obstacle ? (slv_subcycling){.obstacle = plan.obstacle} : plan;
}

typedef struct request {
    const slv_graph *graph;
    slv_arena arena;
} request;

static void ask_for_room(void *context)
{
    request *it = context;
    const slv_subcycling plan = slv_plan_subcycling(&it->arena, it->graph);
    for (const slv_task *task = it->graph->first; task; task = task->next) {
        for (int n = 0; n < task->use_count && slv_runs_on_border(&plan, task); n++) {
            int *wanted = task->grid->wishes.ghosts;
            const slv_use *use = &task->desc.uses[n];
            if (!use->var || !slv_use_reads(use))
                continue;
            const slv_stencil stencil = slv_stencil_from_border(&plan, task, use);
            for (int axis = 0; axis < 3; axis++)
                wanted[axis] = slv_max(wanted[axis], slv_stencil_width(&stencil, axis));
        }
    }
}

/* An orphan lies one point beyond its block, so a task on faces reads one ghost further there. */
static void ask_for_room_for_orphans(const slv_task *task)
{
    unsigned staggers = task->stagger;
    for (int n = 0; n < task->use_count; n++)
        if (slv_use_writes(&task->desc.uses[n]))
            staggers |= task->desc.uses[n].var->stagger;
    int *wanted = task->grid->wishes.ghosts;
    SLV_FOR_EACH_USE (use, task)
        for (int axis = 0; use->var && axis < 3; axis++)
            if (slv_staggered(use->var->stagger & staggers, axis))
                wanted[axis] = slv_max(wanted[axis], use->ghosts[axis] + 1);
}

void slv_ask_for_room_on_levels(const slv_graph *graph)
{
    const slv_hierarchy *hierarchy = slv_hierarchy_of(graph);
    for (const slv_task *task = graph->first; task && hierarchy; task = task->next)
        if (!task->inner && task->grid->hierarchy)
            ask_for_room_for_orphans(task);
    if (!hierarchy || !slv_wants_substeps(graph, hierarchy))
        return;
    request it = {.graph = graph};
    slv_work_in(graph->rt, &it.arena, ask_for_room, &it, "to compile graph \"%s\"", graph->name);
    slv_arena_free(&it.arena);
}
