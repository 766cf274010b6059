/* Keeps a protected run's last good state on the host, and makes a checkpoint of it if the GPU dies
 * or a tile keeps disagreeing. */
#ifndef SLV_SCHEDULER_RUN_RESCUE_H
#define SLV_SCHEDULER_RUN_RESCUE_H

#include "scheduler/archive/archive.h"

typedef struct slv_rescue {
    int64_t due;               /* the step after which the state is next copied; 0 for never */
    int64_t steps;             /* of the copy; 0 for none */
    double seconds;            /* that the run's steps had taken by then */
    struct slv_kept_var *vars; /* for each of the problem's */
    slv_scalar *scalars;       /* by id */
    int64_t *counts;           /* the passes and rejections of each graph */
} slv_rescue;

/* Copies the state, if that is due. Collective. */
void slv_rescue_keep(slv_rescue *rescue, const slv_archive *archive, const slv_run_result *so_far);

/* After an agreed failure of a device, makes the run restartable if it can. Collective. */
void slv_rescue_run(const slv_rescue *rescue, slv_archive *archive);

void slv_rescue_free(slv_rescue *rescue, const slv_archive *archive);

#endif
