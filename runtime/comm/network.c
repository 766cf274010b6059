#include "runtime/comm/network.h"

#include "runtime/comm/tuning.h"
#include "runtime/runtime.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    DEFAULT_RADIX = 4,
    WINDOW_BYTES_PER_RANK = 128 << 10
};

/* What each rank tells the others of its machine. */
typedef struct neighbour {
    int rank;
    slv_place_path path;
} neighbour;

typedef struct rank_map {
    slv_runtime *rt;
    neighbour *neighbours;
    int count;
    int *leaders; /* of every rank */
} rank_map;

static void release_network(void *object)
{
    slv_network *network = object;
    if (network->shared)
        SLV_MPI(MPI_Win_free(&network->window));
    slv_arena_free(&network->arena);
}

static void grow_machine_tree(slv_runtime *rt, slv_network *network, const rank_map *found)
{
    slv_arena *arena = &network->arena;
    slv_junctions leaves = {0};
    for (const neighbour *it = found->neighbours; it < found->neighbours + found->count; it++) {
        slv_junction *leaf = slv_leaf(arena, it->rank, rt->ranks,
                                      network->shape == SLV_SHAPE_MACHINE ? &it->path : NULL);
        SLV_APPEND(arena, leaves, leaf);
        if (it->rank == rt->rank)
            network->leaf = leaf;
    }
    network->top = slv_grow_tree(arena, leaves, network->radix);
    network->most_units = slv_count_units(network->top, 0);
}

/* A machine is one leaf, so that the tree's size follows the machines and not the ranks. Its leader
 * is its first rank, whose entry in `leaders` becomes the machine's number. */
static void grow_leaders_tree(slv_runtime *rt, slv_network *network, int *leaders)
{
    slv_arena *arena = &network->arena;
    slv_junctions machines = {0};
    for (int rank = 0; rank < rt->ranks; rank++) {
        if (leaders[rank] < rank && machines.items) {
            slv_add_member(arena, machines.items[leaders[leaders[rank]]], rank, rt->ranks);
            continue;
        }
        slv_junction *machine = slv_leaf(arena, rank, rt->ranks, NULL);
        leaders[rank] = machines.count;
        SLV_APPEND(arena, machines, machine);
        if (rank == rt->rank)
            network->machine = machine;
    }
    slv_grow_tree(arena, machines, network->radix);
}

static void grow_trees(void *context)
{
    const rank_map *found = context;
    slv_runtime *rt = found->rt;
    grow_machine_tree(rt, rt->network, found);
    if (!rt->network->one_machine && rt->network->top->owner == rt->rank)
        grow_leaders_tree(rt, rt->network, found->leaders);
}

static slv_status map_ranks(slv_runtime *rt, slv_network *network, MPI_Comm machine,
                            slv_place_path path)
{
    rank_map found = {.rt = rt};
    SLV_MPI(MPI_Comm_size(machine, &found.count));
    network->one_machine = found.count == rt->ranks;
    found.neighbours = slv_calloc(rt, (size_t)found.count, sizeof *found.neighbours);
    found.leaders = slv_calloc(rt, (size_t)rt->ranks, sizeof *found.leaders);
    if (!slv_agree(rt)) {
        const neighbour me = {rt->rank, path};
        SLV_MPI(MPI_Allgather(&me, sizeof me, MPI_BYTE, found.neighbours, sizeof me, MPI_BYTE,
                              machine));
        SLV_MPI(MPI_Allgather(&found.neighbours->rank, 1, MPI_INT, found.leaders, 1, MPI_INT,
                              rt->comm));
        slv_work_in(rt, &network->arena, grow_trees, &found, "for its tree");
    }
    free(found.neighbours);
    free(found.leaders);
    return slv_agree(rt);
}

/* Every machine's window has one size, so that all run out of room together. False if this MPI, as
 * it is set up, cannot share memory. */
static bool open_window(slv_runtime *rt, slv_network *network, MPI_Comm machine)
{
    int ranks_here = 0;
    SLV_MPI(MPI_Comm_size(machine, &ranks_here));
    /* A window is a file, and passing `ulimit -f` would kill the process. MPI adds a little. */
    struct rlimit file_size = {0};
    const bool limited = ranks_here > 1 && getrlimit(RLIMIT_FSIZE, &file_size) == 0 &&
                         file_size.rlim_cur / 2 / WINDOW_BYTES_PER_RANK < (rlim_t)rt->ranks;
    int most[] = {ranks_here, network->most_units, limited};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, most, SLV_LENGTH(most), MPI_INT, MPI_MAX, rt->comm));
    network->most_units = most[1];
    network->shared_bytes = most[0] > 1 ? (size_t)most[0] * WINDOW_BYTES_PER_RANK : SIZE_MAX;
    if (most[2])
        return false;

    MPI_Aint size =
        network->top->owner == rt->rank ? (MPI_Aint)(network->shared_bytes + SLV_ALIGNMENT) : 0;
    char *start = NULL;
    int fine = ranks_here == 1 || MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, machine, &start,
                                                          &network->window) == MPI_SUCCESS;
    if (fine && ranks_here > 1) {
        int unit = 0;
        SLV_MPI(MPI_Win_shared_query(network->window, 0, &size, &unit, &start));
        /* Each rank maps whole pages, so all skip the same bytes. */
        network->shared = start + slv_padding((uintptr_t)start, SLV_ALIGNMENT);
    }
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &fine, 1, MPI_INT, MPI_LAND, rt->comm));
    return fine;
}

slv_status slv_network_start(slv_runtime *rt, MPI_Comm machine, slv_place_path path)
{
    slv_network *network = slv_failure(rt) ? NULL : slv_adopt(rt, sizeof *network, release_network);
    if (slv_agree(rt) || !network)
        return slv_failure(rt);
    rt->network = network;

    /* The environment may differ between machines. */
    int agreed[] = {rt->options.tree_shape, (int)rt->options.tree_radix, rt->placement.crowded};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, agreed, 3, MPI_INT, MPI_MAX, rt->comm));
    const slv_shape asked = (slv_shape)agreed[0];
    const bool crowded = agreed[2];
    network->delegates = asked == SLV_SHAPE_MPI && rt->ranks > 1;
    network->shape = asked ? asked : SLV_SHAPE_MACHINE;
    if (rt->ranks == 1 || network->delegates)
        network->shape = SLV_SHAPE_DOUBLING;
    network->radix = agreed[1] ? agreed[1] : DEFAULT_RADIX;
    if (network->shape == SLV_SHAPE_DOUBLING)
        return SLV_OK;

    machine = network->shape == SLV_SHAPE_FLAT ? MPI_COMM_SELF : machine;
    if (map_ranks(rt, network, machine, path))
        return slv_failure(rt);
    if (!open_window(rt, network, machine)) {
        network->shape = SLV_SHAPE_DOUBLING;
        if (asked)
            slv_fail(rt, SLV_SYSTEM_FAILED,
                     "--tree-shape: MPI cannot make a shared-memory window; flat, doubling and "
                     "mpi need none");
    }
    /* Ranks that take turns on a core would time the system's scheduler. They keep the tree, in
     * which each needs the core only to arrive and to leave. */
    if (!asked && !crowded)
        slv_tune_network(rt);
    return slv_failure(rt);
}

bool slv_claim_window(slv_network *network, slv_claim *claim, size_t bytes)
{
    size_t offset = 0;
    slv_claim **link = &network->claims;
    for (; *link && (*link)->offset - offset < bytes; link = &(*link)->next)
        offset = (*link)->offset + (*link)->bytes;
    if (bytes > network->shared_bytes - offset)
        return false;
    *claim = (slv_claim){*link, offset, bytes};
    *link = claim;
    return true;
}

void slv_yield_window(slv_network *network, const slv_claim *claim)
{
    slv_claim **link = &network->claims;
    while (*link && *link != claim)
        link = &(*link)->next;
    if (*link)
        *link = claim->next;
}
