/* Which files a run writes, and where. test_readers.py checks what is in them. */
#include "datawarehouse/files/series.h"
#include "support/bad_disk.h"
#include "support/trial.h"

#include <fcntl.h>
#include <hdf5.h>
#include <jansson.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define RECORDS "fields.vtkhdf.series history.csv"

static void assert_series(const char *path, const int *steps, size_t count)
{
    json_t *index = json_load_file(path, 0, NULL);
    const json_t *files = json_object_get(index, "files");
    assert_int_equal(json_array_size(files), count);
    for (size_t n = 0; n < count; n++) {
        char *name = text_of("step_%06d.vtkhdf", steps[n]);
        assert_string_equal(json_string_value(json_object_get(json_array_get(files, n), "name")),
                            name);
        free(name);
    }
    json_decref(index);
}

static void assert_rows(const char *path, const int *steps, size_t count)
{
    char *text = read_file(path);
    const char *row = strchr(text, '\n') + 1;
    for (size_t n = 0; n < count; n++, row = strchr(row, '\n') + 1)
        assert_int_equal(strtol(row, NULL, 10), steps[n]);
    assert_string_equal(row, "");
    free(text);
}

static void nothing_is_written_unasked(void **state)
{
    (void)state;
    succeed((trial){0});
    succeed((trial){.flags = "--no-output",
                    .files = {.folder = "f", .output.steps = 1, .checkpoint.steps = 1}});
    assert_listing(".", "");
}

static void fields_come_at_the_start_at_intervals_and_at_the_end(void **state)
{
    (void)state;
    succeed((trial){.flags = "--output a/b --output-every 5 --history-every 5",
                    .files = {.folder = "unused", .output.steps = 1}});
    assert_listing(".", "a");
    assert_listing("a/b", RECORDS " step_000000.vtkhdf step_000005.vtkhdf step_000010.vtkhdf "
                                  "step_000012.vtkhdf used_settings.yaml");
    assert_series("a/b/fields.vtkhdf.series", (int[]){0, 5, 10, 12}, 4);
    assert_rows("a/b/history.csv", (int[]){5, 10, 12}, 3);
}

static void use_even_steps(model *problem, slv_run_result *result)
{
    problem->run.dt = (slv_dt_rule){.value = 0.1};
    slv_run(problem->step, &problem->run, result);
}

static void intervals_of_time_forgive_rounding(void **state)
{
    (void)state;
    succeed((trial){.files = {.folder = "f", .output.time = 0.5, .checkpoint.time = 0.35},
                    .program = use_even_steps});
    assert_series("f/fields.vtkhdf.series", (int[]){0, 5, 10, 12}, 4);
    assert_listing("f/checkpoints", "step_000007.h5 step_000011.h5 step_000012.h5");
}

static void steps_can_be_counted_as_uintah_does(void **state)
{
    (void)state;
    succeed((trial){.files = {.folder = "f", .output.steps = 5, .output_from_step_one = true}});
    assert_series("f/fields.vtkhdf.series", (int[]){1, 6, 11}, 3);
}

static void files_do_not_depend_on_the_layout(void **state)
{
    (void)state;
    slv_grid_desc grid = {
        .cells = {37, 23, 11}, .patch = {8, 8, 8}, .periodic = {true, false, true}};
    succeed((trial){.flags = "--output 1", .steps = 2, .grid = grid});
    succeed((trial){.ranks = 3, .flags = "--output 3", .steps = 2, .grid = grid});
    grid.patch[0] = grid.patch[1] = 20;
    grid.patch[2] = 11;
    succeed((trial){.ranks = 6, .flags = "--output idle", .steps = 2, .grid = grid});
    assert_same_file("1/step_000002.vtkhdf", "3/step_000002.vtkhdf");
    assert_same_file("1/step_000002.vtkhdf", "idle/step_000002.vtkhdf");
    assert_same_file("1/history.csv", "idle/history.csv");
}

static void slabs_of_any_size_give_the_same_files(void **state)
{
    (void)state;
    const slv_grid_desc grid = {{13, 7, 5}, .patch = {3, 4, 5}, .periodic = {true, false, true}};
    const uint64_t digest =
        succeed((trial){.flags = "--output whole", .steps = 2, .grid = grid}).digest;
    static const char *const hints[] = {"cb_buffer_size=40", "cb_buffer_size=300,cb_nodes=2",
                                        "cb_buffer_size=2000,striping_factor=2"};
    for (size_t n = 0; n < COUNT(hints); n++) {
        char *saving =
            text_of("--output f --overwrite --checkpoint-every 1 --io-hints %s", hints[n]);
        char *loading =
            text_of("--restart f/checkpoints/step_000001.h5 --no-output --io-hints %s", hints[n]);
        succeed((trial){5, saving, 2, .grid = grid});
        assert_same_file("whole/step_000002.vtkhdf", "f/step_000002.vtkhdf");
        assert_int_equal(succeed((trial){3, loading, 2, .grid = grid}).digest, digest);
        free(saving);
        free(loading);
    }
}

static void a_grid_cut_along_x_is_written_in_few_pieces(void **state)
{
    (void)state;
    writes_made = 0;
    succeed((trial){6, "--output f", 1, .grid = {{24, 16, 16}, .patch = {4, 16, 16}}});
    MPI_Allreduce(MPI_IN_PLACE, &writes_made, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    assert_in_range(writes_made, 1, 100); /* each field has 1,536 parts of rows */
}

static size_t size_of(const char *path)
{
    size_t size = 0;
    free(read_bytes(path, &size));
    return size;
}

static void compressed_files_are_smaller_and_restart_the_same(void **state)
{
    (void)state;
    const slv_grid_desc grid = {{24, 20, 11}, .patch = {8, 8, 8}};
    const uint64_t digest =
        succeed((trial){1, "--output plain --checkpoint-every 1", 2, .grid = grid}).digest;
    succeed((trial){1, "--output 1 --checkpoint-every 1 --compress 6", 1, .grid = grid});
    succeed((trial){5,
                    "--output 5 --checkpoint-every 1 --compress 1 --io-hints cb_buffer_size=16000",
                    1, .grid = grid});
    assert_true(size_of("1/checkpoints/step_000001.h5") <
                size_of("plain/checkpoints/step_000001.h5"));
    assert_int_equal(succeed((trial){2, "--restart 1 --no-output", 2, .grid = grid}).digest,
                     digest);
    assert_int_equal(succeed((trial){3, "--restart 5 --no-output", 2, .grid = grid}).digest,
                     digest);

    trial refined = {3,
                     "--output r --checkpoint-every 2 --compress 1 --io-hints cb_buffer_size=999",
                     4, .grid.cells = {12, 8}, .levels = {2, .every = 1}};
    const uint64_t unbroken = succeed(refined).digest;
    refined.ranks = 2;
    refined.flags =
        "--restart r/checkpoints/step_000002.h5 --no-output --io-hints cb_buffer_size=99";
    assert_int_equal(succeed(refined).digest, unbroken);
}

static void an_earlier_run_is_kept_unless_overwrite_is_given(void **state)
{
    (void)state;
    for (int steps = 1; steps <= 3; steps++)
        succeed((trial){.steps = steps, .files = {.folder = "f", .checkpoint.steps = 1}});
    assert_listing(".", "f f.001 f.002");
    assert_fails((trial){.ranks = 2, .flags = "--output f"}, "f holds an earlier run");
    assert_listing("f", "checkpoints " RECORDS " step_000001.vtkhdf used_settings.yaml");

    write_bytes("f/notes.txt", "mine", 4);
    succeed((trial){.steps = 2, .flags = "--overwrite", .files.folder = "f"});
    assert_listing("f", "checkpoints " RECORDS " notes.txt step_000002.vtkhdf used_settings.yaml");
    assert_listing("f/checkpoints", "");
    assert_rows("f/history.csv", (int[]){1, 2}, 2);
}

static void start_a_candidate(model *problem, slv_run_result *result)
{
    slv_run(problem->step, &problem->run, result);
    MPI_Comm self = MPI_COMM_SELF;
    char words[][16] = {"rival", "--output=f", "--overwrite", "--device=cpu"};
    char *argv[] = {words[0], words[1], words[2], words[3], NULL};
    model candidate;
    model_declare(
        &candidate,
        slv_start(&(slv_runtime_desc){.argc = 4, .argv = argv, .comm = &self, .threads = 1}),
        &(slv_grid_desc){.cells = {2}});
    candidate.run.max_steps = 1;
    slv_run(candidate.step, &candidate.run, NULL);
    slv_finish(candidate.rt);
}

static void two_runs_never_share_a_folder(void **state)
{
    (void)state;
    const outcome found = succeed((trial){.files.folder = "f", .program = start_a_candidate});
    assert_contains(found.errors, "another run is writing to f");
    assert_listing("f", RECORDS " step_000012.vtkhdf used_settings.yaml");
}

/* It is the kind of lock that NFS and Lustre share between nodes. */
static void the_lock_is_on_a_file_and_dies_with_its_job(void **state)
{
    (void)state;
    succeed((trial){.flags = "--output f", .steps = 1});
    meet();
    const int held = world_rank() == 0 ? open("f/.lock", O_RDWR | O_CREAT, 0600) : -1;
    if (world_rank() == 0)
        assert_int_equal(fcntl(held, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
    assert_fails((trial){.flags = "--output f --overwrite"}, "another run is writing to f");
    assert_listing("f", ".lock " RECORDS " step_000001.vtkhdf used_settings.yaml");
    if (world_rank() == 0)
        close(held);
    succeed((trial){.flags = "--output f --overwrite", .steps = 2});
    assert_listing("f", RECORDS " step_000002.vtkhdf used_settings.yaml");
}

static void a_file_system_without_locks_will_do(void **state)
{
    (void)state;
    set_disk_fault(DISK_NO_LOCKS);
    succeed((trial){.flags = "--output f --checkpoint-every 1", .steps = 2});
    const outcome found = succeed((trial){.ranks = 2, .flags = "--restart f", .steps = 3});
    set_disk_fault(DISK_FINE);
    assert_int_equal(found.result.first_step, 2);
    assert_contains(found.errors, "f cannot be locked (No locks available)");
}

static void a_checkpoint_that_cannot_be_read_now_is_not_damaged(void **state)
{
    (void)state;
    const trial restart = {.ranks = 2, .flags = "--restart f", .steps = 3};
    const char *newest = "f/checkpoints/step_000002.h5";
    succeed((trial){.flags = "--output f --checkpoint-every 1", .steps = 2});
    const int held = open(newest, O_RDONLY);
    if (world_rank() == 0)
        assert_int_equal(flock(held, LOCK_EX), 0);
    assert_fails(restart, "step_000002.h5: another program has locked it");
    assert_int_equal(close(held), 0);

    set_disk_fault(world_rank() == 1 ? DISK_FAILS_READ : DISK_FINE);
    assert_fails(restart, "step_000002.h5: Input/output error");
    set_disk_fault(DISK_FINE);
    assert_listing("f/checkpoints", "step_000001.h5 step_000002.h5");
    assert_int_equal(succeed(restart).result.first_step, 2);
}

static long long bytes_written(void)
{
    char text[1024] = "";
    const int file = open("/proc/self/io", O_RDONLY);
    assert_true(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    return strtoll(strstr(text, "wchar:") + strlen("wchar:"), NULL, 10);
}

enum {
    ENTRIES = 200,
    SECTOR_BYTES = 512
};

static void add_many_entries(model *problem, slv_run_result *result)
{
    slv_run(problem->step, &problem->run, result);
    int steps[ENTRIES];
    slv_series series;
    slv_series_open(problem->rt, &series, ".", 0);
    const long long at_start = bytes_written();
    char *before = NULL;
    for (int n = 0; n < ENTRIES; n++) {
        steps[n] = 3 * n;
        slv_series_add(problem->rt, &series, NULL, steps[n], n / 7.0);
        assert_series(SLV_SERIES_NAME, steps, (size_t)n + 1);

        /* A kill can cut a write short only between sectors. */
        char *now = read_file(SLV_SERIES_NAME);
        const size_t size = before && strlen(before) == strlen(now) ? strlen(now) : 0;
        int changed = 0;
        for (size_t at = 0; at < size; at += SECTOR_BYTES)
            changed += strncmp(before + at, now + at, SECTOR_BYTES) != 0;
        assert_int_equal(changed, size > 0);
        free(before);
        before = now;
    }
    assert_in_range(bytes_written() - at_start, strlen(before), 400 * ENTRIES);
    free(before);

    assert_int_equal(unlink(SLV_SERIES_NAME), 0);
    slv_series_add(problem->rt, &series, NULL, steps[ENTRIES - 1], 0);
    assert_series(SLV_SERIES_NAME, steps, ENTRIES);
    slv_series_add(problem->rt, &series, NULL, steps[2], 0);
    assert_series(SLV_SERIES_NAME, steps, 3);
    slv_series_close(&series);
}

static void the_index_costs_the_same_for_each_entry_and_is_always_whole(void **state)
{
    (void)state;
    succeed((trial){.program = add_many_entries});
}

extern const slv_kernel label_points;

static slv_var *add_labels(const model *problem, slv_grid *grid, slv_var_desc desc)
{
    slv_var *var = slv_var_create(grid, &desc);
    slv_graph_add(
        problem->run.init,
        &(slv_task_desc){.name = desc.name, .kernel = &label_points, .uses = {slv_computes(var)}});
    return var;
}

static bool lists_fields;

static void add_grids(model *problem, slv_run_result *result)
{
    slv_grid *coarser = slv_grid_create_coarser(problem->grid, (int[]){2, 2, 1});
    slv_var *mean = add_labels(problem, coarser, (slv_var_desc){.name = "mean"});
    slv_grid *line = slv_grid_create(problem->rt, &(slv_grid_desc){.cells = {5}});
    slv_var *depth = add_labels(problem, line, (slv_var_desc){.name = "depth"});
    if (lists_fields) {
        problem->run.files.fields[0] = depth;
        problem->run.files.fields[1] = mean;
    }
    slv_run(problem->step, &problem->run, result);
}

static void assert_ends_with(const char *path, const char *dataset, int count, double last)
{
    double values[7 * 4 * 5] = {0};
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t data = H5Dopen2(file, dataset, H5P_DEFAULT);
    assert_int_equal(H5Dget_storage_size(data), (size_t)count * sizeof(double));
    assert_true(H5Dread(data, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    assert_true(values[count - 1] == last && H5Dclose(data) >= 0 && H5Fclose(file) >= 0);
}

static void each_grid_has_files_of_its_own(void **state)
{
    (void)state;
    succeed((trial){.ranks = 2, .flags = "--output f", .steps = 1, .program = add_grids});
    assert_listing(
        "f",
        "fields.vtkhdf.series grid1.vtkhdf.series grid2.vtkhdf.series history.csv "
        "step_000001.grid1.vtkhdf step_000001.grid2.vtkhdf step_000001.vtkhdf used_settings.yaml");
    assert_ends_with("f/step_000001.grid1.vtkhdf", "VTKHDF/CellData/mean", 7 * 4 * 5, 40306);
    assert_ends_with("f/step_000001.grid2.vtkhdf", "VTKHDF/CellData/depth", 5, 4);
    char *index = read_file("f/grid2.vtkhdf.series");
    assert_contains(index, "\"step_000001.grid2.vtkhdf\"");
    free(index);

    lists_fields = true;
    succeed((trial){.flags = "--output f --overwrite", .steps = 2, .program = add_grids});
    lists_fields = false;
    assert_listing("f", "fields.vtkhdf.series grid2.vtkhdf.series history.csv "
                        "step_000002.grid2.vtkhdf step_000002.vtkhdf used_settings.yaml");
    assert_ends_with("f/step_000002.vtkhdf", "VTKHDF/CellData/depth", 5, 4);
    assert_ends_with("f/step_000002.grid2.vtkhdf", "VTKHDF/CellData/mean", 7 * 4 * 5, 40306);
}

static void add_awkward_names(model *problem, slv_run_result *result)
{
    static const char *const names[] = {"=1+1", "a,\"b\"\n", "../\xff", "\xcf\x86", "dt"};
    for (size_t n = 0; n < COUNT(names); n++) {
        slv_scalar_create(problem->rt,
                          &(slv_scalar_desc){.name = names[n], .reduction = SLV_REDUCE_SUM});
        add_labels(problem, problem->grid, (slv_var_desc){.name = names[n]});
    }
    slv_run(problem->step, &problem->run, result);
}

static void names_stay_text(void **state)
{
    (void)state;
    succeed((trial){
        .flags = "--output f --checkpoint-every 1", .steps = 1, .program = add_awkward_names});
    succeed((trial){.flags = "--restart f", .steps = 2, .program = add_awkward_names});
    char *text = read_file("f/history.csv");
    assert_contains(
        text,
        "step,time,dt,safe dt,top,peak,'=1+1,a%2C%22b%22%0A,../%FF,\xcf\x86,dt (reduction)\n1,");
    free(text);
    const hid_t file = H5Fopen("f/step_000002.vtkhdf", H5F_ACC_RDONLY, H5P_DEFAULT);
    assert_true(H5Lexists(file, "/VTKHDF/CellData/%2E%2E%2F%FF", H5P_DEFAULT) > 0);
    assert_true(H5Fclose(file) >= 0);
}

static void any_path_will_do(void **state)
{
    (void)state;
    char *folder = text_of("a: b%%s/%0200d/%0200d", 0, 0);
    succeed((trial){.ranks = 2, .files.folder = folder});
    assert_listing(folder, RECORDS " step_000012.vtkhdf used_settings.yaml");
    free(folder);
}

static void list_a_field_twice(model *problem, slv_run_result *result)
{
    problem->run.files.fields[0] = problem->run.files.fields[1] = problem->vars[HEAT];
    slv_run(problem->step, &problem->run, result);
}

static void bad_descriptors_are_refused(void **state)
{
    (void)state;
    assert_fails((trial){.files.output.steps = -1}, "negative or NaN");
    assert_fails((trial){.program = list_a_field_twice}, "holds a variable twice");
    assert_listing(".", "");
}

int test_output(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(nothing_is_written_unasked),
        FILE_TEST(fields_come_at_the_start_at_intervals_and_at_the_end),
        FILE_TEST(intervals_of_time_forgive_rounding),
        FILE_TEST(steps_can_be_counted_as_uintah_does),
        FILE_TEST(files_do_not_depend_on_the_layout),
        FILE_TEST(slabs_of_any_size_give_the_same_files),
        FILE_TEST(a_grid_cut_along_x_is_written_in_few_pieces),
        FILE_TEST(compressed_files_are_smaller_and_restart_the_same),
        FILE_TEST(an_earlier_run_is_kept_unless_overwrite_is_given),
        FILE_TEST(two_runs_never_share_a_folder),
        FILE_TEST(the_lock_is_on_a_file_and_dies_with_its_job),
        FILE_TEST(a_file_system_without_locks_will_do),
        FILE_TEST(a_checkpoint_that_cannot_be_read_now_is_not_damaged),
        FILE_TEST(the_index_costs_the_same_for_each_entry_and_is_always_whole),
        FILE_TEST(each_grid_has_files_of_its_own),
        FILE_TEST(names_stay_text),
        FILE_TEST(any_path_will_do),
        FILE_TEST(bad_descriptors_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
