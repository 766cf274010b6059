#include "runtime/host/topology.h"

#include "runtime/base/box.h"
#include "runtime/host/free_memory.h"
#include "runtime/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MASK_WORDS = 64,
    DEFAULT_CACHE_BYTES = 512 << 10
};

/* A core counts if the rank has any of its hardware threads. */
static hwloc_obj_t next_core(const slv_placement *placement, hwloc_obj_t last)
{
    return hwloc_get_next_obj_covering_cpuset_by_depth(
        placement->topology, placement->allowed,
        hwloc_get_type_or_below_depth(placement->topology, HWLOC_OBJ_CORE), last);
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
    int cores = 0;
    for (hwloc_obj_t core = NULL; (core = next_core(placement, core));)
        cores++;
    const int share = cores > sharers ? cores / sharers : 1;
    const double most = placement->quota > 0 ? fmax(placement->quota, 1) : SLV_MAX_THREADS;
    placement->threads = threads ? threads : (int)fmin(share, fmin(most, SLV_MAX_THREADS));
    placement->crowded = placement->threads * sharers > hwloc_bitmap_weight(placement->allowed) ||
                         (placement->quota > 0 && placement->threads > placement->quota);

    /* A job that leaves cores free may have neighbours, which would pick the same cores. */
    if (placement->threads != share || sharers > cores || share < 1)
        return true;
    placement->pinnings = calloc((size_t)share, sizeof(hwloc_cpuset_t));
    hwloc_obj_t core = NULL;
    for (int worker = -before * share; placement->pinnings && worker < share; worker++) {
        core = next_core(placement, core);
        if (worker >= 0 &&
            (!(placement->pinnings[worker] = hwloc_bitmap_alloc()) ||
             hwloc_bitmap_and(placement->pinnings[worker], core->cpuset, placement->allowed)))
            return false;
    }
    return placement->pinnings != NULL;
}

static int count_users(const slv_gpus_seen *ranks, int rank_count, uint64_t card)
{
    int users = 0;
    for (const slv_gpus_seen *it = ranks; it < ranks + rank_count; it++)
        users += it->chosen >= 0 && it->cards[it->chosen] == card;
    return users;
}

/* Returns the users that its card had before. */
static int choose_gpu(slv_gpus_seen *ranks, int rank_count, slv_gpus_seen *it)
{
    int least = INT_MAX;
    int best = 0;
    for (int gpu = 0; gpu < it->count; gpu++) {
        const int cost = 2 * count_users(ranks, rank_count, it->cards[gpu]) + !it->near[gpu];
        best = cost < least ? gpu : best;
        least = cost < least ? cost : least;
    }
    it->chosen = best;
    return least / 2;
}

int slv_choose_gpus(slv_gpus_seen *ranks, int rank_count)
{
    int most = 0;
    for (slv_gpus_seen *it = ranks; it < ranks + rank_count; it++)
        it->chosen = -1;
    for (int count = 1; count <= SLV_MAX_GPUS; count++)
        for (slv_gpus_seen *it = ranks; it < ranks + rank_count; it++)
            if (it->count == count)
                most = slv_max(most, 1 + choose_gpu(ranks, rank_count, it));
    return most;
}

/* A launcher may show each rank other cards, so their numbers say nothing. False if some have no
 * address, and must go by number after all. */
static bool look_at_gpus(const slv_placement *placement, const slv_driver *driver,
                         slv_gpus_seen *seen)
{
    bool all_known = true;
    for (int gpu = 0; gpu < seen->count; gpu++) {
        char address[32] = "";
        const bool known = driver->pci_address(gpu, address, sizeof address);
        all_known = all_known && known;
        seen->cards[gpu] = known ? 0 : (uint64_t)gpu;
        for (const char *c = address; known && *c; c++)
            seen->cards[gpu] = 131 * seen->cards[gpu] + (uint64_t)*c;
        hwloc_obj_t card =
            known ? hwloc_get_pcidev_by_busidstring(placement->topology, address) : NULL;
        seen->near[gpu] =
            !card || hwloc_bitmap_intersects(
                         hwloc_get_non_io_ancestor_obj(placement->topology, card)->cpuset,
                         placement->allowed);
    }
    return all_known;
}

static void take_gpu(slv_runtime *rt, const slv_driver *driver, int gpu_count, slv_gpus_seen *ranks)
{
    int me = 0;
    int count = 0;
    SLV_MPI(MPI_Comm_rank(rt->machine, &me));
    SLV_MPI(MPI_Comm_size(rt->machine, &count));
    slv_gpus_seen own = {.count = slv_min(gpu_count, SLV_MAX_GPUS)};
    const bool is_known = look_at_gpus(&rt->placement, driver, &own);
    SLV_MPI(MPI_Allgather(&own, sizeof own, MPI_BYTE, ranks, sizeof own, MPI_BYTE, rt->machine));
    int most[] = {slv_choose_gpus(ranks, count), !is_known};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, most, SLV_LENGTH(most), MPI_INT, MPI_MAX, rt->comm));
    rt->placement.gpu = ranks[me].chosen;
    rt->placement.shares_gpus = most[0] > 1;
    if (most[0] > 1 && !most[1] && rt->rank == 0)
        slv_tell(rt, "note",
                 "up to %d ranks share one GPU, and take turns on it; start one rank for each GPU, "
                 "and let each see a card of its own or all of them",
                 most[0]);
}

/* Under these variables, loading an OpenMP runtime binds the first thread to the first of its
 * places. Together the places are what the launcher gave. */
static bool add_openmp_places(hwloc_cpuset_t allowed)
{
    int (*count_places)(void) = NULL;
    int (*count_processors)(int place) = NULL;
    void (*list_processors)(int place, int *processors) = NULL;
    *(void **)&count_places = dlsym(RTLD_DEFAULT, "omp_get_num_places");
    *(void **)&count_processors = dlsym(RTLD_DEFAULT, "omp_get_place_num_procs");
    *(void **)&list_processors = dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids");
    if (!(getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY")) ||
        !count_places || !count_processors || !list_processors)
        return true;
    for (int place = 0; place < count_places(); place++) {
        int processors[64 * MASK_WORDS];
        const int count = count_processors(place);
        if (count > SLV_LENGTH(processors))
            continue;
        list_processors(place, processors);
        for (int n = 0; n < count; n++)
            if (hwloc_bitmap_set(allowed, (unsigned)processors[n]))
                return false;
    }
    return true;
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
    placement->caller = hwloc_bitmap_alloc();
    if (!placement->allowed || !placement->caller ||
        hwloc_get_cpubind(placement->topology, placement->caller, HWLOC_CPUBIND_THREAD) ||
        hwloc_bitmap_copy(placement->allowed, placement->caller) ||
        !add_openmp_places(placement->allowed) ||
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

/* Only where the launcher's binding is to blame: not with --threads, a GPU or a quota. */
static void tell_of_idle_cores(const slv_runtime *rt, int gpu_count)
{
    const slv_placement *placement = &rt->placement;
    int threads = placement->threads;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT, MPI_SUM, rt->machine));
    const int cores = (int)hwloc_get_nbobjs_by_depth(
        placement->topology, hwloc_get_type_or_below_depth(placement->topology, HWLOC_OBJ_CORE));
    if (rt->rank == 0 && 2 * threads < cores && !rt->options.threads && !rt->options.dry_ranks &&
        (gpu_count == 0 || rt->options.device == SLV_DEVICE_HYBRID) &&
        (placement->quota == 0 || placement->threads + 1 <= placement->quota))
        slv_tell(
            rt, "note",
            "the ranks are bound to %d of this machine's %d cores; to use the rest, give mpirun "
            "--bind-to none or --map-by slot:PE=N, or srun --cpus-per-task=N",
            threads, cores);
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
    slv_gpus_seen *gpus = slv_calloc(rt, (size_t)count, sizeof *gpus);
    const double quota = slv_cpu_quota(rt);
    placement->quota = quota < HUGE_VAL ? quota / count : 0;

    if (!slv_agree(rt)) {
        if (gather_bindings(rt, masks, ranks, count) &&
            slv_share_cores(placement, ranks, count, me, (int)rt->options.threads)) {
            warn_of_narrow_binding(rt);
        } else {
            slv_fail(rt, SLV_NO_MEMORY, "rank %d has no memory to place its threads", rt->rank);
        }
        agree_on_least(rt, count);
        tell_of_idle_cores(rt, gpu_count);
        if (gpu_count > 0)
            take_gpu(rt, driver, gpu_count, gpus);
    }
    for (int rank = 0; ranks && rank < count; rank++)
        hwloc_bitmap_free(ranks[rank]);
    free(ranks);
    free(masks);
    free(gpus);
    return slv_agree(rt);
}

void slv_placement_free(slv_placement *placement)
{
    for (int worker = 0; placement->pinnings && worker < placement->threads; worker++)
        hwloc_bitmap_free(placement->pinnings[worker]);
    free(placement->pinnings);
    hwloc_bitmap_free(placement->allowed);
    hwloc_bitmap_free(placement->caller);
    if (placement->topology)
        hwloc_topology_destroy(placement->topology);
}

static bool moves_threads(const slv_placement *placement)
{
    return placement->pinnings || !hwloc_bitmap_isincluded(placement->allowed, placement->caller);
}

/* A thread that cannot be moved still works, so these failures are passed over. */
void slv_pin_thread(const slv_placement *placement, int worker)
{
    if (moves_threads(placement))
        (void)hwloc_set_cpubind(placement->topology,
                                placement->pinnings ? placement->pinnings[worker]
                                                    : placement->allowed,
                                HWLOC_CPUBIND_THREAD);
}

void slv_unpin_thread(const slv_placement *placement)
{
    if (moves_threads(placement))
        (void)hwloc_set_cpubind(placement->topology, placement->caller, HWLOC_CPUBIND_THREAD);
}
