/* Combining blocks of values: merge functions, and lists of copies and merges that are worked out
 * once and replayed. */
#ifndef SLV_RUNTIME_COMM_MERGE_H
#define SLV_RUNTIME_COMM_MERGE_H

#include "runtime/base/arena.h"

#include <selvedge/core.h>

/* Merges `from` into `into`. */
typedef void slv_merge_function(const void *context, void *into, const void *from, size_t bytes);

typedef struct slv_merger {
    slv_merge_function *function;
    const void *context;
} slv_merger;

/* For any number of elements of one type. A sum of ints wraps around. */
slv_merger slv_merger_for(slv_type type, slv_reduction reduction);

typedef struct slv_operation {
    void *into;
    const void *from;
    size_t bytes;
    bool merges; /* or else it copies */
} slv_operation;

typedef SLV_LIST(slv_operation) slv_operations;

/* These leave out what would have no effect. */
void slv_append_copy(slv_arena *arena, slv_operations *list, void *into, const void *from,
                     size_t bytes);
void slv_append_merge(slv_arena *arena, slv_operations *list, void *into, const void *from,
                      size_t bytes);

void slv_operate(slv_operations list, slv_merger merger);

#endif
