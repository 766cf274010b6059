/* Stands between the runtime and a device, fake or real, to count its calls and to make trouble. */
#ifndef TESTS_SUPPORT_SPY_H
#define TESTS_SUPPORT_SPY_H

#include "runtime/device/device.h"

typedef struct spy_counts {
    int64_t sweeps;   /* enqueued or recorded, as are copies and transfers */
    int64_t launches; /* of fused kernels */
    int64_t links;
    int64_t copies;
    int64_t listed_blocks; /* the thread blocks of listed copies */
    int64_t listed_boxes;
    int64_t transfers;
    int64_t transferred_bytes;
    int64_t folds_of_many_passes;
    int64_t exchanges; /* between devices */
    int64_t recordings;
    int64_t replays;
    int64_t waits; /* of the host for the device, by an event or otherwise */
    int64_t allocations;
    int64_t bytes_held; /* on the device */
} spy_counts;

typedef struct spy_state {
    spy_counts counts;

    /* Zero is no trouble. */
    int64_t byte_limit;
    bool hides_limit; /* the memory seems free, as when another process takes it first */
    int copy_delay_microseconds;
    int sweep_delay_microseconds;
    const slv_kernel *cpu_bound_kernel; /* as if it had not been built for the GPU */
    const slv_kernel *kernel_without_ir;
    bool lacks_linker;
    int registers; /* that every kernel seems to take */
} spy_state;

extern spy_state spy;

/* Starts afresh on a device that has just been opened, which may be NULL. */
slv_device *spy_on(slv_device *device);

/* As in a build without NCCL. */
void spy_hide_links(void);

#endif
