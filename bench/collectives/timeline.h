/* Times a collective alone, and then with computation of that length in between. */
#ifndef BENCH_TIMELINE_H
#define BENCH_TIMELINE_H

#include "collectives/subject.h"
#include "collectives/work.h"

/* In seconds. `overall` is the sum of the four after it. */
typedef struct timeline {
    double pure;
    double overall;
    double compute;
    double start;
    double test;
    double wait;
} timeline;

/* Spends about `seconds`, and verifies the data. `pure` is that of the slowest rank, and the rest
 * that of the rank which hid least. Collective. */
timeline time_overlap(subject *it, work *between, double seconds);

/* From 0 to 1. */
double overlap_of(timeline times);

#endif
