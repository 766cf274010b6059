/* The fake device's fused kernels: the C compiler builds their source, and each thread of a block
 * is a coroutine that runs up to the next barrier. */
#ifndef TESTS_SUPPORT_FAKE_LINKER_H
#define TESTS_SUPPORT_FAKE_LINKER_H

#include "runtime/device/device.h"

slv_bytes fake_link(slv_device *device, const slv_source *source, char *why_not, size_t size);
slv_module *fake_load(slv_device *device, const slv_source *source, slv_bytes image, char *why_not,
                      size_t size);
void fake_unload(slv_module *module);
void fake_enqueue_launch(void *stream, slv_module *module, slv_launch_shape shape,
                         const void *arguments);

#endif
