/* A scatter from the points of a refined grid keeps its total across the levels' edges. */
#include "datawarehouse/refinement/hierarchy.h"
#include "refinement/deposit_kernels.h"
#include "support/harness.h"
#include "support/models.h"

static const slv_refined_region regions[] = {{2, {0.4, 0.4, 0.4}, {0.55, 0.6, 0.5}},
                                             {1, {0.8, 0, 0.7}, {1, 0.2, 1}}};

static slv_grid *refined_grid(slv_runtime *rt, int dimensions, int ratio)
{
    slv_grid *grid = GRID(rt, {20, dimensions > 1 ? 12 : 0, dimensions > 2 ? 6 : 0},
                          .patch = {4, 4, 3}, .periodic = {false, true});
    ADAPT(grid, .levels = 3, .ratios = {ratio, 2}, .axis_ratios = {[1] = {2, 2, 1}}, .patch = 4,
          .regions = regions, .region_count = SLV_LENGTH(regions));
    return grid;
}

static slv_var *rough(slv_grid *grid, const char *name, slv_centering centering)
{
    slv_var *var = VARIABLE(grid, name, centering, .components = 2);
    slv_graph *graph = slv_graph_create(grid->rt, name);
    ADD(graph, .kernel = &make_rough, .uses = {slv_computes(var)});
    slv_run_once(graph);
    return var;
}

static double integral_of(slv_var *var)
{
    slv_runtime *rt = var->grid->rt;
    char name[32];
    snprintf(name, sizeof name, "sum %d", rt->subjects);
    slv_scalar *sum = SCALAR(rt, name, SLV_REDUCE_SUM);
    slv_graph *graph = slv_graph_create(rt, name);
    ADD(graph, .kernel = var->grid->metric ? &integrate_rings : &integrate_two,
        .uses = {slv_reads_old(var, 0), slv_reduces(sum), slv_reduces(sum)});
    slv_run_once(graph);
    assert_fine(rt);
    return slv_scalar_get(sum);
}

static void check_push(int dimensions, int ratio, slv_centering centering, int reach)
{
    slv_runtime *rt = start("--threads 2");
    slv_grid *grid = refined_grid(rt, dimensions, ratio);
    slv_var *source = rough(grid, "source", SLV_CELL);
    slv_var *tally = rough(grid, "tally", centering);
    slv_var *counts = VARIABLE(grid, "counts", centering, SLV_INT);
    slv_scalar *given = SCALAR(rt, "given", SLV_REDUCE_SUM);
    slv_scalar *found = SCALAR(rt, "found", SLV_REDUCE_SUM);
    const slv_use how_far = slv_constant(&reach, sizeof reach);
    const int ghosts = reach + (centering != SLV_CELL);
    slv_graph *graph = slv_graph_create(rt, "push");
    ADD(graph, .kernel = &push_around,
        .uses = {slv_reads_old(source, 0), how_far, slv_scatters(tally, ghosts)});
    ADD(graph, .kernel = &push_counts,
        .uses = {slv_reads_old(source, 0), how_far, slv_from_zero(slv_scatters(counts, ghosts)),
                 slv_reduces(given)});
    ADD(graph, .kernel = &add_up_counts, .uses = {slv_reads_new(counts, 0), slv_reduces(found)});
    const double expected = integral_of(tally) + 2 * integral_of(source);
    slv_run_once(graph);
    slv_run_once(graph);
    assert_true(fabs(integral_of(tally) / expected - 1) < 1e-13);
    assert_true(slv_scalar_get(given) > 0);
    assert_exactly(slv_scalar_get(found), slv_scalar_get(given));
    assert_true(measure(tally).min >= 0);
    finish(rt);
}

static void updates_across_an_edge_keep_the_total(void)
{
    check_push(1, 4, SLV_CELL, 3);
    check_push(2, 2, SLV_CELL, 1);
    check_push(2, 4, SLV_NODE, 2);
    check_push(3, 2, SLV_FACE_X, 1);
    check_push(3, 2, SLV_EDGE_Y, 0);
}

static void the_total_heeds_the_volumes_of_a_metric(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = refined_grid(rt, 2, 2);
    slv_grid_set_metric(grid, slv_cylindrical, NULL);
    slv_var *source = rough(grid, "source", SLV_CELL);
    slv_var *moved = VARIABLE(grid, "moved", .components = 2);
    slv_graph *graph = slv_graph_create(rt, "push");
    ADD(graph, .kernel = &push_rings,
        .uses = {slv_reads_old(source, 0), slv_from_zero(slv_scatters(moved, 1))});
    slv_run_once(graph);
    assert_true(fabs(integral_of(moved) / integral_of(source) - 1) < 1e-13);
    finish(rt);
}

/* Both components of the flux are those of make_rough, so the second is the same everywhere. */
static void a_scatter_of_fluxes_leaves_no_mark(void)
{
    static const int axis = 1;
    slv_runtime *rt = start("");
    slv_grid *grid = refined_grid(rt, 2, 2);
    slv_var *u = rough(grid, "u", SLV_CELL);
    slv_var *flux = rough(grid, "flux", SLV_FACE_Y);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &push_through_faces,
        .uses = {slv_reads_old(flux, 0), slv_constant(&axis, sizeof axis), slv_scatters(u, 0)});
    const double before = integral_of(u);
    slv_run_once(step);
    assert_true(fabs(integral_of(u) / before - 1) < 1e-12);
    static double finest[2][48][80];
    slv_var_read_level(u, 2, (slv_box){.hi = {80, 48, 1}}, finest);
    assert_fine(rt);
    for (int j = 0; j < 48; j++)
        for (int i = 0; i < 80; i++)
            assert_true(fabs(finest[1][j][i] - 1) < 1e-13);
    finish(rt);
}

SUITE(refined_scatters) = {
    TEST(updates_across_an_edge_keep_the_total, 1, CPU),
    TEST(updates_across_an_edge_keep_the_total, 3, BOTH),
    TEST(the_total_heeds_the_volumes_of_a_metric, 2, BOTH),
    TEST(a_scatter_of_fluxes_leaves_no_mark, 2, BOTH),
    {0},
};
