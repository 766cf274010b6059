/* A protected run that cannot go on leaves a checkpoint of its last good state. */
#include "suites.h"
#include "support/capture.h"
#include "support/folder.h"
#include "support/models.h"
#include "support/streams.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 9
};

static const slv_grid_desc cube = {.cells = {12, 10, 8}, .patch = {4, 4, 4}};
static char folder[64];
static int steps_made;

static slv_status count_steps(const slv_run_result *so_far, void *unused)
{
    (void)unused;
    steps_made = (int)so_far->steps;
    return SLV_OK;
}

static slv_status crash_in_fifth_step(const slv_patch *patch)
{
    if (steps_made == 4 && here.rank == here.ranks - 1)
        enqueue_illegal_access(patch->stream);
    return SLV_OK;
}

static slv_status waver_in_fifth_step(const slv_patch *patch)
{
    static int calls;
    if (steps_made == 4 && here.rank == here.ranks - 1 && patch->user)
        SLV_VALUE(double, patch->views[1]) = ++calls;
    return SLV_OK;
}

/* Returns the exit status. */
static int run_heat(const char *flags, slv_task_desc trouble, int64_t *first_step)
{
    char line[256];
    snprintf(line, sizeof line, "--no-output %s %s", flags, folder);
    const heat h = make_heat(start(line), &cube, 1);
    trouble.name = "trouble";
    trouble.uses[0] = slv_reads_new(h.u, 0);
    trouble.uses[1] = slv_reduces(SCALAR(h.rt, "noise", .reduction = SLV_REDUCE_MAX));
    slv_graph_add(h.step, &trouble);
    steps_made = 0;
    *first_step = RUN(h.step, .max_steps = STEPS, .callback = count_steps).first_step;
    if (!slv_failure(h.rt))
        assert_equals_serial_run(&h, 1);
    return slv_finish(h.rt);
}

static void check_rescue(const char *flags, slv_task_desc trouble, const char *cause, int64_t least)
{
    int64_t first_step = 0;
    snprintf(folder, sizeof folder, "%s", make_folder("rescue"));
    begin_shared_capture(stderr);
    const int status = run_heat(flags, trouble, &first_step);
    const char *said = end_capture();
    assert_int_equal(status, SLV_EXIT_RESTARTABLE);
    assert_int_equal(count_in(said, "error"), 1);
    assert_contains(said, cause);
    assert_contains(said, "--restart rescue-");

    trouble.user = NULL;
    here.device = CPU;
    assert_int_equal(run_heat("--restart", trouble, &first_step), 0);
    assert_in_range(first_step, least, 4);
    remove_folder(folder);
}

static void a_stuck_tile_ends_restartable(void)
{
    check_rescue(
        "--protect partial --output",
        (slv_task_desc){.function = waver_in_fifth_step, .user = folder, .repeatable = true},
        "two different results", 1);
}

static const slv_task_desc crashing = {.function = do_nothing, .gpu_function = crash_in_fifth_step};

static void a_dead_gpu_ends_restartable(void)
{
    check_rescue("--protect partial --output", crashing, "illegal memory access", 1);
}

static void without_protection_the_last_checkpoint_serves(void)
{
    check_rescue("--checkpoint-every 3 --output", crashing, "go on from step 3", 3);
}

const test rescue_tests[] = {
    TEST(a_stuck_tile_ends_restartable, 1, BOTH),
    TEST(a_stuck_tile_ends_restartable, 3, BOTH),
    {0},
};

/* A real GPU is lost to the process after each of these. */
const test dead_gpu_tests[] = {
    TEST(a_dead_gpu_ends_restartable, 2, GPU),
    TEST(without_protection_the_last_checkpoint_serves, 1, GPU),
    {0},
};
