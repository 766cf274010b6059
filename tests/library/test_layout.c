/* Grids, and how their patches are dealt to the ranks. */
#include "datawarehouse/mesh/shares.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/random.h"

enum {
    MOST_RANKS = 40
};

static void check_shares(const slv_grid *grid, int ranks, slv_box probe)
{
    slv_arena arena = {0};
    const slv_shares holders = slv_shares_holding(&arena, grid, ranks, probe);
    slv_box shares[MOST_RANKS];
    int64_t patches = 0;
    int holding = 0;
    for (int rank = 0; rank < ranks; rank++) {
        const slv_box share = shares[rank] = slv_share_of(grid, ranks, rank);
        assert_true(slv_box_empty(share) || slv_box_contains(slv_all_patches(grid), share));
        for (int other = 0; other < rank; other++)
            assert_false(slv_box_overlaps(share, shares[other]));
        patches += slv_box_volume(share);
        if (!slv_box_overlaps(share, probe))
            continue;
        assert_true(holding < holders.count && holders.items[holding].rank == rank);
        assert_memory_equal(&holders.items[holding++].patches, &share, sizeof share);
    }
    assert_int_equal(holding, holders.count);
    assert_int_equal(patches, grid->info.patch_count);
    slv_arena_free(&arena);
}

static void shares_have_no_gap_or_overlap(void)
{
    slv_runtime *rt = start("");
    dice d = {1};
    for (int n = 0; n < 500; n++) {
        slv_grid_desc desc = {0};
        for (int axis = roll(&d, 0, 2); axis >= 0; axis--) {
            desc.cells[axis] = roll(&d, 1, 60);
            (n % 2 ? desc.patch : desc.patches)[axis] = roll(&d, 1, desc.cells[axis]);
        }
        const slv_grid *grid = slv_grid_create(rt, &desc);
        slv_box probe = slv_all_patches(grid);
        for (int axis = 0; axis < 3; axis++) {
            probe.lo[axis] = roll(&d, 0, probe.hi[axis] - 1);
            probe.hi[axis] = roll(&d, probe.lo[axis] + 1, probe.hi[axis]);
        }
        check_shares(grid, roll(&d, 1, MOST_RANKS), probe);
    }
    finish(rt);
}

/* The busiest rank's cells over the mean. */
static double imbalance(const slv_grid *grid, int ranks)
{
    double most = 0;
    for (int rank = 0; rank < ranks; rank++)
        most =
            fmax(most, (double)slv_box_volume(slv_cells_of(grid, slv_share_of(grid, ranks, rank))));
    return most * ranks / (double)grid->info.cell_count;
}

static void shares_are_balanced(void)
{
    slv_runtime *rt = start("");
    const slv_grid *grid = GRID(rt, .cells = {512, 512, 512});
    for (int ranks = 1; ranks <= 64; ranks++)
        assert_true(imbalance(grid, ranks) < 1.2);
    for (int ranks = 1; ranks <= 4096; ranks *= 2)
        assert_exactly(imbalance(grid, ranks), 1);
    finish(rt);
}

static void no_rank_idles_while_another_has_two_patches(void)
{
    slv_runtime *rt = start("");
    for (int n = 0; n < 4 * 4 * 4; n++) {
        const slv_grid *grid =
            GRID(rt, {48, 48, 48}, .patches = {1 + n % 4, 1 + n / 4 % 4, 1 + n / 16});
        for (int ranks = 1; ranks <= grid->info.patch_count; ranks++)
            for (int rank = 0; rank < ranks; rank++)
                assert_false(slv_box_empty(slv_share_of(grid, ranks, rank)));
    }
    finish(rt);
}

static void defaults_are_resolved(void)
{
    slv_runtime *rt = start("");
    const slv_grid_info plane = slv_grid_describe(GRID(rt, {130, 64}, .periodic = {0, 1, 1}));
    assert_int_equal(plane.dimensions, 2);
    assert_memory_equal(plane.cells, ((int[]){130, 64, 1}), sizeof plane.cells);
    assert_memory_equal(plane.patches, ((int[]){3, 1, 1}), sizeof plane.patches);
    assert_memory_equal(plane.periodic, ((bool[]){0, 1, 0}), sizeof plane.periodic);
    assert_exactly(plane.spacing[1], 1.0 / 64);
    assert_int_equal(slv_grid_describe(GRID(rt, .cells = {4097})).patch_count, 2);
    assert_int_equal(slv_grid_describe(GRID(rt, .cells = {32, 33, 16})).patch_count, 6);
    finish(rt);
}

static void points_lie_where_their_centering_says(void)
{
    static const double first_points[][3] = {
        [SLV_CELL] = {1.25, 2.5, 5}, [SLV_NODE] = {1, 2, 3},        [SLV_FACE_X] = {1, 2.5, 5},
        [SLV_FACE_Y] = {1.25, 2, 5}, [SLV_FACE_Z] = {1.25, 2.5, 3},
    };
    slv_runtime *rt = start("");
    for (slv_centering centering = SLV_CELL; centering <= SLV_FACE_Z; centering++) {
        slv_grid *grid =
            GRID(rt, {4, 2, 2}, .periodic = {0, 1, 0}, .lower = {1, 2, 3}, .upper = {3, 4, 11});
        slv_var *where = VARIABLE(grid, "where", .centering = centering, .components = 3);
        slv_graph *graph = slv_graph_create(rt, "locate");
        ADD(graph, .kernel = &locate_points, .uses = {slv_computes(where)});
        slv_run_once(graph);
        double found[3];
        slv_var_read(where, (slv_box){.hi = {1, 1, 1}}, found);
        assert_memory_equal(found, first_points[centering], sizeof found);
        assert_int_equal(slv_var_box(where).hi[0], found[0] == 1 ? 5 : 4);
        assert_int_equal(slv_var_box(where).hi[1], 2);
    }
    finish(rt);
}

static void statistics_follow_their_definition(void)
{
    slv_runtime *rt = start("");
    slv_var *u = VARIABLE(GRID(rt, {5, 3}, .patch = {2, 2}), "u", .centering = SLV_NODE);
    give_numbers(u);
    slv_var_stats expected = {.max = 5 + 3 * NUMBER_BASE};
    const slv_box all = slv_var_box(u);
    SLV_FOR_BOX (all, i, j, k) {
        const union {
            double value;
            uint64_t bits;
        } each = {i + j * NUMBER_BASE};
        expected.sum += each.value;
        expected.checksum += (each.bits ^ each.bits >> 32) * (uint64_t)(2 * expected.count++ + 1);
    }
    const slv_var_stats stats = measure(u);
    assert_memory_equal(&stats, &expected, sizeof stats);

    double probe[2];
    slv_var_read(u, (slv_box){{5, 1}, {6, 3}}, probe);
    assert_exactly(probe[0], 5 + NUMBER_BASE);
    assert_exactly(probe[1], 5 + 2 * NUMBER_BASE);
    finish(rt);
}

SUITE(layout) = {
    TEST(shares_have_no_gap_or_overlap, 1, CPU),
    TEST(shares_are_balanced, 1, CPU),
    TEST(no_rank_idles_while_another_has_two_patches, 1, CPU),
    TEST(defaults_are_resolved, 1, CPU),
    TEST(points_lie_where_their_centering_says, 1, BOTH),
    TEST(statistics_follow_their_definition, 3, BOTH),
    {0},
};
