#include "runtime/profile/meter.h"

#include "runtime/runtime.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct meter_set {
    slv_meter *meters;
    int count;
} meter_set;

static void close_meters(void *object)
{
    const meter_set *set = object;
    for (int worker = 0; worker < set->count; worker++)
        for (int n = 0; n < 2; n++)
            if (set->meters[worker].files[n] >= 0)
                close(set->meters[worker].files[n]);
}

slv_meter *slv_meters_new(slv_runtime *rt)
{
    const int count = rt->placement.threads;
    slv_meter *meters = slv_adopt_aligned(rt, (size_t)count * sizeof *meters);
    meter_set *set = meters ? slv_adopt(rt, sizeof *set, close_meters) : NULL;
    if (!set)
        return NULL;
    *set = (meter_set){meters, count};
    for (int worker = 0; worker < count; worker++)
        meters[worker] = (slv_meter){PERF_TYPE_HARDWARE,
                                     {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_CACHE_MISSES},
                                     .files = {-1, -1}};
    return meters;
}

/* The two are one group, so one read gives both. A pinned group is never multiplexed: it counts all
 * the time, or else reads as the end of the file. */
static void open_counters(slv_meter *meter)
{
    meter->opened = true;
    for (int n = 0; n < 2 && !meter->error; n++) {
        struct perf_event_attr event = {.type = meter->type,
                                        .size = sizeof event,
                                        .config = meter->events[n],
                                        .read_format = PERF_FORMAT_GROUP,
                                        .pinned = n == 0,
                                        .exclude_kernel = 1,
                                        .exclude_hv = 1};
        meter->files[n] = (int)syscall(SYS_perf_event_open, &event, 0, -1,
                                       n == 0 ? -1 : meter->files[0], PERF_FLAG_FD_CLOEXEC);
        meter->error = meter->files[n] < 0 ? errno : 0;
    }
}

slv_cost slv_meter_read(slv_meter *meter)
{
    if (!meter->opened)
        open_counters(meter);
    uint64_t group[3] = {0}; /* the number of events comes first */
    if (!meter->error && read(meter->files[0], group, sizeof group) != (ssize_t)sizeof group)
        meter->error = EBUSY;
    return (slv_cost){slv_seconds(), (double)group[1], (double)group[2]};
}

const char *slv_meter_excuse(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
        return "perf_event_open is not permitted; see kernel.perf_event_paranoid, or the "
               "container's seccomp rules";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return "perf_event_open finds no such counters here, as in many virtual machines";
    case ENOSYS:
        return "this kernel has no perf_event_open";
    case EBUSY:
        return "another program has the counters";
    case EMFILE:
        return "perf_event_open needs two more open files for each thread; see ulimit -n";
    default:
        return "perf_event_open failed";
    }
}
