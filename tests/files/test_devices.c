/* Output and restart between the CPU, the GPU and both, on a real card or on the fake one. */
#include "runtime/base/box.h"
#include "runtime/runtime.h"
#include "support/fake_device.h"
#include "support/fake_queues.h"
#include "support/trial.h"

#include <stdlib.h>
#include <unistd.h>

static const slv_driver *driver;

static int count_one(const char **why_none)
{
    (void)why_none;
    return 1;
}

static bool no_address(int index, char *address, int size)
{
    (void)index;
    if (size > 0)
        address[0] = '\0';
    return false;
}

static slv_device *open_fake(int index, const char **why_not)
{
    (void)why_not;
    return fake_device_open((uint64_t)index + (uint64_t)world_rank(), false);
}

const slv_driver fake_driver = {count_one, no_address, open_fake};

static void check_every_pair(trial given)
{
    static const char *const devices[] = {"cpu", "gpu", "hybrid"};
    given.driver = driver;
    given.flags = "--output whole";
    given.steps = 30;
    const uint64_t unbroken = succeed(given).digest;
    const size_t kinds = given.levels.levels > 1 ? 2 : COUNT(devices);
    for (size_t pair = 1; pair < kinds * kinds; pair++) {
        char *first = text_of("--output f --overwrite --max-wall-time 1e-9 --device %s",
                              devices[pair / kinds]);
        char *second = text_of("--restart f --device %s", devices[pair % kinds]);
        given.flags = first;
        given.ranks = 1 + (int)(pair % 2);
        assert_int_equal(attempt(given).exit_status, SLV_EXIT_RESTARTABLE);
        given.flags = second;
        given.ranks = 1 + (int)(pair / 2 % 2);
        assert_int_equal(succeed(given).digest, unbroken);
        assert_same_file("whole/history.csv", "f/history.csv");
        assert_same_file("whole/fields.vtkhdf.series", "f/fields.vtkhdf.series");
        assert_same_file("whole/step_000030.vtkhdf", "f/step_000030.vtkhdf");
        assert_same_file("whole/checkpoints/step_000030.h5", "f/checkpoints/step_000030.h5");
        free(first);
        free(second);
    }
}

static const slv_files_desc files = {
    .output.time = 0.5, .history_every = 7, .checkpoint.steps = 100};

static void any_device_goes_on_to_the_same_bits(void **state)
{
    (void)state;
    check_every_pair((trial){.files = files});
}

static void levels_go_on_with_another_device(void **state)
{
    (void)state;
    check_every_pair((trial){.files = files, .levels = {3, .every = 7}});
}

/* One kernel and no callback, which the GPU repeats on its own until it is time for a file. */
static void step_without_the_host(model *problem, slv_run_result *result)
{
    problem->run.callback = NULL;
    slv_run(problem->inner, &problem->run, result);
}

static void a_gpu_on_its_own_pauses_for_files(void **state)
{
    (void)state;
    trial given = {.files = files, .program = step_without_the_host};
    given.files.output.time = 0.11;
    check_every_pair(given);
}

static void step_evenly_without_the_host(model *problem, slv_run_result *result)
{
    problem->run.dt = (slv_dt_rule){.value = 0.1};
    step_without_the_host(problem, result);
}

static void step_with_a_loop_without_the_host(model *problem, slv_run_result *result)
{
    problem->run.callback = NULL;
    slv_run(problem->step, &problem->run, result);
}

static void a_gpu_on_its_own_gives_every_row_of_the_history(void **state)
{
    (void)state;
    const trial trials[] = {{.program = step_evenly_without_the_host},
                            {.program = step_with_a_loop_without_the_host}};
    for (size_t n = 0; n < COUNT(trials); n++) {
        trial given = trials[n];
        given.driver = driver;
        given.steps = 150;
        given.flags = "--output on_cpu --overwrite";
        succeed(given);
        given.flags = "--output f --overwrite --device gpu";
        succeed(given);
        assert_same_file("on_cpu/history.csv", "f/history.csv");
    }
}

static void particles_go_on_with_another_device(void **state)
{
    (void)state;
    trial given = {2, "--device gpu --output f --checkpoint-every 2", 2, .driver = driver,
                   .program = walk_in_place_of_the_model};
    succeed(given);
    given.flags = "--device cpu --output on_cpu";
    succeed(given);
    assert_same_file("f/step_000002.particles.walkers.vtkhdf",
                     "on_cpu/step_000002.particles.walkers.vtkhdf");
    given.flags = "--device gpu --restart f";
    given.ranks = 1;
    given.steps = 4;
    assert_int_equal(succeed(given).result.first_step, 2);
}

static bool fail_on_the_gpu(void *nothing)
{
    (void)nothing;
    return false;
}

static void read_twice_from_a_dead_gpu(model *problem, slv_run_result *result)
{
    (void)result;
    slv_runtime *rt = problem->rt;
    double heat = 0;
    slv_run_once(problem->run.init);
    slv_var_read(problem->vars[HEAT], slv_box_at(0, 0, 0),
                 &heat); /* the host now has memory for it */
    slv_run_once(problem->run.init);
    fake_enqueue(rt->device->calls->stream(rt->device, 0), fail_on_the_gpu, NULL, 0);
    slv_var_read(problem->vars[HEAT], slv_box_at(0, 0, 0), &heat);
    slv_failure_clear(rt);
    assert_int_equal(slv_var_read(problem->vars[HEAT], slv_box_at(0, 0, 0), &heat),
                     SLV_DEVICE_FAILED);
}

static void a_failed_download_leaves_no_values(void **state)
{
    (void)state;
    assert_fails((trial){1, "--device gpu --no-output", 1, .driver = &fake_driver,
                         .program = read_twice_from_a_dead_gpu},
                 "the GPU of rank 0 failed");
}

static bool dawdle(void *nothing)
{
    (void)nothing;
    usleep(50000);
    return true;
}

static void recycled_memory_is_out_of_the_queue(void **state)
{
    (void)state;
    slv_device *device = fake_device_open(0, false);
    slv_recycler recycler = {.on = true};
    size_t bytes = sizeof(uint64_t);
    uint64_t *stamp = slv_recycler_take(&recycler, device, &bytes, true, false);
    fake_enqueue(device->calls->stream(device, 0), dawdle, NULL, 0);
    device->calls->stamp(device, 0, stamp);
    slv_recycler_give(&recycler, device, stamp, bytes, sizeof *stamp, true);

    assert_ptr_equal(slv_recycler_take(&recycler, device, &bytes, true, false), stamp);
    device->calls->wait(device);
    assert_int_equal(*stamp, 0);

    /* Unset memory keeps only what was asked for, so that the next taker finds zeros. */
    stamp[0] = stamp[1] = 7;
    slv_recycler_give(&recycler, device, stamp, bytes, 2 * sizeof *stamp, true);
    bytes = sizeof *stamp;
    assert_ptr_equal(slv_recycler_take(&recycler, device, &bytes, true, true), stamp);
    assert_int_equal(stamp[1], 0);
    slv_recycler_stop(&recycler, device);
    slv_recycler_give(&recycler, device, stamp, bytes, sizeof *stamp, true);
    device->calls->close(device);
}

/* The small arrays are too many for one launch, and the last is too large to share any. */
static void memory_that_was_cleared_early_is_still_zero(void **state)
{
    (void)state;
    enum {
        ARRAYS = 12
    };
    slv_device *device = fake_device_open(0, false);
    slv_recycler recycler = {.on = true};
    size_t room = sizeof(uint64_t);
    uint64_t *seen = slv_recycler_take(&recycler, device, &room, true, false);
    for (int round = 0; round < 3; round++) {
        uint64_t *arrays[ARRAYS];
        size_t used[ARRAYS];
        size_t bytes[ARRAYS];
        for (int n = 0; n < ARRAYS; n++) {
            bytes[n] = used[n] = n + 1 < ARRAYS ? 8 * (size_t)(n + 1) : 5 << 20;
            arrays[n] = slv_recycler_take(&recycler, device, &bytes[n], false, false);
            for (size_t at = 0; at < used[n] / 8; at += n + 1 < ARRAYS ? 1 : used[n] / 8 - 1) {
                device->calls->copy_bytes(device, 0, seen, arrays[n] + at, sizeof *seen);
                device->calls->stamp(device, 0, arrays[n] + at);
                device->calls->wait(device);
                assert_int_equal(*seen, 0);
            }
        }
        for (int n = 0; n < ARRAYS; n++)
            slv_recycler_give(&recycler, device, arrays[n], bytes[n], used[n], false);
        if (round == 0)
            slv_recycler_clear(&recycler, device);
    }
    slv_recycler_give(&recycler, device, seen, room, sizeof *seen, true);
    slv_recycler_stop(&recycler, device);
    device->calls->close(device);
}

static int run_all(void)
{
    const struct CMUnitTest tests[] = {FILE_TEST(any_device_goes_on_to_the_same_bits),
                                       FILE_TEST(levels_go_on_with_another_device),
                                       FILE_TEST(a_gpu_on_its_own_pauses_for_files),
                                       FILE_TEST(a_gpu_on_its_own_gives_every_row_of_the_history),
                                       FILE_TEST(particles_go_on_with_another_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int test_fake_gpu(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_failed_download_leaves_no_values),
        cmocka_unit_test(recycled_memory_is_out_of_the_queue),
        cmocka_unit_test(memory_that_was_cleared_early_is_still_zero)};
    driver = &fake_driver;
    return run_all() + cmocka_run_group_tests(tests, NULL, NULL);
}

int test_real_gpu(void)
{
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.threads = 1});
    const bool has_gpu = slv_runtime_describe(rt).gpu_name[0] != '\0';
    if (slv_finish(rt) != 0)
        return EXIT_FAILURE;
    return has_gpu ? run_all() : EXIT_SKIPPED;
}
