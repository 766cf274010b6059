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
slv_status slv_state_save(const slv_problem *problem, const char *folder, slv_moment now, int kept);

/* Finds the newest checkpoint that is whole, and warns of those that are not. If it was made in
 * this run, the state is brought back. Returns its moment, or records an agreed failure.
 * Collective. */
slv_moment slv_state_restore(const slv_problem *problem, const char *folder, int64_t run,
                             int64_t *oldest_damaged);

#endif
