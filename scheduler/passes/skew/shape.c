#include "scheduler/passes/skew/shape.h"

#include "runtime/runtime.h"

#include <string.h>

/* Of a cache, for the planes between a tile's first stage and its last. */
#define CACHE_PART 0.6

/* Of the plain traffic to memory. The saving must make up for shorter loops. */
#define MOST_COST 0.85

/* Of a tile in the last-level cache, against one with the same traffic in a core's own. */
#define COST_IN_SHARED 1.5

/* Work in the margins is lost on kernels that arithmetic limits, and nothing tells which do. */
#define MOST_EXTRA_WORK 0.03

enum {
    SHORTEST_ROW = 256,
    FEWEST_ROWS = 8,
    LAGS_ACROSS_SHARED = 2, /* the rows of a tile in the last level; more would save little */
    MOST_SHARED = 4,        /* times a core's own cache, since other programs use it too */
    USUAL_POINTS = 4096,    /* of one call */
    LAGS_PER_TILE = 8,
    FRONTS_PER_TILE = 16,
    MOST_VISITS = 1 << 19, /* of stages to a rank's tiles; more take too long to plan */
    COST_ACROSS_ROWS = 4   /* of a point in a margin along x, which is too short for vectors */
};

/* The first rank's cells stand for any rank's, unless balancing has left it none. */
static slv_box usual_share(const slv_grid *grid)
{
    const slv_box patches = slv_share_of(grid, grid->rt->ranks, 0);
    return slv_cells_of(grid, slv_box_empty(patches) ? slv_all_patches(grid) : patches);
}

bool slv_may_outgrow_cache(const slv_grid *grid)
{
    const slv_runtime *rt = grid->rt;
    double bytes = 0;
    for (const slv_var *var = grid->vars; var; var = var->next)
        bytes += 2 * (double)slv_bytes_each(var);
    return rt->options.skew.passes ||
           bytes * (double)slv_box_volume(usual_share(grid)) > rt->placement.least.shared;
}

static double part_of_grid(const slv_skewing *skewing, int64_t points)
{
    return fmin(1, (double)points / (double)slv_box_volume(slv_all_points(skewing->grid, 0)));
}

/* For each cell of the grid. */
static double bytes_of(const slv_skewing *skewing, const slv_track *track)
{
    return (double)slv_bytes_each(track->slot->like) * part_of_grid(skewing, track->points);
}

static int span_of(const slv_track *track, int axis)
{
    return track->most_lag[axis] - track->least_lag[axis];
}

static bool fits_in(double cache_bytes, const slv_skewing *skewing, const int size[3])
{
    const int along = skewing->grid->info.dimensions - 1;
    double bytes = 0;
    SLV_FOR_EACH (track, skewing->tracks) {
        double points = size[along] + span_of(track, along);
        for (int axis = 0; axis < along; axis++)
            points *= size[axis] + slv_min(span_of(track, axis), 2);
        bytes += points * bytes_of(skewing, track);
    }
    return bytes <= CACHE_PART * cache_bytes;
}

/* Rows stay whole as long as a tile can have enough of them. False if nothing fits. */
static bool fit_to_own_cache(const slv_skewing *skewing, slv_box share, int size[3])
{
    const double own = skewing->grid->rt->placement.least.own;
    const int along = skewing->grid->info.dimensions - 1;
    const int fewest_rows = slv_max(FEWEST_ROWS, skewing->lag[1]);
    int counts[3] = {1, 1, 1};
    for (;;) {
        for (int axis = 0; axis < 3; axis++)
            size[axis] = axis < along ? (slv_box_length(share, axis) - 1) / counts[axis] + 1 : 1;
        if (fits_in(own, skewing, size))
            break;
        if (size[1] > fewest_rows) {
            counts[1] += 1 + counts[1] / 16;
        } else if (size[0] >= 2 * SHORTEST_ROW) {
            counts[0] += 1 + counts[0] / 16;
            counts[1] = 1;
        } else {
            return false;
        }
    }
    while ((int64_t)size[0] * size[1] * size[2] <= USUAL_POINTS / 2) {
        size[along] *= 2;
        if (!fits_in(own, skewing, size)) {
            size[along] /= 2;
            break;
        }
    }
    return true;
}

/* Planes in the last level still spare the memory, but only long rows stream from it well. */
static bool fit_to_shared_cache(const slv_skewing *skewing, slv_box share, int size[3])
{
    const slv_grid *grid = skewing->grid;
    const slv_least *least = &grid->rt->placement.least;
    const int rows = slv_max(FEWEST_ROWS, LAGS_ACROSS_SHARED * skewing->lag[1]);
    if (grid->info.dimensions == 3)
        size[1] = slv_min(rows, slv_box_length(share, 1));
    const double room = fmin(least->shared / least->most_threads, MOST_SHARED * least->own);
    return size[0] >= SHORTEST_ROW && fits_in(room, skewing, size);
}

/* A plain sweep streams its outputs without reading them first. */
static double plain_traffic(const slv_skewing *skewing)
{
    double bytes = 0;
    SLV_FOR_EACH (stage, skewing->stages) {
        const slv_op *op = stage->op;
        for (int n = 0; !stage->walls && n < op->bindings.count; n++) {
            const slv_binding *binding = &op->bindings.items[n];
            int first = 0;
            while (op->bindings.items[first].slot != binding->slot)
                first++;
            if (binding->var && first == n)
                bytes += (double)slv_bytes_each(binding->var) *
                         part_of_grid(skewing, stage->points) *
                         (op->task && op->task->desc.uses[n].access == SLV_MODIFIES ? 2 : 1);
        }
    }
    return bytes;
}

/* What lies near a tile's side passes through the cache of its neighbour too. */
static double skewed_traffic(const slv_skewing *skewing, const slv_tile_shape *shape, slv_box share)
{
    const int along = skewing->grid->info.dimensions - 1;
    double bytes = 0;
    SLV_FOR_EACH (track, skewing->tracks) {
        double times = track->written ? 2 : 1;
        for (int axis = 0; axis <= along; axis++) {
            const int size = axis == along ? shape->length : shape->size[axis];
            times *=
                size < slv_box_length(share, axis) ? 1 + (double)span_of(track, axis) / size : 1;
        }
        bytes += times * bytes_of(skewing, track);
    }
    return bytes;
}

/* The work in the margins, as a part of that in the block. */
static double extra_work(const slv_skewing *skewing, slv_box share)
{
    const slv_grid_info *info = &skewing->grid->info;
    double own = 0;
    double all = 0;
    SLV_FOR_EACH (stage, skewing->stages) {
        double work = (double)stage->points;
        own += work;
        for (int axis = 0; axis < info->dimensions; axis++) {
            const int length = slv_box_length(share, axis);
            const int sides = info->periodic[axis] || 2 * length < info->cells[axis] ? 2
                              : length < info->cells[axis]                           ? 1
                                                                                     : 0;
            work *=
                1 + (double)(sides * stage->margin[axis] * (axis ? 1 : COST_ACROSS_ROWS)) / length;
        }
        all += work;
    }
    return all / own - 1;
}

/* Roughly, of the arrays that the stages touch. */
static double bytes_on_a_rank(const slv_skewing *skewing)
{
    const slv_box share = usual_share(skewing->grid);
    double bytes = 0;
    SLV_FOR_EACH (track, skewing->tracks)
        bytes += bytes_of(skewing, track) * (double)slv_box_volume(share);
    return bytes;
}

/* Even if it is forced. Margins that wrapped round many times would multiply the work. */
static bool is_too_deep(const slv_skewing *skewing)
{
    const slv_grid_info *info = &skewing->grid->info;
    for (int axis = 0; axis < 3; axis++)
        if (skewing->depth[axis] > SLV_MAX_GHOSTS ||
            (info->periodic[axis] && skewing->depth[axis] > 2 * info->cells[axis]))
            return true;
    return false;
}

static double count_visits(const slv_skewing *skewing, const slv_tile_shape *shape, slv_box share)
{
    const int along = skewing->grid->info.dimensions - 1;
    double visits = skewing->stages.count;
    for (int axis = 0; axis <= along; axis++)
        visits *= ceil((double)slv_box_length(share, axis) /
                       (axis == along ? shape->length : shape->size[axis]));
    return visits;
}

slv_tile_shape slv_choose_shape(const slv_skewing *skewing)
{
    const slv_grid *grid = skewing->grid;
    const slv_skew_options *given = &grid->rt->options.skew;
    const int along = grid->info.dimensions - 1;
    const slv_box share = usual_share(grid);
    slv_tile_shape shape = {0};
    shape.in_own_cache = fit_to_own_cache(skewing, share, shape.size);
    const bool fits = shape.in_own_cache || fit_to_shared_cache(skewing, share, shape.size);
    if (given->tile[0])
        memcpy(shape.size, given->tile, sizeof shape.size);
    const int slab = slv_box_length(share, along) / grid->rt->placement.least.most_threads;
    const int lag = skewing->lag[along];
    shape.length = given->tile[0]
                       ? slv_max(2 * lag, shape.size[along])
                       : slv_max(LAGS_PER_TILE * lag, FRONTS_PER_TILE * shape.size[along]);
    shape.length = slv_clamp(shape.length, 1, slv_max(slab, 1));
    shape.cost = skewed_traffic(skewing, &shape, share) / plain_traffic(skewing) *
                 (shape.in_own_cache ? 1 : COST_IN_SHARED);
    shape.pays = !is_too_deep(skewing) && count_visits(skewing, &shape, share) <= MOST_VISITS &&
                 (given->passes || (fits && slab >= 2 * lag && shape.cost <= MOST_COST &&
                                    bytes_on_a_rank(skewing) > grid->rt->placement.least.shared &&
                                    extra_work(skewing, share) <= MOST_EXTRA_WORK));
    return shape;
}

bool slv_is_better_shape(const slv_tile_shape *shape, const slv_tile_shape *other)
{
    return shape->in_own_cache == other->in_own_cache ? shape->cost < other->cost
                                                      : shape->in_own_cache;
}
