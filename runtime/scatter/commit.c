#include "runtime/scatter/commit.h"

#include "runtime/profile/speculation.h"

#include <sched.h>
#include <stdlib.h>

/* A holder that takes longer has probably lost its processor. */
enum {
    SPINS_BEFORE_YIELDING = 256
};

static unsigned owner_of(const atomic_uint *stripe)
{
    return atomic_load_explicit(stripe, memory_order_relaxed);
}

/* True also if the worker has it already. */
static inline bool try_to_take(const slv_committer *it, atomic_uint *stripe)
{
    unsigned owner = owner_of(stripe);
    return owner == it->mark || (owner == 0 && atomic_compare_exchange_strong_explicit(
                                                   stripe, &owner, it->mark, memory_order_acquire,
                                                   memory_order_relaxed));
}

static void wait_to_take(const slv_committer *it, atomic_uint *stripe)
{
    for (unsigned spins = 0; !try_to_take(it, stripe); spins++) {
        if (spins < SPINS_BEFORE_YIELDING)
            slv_relax();
        else
            sched_yield();
    }
}

static void let_go(atomic_uint *stripe)
{
    atomic_store_explicit(stripe, 0, memory_order_release);
}

static inline void make(const slv_update *update)
{
    const slv_scatter *scatter = update->scatter;
    const double sum = slv_add_plainly_(scatter->type, update->element, update->term);
    if (scatter->limited)
        slv_check_sum_(scatter->mishap, scatter->limit, sum);
}

void slv_commit_under_locks(slv_log *log)
{
    const slv_committer *it = (slv_committer *)log;
    const slv_update *const end = log->updates + log->count;
    for (const slv_update *update = log->updates; update < end;) {
        atomic_uint *stripe = slv_stripe_of(it, update->element);
        if (!try_to_take(it, stripe)) {
            if (log->clash)
                log->clash(log, update->scatter, update->element);
            wait_to_take(it, stripe);
        }
        do
            make(update++);
        while (update < end && slv_stripe_of(it, update->element) == stripe);
        let_go(stripe);
    }
    log->count = 0;
}

static inline void let_go_of_first(const slv_committer *it, int count)
{
    for (int n = 0; n < count; n++) {
        atomic_uint *stripe = slv_stripe_of(it, it->log.updates[n].element);
        if (owner_of(stripe) == it->mark)
            let_go(stripe);
    }
}

static inline void make_all(slv_committer *it)
{
    const int count = it->log.count;
    for (int n = 0; n < count; n++)
        make(&it->log.updates[n]);
    let_go_of_first(it, count);
    it->log.count = 0;
}

/* Returns the update that met another worker's, or NULL after a commit. An addition reads nothing
 * that the body saw, so there is nothing to validate, and the body need not run again. */
static inline const slv_update *attempt(slv_committer *it)
{
    for (int n = 0, count = it->log.count; n < count; n++) {
        if (!try_to_take(it, slv_stripe_of(it, it->log.updates[n].element))) {
            let_go_of_first(it, n);
            return &it->log.updates[n];
        }
    }
    make_all(it);
    return NULL;
}

static int by_stripe(const void *a, const void *b)
{
    return (int)slv_stripe_number(((const slv_update *)a)->element) -
           (int)slv_stripe_number(((const slv_update *)b)->element);
}

static void fall_back(slv_committer *it)
{
    qsort(it->log.updates, (size_t)it->log.count, sizeof(slv_update), by_stripe);
    for (int n = 0; n < it->log.count; n++)
        wait_to_take(it, slv_stripe_of(it, it->log.updates[n].element));
    make_all(it);
}

static void back_off(int tries)
{
    for (int spins = 1 << tries; spins > 0; spins--)
        slv_relax();
}

/* Inlined twice, so that a run without the profile pays nothing for the record. */
static inline __attribute__((always_inline)) void commit(slv_committer *it,
                                                         slv_speculation_record *record)
{
    for (int tries = 0; tries < SLV_MOST_ATTEMPTS; tries++) {
        const slv_sample sample = record ? slv_begin_attempt(record) : (slv_sample){0};
        const slv_update *conflict = attempt(it);
        if (conflict)
            back_off(tries);
        if (record)
            slv_end_attempt(record, &sample, conflict ? SLV_ABORTED : SLV_COMMITTED);
        if (!conflict)
            return;
        if (record)
            it->log.clash(&it->log, conflict->scatter, conflict->element);
    }
    if (record)
        record->fallbacks++;
    fall_back(it);
}

void slv_commit_as_transaction(slv_log *log)
{
    slv_committer *it = (slv_committer *)log;
    if (it->record)
        commit(it, it->record);
    else
        commit(it, NULL);
}
