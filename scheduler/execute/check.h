/* Runs task bodies so that their mistakes show, and words what it finds. Kernels are always checked
 * at some of their points. With --check they are at all, and patch functions are checked too. */
#ifndef SLV_SCHEDULER_EXECUTE_CHECK_H
#define SLV_SCHEDULER_EXECUTE_CHECK_H

#include "scheduler/execute/segment.h"
#include "scheduler/execute/sweep.h"

/* Counts a call on the CPU. If this is true, slv_check_sweep must follow. */
static inline bool slv_check_is_near(slv_sampler *sampler)
{
    return --sampler->calls_to_check.left <= 0;
}

/* Looks at a sweep before it runs on the CPU. A pass may take several calls. False after a recorded
 * failure. */
bool slv_check_sweep(slv_sampler *sampler, const slv_sweep *sweep, bool ends_pass);

void slv_check_spot(const slv_kernel *kernel, const slv_sweep *sweep,
                    const slv_allowance *allowances, const slv_spot *spot, slv_mistake *mistake);

/* Counts iterations of a segment, and tells whether the sweeps of the first are to be checked. */
bool slv_segment_is_due(slv_segment *segment, int iterations);

/* Enqueues the check of a sweep, whose pointers are resolved. The sampler must outlast it. */
void slv_check_on_device(slv_sampler *sampler, const slv_sweep *sweep, int queue);

/* Makes what the device's checks have found so far a failure of the runtime. */
void slv_report_finding(slv_runtime *rt);

/* Stands in for a task's patch function, and calls it on poisoned copies of its data. */
slv_status slv_check_call(const slv_patch *patch);

/* Records a finding at one of a task's points. */
slv_status slv_check_fail(const slv_grid *grid, const char *task, const int point[3],
                          const char *format, ...) SLV_PRINTF(4);

#endif
