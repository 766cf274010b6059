/* Damaged files and failing disks: no rank hangs, and nothing that was saved is lost. */
#include "support/bad_disk.h"
#include "support/trial.h"

#include <hdf5.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <zlib.h>

#define OLDER "f/checkpoints/step_000003.h5"
#define NEWEST "f/checkpoints/step_000006.h5"

enum {
    FLIPS = 60
};

/* Returns the digest of the unbroken run. */
static uint64_t save_two(slv_grid_desc grid)
{
    succeed(
        (trial){.flags = "--output f --no-output --checkpoint-every 3", .steps = 6, .grid = grid});
    return succeed((trial){.grid = grid}).digest;
}

static void a_truncated_checkpoint_gives_way_to_the_one_before(void **state)
{
    (void)state;
    const uint64_t unbroken = save_two((slv_grid_desc){0});
    size_t size = 0;
    char *bytes = read_bytes(NEWEST, &size);
    const size_t lengths[] = {0, 20, 1000, size / 2, size - 1};
    for (size_t n = 0; n < COUNT(lengths); n++) {
        write_bytes(NEWEST, bytes, lengths[n]);
        const outcome found = succeed((trial){.ranks = 3, .flags = "--restart f --no-output"});
        assert_contains(found.errors, "the checkpoint of step 6 is damaged");
        assert_int_equal(found.result.first_step, 3);
        assert_int_equal(found.digest, unbroken);
        assert_listing("f/checkpoints", "step_000003.h5 step_000006.h5.damaged");
    }
    write_bytes(OLDER, bytes, 100);
    assert_fails((trial){.ranks = 2, .flags = "--restart f"}, "holds no checkpoint that is whole");
    free(bytes);
}

/* A flip in the padding between HDF5's records does no harm, and need not be noticed. */
static void a_flipped_bit_never_changes_the_result(void **state)
{
    (void)state;
    const slv_grid_desc grid = {.cells = {6, 4, 3}};
    const uint64_t unbroken = save_two(grid);
    size_t size = 0;
    char *bytes = read_bytes(NEWEST, &size);
    int noticed = 0;
    for (size_t n = 0; n < FLIPS; n++) {
        unsigned char *byte = (unsigned char *)bytes + n * (size - 1) / (FLIPS - 1);
        *byte ^= (unsigned char)(1U << n % 8);
        write_bytes(NEWEST, bytes, size);
        *byte ^= (unsigned char)(1U << n % 8);
        const outcome found = succeed(
            (trial){.ranks = 1 + (int)(n % 2), .flags = "--restart f --no-output", .grid = grid});
        assert_int_equal(found.digest, unbroken);
        assert_int_equal(found.result.first_step, strstr(found.errors, "is damaged") ? 3 : 6);
        noticed += found.result.first_step == 3;
    }
    assert_true(noticed > FLIPS / 2);
    free(bytes);
}

static void put_number(hid_t object, const char *name, int64_t value)
{
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    assert_true(H5Awrite(attribute, H5T_NATIVE_INT64, &value) >= 0 && H5Aclose(attribute) >= 0);
}

/* Without its indents, the manifest has room for a longer number. */
static void put_count_of_graph(hid_t dataset, const char *name, int64_t value)
{
    char text[1 << 14] = "";
    const size_t size = H5Dget_storage_size(dataset);
    assert_true(size < sizeof text);
    assert_true(H5Dread(dataset, H5T_NATIVE_UCHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, text) >= 0);
    json_t *manifest = json_loads(text, 0, NULL);
    json_t *counts = json_object_get(json_object_get(manifest, "graphs"), "walk/0");
    assert_int_equal(json_integer_set(json_object_get(counts, name), value), 0);
    memset(text, ' ', size);
    assert_true(json_dumpb(manifest, text, size, 0) <= size);
    json_decref(manifest);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_UCHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, text) >= 0);
    put_number(dataset, "crc32", (int64_t)crc32_z(0, (const Bytef *)text, size));
}

static void an_impossible_count_is_damage_despite_right_checksums(void **state)
{
    (void)state;
    static const struct {
        bool of_graph;
        const char *name;
        int64_t value;
        const char *words;
    } forgeries[] = {{false, "born", INT64_MAX, "\"born\" is 9223372036854775807, which is no"},
                     {false, "died", -1, "\"died\" is -1"},
                     {false, "escaped", INT64_MAX, "\"escaped\" is"},
                     {false, "count", INT64_MAX, "\"count\" is"},
                     {false, "count", INT64_C(1) << 53, "has the wrong shape"},
                     {true, "passes", INT64_MAX, "\"passes\" is"},
                     {true, "rejections", -1, "\"rejections\" is -1"}};
    trial walking = {1, "--output f --no-output --checkpoint-every 3", 6,
                     .program = walk_in_place_of_the_model};
    succeed(walking);
    size_t size = 0;
    char *bytes = read_bytes(NEWEST, &size);
    walking.ranks = 2;
    walking.flags = "--restart f --no-output";
    for (size_t n = 0; n < COUNT(forgeries); n++) {
        write_bytes(NEWEST, bytes, size);
        if (world_rank() == 0) {
            const bool of_graph = forgeries[n].of_graph;
            const hid_t file = H5Fopen(NEWEST, H5F_ACC_RDWR, H5P_DEFAULT);
            const hid_t part =
                H5Oopen(file, of_graph ? "manifest" : "particles/walkers", H5P_DEFAULT);
            (of_graph ? put_count_of_graph : put_number)(part, forgeries[n].name,
                                                         forgeries[n].value);
            assert_true(H5Oclose(part) >= 0 && H5Fclose(file) >= 0);
        }
        const outcome found = succeed(walking);
        assert_contains(found.errors, forgeries[n].words);
        assert_int_equal(found.result.first_step, 3);
    }
    free(bytes);
}

static void a_later_format_is_refused(void **state)
{
    (void)state;
    save_two((slv_grid_desc){0});
    if (world_rank() == 0) {
        const hid_t file = H5Fopen(NEWEST, H5F_ACC_RDWR, H5P_DEFAULT);
        put_number(file, "selvedge_checkpoint_version", 3);
        assert_true(H5Fclose(file) >= 0);
    }
    assert_fails((trial){.ranks = 2, .flags = "--restart f"}, "has format version 3");
}

/* With such small slabs, every rank writes some. */
static const trial saving_more = {
    .ranks = 3,
    .flags = "--restart f --no-output --checkpoint-every 3 --checkpoints-kept 1 "
             "--io-hints cb_buffer_size=1000"};

static void assert_nothing_lost(uint64_t unbroken)
{
    assert_listing("f/checkpoints", "step_000003.h5 step_000006.h5");
    const outcome found = succeed((trial){.flags = "--restart f --no-output"});
    assert_int_equal(found.result.first_step, 6);
    assert_int_equal(found.digest, unbroken);
}

static void a_failing_disk_loses_nothing(void **state)
{
    (void)state;
    const uint64_t unbroken = save_two((slv_grid_desc){0});
    const struct {
        disk_fault fault;
        int rank; /* -1 for all */
        const char *words;
    } cases[] = {{DISK_FULL, -1, "step_000009.h5: No space left on device"},
                 {DISK_FAILS_SYNC, 0, "Input/output error"},
                 {DISK_FAILS_WRITE, 2, "cannot write f/checkpoints/step_000009.h5"},
                 {DISK_FAILS_WRITE, 0, "cannot write f/checkpoints/step_000009.h5"}};
    for (size_t n = 0; n < COUNT(cases); n++) {
        set_disk_fault(cases[n].rank < 0 || cases[n].rank == world_rank() ? cases[n].fault
                                                                          : DISK_FINE);
        assert_fails(saving_more, cases[n].words);
        set_disk_fault(DISK_FINE);
        assert_nothing_lost(unbroken);
    }
}

static void a_full_disk_leaves_the_series_whole(void **state)
{
    (void)state;
    succeed((trial){.flags = "--output f --checkpoint-every 3", .steps = 3});
    char *before = read_file("f/fields.vtkhdf.series");
    set_disk_fault(DISK_FULL);
    assert_fails((trial){.ranks = 2, .flags = "--restart f"}, "No space left on device");
    set_disk_fault(DISK_FINE);
    assert_listing(
        "f", "checkpoints fields.vtkhdf.series history.csv step_000003.vtkhdf used_settings.yaml");
    char *after = read_file("f/fields.vtkhdf.series");
    assert_string_equal(before, after);
    free(before);
    free(after);
}

static void a_limit_on_file_size_loses_nothing(void **state)
{
    (void)state;
    const uint64_t unbroken = save_two((slv_grid_desc){0});
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, usual.rlim_max}), 0);
    assert_fails(saving_more, "step_000009.h5: File too large");
    assert_fails((trial){.steps = 500, .files = {.folder = "g", .no_fields = true}},
                 "g/history.csv: File too large");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_nothing_lost(unbroken);
}

static void an_unwritable_folder_loses_nothing(void **state)
{
    (void)state;
    const uint64_t unbroken = save_two((slv_grid_desc){0});
    obey_permissions(true);
    assert_int_equal(chmod("f/checkpoints", 0500), 0);
    assert_fails(saving_more, "step_000009.h5: Permission denied");
    assert_int_equal(chmod("f", 0500), 0);
    assert_fails((trial){.ranks = 2, .flags = "--output f/new"}, "f/new: Permission denied");
    assert_fails((trial){.flags = "--output " OLDER}, "Not a directory");
    assert_int_equal(succeed((trial){.flags = "--restart f --output g"}).digest, unbroken);
    assert_int_equal(chmod("f", 0700) | chmod("f/checkpoints", 0700), 0);
    obey_permissions(false);
    assert_nothing_lost(unbroken);
}

int test_faults(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_truncated_checkpoint_gives_way_to_the_one_before),
        FILE_TEST(a_flipped_bit_never_changes_the_result),
        FILE_TEST(an_impossible_count_is_damage_despite_right_checksums),
        FILE_TEST(a_later_format_is_refused),
        FILE_TEST(a_full_disk_leaves_the_series_whole),
        FILE_TEST(a_limit_on_file_size_loses_nothing),
        FILE_TEST(an_unwritable_folder_loses_nothing),
        FILE_TEST(a_failing_disk_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* It may end the job, so CMakeLists.txt looks for the message. */
static void a_dead_disk_hangs_no_rank(void **state)
{
    (void)state;
    setenv("SLV_IO_HINTS", "cb_buffer_size=1000", 1); /* so that rank 1 has slabs to write */
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.threads = 1, .device = SLV_DEVICE_CPU});
    model problem;
    model_declare(&problem, rt, &(slv_grid_desc){.cells = {8, 8, 8}, .patch = {4, 4, 4}});
    problem.run.max_steps = 1;
    problem.run.files.folder = "dead_disk";
    set_disk_fault(world_rank() == 1 ? DISK_DEAD : DISK_FINE);
    slv_run(problem.step, &problem.run, NULL);
    assert_int_equal(slv_finish(rt), 1);
}

int test_dead_disk(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_dead_disk_hangs_no_rank)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
