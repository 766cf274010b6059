/* Starting values from files. */
#include "support/trial.h"

#include <hdf5.h>
#include <stdlib.h>

static void load_all(model *problem, slv_run_result *result)
{
    slv_run(problem->step, &problem->run, result);
    for (int n = 0; n < MODEL_VARS; n++)
        slv_var_load(problem->vars[n], "f/step_000000.vtkhdf", NULL);
}

static void run_init_again(model *problem, slv_run_result *result)
{
    slv_run(problem->step, &problem->run, result);
    slv_run_once(problem->run.init);
}

static void output_comes_back_on_another_layout(void **state)
{
    (void)state;
    trial given = {.steps = 1, .grid.periodic = {true, true}, .program = run_init_again};
    const uint64_t at_start = succeed(given).digest;
    succeed((trial){
        .ranks = 2, .steps = 1, .grid = given.grid, .files = {.folder = "f", .output.steps = 1}});
    given.ranks = 3;
    given.program = load_all;
    assert_int_equal(succeed(given).digest, at_start);
}

/* Rank 0 writes 0, 1, 2 and so on, as big-endian integers. */
static void write_plain(int rank, const hsize_t *lengths)
{
    meet();
    if (world_rank() != 0)
        return;
    const hid_t file = H5Fcreate("plain.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(rank, lengths, NULL);
    const hid_t dataset =
        H5Dcreate2(file, "data", H5T_STD_I32BE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const int count = (int)H5Sget_simple_extent_npoints(space);
    int *values = malloc((size_t)count * sizeof *values);
    assert_non_null(values);
    for (int n = 0; n < count; n++)
        values[n] = n;
    assert_true(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    assert_true(H5Dclose(dataset) >= 0 && H5Sclose(space) >= 0 && H5Fclose(file) >= 0);
    free(values);
}

static const char *source_file;
static const char *source_field;
static int target;

static void load_and_check(model *problem, slv_run_result *result)
{
    (void)result;
    slv_run_once(problem->run.init);
    double values[13 * 7] = {0};
    if (slv_var_load(problem->vars[target], source_file, source_field) ||
        slv_var_read(problem->vars[HEAT], (slv_box){.hi = {13, 7, 1}}, values))
        return;
    for (size_t n = 0; n < COUNT(values); n++)
        if (values[n] != (double)n)
            slv_fail(problem->rt, SLV_TASK_FAILED, "value %zu is %g", n, values[n]);
}

static trial loading(int var, const char *file, const char *field)
{
    target = var;
    source_file = file;
    source_field = field;
    return (trial){.ranks = 3, .grid.cells = {13, 7, 1}, .program = load_and_check};
}

static void a_plain_dataset_is_converted(void **state)
{
    (void)state;
    write_plain(2, (hsize_t[]){7, 13});
    succeed(loading(HEAT, "plain.h5", "data"));
    write_plain(4, (hsize_t[]){1, 7, 13, 1});
    succeed(loading(HEAT, "plain.h5", "/data"));
}

static void what_does_not_fit_is_refused(void **state)
{
    (void)state;
    write_plain(2, (hsize_t[]){13, 7});
    assert_fails(loading(HEAT, "plain.h5", "data"), "shape 13 x 7, but \"heat\" has 1 x 7 x 13");
    assert_fails(loading(HEAT, "plain.h5", NULL), "has no field or dataset \"heat\"");
    assert_fails(loading(HEAT, "missing.h5", NULL), "cannot read missing.h5: No such file");

    succeed((trial){.steps = 1, .grid.cells = {13, 7, 1}, .files.folder = "f"});
    assert_fails(loading(HEAT, "f/history.csv", NULL), "cannot read f/history.csv");
    assert_fails(loading(HEAT, "f/step_000001.vtkhdf", "potential"), "lives on nodes");
    assert_fails(loading(AGE, "f/step_000001.vtkhdf", "heat"), "does not hold integers");
}

int test_load(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(output_comes_back_on_another_layout),
        FILE_TEST(a_plain_dataset_is_converted),
        FILE_TEST(what_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
