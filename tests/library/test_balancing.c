/* Cutting by cost, moving patches and particles, and the decision to do so. The property test, and
 * those of resolutions, refinement and scatter, move their grids at random too. */
#include "datawarehouse/mesh/partition.h"
#include "datawarehouse/particles/jobs.h"
#include "scheduler/run/balance.h"
#include "scheduler/run/costs.h"
#include "support/balancing.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/random.h"
#include "support/walk.h"

#include <stdio.h>
#include <stdlib.h>

static const slv_grid_desc cube = {.cells = {8, 8, 32}, .patch = {4, 4, 1}};

/* Every patch has one owner. Returns the highest cost. */
static int64_t check_layout(slv_arena *arena, const slv_cost_table *table, slv_division layout)
{
    const slv_grid *grid = table->grid;
    const slv_shares shares = slv_shares_in(arena, grid, layout, slv_all_patches(grid));
    int64_t patches = 0;
    int *boxes = SLV_NEW(arena, int, layout.ranks);
    SLV_FOR_EACH (share, shares) {
        const slv_box own = slv_share_in(grid, layout, share->number);
        assert_memory_equal(&own, &share->patches, sizeof own);
        assert_true(share->rank < layout.ranks && slv_box_contains(slv_all_patches(grid), own));
        assert_true(++boxes[share->rank] <= 1 + slv_is_paired(layout));
        for (const slv_share *other = shares.items; other < share; other++)
            assert_false(other->number >= share->number || slv_box_overlaps(other->patches, own));
        patches += slv_box_volume(own);
    }
    assert_int_equal(patches, grid->info.patch_count);
    return slv_highest_cost(arena, table, layout);
}

static void any_costs_give_shares_that_cover_the_grid(void)
{
    slv_runtime *rt = start("");
    dice d = {3};
    for (int n = 0; n < 150; n++) {
        slv_grid_desc desc = {.patch = {1, 1, 1}};
        for (int dimensions = roll(&d, 1, 3), axis = 0; axis < dimensions; axis++)
            desc.cells[axis] = roll(&d, 1, dimensions == 1 ? 400 : 7);
        const slv_grid *grid = slv_grid_create(rt, &desc);
        slv_arena arena = {0};
        int64_t *costs = SLV_NEW(&arena, int64_t, grid->info.patch_count);
        int64_t total = 0;
        for (int64_t patch = 0, most = roll(&d, 0, 9); patch < grid->info.patch_count; patch++)
            total += costs[patch] = (1 << roll(&d, 0, (int)most)) - 1;
        const slv_cost_table table = slv_tabulate_costs(&arena, grid, costs);
        assert_int_equal(slv_cost_of(&table, slv_all_patches(grid)), total);
        const int ranks = roll(&d, 1, 12);
        const int64_t highest = check_layout(&arena, &table, slv_partition(&arena, &table, ranks));
        assert_true(highest <= 2 * (total / ranks + table.highest));
        const slv_division paired = slv_partition_in_pairs(&arena, &table, ranks, highest);
        assert_true(!paired.cuts || check_layout(&arena, &table, paired) < highest);
        slv_arena_free(&arena);
    }
    finish(rt);
}

static bool is_costly(int pattern, int n, int i, int j, int k, dice *d)
{
    const double x = (i + 0.5) / n - 0.45;
    const double y = (j + 0.5) / n - 0.55;
    const double z = (k + 0.5) / n - 0.5;
    const bool choices[] = {k < n / 4, i < n / 2 && j < n / 2, x * x + y * y + z * z < 0.1527,
                            one_in(d, 4)};
    return choices[pattern];
}

/* Of a cube with the same volume. */
static double relative_surface(slv_box box)
{
    const double x = slv_box_length(box, 0);
    const double y = slv_box_length(box, 1);
    const double z = slv_box_length(box, 2);
    return (x * y + y * z + z * x) / (3 * pow(x * y * z, 2.0 / 3));
}

static void check_many_ranks(slv_runtime *rt, int n, int pattern)
{
    static const char *const names[] = {"slab", "column", "ball", "random"};
    const int ranks = 1024;
    const slv_grid *grid = GRID(rt, {16 * n, 16 * n, 16 * n}, .patches = {n, n, n});
    const slv_box all = slv_all_patches(grid);
    slv_arena arena = {0};
    dice d = {1};
    int64_t *costs = SLV_NEW(&arena, int64_t, grid->info.patch_count);
    SLV_FOR_BOX (all, i, j, k)
        costs[i + n * (j + n * k)] = is_costly(pattern, n, i, j, k, &d) ? 10 : 1;
    const slv_cost_table table = slv_tabulate_costs(&arena, grid, costs);
    const double mean = (double)slv_cost_of(&table, all) / ranks;
    const double start = slv_seconds();
    const slv_division boxes = slv_partition(&arena, &table, ranks);
    const int64_t of_boxes = slv_highest_cost(&arena, &table, boxes);
    const slv_division paired = slv_partition_in_pairs(&arena, &table, ranks, of_boxes * 19 / 20);
    const slv_division layout = paired.cuts ? paired : boxes;
    const double seconds = slv_seconds() - start;
    const double imbalance = (double)check_layout(&arena, &table, layout) / mean;
    const int leaves = slv_leaves_of(layout);
    double surface = 0;
    for (int leaf = 0; leaf < leaves; leaf++)
        surface += relative_surface(slv_share_in(grid, layout, leaf)) / leaves;
    printf(
        "%d^3 patches, %s: imbalance %.3f in %d boxes, %.3f in one each, from %.3f; surface %.2f; "
        "%.2f s\n",
        n, names[pattern], imbalance, leaves, (double)of_boxes / mean,
        (double)slv_highest_cost(&arena, &table, (slv_division){ranks, NULL}) / mean, surface,
        seconds);
    assert_true(surface < 1.6);
    assert_true(imbalance <= 1.1);
    slv_arena_free(&arena);
}

static void a_thousand_ranks_end_within_a_tenth_of_the_mean(void)
{
    static const int sizes[] = {16, 24, 32, 48, 64};
    slv_runtime *rt = start("");
    if (!getenv("BALANCING_TABLE"))
        check_many_ranks(rt, 48, 2);
    for (int pattern = 0; pattern < 4 && !getenv("BALANCING_TABLE"); pattern++)
        check_many_ranks(rt, 16, pattern);
    for (int n = 0; getenv("BALANCING_TABLE") && n < 4 * SLV_LENGTH(sizes); n++)
        check_many_ranks(rt, sizes[n / 4], n % 4);
    finish(rt);
}

static void a_move_must_repay_itself(void)
{
    const slv_prospect good = {.step_seconds = 1, .steps_passed = 10, .steps_left = 10, .price = 4};
    assert_true(slv_move_pays(good, 0.5));
    assert_false(slv_move_pays(good, 0.7));
    assert_false(slv_move_pays((slv_prospect){1, 10, 7, 4}, 0.5));
    assert_false(slv_move_pays((slv_prospect){1, 7, HUGE_VAL, 4}, 0.5));
    assert_false(slv_move_pays((slv_prospect){1, 1e9, HUGE_VAL, 0}, 0.99));
}

static slv_status set_costs(const slv_patch *patch)
{
    SLV_ELEMENT(float, patch->views[0], patch->index[0], patch->index[1], patch->index[2]) =
        patch->index[2] < 8 ? (float)SLV_VALUE(double, patch->views[1]) : 1;
    return SLV_OK;
}

/* The lowest quarter of the cube has this cost, and the rest 1. */
static slv_var *costs_with_quarter(const heat *h, double cost)
{
    char name[24];
    snprintf(name, sizeof name, "cost %d", h->rt->subjects);
    slv_var *costs = VARIABLE(h->grid, name, SLV_PER_PATCH, SLV_FLOAT);
    slv_graph *init = slv_graph_create(h->rt, "costs");
    ADD(init, .function = set_costs,
        .uses = {slv_computes(costs), slv_constant(&cost, sizeof cost)});
    slv_run_once(init);
    return costs;
}

typedef struct watch {
    const slv_grid *grid;
    slv_scalar *going;
} watch;

static slv_status end_after_a_move(const slv_run_result *so_far, void *user)
{
    slv_scalar_set(((watch *)user)->going, so_far->moves == 0);
    return SLV_OK;
}

/* However slow the machine is, in the end a move is worth its price. */
static slv_run_result run_until(slv_step_callback *end, const heat *h, slv_balance_desc balance)
{
    watch it = {h->grid, SCALAR(h->rt, "going", .value = 1)};
    slv_scalar *gone = SCALAR(h->rt, "gone", SLV_REDUCE_SUM);
    ADD(h->step, .kernel = &carry_total,
        .uses = {slv_reads_old(h->u, 0), slv_reads_scalar(it.going), slv_reduces(gone)});
    const slv_run_result result = RUN(h->step, .until = gone, .max_seconds = 60, .balance = balance,
                                      .callback = end, .user = &it);
    assert_fine(h->rt);
    assert_int_equal(result.stop_reason, SLV_STOP_CONVERGED);
    assert_true(result.moves > 0);
    return result;
}

static void given_costs_even_out_and_change_no_bit(void)
{
    const heat h = make_heat(start("--protect full"), &cube, 1);
    const slv_balance_desc balance = {.costs = costs_with_quarter(&h, 10)};
    assert_exactly(run_until(end_after_a_move, &h, balance).imbalance, 88.0 / 52);
    const slv_run_result after = RUN(h.step, .max_steps = 45, .balance = balance);
    assert_int_equal(after.moves, 0);
    assert_true(after.imbalance >= 1 && after.imbalance < 1.1);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

/* Of its 8 patches, 2 cost 10. One box for each of 2 ranks gives 10 and 16, at best. */
static const slv_grid_desc stack = {.cells = {6, 5, 16}, .patch = {6, 5, 2}};

static slv_status set_stack_costs(const slv_patch *patch)
{
    SLV_ELEMENT(int, patch->views[0], 0, 0, patch->index[2]) = patch->index[2] < 2 ? 10 : 1;
    return SLV_OK;
}

static void two_boxes_even_out_what_one_cannot(void)
{
    const char *folder = make_folder("pairs");
    const heat h = make_heat(
        start_formatted("--protect partial --checkpoint-every 999999 --output %s", folder), &stack,
        2);
    const slv_balance_desc balance = {4, VARIABLE(h.grid, "cost", SLV_PER_PATCH, SLV_INT)};
    slv_graph *init = slv_graph_create(h.rt, "costs");
    ADD(init, .function = set_stack_costs, .repeatable = true,
        .uses = {slv_computes(balance.costs)});
    slv_run_once(init);
    run_until(end_after_a_move, &h, balance);
    assert_exactly(RUN(h.step, .max_steps = 9, .balance = balance).imbalance, 1);
    assert_int_equal(h.grid->layout->own.count, 2);
    assert_equals_serial_run(&h, 2);

    const uint64_t checksum = measure(h.u).checksum;
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s/step_%06d.vtkhdf", folder, (int)slv_graph_passes(h.step));
    slv_var *copy = VARIABLE(h.grid, "copy");
    slv_var_load(copy, file, "u");
    assert_true(measure(copy).checksum == checksum);

    slv_particles_create(h.grid, &(slv_particles_desc){.name = "dust"});
    slv_run_once(h.step);
    assert_int_equal(h.grid->layout->own.count, 1);
    assert_equals_serial_run(&h, 2);
    finish(h.rt);
    remove_folder(folder);
}

static void an_even_load_stays_where_it_is(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    const slv_run_result result =
        RUN(h.step, .max_steps = 200, .balance = {2, costs_with_quarter(&h, 1)});
    assert_int_equal(result.moves, 0);
    assert_exactly(result.imbalance, 1);
    assert_null(h.grid->cuts);
    finish(h.rt);
}

static slv_status sleep_in_first_patch(const slv_patch *patch)
{
    if (patch->index[2] < 8 && patch->index[0] + patch->index[1] == 0)
        delay(patch, 1000);
    return SLV_OK;
}

static void measured_costs_shrink_the_slow_share(void)
{
    const heat h = make_heat(start("--balance-every 4"), &cube, 1);
    ADD(h.step, .function = sleep_in_first_patch, .uses = {slv_reads_old(h.u, 0)});
    run_until(end_after_a_move, &h, (slv_balance_desc){0});
    assert_true(slv_box_volume(slv_share_of(h.grid, 2, 0)) < h.grid->info.patch_count / 2);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static slv_status end_once_shared(const slv_run_result *so_far, void *user)
{
    (void)so_far;
    const watch *it = user;
    const slv_box slow = {.hi = {1, 1, 8}};
    const int64_t own = slv_box_volume(slv_box_intersect(slow, slv_share_of(it->grid, 2, 0)));
    slv_scalar_set(it->going, own < 3 || own > 5);
    return SLV_OK;
}

/* The device tells only a rank's time, so this takes several moves. */
static void the_times_of_whole_launches_find_the_slow_patches(void)
{
    const heat h = make_heat(start("--balance-every 2"), &cube, 1);
    ADD(h.step, .gpu_function = sleep_in_first_patch, .uses = {slv_reads_old(h.u, 0)});
    run_until(end_once_shared, &h, (slv_balance_desc){0});
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void a_run_is_measured_after_one_that_was_not(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    ADD(h.step, .function = sleep_in_first_patch, .gpu_function = sleep_in_first_patch,
        .replayable = true, .uses = {slv_reads_old(h.u, 0)});
    for (int n = 0; n < 4; n++) {
        RUN(h.step, .max_steps = 6, .balance.every = n % 2 ? 100 : 0);
        const double seconds =
            slv_add_costs((slv_patch_costs){.grid = h.grid}, h.step->program, NULL);
        assert_true(n % 2 ? seconds >= (here.rank == 0 ? 5e-3 : 1e-9) : seconds == 0);
        slv_forget_costs(h.step->program, h.grid);
    }
    finish(h.rt);
}

static void particles_move_with_their_patches(void)
{
    const walk w = make_walk(
        start(""), (slv_grid_desc){{12, 9, 5}, .patch = {2, 2, 2}, .periodic = {true, true}},
        (walk_rule){.reach = 3, .death_odds = 5}, 3000, true);
    RUN(w.step, w.birth, .max_steps = 4, .callback = shuffle_after_step, .user = w.grid);
    assert_walk_is_right(&w, 4);
    const slv_domain domain = slv_domain_of(w.grid);
    assert_true(slv_particles_bring(w.walkers, SLV_HOST));
    for (int64_t n = 0; n < w.walkers->all.end; n++)
        assert_int_equal(slv_fate_at(&domain, (double *)slv_value_at(w.position, SLV_HOST, n)),
                         SLV_STAYS);
    finish(w.rt);
}

static void the_cost_of_particles_is_where_they_are(void)
{
    const walk w = make_walk(start(""), (slv_grid_desc){{16}, .patch = {2}, .periodic = {true}},
                             (walk_rule){.reach = 3}, 5, true);
    RUN(w.step, w.birth, .max_steps = 1, .balance.every = 100);
    slv_forget_costs(w.step->program, w.grid);
    w.rt->times_tiles = true;
    slv_run_once(w.step);
    double costs[8] = {0};
    const double total =
        slv_add_costs((slv_patch_costs){w.grid, .all = costs}, w.step->program, NULL);
    for (int64_t n = 0; n < w.walkers->all.end; n++) {
        const double x = *(double *)slv_value_at(w.position, SLV_HOST, n);
        costs[(int)((x - WALK_LOWER) / WALK_STEP) / WALK_STEPS_PER_CELL / 2] -= total / 5;
    }
    assert_true(total > 0);
    for (int patch = 0; patch < 8; patch++)
        assert_true(fabs(costs[patch]) < 1e-9 * total);
    finish(w.rt);
}

static void a_run_that_moved_restarts(void)
{
    const char *folder = make_folder("balancing");
    heat h = make_heat(start_formatted("--output-every 1 --checkpoint-every 3 --output %s", folder),
                       &cube, 1);
    RUN(h.step, .max_steps = 3, .callback = shuffle_after_step, .user = h.grid);
    finish(h.rt);
    h = make_heat(start_formatted("--restart %s", folder), &cube, 1);
    shuffle_shares(h.grid, 7);
    assert_int_equal(RUN(h.step, .max_steps = 5).first_step, 3);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
    remove_folder(folder);
}

static void what_cannot_be_balanced_is_refused(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    RUN(h.step, .max_steps = 9, .balance.every = -1);
    assert_failure(h.rt, SLV_BAD_INPUT, "balance.every");
    RUN(h.step, .max_steps = 9, .balance.costs = VARIABLE(h.grid, "pair", .components = 2));
    assert_failure(h.rt, SLV_BAD_INPUT, "one component");
    RUN(h.step, .max_steps = 9, .balance = {2, VARIABLE(h.grid, "unset")});
    assert_failure(h.rt, SLV_BAD_INPUT, "no graph that has run computes the cost \"unset\"");
    RUN(h.step, .max_steps = 9, .balance = {2, costs_with_quarter(&h, -1)});
    assert_failure(h.rt, SLV_BAD_INPUT, "is -1 at (0, 0, 0)");
    RUN(h.step, .max_steps = 9,
        .balance.costs = VARIABLE(GRID(h.rt, {1 << 23}, .patch = {1}), "fine"));
    assert_failure(h.rt, SLV_BAD_INPUT, "at most 4194304 patches");
    slv_graph_add_collective(
        slv_graph_create(h.rt, "sum"),
        &(slv_collective_desc){SLV_COLLECTIVE_ALL_REDUCE, .reduction = SLV_REDUCE_SUM},
        slv_reads_old(h.u, 0), slv_modifies(h.u));
    RUN(h.step, .max_steps = 9, .balance.costs = h.u);
    assert_failure(h.rt, SLV_BAD_INPUT, "collective task cannot be balanced");
    finish(h.rt);
}

SUITE(balancing) = {
    TEST(any_costs_give_shares_that_cover_the_grid, 1, CPU),
    TEST(a_thousand_ranks_end_within_a_tenth_of_the_mean, 1, CPU),
    TEST(a_move_must_repay_itself, 1, CPU),
    TEST(given_costs_even_out_and_change_no_bit, 2, BOTH),
    TEST(two_boxes_even_out_what_one_cannot, 2, BOTH),
    TEST(an_even_load_stays_where_it_is, 2, CPU),
    TEST(measured_costs_shrink_the_slow_share, 2, CPU),
    TEST(the_times_of_whole_launches_find_the_slow_patches, 2, GPU),
    TEST(a_run_is_measured_after_one_that_was_not, 2, BOTH),
    TEST(particles_move_with_their_patches, 4, BOTH),
    TEST(the_cost_of_particles_is_where_they_are, 1, BOTH),
    TEST(a_run_that_moved_restarts, 3, CPU),
    TEST(what_cannot_be_balanced_is_refused, 2, BOTH),
    {0},
};
