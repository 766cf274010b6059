/* A protected run that cannot go on leaves a checkpoint of its last good state. */
#include "support/capture.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/streams.h"

enum {
    STEPS = 9
};

static const slv_grid_desc cube = {.cells = {12, 10, 8}, .patch = {4, 4, 4}};
static const char *folder;
static bool wavers;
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
    if (steps_made == 4 && here.rank == here.ranks - 1 && wavers)
        SLV_VALUE(double, patch->views[1]) = ++calls;
    return SLV_OK;
}

static const slv_task_desc crashing = {
    .function = do_nothing, .gpu_function = crash_in_fifth_step, .repeatable = true};
static const slv_task_desc wavering = {.function = waver_in_fifth_step, .repeatable = true};

/* The last flag takes the folder. */
static heat heat_in_folder(const char *flags)
{
    return make_heat(start_formatted("--no-output %s %s", flags, folder), &cube, 1);
}

static void add_trouble(const heat *h, slv_task_desc trouble)
{
    trouble.name = "trouble";
    trouble.uses[0] = slv_reads_new(h->u, 0);
    trouble.uses[1] = slv_reduces(SCALAR(h->rt, "noise", .reduction = SLV_REDUCE_MAX));
    slv_graph_add(h->step, &trouble);
    steps_made = 0;
}

/* Returns the exit status. */
static int run_heat(const char *flags, slv_task_desc trouble, int64_t *first_step)
{
    const heat h = heat_in_folder(flags);
    add_trouble(&h, trouble);
    *first_step = RUN(h.step, .max_steps = STEPS, .callback = count_steps).first_step;
    if (!slv_failure(h.rt))
        assert_equals_serial_run(&h, 1);
    return slv_finish(h.rt);
}

static void check_rescue(const char *flags, slv_task_desc trouble, const char *cause, int64_t least)
{
    int64_t first_step = 0;
    folder = make_folder("rescue");
    wavers = true;
    begin_shared_capture(stderr);
    const int status = run_heat(flags, trouble, &first_step);
    const char *said = end_capture();
    assert_int_equal(status, SLV_EXIT_RESTARTABLE);
    assert_int_equal(count_in(said, "error"), 1);
    assert_contains(said, cause);
    assert_contains(said, "--restart rescue-");

    wavers = false;
    here.device = CPU;
    assert_int_equal(run_heat("--restart", trouble, &first_step), 0);
    assert_in_range(first_step, least, 4);
    remove_folder(folder);
}

static void a_stuck_tile_ends_restartable(void)
{
    check_rescue("--protect partial --output", wavering, "two different results", 1);
}

static void a_dead_gpu_ends_restartable(void)
{
    check_rescue("--protect partial --output", crashing, "illegal memory access", 1);
}

static void without_protection_the_last_checkpoint_serves(void)
{
    check_rescue("--checkpoint-every 3 --output", crashing, "go on from step 3", 3);
}

static slv_status kill_device_after_sixth_step(const slv_run_result *so_far, void *rt)
{
    slv_device *device = ((slv_runtime *)rt)->device;
    if (so_far->steps == 6)
        enqueue_illegal_access(device->calls->stream(device, 0));
    return SLV_OK;
}

static void a_checkpoint_that_failed_is_not_offered(void)
{
    folder = make_folder("rescue");
    const heat h = heat_in_folder("--checkpoint-every 3 --output");
    RUN(h.step, .max_steps = STEPS, .callback = kill_device_after_sixth_step, .user = h.rt);
    assert_contains(slv_failure_message(h.rt), "go on from step 3");
    finish_capturing(h.rt, stderr, SLV_EXIT_RESTARTABLE);
    remove_folder(folder);
}

static slv_status warm_the_walls(const slv_run_result *so_far, void *u)
{
    count_steps(so_far, NULL);
    return WALL(u, SLV_EVERY_WALL, SLV_NEUMANN, .value = (double)so_far->steps);
}

static heat run_warming(heat h)
{
    add_trouble(&h, wavering);
    RUN(h.step, .max_steps = STEPS, .callback = warm_the_walls, .user = h.u);
    return h;
}

static uint64_t checksum_after_warming(heat h)
{
    const uint64_t checksum = measure(run_warming(h).u).checksum;
    finish(h.rt);
    return checksum;
}

static void a_rescued_run_has_the_walls_of_its_step(void)
{
    folder = make_folder("rescue");
    wavers = true;
    const heat stuck = run_warming(heat_in_folder("--protect partial --output"));
    finish_capturing(stuck.rt, stderr, SLV_EXIT_RESTARTABLE);

    wavers = false;
    const uint64_t restarted = checksum_after_warming(heat_in_folder("--restart"));
    assert_true(restarted == checksum_after_warming(make_heat(start(""), &cube, 1)));
    remove_folder(folder);
}

SUITE(rescue) = {
    TEST(a_stuck_tile_ends_restartable, 1, BOTH),
    TEST(a_stuck_tile_ends_restartable, 3, BOTH),
    TEST(a_rescued_run_has_the_walls_of_its_step, 2, CPU),
    {0},
};

/* A real GPU is lost to the process after each of these. */
SUITE(dead_gpu) = {
    TEST(a_dead_gpu_ends_restartable, 2, GPU),
    TEST(without_protection_the_last_checkpoint_serves, 1, GPU),
    TEST(a_checkpoint_that_failed_is_not_offered, 2, GPU),
    {0},
};
