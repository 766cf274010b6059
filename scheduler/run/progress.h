/* Shows how far a run has come, and how long it has left. */
#ifndef SLV_SCHEDULER_RUN_PROGRESS_H
#define SLV_SCHEDULER_RUN_PROGRESS_H

#include "runtime/device/clock.h"

typedef struct slv_progress {
    bool on_terminal;
    bool bar_shown;
    double next_at; /* seconds into the run */
    int64_t first_step;
    double start_time;

    /* The last report, from which convergence is extrapolated. */
    double last_seconds;
    double last_value;
} slv_progress;

slv_progress slv_progress_begin(int64_t first_step, double start_time);
void slv_progress_show(slv_progress *progress, const slv_clock *clock, const double *entries,
                       const char *until_name, double seconds);
void slv_progress_end(const slv_progress *progress);

#endif
