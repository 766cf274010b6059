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
    hwloc_cpuset_t caller;  /* the binding of the thread that started the runtime */
    double quota;           /* the cores' worth of time that this rank may use; 0 is no limit */
    int threads;
    hwloc_cpuset_t *pinnings; /* one per thread, or NULL to leave them to the system */
    bool crowded;             /* more threads than processors, so waiting must yield */
    size_t cache_bytes;       /* a core's own */
    slv_least least;
    int gpu;
    bool shares_gpus; /* some ranks of the job do, or may */
} slv_placement;

/* Fills rt->placement. Collective. */
slv_status slv_place(slv_runtime *rt, const slv_driver *driver, int gpu_count);
void slv_placement_free(slv_placement *placement);

/* Moves the calling thread to a worker's core, or back to where the caller was. */
void slv_pin_thread(const slv_placement *placement, int worker);
void slv_unpin_thread(const slv_placement *placement);

/* The rest of a placement whose topology is loaded, for rank `me` of those on a machine. `threads`
 * is 0 for the default. False if memory ran out. */
bool slv_share_cores(slv_placement *placement, const hwloc_cpuset_t *ranks, int rank_count, int me,
                     int threads);

enum {
    SLV_MAX_GPUS = 64
};

/* The GPUs that one rank sees. */
typedef struct slv_gpus_seen {
    int count;
    int chosen;
    uint64_t cards[SLV_MAX_GPUS]; /* the same for one card, whichever rank sees it */
    bool near[SLV_MAX_GPUS];
} slv_gpus_seen;

/* A machine's ranks choose in turn, those that see the fewest first: the least used card, and of
 * those a near one. Returns how many ranks share the most used. */
int slv_choose_gpus(slv_gpus_seen *ranks, int rank_count);

#endif
