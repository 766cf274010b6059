/* Puts into words the updates that went wrong, and holds each to its own patch under --check. */
#include "scheduler/execute/scatter.h"

#include "datawarehouse/family_use.h"
#include "runtime/runtime.h"
#include "scheduler/execute/calls.h"
#include "scheduler/execute/check.h"

#include <stdio.h>

static slv_short_text where_in(const slv_use *use, const int point[3], int component)
{
    slv_short_text where;
    const int length =
        snprintf(where.text, sizeof where.text, "at (%d, %d, %d)", point[0], point[1], point[2]);
    if (component != 0 || use->var->components > 1)
        snprintf(where.text + length, sizeof where.text - (size_t)length, ", component %d",
                 component);
    return where;
}

static const char *why_stray(const slv_use *use, int component)
{
    return component < 0 || component >= (int)slv_size_of_member(use)
               ? "but there is no such component"
               : "outside its patch and the ghosts that it declares";
}

static void report(const slv_task *task, const slv_use *use, const slv_mishap *mishap)
{
    slv_runtime *rt = task->grid->rt;
    const char *name = use->var->name;
    const slv_short_text where = where_in(use, mishap->point, mishap->component);
    const char *advice = use->var->type == SLV_INT ? "use a double" : "give a coarser resolution";
    if (mishap->kind == SLV_OUT_OF_REACH)
        slv_fail(rt, SLV_TASK_FAILED, "task \"%s\" adds to \"%s\" %s, %s", task->desc.name, name,
                 where.text, why_stray(use, mishap->component));
    else if (mishap->kind == SLV_BAD_WEIGHTS)
        slv_fail(rt, SLV_TASK_FAILED,
                 "task \"%s\" deposits on %d x %d x %d points of \"%s\", but each count of its "
                 "weights must be 1, 2 or 3",
                 task->desc.name, mishap->point[0], mishap->point[1], mishap->point[2], name);
    else if (mishap->kind == SLV_BAD_TERM && !isfinite(mishap->term))
        slv_fail(rt, SLV_NOT_FINITE, "task \"%s\" adds %s to \"%s\" %s", task->desc.name,
                 isnan(mishap->term) ? "NaN" : "infinity", name, where.text);
    else if (mishap->kind == SLV_BAD_TERM)
        slv_fail(rt, SLV_TASK_FAILED,
                 "task \"%s\" adds %g to \"%s\" %s, but sums are exact only below %g; %s",
                 task->desc.name, mishap->term, name, where.text, slv_scatter_limit(use), advice);
    else if (!isfinite(mishap->term))
        slv_fail(rt, SLV_NOT_FINITE, "task \"%s\" scatters into \"%s\", where a sum is not finite",
                 task->desc.name, name);
    else
        slv_fail(rt, SLV_TASK_FAILED,
                 "task \"%s\" brings a sum in \"%s\" to %g, but sums are exact only below %g; %s",
                 task->desc.name, name, mishap->term, slv_scatter_limit(use), advice);
}

void slv_report_mishaps(const slv_program *program)
{
    SLV_FOR_EACH (each, program->scatters) {
        const slv_task *task = each->task;
        const slv_mishap *mishap = each->mishaps;
        SLV_FOR_EACH_USE (use, task)
            if (slv_use_scatters(use) && mishap++->kind != SLV_NO_MISHAP)
                report(task, use, mishap - 1);
    }
}

static void judge(slv_log *log, const slv_scatter *scatter, const int point[3], int component)
{
    const slv_scatter_workspace *workspace = (slv_scatter_workspace *)log;
    const slv_task *task = workspace->tile->site->task;
    const slv_use *use =
        slv_use_behind(workspace->tile->site, (int)(scatter - workspace->tile->rules));
    const int *source = workspace->rehearsal->point;
    const slv_box cell = slv_cells_under(task->grid, slv_box_at(source[0], source[1], source[2]));
    if ((unsigned)component >= scatter->components ||
        !slv_box_contains(slv_scatter_rules(use, task->stagger, cell, NULL).reach,
                          slv_box_at(point[0], point[1], point[2])))
        slv_check_fail(task->grid, task->desc.name, source, "adds to \"%s\" %s, %s", use->var->name,
                       where_in(use, point, component).text, why_stray(use, component));
}

void slv_rehearse_targets(const slv_scatter *rules, const slv_mistake *mistake)
{
    slv_scatter_workspace *workspace = (slv_scatter_workspace *)rules->log;
    workspace->rehearsal = mistake;
    workspace->committer.log.rehearse = mistake ? judge : NULL;
}

/* Keeps what the worker has set. */
void slv_narrow_target(const slv_patch *patch, int use)
{
    const slv_task *task = patch->call->task;
    const slv_scatter narrow =
        slv_scatter_rules(&task->desc.uses[use], task->stagger, patch->cells, NULL);
    slv_scatter *rules = patch->views[use].scatter;
    if (rules->original) /* its updates are left out */
        return;
    rules->reach = narrow.reach;
    memcpy(rules->lo, narrow.lo, sizeof narrow.lo);
    memcpy(rules->extent, narrow.extent, sizeof narrow.extent);
}
