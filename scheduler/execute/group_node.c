#include "scheduler/execute/group_node.h"

#include "scheduler/execute/guarded_group.h"
#include "scheduler/execute/injection.h"
#include "scheduler/execute/program.h"

/* Of the GPU's first pass, two of which are at the level's ends. A later check has one. */
enum {
    FIRST_CHECKED_TILES = 4
};

static bool is_due(slv_group_node *it, slv_box cells)
{
    slv_countdown *countdown = &it->tiles_to_check;
    if (--countdown->left > 0 && !it->first_spots)
        return false;
    const double mean = slv_calls_between_checks_of((double)slv_box_volume(cells), SLV_HOST);
    return slv_countdown_restart(countdown, mean) || it->first_spots;
}

/* Rows are cut where their vectors end. */
static slv_box tile_at(const slv_group *group, slv_box whole, slv_box all, const int at[3])
{
    slv_box cells = slv_box_slice(slv_box_slice(whole, 1, at[1], all.hi[1]), 2, at[2], all.hi[2]);
    cells.lo[0] += at[0] * group->tile[0];
    cells.hi[0] = slv_min(cells.hi[0], cells.lo[0] + group->tile[0]);
    return cells;
}

static bool run_tiles(slv_group_node *it, slv_group_tile tile, slv_turns *turns)
{
    const bool is_twin = turns && turns->is_twin;
    SLV_FOR_EACH (part, it->parts) {
        const slv_box all = slv_tiles_in(it->group, part->cells);
        tile.block = part->block;
        tile.partials = part->counts ? it->partials : NULL;
        SLV_FOR_BOX (all, x, y, z) {
            tile.cells = tile_at(it->group, part->cells, all, (int[3]){x, y, z});
            tile.checks = !is_twin && is_due(it, tile.cells);
            tile.seed = it->tiles_to_check.seed;
            if (!(turns ? slv_run_guarded_tile(tile, turns) : slv_run_group_tile(&tile)))
                return false;
        }
    }
    return !is_twin;
}

static void run_on_host(slv_body *body, slv_job job, slv_turns *turns)
{
    slv_group_node *it = (slv_group_node *)body;
    const slv_group *group = it->group;
    if (it->halted && *it->halted)
        return;
    for (int n = 0; n < group->reductions.count; n++)
        *it->partials[n] = slv_identity(group->reductions.items[n].scalar->reduction);
    const slv_group_tile tile = {group, .scratch = slv_scratch_of(job.plan->program, job.worker),
                                 .first_spots = it->first_spots};
    if (run_tiles(it, tile, turns))
        it->first_spots = 0;
    if (turns)
        slv_turns_end(turns);
}

static void run(slv_node *node, slv_job job)
{
    slv_run_body((slv_body *)node, job, run_on_host);
}

static void check_on_device(slv_group_node *it, slv_queues at)
{
    uint64_t *seed = &it->tiles_to_check.seed;
    const uint64_t count = (uint64_t)it->parts.count;
    slv_group_tile tile = {it->group,         .scratch = it->launch->scratch,
                           .checks = true,    .device = at.rt->device,
                           .queue = at.first, .halted = it->launch->arguments->halted};
    for (int n = it->first_spots ? 0 : FIRST_CHECKED_TILES - 1; n < FIRST_CHECKED_TILES; n++) {
        const slv_group_part *part =
            &it->parts.items[n < 2 ? (uint64_t)n * (count - 1) : slv_draw(seed) % count];
        tile.block = part->block;
        for (int axis = 0; axis < 3; axis++) {
            const int size = slv_min(it->group->tile[axis], slv_box_length(part->cells, axis));
            const int room = slv_box_length(part->cells, axis) - size;
            const int drawn = (int)(slv_draw(seed) % (uint64_t)(room + 1));
            tile.cells.lo[axis] = part->cells.lo[axis] + (n < 2 ? n * room : drawn);
            tile.cells.hi[axis] = tile.cells.lo[axis] + size;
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
    if (it->body.guarded)
        launch->arguments->guard = it->body.guarded->guard;
    at.rt->device->calls->launch(at.rt->device, at.first, launch->module, launch->shape,
                                 launch->arguments);
    if (it->body.guarded)
        slv_spend_faults(it->body.guarded);
}

const slv_node_kind slv_group_node_kind = {sizeof(slv_group_node), .is_body = true, .run = run,
                                           .enqueue = enqueue};
