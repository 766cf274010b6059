/* Makes the updates in a worker's log, under striped locks or as one transaction. */
#ifndef SLV_RUNTIME_SCATTER_COMMIT_H
#define SLV_RUNTIME_SCATTER_COMMIT_H

#include "runtime/host/workers.h"

#include <selvedge/detail/scatter.h>
#include <stdatomic.h>

enum {
    SLV_STRIPES = 1 << 16,
    SLV_MOST_ATTEMPTS = 8
};

typedef struct slv_committer {
    slv_log log;          /* first, since that is all that a body hands back */
    atomic_uint *stripes; /* shared by the workers; each holds its owner's mark, or 0 */
    unsigned mark;
    struct slv_speculation_record *record; /* NULL without --profile */
} slv_committer;

/* Neighbouring cache lines have neighbouring stripes, so that workers which share no data share
 * few lines of stripes either. */
static inline size_t slv_stripe_number(const void *element)
{
    return (uintptr_t)element / SLV_CACHE_LINE % SLV_STRIPES;
}

static inline atomic_uint *slv_stripe_of(const slv_committer *committer, const void *element)
{
    return &committer->stripes[slv_stripe_number(element)];
}

/* Holds one stripe at a time, and waits for it. */
void slv_commit_under_locks(slv_log *log);

/* Takes all its stripes without waiting, or lets go and tries again. After SLV_MOST_ATTEMPTS it
 * waits for them, in an order that rules out a deadlock. */
void slv_commit_as_transaction(slv_log *log);

#endif
