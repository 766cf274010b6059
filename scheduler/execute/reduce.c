#include "scheduler/execute/reduce.h"

#include "scheduler/execute/program.h"

void slv_merge_reductions(const void *context, void *into, const void *from, size_t bytes)
{
    const slv_reduce_node *reduce = context;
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

static void start_reduce(slv_node *node, slv_plan *plan)
{
    slv_reduce_node *reduce = (slv_reduce_node *)node;
    double *value = reduce->all.values;
    slv_resolve(node->relocations);
    for (const slv_fold *fold = reduce->folds; fold < reduce->folds + reduce->count; fold++) {
        if (fold->binned)
            *(slv_binned *)value = slv_fold_bins_on_host(fold);
        else
            *value = slv_fold_on_host(fold);
        value += slv_partial_width(fold->binned);
    }
    if (reduce->with_statuses)
        slv_find_statuses(plan->program, value);
    slv_allreduce_start(&reduce->all);
}

static bool test_reduce(slv_node *node, slv_plan *plan)
{
    (void)plan;
    slv_reduce_node *reduce = (slv_reduce_node *)node;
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

static void open_reduce(slv_node *node, slv_program *program)
{
    slv_reduce_node *reduce = (slv_reduce_node *)node;
    slv_allreduce_open(program->rt, &program->arena, &reduce->all,
                       (slv_channel){program->rt->comm, reduce->tag});
}

static void close_reduce(slv_node *node, slv_runtime *rt)
{
    (void)rt;
    slv_allreduce_close(&((slv_reduce_node *)node)->all);
}

const slv_node_kind slv_reduce_node_kind = {sizeof(slv_reduce_node), .start = start_reduce,
                                            .test = test_reduce, .open = open_reduce,
                                            .close = close_reduce};

static void enqueue_folds(slv_node *node, slv_queues at)
{
    at.rt->device->calls->fold(at.rt->device, at.first, &((slv_fold_node *)node)->folds);
}

const slv_node_kind slv_fold_node_kind = {sizeof(slv_fold_node), .enqueue = enqueue_folds,
                                          .stamps_itself = true};

static void enqueue_linked_folds(slv_node *node, slv_queues at)
{
    slv_linked_fold_node *it = (slv_linked_fold_node *)node;
    slv_device *device = at.rt->device;
    it->own.passes = it->of_ranks.folds.passes;
    device->calls->fold(device, at.first, &it->own);
    device->calls->add_words(device, at.first, it->gathered, it->table,
                             it->words * (size_t)it->own.passes);
    enqueue_folds(node, at);
}

const slv_node_kind slv_linked_fold_node_kind = {
    sizeof(slv_linked_fold_node), .enqueue = enqueue_linked_folds, .uses_links = true};

static bool test_end(slv_node *node, slv_plan *plan)
{
    (void)node, (void)plan;
    return true;
}

const slv_node_kind slv_end_node_kind = {sizeof(slv_end_node), .test = test_end};
