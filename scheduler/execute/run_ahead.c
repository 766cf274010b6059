#include "scheduler/execute/run_ahead.h"

#include "runtime/comm/links.h"
#include "runtime/runtime.h"
#include "scheduler/execute/executor.h"
#include "scheduler/execute/offload.h"
#include "scheduler/execute/status.h"
#include "scheduler/execute/substeps.h"
#include "scheduler/execute/timing.h"

#include <string.h>

static double *row_of(const slv_program *program, int number)
{
    return program->ahead->rows + (size_t)number * (program->entries.bytes / sizeof(double));
}

bool slv_enqueue_plan(slv_program *program, const slv_plan *plan)
{
    slv_runtime *rt = program->rt;
    slv_device *device = rt->device;
    slv_run_ahead *ahead = program->ahead;
    const size_t bytes = program->entries.bytes;
    void *on_device = program->entries.memory[SLV_GPU].data;
    double *row = memcpy(row_of(program, ahead->count), slv_entries(program), bytes);
    ahead->enqueued[ahead->count].plan = plan;
    ahead->enqueued[ahead->count++].has_more_substeps = program->has_more_substeps;

    slv_enter_plan(plan);
    slv_begin_launches(rt->ledger);
    device->calls->copy_bytes(device, 0, on_device, row, bytes);
    slv_launch_segment(rt, plan->segments.items[0]);
    if (plan->reduced.count > 0)
        device->calls->copy_bytes(device, 0, row, on_device, bytes);
    slv_end_launches(rt->ledger);
    slv_links_attend(rt);
    slv_leave_plan(plan);

    /* A segment has room for the times of one run. */
    return (ahead->count < SLV_MOST_PLANS_AHEAD && !slv_times_device(rt)) ||
           slv_wait_for_plans(program);
}

bool slv_wait_for_plans(slv_program *program)
{
    slv_runtime *rt = program->rt;
    slv_run_ahead *ahead = program->ahead;
    const int count = ahead->count;
    if (count == 0)
        return true;
    ahead->count = 0;
    slv_wait_for_launches(rt);
    double seconds = 0;
    if (!slv_share_statuses(program, &seconds))
        return false;
    for (int n = 0; n < count; n++)
        slv_add_to_totals(program, ahead->enqueued[n].plan, row_of(program, n),
                          ahead->enqueued[n].has_more_substeps);
    const double busy =
        slv_times_device(rt)
            ? slv_charge_segment(rt->ledger, ahead->enqueued[0].plan->segments.items[0])
            : 0;
    if (rt->ledger)
        rt->ledger->critical_path += busy;
    return true;
}
