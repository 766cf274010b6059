/* Where the time goes. The profile, the trace and the stall report all read this ledger, and a
 * runtime that has none of them has no ledger.
 *
 * Each worker has a timeline, and the GPU has the last. A worker charges the time since its
 * previous charge to an account, so none is lost or counted twice. */
#ifndef SLV_RUNTIME_PROFILE_LEDGER_H
#define SLV_RUNTIME_PROFILE_LEDGER_H

#include "runtime/host/workers.h"

#include <selvedge/profile.h>
#include <stdatomic.h>
#include <stdio.h>

#define SLV_NO_PEER (-1)

typedef struct slv_amounts {
    _Alignas(SLV_CACHE_LINE) double seconds;
    double calls;
    double bytes;
} slv_amounts;

typedef struct slv_account {
    struct slv_account *next;
    const char *name;
    const char *remark; /* on a group, or on why a task is in none; may be NULL */
    slv_activity activity;
    struct slv_speculation_book *speculation; /* NULL unless it is a task that scatters */
    slv_amounts timelines[];
} slv_account;

/* Both ends of a message can work this out, so the trace can join them. */
typedef struct slv_flow {
    int64_t execution; /* 0 for no message */
    int peer;
    short tag;
    bool sent;
} slv_flow;

typedef struct slv_slice {
    const slv_account *account;
    double start;
    double end;
    int track;
    slv_flow flow;
} slv_slice;

typedef struct slv_timeline {
    _Alignas(SLV_CACHE_LINE) double charged_until;
    slv_slice *slices; /* NULL without --trace */
    int slice_count;
    int64_t dropped;

    /* For the watchdog. */
    _Atomic(const slv_account *) busy_with;
    atomic_int peer;
    atomic_uint beats;
} slv_timeline;

/* What the main thread does between plans. */
typedef enum slv_errand {
    SLV_IN_CALLBACK,
    SLV_IN_FILES,
    SLV_IN_REGRID,
    SLV_IN_BALANCING,
    SLV_IN_COMPILING,
    SLV_IN_AGREEMENT, /* counts as part of the errand around it */
    SLV_ERRANDS
} slv_errand;

typedef struct slv_ledger {
    slv_runtime *rt;
    int gpu_timeline;
    slv_timeline *timelines;
    slv_account *accounts; /* in the order of their opening */
    slv_account *scheduling;
    slv_account *launching;
    slv_account *transferring;
    slv_account *idle;
    const slv_account *errands[SLV_ERRANDS];

    int depth;
    double opened_at;
    double wall; /* in plans */
    double critical_path;
    int64_t executions;
    double messages;
    double message_bytes;

    /* Errands hold up the whole rank, so they are in no timeline. */
    const slv_account *errand; /* the one being timed, or NULL */
    double errand_began;       /* less `wall` */
    double errand_seconds[SLV_ACTIVITIES];

    double epoch;          /* the same moment on every rank */
    uint64_t device_epoch; /* the first stamp of the device */
    double device_to_host; /* the host's seconds at that stamp */
    slv_task_profile *tasks;
    int task_capacity;
    char advice[256];
    struct slv_watchdog *watchdog;
    struct slv_meter *meters; /* by worker; NULL until a task scatters */
} slv_ledger;

/* Sets rt->ledger if any option needs it. Collective. */
void slv_ledger_start(slv_runtime *rt);

/* Prints the profile and writes the trace. Collective. */
void slv_ledger_finish(slv_runtime *rt);

/* NULL is a recorded failure. */
slv_account *slv_account_for(slv_ledger *ledger, slv_activity activity, const char *name);

/* Wall time counts between these. They nest, and take a NULL ledger. */
void slv_ledger_open(slv_ledger *ledger);
void slv_ledger_close(slv_ledger *ledger);

/* Returns the seconds charged. `flow` may be NULL. */
double slv_charge(slv_ledger *ledger, int worker, slv_account *account, const slv_flow *flow);

void slv_add_slice(slv_ledger *ledger, int timeline, slv_slice slice);

/* Tells the watchdog what a worker is running or waiting for; NULL for nothing. */
static inline void slv_announce(slv_ledger *ledger, int worker, const slv_account *account,
                                int peer)
{
    atomic_store_explicit(&ledger->timelines[worker].peer, peer, memory_order_relaxed);
    atomic_store_explicit(&ledger->timelines[worker].busy_with, account, memory_order_release);
}

/* The same for the main thread's errands, which are also timed. They nest, and take a NULL ledger.
 */
const slv_account *slv_busy_outside_plans(slv_ledger *ledger, slv_errand errand);
void slv_back_to(slv_ledger *ledger, const slv_account *before);

/* Tells the watchdog that a worker has finished something. */
static inline void slv_beat(slv_ledger *ledger, int worker)
{
    atomic_uint *beats = &ledger->timelines[worker].beats;
    atomic_store_explicit(beats, atomic_load_explicit(beats, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

#endif
