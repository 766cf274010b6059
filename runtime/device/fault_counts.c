#include "runtime/device/fault_counts.h"

#include "runtime/base/agree.h"
#include "runtime/runtime.h"

#include <inttypes.h>
#include <selvedge/faults.h>
#include <string.h>

static bool open_record(slv_runtime *rt)
{
    slv_fault_record *record = &rt->faults;
    if (record->pinned)
        return true;
    struct slv_pinned_faults *pinned = slv_pool_take(rt, SLV_HOST, sizeof *pinned);
    if (!pinned)
        return false;
    memset(pinned, 0, sizeof *pinned);
    if (rt->device) {
        record->on_device = slv_pool_take(rt, SLV_GPU, sizeof *pinned->counts);
        if (!record->on_device)
            return false;
        rt->device->calls->copy_bytes(rt->device, 0, record->on_device, pinned->counts[SLV_GPU],
                                      sizeof *pinned->counts);
        rt->device->calls->wait(rt->device);
    }
    record->pinned = pinned;
    return true;
}

bool slv_guard_open(slv_runtime *rt, slv_guard *guard, slv_space space)
{
    if (!open_record(rt))
        return false;
    guard->counts = space == SLV_GPU ? rt->faults.on_device : rt->faults.pinned->counts[SLV_HOST];
    guard->stuck_task = &rt->faults.pinned->stuck_task;
    return true;
}

slv_status slv_report_stuck_tile(slv_runtime *rt)
{
    struct slv_pinned_faults *pinned = rt->faults.pinned;
    if (!pinned || !__atomic_load_n(&pinned->stuck_task, __ATOMIC_RELAXED))
        return SLV_OK;
    const char *task = __atomic_exchange_n(&pinned->stuck_task, NULL, __ATOMIC_RELAXED);
    if (task)
        slv_fail(rt, SLV_DEVICE_FAILED,
                 "a tile of task \"%s\" on rank %d gave two different results in each of %d tries, "
                 "so the hardware is faulty or the task is not repeatable",
                 task, rt->rank, SLV_MOST_TRIES);
    return slv_failure(rt);
}

void slv_warn_of_unused_faults(const slv_runtime *rt)
{
    const slv_fault_options *asked = &rt->options.faults;
    if (rt->rank == 0 && rt->faults.aimed < asked->count && !rt->stopped_early)
        slv_tell(
            rt, "warning",
            "--inject-faults: only %" PRId64 " of %" PRId64
            " were injected, since slv_run made too few steps with a task that can be struck%s",
            rt->faults.aimed, asked->count, asked->task ? " and has the name in --fault-task" : "");
}

slv_faults slv_faults_get(slv_runtime *rt)
{
    if (!rt || !rt->started || !slv_all_ranks_call(rt, __func__))
        return (slv_faults){0};
    struct slv_pinned_faults *pinned = rt->faults.pinned;
    if (pinned && rt->device && !rt->device->failure[0]) {
        rt->device->calls->copy_bytes(rt->device, 0, pinned->counts[SLV_GPU], rt->faults.on_device,
                                      sizeof *pinned->counts);
        rt->device->calls->wait(rt->device);
    }
    unsigned long long counts[SLV_COUNTS] = {0};
    for (int n = 0; pinned && n < SLV_COUNTS; n++) {
        const int at_once = n >= SLV_COUNT_DETECTING ? rt->placement.threads : 1;
        counts[n] = pinned->counts[SLV_HOST][n] / (unsigned)at_once + pinned->counts[SLV_GPU][n];
    }
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, counts, SLV_COUNT_DETECTING, MPI_UNSIGNED_LONG_LONG,
                          MPI_SUM, rt->comm));
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, counts + SLV_COUNT_DETECTING,
                          SLV_COUNTS - SLV_COUNT_DETECTING, MPI_UNSIGNED_LONG_LONG, MPI_MAX,
                          rt->comm));
    return (slv_faults){
        .injected = (int64_t)counts[SLV_COUNT_INJECTED],
        .detected = (int64_t)counts[SLV_COUNT_DETECTED],
        .recovered = (int64_t)(counts[SLV_COUNT_DETECTED] - counts[SLV_COUNT_UNMENDED]),
        .recomputed_tiles = (int64_t)counts[SLV_COUNT_RECOMPUTED],
        .detection_seconds = 1e-12 * (double)counts[SLV_COUNT_DETECTING],
        .recovery_seconds = 1e-12 * (double)counts[SLV_COUNT_RECOVERING],
    };
}
