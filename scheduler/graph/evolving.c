#include "scheduler/graph/evolving.h"

#include "datawarehouse/use.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"

typedef struct handling {
    bool written;
    bool read_old;
    slv_boxes modified;
} handling;

/* Layers at the walls say nothing of the rest. */
static slv_box bulk_of(const slv_task *task, const slv_use *use)
{
    const slv_region region = slv_use_scatters(use) ? (slv_region){0} : task->desc.region;
    if (region.kind == SLV_AT_WALL)
        return (slv_box){0};
    return region.kind == SLV_IN_BOX ? slv_region_points(task->grid, task->stagger, region)
                                     : slv_var_box(use->var);
}

static void note_task(slv_arena *arena, handling *all, const slv_task *task)
{
    const slv_use *uses = task->desc.uses;
    const bool writes = slv_task_writes(task); /* or else it only watches */
    for (int n = 0; n < task->use_count && writes; n++) {
        if (!uses[n].var || uses[n].var->temporary)
            continue;
        handling *it = &all[uses[n].var->id];
        it->written = it->written || slv_use_changes(&uses[n]);
        it->read_old = it->read_old || uses[n].access == SLV_READS_OLD;
        if (slv_access_of(&uses[n]) == SLV_MODIFIES)
            slv_boxes_add(arena, &it->modified, bulk_of(task, &uses[n]));
    }
}

const bool *slv_find_evolving(slv_arena *arena, const slv_graph *graph)
{
    handling *all = SLV_NEW(arena, handling, graph->rt->subjects);
    for (const slv_task *task = graph->first; task; task = task->next)
        note_task(arena, all, task);
    for (const slv_task *task = graph->first; task; task = task->next)
        SLV_FOR_EACH_USE (use, task)
            if (slv_access_of(use) == SLV_COMPUTES)
                slv_boxes_remove(arena, &all[use->var->id].modified, bulk_of(task, use));

    bool *evolving = SLV_NEW(arena, bool, graph->rt->subjects);
    for (int id = 0; id < graph->rt->subjects; id++)
        evolving[id] = all[id].written && (all[id].read_old || all[id].modified.count > 0);
    return evolving;
}
