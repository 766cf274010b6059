/* Starts a runtime on all ranks, and finishes it. */
#ifndef SLV_RUNTIME_START_H
#define SLV_RUNTIME_START_H

#include "runtime/runtime.h"

/* slv_start with another source of devices than CUDA. */
slv_runtime *slv_start_with(const slv_runtime_desc *desc, const slv_driver *driver);

#endif
