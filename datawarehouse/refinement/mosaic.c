#include "datawarehouse/refinement/mosaic.h"

#include "datawarehouse/store.h"
#include "runtime/geometry/family.h"
#include "runtime/geometry/layout.h"
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A chunk's arrays stay in a core's cache from one task to the next. */
    USUAL_CHUNK_CELLS = 16384,
    FEWEST_CHUNK_CELLS = 2048,
    FEWEST_CHUNKS_PER_WORKER = 4,
    MOST_CHUNKS_PER_WORKER = 96
};

typedef struct making {
    slv_mosaic *mosaic;
    slv_arena *scratch;
    slv_patch_set patches;
    slv_dealt_patches costs;
} making;

static int slab_axis(const slv_mosaic *mosaic)
{
    return mosaic->grid->info.dimensions - 1;
}

static void add_brick(slv_mosaic *mosaic, slv_box patches, int rank)
{
    if (slv_box_empty(patches))
        return;
    slv_add_patches(&mosaic->arena, &mosaic->rows, patches, mosaic->bricks.count);
    SLV_APPEND(&mosaic->arena, mosaic->bricks,
               (slv_brick){patches, slv_cells_of(mosaic->grid, patches), .rank = rank});
}

static void place_bricks(slv_mosaic *mosaic)
{
    SLV_FOR_EACH (brick, mosaic->own) {
        const slv_array shape = slv_shape_around(mosaic->grid, brick->cells, mosaic->ghosts);
        const slv_strides strides = slv_strides_on(mosaic->grid, shape.strides);
        brick->placing = (slv_placing){
            .origin = mosaic->elements + shape.origin, .row = strides.row, .plane = strides.plane};
        mosaic->elements += (int64_t)(shape.bytes / sizeof(double));
        mosaic->elements += (int64_t)slv_padding((uintptr_t)mosaic->elements, SLV_LONGEST_LINE);
    }
}

static void cut_chunks(slv_mosaic *mosaic)
{
    double cells = 0;
    SLV_FOR_EACH (brick, mosaic->own)
        cells += (double)slv_box_volume(brick->cells);
    cells /= mosaic->grid->rt->placement.threads;
    const double wanted =
        fmax(fmax(fmin(cells / FEWEST_CHUNKS_PER_WORKER, USUAL_CHUNK_CELLS), FEWEST_CHUNK_CELLS),
             cells / MOST_CHUNKS_PER_WORKER);
    double in_last = wanted;
    SLV_FOR_EACH (brick, mosaic->own) {
        const double volume = (double)slv_box_volume(brick->cells);
        brick->chunks =
            slv_clamp((int)(volume / wanted), 1, slv_box_length(brick->cells, slab_axis(mosaic)));
        const bool joins = brick->chunks == 1 && in_last < wanted;
        brick->first_chunk = mosaic->chunks - joins;
        mosaic->chunks = brick->first_chunk + brick->chunks;
        in_last = joins ? in_last + volume : volume;
    }
}

static void finish(slv_mosaic *mosaic)
{
    slv_sort_runs(mosaic->rows);
    mosaic->cells = SLV_NEW(&mosaic->arena, slv_box, mosaic->bricks.count);
    for (int n = 0; n < mosaic->bricks.count; n++) {
        slv_brick *brick = &mosaic->bricks.items[n];
        mosaic->cells[n] = brick->cells;
        if (brick->rank == mosaic->grid->rt->rank && mosaic->own.count++ == 0)
            mosaic->own.items = brick;
    }
    place_bricks(mosaic);
    cut_chunks(mosaic);
}

static void make_from_shares(void *context)
{
    slv_mosaic *mosaic = ((making *)context)->mosaic;
    const int ranks = mosaic->grid->rt->ranks;
    for (int rank = 0; rank < ranks; rank++)
        add_brick(mosaic, slv_share_of(mosaic->grid, ranks, rank), rank);
    finish(mosaic);
}

static slv_dealt_patches priced_patches(const making *it)
{
    double mean = it->costs.count ? 0 : 1;
    SLV_FOR_EACH (known, it->costs)
        mean += known->cost / it->costs.count;
    slv_dealt_patches all = {SLV_NEW(it->scratch, slv_dealt_patch, slv_count_patches(it->patches)),
                             0};
    SLV_FOR_EACH (run, it->patches) {
        for (int i = run->lo; i < run->hi; i++) {
            const slv_dealt_patch *known = slv_find_dealt(it->costs, i, run->j, run->k);
            all.items[all.count++] =
                (slv_dealt_patch){{i, run->j, run->k}, .cost = known ? known->cost : mean};
        }
    }
    return all;
}

static void make_from_patches(void *context)
{
    const making *it = context;
    slv_mosaic *mosaic = it->mosaic;
    it->scratch->escape = mosaic->arena.escape;
    SLV_FOR_EACH (run, it->patches)
        SLV_APPEND(&mosaic->arena, mosaic->patches, *run);
    const slv_dealt_patches all = priced_patches(it);
    slv_deal(all, mosaic->grid->rt->ranks);
    for (int n = 0; n < all.count;) {
        const int rank = all.items[n].rank;
        slv_patch_set share = {0};
        for (; n < all.count && all.items[n].rank == rank; n++) {
            const int *at = all.items[n].at;
            slv_add_patches(it->scratch, &share, slv_box_at(at[0], at[1], at[2]), 0);
        }
        slv_tidy_patches(&share);
        const slv_boxes merged = slv_merge_patches(it->scratch, share);
        SLV_FOR_EACH (box, merged)
            add_brick(mosaic, *box, rank);
    }
    finish(mosaic);
}

static slv_mosaic *make(const slv_grid *grid, const int ghosts[3], void (*work)(void *context),
                        making it)
{
    slv_arena scratch = {0};
    it.scratch = &scratch;
    if (!(it.mosaic = slv_calloc(grid->rt, 1, sizeof *it.mosaic)))
        return NULL;
    it.mosaic->grid = grid;
    memcpy(it.mosaic->ghosts, ghosts, sizeof it.mosaic->ghosts);
    const bool made = slv_arena_try(&it.mosaic->arena, work, &it);
    slv_arena_free(&scratch);
    if (made)
        return it.mosaic;
    slv_mosaic_free(it.mosaic);
    slv_fail(grid->rt, SLV_NO_MEMORY, "rank %d has no memory for the patches of level %d",
             grid->rt->rank, grid->depth);
    return NULL;
}

slv_mosaic *slv_mosaic_of_shares(const slv_grid *grid)
{
    return make(grid, grid->store->ghosts, make_from_shares, (making){0});
}

slv_mosaic *slv_mosaic_of_patches(const slv_grid *grid, const int ghosts[3], slv_patch_set patches,
                                  slv_dealt_patches costs)
{
    return make(grid, ghosts, make_from_patches, (making){.patches = patches, .costs = costs});
}

void slv_mosaic_free(slv_mosaic *mosaic)
{
    if (!mosaic || mosaic->borrowers-- > 0)
        return;
    slv_arena_free(&mosaic->arena);
    free(mosaic);
}

static void add_contacts(slv_arena *arena, slv_contacts *found, const slv_mosaic *mosaic,
                         slv_box patches, slv_contact contact)
{
    for (int k = patches.lo[2]; k < patches.hi[2]; k++) {
        for (int j = patches.lo[1]; j < patches.hi[1]; j++) {
            const slv_patch_set met =
                slv_runs_in(mosaic->rows, (slv_patch_run){patches.lo[0], patches.hi[0], j, k, 0});
            SLV_FOR_EACH (run, met) {
                contact.brick = &mosaic->bricks.items[run->holder];
                const slv_box common = slv_box_intersect(contact.brick->patches, patches);
                if (common.lo[1] == j && common.lo[2] == k) /* so that each counts once */
                    SLV_APPEND(arena, *found, contact);
            }
        }
    }
}

slv_contacts slv_bricks_at(slv_arena *arena, const slv_mosaic *mosaic, unsigned stagger,
                           slv_box points)
{
    slv_contacts found = {0};
    if (slv_box_empty(points))
        return found;
    for (int axis = 0; axis < 3; axis++)
        points.lo[axis] -= slv_staggered(stagger, axis);
    const int *period = mosaic->grid->info.cells;
    const slv_box images = slv_images_under(mosaic->grid, points);
    SLV_FOR_BOX (images, x, y, z)
        add_contacts(arena, &found, mosaic, slv_patches_in_image(mosaic->grid, points, x, y, z),
                     (slv_contact){.shift = {-x * period[0], -y * period[1], -z * period[2]}});
    return found;
}

slv_boxes slv_gaps_beside(slv_arena *arena, const slv_mosaic *mosaic, const slv_brick *brick,
                          slv_side side)
{
    slv_boxes gaps = {0};
    const slv_box beside = slv_inside_walls(mosaic->grid, 0, slv_box_beside(brick->cells, side));
    if (mosaic->grid->depth == 0 || slv_box_empty(beside))
        return gaps;
    slv_boxes_add(arena, &gaps, beside);
    const slv_contacts neighbours = slv_bricks_at(arena, mosaic, 0, beside);
    SLV_FOR_EACH (other, neighbours)
        slv_boxes_remove(arena, &gaps, slv_seen_through(other, other->brick->cells));
    return gaps;
}

slv_boxes slv_orphans_of(slv_arena *arena, const slv_mosaic *mosaic, const slv_brick *brick,
                         unsigned stagger)
{
    return stagger
               ? slv_gaps_beside(arena, mosaic, brick, (slv_side)(2 * slv_face_axis(stagger) + 1))
               : (slv_boxes){0};
}

slv_boxes slv_points_of_brick(slv_arena *arena, const slv_mosaic *mosaic, const slv_brick *brick,
                              unsigned stagger)
{
    slv_boxes points = slv_orphans_of(arena, mosaic, brick, stagger);
    SLV_APPEND(arena, points, slv_points_of(mosaic->grid, stagger, brick->cells));
    return points;
}

slv_cover slv_cover_of(slv_arena *arena, const slv_grid *grid, const slv_mosaic *finer,
                       unsigned stagger, slv_box points)
{
    slv_cover cover = {0};
    slv_boxes_add(arena, &cover.bare, points);
    if (!finer)
        return cover;
    const slv_contacts over = slv_bricks_at(
        arena, finer, 0, slv_cells_over(finer->grid, grid, slv_cells_under(grid, points)));
    SLV_FOR_EACH (fine, over) {
        const slv_box cells = slv_cells_over(grid, finer->grid, fine->brick->cells);
        const slv_box covered = slv_box_intersect(points, slv_points_of(grid, stagger, cells));
        if (slv_box_empty(covered))
            continue;
        slv_boxes_remove(arena, &cover.bare, covered);
        SLV_APPEND(arena, cover.covered, covered);
    }
    return cover;
}

slv_box slv_part_in_chunk(const slv_mosaic *mosaic, const slv_brick *brick, int chunk, slv_box box)
{
    if (brick->chunks == 1)
        return box;
    const int axis = slab_axis(mosaic);
    const slv_box slab = slv_box_slice(brick->cells, axis, chunk, brick->chunks);
    if (chunk > 0)
        box.lo[axis] = slv_max(box.lo[axis], slab.lo[axis]);
    if (chunk < brick->chunks - 1)
        box.hi[axis] = slv_min(box.hi[axis], slab.hi[axis]);
    return box;
}

static int chunk_at(const slv_brick *brick, int axis, int index)
{
    const int64_t length = slv_box_length(brick->cells, axis);
    const int64_t layer = slv_clamp(index - brick->cells.lo[axis], 0, (int)length - 1);
    return brick->first_chunk + (int)(((layer + 1) * brick->chunks - 1) / length);
}

slv_box slv_chunks_under(const slv_mosaic *mosaic, const slv_brick *brick, slv_box box)
{
    const int axis = slab_axis(mosaic);
    slv_box chunks = slv_box_at(brick->first_chunk, 0, 0);
    if (brick->chunks > 1) {
        chunks.lo[0] = chunk_at(brick, axis, box.lo[axis]);
        chunks.hi[0] = chunk_at(brick, axis, box.hi[axis] - 1) + 1;
    }
    return chunks;
}
