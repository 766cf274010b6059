/* Saving a run's state between two steps, and bringing it back. */
#ifndef SLV_SCHEDULER_ARCHIVE_STATE_H
#define SLV_SCHEDULER_ARCHIVE_STATE_H

#include "scheduler/archive/problem.h"

/* A place in a program, which may call slv_run several times. */
typedef struct slv_moment {
    int64_t run;       /* which of those calls, from 1 */
    int64_t step;      /* counted over all of them */
    int64_t run_start; /* the step at which that call began; -1 if a checkpoint does not say */
} slv_moment;

/* Collective. */
slv_status slv_state_save(slv_problem *problem, const char *folder, slv_moment now, int kept);

slv_moment slv_moment_of(const json_t *manifest);

/* Brings the state back, or records a failure. If the problem was allowed to change, only what
 * steps and callbacks have written comes back, and the rest is as the program and its `init` now
 * make it. Collective. */
void slv_state_load(slv_problem *problem, const slv_hdf *file, json_t *manifest);

#endif
