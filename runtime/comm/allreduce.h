/* A small all-reduce that never blocks, by recursive doubling over persistent messages.
 *
 * MPI_Iallreduce allocates on every call, takes one operation for the whole vector, and its minimum
 * and maximum may drop a NaN. Here each value has its own reduction, and every rank gets the same
 * bits because partners merge the same two numbers.
 */
#ifndef SLV_RUNTIME_COMM_ALLREDUCE_H
#define SLV_RUNTIME_COMM_ALLREDUCE_H

#include "runtime/comm/message.h"

typedef struct slv_allreduce {
    int count;
    const slv_reduction *reductions;
    double *values; /* this rank's before the start, and everyone's when done */
    struct slv_round *rounds;
    int round_count;
    int round;
} slv_allreduce;

/* The caller has set the first three fields. */
void slv_allreduce_open(slv_runtime *rt, slv_arena *arena, slv_allreduce *all, int tag);
void slv_allreduce_start(slv_allreduce *all);
bool slv_allreduce_done(slv_allreduce *all);
void slv_allreduce_close(slv_allreduce *all);

#endif
