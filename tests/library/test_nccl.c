/* GPUs that send their halos and reductions to each other, and plans without an all-reduce. */
#include "runtime/start.h"
#include "scheduler/execute/program.h"
#include "support/capture.h"
#include "support/fake_links.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/spy.h"
#include "support/streams.h"
#include "support/traffic.h"

#include <stdio.h>

static const slv_grid_desc cube = {
    {12, 10, 8}, .patch = {3, 5, 2}, .periodic = {true, false, true}};

/* Ranks take slow turns on one card. */
static int many_steps(void)
{
    return here.real_gpu && here.ranks > 1 ? 21 : 201;
}

static void steps_run_without_the_host(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    assert_string_equal(slv_runtime_describe(h.rt).gpu_messages, "nccl");
    RUN(h.step, .max_steps = 1);
    spy.counts.waits = 0;
    traffic = (traffic_counts){0};
    RUN(h.step, .max_steps = many_steps());
    assert_fine(h.rt);
    assert_true(h.step->program->loop->resident);
    assert_true(spy.counts.exchanges > 0);
    assert_true(here.real_gpu || spy.counts.waits < many_steps() / 2);
    assert_int_equal(traffic.starts, 0);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static double sum_after_steps(const char *flags, const char *messages)
{
    const heat h = make_heat(start_formatted("%s --gpu-messages %s", flags, messages), &cube, 1);
    slv_scalar *total = SCALAR(h.rt, "total", .reduction = SLV_REDUCE_SUM);
    ADD(h.step, .kernel = &add_up, .uses = {slv_reads_new(h.u, 0), slv_reduces(total)});
    RUN(h.step, .max_steps = 13);
    const double sum = slv_scalar_get(total);
    finish(h.rt);
    return sum;
}

static void check_sums(const char *flags)
{
    const double expected = sum_after_steps(flags, "staged");
    assert_exactly(sum_after_steps(flags, "nccl"), expected);
}

static uint64_t hash_of_history(const char *messages)
{
    const char *folder = make_folder("nccl");
    const heat h =
        make_heat(start_formatted("--gpu-messages %s --output %s", messages, folder), &cube, 1);
    RUN(h.step, .max_steps = 21, .dt.value = 0.5);
    assert_true(!h.rt->links || here.real_gpu || spy.counts.folds_of_many_passes > 0);
    finish(h.rt);
    char path[256];
    snprintf(path, sizeof path, "%s/history.csv", folder);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    uint64_t hash = 0;
    int lines = 0;
    for (int c; (c = fgetc(file)) != EOF; lines += c == '\n')
        hash = 31 * hash + (uint64_t)c;
    fclose(file);
    assert_true(lines > 21);
    remove_folder(folder);
    return hash;
}

static void the_history_has_each_step_of_a_batch(void)
{
    const uint64_t expected = hash_of_history("staged");
    assert_true(hash_of_history("nccl") == expected);
}

static void sums_have_the_bits_that_mpi_gives(void)
{
    check_sums("--fuse off");
}

static void binned_sums_have_them_too(void)
{
    check_sums("--fuse off --reproducible");
}

static double merge_as_heap(const double *values, int ranks, int power, int part)
{
    const int extra = ranks - power;
    if (part < power)
        return merge_as_heap(values, ranks, power, 2 * part) +
               merge_as_heap(values, ranks, power, 2 * part + 1);
    const ptrdiff_t pair = part - power;
    return pair < extra ? values[2 * pair] + values[2 * pair + 1] : values[pair + extra];
}

static void any_number_of_ranks_merge_in_the_order_of_the_tree(void)
{
    for (int ranks = 1, power = 1; ranks <= 70; ranks++) {
        double values[70];
        for (int n = 0; n < ranks; n++)
            values[n] = sin(n * 7.0 + ranks) * (1 << n % 20);
        power *= ranks == 2 * power ? 2 : 1;
        const double expected = merge_as_heap(values, ranks, power, 1);
        for (int span = 0, more = 1; more; span = span ? 2 * span : 1)
            for (int thread = 0; thread < 3; thread++)
                more = slv_merge_ranks(SLV_REDUCE_SUM, values, ranks, span, thread, 3);
        assert_exactly(values[0], expected);
    }
}

static void converge(const char *flags, int64_t *passes, uint64_t *checksum)
{
    const heat h = make_heat(start(flags), &(slv_grid_desc){{4, 4, 4}, .patch = {4, 4, 2}}, 1);
    slv_graph *outer = slv_graph_create(h.rt, "outer");
    RUN(h.step, .max_steps = 9);
    REPEAT(outer, h.step, .until = h.change, .below = slv_scalar_get(h.change) / 2,
           .max_passes = 1000);
    RUN(outer, .max_steps = 2);
    *passes = slv_graph_passes(h.step);
    *checksum = measure(h.u).checksum;
    finish(h.rt);
}

/* The grid has two patches, so a third rank has none. */
static void an_inner_loop_converges_on_the_same_pass(void)
{
    int64_t passes[2];
    uint64_t checksums[2];
    converge("--gpu-messages staged", &passes[0], &checksums[0]);
    converge("", &passes[1], &checksums[1]);
    assert_true(passes[0] > 11);
    assert_int_equal(passes[1], passes[0]);
    assert_true(checksums[1] == checksums[0]);
}

typedef struct solved {
    uint64_t checksum;
    slv_solve_result result;
    int64_t waits; /* in the last step */
} solved;

/* Each step solves the same equation from the same guess. */
static solved solve_in_steps(const char *flags)
{
    slv_runtime *rt = start(flags);
    slv_grid *grid = GRID(rt, {4 * here.ranks, 4}, .patch = {4, 4}, .periodic = {false, true});
    slv_var *f = VARIABLE(grid, "f");
    slv_var *u = VARIABLE(grid, "u");
    WALL(u, SLV_EVERY_WALL, SLV_DIRICHLET);
    give_numbers(f);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &number_points, .uses = {slv_computes(u)});
    const slv_solver *solver = slv_graph_solve(
        step, &(slv_solve_desc){.solution = u, .rhs = slv_reads_old(f, 0), .tolerance = 1e-2});
    slv_run_once(step);
    spy.counts.waits = 0;
    slv_run_once(step);
    const int64_t waits = spy.counts.waits;
    const solved found = {measure(u).checksum, slv_solver_result(solver), waits};
    finish(rt);
    return found;
}

static void a_solve_needs_no_wait_of_its_own(void)
{
    const solved expected = solve_in_steps("--fuse off --gpu-messages staged");
    const solved found = solve_in_steps("--fuse off");
    assert_true(found.checksum == expected.checksum && found.result.iterations > 1);
    assert_int_equal(found.result.iterations, expected.result.iterations);
    assert_exactly(found.result.residual, expected.result.residual);
    /* The hosts stay with a solve that takes a second, as one may where ranks share processors. */
    assert_true(found.waits == 1 || (here.real_gpu && here.ranks > 1) || here.ranks > 3);
}

static void a_cpu_task_has_its_halos_by_mpi(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    slv_var *v = VARIABLE(h.grid, "v");
    ADD(h.step, .kernel = &add_one, .cpu_only = true,
        .uses = {slv_reads_new(h.u, 1), slv_computes(v)});
    traffic = (traffic_counts){0};
    RUN(h.step, .max_steps = 5);
    assert_true(spy.counts.exchanges > 0 && traffic.starts > 0);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static slv_status fail_on_last_rank(const slv_patch *patch)
{
    const bool *armed = patch->user;
    return *armed && here.rank == here.ranks - 1 ? slv_patch_fail(patch, "no way") : SLV_OK;
}

static void a_rank_that_fails_still_sends(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    bool armed = true;
    ADD(h.step, .name = "doomed", .gpu_function = fail_on_last_rank, .user = &armed,
        .replayable = true, .uses = {slv_reads_old(h.u, 1)});
    assert_int_equal(RUN(h.step, .max_steps = 1000).steps, 0);
    assert_failure(h.rt, SLV_TASK_FAILED, "\"doomed\"", "no way");

    armed = false;
    give_numbers(h.u);
    RUN(h.step, .max_steps = 7);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void a_rank_that_fails_still_sends_in_inner_loops(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    slv_var *v = VARIABLE(h.grid, "v");
    give_numbers(v);
    slv_graph *inner = slv_graph_create(h.rt, "inner");
    ADD(inner, .kernel = &blend,
        .uses = {slv_reads_old(h.u, 1), slv_modifies(v),
                 slv_reduces(SCALAR(h.rt, "trace", SLV_REDUCE_SUM))});
    REPEAT(h.step, inner, .max_passes = 3);
    bool armed = false;
    ADD(h.step, .name = "doomed", .gpu_function = fail_on_last_rank, .user = &armed,
        .replayable = true, .uses = {slv_reads_old(h.u, 1)});
    RUN(h.step, .max_steps = 1);
    armed = true;
    assert_int_equal(RUN(h.step, .max_steps = 1000).steps, 0);
    assert_failure(h.rt, SLV_TASK_FAILED, "\"doomed\"", "no way");
    finish(h.rt);
}

static void every_rank_stops_after_the_same_step(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    const slv_run_result result = RUN(h.step, .max_seconds = here.rank == 1 ? 0.01 : 1000);
    assert_int_equal(result.stop_reason, SLV_STOP_WALL_TIME);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void hybrid_runs_refuse_it(void)
{
    assert_start_fails(start("--gpu-messages nccl --device hybrid"), SLV_BAD_INPUT,
                       "--gpu-messages nccl: under");
    assert_start_fails(start("--gpu-messages nccl --device cpu"), SLV_BAD_INPUT,
                       "the run has no GPU");
}

static bool card_of_its_own(int index, char *address, int size)
{
    return snprintf(address, (size_t)size, "0000:7%d:0%d.0", here.rank, index) > 0;
}

static bool connect_all_but_last(slv_device *device, const slv_job_name *name, int rank, int ranks,
                                 char *why_not, size_t size)
{
    const bool connected = fake_connect(device, name, rank, ranks, why_not, size);
    snprintf(why_not, size, "the cable is out");
    return connected && rank < ranks - 1;
}

static slv_device *open_without_cable(int index, const char **why_not)
{
    static slv_device_calls calls;
    slv_device *device = test_driver.open(index, why_not);
    calls = *device->calls;
    calls.connect = connect_all_but_last;
    device->calls = &calls;
    return device;
}

static slv_runtime *start_on(const slv_driver *driver, const char *flags)
{
    const slv_runtime_desc desc = command_line("test --threads 1 --device gpu", flags);
    return slv_start_with(&desc, driver);
}

static void assert_default(const slv_driver *driver, const char *flags, const char *messages)
{
    const heat h = make_heat(start_on(driver, flags), &cube, 1);
    assert_string_equal(slv_runtime_describe(h.rt).gpu_messages, messages);
    RUN(h.step, .max_steps = 3);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static void it_is_the_default_where_it_can_serve(void)
{
    if (here.real_gpu) /* one card cannot pose as two */
        skip();
    slv_driver driver = test_driver;
    assert_default(&driver, "", "staged");
    driver.pci_address = card_of_its_own;
    assert_default(&driver, "", "nccl");
    assert_default(&driver, "--device hybrid", "staged");

    driver.open = open_without_cable;
    begin_capture(stderr);
    assert_default(&driver, "", "staged");
    assert_int_equal(count_in(end_capture(), "NCCL cannot start: the cable is out"),
                     here.rank == 0);
    assert_start_fails(start_on(&driver, "--gpu-messages nccl"), SLV_DEVICE_FAILED,
                       "the cable is out");
}

static void halos_can_loop_back_through_mpi(void)
{
    const heat h = make_heat(start("--loopback"), &cube, 2);
    traffic = (traffic_counts){0};
    RUN(h.step, .max_steps = 4);
    assert_true(traffic.starts > 0);
    assert_equals_serial_run(&h, 2);
    finish(h.rt);
}

static slv_graph *smoothing_without_a_reduction(slv_runtime *rt)
{
    slv_var *u =
        VARIABLE(GRID(rt, {4, 4, 12}, .patch = {4, 4, 2}, .periodic = {true, true, true}), "u");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_old(u, 1)), slv_computes(u)});
    give_numbers(u);
    return step;
}

static slv_status fail_in_fortieth_pass(const slv_patch *patch)
{
    const bool is_due = slv_graph_passes(patch->user) >= 39 && here.rank == here.ranks - 1;
    return is_due ? slv_patch_fail(patch, "no way") : SLV_OK;
}

static slv_status count_callback(const slv_run_result *so_far, void *calls)
{
    (void)so_far;
    ++*(int *)calls;
    return SLV_OK;
}

static void without_a_reduction_a_failure_still_ends_every_rank(void)
{
    slv_runtime *rt = start("");
    slv_graph *step = smoothing_without_a_reduction(rt);
    ADD(step, .function = fail_in_fortieth_pass, .user = step,
        .uses = {slv_reads_old(step->first->desc.uses[0].var, 0)});
    int calls = 0;
    RUN(step, .max_steps = 1000, .callback = count_callback, .callback_every = 41, .user = &calls);
    assert_failure(rt, SLV_TASK_FAILED, "no way");
    assert_int_equal(calls, 0);
    step->passes = 0;
    assert_in_range(RUN(step, .max_steps = 1000000).steps, 39, 80);
    assert_failure(rt, SLV_TASK_FAILED, "no way");
    finish(rt);
}

static void without_a_reduction_a_stop_still_ends_every_rank(void)
{
    slv_runtime *rt = start("");
    slv_graph *step = smoothing_without_a_reduction(rt);
    const slv_run_result result = RUN(step, .max_seconds = here.rank == 1 ? 0.01 : 1000);
    assert_int_equal(result.stop_reason, SLV_STOP_WALL_TIME);
    int64_t most = result.steps;
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT64_T, MPI_MAX, here.comm);
    assert_int_equal(result.steps, most);
    finish(rt);
}

SUITE(nccl) = {
    TEST(steps_run_without_the_host, 1, NCCL),
    TEST(steps_run_without_the_host, 2, NCCL),
    TEST(sums_have_the_bits_that_mpi_gives, 3, NCCL),
    TEST(binned_sums_have_them_too, 3, NCCL),
    TEST(the_history_has_each_step_of_a_batch, 2, NCCL),
    TEST(any_number_of_ranks_merge_in_the_order_of_the_tree, 1, CPU),
    TEST(an_inner_loop_converges_on_the_same_pass, 3, NCCL),
    TEST(a_solve_needs_no_wait_of_its_own, 1, NCCL),
    TEST(a_solve_needs_no_wait_of_its_own, 2, NCCL),
    TEST(a_cpu_task_has_its_halos_by_mpi, 2, NCCL),
    TEST(a_rank_that_fails_still_sends, 3, NCCL),
    TEST(a_rank_that_fails_still_sends_in_inner_loops, 2, NCCL),
    TEST(every_rank_stops_after_the_same_step, 2, NCCL),
    TEST(it_is_the_default_where_it_can_serve, 2, NCCL),
    TEST(hybrid_runs_refuse_it, 1, NCCL),
    TEST(halos_can_loop_back_through_mpi, 1, BOTH),
    TEST(halos_can_loop_back_through_mpi, 2, CPU),
    TEST(without_a_reduction_a_failure_still_ends_every_rank, 3, CPU),
    TEST(without_a_reduction_a_stop_still_ends_every_rank, 3, CPU),
    {0},
};

static slv_status crash_on_last_rank(const slv_patch *patch)
{
    if (here.rank == here.ranks - 1)
        enqueue_illegal_access(patch->stream);
    return SLV_OK;
}

static void check_dead_gpu(bool resident)
{
    const heat h = make_heat(start(""), &cube, 1);
    RUN(h.step, .max_steps = 5);
    ADD(h.step, .gpu_function = crash_on_last_rank, .replayable = resident,
        .uses = {slv_modifies(h.u)});
    ADD(h.step, .kernel = &add_one,
        .uses = {slv_reads_new(h.u, 1), slv_computes(VARIABLE(h.grid, "v"))});
    RUN(h.step, .max_steps = 1000);
    assert_int_equal(slv_failure(h.rt), SLV_DEVICE_FAILED);
    assert_contains(slv_failure_message(h.rt), "illegal memory access");
    assert_int_equal(count_in(finish_capturing(h.rt, stderr, 1), "error: "), here.rank == 0);
}

static void a_dead_gpu_frees_its_peers_from_a_batch(void)
{
    check_dead_gpu(true);
}

static void a_dead_gpu_frees_its_peers_from_a_plan(void)
{
    check_dead_gpu(false);
}

static void a_dead_gpu_frees_its_peers_from_a_collective(void)
{
    slv_runtime *rt = start("");
    double *value = slv_pool_take(rt, SLV_GPU, sizeof *value);
    slv_collective *sum = slv_collective_create(
        rt, &(slv_collective_desc){SLV_COLLECTIVE_ALL_REDUCE, .reduction = SLV_REDUCE_SUM,
                                   sizeof *value, .send = value, value, .on_gpu = true});
    slv_collective_start(sum);
    assert_int_equal(slv_collective_wait(sum), SLV_OK);
    if (here.rank == here.ranks - 1)
        enqueue_illegal_access(rt->device->calls->stream(rt->device, 0));
    slv_collective_start(sum);
    assert_int_equal(slv_collective_wait(sum), SLV_DEVICE_FAILED);
    slv_agree(rt);
    assert_contains(slv_failure_message(rt), "illegal memory access");
    assert_int_equal(count_in(finish_capturing(rt, stderr, 1), "error: "), here.rank == 0);
}

/* A real GPU is lost to the process after each of these. */
SUITE(nccl_faults) = {
    TEST(a_dead_gpu_frees_its_peers_from_a_batch, 3, NCCL),
    TEST(a_dead_gpu_frees_its_peers_from_a_plan, 3, NCCL),
    TEST(a_dead_gpu_frees_its_peers_from_a_collective, 3, NCCL),
    {0},
};

/* Names of their own keep these out when one of the tests above is asked for. */
SUITE(wide_nccl) = {
    {"steps_on_many_gpus", steps_run_without_the_host, 8, NCCL},
    {"sums_on_many_gpus", sums_have_the_bits_that_mpi_gives, 7, NCCL},
    {"solves_on_many_gpus", a_solve_needs_no_wait_of_its_own, 8, NCCL},
    {"one_of_many_gpus_dies", a_dead_gpu_frees_its_peers_from_a_batch, 8, NCCL},
    {0},
};
