/* When levels move, and where they lie if their ratios differ by axis. */
#include "runtime/base/box.h"
#include "support/harness.h"
#include "support/models.h"

enum {
    STEPS = 12
};

/* Its uses are the time, and the flags. They are 1 at a point that moves along x. */
static slv_status flag_a_point(const slv_patch *patch)
{
    const int *cells = patch->geometry->cells;
    const double x = 0.2 + SLV_VALUE(double, patch->views[0]);
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[1], i, j, k) = i == (int)(x * cells[0]) && j == cells[1] / 2;
    return SLV_OK;
}

typedef struct track {
    slv_grid *grid;
    slv_box bounds[STEPS + 1][3]; /* of each level, as it made each step */
    int64_t regrids;
} track;

static slv_status note_levels(const slv_run_result *so_far, void *user)
{
    track *it = user;
    for (int level = 1; level < 3; level++) {
        const slv_level_info info = slv_grid_describe_level(it->grid, level);
        slv_box *bounds = &it->bounds[so_far->steps][level];
        for (int n = 0; n < info.block_count; n++)
            *bounds = slv_box_around(*bounds, info.blocks[n]);
    }
    return SLV_OK;
}

/* The point crosses a quarter of a cell of level 0 in a step. */
static track follow_the_point(slv_adapt_desc desc)
{
    slv_runtime *rt = start("");
    track it = {.grid = GRID(rt, .cells = {64, 32})};
    slv_var *u = VARIABLE(it.grid, "u");
    desc.levels = 3;
    desc.patch = 2;
    desc.flags = VARIABLE(it.grid, "flags", .type = SLV_INT);
    desc.flagging = slv_graph_create(rt, "flag");
    ADD(desc.flagging, .function = flag_a_point,
        .uses = {slv_reads_scalar(slv_time(rt)), slv_computes(desc.flags)});
    slv_grid_adapt(it.grid, &desc);
    give_numbers(u);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .function = do_nothing, .uses = {slv_modifies(u)});
    it.regrids =
        RUN(step, .max_steps = STEPS, .dt.value = 1.0 / 256, .callback = note_levels, .user = &it)
            .regrids;
    finish(rt);
    return it;
}

static void each_level_regrids_at_its_own_pace(void)
{
    const track it = follow_the_point((slv_adapt_desc){.every = 2, .level_every = {9}});
    assert_int_equal(it.regrids, 5 + 1);
    for (int step = 1; step < STEPS; step++) {
        const slv_box *before = it.bounds[step];
        const slv_box *after = it.bounds[step + 1];
        assert_int_equal(after[1].lo[0] != before[1].lo[0], step == 9);
        assert_int_equal(after[2].lo[0] != before[2].lo[0], step % 2 == 0);
        assert_int_equal(slv_box_length(after[1], 1), 2 * (1 + 2 * 9));
        assert_int_equal(slv_box_length(after[2], 1), 2 * (1 + 2 * 4));
    }
}

static void a_level_that_waits_makes_room_for_a_finer_one(void)
{
    const track it = follow_the_point((slv_adapt_desc){.buffer = 1, .level_every = {99, 1}});
    const slv_box *last = it.bounds[STEPS];
    assert_int_equal(last[1].lo[0], it.bounds[1][1].lo[0]);
    assert_true(last[2].lo[0] > it.bounds[1][2].lo[0] && 2 * last[1].hi[0] > last[2].hi[0]);
}

static void levels_follow_the_ratio_of_each_axis(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {16, 16, 16});
    const slv_refined_region region = {3, {0.25, 0.5, 0}, {0.5, 0.75, 0.25}};
    ADAPT(grid, .levels = 4, .ratios = {0, 0, 2}, .axis_ratios = {{4, 1}, {0, 2}, {1}}, .patch = 4,
          .regions = &region, .region_count = 1);
    slv_grid_regrid(grid);
    const slv_level_info info = slv_grid_describe_level(grid, 3);
    assert_memory_equal(info.grid.cells, ((int[]){256, 64, 128}), sizeof info.grid.cells);
    assert_int_equal(info.cell_count, 64 * 16 * 32);

    ADAPT(GRID(rt, .cells = {8, 8}), .levels = 2, .axis_ratios = {{1, 1, 2}}, .regions = &region,
          .region_count = 1);
    assert_failure(rt, SLV_BAD_INPUT, "level 1 has the ratio 1 along every axis");
    ADAPT(GRID(rt, .cells = {8, 8}), .levels = 2, .axis_ratios = {{2, 3}}, .regions = &region,
          .region_count = 1);
    assert_failure(rt, SLV_BAD_INPUT, "the ratio of level 1 along y is 3");
    finish(rt);
}

/* Its use is the flags. They are 1 within an octahedron about the middle. */
static slv_status flag_an_octahedron(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k) {
        const double from_middle = fabs(i - 23.5) + fabs(j - 23.5) + fabs(k - 23.5);
        SLV_ELEMENT(int, patch->views[0], i, j, k) = from_middle < 28;
    }
    return SLV_OK;
}

static slv_grid *refine_an_octahedron(slv_runtime *rt, const char *name, int patch)
{
    slv_grid *grid = GRID(rt, .cells = {48, 48, 48});
    slv_var *flags = VARIABLE(grid, "flags", .type = SLV_INT);
    slv_graph *flagging = slv_graph_create(rt, name);
    ADD(flagging, .function = flag_an_octahedron, .uses = {slv_computes(flags)});
    ADAPT(grid, .levels = 2, .patch = patch, .flagging = flagging, .flags = flags, .buffer = 1);
    slv_grid_regrid(grid);
    return grid;
}

static bool covers(slv_level_info level, int i, int j, int k)
{
    for (int n = 0; n < level.block_count; n++)
        if (slv_box_contains(level.blocks[n], slv_box_at(i, j, k)))
            return true;
    return false;
}

static void a_slanted_level_is_rounded_out_and_keeps_its_symmetry(void)
{
    slv_runtime *rt = start("");
    const slv_level_info exact = slv_grid_describe_level(refine_an_octahedron(rt, "exact", 8), 1);
    const slv_level_info rounded =
        slv_grid_describe_level(refine_an_octahedron(rt, "rounded", 0), 1);
    assert_true(2 * rounded.block_count < exact.block_count);
    assert_true(rounded.cell_count < 2 * exact.cell_count);
    SLV_FOR_BOX (((slv_box){.hi = {12, 12, 12}}), i, j, k) {
        const bool has = covers(rounded, 8 * i, 8 * j, 8 * k);
        assert_true(has || !covers(exact, 8 * i, 8 * j, 8 * k));
        assert_true(has == covers(rounded, 95 - 8 * i, 8 * j, 8 * k));
        assert_true(has == covers(rounded, 8 * j, 8 * k, 8 * i));
    }
    finish(rt);
}

static bool is_scattered(int i, int j, int k)
{
    return (i * 577 + j * j * 139 + k * 311 + i * k) % 1009 == 5;
}

/* Its use is the flags. */
static slv_status flag_scattered_cells(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[0], i, j, k) = is_scattered(i, j, k);
    return SLV_OK;
}

/* Rows are longer than a word of flags, and the last patches are short. */
static void a_level_has_only_the_patches_near_its_flags(void)
{
    const slv_box all = {.hi = {37, 22, 17}};
    for (int buffer = 1; buffer <= 4; buffer++) {
        slv_runtime *rt = start("");
        slv_grid *grid = GRID(rt, .cells = {37, 22, 17}, .periodic = {false, true});
        slv_var *flags = VARIABLE(grid, "flags", .type = SLV_INT);
        slv_graph *flagging = slv_graph_create(rt, "flag");
        ADD(flagging, .function = flag_scattered_cells, .uses = {slv_computes(flags)});
        ADAPT(grid, .levels = 2, .patch = 8, .flagging = flagging, .flags = flags,
              .buffer = buffer);
        slv_grid_regrid(grid);
        bool is_near[5][6][10] = {0};
        SLV_FOR_BOX (all, i, j, k) {
            const slv_box near =
                slv_box_grow(slv_box_at(i, j, k), (int[3]){buffer, buffer, buffer});
            SLV_FOR_BOX (is_scattered(i, j, k) ? near : (slv_box){0}, x, y, z)
                if (slv_box_contains(all, slv_box_at(x, 0, z)))
                    is_near[z / 4][(y + 22) % 22 / 4][x / 4] = true;
        }
        const slv_level_info level = slv_grid_describe_level(grid, 1);
        assert_in_range(level.patch_count, 10, 250);
        SLV_FOR_BOX (((slv_box){.hi = {10, 6, 5}}), i, j, k)
            assert_int_equal(covers(level, 8 * i, 8 * j, 8 * k), is_near[k][j][i]);
        finish(rt);
    }
}

SUITE(regridding) = {
    TEST(a_level_has_only_the_patches_near_its_flags, 2, BOTH),
    TEST(each_level_regrids_at_its_own_pace, 1, BOTH),
    TEST(each_level_regrids_at_its_own_pace, 3, CPU),
    TEST(a_level_that_waits_makes_room_for_a_finer_one, 2, CPU),
    TEST(levels_follow_the_ratio_of_each_axis, 2, CPU),
    TEST(a_slanted_level_is_rounded_out_and_keeps_its_symmetry, 1, CPU),
    {0},
};
