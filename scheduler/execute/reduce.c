#include "scheduler/execute/reduce.h"

#include "runtime/runtime.h"
#include "scheduler/execute/scatter.h"

void slv_merge_reductions(const void *context, void *into, const void *from, size_t bytes)
{
    const slv_reduce *reduce = context;
    double *mine = into;
    const double *theirs = from;
    size_t at = 0;
    for (const slv_fold *fold = reduce->folds; fold < reduce->folds + reduce->count; fold++) {
        if (fold->binned)
            slv_binned_merge((slv_binned *)&mine[at], *(const slv_binned *)&theirs[at]);
        else
            mine[at] = slv_merge(fold->reduction, mine[at], theirs[at]);
        at += (size_t)slv_partial_width(fold->binned);
    }
    for (; at < bytes / sizeof(double); at++)
        mine[at] = slv_merge(SLV_REDUCE_MAX, mine[at], theirs[at]);
}

void slv_reduce_start(const slv_program *program, slv_node *node)
{
    slv_reduce *reduce = &node->reduce;
    double *value = reduce->all.values;
    slv_resolve(node);
    for (const slv_fold *fold = reduce->folds; fold < reduce->folds + reduce->count; fold++) {
        if (fold->binned)
            *(slv_binned *)value = slv_fold_bins_on_host(fold);
        else
            *value = slv_fold_on_host(fold);
        value += slv_partial_width(fold->binned);
    }
    if (reduce->with_flags) {
        slv_device_status(program->rt);
        slv_report_mishaps(program);
        value[SLV_FLAG_FAILED] = slv_failure(program->rt) != SLV_OK;
        value[SLV_FLAG_STOP] = slv_stop_is_wanted(program);
    }
    slv_allreduce_start(&reduce->all);
}

bool slv_reduce_done(slv_reduce *reduce)
{
    if (!slv_allreduce_done(&reduce->all))
        return false;
    const double *value = reduce->all.values;
    for (const slv_fold *fold = reduce->folds; fold < reduce->folds + reduce->count; fold++) {
        /* Adding 0 makes -0 and +0 alike, whichever a minimum or maximum met first. */
        *fold->result =
            (fold->binned ? slv_binned_value(*(const slv_binned *)value) : *value) + 0.0;
        value += slv_partial_width(fold->binned);
    }
    return true;
}
