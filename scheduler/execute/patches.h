/* Calls patch functions. */
#ifndef SLV_SCHEDULER_EXECUTE_PATCHES_H
#define SLV_SCHEDULER_EXECUTE_PATCHES_H

#include "scheduler/plan.h"

void slv_call_on_host(slv_call *call);

/* Spreads the calls over `queue_count` queues from `first_queue` on, wrapping round. */
void slv_call_on_device(slv_call *call, int first_queue, int queue_count);

#endif
