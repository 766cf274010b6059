/* Tasks and transfers on single levels, on a line of 16 cells whose cells 4 to 7 are refined. */
#include "runtime/base/box.h"
#include "support/harness.h"
#include "support/models.h"

#define TRANSFER(graph, ...) slv_graph_transfer(graph, &(slv_transfer_desc){.kind = __VA_ARGS__})
#define ON(level) slv_on_level(level, (slv_region){0})

typedef struct line {
    slv_runtime *rt;
    slv_grid *grid;
    slv_var *u; /* is its index, on each level */
    slv_var *v;
    slv_graph *graph;
} line;

static slv_status number_cells(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) = i;
    return SLV_OK;
}

static slv_status take_from_below(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[1], i, j, k) =
            SLV_ELEMENT(double, patch->views[0], i - 1, j, k);
    return SLV_OK;
}

/* Its graph starts by numbering u, and v has the value 0. Level 2 has no cells. */
static line make_line(void)
{
    static const slv_refined_region region = {1, {4}, {8}};
    line it = {.rt = start("")};
    it.grid = GRID(it.rt, .cells = {16}, .patch = {2}, .periodic = {true}, .upper = {16});
    it.u = VARIABLE(it.grid, "u", .temporary = true);
    it.v = VARIABLE(it.grid, "v");
    ADAPT(it.grid, .levels = 3, .patch = 2, .regions = &region, .region_count = 1);
    slv_grid_regrid(it.grid);
    slv_graph *clear = slv_graph_create(it.rt, "clear");
    ADD(clear, .kernel = &set_to_scalar,
        .uses = {slv_computes(it.v), slv_reads_scalar(SCALAR(it.rt, "zero"))});
    slv_run_once(clear);
    it.graph = slv_graph_create(it.rt, "graph");
    for (int level = 0; level < 3; level++)
        ADD(it.graph, .function = number_cells, .uses = {slv_computes(it.u)}, .region = ON(level));
    return it;
}

static double value_at(slv_var *var, int level, int i)
{
    double value = -1;
    assert_int_equal(slv_var_read_level(var, level, slv_box_at(i, 0, 0), &value), SLV_OK);
    return value;
}

static void each_read_has_its_own_border(void)
{
    const line it = make_line();
    slv_var *other = VARIABLE(it.grid, "other", .temporary = true);
    ADD(it.graph, .kernel = &add_one, .uses = {slv_reads_new(it.u, 0), slv_computes(other)},
        .region = ON(0));
    const slv_use read = slv_reads_new(it.u, 1);
    const slv_use reads[] = {read, slv_with_border(read, it.u), slv_with_border(read, NULL),
                             slv_with_border(read, other)};
    const double borders[] = {3.25, 3, 0, 4};
    slv_scalar *least[SLV_LENGTH(reads)];
    slv_scalar *most = SCALAR(it.rt, "most", SLV_REDUCE_MAX);
    for (int n = 0; n < SLV_LENGTH(reads); n++) {
        const char name[] = {(char)('a' + n), '\0'};
        slv_var *shifted = VARIABLE(it.grid, name, .temporary = true);
        least[n] = SCALAR(it.rt, name, SLV_REDUCE_MIN);
        ADD(it.graph, .function = take_from_below, .uses = {reads[n], slv_computes(shifted)},
            .region = ON(1));
        ADD(it.graph, .kernel = &find_extremes,
            .uses = {slv_reads_new(shifted, 0), slv_reduces(least[n]), slv_reduces(most)},
            .region = ON(1));
    }
    slv_run_once(it.graph);
    assert_fine(it.rt);
    for (int n = 0; n < SLV_LENGTH(reads); n++)
        assert_exactly(slv_scalar_get(least[n]), borders[n]);
    assert_exactly(slv_scalar_get(most), 14);
    finish(it.rt);
}

static void transfers_move_what_they_say(void)
{
    const line it = make_line();
    slv_var *flux = VARIABLE(it.grid, "flux", SLV_FACE_X, .temporary = true);
    ADD(it.graph, .kernel = &number_points, .uses = {slv_computes(flux)},
        .region = slv_at_interface(1));
    for (int level = 1; level < 3; level++) {
        TRANSFER(it.graph, SLV_AVERAGE_DOWN, .level = level, .from = {slv_reads_new(it.u, 0)},
                 .to = it.v);
        TRANSFER(it.graph, SLV_ADD_COARSER, .level = level, .from = {slv_reads_new(it.u, 0)},
                 .to = it.v);
    }
    TRANSFER(it.graph, SLV_REFLUX, .level = 1, .from = {slv_reads_new(flux, 0)}, .to = it.v,
             .both_sides = true);
    slv_run_once(it.graph);
    assert_fine(it.rt);
    const double coarse[] = {0, -8, 8.5, 10.5, 12.5, 14.5, 16, 0};
    const double fine[] = {4 + 16, 4, 5, 5, 6, 6, 7, 7 - 32};
    for (int n = 0; n < 8; n++) {
        assert_exactly(value_at(it.v, 0, 2 + n), coarse[n]);
        assert_exactly(value_at(it.v, 1, 8 + n), fine[n]);
    }
    finish(it.rt);
}

static void add_to_finest(slv_graph *graph, void *user)
{
    const line *it = user;
    const int finest = slv_grid_describe(it->grid).levels - 1;
    ADD(graph, .kernel = &add_scalar,
        .uses = {slv_modifies(it->v), slv_reads_scalar(slv_time(it->rt))}, .region = ON(finest));
}

static void a_stage_is_added_again_in_its_place(void)
{
    line it = {.rt = start("")};
    it.grid = GRID(it.rt, .cells = {16});
    it.u = VARIABLE(it.grid, "u");
    it.v = VARIABLE(it.grid, "v");
    it.graph = slv_graph_create(it.rt, "graph");
    ADD(it.graph, .kernel = &number_points, .uses = {slv_computes(it.v)});
    for (int n = 0; n < 2; n++)
        slv_graph_add_stage(it.graph, it.grid, add_to_finest, &it);
    ADD(it.graph, .kernel = &add_one, .uses = {slv_reads_new(it.v, 0), slv_computes(it.u)});
    slv_scalar_set(slv_time(it.rt), 100);
    slv_run_once(it.graph);
    assert_exactly(value_at(it.u, 0, 2), 203);

    ADAPT(it.grid, .levels = 2, .patch = 2, .regions = &(slv_refined_region){1, {0.5}, {1}},
          .region_count = 1);
    slv_grid_regrid(it.grid);
    slv_run_once(it.graph);
    assert_exactly(value_at(it.u, 0, 2), 3);
    assert_exactly(value_at(it.u, 1, 20), 221);
    finish(it.rt);
}

static void mistakes_on_single_levels_are_refused(void)
{
    const line it = make_line();
    const slv_use read = slv_reads_new(it.u, 0);
    slv_var *flux = VARIABLE(it.grid, "flux", SLV_FACE_X, .temporary = true);
    ADD(it.graph, .function = do_nothing, .uses = {read}, .region = ON(3));
    assert_failure(it.rt, SLV_BAD_INPUT, "lacks that level");
    ADD(it.graph, .function = do_nothing, .uses = {slv_computes(it.v)}, .region = ON(1));
    assert_failure(it.rt, SLV_BAD_INPUT, "only temporaries");
    ADD(it.graph, .function = do_nothing, .uses = {slv_with_border(read, NULL)});
    assert_failure(it.rt, SLV_BAD_INPUT, "slv_with_border is for a task on one level");
    ADD(it.graph, .function = do_nothing, .uses = {slv_with_border(read, flux)}, .region = ON(1));
    assert_failure(it.rt, SLV_BAD_INPUT, "must come from cells");
    ADD(it.graph, .kernel = &number_points, .uses = {slv_computes(flux)},
        .region = slv_at_interface(0));
    assert_failure(it.rt, SLV_BAD_INPUT, "on a level from 1");
    TRANSFER(it.graph, SLV_AVERAGE_DOWN, .from = {read}, .to = it.v);
    assert_failure(it.rt, SLV_BAD_INPUT, "the finer of the two");
    TRANSFER(it.graph, SLV_REFLUX, .level = 1, .from = {read}, .to = it.v);
    assert_failure(it.rt, SLV_BAD_INPUT, "faces of its axis");
    TRANSFER(it.graph, SLV_ADD_COARSER, .level = 1, .from = {read, read}, .to = it.v);
    assert_failure(it.rt, SLV_BAD_INPUT, "more reads");

    ADD(it.graph, .kernel = &number_points, .uses = {slv_computes(flux)},
        .region = slv_at_interface(1));
    ADD(it.graph, .function = do_nothing, .uses = {slv_reads_new(flux, 0)}, .region = ON(1));
    slv_run_once(it.graph);
    assert_failure(it.rt, SLV_BAD_INPUT, "\"flux\", which is computed only at the interface");
    ADD(it.graph, .function = number_cells, .uses = {slv_computes(it.u)}, .region = ON(1));
    slv_run_once(it.graph);
    assert_failure(it.rt, SLV_BAD_INPUT, "both compute \"u\"");
    finish(it.rt);
}

SUITE(single_levels) = {
    TEST(each_read_has_its_own_border, 3, BOTH),
    TEST(transfers_move_what_they_say, 3, CPU | EVERY_GPU),
    TEST(a_stage_is_added_again_in_its_place, 1, CPU),
    TEST(mistakes_on_single_levels_are_refused, 1, CPU),
    {0},
};
