#include "support/balancing.h"

#include "datawarehouse/mesh/family.h"
#include "datawarehouse/mesh/partition.h"
#include "scheduler/regrid/redistribute.h"
#include "scheduler/run/balance.h"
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
    const slv_runtime *rt = root->rt;
    const bool pairs = one_in(&d, 2) && !slv_needs_one_box(root) && !rt->options.skew.passes &&
                       rt->options.fuse != SLV_FUSE_WIDE && rt->options.fuse != SLV_FUSE_NARROW;
    const slv_division boxes = slv_partition(&arena, &table, here.ranks);
    const slv_division paired = slv_partition_in_pairs(
        &arena, &table, here.ranks, pairs ? slv_highest_cost(&arena, &table, boxes) : 0);
    slv_change_shares(root, paired.cuts ? paired : boxes);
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
