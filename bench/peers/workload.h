/* The work that the task runtimes among the peers are given: a task per patch and step, which
 * reads what its own and its neighbours' tasks wrote in the step before.
 *
 * The variants are "empty" and "row" from tiny_tasks.h, and "jacobi", whose patches are windows on
 * one array so that the peer copies no halos.
 */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "common/slab.h"
#include "common/tiny_tasks.h"

#define MAX_INPUTS 7

typedef struct task_inputs {
    int count;
    int patches[MAX_INPUTS]; /* the task's own comes first */
} task_inputs;

typedef struct workload workload;
struct workload {
    void (*task)(const workload *self, int step, int patch);
    int patches;
    task_inputs *inputs;

    /* What each patch wrote. Step n reads version n % 2, and writes the other. */
    patch_value *values[2];

    /* Each step must be followed by workload_add_residual, once all its tasks are done. */
    bool has_residual;

    bench_case given;
    int per_axis;
    slab fields;
    double residual;
};

workload workload_create(const bench_case *given);
void workload_add_residual(workload *self, int step);
double workload_answer(const workload *self);
void workload_destroy(workload *self);

#endif
