/* What makes steps cheap, counted and not timed. */
#include "scheduler/execute/program.h"
#include "support/allocations.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/spy.h"
#include "support/traffic.h"

#include <sched.h>
#include <stdio.h>

static const slv_grid_desc cube = {{16, 16, 16}, .patch = {4, 4, 4}};

typedef struct tally {
    int looks;
    int64_t allocations[2]; /* at the first look and at the last */
    int64_t bytes_held[2];
} tally;

static slv_status take_tally(const slv_run_result *so_far, void *user)
{
    (void)so_far;
    tally *seen = user;
    const int which = seen->looks++ > 0;
    seen->allocations[which] = count_allocations();
    seen->bytes_held[which] = spy.counts.bytes_held;
    return SLV_OK;
}

static void assert_steady(slv_graph *graph, int64_t steps)
{
    tally seen = {0};
    const int64_t before = count_allocations();
    RUN(graph, .max_steps = steps, .dt.value = 1, .callback = take_tally,
        .callback_every = steps / 10, .user = &seen);
    assert_int_equal(seen.looks, 10);
    assert_true(seen.allocations[0] > before); /* so the counter does see the library */
    assert_int_equal(seen.allocations[1], seen.allocations[0]);
    assert_int_equal(seen.bytes_held[1], seen.bytes_held[0]);
}

static slv_runtime *check_steady_steps(const char *flags)
{
    const heat h = make_heat(start(flags), &cube, 1);
    assert_steady(h.step, 100);

    slv_var *scratch = VARIABLE(h.grid, "scratch", .temporary = true);
    slv_graph *outer = slv_graph_create(h.rt, "outer");
    REPEAT(outer, h.step, .max_passes = 3);
    ADD(outer, .kernel = &add_one, .cpu_only = true,
        .uses = {slv_reads_new(h.u, 1), slv_computes(scratch)});
    ADD(outer, .function = do_nothing, .gpu_function = do_nothing,
        .uses = {slv_reads_new(scratch, 0), slv_modifies(h.u)});
    assert_steady(outer, 30);
    return h.rt;
}

static void steady_steps_allocate_nothing(void)
{
    finish(check_steady_steps("--threads 3"));
    finish(check_steady_steps("--tree-shape mpi"));
}

static void watched_steps_allocate_nothing(void)
{
    slv_runtime *rt = check_steady_steps("--threads 3 --profile --trace /dev/null");
    assert_int_equal(count_in(finish_capturing(rt, stdout, 0), "wall time"), here.rank == 0);
}

static void ranks_that_share_a_gpu_keep_their_memory_flat(void)
{
    const heat h = make_heat(start(""), &(slv_grid_desc){{4, 4, 4}, .patch = {2, 2, 2}}, 1);
    assert_steady(h.step, here.real_gpu ? 1000 : 10000); /* ranks take slow turns on a card */
    assert_true(spy.counts.bytes_held < 1 << 20);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void recompiling_reuses_the_message_buffers(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    slv_run_once(h.step);
    const slv_pool pool = h.rt->pool;
    assert_true(pool.bytes[SLV_HOST] + pool.bytes[SLV_GPU] > 0);
    for (int again = 0; again < 3; again++) {
        h.rt->declarations++;
        slv_run_once(h.step);
    }
    assert_memory_equal(h.rt->pool.bytes, pool.bytes, sizeof pool.bytes);
    finish(h.rt);
}

static void data_stays_on_the_gpu_until_the_cpu_needs_it(void)
{
    const heat h = make_heat(start(""), &(slv_grid_desc){.cells = {32, 32, 32}}, 1);
    const int64_t field_bytes = (int64_t)sizeof(double) * 32 * 32 * 32 / here.ranks;
    RUN(h.step, .max_steps = 10);
    RUN(h.step, .max_steps = 10);
    assert_int_equal(spy.counts.transferred_bytes / field_bytes, 0);

    slv_scalar *total = SCALAR(h.rt, "total", .reduction = SLV_REDUCE_SUM);
    slv_graph *look = slv_graph_create(h.rt, "look");
    ADD(look, .kernel = &add_up, .cpu_only = true,
        .uses = {slv_reads_old(h.u, 0), slv_reduces(total)});
    spy.counts.transfers = 0;
    RUN(look, .max_steps = 3);
    assert_int_equal(spy.counts.transfers, 1);

    /* Reading it on the CPU left the GPU's copy valid. */
    spy.counts.transferred_bytes = 0;
    slv_run_once(h.step);
    assert_int_equal(spy.counts.transferred_bytes / field_bytes, 0);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void a_resident_loop_does_not_wait_for_the_host(void)
{
    const heat h = make_heat(start(""), &(slv_grid_desc){{4, 4, 4}, .patch = {2, 2, 2}}, 1);
    spy.counts.waits = 0;
    assert_int_equal(RUN(h.step, .max_steps = 1000, .until = h.change, .dt.value = 1).steps, 1000);
    assert_true(spy.counts.waits < 250);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void a_kernel_is_launched_once_for_all_patches_and_replayed(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    spy.counts.sweeps = 0;
    slv_run_once(h.step);
    assert_true(spy.counts.sweeps >= 1);
    assert_true(spy.counts.sweeps <= (here.ranks == 1 ? 1 : 2)); /* the core, then the rim */

    for (int step = 0; step < 4; step++)
        slv_run_once(h.step);
    const spy_counts recorded = spy.counts;
    for (int step = 0; step < 10; step++)
        slv_run_once(h.step);
    assert_int_equal(spy.counts.sweeps, recorded.sweeps);
    assert_int_equal(spy.counts.copies, recorded.copies);
    assert_int_equal(spy.counts.recordings, recorded.recordings);
    assert_true(spy.counts.replays >= recorded.replays + 10);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void a_long_copy_has_about_as_many_thread_blocks_as_run_at_once(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {128, 64, 64});
    slv_var *u = VARIABLE(grid, "u");
    const slv_refined_region all = {1, {0, 0, 0}, {1, 1, 1}};
    ADAPT(grid, .levels = 2, .regions = &all, .region_count = 1);
    give_numbers(u); /* averaging down has work for 4,096 thread blocks */
    assert_true(spy.counts.listed_blocks > 0);
    assert_true(spy.counts.listed_blocks <= 2048 + spy.counts.listed_boxes);
    finish(rt);
}

static void one_message_goes_to_each_neighbour(void)
{
    slv_runtime *rt = start("--tree-shape doubling");
    slv_grid *grid = GRID(rt, {8, 8, 64}, .patch = {2, 2, 2}, .periodic = {true, true, true});
    slv_var *vars[] = {VARIABLE(grid, "a"), VARIABLE(grid, "b")};
    slv_graph *step = slv_graph_create(rt, "step");
    for (int n = 0; n < 2; n++)
        ADD(step, .kernel = &mean_of_27,
            .uses = {slv_with_corners(slv_reads_old(vars[n], 1)), slv_computes(vars[n])});
    give_numbers(vars[0]);
    give_numbers(vars[1]);
    traffic = (traffic_counts){0};
    RUN(step, .max_steps = 10);

    /* Two ranks are each other's neighbours on both sides. There is no all-reduce. */
    const int neighbours = here.ranks == 2 ? 1 : 2;
    assert_int_equal(traffic.sends_opened, neighbours);
    assert_int_equal(traffic.starts, 10 * 2 * neighbours);
    finish(rt);
}

/* With one thread, patch functions run where MPI may be called. */
static slv_status hold_back_the_halo(const slv_patch *patch)
{
    bool *done = patch->user;
    if (here.rank == 1 && !*done)
        *done = MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, here.comm, MPI_STATUS_IGNORE) == MPI_SUCCESS;
    return SLV_OK;
}

static slv_status release_the_halo(const slv_patch *patch)
{
    bool *done = patch->user;
    if (here.rank == 0 && !*done)
        *done = MPI_Send(NULL, 0, MPI_BYTE, 1, 0, here.comm) == MPI_SUCCESS;
    return SLV_OK;
}

/* It hangs if rank 0 waits for the halo before it starts on its interior. */
static void interior_work_does_not_wait_for_a_message(void)
{
    slv_runtime *rt = start("");
    slv_var *u = VARIABLE(slv_grid_create(rt, &cube), "u");
    WALL(u, SLV_EVERY_WALL, SLV_DIRICHLET);
    bool done = false;
    slv_graph *graph = slv_graph_create(rt, "overlap");
    ADD(graph, .function = hold_back_the_halo, .user = &done, .uses = {slv_computes(u)});
    ADD(graph, .function = release_the_halo, .gpu_function = release_the_halo, .user = &done,
        .uses = {slv_reads_new(u, 1)});
    slv_run_once(graph);
    assert_true(done);
    finish(rt);
}

static int arrays_of_size(const slv_graph *graph, size_t least_bytes)
{
    int count = 0;
    SLV_FOR_EACH (reservation, graph->program->reservations)
        count += reservation->spaces && reservation->array->bytes >= least_bytes;
    return count;
}

static void temporaries_take_turns_in_two_buffers(void)
{
    slv_runtime *rt = start("--threads 2 --fuse off");
    slv_grid *grid = slv_grid_create(rt, &cube);
    slv_graph *chain = slv_graph_create(rt, "chain");
    slv_var *last = VARIABLE(grid, "first", .temporary = true);
    ADD(chain, .kernel = &number_points, .uses = {slv_computes(last)});
    for (int link = 1; link <= 10; link++) {
        char name[24];
        snprintf(name, sizeof name, "link %d", link);
        slv_var *next = VARIABLE(grid, name, .temporary = link < 10);
        ADD(chain, .kernel = &add_one, .uses = {slv_reads_new(last, 0), slv_computes(next)});
        last = next;
    }
    RUN(chain, .max_steps = 3);
    assert_exactly(first_value(last), 10);
    assert_int_equal(arrays_of_size(chain, sizeof(double) * 16 * 16 * 16), 2 + 1);
    finish(rt);
}

/* Each of ten pairs of tasks hands on a temporary, and needs nothing of the others. */
static int arrays_for_pairs(slv_runtime *rt, int side)
{
    slv_grid *grid = GRID(rt, .cells = {side, side, side});
    slv_graph *pairs = slv_graph_create(rt, "pairs");
    slv_var *result = NULL;
    for (char name[] = "a"; *name < 'a' + 20; ++*name) {
        slv_var *passing = VARIABLE(grid, name, .temporary = true);
        ++*name;
        ADD(pairs, .kernel = &number_points, .uses = {slv_computes(passing)});
        ADD(pairs, .kernel = &add_one,
            .uses = {slv_reads_new(passing, 0), slv_computes(result = VARIABLE(grid, name))});
    }
    RUN(pairs, .max_steps = 2);
    assert_exactly(first_value(result), 1);
    const int arrays = arrays_of_size(pairs, sizeof(double) * (size_t)(side * side * side)) - 10;
    finish(rt);
    return arrays;
}

static void independent_small_tasks_share_no_temporary(void)
{
    slv_runtime *rt = start("--threads 2 --fuse off");
    rt->placement.least.shared = 1 << 20;
    assert_int_equal(arrays_for_pairs(rt, 16), 10);
    if (here.device != CPU)
        return;
    rt = start("--threads 2 --fuse off --skew off"); /* tiles would add an array of scratch */
    rt->placement.least.shared = 3 * sizeof(double) * 16 * 16 * 16;
    assert_int_equal(arrays_for_pairs(rt, 16), 1 + 3);
    assert_int_equal(arrays_for_pairs(start("--threads 2 --fuse off"), 32), 1);
    assert_int_equal(arrays_for_pairs(start("--fuse off"), 16), 1);
}

enum {
    PATCHES_TO_STEAL = 8
};

static slv_status first_patch_waits_for_the_rest(const slv_patch *patch)
{
    atomic_int *finished = patch->user;
    while (patch->index[0] == 0 && *finished < PATCHES_TO_STEAL - 1)
        sched_yield();
    ++*finished;
    return SLV_OK;
}

/* It hangs unless the patches behind the first are taken by the other worker. */
static void a_blocked_worker_has_its_work_stolen(void)
{
    slv_runtime *rt = start("--threads 2");
    slv_var *u = VARIABLE(GRID(rt, {64}, .patches = {PATCHES_TO_STEAL}), "u");
    atomic_int finished = 0;
    slv_graph *graph = slv_graph_create(rt, "steal");
    ADD(graph, .function = first_patch_waits_for_the_rest, .user = &finished,
        .uses = {slv_computes(u)});
    slv_run_once(graph);
    assert_int_equal(finished, PATCHES_TO_STEAL);
    finish(rt);
}

static slv_status count_call(const slv_patch *patch)
{
    ++*(int *)patch->user;
    return patch->index[0] == -1 ? SLV_OK : SLV_BAD_INPUT;
}

static void a_function_that_takes_any_box_gets_merged_patches(void)
{
    slv_runtime *rt = start("");
    int calls = 0;
    slv_graph *graph = slv_graph_create(rt, "merged");
    ADD(graph, .function = count_call, .gpu_function = count_call, .user = &calls, .any_box = true,
        .uses = {slv_computes(VARIABLE(slv_grid_create(rt, &cube), "u"))});
    slv_run_once(graph);
    assert_int_equal(calls, 1);
    finish(rt);
}

SUITE(economy) = {
    TEST(steady_steps_allocate_nothing, 1, BOTH),
    TEST(steady_steps_allocate_nothing, 2, CPU | EVERY_GPU),
    TEST(watched_steps_allocate_nothing, 1, BOTH),
    TEST(watched_steps_allocate_nothing, 2, BOTH),
    TEST(ranks_that_share_a_gpu_keep_their_memory_flat, 4, DIRECT),
    TEST(recompiling_reuses_the_message_buffers, 2, CPU | DIRECT),
    TEST(data_stays_on_the_gpu_until_the_cpu_needs_it, 1, GPU),
    TEST(data_stays_on_the_gpu_until_the_cpu_needs_it, 2, EVERY_GPU),
    TEST(a_resident_loop_does_not_wait_for_the_host, 1, GPU),
    TEST(a_kernel_is_launched_once_for_all_patches_and_replayed, 1, GPU),
    TEST(a_kernel_is_launched_once_for_all_patches_and_replayed, 2, EVERY_GPU),
    TEST(a_long_copy_has_about_as_many_thread_blocks_as_run_at_once, 1, GPU),
    TEST(one_message_goes_to_each_neighbour, 2, BOTH),
    TEST(one_message_goes_to_each_neighbour, 4, CPU),
    TEST(interior_work_does_not_wait_for_a_message, 2, CPU | EVERY_GPU),
    TEST(temporaries_take_turns_in_two_buffers, 1, BOTH),
    TEST(independent_small_tasks_share_no_temporary, 1, BOTH),
    TEST(a_blocked_worker_has_its_work_stolen, 1, CPU),
    TEST(a_function_that_takes_any_box_gets_merged_patches, 1, BOTH),
    {0},
};
