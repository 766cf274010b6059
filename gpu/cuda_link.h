/* Compiles the source of a fused group with NVRTC, and links it with its kernels' IR. This needs no
 * GPU. The two libraries are large, so they are loaded only when they are first needed. */
#ifndef SLV_GPU_CUDA_LINK_H
#define SLV_GPU_CUDA_LINK_H

#include "runtime/device/device.h"

/* `architecture` is a compute capability, such as 90. Without data, `log` has the cause; with, it
 * has what the linker says of registers and spills. */
slv_bytes slv_cuda_link(const slv_source *source, int architecture, char *log, size_t log_size);

/* Changes whenever the same source would give another image. */
unsigned slv_cuda_link_version(void);

#endif
