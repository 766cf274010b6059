#include "support/pretend.h"

#include "runtime/comm/network.h"

static slv_place_path place_on(const char *description, int rank_on_machine)
{
    hwloc_topology_t topology = NULL;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(topology, description), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    const int processor =
        rank_on_machine * 5 % hwloc_bitmap_weight(hwloc_get_root_obj(topology)->cpuset);
    const slv_place_path path = slv_path_to(
        topology, hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, (unsigned)processor)->cpuset);
    hwloc_topology_destroy(topology);
    return path;
}

slv_runtime *start_on(cluster pretended)
{
    slv_runtime *rt = start(pretended.flags);
    assert_fine(rt);
    if (!pretended.ranks_per_machine && !pretended.topology)
        return rt;
    const int per_machine = pretended.ranks_per_machine ? pretended.ranks_per_machine : here.ranks;
    const int machines = (here.ranks + per_machine - 1) / per_machine;
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split(here.comm,
                   pretended.round_robin ? here.rank % machines : here.rank / per_machine, 0,
                   &machine);
    int rank_on_machine = 0;
    MPI_Comm_rank(machine, &rank_on_machine);
    slv_network_start(rt, machine,
                      place_on(pretended.topology ? pretended.topology : "pu:1", rank_on_machine));
    MPI_Comm_free(&machine);
    assert_fine(rt);
    return rt;
}
