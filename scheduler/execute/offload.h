/* Hands segments to the device, as recordings once they have been seen before. */
#ifndef SLV_SCHEDULER_EXECUTE_OFFLOAD_H
#define SLV_SCHEDULER_EXECUTE_OFFLOAD_H

#include "scheduler/execute/program.h"

/* Passes of a resident loop, enqueued together. */
typedef struct slv_batch {
    const slv_loop *loop;
    int64_t passes;
    bool certain; /* only a NaN can halt the clock before the last, and no task sees it tick */
} slv_batch;

/* It leaves the loop's arrays as it found them. */
void slv_launch_batch(slv_runtime *rt, slv_batch batch);

/* One run of it. A rank that has failed still enqueues what the others wait for. */
void slv_launch_segment(slv_runtime *rt, slv_segment *segment);

/* Outside the nodes of a plan, these enclose launches for the ledger, which may be NULL. */
void slv_begin_launches(slv_ledger *ledger);
void slv_end_launches(slv_ledger *ledger);

/* It also reports what the checks of kernels have found. */
void slv_wait_for_launches(slv_runtime *rt);

/* With a ledger, once the device has done them: charges the passes that were made, or the last run
 * of a segment. They return the time that the device was busy. */
double slv_charge_batch(slv_ledger *ledger, slv_batch batch, int64_t made);
double slv_charge_segment(slv_ledger *ledger, const slv_segment *segment);

#endif
