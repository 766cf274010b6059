/* Runs a node that folds this rank's partial results and combines them across the ranks. */
#ifndef SLV_SCHEDULER_EXECUTE_REDUCE_H
#define SLV_SCHEDULER_EXECUTE_REDUCE_H

#include "scheduler/program.h"

/* The all-reduce's merger, whose context is the slv_reduce. */
void slv_merge_reductions(const void *context, void *into, const void *from, size_t bytes);

void slv_reduce_start(const slv_program *program, slv_node *node);
bool slv_reduce_done(slv_reduce *reduce);

/* Of a node that has them. */
static inline double *slv_flags_of(const slv_reduce *reduce)
{
    return (double *)reduce->all.values + reduce->all.bytes / sizeof(double) - SLV_FLAGS;
}

#endif
