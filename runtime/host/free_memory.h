/* How much more memory this process may touch. Linux grants more than that, and then kills it. */
#ifndef SLV_RUNTIME_HOST_FREE_MEMORY_H
#define SLV_RUNTIME_HOST_FREE_MEMORY_H

#include <selvedge/core.h>

/* The least that the machine and this process's control groups have left. */
double slv_host_bytes_free(const slv_runtime *rt);

#endif
