/* The nodes that combine partial results: on the device, and on the host across the ranks. */
#ifndef SLV_SCHEDULER_EXECUTE_REDUCE_H
#define SLV_SCHEDULER_EXECUTE_REDUCE_H

#include "runtime/comm/allreduce.h"
#include "scheduler/execute/node.h"

/* What travels with the last reduction of a plan, and is 1 if it holds on any rank. */
enum {
    SLV_STATUS_FAILED,
    SLV_STATUS_STOP,
    SLV_STATUSES
};

typedef struct slv_reduce_node {
    slv_node node;
    slv_fold *folds;
    int count;
    bool with_statuses;
    int tag;
    slv_allreduce all;
} slv_reduce_node;

typedef struct slv_fold_node {
    slv_node node;
    slv_folds folds;
} slv_fold_node;

extern const slv_node_kind slv_reduce_node_kind, slv_fold_node_kind;

/* The slv_merger of a reduce node, which is its context. */
void slv_merge_reductions(const void *context, void *into, const void *from, size_t bytes);

static inline const double *slv_statuses_of(const slv_reduce_node *reduce)
{
    return (const double *)reduce->all.values + reduce->all.bytes / sizeof(double) - SLV_STATUSES;
}

#endif
