/* Reads one thread's clock, and its cycles and cache misses where the kernel counts them. */
#ifndef SLV_RUNTIME_PROFILE_METER_H
#define SLV_RUNTIME_PROFILE_METER_H

#include "runtime/host/workers.h"

#include <selvedge/speculation.h>

typedef struct slv_meter {
    _Alignas(SLV_CACHE_LINE) uint32_t type; /* of the two events, as perf_event_open has them */
    uint64_t events[2];
    bool opened;
    int files[2];
    int error; /* the errno that ended the counting, or 0 */
} slv_meter;

/* One for each worker, until slv_finish. NULL is a recorded failure. */
slv_meter *slv_meters_new(slv_runtime *rt);

/* Only its own worker may call this. Without counters, their readings are 0. */
slv_cost slv_meter_read(slv_meter *meter);

/* What an errno of a meter means. */
const char *slv_meter_excuse(int error);

/* *sum += weight * part. */
static inline void slv_cost_add(slv_cost *sum, double weight, slv_cost part)
{
    sum->seconds += weight * part.seconds;
    sum->cycles += weight * part.cycles;
    sum->cache_misses += weight * part.cache_misses;
}

#endif
