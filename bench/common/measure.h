/* Timing steady steps, and the line that reports them. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stdint.h>

#include "common/case.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes an even number of steps in the way that `tuning` selects. Returns the seconds that they
 * took, which must be the same on every rank. */
typedef double bench_advance(void *state, int tuning, int steps);

typedef struct bench_result {
    double seconds_per_step;
    int64_t steps; /* in all, warm-up included */
    int tuning;    /* the fastest, which was the one timed */

    /* The driver fills these in. */
    double answer;
    uint64_t checksum; /* of the fields, where contenders must have the same bits */
    double compile_seconds;
} bench_result;

/* Warms up, picks the fastest of `tunings`, and takes the median of a few blocks of steps. */
bench_result bench_measure(const bench_case *given, bench_advance *advance, void *state,
                           int tunings);

/* Prints the result and the process's peak memory. */
void bench_report(const bench_result *result);

/* For qsort. */
int bench_compare_doubles(const void *a, const void *b);

/* Seconds on a monotonic clock. */
double bench_now(void);

#ifdef __cplusplus
}
#endif

#endif
