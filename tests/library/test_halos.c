/* Layouts and messages that have broken the halos of other runtimes. */
#include "datawarehouse/variable.h"
#include "runtime/comm/message.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/spy.h"
#include "support/traffic.h"

#include <stdlib.h>

static void run_against_serial(const char *flags, slv_grid_desc grid, int radius, int steps)
{
    traffic = (traffic_counts){0};
    const heat h = make_heat(start(flags), &grid, radius);
    assert_int_equal(RUN(h.step, .max_steps = steps).steps, steps);
    assert_equals_serial_run(&h, radius);
    finish(h.rt);
}

static void tags_do_not_grow_with_patches(void)
{
    run_against_serial("", (slv_grid_desc){{128, 128, 128}, .patch = {4, 4, 4}}, 1, 2);
    assert_true(traffic.sends_opened > 0 && traffic.largest_tag < 8);
}

/* A GPU's thread takes 4 x 1, 1 x 8 and 2 x 8 points of these, and no axis has whole tiles. */
static void each_tile_of_the_gpu_gives_the_same_bits(void)
{
    static const slv_grid_desc grids[] = {
        {.cells = {131, 129, 3}}, {.cells = {67, 45, 27}}, {.cells = {67, 131, 61}}};
    for (int n = 0; n < SLV_LENGTH(grids); n++) {
        run_against_serial("--fuse off", grids[n], 1, 2);
        if (here.real_gpu)
            run_against_serial("--fuse off --protect partial --inject-faults 5", grids[n], 1, 2);
    }
}

static void tags_do_not_grow_with_steps(void)
{
    run_against_serial("", (slv_grid_desc){{2, 2, 2}, .patch = {1, 1, 1}}, 1, 100000);
    assert_true(traffic.starts > SLV_MAX_TAG && traffic.largest_tag < 8);
}

static void check_periodic_corners(int patches)
{
    slv_runtime *rt = start("--threads 2");
    const point cells = {{7, 6, 5}};
    slv_grid *grid =
        GRID(rt, {7, 6, 5}, .patches = {patches, patches, patches}, .periodic = {true, true, true});
    slv_var *u = VARIABLE(grid, "u");
    slv_scalar *stale = SCALAR(rt, "stale", SLV_REDUCE_SUM, -1);
    slv_graph *graph = slv_graph_create(rt, "check");
    ADD(graph, .kernel = &number_points, .uses = {slv_computes(u)});
    ADD(graph, .kernel = &count_stale_ghosts,
        .uses = {slv_with_corners(slv_reads_new(u, 1)), slv_constant(&cells, sizeof cells),
                 slv_reduces(stale)});
    slv_run_once(graph);
    assert_exactly(slv_scalar_get(stale), 0);
    finish(rt);
}

static void periodic_corners_hold_their_wrapped_index(void)
{
    check_periodic_corners(3);
}

static void a_patch_is_its_own_neighbour(void)
{
    check_periodic_corners(1);
}

static void poison_ghosts(slv_var *var)
{
    const slv_layout *layout = var->grid->layout;
    for (int block = 0; block < layout->own.count; block++) {
        slv_array *array = &var->field.arrays[block];
        assert_true(slv_array_bring(var->grid->rt, array, SLV_HOST));
        array->valid = slv_space_bit(SLV_HOST);
        const slv_view view = slv_array_view(array, SLV_HOST);
        const slv_box own = slv_own_points(var, &layout->own.items[block]);
        SLV_FOR_BOX (array->box, i, j, k)
            if (!slv_box_contains(own, (slv_box){{i, j, k}, {i + 1, j + 1, k + 1}}))
                SLV_ELEMENT(double, view, i, j, k) = NAN;
    }
}

static void no_poison_is_read_where_periodic_meets_a_wall(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, {8, 8, 4}, .patch = {4, 4, 4}, .periodic = {true, false, true});
    slv_var *u = VARIABLE(grid, "u");
    WALL(u, SLV_EVERY_WALL, SLV_DIRICHLET, .value = 1);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_old(u, 1)), slv_computes(u)});
    give_numbers(u);
    for (int pass = 0; pass < 3; pass++) {
        poison_ghosts(u);
        slv_run_once(step);
        assert_true(isfinite(measure(u).sum));
    }
    finish(rt);
}

static void a_halo_may_be_wider_than_a_patch(void)
{
    run_against_serial("", (slv_grid_desc){{6, 6, 6}, .patch = {2, 2, 2}, .periodic = {true}}, 4,
                       3);
}

static void ranks_without_a_patch_take_part(void)
{
    run_against_serial("", (slv_grid_desc){{8, 8, 8}, .patches = {1, 1, 1}}, 1, 5);
}

static slv_status count_visits(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) += 1;
    SLV_VALUE(double, patch->views[1]) = (double)slv_box_volume(patch->box);
    return SLV_OK;
}

static void uneven_patches_have_no_gap_or_overlap(void)
{
    slv_runtime *rt = start("--threads 2");
    slv_var *u = VARIABLE(GRID(rt, {37, 23, 11}, .patch = {8, 8, 8}), "u");
    slv_scalar *visits = SCALAR(rt, "visits", .reduction = SLV_REDUCE_SUM);
    slv_graph *graph = slv_graph_create(rt, "visit");
    ADD(graph, .kernel = &number_points, .uses = {slv_computes(u)});
    ADD(graph, .function = count_visits, .uses = {slv_modifies(u), slv_reduces(visits)});
    slv_run_once(graph);
    assert_exactly(slv_scalar_get(visits), 37 * 23 * 11);
    static double values[11][23][37];
    const slv_box all = slv_var_box(u);
    slv_var_read(u, all, values);
    SLV_FOR_BOX (all, i, j, k)
        assert_exactly(values[k][j][i], 1 + i + NUMBER_BASE * (j + NUMBER_BASE * k));
    finish(rt);
}

static slv_status count_cells(const slv_patch *patch)
{
    SLV_VALUE(double, patch->views[1]) = (double)slv_box_volume(patch->cells);
    return SLV_OK;
}

static void counts_pass_32_bits(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, {1300, 1300, 1300}, .patch = {100, 100, 100});
    slv_scalar *cells = SCALAR(rt, "cells", .reduction = SLV_REDUCE_SUM);
    slv_graph *graph = slv_graph_create(rt, "count");
    ADD(graph, .function = count_cells,
        .uses = {slv_computes(VARIABLE(grid, "mark", .centering = SLV_PER_PATCH)),
                 slv_reduces(cells)});
    slv_run_once(graph);
    assert_true(slv_grid_describe(grid).cell_count == 2197000000);
    assert_exactly(slv_scalar_get(cells), 2197000000);
    finish(rt);
}

static void a_long_message_is_split(void)
{
    run_against_serial("--max-message-bytes 100", (slv_grid_desc){{16, 16, 16}, .patch = {8, 8, 8}},
                       1, 3);
    assert_int_equal(traffic.largest_send, 100);
    assert_true(traffic.sends_opened > 16 * 16 * 8 / 100);
}

static void check_with_delay(int *delay)
{
    const heat h = make_heat(
        start(""), &(slv_grid_desc){{40, 8, 24}, .patch = {8, 8, 8}, .periodic = {0, 0, 1}}, 1);
    *delay = here.rank == 1 ? 2000 : 0;
    RUN(h.step, .max_steps = 6);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void a_message_waits_for_a_slow_pack(void)
{
    check_with_delay(&spy.copy_delay_microseconds);
}

static void a_message_may_arrive_during_a_slow_kernel(void)
{
    check_with_delay(&spy.sweep_delay_microseconds);
}

SUITE(halos) = {
    TEST(each_tile_of_the_gpu_gives_the_same_bits, 1, GPU),
    TEST(tags_do_not_grow_with_patches, 2, CPU),
    TEST(tags_do_not_grow_with_steps, 2, CPU),
    TEST(periodic_corners_hold_their_wrapped_index, 4, CPU | EVERY_GPU),
    TEST(a_patch_is_its_own_neighbour, 1, BOTH),
    TEST(no_poison_is_read_where_periodic_meets_a_wall, 1, BOTH),
    TEST(no_poison_is_read_where_periodic_meets_a_wall, 4, BOTH),
    TEST(a_halo_may_be_wider_than_a_patch, 3, CPU | EVERY_GPU),
    TEST(ranks_without_a_patch_take_part, 4, EVERY_DEVICE),
    TEST(uneven_patches_have_no_gap_or_overlap, 3, BOTH),
    TEST(counts_pass_32_bits, 2, CPU),
    TEST(a_long_message_is_split, 2, CPU | EVERY_GPU),
    TEST(a_message_waits_for_a_slow_pack, 3, EVERY_GPU),
    TEST(a_message_may_arrive_during_a_slow_kernel, 3, EVERY_GPU),
    {0},
};
