/* Whether --protect and --skew-steps have had their effect. */
#ifndef SLV_RUNTIME_SETTINGS_MODE_RECORD_H
#define SLV_RUNTIME_SETTINGS_MODE_RECORD_H

#include "runtime/base/failure.h"

typedef struct slv_mode_use {
    bool settled; /* it has applied where that matters, or has been refused */

    /* Until then: the most runs of a graph to which it applied, and of one to which it did not. */
    int64_t applied_runs, missed_runs;
    char refusal[SLV_MESSAGE_SIZE]; /* of the latter */
} slv_mode_use;

typedef struct slv_mode_record {
    slv_mode_use protect, skew;
    bool lenient; /* for tests that try these on any graph */
} slv_mode_record;

/* Fails if one is not settled, and did not apply to the graph that ran most often. */
void slv_refuse_unused_modes(slv_runtime *rt);

#endif
