/* The driver of a build without CUDA. It finds no device, so nothing else of it is called. */
#include "runtime/device/device.h"

static int count(const char **why_none)
{
    *why_none = "this build has no CUDA";
    return 0;
}

const slv_driver slv_gpu_driver = {.count = count};
