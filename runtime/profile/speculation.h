/* The part of the ledger for tasks that scatter: what became of their transactions, and where
 * their updates met. */
#ifndef SLV_RUNTIME_PROFILE_SPECULATION_H
#define SLV_RUNTIME_PROFILE_SPECULATION_H

#include "runtime/profile/ledger.h"
#include "runtime/profile/meter.h"
#include "runtime/settings/options.h"

enum {
    SLV_PLACES_WATCHED = 32
};

typedef enum slv_outcome {
    SLV_COMMITTED,
    SLV_ABORTED,
    SLV_OUTCOMES
} slv_outcome;

typedef struct slv_place_count {
    const char *variable;
    int point[3];
    int64_t conflicts;
    int64_t inherited; /* of those, from the place that had this entry before */
} slv_place_count;

/* One worker's. */
typedef struct slv_speculation_record {
    _Alignas(SLV_CACHE_LINE) slv_meter *meter;
    slv_cost total;
    int64_t updates;
    int64_t conflicts;
    int64_t fallbacks;
    int64_t passes[SLV_STRATEGIES];

    /* Reading the meter costs more than an attempt does, so only some are measured. */
    int64_t attempts[SLV_OUTCOMES];
    int64_t samples[SLV_OUTCOMES];
    slv_cost sampled[SLV_OUTCOMES];

    slv_place_count places[SLV_PLACES_WATCHED];
} slv_speculation_record;

typedef struct slv_speculation_book {
    slv_speculation result;
    slv_speculation_record records[];
} slv_speculation_book;

/* The book of the tasks with this name. NULL is a recorded failure. */
slv_speculation_book *slv_speculation_book_for(slv_ledger *ledger, const char *task);

/* These go around an attempt to commit. */
typedef struct slv_sample {
    bool taken;
    slv_cost readings[2];
} slv_sample;

slv_sample slv_begin_attempt(slv_speculation_record *record);
void slv_end_attempt(slv_speculation_record *record, const slv_sample *sample, slv_outcome outcome);

/* `variable` lives as long as the runtime. */
void slv_count_conflict(slv_speculation_record *record, const char *variable, const int point[3]);

/* Sums up a book over the ranks, for a task that took `seconds`. Collective. */
const slv_speculation *slv_speculation_of(const slv_ledger *ledger, slv_speculation_book *book,
                                          double seconds);

/* Prints nothing unless a task scatters. */
void slv_print_speculation(const slv_profile *profile);

#endif
