/* Finds by trial which strategy suits a task's updates. A pass is timed per update, since the
 * number of updates may change from one to the next. */
#ifndef SLV_RUNTIME_SCATTER_TUNING_H
#define SLV_RUNTIME_SCATTER_TUNING_H

#include "runtime/settings/options.h"

/* Summed over the workers. */
typedef struct slv_pass {
    double seconds;
    double merging; /* the part of them that went into merging private copies */
    int64_t updates;
} slv_pass;

typedef struct slv_scatter_tuner {
    slv_strategy next; /* for the coming pass */
    unsigned entrants; /* a bit for each strategy */

    /* The present trial, or the last. */
    unsigned left; /* the entrants that are still in it; none between trials */
    int round;
    double least[SLV_STRATEGIES]; /* seconds per update */
    double seconds;
    double updates;

    double seconds_since;
    int passes_since;
} slv_scatter_tuner;

slv_scatter_tuner slv_tuner_among(unsigned entrants);

static inline bool slv_tuner_has_choice(const slv_scatter_tuner *tuner)
{
    return tuner->entrants & (tuner->entrants - 1);
}

/* Takes note of a pass under `next`, and sets that anew. */
void slv_tuner_review(slv_scatter_tuner *tuner, slv_pass pass);

#endif
