#include "scheduler/compile/tiles.h"

#include "runtime/runtime.h"

#include <limits.h>

enum {
    /* Several tiles per worker leave something to steal, and let the main thread attend to MPI. */
    FEWEST_PER_WORKER = 4,
    MOST_PER_WORKER = 16,
    USUAL_POINTS = 32768,
    FEWEST_POINTS = 2048, /* a smaller tile is not worth its scheduling */
    MOST_STRIPS = 16,
    FEWEST_STRIP_ROWS = 8,
    SHORTEST_ROW = 128,
};

static int home_axis(const slv_compiler *c, const slv_block *block)
{
    int longest = 2;
    for (int axis = 2; axis >= 0; axis--) {
        if (slv_box_length(block->cells, axis) >= 2 * c->rt->placement.threads)
            return axis;
        if (slv_box_length(block->cells, axis) > slv_box_length(block->cells, longest))
            longest = axis;
    }
    return longest;
}

slv_box slv_slab_of(const slv_compiler *c, const slv_block *block, int worker)
{
    const int axis = home_axis(c, block);
    const int workers = c->rt->placement.threads;
    const slv_box slice = slv_box_slice(block->cells, axis, worker, workers);
    slv_box slab = SLV_ALL_INDICES;
    slab.lo[axis] = worker == 0 ? INT_MIN : slice.lo[axis];
    slab.hi[axis] = worker == workers - 1 ? INT_MAX : slice.hi[axis];
    return slab;
}

int slv_home_of(const slv_compiler *c, const slv_block *block, slv_box cells)
{
    const int axis = home_axis(c, block);
    const int workers = c->rt->placement.threads;
    const double middle = 0.5 * cells.lo[axis] + 0.5 * cells.hi[axis] - block->cells.lo[axis];
    return slv_clamp((int)(middle * workers / slv_box_length(block->cells, axis)), 0, workers - 1);
}

static int divide_up(int count, int size)
{
    return (count + size - 1) / size;
}

static int tiles_wanted(const slv_compiler *c, int64_t points, int64_t most)
{
    const int workers = c->rt->placement.threads;
    if (workers == 1 && c->rt->ranks == 1 && !c->rt->device)
        return 1;
    const double usual = fmax((double)points / USUAL_POINTS, FEWEST_PER_WORKER * workers);
    return (int)fmax(1, fmin(fmin(usual, MOST_PER_WORKER * workers), (double)most));
}

/* Tiles follow each other along z, so that one finds in the cache what the last one read. */
static slv_boxes cut(slv_compiler *c, const slv_block *block, slv_box box, int wanted, int strips,
                     int shortest_row)
{
    const int workers = c->rt->placement.threads;
    const int most[3] = {slv_max(1, slv_box_length(box, 0) / shortest_row), slv_box_length(box, 1),
                         slv_box_length(box, 2)};
    int counts[3] = {1, strips, 1};
    const int first = home_axis(c, block);
    const int along_first = divide_up(wanted, strips) * counts[first];
    counts[first] = slv_min(
        wanted < workers ? along_first : divide_up(along_first, workers) * workers, most[first]);
    for (int axis = 2; axis >= 0; axis--) {
        const int missing = divide_up(wanted, counts[0] * counts[1] * counts[2]);
        counts[axis] = slv_min(counts[axis] * missing, most[axis]);
    }
    slv_boxes tiles = {0};
    for (int x = 0; x < counts[0]; x++)
        for (int y = 0; y < counts[1]; y++)
            for (int z = 0; z < counts[2]; z++)
                SLV_APPEND(c->arena, tiles,
                           slv_box_slice(
                               slv_box_slice(slv_box_slice(box, 0, x, counts[0]), 1, y, counts[1]),
                               2, z, counts[2]));
    return tiles;
}

slv_boxes slv_tile_cells(slv_compiler *c, const slv_block *block, slv_box cells, size_t live_bytes)
{
    /* A stencil reads each plane several times, so strips keep the live planes in half the cache.
     */
    const double row_bytes = (double)live_bytes * slv_box_length(cells, 0);
    const double rows =
        fmax(0.5 * (double)c->rt->placement.cache_bytes / row_bytes, FEWEST_STRIP_ROWS);
    const int strips = slv_box_length(cells, 2) > 1
                           ? (int)fmin(ceil(slv_box_length(cells, 1) / rows), MOST_STRIPS)
                           : 1;
    const int64_t points = slv_box_volume(cells);
    return cut(c, block, cells, tiles_wanted(c, points, points / FEWEST_POINTS), strips,
               SHORTEST_ROW);
}

slv_boxes slv_tile_patches(slv_compiler *c, const slv_block *block, slv_box patches)
{
    const int64_t points =
        (int64_t)((double)slv_box_volume(block->cells) / (double)slv_box_volume(block->patches)) *
        slv_box_volume(patches);
    return cut(c, block, patches, tiles_wanted(c, points, slv_box_volume(patches)), 1, 1);
}
