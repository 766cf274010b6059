#include "scheduler/execute/group_node.h"

#include "runtime/runtime.h"
#include "scheduler/execute/guarded_group.h"
#include "scheduler/execute/injection.h"
#include "scheduler/execute/program.h"
#include "scheduler/execute/tile_call.h"

#include <selvedge/detail/binned.h>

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

/* The node is charged as a whole when it ends. This moves the time of its members to their own
 * accounts, and reads the clock only when the account changes. */
typedef struct stopwatch {
    slv_amounts *whole;
    slv_amounts *running;
    double since;
} stopwatch;

static void switch_to(stopwatch *watch, slv_amounts *next)
{
    if (next == watch->running)
        return;
    const double now = slv_seconds();
    if (watch->running) {
        watch->running->seconds += now - watch->since;
        watch->whole->seconds -= now - watch->since;
    }
    watch->running = next;
    watch->since = now;
}

/* Where a front starts and ends, and the calls that follow it. */
typedef struct course {
    slv_tile_call *calls;
    int first, end;
} course;

/* Operands with kept planes stay where they are in the scratch, until their room is used up. */
static void shift_kept_planes(const slv_group_tile *tile)
{
    const slv_group *group = tile->group;
    const int axis = slv_front_axis(group);
    SLV_FOR_EACH (operand, group->operands) {
        if (!operand->in_scratch || operand->kept == 0)
            continue;
        const slv_view *view = &operand->scratch;
        const int64_t size = (int64_t)slv_type_size(operand->var->type);
        const int64_t plane = size * (axis == 2 ? view->strides.plane : view->strides.row);
        slv_box first = operand->offsets;
        first.lo[axis] = slv_first_plane_of(group, operand);
        char *to = tile->scratch + operand->scratch_offset +
                   size * slv_offset(view, first.lo[0], first.lo[1], first.lo[2]);
        for (int c = 0; c < operand->var->components; c++, to += size * view->strides.component)
            memmove(to, to + group->room * plane, (size_t)(operand->kept * plane));
    }
}

static bool move_front(slv_group_node *it, slv_group_tile tile, course along, int worker)
{
    const slv_group *group = it->group;
    const int axis = slv_front_axis(group);
    const int thickness = group->tile[axis];
    const slv_box slice = {.hi = {group->tile[0], group->tile[1], group->tile[2]}};
    const bool is_timed = group->members.items->account != NULL;
    stopwatch watch = {.whole = is_timed ? &it->body.node.label->account->timelines[worker] : NULL};
    for (int front = along.first; front < along.end; front += thickness) {
        const bool checks = is_due(it, slice);
        const bool follows = !it->skewed && front > along.first;
        const int shifted = follows && (front - along.first) % group->room == 0 ? group->room : 0;
        if (shifted)
            shift_kept_planes(&tile);
        tile.seed = it->tiles_to_check.seed;
        for (slv_tile_call *call = along.calls; call; call = call->next) {
            if (follows)
                slv_follow_scratch(&tile, call, thickness, shifted);
            const int first = slv_max(call->piece.box.lo[axis], front - call->delay);
            const int end = slv_min(call->piece.box.hi[axis], front - call->delay + thickness);
            if (first >= end)
                continue;
            if (is_timed)
                switch_to(&watch, &call->member->account->timelines[worker]);
            tile.checks = checks && !(it->first_spots && call->member->pass > 0);
            if (!slv_make_slice(&tile, call, axis, first, end))
                return false;
        }
    }
    switch_to(&watch, NULL);
    return true;
}

static bool run_skewed_tile(slv_group_node *it, slv_group_tile tile, int worker)
{
    course along = {NULL, it->skewed->first_front, it->skewed->end_front};
    slv_tile_calls list = {&along.calls, .room = tile.scratch};
    tile.list = &list;
    tile.block = it->parts.items->block;
    tile.cells = tile.block->cells;
    tile.partials = it->partials;
    SLV_FOR_EACH (visit, it->skewed->visits) {
        const slv_member *member = visit->member;
        list.delay = visit->delay;
        if (it->skewed->passes && member->pass >= *it->skewed->passes)
            break;
        slv_run_member(&tile, member, visit->box);
        if (member->account) {
            member->account->timelines[worker].calls++;
            member->account->timelines[worker].bytes += visit->bytes_used;
        }
    }
    return move_front(it, tile, along, worker);
}

static bool run_fused_tile(slv_group_node *it, slv_group_tile tile, int worker, slv_turns *turns)
{
    const slv_group *group = it->group;
    if (!group->has_front) {
        tile.checks = !(turns && turns->is_twin) && is_due(it, tile.cells);
        tile.seed = it->tiles_to_check.seed;
        return turns ? slv_run_guarded_tile(tile, turns) : slv_run_group_tile(&tile);
    }
    const int axis = slv_front_axis(group);
    course along = {NULL, tile.cells.lo[axis] - group->run_up, tile.cells.hi[axis] + 1};
    slv_tile_calls list = {&along.calls, .room = tile.scratch + group->scratch_bytes};
    tile.list = &list;
    slv_run_group_tile(&tile);
    assert(list.room <= tile.scratch + group->scratch_bytes + group->list_bytes);
    return move_front(it, tile, along, worker);
}

static bool run_fused_tiles(slv_group_node *it, slv_group_tile tile, int worker, slv_turns *turns)
{
    SLV_FOR_EACH (part, it->parts) {
        const slv_box all = slv_tiles_in(it->group, part->cells);
        tile.block = part->block;
        tile.partials = part->counts ? it->partials : NULL;
        SLV_FOR_BOX (all, x, y, z) {
            tile.cells = tile_at(it->group, part->cells, all, (int[3]){x, y, z});
            if (!run_fused_tile(it, tile, worker, turns))
                return false;
        }
    }
    return !(turns && turns->is_twin);
}

static void clear_partials(const slv_group_node *it)
{
    for (int n = 0; n < it->group->reductions.count; n++) {
        const slv_scalar *scalar = it->group->reductions.items[n].scalar;
        if (scalar->binned)
            *(slv_binned *)it->partials[n] = (slv_binned){0};
        else
            *it->partials[n] = slv_identity(scalar->reduction);
    }
}

static void run_on_host(slv_body *body, slv_job job, slv_turns *turns)
{
    slv_group_node *it = (slv_group_node *)body;
    const slv_group *group = it->group;
    if (it->halted && *it->halted)
        return;
    clear_partials(it);
    const slv_group_tile tile = {group, .scratch = slv_scratch_of(job.plan->program, job.worker),
                                 .streaming = group->may_stream && job.plan->streaming.on,
                                 .first_spots = it->first_spots};
    if (it->skewed ? run_skewed_tile(it, tile, job.worker)
                   : run_fused_tiles(it, tile, job.worker, turns))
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
