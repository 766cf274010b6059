#include "scheduler/execute/streaming.h"

/* A trial is a few passes as things are, and as many the other way. Trials grow rarer. */
enum {
    PASSES_EACH_WAY = 4,
    LONGEST_PAUSE = 2048
};

void slv_streaming_review(slv_streaming *streaming, double seconds)
{
    const int64_t pass = streaming->passes++ - streaming->trial_start;
    if (pass < 0)
        return;
    double *least = &streaming->seconds[streaming->on];
    *least = pass % PASSES_EACH_WAY == 0 || seconds < *least ? seconds : *least;
    if (pass == PASSES_EACH_WAY - 1)
        streaming->on = !streaming->on;
    if (pass == 2 * PASSES_EACH_WAY - 1) {
        streaming->on = streaming->seconds[true] < streaming->seconds[false];
        const int64_t pause = 4 * streaming->passes;
        streaming->trial_start =
            streaming->passes + (pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE);
    }
}
