/* Lets the host run ahead of the device through a step whose levels take substeps. Each plan is
 * then one segment, and has a row of pinned memory that brings it the entries and takes them back.
 */
#ifndef SLV_SCHEDULER_EXECUTE_RUN_AHEAD_H
#define SLV_SCHEDULER_EXECUTE_RUN_AHEAD_H

#include "scheduler/execute/program.h"

enum {
    SLV_MOST_PLANS_AHEAD = 64
};

typedef struct slv_run_ahead {
    double *rows; /* from the pool */
    int count;
    struct {
        const slv_plan *plan;
        bool has_more_substeps;
    } enqueued[SLV_MOST_PLANS_AHEAD];
} slv_run_ahead;

/* Both are false if a rank has failed, and then the device is idle. The second waits for the plans,
 * and adds their reductions to the totals. */
bool slv_enqueue_plan(slv_program *program, const slv_plan *plan);
bool slv_wait_for_plans(slv_program *program);

#endif
