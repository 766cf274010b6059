/* The nodes that combine partial results: on the device, and across the ranks on either. */
#ifndef SLV_SCHEDULER_EXECUTE_REDUCE_H
#define SLV_SCHEDULER_EXECUTE_REDUCE_H

#include "runtime/comm/allreduce.h"
#include "scheduler/execute/node.h"
#include "scheduler/execute/status.h"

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

/* A fold across the ranks' devices. Each rank folds into its own places in a table that is
 * otherwise 0, so adding up the tables' bits gathers the values. Every rank then folds those. */
typedef struct slv_linked_fold_node {
    slv_fold_node of_ranks;
    slv_folds own;
    const void *table;
    void *gathered;
    size_t words; /* of one pass */
} slv_linked_fold_node;

/* It closes a plan that reduces nothing, and so has no all-reduce. */
typedef struct slv_end_node {
    slv_node node;
} slv_end_node;

extern const slv_node_kind slv_reduce_node_kind, slv_fold_node_kind, slv_linked_fold_node_kind,
    slv_end_node_kind;

/* Both kinds start with an slv_fold_node. */
static inline bool slv_is_fold(const slv_node *node)
{
    return node->kind == &slv_fold_node_kind || node->kind == &slv_linked_fold_node_kind;
}

/* The slv_merger of a reduce node, which is its context. */
void slv_merge_reductions(const void *context, void *into, const void *from, size_t bytes);

static inline const double *slv_statuses_of(const slv_reduce_node *reduce)
{
    return (const double *)reduce->all.values + reduce->all.bytes / sizeof(double) - SLV_STATUSES;
}

#endif
