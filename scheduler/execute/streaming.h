/* Finds by trial whether a plan's CPU kernels should store past the cache. That saves a third of
 * the memory traffic if the outputs would be evicted anyway, and doubles the time if not; and which
 * holds depends on who else shares the cache. The results are the same either way. */
#ifndef SLV_SCHEDULER_EXECUTE_STREAMING_H
#define SLV_SCHEDULER_EXECUTE_STREAMING_H

#include <stdbool.h>
#include <stdint.h>

typedef struct slv_streaming {
    bool on;
    int64_t passes;
    int64_t trial_start;
    double seconds[2]; /* the fastest pass of this trial, by `on` */
} slv_streaming;

/* Takes note of a pass, and sets `on` for the next. */
void slv_streaming_review(slv_streaming *streaming, double seconds);

#endif
