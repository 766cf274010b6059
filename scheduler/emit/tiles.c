#include "scheduler/emit/tiles.h"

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

/* The GPU numbers a listed piece's points in 32 bits. */
#define MOST_LISTED_POINTS (INT64_C(1) << 30)

/* The patches that start in these cells. */
static slv_box patches_starting_in(const slv_grid *grid, slv_box part, slv_box cells)
{
    const slv_box covered = slv_cells_of(grid, slv_patches_under(grid, cells));
    slv_box patches = slv_patches_under(grid, cells);
    for (int axis = 0; axis < 3; axis++)
        patches.lo[axis] += covered.lo[axis] < cells.lo[axis] && part.lo[axis] < cells.lo[axis];
    return slv_box_empty(patches) ? patches : slv_box_intersect(part, slv_cells_of(grid, patches));
}

slv_tiles slv_tiles_by_chunk(slv_emitter *e, slv_parts parts, slv_space space, bool whole_patches)
{
    slv_tiles tiles = {0};
    if (parts.count == 0)
        return tiles;
    const slv_layout *layout = parts.items->block->layout;
    const slv_chunks *chunks = slv_chunks_of(e, layout);
    int64_t points = 0;
    bool any_empty = false;
    SLV_FOR_EACH (part, parts) {
        points += slv_box_volume(part->box);
        any_empty = any_empty || slv_box_empty(part->box);
    }
    const bool as_one = space == SLV_GPU || points < SLV_FEWEST_SHARED_POINTS;
    const bool cuts = !as_one || points > MOST_LISTED_POINTS;
    const slv_part *first = parts.items;
    const int first_chunk = slv_chunks_under(chunks, first->block, first->box).lo[0];
    if (!cuts && !whole_patches && !any_empty) { /* a level's parts are too many to copy idly */
        SLV_APPEND(e->scratch, tiles,
                   (slv_work){parts, slv_home_of_chunk(chunks, first_chunk), first_chunk});
        return tiles;
    }
    slv_parts *lists = SLV_NEW(e->scratch, slv_parts, as_one ? 1 : chunks->count);
    SLV_FOR_EACH (whole, parts) {
        const slv_box span =
            cuts ? slv_chunks_under(chunks, whole->block, whole->box) : slv_span(0, 1);
        for (int chunk = span.lo[0]; chunk < span.hi[0]; chunk++) {
            slv_part part = *whole;
            if (cuts)
                part.box = slv_part_in_chunk(chunks, part.block, chunk, part.box);
            if (whole_patches)
                part.box = patches_starting_in(layout->grid, whole->box, part.box);
            if (!slv_box_empty(part.box))
                SLV_APPEND(e->scratch, lists[as_one ? 0 : chunk], part);
        }
    }
    for (int n = 0; n < (as_one ? 1 : chunks->count); n++) {
        const int chunk = as_one ? first_chunk : n;
        if (lists[n].count > 0)
            SLV_APPEND(e->scratch, tiles,
                       (slv_work){lists[n], slv_home_of_chunk(chunks, chunk), chunk});
    }
    return tiles;
}

/* A task on one block. It is cut in units of cells, or of patches if it takes them one by one. */
typedef struct cutter {
    slv_emitter *e;
    const slv_op *op;
    const slv_block *block;
    const slv_chunks *chunks;
    slv_box region;
    bool by_patch;
    slv_tiles tiles;
} cutter;

static slv_box cells_in(const cutter *it, slv_box units)
{
    return it->by_patch ? slv_cells_of(it->op->grid, units) : units;
}

static void add_tile(cutter *it, slv_boxes units)
{
    slv_work tile = {{SLV_NEW(it->e->scratch, slv_part, units.count), 0},
                     .home = slv_home_of_box(it->chunks, it->block, cells_in(it, units.items[0]))};
    SLV_FOR_EACH (box, units) {
        const slv_box points =
            slv_points_of(it->op->grid, it->op->task->stagger, cells_in(it, *box));
        tile.parts.items[tile.parts.count++] =
            (slv_part){it->block, .box = slv_box_intersect(points, it->region)};
    }
    SLV_APPEND(it->e->scratch, it->tiles, tile);
}

static int tiles_wanted(const slv_runtime *rt, int64_t points, int64_t most)
{
    const int workers = rt->placement.threads;
    if (workers == 1 && rt->ranks == 1 && !rt->device)
        return 1;
    const double usual = fmax((double)points / USUAL_POINTS, FEWEST_PER_WORKER * workers);
    return (int)fmax(1, fmin(fmin(usual, MOST_PER_WORKER * workers), (double)most));
}

/* Tiles follow each other along z, so that one finds in the cache what the last one read. */
static void cut(cutter *it, slv_box box, int wanted, int strips, int shortest_row)
{
    const int workers = it->e->rt->placement.threads;
    const int most[3] = {slv_max(1, slv_box_length(box, 0) / shortest_row), slv_box_length(box, 1),
                         slv_box_length(box, 2)};
    int counts[3] = {1, strips, 1};
    const int first = it->chunks->slabs[it->block->index].axis;
    const int along_first = slv_divide_up(wanted, strips) * counts[first];
    counts[first] =
        slv_min(wanted < workers ? along_first : slv_divide_up(along_first, workers) * workers,
                most[first]);
    for (int axis = 2; axis >= 0; axis--) {
        const int missing = slv_divide_up(wanted, (int64_t)counts[0] * counts[1] * counts[2]);
        counts[axis] = slv_min(counts[axis] * missing, most[axis]);
    }
    for (int x = 0; x < counts[0]; x++) {
        for (int y = 0; y < counts[1]; y++) {
            const slv_box strip =
                slv_box_slice(slv_box_slice(box, 0, x, counts[0]), 1, y, counts[1]);
            for (int z = 0; z < counts[2]; z++) {
                slv_box units = slv_box_slice(strip, 2, z, counts[2]);
                add_tile(it, (slv_boxes){&units, 1});
            }
        }
    }
}

static double live_bytes_per_point(const slv_op *op)
{
    double bytes = 0;
    SLV_FOR_EACH (binding, op->bindings) {
        int planes = 1;
        SLV_FOR_EACH (stencil, binding->stencils)
            planes = slv_max(planes, 1 + stencil->far.below[2] + stencil->far.above[2]);
        if (binding->var)
            bytes += planes * (double)slv_bytes_each(binding->var);
    }
    return bytes;
}

/* A stencil reads each plane several times, so strips keep the live planes in half the cache. */
static void cut_cells(cutter *it, slv_box cells)
{
    const slv_runtime *rt = it->e->rt;
    const double row_bytes = live_bytes_per_point(it->op) * slv_box_length(cells, 0);
    const double rows =
        fmax(0.5 * (double)rt->placement.cache_bytes / row_bytes, FEWEST_STRIP_ROWS);
    const int strips = slv_box_length(cells, 2) > 1
                           ? (int)fmin(ceil(slv_box_length(cells, 1) / rows), MOST_STRIPS)
                           : 1;
    const int64_t points = slv_box_volume(cells);
    cut(it, cells, tiles_wanted(rt, points, points / FEWEST_POINTS), strips, SHORTEST_ROW);
}

static void cut_patches(cutter *it, slv_box patches)
{
    const slv_block *block = it->block;
    const int64_t points =
        (int64_t)((double)slv_box_volume(block->cells) / (double)slv_box_volume(block->patches)) *
        slv_box_volume(patches);
    cut(it, patches, tiles_wanted(it->e->rt, points, slv_box_volume(patches)), 1, 1);
}

static slv_box patches_inside(const slv_grid *grid, slv_box cells)
{
    slv_box patches = slv_patches_under(grid, cells);
    const slv_box covered = slv_cells_of(grid, patches);
    for (int axis = 0; axis < 3 && !slv_box_empty(cells); axis++) {
        patches.lo[axis] += covered.lo[axis] < cells.lo[axis];
        patches.hi[axis] -= covered.hi[axis] > cells.hi[axis];
    }
    return patches;
}

slv_tiles slv_tiles_of_block(slv_emitter *e, const slv_op *op, const slv_block *block, slv_box core,
                             bool inside)
{
    const slv_task *task = op->task;
    cutter it = {e,
                 op,
                 block,
                 slv_chunks_of(e, block->layout),
                 slv_region_points(op->grid, task->stagger, task->desc.region),
                 .by_patch = !task->desc.kernel && !task->desc.any_box};
    slv_box all = slv_box_intersect(slv_cells_under(op->grid, it.region), block->cells);
    core = slv_box_intersect(core, block->cells);
    if (it.by_patch) {
        all = slv_patches_under(op->grid, all);
        core = patches_inside(op->grid, core);
    }
    slv_boxes units = slv_one_box(e->scratch, inside ? slv_box_intersect(all, core) : all);
    if (!inside)
        slv_boxes_remove(e->scratch, &units, core);
    if (slv_space_of(op->where, block) == SLV_GPU && units.count > 0)
        add_tile(&it, units);
    else
        SLV_FOR_EACH (box, units)
            (it.by_patch ? cut_patches : cut_cells)(&it, *box);
    return it.tiles;
}
