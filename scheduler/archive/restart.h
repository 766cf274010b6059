/* --restart: which checkpoint a job goes on from, and in which folder. */
#ifndef SLV_SCHEDULER_ARCHIVE_RESTART_H
#define SLV_SCHEDULER_ARCHIVE_RESTART_H

#include "scheduler/archive/state.h"

typedef struct slv_restart {
    const char *file;   /* NULL unless the flag names one checkpoint */
    const char *folder; /* of the run that made it; NULL for a file that lies elsewhere */
    int64_t oldest_damaged;
    const char *refusal; /* no later run may then touch the folder */
} slv_restart;

/* Finds the named checkpoint, or the newest that is whole, and warns of those that are not. If it
 * was made in this run, the state and the file settings are brought back. Returns its moment, or
 * records an agreed failure. Collective. */
slv_moment slv_restart_load(slv_restart *restart, slv_problem *problem, int64_t run);

/* Whether the job goes on in the checkpoint's own folder, after that step. Collective. */
bool slv_restart_stays(slv_runtime *rt, const slv_restart *restart, int64_t step);

#endif
