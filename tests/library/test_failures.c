/* A failure anywhere ends every rank, with one message that names the cause. */
#include "scheduler/graph/graph.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/spy.h"
#include "support/streams.h"

#include <string.h>

static const slv_grid_desc cube = {{16, 16, 16}, .patch = {4, 4, 4}};

static void assert_ends_with_one_message(slv_runtime *rt, slv_status status, const char *phrase)
{
    assert_int_equal(slv_failure(rt), status);
    assert_contains(slv_failure_message(rt), phrase);
    const char *printed = finish_capturing(rt, stderr, 1);
    assert_int_equal(count_in(printed, "test: error: "), here.rank == 0);
    assert_int_equal(count_in(printed, phrase), here.rank == 0);
}

static void a_maximum_does_not_hide_a_nan(void)
{
    slv_runtime *rt = start("--threads 2");
    slv_grid *grid = slv_grid_create(rt, &cube);
    slv_var *u = VARIABLE(grid, "u");
    slv_var *source = VARIABLE(grid, "source");
    slv_scalar *change = SCALAR(rt, "change", .reduction = SLV_REDUCE_MAX);
    const point where = {{3, 14, 9}};
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .kernel = &number_points, .uses = {slv_computes(u)});
    ADD(init, .kernel = &number_points, .uses = {slv_computes(source)});
    ADD(init, .kernel = &plant_nan,
        .uses = {slv_modifies(source), slv_constant(&where, sizeof where)});
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &relax_with_source,
        .uses = {slv_reads_old(u, 0), slv_reads_old(source, 0), slv_computes(u),
                 slv_reduces(change)});

    /* Every other point has converged from the start. */
    const slv_run_result result = RUN(step, .init = init, .until = change, .below = 1);
    assert_int_equal(result.stop_reason, SLV_STOP_FAILED);
    assert_failure(rt, SLV_NOT_FINITE, "\"change\" is NaN after pass 1", "\"source\"",
                   "(3, 14, 9)");
    slv_var_measure(source, &(slv_var_stats){0});
    assert_ends_with_one_message(rt, SLV_NOT_FINITE, "\"source\" is NaN or infinite at (3, 14, 9)");
}

static bool is_doomed(const slv_patch *patch)
{
    const slv_graph *graph = patch->user;
    return here.rank == here.ranks - 1 && slv_graph_passes(graph) == 4;
}

static slv_status fail_in_fifth_pass(const slv_patch *patch)
{
    return is_doomed(patch) ? slv_patch_fail(patch, "%d is too many", 5) : SLV_OK;
}

static void add_bystander(const heat *h, slv_graph *graph, slv_task_desc task)
{
    task.name = "bystander";
    task.user = graph;
    task.uses[0] = slv_reads_old(h->u, 1);
    slv_graph_add(graph, &task);
}

static const slv_task_desc failing = {.function = fail_in_fifth_pass,
                                      .gpu_function = fail_in_fifth_pass};

static void a_task_fails_on_one_rank(void)
{
    const heat h = make_heat(start("--threads 3"), &cube, 1);
    add_bystander(&h, h.step, failing);
    assert_int_equal(RUN(h.step, .max_steps = 1000).steps, 4);
    assert_contains(slv_failure_message(h.rt), "task \"bystander\" failed on rank");
    assert_ends_with_one_message(h.rt, SLV_TASK_FAILED, "5 is too many");
}

static void a_task_fails_in_an_inner_loop(void)
{
    const heat h = make_heat(start("--threads 2"), &cube, 1);
    add_bystander(&h, h.step, failing);
    slv_graph *outer = slv_graph_create(h.rt, "outer");
    REPEAT(outer, h.step, .max_passes = 3);
    assert_int_equal(RUN(outer, .max_steps = 1000).steps, 1);
    assert_ends_with_one_message(h.rt, SLV_TASK_FAILED, "5 is too many");
}

static slv_status fail_when_recorded(const slv_patch *patch)
{
    int *failures_left = patch->user;
    return spy.counts.recordings > 0 && (*failures_left)-- > 0 ? SLV_BAD_INPUT : SLV_OK;
}

static void a_recording_that_failed_is_not_replayed(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    int failures_left = 1;
    ADD(h.step, .name = "recorded", .gpu_function = fail_when_recorded, .user = &failures_left,
        .any_box = true, .replayable = true, .uses = {slv_reads_old(h.u, 0)});
    RUN(h.step, .max_steps = 20);
    assert_failure(h.rt, SLV_TASK_FAILED, "\"recorded\"", "it returned 2");

    give_numbers(h.u);
    h.step->passes = 0;
    failures_left = 0;
    RUN(h.step, .max_steps = 20);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static slv_status refuse_on_last_rank(const slv_run_result *so_far, void *user)
{
    (void)user;
    return here.rank == here.ranks - 1 && so_far->steps == 2 ? SLV_BAD_INPUT : SLV_OK;
}

static void a_callback_fails_on_one_rank(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    RUN(h.step, .max_steps = 1000, .callback = refuse_on_last_rank);
    assert_ends_with_one_message(h.rt, SLV_TASK_FAILED, "on rank 2 after step 2");
}

static void a_program_fails_on_one_rank(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    if (here.rank == 1)
        slv_fail(h.rt, SLV_SYSTEM_FAILED, "disk %s is full", "B");
    assert_int_equal(slv_run_once(h.step), SLV_SYSTEM_FAILED);
    assert_int_equal(slv_fail(h.rt, SLV_BAD_INPUT, "a later one"), SLV_SYSTEM_FAILED);
    assert_ends_with_one_message(h.rt, SLV_SYSTEM_FAILED, "disk B is full");
}

/* The rank that failed has only NULL handles from then on, and the others still wait for it. */
static void a_rank_that_failed_early_is_not_waited_for(void)
{
    slv_runtime *rt = start("");
    if (here.rank == 1)
        slv_fail(rt, SLV_BAD_INPUT, "no such file");
    slv_var *u = VARIABLE(slv_grid_create(rt, &cube), "u");
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .kernel = &number_points, .uses = {slv_computes(u)});
    assert_int_equal(slv_run_once(init), SLV_BAD_INPUT);
    assert_int_equal(slv_var_measure(u, &(slv_var_stats){0}), SLV_BAD_INPUT);
    assert_ends_with_one_message(rt, SLV_BAD_INPUT, "no such file");
}

static void ranks_that_declare_different_things_are_refused(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    ADD(h.step, .function = do_nothing, .uses = {slv_reads_new(h.u, here.rank)});
    slv_run_once(h.step);
    assert_ends_with_one_message(h.rt, SLV_BAD_INPUT, "not declared alike on every rank");
}

static void a_loop_that_does_not_converge_says_so(void)
{
    const heat h = make_heat(start(""), &cube, 1);
    slv_graph *outer = slv_graph_create(h.rt, "outer");
    REPEAT(outer, h.step, .until = h.change, .below = 1e-9, .max_passes = 7);
    slv_run_once(outer);
    assert_ends_with_one_message(h.rt, SLV_NOT_CONVERGED,
                                 "graph \"step\" did not converge: after 7 passes \"change\"");
}

static void a_grid_that_cannot_fit_is_refused(void)
{
    slv_runtime *rt = start("");
    give_numbers(VARIABLE(GRID(rt, .cells = {40000, 40000, 40000}), "u"));
    assert_ends_with_one_message(rt, SLV_NO_MEMORY, "graph \"init\" needs");
}

static void check_full_device(bool hidden, const char *phrase)
{
    const heat h = make_heat(start(""), &cube, 1);
    spy.byte_limit = here.rank == here.ranks - 1 ? spy.counts.bytes_held + 1000 : 0;
    spy.hides_limit = hidden;
    RUN(h.step, .max_steps = 3);
    assert_failure(h.rt, SLV_NO_MEMORY, "GPU", phrase);

    spy.byte_limit = 0;
    RUN(h.step, .max_steps = 3);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
    assert_int_equal(spy.counts.bytes_held, 0);
}

static void a_full_device_is_seen_beforehand(void)
{
    check_full_device(false, "graph \"step\" needs");
}

static void a_device_that_fills_up_unseen_is_reported(void)
{
    check_full_device(true, "cannot allocate");
}

SUITE(failures) = {
    TEST(a_maximum_does_not_hide_a_nan, 1, BOTH),
    TEST(a_maximum_does_not_hide_a_nan, 3, BOTH),
    TEST(a_task_fails_on_one_rank, 2, CPU | EVERY_GPU),
    TEST(a_task_fails_on_one_rank, 5, CPU),
    TEST(a_task_fails_in_an_inner_loop, 3, BOTH),
    TEST(a_recording_that_failed_is_not_replayed, 1, GPU),
    TEST(a_recording_that_failed_is_not_replayed, 2, GPU),
    TEST(a_callback_fails_on_one_rank, 3, CPU),
    TEST(a_program_fails_on_one_rank, 3, CPU),
    TEST(a_rank_that_failed_early_is_not_waited_for, 3, CPU),
    TEST(ranks_that_declare_different_things_are_refused, 2, CPU),
    TEST(a_loop_that_does_not_converge_says_so, 1, BOTH),
    TEST(a_loop_that_does_not_converge_says_so, 2, CPU),
    TEST(a_grid_that_cannot_fit_is_refused, 2, BOTH),
    TEST(a_full_device_is_seen_beforehand, 2, GPU),
    TEST(a_device_that_fills_up_unseen_is_reported, 1, GPU),
    TEST(a_device_that_fills_up_unseen_is_reported, 2, EVERY_GPU),
    {0},
};

static slv_status crash_in_fifth_pass(const slv_patch *patch)
{
    if (is_doomed(patch))
        enqueue_illegal_access(patch->stream);
    return SLV_OK;
}

static slv_status crash(const slv_patch *patch)
{
    enqueue_illegal_access(patch->stream);
    return SLV_OK;
}

static void check_device_fault(slv_task_desc task)
{
    const heat h = make_heat(start(""), &cube, 1);
    add_bystander(&h, h.step, task);
    assert_true(RUN(h.step, .max_steps = 1000).steps < 5);
    assert_ends_with_one_message(h.rt, SLV_DEVICE_FAILED, "illegal memory access");
}

static void fault_in_a_resident_loop(void)
{
    check_device_fault((slv_task_desc){.gpu_function = crash, .replayable = true});
}

static void fault_with_staged_messages(void)
{
    check_device_fault((slv_task_desc){.gpu_function = crash_in_fifth_pass});
}

static void fault_with_direct_messages(void)
{
    fault_with_staged_messages();
}

/* A real GPU is lost to the process after each of these. */
SUITE(device_faults) = {
    TEST(fault_in_a_resident_loop, 1, GPU),
    TEST(fault_with_staged_messages, 2, STAGED),
    TEST(fault_with_direct_messages, 2, DIRECT),
    {0},
};
