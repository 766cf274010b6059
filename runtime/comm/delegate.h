/* An all-reduce that is left to the MPI library, and still merges in the order of tree.h.
 *
 * MPI may group an operation's operands as it likes, and its own operations may drop a NaN. So an
 * operand is the list of parts that a run of ranks has come to, and the operation is ours: it joins
 * two neighbouring lists, and merges the siblings that meet. So any grouping gives the same bits.
 */
#ifndef SLV_RUNTIME_COMM_DELEGATE_H
#define SLV_RUNTIME_COMM_DELEGATE_H

#include "runtime/comm/merge.h"

typedef struct slv_delegate slv_delegate;

/* NULL if the values are too long for one MPI call. */
slv_delegate *slv_delegate_open(slv_runtime *rt, slv_arena *arena, slv_merger merger, size_t bytes);
void slv_delegate_close(slv_delegate *delegate);

/* MPI matches collectives by their order, so all ranks start these and its others in one order. */
void slv_delegate_start(slv_delegate *delegate, const void *terms);
bool slv_delegate_done(slv_delegate *delegate, void *values);

#endif
