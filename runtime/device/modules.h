/* The kernels that are written at run time. Each source is kept and linked once, and its image is
 * cached on disk. */
#ifndef SLV_RUNTIME_DEVICE_MODULES_H
#define SLV_RUNTIME_DEVICE_MODULES_H

#include "runtime/device/device.h"

/* A copy that lives as long as the runtime. NULL is a recorded failure. */
slv_source *slv_keep_source(slv_runtime *rt, const slv_source *source);

/* It lives as long as the runtime. NULL if it cannot be linked; the cause has then been told, or is
 * a recorded failure. `*is_new` is set if this runtime had not asked for it before. */
slv_module *slv_module_for(slv_runtime *rt, const slv_source *source, bool *is_new);

#endif
