#include "refinement/random_flags.h"

#include "runtime/base/box.h"
#include "support/random.h"

#include <stdlib.h>

static bool is_flagged(const random_flags *flags, const int cells[3], double time, int i, int j,
                       int k)
{
    const int64_t count = (int64_t)cells[0] * cells[1] * cells[2];
    const int64_t number = i + cells[0] * (j + (int64_t)cells[1] * k);
    dice d = {flags->seed * 7919 + (uint64_t)(time * 1e9) * 104729 +
              (uint64_t)(number * 31 + count)};
    return roll(&d, 1, (int)count) <= flags->per_level;
}

static slv_status set_flags(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[0], i, j, k) = is_flagged(
            patch->user, patch->geometry->cells, SLV_VALUE(double, patch->views[1]), i, j, k);
    return SLV_OK;
}

random_flags *adapt_at_random(slv_runtime *rt, slv_grid *grid, slv_adapt_desc desc, uint64_t seed,
                              int per_level)
{
    random_flags *flags = slv_allocate(rt, sizeof *flags);
    assert_non_null(flags);
    desc.flags = VARIABLE(grid, "flags", .type = SLV_INT);
    desc.flagging = slv_graph_create(rt, "flagging");
    *flags = (random_flags){seed, per_level, grid, desc};
    ADD(desc.flagging, .function = set_flags, .user = flags, .repeatable = true,
        .uses = {slv_computes(desc.flags), slv_reads_scalar(slv_time(rt))});
    slv_grid_adapt(grid, &desc);
    assert_fine(rt);
    return flags;
}

/* Which cells a level has. */
typedef struct map {
    slv_grid_info grid;
    bool *has;
} map;

/* NULL beyond a wall. */
static bool *cell_in(const map *it, int i, int j, int k)
{
    int index[3] = {i, j, k};
    for (int axis = 0; axis < 3; axis++) {
        const int cells = it->grid.cells[axis];
        if (it->grid.periodic[axis])
            index[axis] = (index[axis] % cells + cells) % cells;
        if (index[axis] < 0 || index[axis] >= cells)
            return NULL;
    }
    return &it->has[index[0] +
                    it->grid.cells[0] * (index[1] + (size_t)it->grid.cells[1] * index[2])];
}

static map map_of(const slv_grid *grid, int level)
{
    const slv_level_info info = slv_grid_describe_level(grid, level);
    const map made = {info.grid, calloc((size_t)info.grid.cell_count, sizeof(bool))};
    assert_non_null(made.has);
    int64_t cells = 0;
    for (int n = 0; n < info.block_count; n++) {
        SLV_FOR_BOX (info.blocks[n], i, j, k) {
            assert_false(*cell_in(&made, i, j, k));
            cells += *cell_in(&made, i, j, k) = true;
        }
    }
    assert_int_equal(cells, info.cell_count);
    return made;
}

static void assert_has(const map *it, slv_box cells, const char *why)
{
    SLV_FOR_BOX (cells, i, j, k)
        if (cell_in(it, i, j, k) && !*cell_in(it, i, j, k))
            fail_msg("seed %d: a level lacks cell (%d, %d, %d), %s", (int)here.seed, i, j, k, why);
}

/* The cells of `to` under those within reach of a cell of `from`. */
static slv_box around(const map *to, const map *from, slv_box box, const int reach[3])
{
    for (int axis = 0; axis < to->grid.dimensions; axis++) {
        const int scale = to->grid.cells[axis] / from->grid.cells[axis];
        box.lo[axis] = (box.lo[axis] - reach[axis]) * scale;
        box.hi[axis] = (box.hi[axis] + reach[axis]) * scale;
    }
    return box;
}

static void check_regions(const random_flags *flags, const map *it, int level)
{
    for (int n = 0; n < flags->desc.region_count; n++) {
        const slv_refined_region *region = &flags->desc.regions[n];
        slv_box cells = slv_box_at(0, 0, 0);
        for (int axis = 0; axis < it->grid.dimensions; axis++) {
            cells.lo[axis] = (int)(region->lower[axis] * it->grid.cells[axis] + 0.01);
            cells.hi[axis] = (int)fmin(ceil(region->upper[axis] * it->grid.cells[axis] - 0.01),
                                       it->grid.cells[axis]);
        }
        if (region->level == level)
            assert_has(it, cells, "of a fixed region");
    }
}

void regrid_and_check(const random_flags *flags, int ghosts)
{
    slv_runtime *rt = slv_graph_runtime(flags->desc.flagging);
    const int levels = flags->desc.levels;
    map before[SLV_MAX_LEVELS];
    for (int level = 0; level < levels; level++)
        before[level] = map_of(flags->grid, level);
    slv_grid_regrid(flags->grid);
    assert_fine(rt);
    for (int level = 1; level < levels; level++) {
        const map *flagged = &before[level - 1];
        const map coarse = map_of(flags->grid, level - 1);
        const map fine = map_of(flags->grid, level);
        const int *cells = coarse.grid.cells;
        const int buffer[3] = {flags->desc.buffer, flags->desc.buffer, flags->desc.buffer};
        int room[3];
        for (int axis = 0; axis < 3; axis++)
            room[axis] = slv_divide_up(ghosts, fine.grid.cells[axis] / cells[axis]) + 1;
        const slv_box all = {.hi = {cells[0], cells[1], cells[2]}};
        SLV_FOR_BOX (all, i, j, k) {
            const slv_box cell = slv_box_at(i, j, k);
            const slv_box children = around(&fine, &coarse, cell, (int[3]){0});
            if (*cell_in(flagged, i, j, k) &&
                is_flagged(flags, cells, slv_scalar_get(slv_time(rt)), i, j, k))
                assert_has(&fine, around(&fine, &coarse, cell, buffer), "near a flag");
            if (!*cell_in(&fine, children.lo[0], children.lo[1], children.lo[2]))
                continue;
            assert_has(&fine, children, "though it has its sibling");
            assert_has(&coarse, around(&coarse, &coarse, cell, room),
                       "which the next level needs around it");
        }
        check_regions(flags, &fine, level);
        free(coarse.has);
        free(fine.has);
    }
    for (int level = 0; level < levels; level++)
        free(before[level].has);
}

/* Flags the cells that hold the point (0.3, 0.3). */
static slv_status flag_one_point(const slv_patch *patch)
{
    const int at = (int)(0.3 * patch->geometry->cells[0]);
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[0], i, j, k) = i == at && j == at;
    return SLV_OK;
}

void follow_one_point(slv_runtime *rt, slv_grid *grid, int levels)
{
    slv_var *flags = VARIABLE(grid, "flags", .type = SLV_INT);
    slv_graph *flagging = slv_graph_create(rt, "flagging");
    ADD(flagging, .function = flag_one_point, .uses = {slv_computes(flags)});
    ADAPT(grid, .levels = levels, .patch = 4, .flagging = flagging, .flags = flags, .buffer = 2);
}
