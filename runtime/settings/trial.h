/* --trial, on which the tuner stands: times a program's passes for a moment, and then ends it.
 * Passes of every graph count, so that one long inner loop cannot make the moment long. */
#ifndef SLV_RUNTIME_SETTINGS_TRIAL_H
#define SLV_RUNTIME_SETTINGS_TRIAL_H

#include <selvedge/core.h>

enum {
    SLV_MOST_MARKS = 256
};

typedef struct slv_mark {
    int64_t passes;
    double seconds;
} slv_mark;

/* Marks lie ever further apart. The tuner compares two runs between the same ones. */
typedef struct slv_trial {
    double began; /* 0 before the first pass */
    slv_mark latest;
    slv_mark marks[SLV_MOST_MARKS];
    int mark_count;
    bool printed;
} slv_trial;

/* These go around some passes. The second returns false, having set SLV_ANSWERED on every rank,
 * when the time is up. It is collective. */
void slv_trial_begin_passes(slv_runtime *rt);
bool slv_trial_end_passes(slv_runtime *rt, int64_t passes);

/* For a program that ends before the time is up. */
void slv_trial_finish(slv_runtime *rt);

#endif
