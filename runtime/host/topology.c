#include "runtime/host/topology.h"

#include "runtime/runtime.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MASK_WORDS = 64,
    MAX_GPUS = 64,
    DEFAULT_CACHE_BYTES = 512 << 10
};

static int count_inside(const slv_placement *placement, hwloc_obj_type_t type)
{
    const int depth = hwloc_get_type_or_below_depth(placement->topology, type);
    return (int)hwloc_get_nbobjs_inside_cpuset_by_depth(placement->topology, placement->allowed,
                                                        depth);
}

bool slv_share_cores(slv_placement *placement, const hwloc_cpuset_t *ranks, int rank_count, int me,
                     int threads)
{
    int sharers = 1;
    int before = 0;
    for (int rank = 0; rank < rank_count; rank++) {
        const bool shares = rank != me && hwloc_bitmap_intersects(ranks[rank], ranks[me]);
        sharers += shares;
        before += shares && rank < me;
    }
    const int cores = count_inside(placement, HWLOC_OBJ_CORE);
    const int share = cores > sharers ? cores / sharers : 1;
    placement->threads = threads ? threads : share < SLV_MAX_THREADS ? share : SLV_MAX_THREADS;
    placement->crowded = placement->threads * sharers > hwloc_bitmap_weight(placement->allowed);

    /* A job that leaves cores free may have neighbours, which would pick the same cores. */
    if (placement->threads != share || sharers > cores || share < 1)
        return true;
    placement->pinnings = calloc((size_t)share, sizeof(hwloc_cpuset_t));
    const int depth = hwloc_get_type_or_below_depth(placement->topology, HWLOC_OBJ_CORE);
    for (int worker = 0; placement->pinnings && worker < share; worker++) {
        hwloc_obj_t core = hwloc_get_obj_inside_cpuset_by_depth(
            placement->topology, placement->allowed, depth, (unsigned)(before * share + worker));
        placement->pinnings[worker] = hwloc_bitmap_dup(core->cpuset);
        if (!placement->pinnings[worker])
            return false;
    }
    return placement->pinnings != NULL;
}

int slv_choose_gpu(const hwloc_cpuset_t *ranks, int me, const hwloc_const_cpuset_t *gpus,
                   int gpu_count)
{
    int users[MAX_GPUS] = {0};
    int chosen = 0;
    for (int rank = 0; rank <= me; rank++) {
        int least = INT_MAX;
        for (int gpu = 0; gpu < gpu_count; gpu++) {
            const int cost = 2 * users[gpu] + !hwloc_bitmap_intersects(gpus[gpu], ranks[rank]);
            if (cost < least) {
                least = cost;
                chosen = gpu;
            }
        }
        users[chosen]++;
    }
    return chosen;
}

static int choose_gpu(hwloc_topology_t topology, const hwloc_cpuset_t *ranks, int me,
                      const slv_driver *driver, int gpu_count)
{
    hwloc_const_cpuset_t near[MAX_GPUS];
    gpu_count = gpu_count < MAX_GPUS ? gpu_count : MAX_GPUS;
    for (int gpu = 0; gpu < gpu_count; gpu++) {
        char address[32];
        hwloc_obj_t card = driver->pci_address(gpu, address, sizeof address)
                               ? hwloc_get_pcidev_by_busidstring(topology, address)
                               : NULL;
        near[gpu] = card ? hwloc_get_non_io_ancestor_obj(topology, card)->cpuset
                         : hwloc_topology_get_topology_cpuset(topology);
    }
    return slv_choose_gpu(ranks, me, near, gpu_count);
}

static bool load_topology(slv_placement *placement, bool with_cards)
{
    if (hwloc_topology_init(&placement->topology) ||
        (with_cards && hwloc_topology_set_type_filter(placement->topology, HWLOC_OBJ_PCI_DEVICE,
                                                      HWLOC_TYPE_FILTER_KEEP_IMPORTANT)) ||
        hwloc_topology_load(placement->topology))
        return false;
    hwloc_const_cpuset_t machine = hwloc_topology_get_topology_cpuset(placement->topology);
    placement->allowed = hwloc_bitmap_alloc();
    if (!placement->allowed ||
        hwloc_get_cpubind(placement->topology, placement->allowed, HWLOC_CPUBIND_THREAD) ||
        hwloc_bitmap_and(placement->allowed, placement->allowed, machine))
        return false;
    hwloc_obj_t cache = hwloc_get_obj_by_type(placement->topology, HWLOC_OBJ_L2CACHE, 0);
    placement->cache_bytes =
        cache && cache->attr->cache.size ? cache->attr->cache.size : DEFAULT_CACHE_BYTES;
    return true;
}

/* Every rank on the machine has `ranks` allocated. */
static bool gather_bindings(slv_runtime *rt, unsigned long *masks, hwloc_cpuset_t *ranks, int count)
{
    unsigned long mine[MASK_WORDS];
    bool fine = hwloc_bitmap_to_ulongs(rt->placement.allowed, MASK_WORDS, mine) == 0;
    SLV_MPI(MPI_Allgather(mine, MASK_WORDS, MPI_UNSIGNED_LONG, masks, MASK_WORDS, MPI_UNSIGNED_LONG,
                          rt->machine));
    for (int rank = 0; rank < count && fine; rank++, masks += MASK_WORDS) {
        ranks[rank] = hwloc_bitmap_alloc();
        fine = ranks[rank] && hwloc_bitmap_from_ulongs(ranks[rank], MASK_WORDS, masks) == 0;
    }
    return fine;
}

static void warn_of_narrow_binding(const slv_runtime *rt)
{
    const slv_placement *placement = &rt->placement;
    const int bound = hwloc_bitmap_weight(placement->allowed);
    if (rt->rank == 0 && placement->threads > bound &&
        bound < hwloc_bitmap_weight(hwloc_topology_get_topology_cpuset(placement->topology)))
        slv_tell(rt, "warning",
                 "%d threads share the %d processor%s that this rank is bound to; give mpirun "
                 "--bind-to none or --map-by slot:PE=%d, or srun --cpus-per-task=%d",
                 placement->threads, bound, bound == 1 ? "" : "s", placement->threads,
                 placement->threads);
}

static void agree_on_least(slv_runtime *rt, int ranks_on_machine)
{
    slv_placement *placement = &rt->placement;
    const double own = (double)placement->cache_bytes;
    double shared = 0;
    for (hwloc_obj_t cache = NULL;
         (cache = hwloc_get_next_obj_by_type(placement->topology, HWLOC_OBJ_L3CACHE, cache));)
        shared += (double)cache->attr->cache.size / ranks_on_machine;
    double least[] = {own, fmax(shared, own * placement->threads), -placement->threads};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, least, SLV_LENGTH(least), MPI_DOUBLE, MPI_MIN, rt->comm));
    placement->least = (slv_least){least[0], least[1], (int)-least[2]};
}

slv_status slv_place(slv_runtime *rt, const slv_driver *driver, int gpu_count)
{
    slv_placement *placement = &rt->placement;
    int me = 0;
    int count = 0;
    SLV_MPI(MPI_Comm_rank(rt->machine, &me));
    SLV_MPI(MPI_Comm_size(rt->machine, &count));
    if (!load_topology(placement, gpu_count > 1))
        slv_fail(rt, SLV_SYSTEM_FAILED, "hwloc cannot read this machine: %s", strerror(errno));
    unsigned long *masks = slv_calloc(rt, (size_t)count, MASK_WORDS * sizeof *masks);
    hwloc_cpuset_t *ranks = slv_calloc(rt, (size_t)count, sizeof(hwloc_cpuset_t));

    if (!slv_agree(rt)) {
        if (gather_bindings(rt, masks, ranks, count) &&
            slv_share_cores(placement, ranks, count, me, (int)rt->options.threads)) {
            placement->gpu = choose_gpu(placement->topology, ranks, me, driver, gpu_count);
            warn_of_narrow_binding(rt);
        } else {
            slv_fail(rt, SLV_NO_MEMORY, "rank %d has no memory to place its threads", rt->rank);
        }
        agree_on_least(rt, count);
    }
    for (int rank = 0; ranks && rank < count; rank++)
        hwloc_bitmap_free(ranks[rank]);
    free(ranks);
    free(masks);
    return slv_agree(rt);
}

void slv_placement_free(slv_placement *placement)
{
    for (int worker = 0; placement->pinnings && worker < placement->threads; worker++)
        hwloc_bitmap_free(placement->pinnings[worker]);
    free(placement->pinnings);
    hwloc_bitmap_free(placement->allowed);
    if (placement->topology)
        hwloc_topology_destroy(placement->topology);
}

/* A thread that cannot be moved still works, so these failures are passed over. */
void slv_pin_thread(const slv_placement *placement, int worker)
{
    if (placement->pinnings)
        (void)hwloc_set_cpubind(placement->topology, placement->pinnings[worker],
                                HWLOC_CPUBIND_THREAD);
}

void slv_unpin_thread(const slv_placement *placement)
{
    if (placement->pinnings)
        (void)hwloc_set_cpubind(placement->topology, placement->allowed, HWLOC_CPUBIND_THREAD);
}
