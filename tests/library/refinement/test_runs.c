/* How a refined grid gets on with the rest of a run, and what it refuses. */
#include "datawarehouse/refinement/hierarchy.h"
#include "refinement/flow.h"
#include "refinement/random_flags.h"
#include "scheduler/execute/group_node.h"
#include "scheduler/run/costs.h"
#include "support/allocations.h"
#include "support/balancing.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/spy.h"
#include "support/walk.h"

#include <selvedge/profile.h>
#include <string.h>

static const slv_refined_region corner = {2, {0, 0, 0}, {0.3, 0.3, 0.3}};
static const flow_desc square = {{{24, 24}, .patch = {4, 4}}, .upwinding = 1, .swirls = true};

static flow *refined_flow(const char *flags)
{
    flow *it = make_flow(start(flags), &square);
    ADAPT(it->grid, .levels = 3, .patch = 4, .regions = &corner, .region_count = 1);
    slv_run_once(it->init);
    assert_fine(it->rt);
    return it;
}

static void memory_follows_the_patches_and_not_the_finest_grid(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {4096, 64});
    slv_var *u = VARIABLE(grid, "u");
    const slv_refined_region speck = {SLV_MAX_LEVELS - 1, {0.5, 0.5}, {0.500001, 0.500001}};
    ADAPT(grid, .levels = SLV_MAX_LEVELS, .regions = &speck, .region_count = 1);
    give_numbers(u);
    assert_true(measure(u).count < 2 * slv_grid_describe(grid).cell_count);
    assert_true(slv_grid_describe_level(grid, SLV_MAX_LEVELS - 1).cell_count > 0);
    finish(rt);
}

static void a_deeper_stencil_later_keeps_the_values_and_nests_again(void)
{
    flow *it = refined_flow("");
    RUN(it->step, .max_steps = 2, .dt.value = step_for(it, 1));
    const slv_var_stats before = measure(it->u);
    const int64_t cells = slv_grid_describe_level(it->grid, 1).cell_count;
    double finest[2][CARRIED];
    slv_var_read_level(it->u, 2, slv_box_at(5, 7, 0), finest[0]);
    slv_graph *deep = slv_graph_create(it->rt, "deep");
    ADD(deep, .function = do_nothing, .uses = {slv_reads_old(it->u, 12)});
    slv_run_once(deep);
    assert_true(slv_grid_describe_level(it->grid, 1).cell_count > cells);
    assert_true(fabs(measure(it->u).sum / before.sum - 1) < 1e-14);
    slv_var_read_level(it->u, 2, slv_box_at(5, 7, 0), finest[1]);
    assert_memory_equal(finest[0], finest[1], sizeof finest[0]);
    finish(it->rt);
}

static void steps_between_regrids_allocate_nothing(void)
{
    flow *it = refined_flow("--threads 2");
    int64_t allocations[2];
    for (int run = 0; run < 3; run++) {
        const int64_t before = count_allocations();
        RUN(it->step, .max_steps = run < 2 ? 4 : 24, .dt.value = step_for(it, 1));
        allocations[run / 2] = count_allocations() - before;
    }
    assert_int_equal(allocations[1], allocations[0]);
    finish(it->rt);
}

static void regrids_use_the_same_device_memory_again(void)
{
    flow *it = make_flow(start(""), &square);
    adapt_at_random(it->rt, it->grid, (slv_adapt_desc){.levels = 3, .patch = 4, .every = 1}, 2, 12);
    int64_t allocations[2];
    int64_t held[2];
    for (int run = 0; run < 2; run++) {
        const int64_t before = spy.counts.allocations;
        RUN(it->step, .init = it->init, .max_steps = run ? 30 : 3, .dt.value = step_for(it, 1));
        allocations[run] = spy.counts.allocations - before;
        held[run] = spy.counts.bytes_held;
    }
    assert_true(allocations[1] < 2 * allocations[0] && held[1] < 2 * held[0]);
    finish(it->rt);
}

static void a_level_that_does_not_move_keeps_its_arrays(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {16, 16});
    slv_var *u = VARIABLE(grid, "u");
    const slv_refined_region all = {1, {0, 0}, {1, 1}};
    random_flags *flags = adapt_at_random(
        rt, grid, (slv_adapt_desc){.levels = 3, .patch = 4, .regions = &all, .region_count = 1}, 1,
        3);
    give_numbers(u);
    const void *before = u->finer->field.arrays[0].memory[SLV_HOST].data;
    regrid_and_check(flags, 1);
    assert_true(slv_grid_describe_level(grid, 2).cell_count > 0);
    assert_ptr_equal(u->finer->field.arrays[0].memory[SLV_HOST].data, before);
    double values[2];
    slv_var_read_level(u, 1, (slv_box){{4, 6, 0}, {6, 7, 1}}, values);
    assert_exactly(values[1], 5 + NUMBER_BASE * 6);
    finish(rt);
}

static void one_launch_covers_the_blocks_of_a_level(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {32, 32, 32});
    slv_var *u = VARIABLE(grid, "u");
    adapt_at_random(rt, grid, (slv_adapt_desc){.levels = 2, .patch = 8}, 1, 40);
    slv_grid_regrid(grid);
    assert_true(slv_grid_describe_level(grid, 1).block_count > 20);
    const int64_t before = spy.counts.sweeps;
    give_numbers(u);
    assert_int_equal(spy.counts.sweeps - before, 2);
    const slv_box block = slv_grid_describe_level(grid, 1).blocks[17];
    double value = 0;
    slv_var_read_level(u, 1, slv_box_at(block.lo[0], block.lo[1], block.lo[2]), &value);
    assert_exactly(value, block.lo[0] + NUMBER_BASE * (block.lo[1] + NUMBER_BASE * block.lo[2]));
    finish(rt);
}

static void the_flags_stay_on_the_gpu(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {32, 32, 32});
    adapt_at_random(rt, grid, (slv_adapt_desc){.levels = 2, .patch = 8}, 1, 40);
    slv_grid_regrid(grid);
    assert_true(slv_grid_describe_level(grid, 1).block_count > 20);
    assert_true(spy.counts.transferred_bytes < 32L * 32 * 32);
    finish(rt);
}

static void faults_are_mended_on_every_level(void)
{
    static const char *const flags[] = {"", "--protect partial --inject-faults 60",
                                        "--protect full --inject-faults 60"};
    uint64_t checksums[SLV_LENGTH(flags)];
    for (int way = 0; way < SLV_LENGTH(flags); way++) {
        const bool faulty = way > 0;
        flow *it = make_flow(start(flags[way]), &square);
        adapt_at_random(it->rt, it->grid, (slv_adapt_desc){.levels = 3, .patch = 4}, 2, 12);
        slv_run_once(it->init);
        RUN(it->step, .max_steps = 9, .dt.value = step_for(it, 1));
        const slv_faults faults = slv_faults_get(it->rt);
        assert_int_equal(faults.injected, 60 * faulty);
        assert_true(faults.recovered == faults.detected && faults.detected >= 30L * faulty);
        checksums[way] = measure(it->u).checksum;
        assert_true(checksums[way] == checksums[0]);
        finish(it->rt);
    }
}

/* Its uses are a variable, the time, dt and the rejection. It rejects the second of the finest
 * level's substeps in a step of 1, and fails in any after that. */
static slv_status reject_one_substep(const slv_patch *patch)
{
    const double time = SLV_VALUE(double, patch->views[1]);
    if (patch->geometry->cells[0] < 4 * square.grid.cells[0] ||
        SLV_VALUE(double, patch->views[2]) < 0.25)
        return SLV_OK;
    slv_patch_reduce(patch, 3, &time, 1);
    return time > 0.25 ? slv_patch_fail(patch, "the step went on") : SLV_OK;
}

static void one_substep_rejects_the_step_of_all_levels(void)
{
    for (int has_loop = 0; has_loop < 2; has_loop++) {
        slv_runtime *rt = start("");
        slv_grid *grid = slv_grid_create(rt, &square.grid);
        slv_var *age = VARIABLE(grid, "age");
        ADAPT(grid, .levels = 3, .patch = 4, .regions = &corner, .region_count = 1);
        slv_graph *init = slv_graph_create(rt, "init");
        slv_graph *step = slv_graph_create(rt, "step");
        slv_graph *ageing = has_loop ? slv_graph_create(rt, "ageing") : step;
        const slv_use time = slv_reads_scalar(slv_time(rt));
        const slv_use dt = slv_reads_scalar(slv_dt(rt));
        ADD(init, .kernel = &set_to_scalar, .uses = {slv_computes(age), time});
        ADD(ageing, .kernel = &add_scalar, .uses = {slv_modifies(age), dt});
        if (has_loop)
            REPEAT(step, ageing, .max_passes = 1);
        ADD(step, .function = reject_one_substep,
            .uses = {slv_reads_new(age, 0), time, dt, slv_reduces(slv_rejection(rt))});
        assert_exactly(RUN(step, init, .max_steps = 1, .dt.value = 1).time, 0.5);
        const slv_var_stats ages = measure(age);
        assert_true(slv_graph_rejections(step) == 1 && ages.min == 0.5 && ages.max == 0.5);
        finish(rt);
    }
}

static void a_mistake_is_found_with_its_level(void)
{
    slv_runtime *rt = start("--check");
    slv_grid *grid = GRID(rt, .cells = {8, 8});
    slv_var *u = VARIABLE(grid, "u");
    ADAPT(grid, .levels = 3, .regions = &corner, .region_count = 1);
    give_numbers(u);
    slv_graph *step = slv_graph_create(rt, "step");
    const planned_mistake wrong = {READS, {9, 9}, .offset = {1, 0, 0}};
    ADD(step, .kernel = &make_mistake,
        .uses = {slv_reads_old(u, 0), slv_computes(u), slv_constant(&wrong, sizeof wrong)});
    slv_run_once(step);
    assert_failure(rt, SLV_TASK_FAILED, "at (9, 9, 0)", "of level 1", "beyond the ghosts");
    finish(rt);
}

static void the_profile_tells_the_levels_apart(void)
{
    flow *it = refined_flow("--profile");
    RUN(it->step, .max_steps = 2, .dt.value = step_for(it, 1));
    slv_profile profile;
    assert_true(slv_profile_get(it->rt, &profile));
    int found = 0;
    for (int n = 0; n < profile.task_count; n++)
        found += strncmp(profile.tasks[n].name, "apply_fluxes, level ", 20) == 0 &&
                 profile.tasks[n].calls > 0;
    assert_int_equal(found, 3);
    assert_true(profile.parts[SLV_DOING_HALOS].max > 0 || here.device != CPU);
    assert_int_equal(count_in(finish_capturing(it->rt, stdout, 0), "apply_fluxes, level 2"),
                     here.rank == 0);
}

/* A quarter of the domain costs ten times the rest. */
static slv_status set_costs(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) =
            slv_position(patch->geometry, 1, j) < 0.25 ? 10 : 1;
    return SLV_OK;
}

static slv_status waste_time(const slv_patch *patch)
{
    double seconds = 0;
    SLV_FOR_BOX (patch->box, i, j, k)
        seconds += 1e-7 * SLV_ELEMENT(double, patch->views[0], i, j, k);
    for (const double start = slv_seconds(); slv_seconds() < start + seconds;)
        continue;
    return SLV_OK;
}

typedef enum cost_source {
    NO_COSTS,
    GIVEN_COSTS,
    MEASURED_COSTS
} cost_source;

static uint64_t run_balanced(cost_source source, int64_t steps, slv_run_result *ran)
{
    static const slv_refined_region strip = {2, {0.2, 0}, {0.5, 1}};
    flow *it = make_flow(start(""), &(flow_desc){{{32, 32}, .patch = {2, 2}}, .upwinding = 1});
    slv_var *costs = VARIABLE(it->grid, "costs");
    ADD(it->init, .function = set_costs, .uses = {slv_computes(costs)});
    ADD(it->step, .function = waste_time, .uses = {slv_reads_old(costs, 0)});
    ADAPT(it->grid, .levels = 3, .patch = 4, .regions = &strip, .region_count = 1);
    *ran = RUN(it->step, .init = it->init, .max_steps = steps, .dt.value = step_for(it, 1),
               .balance = {source == NO_COSTS ? 0 : 5, source == GIVEN_COSTS ? costs : NULL});
    assert_fine(it->rt);
    const uint64_t checksum = measure(it->u).checksum;
    finish(it->rt);
    return checksum;
}

/* A move waits until it repays its compiling, which takes more steps on a busy machine. */
static void every_level_is_balanced_and_keeps_its_bits(void)
{
    slv_run_result ran;
    int64_t steps = 60;
    uint64_t checksum = run_balanced(GIVEN_COSTS, steps, &ran);
    while (ran.imbalance >= 1.05 && steps < 900)
        checksum = run_balanced(GIVEN_COSTS, steps *= 4, &ran);
    assert_true(ran.moves == 1 && ran.imbalance < 1.05);
    assert_true(run_balanced(NO_COSTS, steps, &ran) == checksum);
    if (here.device != CPU)
        return;
    assert_true(run_balanced(MEASURED_COSTS, steps, &ran) == checksum);
    assert_true(ran.imbalance >= 1);
}

/* Only on the finest level, and there in the lowest quarter of the domain. */
static slv_status sleep_in_a_corner(const slv_patch *patch)
{
    const int *cells = patch->geometry->cells;
    if (cells[0] == 4 * square.grid.cells[0] && patch->cells.lo[1] < cells[1] / 4)
        delay(patch, 100);
    return SLV_OK;
}

static slv_status end_after_a_move(const slv_run_result *so_far, void *going)
{
    slv_scalar_set(going, so_far->moves == 0);
    return SLV_OK;
}

static int64_t own_patches_of(const slv_grid *level)
{
    int64_t count = 0;
    SLV_FOR_EACH (block, level->layout->own)
        count += slv_box_volume(block->patches);
    return count;
}

/* However slow the machine is, in the end the move is worth its price. */
static void measured_costs_shrink_the_slow_part_of_a_level(void)
{
    static const slv_refined_region strip = {2, {0.26, 0}, {0.33, 1}};
    slv_runtime *rt = start("--balance-every 2");
    slv_grid *grid = slv_grid_create(rt, &square.grid);
    slv_var *u = VARIABLE(grid, "u");
    ADAPT(grid, .levels = 3, .patch = 4, .regions = &strip, .region_count = 1);
    give_numbers(u);
    const slv_grid *finest = grid->hierarchy->grids[2];
    const int64_t before = own_patches_of(finest);
    const uint64_t checksum = measure(u).checksum;

    slv_graph *step = slv_graph_create(rt, "step");
    slv_scalar *going = SCALAR(rt, "going", .value = 1);
    slv_scalar *gone = SCALAR(rt, "gone", SLV_REDUCE_SUM);
    ADD(step, .function = sleep_in_a_corner, .gpu_function = sleep_in_a_corner,
        .uses = {slv_reads_old(u, 0)});
    ADD(step, .kernel = &carry_total,
        .uses = {slv_reads_old(u, 0), slv_reads_scalar(going), slv_reduces(gone)});
    const slv_run_result ran = RUN(step, .until = gone, .max_seconds = 60, .dt.value = 1,
                                   .callback = end_after_a_move, .user = going);
    assert_int_equal(ran.stop_reason, SLV_STOP_CONVERGED);
    assert_true(here.rank == 0 ? own_patches_of(finest) < before : own_patches_of(finest) > before);
    assert_true(measure(u).checksum == checksum);
    finish(rt);
}

static void the_time_of_fused_groups_goes_to_their_patches(void)
{
    const flow *it = refined_flow("--fuse wide");
    RUN(it->step, .max_steps = 1, .dt.value = step_for(it, 1));
    const slv_hierarchy *hierarchy = it->grid->hierarchy;
    double seconds = 0;
    SLV_FOR_EACH (plan, it->step->program->plans) {
        SLV_FOR_EACH (node, (*plan)->nodes) {
            const slv_group_node *fused = SLV_NODE_AS(slv_group_node, *node);
            (*node)->seconds = fused && fused->group->grid == hierarchy->grids[2];
            seconds += (*node)->seconds;
        }
    }
    assert_true(seconds > 0);
    slv_reprice_level(it->step->program, hierarchy->grids[2], NULL);
    SLV_FOR_EACH (patch, hierarchy->costs[2]) {
        assert_true(patch->cost > 0);
        seconds -= patch->cost;
    }
    assert_true(fabs(seconds) < 1e-9);
    finish(it->rt);
}

/* Adds each rank's patches to its cost and its bounds. */
static void deal_out(slv_arena *arena, const slv_deal *deal, slv_dealt_patches patches,
                     double *costs, slv_box *bounds)
{
    if (!slv_is_one_share(deal)) {
        slv_deal halves[2];
        slv_halve(arena, deal, halves);
        deal_out(arena, &halves[0], patches, costs, bounds);
        deal_out(arena, &halves[1], patches, costs, bounds);
        return;
    }
    SLV_FOR_EACH (run, deal->patches) {
        bounds[deal->first_rank] = slv_box_around(bounds[deal->first_rank], slv_box_of_run(*run));
        for (int i = run->lo; i < run->hi; i++)
            costs[deal->first_rank] += slv_find_dealt(patches, i, run->j, run->k)->cost;
    }
}

static void a_thousand_ranks_get_even_and_compact_parts_of_a_level(void)
{
    enum {
        RANKS = 1024,
        SIDE = 64
    };
    static slv_dealt_patch shell[SIDE * SIDE * SIDE];
    static double costs[RANKS];
    static slv_box bounds[RANKS];
    slv_dealt_patches patches = {shell, 0};
    slv_arena arena = {0};
    slv_patch_set set = {0};
    double total = 0;
    const slv_box all = {.hi = {SIDE, SIDE, SIDE}};
    SLV_FOR_BOX (all, i, j, k) {
        const double radius = sqrt(pow(i - 31.5, 2) + pow(j - 31.5, 2) + pow(k - 31.5, 2));
        if (radius < 27 || radius > 32)
            continue;
        shell[patches.count] = (slv_dealt_patch){{i, j, k}, .cost = i < 32 && j < 32 ? 10 : 1};
        total += shell[patches.count++].cost;
        slv_add_patches(&arena, &set, slv_box_at(i, j, k));
    }
    slv_tidy_patches(&arena, &set);
    const slv_deal deal = slv_deal_of(&arena, set, patches, RANKS);
    deal_out(&arena, &deal, patches, costs, bounds);
    double highest = 0;
    double dealt = 0;
    int64_t room = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        highest = fmax(highest, costs[rank]);
        room += slv_box_volume(bounds[rank]);
        dealt += costs[rank];
    }
    assert_true(dealt == total && slv_dearest_share(&arena, &deal) == highest);
    slv_arena_free(&arena);
    print_message("%d patches: imbalance %.3f, in %.1f times their room\n", patches.count,
                  highest * RANKS / total, (double)room / patches.count);
    assert_true(highest * RANKS / total <= 1.1 && room < 4L * patches.count);
}

/* Its uses are some variables, which it raises by 1, and then a count of the points of each. */
static slv_status count_points(const slv_patch *patch)
{
    const int count = *(const int *)patch->user;
    for (int n = 0; n < count; n++) {
        const slv_box box = n == 0 ? patch->box : slv_patch_box(patch, n);
        SLV_FOR_BOX (box, i, j, k) {
            SLV_ELEMENT(double, patch->views[n], i, j, k) += 1;
            SLV_VALUE(double, patch->views[count + n]) += 1;
        }
    }
    return SLV_OK;
}

static void a_function_of_several_centerings_counts_each_point_once(void)
{
    static const slv_centering centerings[] = {SLV_FACE_X, SLV_CELL, SLV_FACE_Y, SLV_NODE};
    static const slv_refined_region ell[] = {{2, {0, 0.3}, {0.4, 1}}, {2, {0, 0.3}, {1, 0.45}}};
    static const int one = 1;
    static const int all = SLV_LENGTH(centerings);
    for (int way = 0; way < 4; way++) {
        slv_runtime *rt = start(way & 2 ? "--check" : "--threads 2");
        slv_grid *grid = GRID(rt, .cells = {16, 16}, .patch = {4, 4}, .periodic = {way & 1});
        ADAPT(grid, .levels = 3, .patch = 4, .regions = ell, .region_count = 2);
        slv_graph *graph = slv_graph_create(rt, "count");
        slv_task_desc together = {
            .function = count_points, .user = (void *)&all, .any_box = way == 1};
        slv_var *vars[2 * SLV_LENGTH(centerings)];
        slv_scalar *counts[SLV_LENGTH(vars)];
        for (int n = 0; n < SLV_LENGTH(vars); n++) {
            const char name[] = {(char)('a' + n), '\0'};
            give_numbers(vars[n] = VARIABLE(grid, name, centerings[n % all]));
            counts[n] = SCALAR(rt, name, SLV_REDUCE_SUM);
        }
        for (int n = 0; n < all; n++) {
            together.uses[n] = slv_modifies(vars[n]);
            together.uses[all + n] = slv_reduces(counts[n]);
            ADD(graph, .function = count_points, .user = (void *)&one,
                .uses = {slv_modifies(vars[all + n]), slv_reduces(counts[all + n])});
        }
        slv_graph_add(graph, &together);
        slv_run_once(graph);
        assert_fine(rt);
        for (int n = 0; n < all; n++) {
            assert_exactly(slv_scalar_get(counts[n]), slv_scalar_get(counts[all + n]));
            assert_true(measure(vars[n]).checksum == measure(vars[all + n]).checksum);
        }
        finish(rt);
    }
}

static void bad_descriptors_are_refused(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {1000, 1000, 1000});
    slv_var *u = VARIABLE(grid, "u");
    slv_graph *graph = slv_graph_create(rt, "graph");
    const slv_refined_region regions[] = {{3, .upper = {1, 1, 1}},
                                          {1, .upper = {1, NAN, 1}},
                                          {1, {2, 0, 0}, {3, 1, 1}},
                                          {1, .upper = {1, 1, 1}}};
    const struct {
        slv_adapt_desc desc;
        const char *phrase;
    } cases[] = {
        {{.levels = 0}, "levels takes 1 to 12"},
        {{.levels = 13}, "levels takes 1 to 12"},
        {{.levels = 2}, "nothing says where to refine"},
        {{.levels = 2, .flagging = graph}, "both a flagging graph"},
        {{.levels = 2, .flagging = graph, .flags = u}, "one int on each cell"},
        {{.levels = 2, .buffer = 65}, "buffer takes"},
        {{.levels = 2, .region_count = 1}, "regions are NULL"},
        {{3, {2, 3}, .regions = &corner, .region_count = 1}, "ratio of level 2 is 3"},
        {{3, {4}, .patch = 6, .regions = &corner, .region_count = 1}, "patch is 6"},
        {{9, .regions = &corner, .region_count = 1}, "level 7 is too fine"},
        {{3, .regions = &regions[0], .region_count = 1}, "a level that the grid lacks"},
        {{3, .regions = &regions[1], .region_count = 1}, "above the lower"},
        {{3, .regions = &regions[2], .region_count = 1}, "outside the domain"},
        {{3, .regions = &regions[3], .region_count = 1}, "more than 4194304 patches"},
    };
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        slv_grid_adapt(grid, &cases[n].desc);
        assert_failure(rt, SLV_BAD_INPUT, "slv_grid_adapt", cases[n].phrase);
    }
    assert_int_equal(ADAPT(grid, .levels = 1), SLV_OK);
    assert_int_equal(slv_grid_describe_level(grid, 1).grid.dimensions, 0);
    slv_var_read_level(u, 1, slv_box_at(0, 0, 0), &(double){0});
    assert_failure(rt, SLV_BAD_INPUT, "\"u\" has no level 1");

    VARIABLE(grid, "stage", .type = SLV_FLOAT, .stage_of = u);
    assert_failure(rt, SLV_BAD_INPUT, "is a stage of \"u\"");
    VARIABLE(grid, "stage", .stage_of = u, .stage_time = 2);
    assert_failure(rt, SLV_BAD_INPUT, "stage_time is 2");
    slv_graph_conserve(graph, &(slv_flux_desc){.var = u, .fluxes = {u}});
    assert_failure(rt, SLV_BAD_INPUT, "on the faces of its axis");
    slv_graph_conserve(graph, &(slv_flux_desc){.var = u});
    assert_failure(rt, SLV_BAD_INPUT, "no flux");
    const slv_flux_desc stage = {u, {VARIABLE(grid, "flux", SLV_FACE_X)}, 0.5};
    assert_int_equal(slv_graph_conserve(graph, &stage), SLV_OK);
    slv_graph_conserve(graph, &stage);
    assert_failure(rt, SLV_BAD_INPUT, "flux variables of its own");
    finish(rt);
}

static void assert_unsupported(slv_graph *graph, const char *what)
{
    slv_run_once(graph);
    assert_failure(slv_graph_runtime(graph), SLV_BAD_INPUT, "cannot run on a refined grid", what);
}

static slv_graph *graph_using(slv_runtime *rt, slv_use one, slv_use other)
{
    slv_graph *graph = slv_graph_create(rt, "graph");
    ADD(graph, .function = do_nothing, .uses = {one, other});
    return graph;
}

static void unsupported_combinations_are_refused_by_name(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {16, 16});
    slv_var *u = VARIABLE(grid, "u");
    follow_one_point(rt, grid, 2);
    give_numbers(u);
    const slv_use read = slv_reads_old(u, 0);
    slv_var *other = VARIABLE(grid, "other");
    slv_var *count = VARIABLE(grid, "count", SLV_PER_PATCH);
    slv_graph *graph = slv_graph_create(rt, "graph");
    ADD(graph, .function = do_nothing,
        .uses = {read, slv_computes(count), slv_reduces(SCALAR(rt, "sum", SLV_REDUCE_SUM))});
    assert_unsupported(graph, "its sum would count covered points too");
    graph = slv_graph_create(rt, "graph");
    ADD(graph, .function = do_nothing,
        .uses = {slv_computes(VARIABLE(grid, "nodes", SLV_NODE)), slv_computes(count),
                 slv_scatters(u, 0)});
    assert_unsupported(graph, "would scatter twice");
    slv_grid *second = GRID(rt, .cells = {16, 16});
    ADAPT(second, .levels = 3, .regions = &corner, .region_count = 1);
    graph = graph_using(rt, read, slv_computes(other));
    ADD(graph, .function = do_nothing, .uses = {slv_computes(VARIABLE(second, "v"))});
    assert_unsupported(graph, "a graph may have only one");
    slv_var *coarse = VARIABLE(slv_grid_create_coarser(grid, (int[3]){4, 4}), "coarse");
    give_numbers(coarse);
    assert_unsupported(graph_using(rt, slv_reads_old(coarse, 0), slv_computes(other)),
                       "over 4 times finer than \"coarse\"");

    graph = graph_using(rt, read, slv_computes(other));
    slv_graph_conserve(graph, &(slv_flux_desc){other, {VARIABLE(grid, "flux", SLV_FACE_X)}, 1});
    slv_run_once(graph);
    assert_failure(rt, SLV_BAD_INPUT, "none of its tasks writes \"flux\"");
    ADD(grid->hierarchy->desc.flagging, .function = do_nothing, .uses = {slv_computes(other)});
    slv_grid_regrid(grid);
    assert_failure(rt, SLV_BAD_INPUT, "may write only the flags");
    ADAPT(grid, .levels = 1);
    assert_failure(rt, SLV_BAD_INPUT, "adapted already");
    finish(rt);
}

static void hybrid_runs_are_refused_by_name(void)
{
    slv_runtime *rt = start("");
    ADAPT(GRID(rt, .cells = {8}), .levels = 3, .regions = &corner, .region_count = 1);
    assert_failure(rt, SLV_BAD_INPUT, "--device hybrid is not supported");
    finish(rt);
}

static void a_regrid_without_memory_fails_on_every_rank_and_keeps_level_0(void)
{
    flow *it = make_flow(start(""), &(flow_desc){.grid.cells = {32, 32, 32}});
    adapt_at_random(it->rt, it->grid, (slv_adapt_desc){.levels = 2, .ratios = {4}}, 1, 500);
    slv_run_once(it->init);
    const uint64_t checksum = measure(it->u).checksum;
    spy.byte_limit = here.rank == 0 ? spy.counts.bytes_held + (1 << 20) : 0;
    slv_grid_regrid(it->grid);
    assert_failure(it->rt, SLV_NO_MEMORY, "regrid");
    assert_true(measure(it->u).checksum == checksum);
    finish(it->rt);
}

SUITE(refined_runs) = {
    TEST(a_level_that_does_not_move_keeps_its_arrays, 1, CPU),
    TEST(memory_follows_the_patches_and_not_the_finest_grid, 2, CPU),
    TEST(a_deeper_stencil_later_keeps_the_values_and_nests_again, 2, BOTH),
    TEST(steps_between_regrids_allocate_nothing, 2, BOTH),
    TEST(regrids_use_the_same_device_memory_again, 1, GPU),
    TEST(one_launch_covers_the_blocks_of_a_level, 1, GPU),
    TEST(the_flags_stay_on_the_gpu, 1, GPU),
    TEST(faults_are_mended_on_every_level, 1, BOTH),
    TEST(faults_are_mended_on_every_level, 2, CPU),
    TEST(one_substep_rejects_the_step_of_all_levels, 2, BOTH),
    TEST(a_mistake_is_found_with_its_level, 2, CPU),
    TEST(the_profile_tells_the_levels_apart, 2, BOTH),
    TEST(every_level_is_balanced_and_keeps_its_bits, 2, BOTH),
    TEST(measured_costs_shrink_the_slow_part_of_a_level, 2, BOTH),
    TEST(the_time_of_fused_groups_goes_to_their_patches, 1, CPU),
    TEST(a_thousand_ranks_get_even_and_compact_parts_of_a_level, 1, CPU),
    TEST(a_function_of_several_centerings_counts_each_point_once, 2, CPU),
    TEST(bad_descriptors_are_refused, 2, CPU),
    TEST(unsupported_combinations_are_refused_by_name, 2, CPU),
    TEST(hybrid_runs_are_refused_by_name, 1, HYBRID),
    TEST(a_regrid_without_memory_fails_on_every_rank_and_keeps_level_0, 2, GPU),
    {0},
};
