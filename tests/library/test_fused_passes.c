/* Groups of several passes on the GPU change nothing that a program can see. */
#include "scheduler/execute/group_node.h"
#include "scheduler/execute/temporal_block.h"
#include "support/capture.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/skewing.h"
#include "support/spy.h"

#include <limits.h>

enum {
    TEXT_SIZE = 4096
};

typedef struct outcome {
    int64_t passes, blocked_passes;
    uint64_t checksum;
    double reduction;
    char history[TEXT_SIZE];
} outcome;

static slv_runtime *start_light(const char *fuse)
{
    slv_runtime *rt = start_formatted("--fuse %s --overwrite", fuse);
    spy.registers = 20;
    return rt;
}

static outcome finish_with(slv_graph *step, slv_graph *pass, slv_var *u, slv_scalar *reduction)
{
    skew_tally tally = {0};
    count_skewing(step, &tally);
    const outcome it = {slv_graph_passes(pass), tally.blocked_passes, measure(u).checksum,
                        .reduction = slv_scalar_get(reduction)};
    finish(step->rt);
    return it;
}

static void assert_same(const outcome *fused, const outcome *plain)
{
    assert_int_equal(fused->passes, plain->passes);
    assert_true(fused->checksum == plain->checksum);
    assert_exactly(fused->reduction, plain->reduction);
    assert_string_equal(fused->history, plain->history);
    assert_int_equal(plain->blocked_passes, 0);
}

/* Nodes that gain the time in each step, while `diffuse` leaves out those near the walls. */
static outcome run_timed(const char *fuse, slv_run_desc desc, slv_region gaining)
{
    const char *folder = make_folder("passes");
    slv_runtime *rt = start_light(fuse);
    slv_grid *grid = GRID(rt, {12, 10, 16}, .patch = {12, 10, 8}, .periodic = {true});
    slv_var *u = VARIABLE(grid, "u", .centering = SLV_NODE);
    slv_scalar *change = SCALAR(rt, "change", .reduction = SLV_REDUCE_MAX);
    WALL(u, SLV_Y_LOW, SLV_DIRICHLET, .value = 7);
    give_numbers(u);
    slv_graph *step = slv_graph_create(rt, "step");
    const int radius = 1;
    ADD(step, .kernel = &diffuse, .region = slv_interior(1),
        .uses = {slv_reads_old(u, radius), slv_computes(u), slv_constant(&radius, sizeof radius),
                 slv_reduces(change)});
    ADD(step, .kernel = &add_scalar, .region = gaining,
        .uses = {slv_modifies(u), slv_reads_scalar(slv_time(rt))});
    desc.files.folder = folder;
    desc.files.no_fields = true;
    run_graph(step, &desc);
    outcome it = finish_with(step, step, u, change);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/history.csv", folder);
    FILE *file = here.rank == 0 ? fopen(path, "r") : NULL;
    if (file) {
        snprintf(it.history, sizeof it.history, "%s", contents_of(file));
        fclose(file);
    }
    assert_true(here.rank > 0 || count_in(it.history, "\n") > 3);
    remove_folder(folder);
    return it;
}

static void every_step_has_its_time_and_its_row(void)
{
    static const slv_run_desc descs[] = {
        {.end_time = 3.3, .dt = {0.2, .land_on_end = true}},
        {.max_steps = 23, .dt.value = 0.1, .files.history_every = 7},
    };
    for (int n = 0; n < SLV_LENGTH(descs); n++) {
        const outcome plain = run_timed("off", descs[n], slv_interior(2));
        const outcome fused = run_timed("wide", descs[n], slv_interior(2));
        assert_same(&fused, &plain);
        assert_true(fused.blocked_passes >= 12);
    }
}

static void points_that_are_only_modified_keep_passes_apart(void)
{
    const slv_run_desc desc = {.max_steps = 7, .dt.value = 0.1};
    const outcome plain = run_timed("off", desc, (slv_region){0});
    const outcome fused = run_timed("wide", desc, (slv_region){0});
    assert_same(&fused, &plain);
}

/* The grid takes several tiles along each axis. */
static void threads_of_several_rows_apply_the_walls(void)
{
    const heat h = make_heat(start_light("wide"), &(slv_grid_desc){.cells = {33, 23, 9}}, 1);
    RUN(h.step, .max_steps = 7);
    const slv_temporal_block *block = h.step->program->loop->temporal_block;
    assert_int_equal(block->made, 6);
    assert_contains(h.step->program->launches.items[0]->source.text, "KEPT");
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

/* `size` is an inexact sum, which falls by half in each pass. */
static outcome run_until(const char *fuse, double below, int64_t most_passes, bool is_inner)
{
    slv_runtime *rt = start_light(fuse);
    slv_grid *grid = GRID(rt, {16, 12, 8}, .patch = {16, 12, 4});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *mean = VARIABLE(grid, "mean", .temporary = true);
    slv_scalar *size = SCALAR(rt, "size", .reduction = SLV_REDUCE_SUM);
    WALL(u, SLV_EVERY_WALL, SLV_NEUMANN);
    give_numbers(u);
    slv_graph *pass = slv_graph_create(rt, "pass");
    ADD(pass, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_old(u, 1)), slv_computes(mean)});
    ADD(pass, .kernel = &halve,
        .uses = {slv_reads_new(mean, 0), slv_computes(u),
                 slv_reduces(SCALAR(rt, "largest", .reduction = SLV_REDUCE_MAX))});
    ADD(pass, .kernel = &add_up, .uses = {slv_reads_new(u, 0), slv_reduces(size)});
    slv_graph *step = is_inner ? slv_graph_create(rt, "step") : pass;
    if (is_inner)
        REPEAT(step, pass, .until = size, .below = below, .max_passes = most_passes);
    RUN(step, .until = is_inner ? NULL : size, .below = below,
        .max_steps = is_inner ? 1 : most_passes);
    return finish_with(step, pass, u, size);
}

/* The limit is the plain plan's very sum, which a group would miss by a bit either way. */
static void a_loop_stops_at_the_same_pass(void)
{
    for (int passes = 7; passes < 10; passes++) {
        const double sum = run_until("off", 1e-300, passes, false).reduction;
        const double below = passes < 9 ? sum : nextafter(sum, 0);
        const outcome plain = run_until("off", below, 99, passes % 2);
        const outcome fused = run_until("wide", below, 99, passes % 2);
        assert_same(&fused, &plain);
        assert_int_equal(fused.passes, passes + (passes == 9));
        assert_true(fused.blocked_passes >= 6);
    }
}

SUITE(fused_passes) = {
    TEST(every_step_has_its_time_and_its_row, 1, GPU),
    TEST(every_step_has_its_time_and_its_row, 2, GPU),
    TEST(points_that_are_only_modified_keep_passes_apart, 1, GPU),
    TEST(threads_of_several_rows_apply_the_walls, 1, GPU),
    TEST(a_loop_stops_at_the_same_pass, 1, GPU),
    {0},
};
