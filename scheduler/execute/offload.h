/* Hands segments to the device, as recordings once they have been seen before. */
#ifndef SLV_SCHEDULER_EXECUTE_OFFLOAD_H
#define SLV_SCHEDULER_EXECUTE_OFFLOAD_H

#include "scheduler/program.h"

/* Enqueues one run of a segment. */
void slv_launch(slv_runtime *rt, slv_segment *segment);

/* Enqueues passes of a resident loop. It leaves the loop's arrays as it found them. */
void slv_launch_passes(slv_runtime *rt, const slv_loop *loop, int64_t passes);

#endif
