/* The contention problem: parts made of zones, each of which deposits into several targets. */
#ifndef BENCH_CONTENTION_H
#define BENCH_CONTENTION_H

#include <stdint.h>

#include "common/inline.h"

enum {
    ZONES_PER_PART = 128,
    DEPOSITING_ZONES = 16384,
    TARGETS_PER_ZONE = 16
};

/* A zone's targets are drawn from a run of `span` zones, a power of two. */
typedef struct contention {
    int parts;
    int sources; /* the zones of each part that deposit */
    int follows; /* 1 if the run moves with the part, and 0 if it stays at the start */
    int shift;   /* of the run, in zones */
    int span;
    int work;  /* iterations of arithmetic for each update */
    int group; /* updates in a transaction; it divides TARGETS_PER_ZONE */
} contention;

typedef struct deposit {
    unsigned target; /* part * ZONES_PER_PART + zone */
    double amount;
} deposit;

/* Every amount is 1, so the sums are exact and one lost update shows. No compiler can know that. */
BENCH_FUNCTION deposit deposit_of(const contention *problem, int part, int zone, int n)
{
    uint32_t hash = (uint32_t)((part * ZONES_PER_PART + zone) * TARGETS_PER_ZONE + n) * 0x9E3779B1U;
    hash = (hash ^ hash >> 15) * 0x85EBCA6BU >> 8;
    double x = hash;
    for (int turn = 0; turn < problem->work; turn++)
        x = 0.5 * x + 0.25;
    const int place = problem->follows * part * ZONES_PER_PART + problem->shift +
                      (int)(hash & (uint32_t)(problem->span - 1));
    const deposit made = {(unsigned)(place & (problem->parts * ZONES_PER_PART - 1)),
                          x < 0 ? 2.0 : 1.0};
    return made;
}

struct bench_case;

/* Ends the process if the case has no known pattern, or an unusable group. */
contention contention_of(const struct bench_case *given);

/* The steps that would have deposited this much. */
static inline double contention_steps(double total)
{
    return total / (DEPOSITING_ZONES * TARGETS_PER_ZONE);
}

#endif
