/* Keeps the memory that is freed to the device, for what is allocated next. A regrid replaces
 * dozens of arrays, and the driver takes far longer over each than the steps in between do. */
#ifndef SLV_RUNTIME_DEVICE_RECYCLER_H
#define SLV_RUNTIME_DEVICE_RECYCLER_H

#include "runtime/device/device.h"

typedef struct slv_recycler {
    bool on;
    struct slv_spare *spares;
    double bytes[2];  /* of those that are the device's, and of those that are pinned */
    double most_free; /* that the device has been seen to have */
} slv_recycler;

/* As the device's own calls, but `bytes` may grow, and is then what was allocated. No more may
 * be used than was asked for. If `unset`, pinned memory may hold old data. */
void *slv_recycler_take(slv_recycler *recycler, slv_device *device, size_t *bytes, bool pinned,
                        bool unset);
void slv_recycler_give(slv_recycler *recycler, slv_device *device, void *memory, size_t bytes,
                       size_t used, bool pinned);

/* Has the device clear what it keeps there now, and not when that is taken. */
void slv_recycler_clear(slv_recycler *recycler, slv_device *device);

/* Frees all that it keeps, and keeps nothing more. */
void slv_recycler_stop(slv_recycler *recycler, slv_device *device);

#endif
