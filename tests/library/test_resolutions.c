/* Reads of finer and coarser grids, against a serial evaluation of what the headers promise. */
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/mesh/shares.h"
#include "datawarehouse/variable.h"
#include "resolution_kernels.h"
#include "support/balancing.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/random.h"
#include "support/spy.h"

#include <stdlib.h>

enum {
    CASES = 20,
    READERS = 3,
    MOST_CELLS = 6000,
    WALL_VALUE = 3,
    STEPS = 3
};

static const int halves[] = {2, 2, 2};

/* The wall of the last axis that the point lies beyond decides. */
static double expected_at(const slv_var *var, const int at[3], int salt, int component)
{
    const slv_box all = slv_var_box(var);
    int p[3] = {at[0], at[1], at[2]};
    for (int axis = 2; axis >= 0; axis--) {
        const int cells = var->grid->info.cells[axis];
        if (var->grid->info.periodic[axis])
            p[axis] = (p[axis] % cells + cells) % cells;
        if (p[axis] >= 0 && p[axis] < all.hi[axis])
            continue;
        const slv_wall_kind kind = var->walls[2 * axis + (p[axis] > 0)]->kind;
        if (kind == SLV_ZERO_GHOSTS)
            return 0;
        p[axis] = (p[axis] > 0 ? 2 * cells : 0) - p[axis] - (all.hi[axis] == cells);
        const double mirror = expected_at(var, p, salt, component);
        return kind == SLV_DIRICHLET ? 2 * WALL_VALUE - mirror : mirror;
    }
    const int value = point_value(p[0], p[1], p[2], salt);
    return component < 0 ? value : component == 0 ? value + 1 : 2 * value;
}

typedef struct reader {
    slv_var *sum;
    pattern offsets;
    int finer[3];
} reader;

static void anchor_of(const reader *r, int at[3])
{
    for (int axis = 0; axis < 3; axis++)
        at[axis] = r->finer[axis] > 0 ? at[axis] * (1 << r->finer[axis])
                                      : at[axis] / (1 << -r->finer[axis]);
}

static slv_box offsets_of(const pattern *p)
{
    return (slv_box){{p->low[0], p->low[1], p->low[2]},
                     {p->high[0] + 1, p->high[1] + 1, p->high[2] + 1}};
}

static slv_status weigh_by_patch(const slv_patch *patch)
{
    const reader *r = patch->user;
    const slv_view *views = patch->views;
    const slv_box offsets = offsets_of(&r->offsets);
    SLV_FOR_BOX (patch->box, i, j, k) {
        int at[3] = {i, j, k};
        anchor_of(r, at);
        double sum = 0;
        SLV_FOR_BOX (offsets, di, dj, dk) {
            const int x = at[0] + di, y = at[1] + dj, z = at[2] + dk; /* NOLINT */
            if (pattern_has(&r->offsets, di, dj, dk))
                sum += offset_weight(di, dj, dk) *
                       (1000 * SLV_ELEMENT(double, views[0], x, y, z) +
                        (double)(SLV_COMPONENT(float, views[1], x, y, z, 0) -
                                 3 * SLV_COMPONENT(float, views[1], x, y, z, 1)));
        }
        SLV_ELEMENT(double, views[3], i, j, k) = sum;
    }
    return SLV_OK;
}

static void compare(const reader *r, const slv_var *u, int salt)
{
    const slv_box all = slv_var_box(r->sum);
    const slv_box offsets = offsets_of(&r->offsets);
    double *values = calloc((size_t)slv_box_volume(all) + 1, sizeof *values);
    assert_non_null(values);
    assert_int_equal(slv_var_read(r->sum, all, values), SLV_OK);
    int n = 0;
    SLV_FOR_BOX (all, i, j, k) {
        if (n++ % here.ranks != here.rank)
            continue;
        int at[3] = {i, j, k};
        anchor_of(r, at);
        double sum = 0;
        SLV_FOR_BOX (offsets, di, dj, dk) {
            const int p[3] = {at[0] + di, at[1] + dj, at[2] + dk};
            if (pattern_has(&r->offsets, di, dj, dk))
                sum += offset_weight(di, dj, dk) *
                       (1000 * expected_at(u, p, salt, -1) + expected_at(u, p, salt, 0) -
                        3 * expected_at(u, p, salt, 1));
        }
        if (values[n - 1] != sum)
            fail_msg("RESOLUTION_SEED=%d: %s is %g at (%d, %d, %d), not %g", (int)here.seed,
                     r->sum->name, values[n - 1], i, j, k, sum);
    }
    free(values);
}

static slv_grid *random_root(dice *d, slv_runtime *rt)
{
    static const int most[] = {90, 30, 12};
    const int dimensions = roll(d, 1, 3);
    slv_grid_desc desc = {0};
    int *patches = one_in(d, 2) ? desc.patch : desc.patches;
    for (int axis = 0; axis < dimensions; axis++) {
        desc.cells[axis] = roll(d, 1, most[axis == 0 ? dimensions > 1 : dimensions - 1]);
        desc.periodic[axis] = one_in(d, 3);
        patches[axis] = roll(d, 1, slv_min(desc.cells[axis], 8));
    }
    return slv_grid_create(rt, &desc);
}

/* Grids this small would all gather on one rank. */
static slv_grid *random_relative(dice *d, slv_grid *grid)
{
    for (int turns = roll(d, 0, 2); turns > 0; turns--) {
        const int ratio[] = {1 << roll(d, 0, 2), 1 << roll(d, 0, 2), 1 << roll(d, 0, 2)};
        const bool refines =
            one_in(d, 3) && grid->info.cell_count * ratio[0] * ratio[1] * ratio[2] < MOST_CELLS;
        grid = refines ? slv_grid_create_finer(grid, ratio) : slv_grid_create_coarser(grid, ratio);
        grid->gathered_cells = one_in(d, 2) ? 0 : roll(d, 0, (int)grid->info.cell_count);
    }
    return grid;
}

static slv_centering random_centering(dice *d, const slv_grid *grid)
{
    return one_in(d, 2) ? SLV_CELL
                        : (slv_centering)roll(d, SLV_NODE, SLV_NODE + grid->info.dimensions);
}

static pattern pattern_for(reader *r, const slv_use *read)
{
    pattern p = {0};
    const slv_grid *grid = r->sum->grid;
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        const bool between = slv_staggered(r->sum->stagger, axis);
        const bool alike = between == slv_staggered(read->var->stagger, axis);
        const int further = alike ? read->ghosts[axis] : slv_max(read->ghosts[axis], 1) - 1;
        r->finer[axis] = slv_finer_by(read->var->grid, grid, axis);
        p.near_low[axis] = -(between && !alike);
        p.near_high[axis] = between ? 0 : (1 << slv_max(r->finer[axis], 0)) - alike;
        p.low[axis] = p.near_low[axis] - further;
        p.high[axis] = p.near_high[axis] + further;
        if (read->corners) {
            p.near_low[axis] = p.low[axis];
            p.near_high[axis] = p.high[axis];
        }
    }
    return p;
}

/* A mirror needs a grid as thick as the read is deep. */
static void set_random_walls(dice *d, slv_var *u, slv_var *pair)
{
    static const slv_wall_kind kinds[] = {SLV_ZERO_GHOSTS, SLV_NEUMANN, SLV_DIRICHLET};
    for (slv_side side = 0; side < SLV_EVERY_WALL; side++) {
        const int axis = (int)side / 2;
        if (!slv_has_walls(u->grid, axis))
            continue;
        const int last = u->grid->info.cells[axis] < 5     ? 0
                         : slv_staggered(u->stagger, axis) ? 1
                                                           : 2;
        const slv_wall_kind kind = kinds[roll(d, 0, last)];
        WALL(u, side, kind, .value = kind == SLV_DIRICHLET ? WALL_VALUE : 0);
        WALL(pair, side, kind, .value = kind == SLV_DIRICHLET ? WALL_VALUE : 0);
    }
}

static void check_case(void)
{
    static const char *const names[READERS] = {"first", "second", "third"};
    dice d = {here.seed};
    dice own = {here.seed << 8 | (uint64_t)here.rank};
    static const char *const modes[] = {"", "", "", "--check", "--protect full"};
    slv_runtime *rt = start_formatted("--threads %d %s", roll(&own, 1, 3), modes[roll(&d, 0, 4)]);
    slv_grid *root = random_root(&d, rt);
    slv_grid *source = random_relative(&d, root);
    const bool constant = one_in(&d, 4);
    const slv_centering centering = random_centering(&d, source);
    slv_var *u = VARIABLE(source, "u", centering, .temporary = !constant && one_in(&d, 2));
    slv_var *pair = VARIABLE(source, "pair", centering, SLV_FLOAT, 2);
    set_random_walls(&d, u, pair);
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(constant ? init : step, .kernel = &scribble,
        .uses = {slv_computes(u), slv_computes(pair), slv_reads_scalar(slv_time(rt))});

    reader readers[READERS] = {0};
    slv_grid *grid = NULL;
    for (reader *r = readers; r < readers + READERS; r++) {
        while (!grid || slv_why_unrelated(grid, source) || one_in(&d, 2))
            grid = random_relative(&d, one_in(&d, 2) ? root : source);
        r->sum = VARIABLE(grid, names[r - readers], random_centering(&d, grid));
        slv_use reads[2];
        reads[0] = slv_with_ghosts((constant ? slv_reads_old : slv_reads_new)(u, 0), roll(&d, 0, 2),
                                   roll(&d, 0, 2), roll(&d, 0, 1));
        reads[0].corners = one_in(&d, 2);
        reads[1] = reads[0];
        reads[1].var = pair;
        r->offsets = pattern_for(r, reads);
        const bool by_patch = one_in(&d, 5);
        ADD(step, .kernel = by_patch ? NULL : &weigh_across,
            .function = by_patch ? weigh_by_patch : NULL, .user = r, .repeatable = by_patch,
            .uses = {reads[0], reads[1], slv_constant(&r->offsets, sizeof r->offsets),
                     slv_computes(r->sum)});
        if (here.device == HYBRID)
            grid->wishes.cpu_part = roll(&d, 0, 4) / 4.0;
    }
    if (here.device == HYBRID)
        source->wishes.cpu_part = roll(&d, 0, 4) / 4.0;
    RUN(step, .init = init, .max_steps = STEPS, .dt.value = 1,
        .callback = here.ranks > 1 && one_in(&d, 2) ? shuffle_after_step : NULL, .user = root);
    if (slv_failure(rt))
        fail_msg("RESOLUTION_SEED=%d: %s", (int)here.seed, slv_failure_message(rt));
    for (int n = 0; n < READERS; n++)
        compare(&readers[n], u, constant ? 0 : STEPS - 1);
    finish(rt);
}

static void random_reads_match_a_serial_evaluation(void)
{
    const long first = setting("RESOLUTION_SEED", 100000L * (100 * here.ranks + (int)here.device));
    for (long n = 0; n < setting("RESOLUTION_CASES", CASES); n++) {
        here.seed = (uint64_t)(first + n);
        check_case();
    }
}

static void relatives_are_covered_by_patches_and_shares(void)
{
    slv_runtime *rt = start("");
    dice d = {7};
    for (int n = 0; n < 500; n++) {
        const slv_grid *grid = random_relative(&d, random_relative(&d, random_root(&d, rt)));
        const slv_box patches = slv_all_patches(grid);
        SLV_FOR_BOX (patches, i, j, k) {
            const slv_box patch = {{i, j, k}, {i + 1, j + 1, k + 1}};
            const slv_box under = slv_patches_under(grid, slv_cells_of(grid, patch));
            assert_memory_equal(&under, &patch, sizeof patch);
        }
        int64_t cells = 0;
        for (int ranks = roll(&d, 1, 12), rank = 0; rank < ranks; rank++)
            cells += slv_box_volume(slv_cells_of(grid, slv_share_of(grid, ranks, rank)));
        assert_int_equal(cells, grid->info.cell_count);
    }
    finish(rt);
}

static void small_grids_gather_on_fewer_ranks(void)
{
    static const int expected[] = {64, 64, 32, 4, 1, 1};
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, {128, 128, 128}, .upper = {1, 2, 3});
    grid = slv_grid_create_finer(grid, halves);
    for (int level = 0; level < SLV_LENGTH(expected); level++) {
        int holders = 0;
        for (int rank = 0; rank < 64; rank++)
            holders += !slv_box_empty(slv_share_of(grid, 64, rank));
        assert_int_equal(holders, expected[level]);
        assert_exactly(slv_grid_describe(grid).spacing[2], 3.0 / (256 >> level));
        grid = slv_grid_create_coarser(grid, halves);
    }
    finish(rt);
}

static slv_graph *weighing(slv_runtime *rt, slv_grid *from, slv_grid *to, int high)
{
    const pattern offsets = {.high = {high, high, high}, .near_high = {high, high, high}};
    slv_var *u = VARIABLE(from, "u");
    slv_var *pair = VARIABLE(from, "pair", .type = SLV_FLOAT, .components = 2);
    WALL(u, SLV_EVERY_WALL, SLV_ZERO_GHOSTS);
    WALL(pair, SLV_EVERY_WALL, SLV_ZERO_GHOSTS);
    slv_graph *graph = slv_graph_create(rt, "transfer");
    ADD(graph, .kernel = &scribble,
        .uses = {slv_computes(u), slv_computes(pair), slv_reads_scalar(slv_time(rt))});
    ADD(graph, .kernel = &weigh_across,
        .uses = {slv_reads_new(u, 0), slv_reads_new(pair, 0),
                 slv_constant(&offsets, sizeof offsets), slv_computes(VARIABLE(to, "sum"))});
    return graph;
}

static void grids_that_line_up_need_no_copy_or_message(void)
{
    slv_runtime *rt = start("");
    slv_grid *fine = GRID(rt, {17, 13, 11}, .patch = {4, 4, 4});
    slv_grid *coarse = slv_grid_create_coarser(fine, halves);
    coarse->gathered_cells = 0;
    slv_run_once(weighing(rt, fine, coarse, 1));
    slv_run_once(weighing(rt, coarse, fine, 0));
    assert_int_equal(spy.counts.copies, 0);
    assert_int_equal(spy.counts.sweeps, 4);
    finish(rt);
}

static void ghosts_become_zero_when_the_wall_changes(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {3, 3, 3});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *mean = VARIABLE(grid, "mean");
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *graph = slv_graph_create(rt, "average");
    ADD(init, .kernel = &set_to_scalar,
        .uses = {slv_computes(u), slv_reads_scalar(SCALAR(rt, "level", .value = 27))});
    ADD(graph, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_old(u, 1)), slv_computes(mean)});
    WALL(u, SLV_EVERY_WALL, SLV_NEUMANN);
    RUN(graph, .init = init, .max_steps = 1);
    assert_exactly(first_value(mean), 27);
    WALL(u, SLV_EVERY_WALL, SLV_ZERO_GHOSTS);
    slv_run_once(graph);
    assert_exactly(first_value(mean), 8);
    finish(rt);
}

static void offsets_along_absent_axes_count_as_zero(void)
{
    for (int dimensions = 1; dimensions <= 2; dimensions++) {
        slv_runtime *rt = start(here.device == CPU ? "--check" : "");
        slv_grid *fine = GRID(rt, .cells = {20, 2 * dimensions - 2});
        slv_grid *coarse = slv_grid_create_coarser(fine, halves);
        slv_run_once(weighing(rt, fine, coarse, 1));
        double sum = 0;
        SLV_FOR_BOX (((slv_box){.hi = {2, 2, 2}}), di, dj, dk)
            sum += offset_weight(di, dj, dk) *
                   (995 * point_value(di, dj * (dimensions - 1), 0, 0) + 1);
        assert_exactly(first_value(coarse->vars), sum);
        finish(rt);
    }
}

static uint64_t run_two_grids(const char *flags, const char *folder, int steps)
{
    slv_runtime *rt = start_formatted("%s %s", flags, folder);
    slv_grid *fine = GRID(rt, {9, 6, 5}, .patch = {2, 2, 2});
    slv_grid *coarse = slv_grid_create_coarser(fine, halves);
    slv_graph *step = weighing(rt, fine, coarse, 1);
    slv_var *namesake = VARIABLE(coarse, "u");
    give_numbers(namesake);
    ADD(step, .kernel = &add_scalar,
        .uses = {slv_modifies(namesake), slv_reads_scalar(slv_time(rt))});
    RUN(step, .max_steps = steps, .dt.value = 1);
    const uint64_t checksum = measure(namesake).checksum + measure(namesake->next).checksum;
    finish(rt);
    return checksum;
}

static void related_grids_are_written_and_restart(void)
{
    const char *folder = make_folder("resolutions");
    run_two_grids("--output-every 3 --checkpoint-every 3 --output", folder, 3);
    assert_int_equal(run_two_grids("--restart", folder, 5), run_two_grids("", "", 5));
    remove_folder(folder);
}

static void mistakes_are_named(void)
{
    slv_runtime *rt = start("--check");
    slv_grid *fine = GRID(rt, .cells = {16, 16, 16});
    assert_null(slv_grid_create_coarser(fine, (int[]){2, 3, 2}));
    assert_failure(rt, SLV_BAD_INPUT, "slv_grid_create_coarser", "along y is 3");
    assert_null(slv_grid_create_finer(GRID(rt, .cells = {SLV_MAX_CELLS_PER_AXIS}), halves));
    assert_failure(rt, SLV_BAD_INPUT, "slv_grid_create_finer", "are more than");

    slv_grid *coarse = slv_grid_create_coarser(fine, halves);
    slv_var *a = VARIABLE(fine, "a");
    slv_graph *graph = slv_graph_create(rt, "wrong");
    ADD(graph, .kernel = &add_one,
        .uses = {slv_reads_old(a, 0), slv_computes(VARIABLE(coarse, "b"))});
    assert_failure(rt, SLV_BAD_INPUT, "\"a\" is on another grid", "SLV_IN_ACROSS");
    ADD(graph, .function = do_nothing,
        .uses = {slv_computes(a), slv_computes(VARIABLE(coarse, "c"))});
    assert_failure(rt, SLV_BAD_INPUT, "writes on one grid only");
    slv_var *far = VARIABLE(slv_grid_create_coarser(coarse, (int[]){1, 1, 4}), "far");
    ADD(graph, .function = do_nothing, .uses = {slv_computes(a), slv_reads_old(far, 0)});
    assert_failure(rt, SLV_BAD_INPUT, "ratio is above 4");

    slv_run_once(weighing(rt, fine, coarse, 2));
    assert_failure(rt, SLV_TASK_FAILED, "at offset (2, 0, 0), beyond the ghosts");
    finish(rt);
}

SUITE(resolutions) = {
    TEST(random_reads_match_a_serial_evaluation, 1, CPU | GPU | HYBRID),
    TEST(random_reads_match_a_serial_evaluation, 3, CPU | DIRECT),
    TEST(random_reads_match_a_serial_evaluation, 4, CPU | STAGED | HYBRID),
    TEST(relatives_are_covered_by_patches_and_shares, 1, CPU),
    TEST(small_grids_gather_on_fewer_ranks, 1, CPU),
    TEST(grids_that_line_up_need_no_copy_or_message, 3, GPU),
    TEST(ghosts_become_zero_when_the_wall_changes, 1, BOTH),
    TEST(offsets_along_absent_axes_count_as_zero, 1, BOTH),
    TEST(related_grids_are_written_and_restart, 2, CPU),
    TEST(mistakes_are_named, 1, CPU),
    {0},
};
