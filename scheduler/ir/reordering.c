#include "scheduler/ir/reordering.h"

#include "datawarehouse/use.h"
#include "datawarehouse/wall.h"
#include "runtime/runtime.h"
#include "scheduler/graph/near_task.h"

const char *slv_why_task_runs_apart(const slv_task *task)
{
    if (task->collective)
        return "it is a collective";
    if (task->particles)
        return "it runs over particles";
    if (slv_task_scatters(task))
        return "it scatters";
    if (!task->desc.kernel)
        return task->desc.function || task->desc.gpu_function ? "it is a patch function"
                                                              : "it is no kernel";
    if (slv_repeats_of(task) > 1)
        return "it is repeated over a family";
    if (slv_skips_far_points(task))
        return "it runs only near particles";
    if (task->wall_reads > 0)
        return "it reads beyond a wall whose kernel reads variables";
    SLV_FOR_EACH_USE (use, task) {
        if (use->var && use->var->grid != task->grid)
            return "it reads another grid";
        if (use->var && slv_use_reads(use) && slv_has_ambiguous_walls(use->var))
            return "it reads a variable with a wall kernel, on a grid with a periodic axis";
    }
    return NULL;
}

const slv_scalar *slv_until_of(const slv_loop *loop)
{
    return loop->repeat ? loop->repeat->until : loop->graph->outlook.until;
}

static bool walls_read(const slv_var *var, const slv_scalar *scalar)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        for (int n = 0; var->walls[side] && n < SLV_MAX_WALL_USES; n++)
            if (var->walls[side]->uses[n].scalar == scalar)
                return true;
    return false;
}

static bool task_reads(const slv_task *task, const slv_scalar *scalar)
{
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (slv_use_reads(use) &&
            (use->scalar == scalar || (use->var && walls_read(use->var, scalar))))
            return true;
    }
    return false;
}

/* A task that only carries a sum on to itself passes its last bits to nothing else. */
static bool only_reduces(const slv_task *task, const slv_scalar *scalar)
{
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (slv_use_writes(use) || (use->access == SLV_REDUCES && use->scalar != scalar))
            return false;
    }
    return !task->particles;
}

static bool can_reach_fields(const slv_runtime *rt, const slv_scalar *sum)
{
    for (const slv_graph *graph = rt->graphs; graph; graph = graph->next) {
        if (graph->outlook.dt_from == sum)
            return true;
        for (const slv_task *task = graph->first; task; task = task->next)
            if (task->repeat.initial == sum || (task_reads(task, sum) && !only_reduces(task, sum)))
                return true;
    }
    return sum->role == SLV_REJECTION;
}

bool slv_needs_plain_tiles(slv_compiler *c, const slv_task *task, const slv_scalar *until)
{
    SLV_FOR_EACH_USE (use, task) {
        const slv_scalar *sum = use->scalar;
        if (use->access != SLV_REDUCES || !slv_is_plain_sum(sum))
            continue;
        if (!c->reaches_fields)
            c->reaches_fields = SLV_BY_ID(c, signed char);
        if (!c->reaches_fields[sum->id])
            c->reaches_fields[sum->id] = can_reach_fields(c->rt, sum) ? 1 : -1;
        if (sum == until || c->reaches_fields[sum->id] > 0)
            return true;
    }
    return false;
}

const char *slv_why_passes_go_singly(slv_compiler *c, const slv_loop *loop)
{
    if (loop->alarm_count > 0)
        return "it has a solve or a reduction with a `failure`";
    if (loop->rejection_entry != SLV_NO_ENTRY)
        return "its steps may be rejected";
    for (const slv_scalar *scalar = c->rt->scalars; scalar; scalar = scalar->next)
        for (const slv_task *task = loop->graph->first;
             task && c->reducers[scalar->id] == loop->graph; task = task->next)
            if (task_reads(task, scalar))
                return slv_phrase(c, "task \"%s\" reads one of its reductions", task->desc.name);
    return NULL;
}
