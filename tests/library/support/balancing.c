#include "support/balancing.h"

#include "datawarehouse/mesh/family.h"
#include "datawarehouse/mesh/partition.h"
#include "scheduler/regrid/redistribute.h"
#include "support/random.h"
#include "support/streams.h"

#include <unistd.h>

void shuffle_shares(const slv_grid *grid, uint64_t seed)
{
    slv_grid *root = (slv_grid *)slv_root_of(grid);
    slv_arena arena = {0};
    dice d = {seed};
    int64_t *costs = SLV_NEW(&arena, int64_t, root->info.patch_count);
    for (int64_t n = 0; n < root->info.patch_count; n++)
        costs[n] = (INT64_C(1) << roll(&d, 0, 12)) - 1;
    const slv_cost_table table = slv_tabulate_costs(&arena, root, costs);
    slv_change_shares(root, slv_partition(&arena, &table, here.ranks));
    slv_arena_free(&arena);
    assert_fine(root->rt);
}

slv_status shuffle_after_step(const slv_run_result *so_far, void *grid)
{
    shuffle_shares(grid, here.seed + (uint64_t)so_far->steps);
    return SLV_OK;
}

void delay(const slv_patch *patch, int microseconds)
{
    if (patch->stream)
        enqueue_delay(patch->stream, microseconds);
    else
        usleep((useconds_t)microseconds);
}
