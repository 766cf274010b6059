/* Skewed tiles change nothing that a program can see. The property test covers their geometry. */
#include "runtime/base/box.h"
#include "scheduler/execute/temporal_block.h"
#include "scheduler/passes/skew/rules.h"
#include "scheduler/run/modes.h"
#include "scheduler/run/prepare.h"
#include "support/allocations.h"
#include "support/balancing.h"
#include "support/capture.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/skewing.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define FORCED "--threads 2 --skew-steps 4 --skew-tile 100,3,1 "
#define PLAIN "--threads 2 --skew off "

enum {
    TEXT_SIZE = 4096
};

static const slv_grid_desc column = {{12, 10, 36}, .patch = {12, 10, 6}};

static skew_tally tally_of(const slv_graph *graph)
{
    skew_tally tally = {0};
    count_skewing(graph, &tally);
    return tally;
}

static bool is_skewed(const slv_graph *graph)
{
    const skew_tally tally = tally_of(graph);
    return tally.chain_tiles > 0 || tally.blocked_passes > 0;
}

/* A machine whose caches are as small, against these grids, as real ones are against real grids. */
static slv_runtime *start_with_small_caches(const char *flags)
{
    slv_runtime *rt = start(flags);
    rt->placement.least.own = 100e3;
    rt->placement.least.shared = 200e3;
    return rt;
}

static void grids_that_outgrow_the_cache_are_skewed_unasked(void)
{
    static const struct {
        const char *flags;
        slv_grid_desc grid;
        bool takes_many_steps;
    } cases[] = {
        {"--threads 2", {.cells = {16, 40, 256}}, true},
        {"--threads 2", {.cells = {100, 1024}}, true},
        {"--threads 2", {.cells = {200000}}, true},
        {"--threads 2 --skew off", {.cells = {16, 40, 256}}, false},
        {"--threads 2", {.cells = {8, 8, 128}}, false},                     /* it fits */
        {"--threads 2", {{16, 40, 256}, .periodic = {true, false}}, false}, /* wide margins */
    };
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        const heat h = make_heat(start_with_small_caches(cases[n].flags), &cases[n].grid, 1);
        RUN(h.step, .max_steps = 17);
        assert_int_equal(tally_of(h.step).blocked_passes >= 12, cases[n].takes_many_steps);
        const uint64_t checksum = measure(h.u).checksum;
        finish(h.rt);
        const heat plain = make_heat(start(PLAIN), &cases[n].grid, 1);
        RUN(plain.step, .max_steps = 17);
        assert_true(measure(plain.u).checksum == checksum);
        finish(plain.rt);
    }
}

/* No tile of these grids fits in a core's own cache with enough steps to pay. */
static void long_rows_temporal_block_through_the_shared_cache(void)
{
    static const struct {
        int row;
        double own, shared;
        bool takes_many_steps;
    } cases[] = {
        {256, 340e3, 4e6, true},
        {128, 170e3, 4e6, false}, /* short rows */
        {256, 200e3, 4e6, false}, /* too many times the core's own */
        {256, 340e3, 1e6, false},
    };
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        slv_runtime *rt = start("--threads 2");
        rt->placement.least.own = cases[n].own;
        rt->placement.least.shared = cases[n].shared;
        const heat h = make_heat(rt, &(slv_grid_desc){.cells = {cases[n].row, 40, 64}}, 1);
        RUN(h.step, .max_steps = 8);
        assert_int_equal(tally_of(h.step).blocked_passes, cases[n].takes_many_steps ? 8 : 0);
        assert_equals_serial_run(&h, 1);
        finish(rt);
    }
}

static void ranks_exchange_once_in_a_temporal_block(void)
{
    const heat h = make_heat(start(FORCED "--profile"), &column, 1);
    RUN(h.step, .max_steps = 12);
    slv_profile profile;
    assert_true(slv_profile_get(h.rt, &profile));
    assert_int_equal(profile.messages, 3 * 2 * (here.ranks - 1));
    assert_int_equal(profile.message_bytes, profile.messages * 4 * 12 * 10 * sizeof(double));

    const slv_task_profile *task = profile.tasks;
    while (strcmp(task->name, "diffuse") != 0)
        assert_true(++task < profile.tasks + profile.task_count);
    assert_true(task->seconds.min > 0 && task->seconds.max < profile.wall.max);
    assert_true(profile.parts[SLV_DOING_HALOS].min > 0);
    assert_equals_serial_run(&h, 1);
    finish_capturing(h.rt, stdout, 0);
}

typedef struct outcome {
    slv_run_result result;
    uint64_t checksum;
    double reduction;
    int64_t blocked_passes;
    char history[TEXT_SIZE];
} outcome;

static void assert_same(const outcome *skewed, const outcome *plain)
{
    assert_int_equal(skewed->result.steps, plain->result.steps);
    assert_int_equal(skewed->result.stop_reason, plain->result.stop_reason);
    assert_exactly(skewed->result.time, plain->result.time);
    assert_exactly(skewed->reduction, plain->reduction);
    assert_true(skewed->checksum == plain->checksum);
    assert_string_equal(skewed->history, plain->history);
    assert_int_equal(plain->blocked_passes, 0);
}

static void read_history(const char *folder, char text[TEXT_SIZE])
{
    char path[TEXT_SIZE];
    snprintf(path, sizeof path, "%s/history.csv", folder);
    FILE *file = here.rank == 0 ? fopen(path, "r") : NULL;
    assert_true(file || here.rank > 0);
    if (!file)
        return;
    snprintf(text, TEXT_SIZE, "%s", contents_of(file));
    fclose(file);
}

/* Heat that also gains the time and the time step in each step. */
static outcome run_timed(const char *flags, slv_run_desc desc, bool dt_is_reduced)
{
    const char *folder = make_folder("skewing");
    slv_runtime *rt = start_formatted("%s --overwrite", flags);
    const heat h = make_heat(dt_is_reduced ? lenient(rt) : rt, &column, 1);
    ADD(h.step, .kernel = &add_scalar, .uses = {slv_modifies(h.u), slv_reads_scalar(slv_dt(h.rt))});
    ADD(h.step, .kernel = &add_scalar,
        .uses = {slv_modifies(h.u), slv_reads_scalar(slv_time(h.rt))});
    slv_scalar_set(h.change, 1);
    desc.dt.from = dt_is_reduced ? h.change : NULL;
    desc.files.folder = folder;
    desc.files.no_fields = true;
    outcome made = {run_graph(h.step, &desc), .reduction = slv_scalar_get(h.change)};
    made.checksum = measure(h.u).checksum;
    made.blocked_passes = tally_of(h.step).blocked_passes;
    finish(h.rt);
    read_history(folder, made.history);
    remove_folder(folder);
    return made;
}

static void every_step_has_its_time_and_its_row(void)
{
    static const slv_run_desc descs[] = {
        {.end_time = 3.3,
         .dt = {0.4, .max_growth = 0.5, .early_max = 0.01, .early_until = 0.025,
                .land_on_end = true}},
        {.max_steps = 23, .dt.value = 0.1, .files.checkpoint.time = 0.65},
        {.max_steps = 23, .dt.value = 0.1, .files.history_every = 7},
    };
    for (int n = 0; n < SLV_LENGTH(descs); n++) {
        const outcome plain = run_timed(PLAIN, descs[n], false);
        const outcome skewed = run_timed(FORCED, descs[n], false);
        assert_same(&skewed, &plain);
        assert_true(skewed.blocked_passes >= skewed.result.steps - 3);
        if (here.rank == 0)
            assert_int_equal(count_in(skewed.history, "\n"), n < 2 ? skewed.result.steps + 1 : 5);
    }
}

static void a_time_step_from_a_reduction_takes_steps_singly(void)
{
    const slv_run_desc desc = {.max_steps = 9, .dt.factor = 1e-6};
    const outcome plain = run_timed(PLAIN, desc, true);
    const outcome skewed = run_timed(FORCED, desc, true);
    assert_same(&skewed, &plain);
    assert_int_equal(skewed.blocked_passes, 0);
}

/* `u` falls to zero, and `total` adds it up in place. `size` is an inexact sum. */
static outcome run_until(slv_runtime *rt, double below, int64_t most_passes, bool is_inner)
{
    slv_grid *grid = GRID(rt, {16, 40, 256}, .patch = {16, 40, 32});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *total = VARIABLE(grid, "total");
    slv_scalar *size = SCALAR(rt, "size", .reduction = SLV_REDUCE_SUM);
    slv_scalar *largest = SCALAR(rt, "largest", .reduction = SLV_REDUCE_MAX);
    give_numbers(u);
    give_numbers(total);
    WALL(u, SLV_EVERY_WALL, SLV_NEUMANN);
    slv_graph *pass = slv_graph_create(rt, "pass");
    ADD(pass, .kernel = &halve,
        .uses = {slv_reads_old(u, 1), slv_computes(u), slv_reduces(largest)});
    ADD(pass, .kernel = &blend,
        .uses = {slv_reads_new(u, 0), slv_modifies(total), slv_reduces(size)});

    slv_graph *step = is_inner ? slv_graph_create(rt, "step") : pass;
    if (is_inner)
        REPEAT(step, pass, .until = size, .below = below, .max_passes = most_passes);
    outcome made = {is_inner ? RUN(step, .max_steps = 1)
                             : RUN(step, .until = size, .below = below, .max_steps = most_passes),
                    .reduction = slv_scalar_get(size)};
    made.result.steps = slv_graph_passes(pass);
    made.checksum = measure(u).checksum + 3 * measure(total).checksum;
    made.blocked_passes = tally_of(step).blocked_passes;
    finish(rt);
    return made;
}

/* The limit is the plain plan's very sum, which other tiles would miss by a bit either way. */
static void a_loop_stops_at_the_same_pass(void)
{
    for (int passes = 5; passes < 9; passes++) {
        const double sum = run_until(start(PLAIN), 0, passes, false).reduction;
        const double below = passes < 7 ? sum : nextafter(sum, 0);
        const outcome plain = run_until(start(PLAIN), below, 99, passes % 2);
        const outcome skewed =
            run_until(start("--threads 2 --skew-steps 4"), below, 99, passes % 2);
        assert_same(&skewed, &plain);
        assert_int_equal(skewed.result.steps, passes + (passes >= 7));
        assert_true(skewed.blocked_passes >= 4);
    }
}

static void temporal_blocks_stop_short_of_an_expected_convergence(void)
{
    for (int passes = 30; passes <= 130; passes += 100) {
        const double sum = run_until(start(PLAIN), 0, passes, false).reduction;
        const outcome plain = run_until(start(PLAIN), sum, 999, true);
        const outcome skewed = run_until(start_with_small_caches("--threads 2"), sum, 999, true);
        assert_same(&skewed, &plain);
        if (passes == 30)
            assert_int_equal(skewed.blocked_passes, 0);
        else
            assert_in_range(skewed.blocked_passes, 100, passes - 1);
    }
}

/* Only the last rank's machine is short: now, or once its other arrays are touched. */
static void a_temporal_block_that_may_be_undone_needs_spare_memory(void)
{
    const char *machine = make_folder("skewing");
    if (here.rank == here.ranks - 1)
        write_text_in(machine, "proc/meminfo", "MemAvailable: 1 kB\n");
    for (int now = 0; now < 2; now++) {
        const heat h = make_heat(lenient(start(FORCED)), &column, 1);
        slv_expect_run(h.step, &(slv_run_desc){.max_steps = 12, .until = h.change});
        assert_non_null(slv_program_of(h.step)->loop->temporal_block);
        if (here.rank == here.ranks - 1 && now)
            h.rt->system_root = machine;
        else if (here.rank == here.ranks - 1)
            h.rt->host_bytes_left = 1024;
        assert_int_equal(RUN(h.step, .max_steps = 12, .until = h.change).steps, 12);
        assert_int_equal(tally_of(h.step).blocked_passes, 0);
        assert_equals_serial_run(&h, 1);
        finish(h.rt);
    }
    const heat forced = make_heat(start(FORCED), &column, 1);
    slv_expect_run(forced.step, &(slv_run_desc){.max_steps = 12, .until = forced.change});
    slv_program_of(forced.step);
    forced.rt->host_bytes_left = 1024;
    slv_run(forced.step, &(slv_run_desc){.max_steps = 12, .until = forced.change}, NULL);
    assert_failure(forced.rt, SLV_NO_MEMORY, "--skew-steps");
    finish(forced.rt);
    remove_folder(machine);
}

static void a_tile_follows_only_its_neighbours_however_many_there_are(void)
{
    const slv_grid_desc grid = {.cells = {8, 240, 240}};
    const heat h = make_heat(start("--skew-steps 2 --skew-tile 8,4,1"), &grid, 1);
    RUN(h.step, .max_steps = 2);
    const slv_nodes nodes = h.step->program->loop->temporal_block->plan->nodes;
    assert_true(nodes.count > 3000);
    SLV_FOR_EACH (node, nodes)
        assert_true(!is_skewed_tile(*node) || (*node)->dependencies <= 8);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void a_nan_is_reported_at_its_own_step(void)
{
    slv_runtime *rt = start(FORCED);
    slv_var *u = VARIABLE(slv_grid_create(rt, &column), "u");
    const double trigger = 6; /* only the first point gets there, and does in the sixth step */
    give_numbers(u);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &add_one, .uses = {slv_reads_old(u, 0), slv_computes(u)});
    ADD(step, .kernel = &nan_at_value, .region = slv_in_box(slv_box_at(0, 0, 0)),
        .uses = {slv_reads_new(u, 0), slv_constant(&trigger, sizeof trigger),
                 slv_reduces(SCALAR(rt, "most", .reduction = SLV_REDUCE_MAX))});
    assert_int_equal(RUN(step, .max_steps = 20).steps, 6);
    assert_int_equal(tally_of(step).blocked_passes, 6);
    assert_failure(rt, SLV_NOT_FINITE, "\"most\" is NaN after pass 6");
    finish(rt);
}

static slv_status raise_on_last_rank(const slv_run_result *so_far, void *unused)
{
    (void)unused;
    return so_far->steps == 10 && here.rank == here.ranks - 1 && raise(SIGUSR1) ? SLV_TASK_FAILED
                                                                                : SLV_OK;
}

static void a_signal_ends_the_run_after_its_temporal_block(void)
{
    const char *folder = make_folder("skewing");
    const heat h = make_heat(start(FORCED "--stop-on-signal --overwrite"), &column, 1);
    const slv_run_result result = RUN(h.step, .max_steps = 100, .files.folder = folder,
                                      .callback = raise_on_last_rank, .callback_every = 10);
    assert_int_equal(result.stop_reason, SLV_STOP_SIGNAL);
    assert_int_equal(result.steps, 14);
    assert_equals_serial_run(&h, 1);
    assert_int_equal(slv_finish(h.rt), SLV_EXIT_RESTARTABLE);

    const heat again = make_heat(start_formatted(FORCED "--restart %s", folder), &column, 1);
    assert_int_equal(RUN(again.step, .max_steps = 25).first_step, 14);
    assert_int_equal(tally_of(again.step).blocked_passes, 11);
    assert_equals_serial_run(&again, 1);
    finish(again.rt);
    remove_folder(folder);
}

static void temporal_blocks_follow_moving_patches(void)
{
    const heat h = make_heat(start(FORCED "--balance-every 7"), &column, 2);
    RUN(h.step, .max_steps = 28, .callback = shuffle_after_step, .callback_every = 8,
        .user = h.grid);
    assert_true(tally_of(h.step).blocked_passes > 0);
    assert_equals_serial_run(&h, 2);
    finish(h.rt);
}

static slv_status note_allocations(const slv_run_result *so_far, void *counts)
{
    ((int64_t *)counts)[so_far->steps > 8] = count_allocations();
    return SLV_OK;
}

static void temporal_blocks_allocate_nothing(void)
{
    const heat h = make_heat(start(FORCED), &column, 1);
    int64_t counts[2] = {0, -1};
    RUN(h.step, .max_steps = 40, .until = h.change, .callback = note_allocations,
        .callback_every = 8, .user = counts);
    assert_int_equal(tally_of(h.step).blocked_passes, 40);
    assert_int_equal(counts[1], counts[0]);
    finish(h.rt);
}

static void skewing_steps_aside_for_guards_and_devices(void)
{
    static const char *const flags[] = {"", "--check", "--protect partial", "--inject-faults 1",
                                        "--skew off"};
    for (int n = 0; n < (here.device == CPU ? SLV_LENGTH(flags) : 1); n++) {
        const heat h = make_heat(lenient(start_formatted(FORCED "%s", flags[n])), &column, 1);
        ADD(h.step, .kernel = &add_scalar,
            .uses = {slv_modifies(h.u), slv_reads_scalar(slv_time(h.rt))});
        RUN(h.step, .max_steps = 8);
        assert_int_equal(is_skewed(h.step), n == 0 && here.device == CPU);
        finish(h.rt);
    }
}

/* Its last bits would follow the tiles, and the field would follow them. */
static void a_sum_that_reaches_a_field_keeps_its_tiles(void)
{
    for (int reproducible = 0; reproducible < 2; reproducible++) {
        slv_runtime *rt = lenient(start(FORCED));
        slv_var *u = VARIABLE(slv_grid_create(rt, &column), "u");
        slv_scalar *sum =
            SCALAR(rt, "sum", .reduction = SLV_REDUCE_SUM, .reproducible = reproducible);
        give_numbers(u);
        slv_graph *step = slv_graph_create(rt, "step");
        ADD(step, .kernel = &add_one, .uses = {slv_reads_old(u, 0), slv_computes(u)});
        ADD(step, .kernel = &add_up, .uses = {slv_reads_new(u, 0), slv_reduces(sum)});
        ADD(step, .kernel = &add_scalar, .uses = {slv_modifies(u), slv_reads_scalar(sum)});
        RUN(step, .max_steps = 4);
        assert_int_equal(tally_of(step).chain_tiles > 0, reproducible);
        assert_int_equal(tally_of(step).blocked_passes, 0);
        finish(rt);
    }
}

/* Returns the checksum of a field that gains the time step, which is a sum that `init` made. */
static uint64_t run_with_summed_dt(const char *flags, bool init_has_run)
{
    slv_runtime *rt = lenient(start(flags));
    slv_grid *grid = slv_grid_create(rt, &column);
    slv_var *numbers = VARIABLE(grid, "numbers");
    slv_var *u = VARIABLE(grid, "u");
    slv_scalar *sum = SCALAR(rt, "sum", .reduction = SLV_REDUCE_SUM);
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .kernel = &number_points, .uses = {slv_computes(numbers)});
    ADD(init, .kernel = &add_one, .uses = {slv_reads_new(numbers, 0), slv_computes(u)});
    ADD(init, .kernel = &blend,
        .uses = {slv_reads_new(numbers, 0), slv_modifies(u), slv_reduces(sum)});
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &set_to_scalar, .uses = {slv_computes(u), slv_reads_scalar(slv_dt(rt))});
    slv_time(rt);
    if (init_has_run)
        slv_run_once(init);
    RUN(step, .init = init, .max_steps = 4, .dt.from = sum);
    const uint64_t checksum = measure(u).checksum;
    finish(rt);
    return checksum;
}

static void another_graphs_sum_that_sets_the_time_step_keeps_its_tiles(void)
{
    for (int has_run = 0; has_run < 2; has_run++)
        assert_true(run_with_summed_dt(FORCED, has_run) == run_with_summed_dt(PLAIN, has_run));
}

/* Two kernels that could be chained come before a sum that reads ghosts and reaches `u`. */
static outcome run_sum_after_chain(const char *flags, bool shares_ghosts, int *chain_tiles)
{
    const heat h = make_heat(lenient(start(flags)), &column, 1);
    slv_var *next = VARIABLE(h.grid, "next");
    slv_var *mean = VARIABLE(h.grid, "mean");
    slv_scalar *sum = SCALAR(h.rt, "sum", .reduction = SLV_REDUCE_SUM);
    WALL(next, SLV_EVERY_WALL, SLV_NEUMANN);
    give_numbers(mean);
    ADD(h.step, .kernel = &add_one, .uses = {slv_reads_new(h.u, 0), slv_computes(next)});
    ADD(h.step, .kernel = &blend,
        .uses = {shares_ghosts ? slv_reads_old(h.u, 1) : slv_reads_new(next, 1), slv_modifies(mean),
                 slv_reduces(sum)});
    ADD(h.step, .kernel = &add_scalar, .uses = {slv_modifies(h.u), slv_reads_scalar(sum)});
    outcome made = {RUN(h.step, .max_steps = 20), .reduction = slv_scalar_get(sum)};
    made.checksum = measure(h.u).checksum;
    *chain_tiles = tally_of(h.step).chain_tiles;
    finish(h.rt);
    return made;
}

/* A sum is cut into the same core and rim, whichever task its ghosts were filled for. */
static void a_chain_leaves_a_later_sum_its_bits(void)
{
    for (int shares_ghosts = 0; shares_ghosts < 2; shares_ghosts++) {
        int chain_tiles = 0;
        const outcome plain = run_sum_after_chain(PLAIN, shares_ghosts, &chain_tiles);
        const outcome skewed = run_sum_after_chain(FORCED, shares_ghosts, &chain_tiles);
        assert_same(&skewed, &plain);
        assert_true(chain_tiles > 0);
    }
}

/* Returns the checksum after some steps on one level, and some more on three. */
static uint64_t run_and_adapt(const char *flags)
{
    const heat h =
        make_heat(lenient(start(flags)), &(slv_grid_desc){{16, 16, 16}, .patch = {4, 4, 4}}, 1);
    RUN(h.step, .max_steps = 8);
    const slv_refined_region middle = {2, {0.45, 0.45, 0.45}, {0.55, 0.55, 0.55}};
    slv_grid_adapt(h.grid, &(slv_adapt_desc){3, .patch = 2, .regions = &middle, .region_count = 1});
    RUN(h.step, .max_steps = 2);
    const uint64_t checksum = measure(h.u).checksum;
    finish(h.rt);
    return checksum;
}

static void earlier_temporal_blocks_do_not_shape_the_levels(void)
{
    assert_true(run_and_adapt(FORCED) == run_and_adapt(PLAIN));
}

static void assert_refused(const heat *h, slv_run_desc desc, const char *cause)
{
    desc.max_steps = 8;
    slv_run(h->step, &desc, NULL);
    assert_failure(h->rt, SLV_BAD_INPUT, "--skew-steps does not apply to graph", cause);
}

static void skew_steps_are_refused_where_they_do_nothing(void)
{
    int64_t counts[2];
    const heat h = make_heat(start(FORCED), &column, 1);
    assert_refused(&h, (slv_run_desc){.dt.from = h.change}, "each time step comes from");
    assert_refused(&h, (slv_run_desc){.callback = note_allocations, .user = counts}, "callback");
    assert_refused(&h, (slv_run_desc){.files.history_every = 1}, "a file is due");
    assert_refused(&h, (slv_run_desc){.balance.every = 1}, "its balance");
    RUN(h.step, .max_steps = 8);
    ADD(h.step, "idler", .function = do_nothing, .uses = {slv_reads_new(h.u, 0)});
    assert_refused(&h, (slv_run_desc){0}, "task \"idler\" is a patch function");
    finish(h.rt);

    static const char *const cases[][2] = {{FORCED "--check", "--check"},
                                           {FORCED "--protect partial", "protected"},
                                           {"--skew-steps 1", "no two kernels"}};
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        const heat other = make_heat(start(cases[n][0]), &column, 1);
        assert_refused(&other, (slv_run_desc){0}, cases[n][1]);
        finish(other.rt);
    }
}

static void a_program_that_never_temporal_blocks_fails_at_its_end(void)
{
    const heat h = make_heat(start(FORCED), &column, 1);
    assert_int_equal(slv_run_once(h.step), SLV_OK);
    assert_contains(finish_capturing(h.rt, stderr, 1), "one step at a time");
}

SUITE(skewing) = {
    TEST(grids_that_outgrow_the_cache_are_skewed_unasked, 1, CPU),
    TEST(grids_that_outgrow_the_cache_are_skewed_unasked, 2, CPU),
    TEST(long_rows_temporal_block_through_the_shared_cache, 1, CPU),
    TEST(ranks_exchange_once_in_a_temporal_block, 3, CPU),
    TEST(every_step_has_its_time_and_its_row, 2, CPU),
    TEST(a_time_step_from_a_reduction_takes_steps_singly, 1, CPU),
    TEST(a_loop_stops_at_the_same_pass, 2, CPU),
    TEST(temporal_blocks_stop_short_of_an_expected_convergence, 1, CPU),
    TEST(a_temporal_block_that_may_be_undone_needs_spare_memory, 2, CPU),
    TEST(a_tile_follows_only_its_neighbours_however_many_there_are, 1, CPU),
    TEST(a_nan_is_reported_at_its_own_step, 2, CPU),
    TEST(a_signal_ends_the_run_after_its_temporal_block, 2, CPU),
    TEST(temporal_blocks_follow_moving_patches, 3, CPU),
    TEST(temporal_blocks_allocate_nothing, 2, CPU),
    TEST(skewing_steps_aside_for_guards_and_devices, 1, CPU | GPU | HYBRID),
    TEST(a_sum_that_reaches_a_field_keeps_its_tiles, 1, CPU),
    TEST(another_graphs_sum_that_sets_the_time_step_keeps_its_tiles, 1, CPU),
    TEST(a_chain_leaves_a_later_sum_its_bits, 1, CPU),
    TEST(a_chain_leaves_a_later_sum_its_bits, 3, CPU),
    TEST(earlier_temporal_blocks_do_not_shape_the_levels, 2, CPU),
    TEST(earlier_temporal_blocks_do_not_shape_the_levels, 3, CPU),
    TEST(skew_steps_are_refused_where_they_do_nothing, 2, CPU),
    TEST(a_program_that_never_temporal_blocks_fails_at_its_end, 1, CPU),
    {0},
};
