#include "scheduler/emit/scratch.h"

#include "scheduler/execute/guarded_group.h"

/* Of a core's own cache, for the values that are live in a tile. */
#define CACHE_PART 0.75

enum {
    CHECKED_CELLS = 4, /* along each axis of a tile that the GPU checks */

    FEWEST_POINTS = 1024, /* fewer are not worth a call */
    SHORTEST_ROW = 128,
    CELLS_PER_MARGIN = 8,

    /* Between operands, so that their points do not fight over cache sets. */
    GAP_BYTES = 5 * SLV_ALIGNMENT
};

typedef struct place {
    size_t offset, bytes;
    int last_member;
} place;

/* The first that is free and large enough, or a new one. */
static size_t assign_places(slv_compiler *c, slv_group *group)
{
    SLV_LIST(place) places = {0};
    size_t end = SLV_TILE_TERM_BYTES;
    const slv_box tile = {.hi = {group->tile[0], group->tile[1], group->tile[2]}};
    SLV_FOR_EACH (operand, group->operands) {
        if (!operand->in_scratch)
            continue;
        const slv_box box = slv_box_plus(
            slv_points_around(slv_stagger_of(group->grid, SLV_NODE), tile), operand->offsets);
        const slv_array shape =
            slv_array_padded(operand->var->type, operand->var->components, box, 0, SLV_LANES);
        int n = 0;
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

/* Halves the axis that adds the least work, until the tile fits or no axis is worth halving. */
static void fit_to_cache(slv_compiler *c, slv_group *group)
{
    const double points = fmax(
        CACHE_PART * (double)c->rt->placement.cache_bytes / live_bytes(c, group), FEWEST_POINTS);
    int *size = group->tile;
    while ((double)size[0] * size[1] * size[2] > points) {
        int best = -1;
        double best_room = 2;
        for (int axis = 0; axis < 3; axis++) {
            const int margin = slv_box_length(group->offsets, axis) - 1;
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
    if (space == SLV_HOST && !given[0])
        fit_to_cache(c, group);
    group->scratch_bytes = assign_places(c, group);
    return group->scratch_bytes +
           (group->is_protected && space == SLV_HOST ? slv_guarded_tile_bytes(group) : 0);
}
