/* Which cores and which GPU are this rank's. */
#ifndef SLV_RUNTIME_HOST_TOPOLOGY_H
#define SLV_RUNTIME_HOST_TOPOLOGY_H

#include "runtime/device/device.h"

#include <hwloc.h>

/* What every rank of the job has at least, for choices in which all must agree. */
typedef struct slv_least {
    double own;    /* bytes of a core's own cache */
    double shared; /* bytes of the last level, for each rank on the machine */
    int most_threads;
} slv_least;

typedef struct slv_placement {
    hwloc_topology_t topology;
    hwloc_cpuset_t allowed; /* as the launcher bound this rank */
    int threads;
    hwloc_cpuset_t *pinnings; /* one per thread, or NULL to leave them to the system */
    bool crowded;             /* more threads than processors, so waiting must yield */
    size_t cache_bytes;       /* a core's own */
    slv_least least;
    int gpu;
} slv_placement;

/* Fills rt->placement. Collective. */
slv_status slv_place(slv_runtime *rt, const slv_driver *driver, int gpu_count);
void slv_placement_free(slv_placement *placement);

/* Moves the calling thread to a worker's core, or back to all the rank's cores. */
void slv_pin_thread(const slv_placement *placement, int worker);
void slv_unpin_thread(const slv_placement *placement);

/* The rest of a placement whose topology is loaded, for rank `me` of those on a machine. `threads`
 * is 0 for the default. False if memory ran out. */
bool slv_share_cores(slv_placement *placement, const hwloc_cpuset_t *ranks, int rank_count, int me,
                     int threads);

/* Ranks choose in turn: the least used GPU, and of those a near one. */
int slv_choose_gpu(const hwloc_cpuset_t *ranks, int me, const hwloc_const_cpuset_t *gpus,
                   int gpu_count);

#endif
