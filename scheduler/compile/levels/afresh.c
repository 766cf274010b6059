#include "scheduler/compile/levels/afresh.h"

#include "datawarehouse/use.h"
#include "runtime/runtime.h"
#include "scheduler/compile/levels/evolving.h"
#include "scheduler/compile/levels/support.h"

/* Deeper ghosts would outweigh a patch, and cost more than shorter steps on the coarser levels. */
enum {
    DEEPEST_GHOSTS = 4
};

bool slv_computes_border(const slv_afresh *afresh, const slv_var *var)
{
    return afresh->computes_border && afresh->computes_border[slv_users_var(var)->id];
}

static bool writes_border(const slv_afresh *afresh, const slv_use *use)
{
    return slv_use_writes(use) && slv_computes_border(afresh, use->var);
}

bool slv_runs_on_border(const slv_afresh *afresh, const slv_task *task)
{
    for (int n = 0; n < task->use_count; n++)
        if (writes_border(afresh, &task->desc.uses[n]))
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

/* Of a read for the points of one centering, which lie up to `points` beyond a brick's cells. */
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

static slv_reach reach_of(const slv_afresh *afresh, const slv_task *task, const slv_use *read)
{
    slv_reach points = {0};
    slv_reach reach = {0};
    for (const slv_use *use = task->desc.uses; use < task->desc.uses + task->use_count; use++) {
        if (writes_border(afresh, use))
            extend(&points, afresh->reaches[slv_whole_of(use->var)->id]);
        if (slv_use_writes(use))
            extend(&reach, reach_from((slv_reach){0}, task, use->var->stagger, read));
    }
    extend(&reach, reach_from(points, task, task->stagger, read));
    return reach;
}

slv_stencil slv_stencil_from_border(const slv_afresh *afresh, const slv_task *task,
                                    const slv_use *read)
{
    const slv_reach reach = reach_of(afresh, task, read);
    return (slv_stencil){.far = reach, .near = reach};
}

/* The faces around a brick always belong to the level. */
static bool reaches_border(slv_reach reach, const slv_var *var)
{
    for (int axis = 0; axis < 3; axis++)
        if (reach.below[axis] > 0 || reach.above[axis] > slv_staggered(var->stagger, axis))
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
static const char *fault_of(const slv_afresh *afresh, const slv_task *task, const slv_use *write)
{
    if (!task->desc.kernel)
        return "is no kernel";
    for (const slv_use *use = task->desc.uses; use < task->desc.uses + task->use_count; use++) {
        if (use != write && (use->access == SLV_MODIFIES ||
                             (write->access == SLV_MODIFIES && use->var == write->var)))
            return "works in place";
        if (use->var && slv_use_reads(use) && is_too_deep(reach_of(afresh, task, use), task->grid))
            return "would need too many ghosts itself";
    }
    return NULL;
}

/* Whether that changed anything. */
static bool note_reads(slv_afresh *afresh, const slv_task *task)
{
    bool changed = false;
    for (const slv_use *use = task->desc.uses; use < task->desc.uses + task->use_count; use++) {
        if (!use->var || !slv_use_reads(use))
            continue;
        const int whole = slv_whole_of(use->var)->id;
        const slv_reach reach = reach_of(afresh, task, use);
        changed = extend(&afresh->reaches[whole], reach) || changed;
        if (use->access == SLV_READS_NEW && !afresh->evolving[whole] &&
            !afresh->computes_border[use->var->id] && reaches_border(reach, use->var))
            changed = afresh->computes_border[use->var->id] = true;
    }
    return changed;
}

static bool finds_obstacle(slv_afresh *afresh, const slv_task *task)
{
    for (const slv_use *use = task->desc.uses; use < task->desc.uses + task->use_count; use++) {
        const char *reason = writes_border(afresh, use) ? fault_of(afresh, task, use) : NULL;
        if (reason) {
            *afresh = (slv_afresh){afresh->evolving, .obstacle = task, use->var, reason};
            return true;
        }
    }
    return false;
}

slv_afresh slv_find_afresh(slv_arena *arena, const slv_graph *graph)
{
    const int subjects = graph->rt->subjects;
    slv_afresh afresh = {slv_find_evolving(arena, graph), SLV_NEW(arena, bool, subjects),
                         .reaches = SLV_NEW(arena, slv_reach, subjects)};
    SLV_LIST(const slv_task *) tasks = {0};
    for (const slv_task *task = graph->first; task; task = task->next)
        SLV_APPEND(arena, tasks, task);
    /* Backwards, since most tasks are added before those that read their results. */
    for (bool changed = true; changed;) {
        changed = false;
        for (int n = tasks.count - 1; n >= 0; n--) {
            if (finds_obstacle(&afresh, tasks.items[n]))
                return afresh;
            changed = note_reads(&afresh, tasks.items[n]) || changed;
        }
    }
    return afresh;
}

typedef struct request {
    const slv_graph *graph;
    slv_arena arena;
} request;

static void ask_for_room(void *context)
{
    request *it = context;
    const slv_afresh afresh = slv_find_afresh(&it->arena, it->graph);
    for (const slv_task *task = it->graph->first; task; task = task->next) {
        int *wanted = task->grid->store->wanted_ghosts;
        for (int n = 0; n < task->use_count && slv_runs_on_border(&afresh, task); n++) {
            const slv_use *use = &task->desc.uses[n];
            if (!use->var || !slv_use_reads(use))
                continue;
            const slv_stencil stencil = slv_stencil_from_border(&afresh, task, use);
            for (int axis = 0; axis < 3; axis++)
                wanted[axis] = slv_max(wanted[axis], slv_stencil_width(&stencil, axis));
        }
    }
}

void slv_ask_for_room_for_borders(const slv_graph *graph)
{
    const slv_hierarchy *hierarchy = slv_hierarchy_of(graph);
    if (!hierarchy || !slv_subcycles(graph, hierarchy) || !slv_is_supported(graph, hierarchy))
        return;
    request it = {.graph = graph};
    slv_work_in(graph->rt, &it.arena, ask_for_room, &it, "to compile graph \"%s\"", graph->name);
    slv_arena_free(&it.arena);
}
