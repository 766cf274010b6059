#include "scheduler/execute/group_node.h"

#include "scheduler/execute/group_tile.h"
#include "scheduler/execute/program.h"

/* Of the GPU's first pass, two of which are at the block's ends. A later check has one. */
enum {
    FIRST_CHECKED_TILES = 4
};

static bool is_due(slv_group_node *it, slv_box cells)
{
    slv_countdown *countdown = &it->tiles_to_check;
    if (--countdown->left > 0 && !it->first_spots)
        return false;
    const slv_sweep sweep = {.pieces = &(slv_piece){.box = cells}, .piece_count = 1};
    return slv_countdown_restart(countdown, slv_calls_between_checks(&sweep, SLV_HOST)) ||
           it->first_spots;
}

static int count_tiles(const slv_group_node *it, int axis)
{
    return (slv_box_length(it->body.cells, axis) - 1) / it->group->tile[axis] + 1;
}

/* Rows are cut where their vectors end. */
static slv_box tile_at(const slv_group_node *it, int x, int y, int z)
{
    slv_box cells = slv_box_slice(it->body.cells, 1, y, count_tiles(it, 1));
    cells = slv_box_slice(cells, 2, z, count_tiles(it, 2));
    cells.lo[0] += x * it->group->tile[0];
    cells.hi[0] = slv_min(cells.hi[0], cells.lo[0] + it->group->tile[0]);
    return cells;
}

static void run(slv_node *node, slv_job job)
{
    slv_group_node *it = (slv_group_node *)node;
    slv_group_tile tile = {it->group, .scratch = slv_scratch_of(job.plan->program, job.worker),
                           .partials = it->partials, .first_spots = it->first_spots};
    for (int n = 0; n < it->group->scalars.count; n++)
        *it->partials[n] = slv_identity(it->group->scalars.items[n]->reduction);
    const slv_box all = {.hi = {count_tiles(it, 0), count_tiles(it, 1), count_tiles(it, 2)}};
    SLV_FOR_BOX (all, x, y, z) {
        tile.cells = tile_at(it, x, y, z);
        tile.checks = is_due(it, tile.cells);
        tile.seed = it->tiles_to_check.seed;
        if (!slv_run_group_tile(&tile))
            return;
    }
    it->first_spots = 0;
}

static void check_on_device(slv_group_node *it, slv_queues at)
{
    const slv_box block = it->body.cells;
    slv_group_tile tile = {it->group,         .scratch = it->launch->scratch,
                           .checks = true,    .device = at.rt->device,
                           .queue = at.first, .halted = it->launch->arguments->halted};
    for (int n = it->first_spots ? 0 : FIRST_CHECKED_TILES - 1; n < FIRST_CHECKED_TILES; n++) {
        for (int axis = 0; axis < 3; axis++) {
            const int room = slv_box_length(block, axis) - it->group->tile[axis];
            const int drawn = (int)(slv_draw(&it->tiles_to_check.seed) % (uint64_t)(room + 1));
            tile.cells.lo[axis] = block.lo[axis] + (n < 2 ? n * room : drawn);
            tile.cells.hi[axis] = tile.cells.lo[axis] + it->group->tile[axis];
        }
        slv_run_group_tile(&tile);
    }
    it->first_spots = 0;
}

static void enqueue(slv_node *node, slv_queues at)
{
    slv_group_node *it = (slv_group_node *)node;
    const slv_group_launch *launch = it->launch;
    if (at.checks)
        check_on_device(it, at);
    for (int n = 0; n < launch->pointers.count; n++)
        launch->arguments->pointers[n] = *launch->pointers.items[n];
    at.rt->device->calls->launch(at.rt->device, at.first, launch->module, launch->shape,
                                 launch->arguments);
}

const slv_node_kind slv_group_node_kind = {sizeof(slv_group_node), .is_body = true, .run = run,
                                           .enqueue = enqueue};
