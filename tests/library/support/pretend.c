#include "support/pretend.h"

#include "runtime/comm/network.h"

static slv_place_path place_on(const char *description, int rank_on_node)
{
    hwloc_topology_t topology = NULL;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(topology, description), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    const int processor =
        rank_on_node * 5 % hwloc_bitmap_weight(hwloc_get_root_obj(topology)->cpuset);
    const slv_place_path path = slv_path_to(
        topology, hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, (unsigned)processor)->cpuset);
    hwloc_topology_destroy(topology);
    return path;
}

slv_runtime *start_on(cluster pretended)
{
    slv_runtime *rt = start(pretended.flags);
    assert_fine(rt);
    if (!pretended.ranks_per_node && !pretended.topology)
        return rt;
    const int per_node = pretended.ranks_per_node ? pretended.ranks_per_node : here.ranks;
    const int nodes = (here.ranks + per_node - 1) / per_node;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split(here.comm, pretended.round_robin ? here.rank % nodes : here.rank / per_node, 0,
                   &node);
    int rank_on_node = 0;
    MPI_Comm_rank(node, &rank_on_node);
    slv_network_start(rt, node,
                      place_on(pretended.topology ? pretended.topology : "pu:1", rank_on_node));
    MPI_Comm_free(&node);
    assert_fine(rt);
    return rt;
}
