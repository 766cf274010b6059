/* Where guarded tiles count their faults, and report one that they cannot mend. */
#ifndef SLV_RUNTIME_DEVICE_FAULT_COUNTS_H
#define SLV_RUNTIME_DEVICE_FAULT_COUNTS_H

#include "runtime/device/memory.h"

#include <selvedge/detail/guard.h>

typedef struct slv_fault_record {
    /* The GPU reaches all of this, and the host can read it after the GPU has died. */
    struct slv_pinned_faults {
        const char *stuck_task;
        unsigned long long counts[SLV_SPACES][SLV_COUNTS]; /* the GPU's as last fetched */
    } * pinned;
    unsigned long long *on_device;

    int64_t aimed; /* of --inject-faults, on all ranks */
    int pending;   /* nodes of this rank whose next run is to get a fault */
} slv_fault_record;

/* Points a guard at the record. False after a recorded failure. */
bool slv_guard_open(slv_runtime *rt, slv_guard *guard, slv_space space);

/* Makes a tile that kept disagreeing a failure of the runtime. Any thread may call it. */
slv_status slv_report_stuck_tile(slv_runtime *rt);

void slv_warn_of_unused_faults(const slv_runtime *rt);

#endif
