#include "scheduler/emit/scratch.h"

#include "scheduler/emit/fronts.h"
#include "scheduler/execute/guarded_group.h"

/* Of a core's own cache, for the values that are live in a tile. */
#define CACHE_PART 0.75

enum {
    CHECKED_CELLS = 4, /* along each axis of a tile that the GPU checks */

    FEWEST_POINTS = 1024, /* fewer are not worth a call */
    ENOUGH_POINTS = 4096, /* calls and margins cost more below this than the last cache does */
    SHORTEST_ROW = 128,
    CELLS_PER_MARGIN = 8,

    /* Between operands, so that their points do not fight over cache sets. */
    GAP_BYTES = 5 * SLV_ALIGNMENT
};

typedef struct place {
    size_t offset, bytes;
    int last_member;
} place;

static slv_array shape_in_scratch(const slv_group *group, const slv_operand *operand)
{
    const slv_box tile = {.hi = {group->tile[0], group->tile[1], group->tile[2]}};
    slv_box box = slv_box_plus(slv_points_around(slv_stagger_of(group->grid, SLV_NODE), tile),
                               operand->offsets);
    const int axis = slv_front_axis(group);
    if (group->has_front) {
        box.lo[axis] = slv_first_plane_of(group, operand);
        box.hi[axis] = box.lo[axis] + (operand->kept ? operand->kept + group->room : tile.hi[axis]);
    }
    return slv_array_padded(operand->var->type, operand->var->components, box, 0, SLV_LANES);
}

/* Each gets the first that is free and large enough, or a new one. Kept planes are never free.
 * Returns the end of the last. */
static size_t assign_places(slv_compiler *c, slv_group *group, bool kept, size_t end)
{
    SLV_LIST(place) places = {0};
    SLV_FOR_EACH (operand, group->operands) {
        if (!operand->in_scratch || (operand->kept > 0) != kept)
            continue;
        const slv_array shape = shape_in_scratch(group, operand);
        int n = kept ? places.count : 0;
        while (n < places.count && (places.items[n].last_member >= operand->first_member ||
                                    places.items[n].bytes < shape.bytes))
            n++;
        if (n == places.count) {
            SLV_APPEND(&c->scratch, places, (place){end, .bytes = shape.bytes});
            end += shape.bytes + slv_padding(shape.bytes, SLV_ALIGNMENT) + GAP_BYTES;
        }
        places.items[n].last_member = operand->last_member;
        operand->scratch_offset = places.items[n].offset;
        operand->scratch = (slv_view){.origin = shape.origin,
                                      .strides = slv_strides_on(group->grid, shape.strides)};
    }
    return end;
}

static void find_reaches(slv_group *group)
{
    SLV_FOR_EACH (member, group->members) {
        for (int n = 0; n < member->task->use_count; n++) {
            const slv_use *use = &member->task->desc.uses[n];
            if (!use->var || slv_use_writes(use))
                continue;
            const slv_reach far = slv_stencil_of_read(member->task, use).far;
            slv_operand *it = &group->operands.items[member->subjects[n]];
            for (int axis = 0; axis < 2; axis++)
                it->reach[axis] =
                    slv_max(it->reach[axis], slv_max(far.below[axis], far.above[axis]));
        }
    }
}

/* The most for each point, while one member runs. */
static double live_bytes(slv_compiler *c, const slv_group *group)
{
    double *change = SLV_NEW(&c->scratch, double, group->members.count + 1);
    SLV_FOR_EACH (operand, group->operands) {
        change[operand->first_member] += (double)slv_bytes_each(operand->var);
        change[operand->last_member + 1] -= (double)slv_bytes_each(operand->var);
    }
    double most = 0;
    double live = 0;
    for (int n = 0; n < group->members.count; n++)
        most = fmax(most, live += change[n]);
    return most;
}

/* That a member should take at a time. Kept planes about double what is live. */
static double points_for_caches(slv_compiler *c, const slv_group *group)
{
    const slv_placement *placement = &c->rt->placement;
    const double live = live_bytes(c, group);
    const double in_own = CACHE_PART * (double)placement->cache_bytes / live;
    const double in_last = placement->least.shared / placement->threads / (2 * live);
    return fmax(in_own, fmin(fmax(in_last, FEWEST_POINTS), ENOUGH_POINTS));
}

/* Halves the axis that adds the least work, until the tile fits or no axis is worth halving. */
static void fit_to_cache(slv_compiler *c, slv_group *group)
{
    const double points = points_for_caches(c, group);
    int *size = group->tile;
    while ((double)size[0] * size[1] * size[2] > points) {
        int best = -1;
        double best_room = 2;
        for (int axis = 0; axis < 3; axis++) {
            const int margin = group->has_front && axis == slv_front_axis(group)
                                   ? 0
                                   : slv_box_length(group->offsets, axis) - 1;
            const double least = slv_max(CELLS_PER_MARGIN * margin, axis ? 1 : SHORTEST_ROW);
            if (size[axis] / least >= best_room) {
                best = axis;
                best_room = size[axis] / least;
            }
        }
        if (best < 0)
            return;
        size[best] = (size[best] + 1) / 2;
        size[best] += best ? 0 : (int)slv_padding((uintptr_t)size[0], (size_t)2 * SLV_LANES);
    }
}

/* A protected tile is held whole until it has been verified, so it has no front. */
static void shape_host_tiles(slv_compiler *c, slv_group *group, slv_box cells)
{
    const slv_grid *grid = group->grid;
    const int along = slv_front_axis(group);
    group->has_front = !group->is_protected && along > 0;
    if (!c->rt->options.skew.tile[0])
        fit_to_cache(c, group);
    group->has_front = group->has_front && group->tile[along] < slv_box_length(cells, along);
    if (group->has_front)
        slv_plan_front(c, group);
    /* No read reaches as far as SLV_LANES, so one copy fills each side. */
    for (int axis = 0; axis < along; axis++)
        group->spans[axis] = !grid->hierarchy && grid->info.periodic[axis] &&
                             group->tile[axis] == grid->info.cells[axis] &&
                             group->tile[axis] >= SLV_LANES;
    find_reaches(group);

    /* Bypassing the cache can pay only for results that would not stay in the workers' own. */
    double stored = 0;
    SLV_FOR_EACH (operand, group->operands)
        stored += operand->stored && !operand->in_scratch ? (double)operand->storage->bytes : 0;
    group->may_stream = stored > (double)c->rt->placement.cache_bytes * c->rt->placement.threads;
}

size_t slv_lay_out_scratch(slv_compiler *c, slv_group *group, slv_box cells, slv_space space)
{
    const int *given = c->rt->options.skew.tile;
    SLV_FOR_EACH (operand, group->operands)
        operand->in_scratch =
            space == SLV_GPU ||
            (operand->last_writer >= 0 &&
             (!operand->stored || group->is_protected || slv_box_volume(operand->offsets) > 1));
    for (int axis = 0; axis < 3; axis++)
        group->tile[axis] = slv_min(slv_box_length(cells, axis), space == SLV_GPU ? CHECKED_CELLS
                                                                 : given[0]       ? given[axis]
                                                                                  : INT_MAX);
    if (space == SLV_HOST)
        shape_host_tiles(c, group, cells);
    group->first_kept = assign_places(c, group, false, SLV_TILE_TERM_BYTES);
    group->scratch_bytes = assign_places(c, group, true, group->first_kept);
    group->list_bytes = group->has_front ? slv_scratch_for(slv_bytes_of_list(group)) : 0;
    return group->scratch_bytes + group->list_bytes +
           (group->is_protected && space == SLV_HOST ? slv_guarded_tile_bytes(group) : 0);
}
