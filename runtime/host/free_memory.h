/* What the machine and the control groups leave this process. Linux grants more memory than that,
 * and then kills it. */
#ifndef SLV_RUNTIME_HOST_FREE_MEMORY_H
#define SLV_RUNTIME_HOST_FREE_MEMORY_H

#include <selvedge/core.h>

/* The least that the machine and this process's control groups have left. */
double slv_host_bytes_free(const slv_runtime *rt);

/* How many cores' worth of time its control groups allow, or HUGE_VAL. */
double slv_cpu_quota(const slv_runtime *rt);

#endif
