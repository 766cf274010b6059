/* Starting values from files. */
#include "support/trial.h"

#include <hdf5.h>
#include <math.h>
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

static const hsize_t plane[] = {7, 13};

/* Rank 0 writes zeros and then `last`, unless the values are in other files. */
static void write_dataset(const char *path, hid_t type, hid_t creation, long double last)
{
    meet();
    if (world_rank() != 0)
        return;
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(2, plane, NULL);
    const hid_t dataset = H5Dcreate2(file, "data", type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    long double values[7 * 13] = {0};
    values[COUNT(values) - 1] = last;
    if (creation == H5P_DEFAULT || H5Pget_layout(creation) != H5D_VIRTUAL)
        assert_true(H5Dwrite(dataset, H5T_NATIVE_LDOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >=
                    0);
    assert_true(H5Dclose(dataset) >= 0 && H5Sclose(space) >= 0 && H5Fclose(file) >= 0);
}

static slv_var_desc loaded;
static double expected_last;

static void load_new_variable(model *problem, slv_run_result *result)
{
    (void)result;
    slv_run_once(problem->run.init);
    slv_var *var = slv_var_create(problem->grid, &loaded);
    union {
        double d;
        float f;
        int i;
    } got = {0};
    if (slv_var_load(var, source_file, source_field) ||
        slv_var_read(var, (slv_box){{12, 6, 0}, {13, 7, 1}}, &got))
        return;
    const double value = loaded.type == SLV_INT     ? got.i
                         : loaded.type == SLV_FLOAT ? (double)got.f
                                                    : got.d;
    if (value != expected_last)
        slv_fail(problem->rt, SLV_TASK_FAILED, "the last value is %.17g", value);
}

static trial loading_as(slv_type type, const char *file, const char *field, double last)
{
    trial given = loading(0, file, field);
    loaded = (slv_var_desc){.name = "new", .type = type};
    expected_last = last;
    given.program = load_new_variable;
    return given;
}

static void a_number_that_the_type_cannot_hold_is_refused(void **state)
{
    (void)state;
    const struct {
        hid_t stored;
        slv_type type;
        double fits;
        double too_large;
        const char *words;
    } cases[] = {
        {H5T_STD_I64LE, SLV_INT, 2147483647, 5e9, "holds 5000000000, which is out of range"},
        {H5T_STD_I64BE, SLV_INT, -2147483648., -2147483649., "holds -2147483649"},
        {H5T_STD_U32LE, SLV_INT, 7, 2147483648., "for \"new\", of type int"},
        {H5T_IEEE_F64LE, SLV_FLOAT, 0x1p127, 1e39, "holds 1e+39"},
        {H5T_IEEE_F64BE, SLV_FLOAT, -HUGE_VAL, -1e39, "of type float"},
    };
    for (size_t n = 0; n < COUNT(cases); n++) {
        const trial given = loading_as(cases[n].type, "wide.h5", "data", cases[n].fits);
        write_dataset("wide.h5", cases[n].stored, H5P_DEFAULT, cases[n].fits);
        succeed(given);
        write_dataset("wide.h5", cases[n].stored, H5P_DEFAULT, cases[n].too_large);
        assert_fails(given, cases[n].words);
    }
}

static void a_field_of_another_domain_is_refused(void **state)
{
    (void)state;
    const slv_grid_desc grid = {
        {13, 7}, .periodic = {true, true}, .lower = {1, 2}, .upper = {2, 4}};
    succeed((trial){.steps = 1, .grid = grid, .files = {.folder = "f", .output.steps = 1}});
    trial given = loading_as(SLV_DOUBLE, "f/step_000000.vtkhdf", "heat", 612);
    given.grid = grid;
    given.grid.upper[1] = 4 + 1e-12;
    succeed(given);
    given.grid.upper[1] = 5;
    assert_fails(given, "another domain: y runs from 2 to 4 there, and from 2 to 5");
    given.grid.lower[1] = 3;
    assert_fails(given, "if that is meant, ask for the dataset /VTKHDF/CellData/heat");
    source_field = "/VTKHDF/CellData/heat";
    succeed(given);

    /* On a periodic grid, the faces of both axes have one shape. */
    given.grid = grid;
    source_field = "flux";
    loaded.centering = SLV_FACE_Y;
    assert_fails(given, "lacks the centering of \"new\"");
}

static void write_virtual(const char *path, const char *source, const char *dataset)
{
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const hid_t space = H5Screate_simple(2, plane, NULL);
    assert_true(H5Pset_virtual(creation, space, source, dataset, space) >= 0);
    write_dataset(path, H5T_NATIVE_DOUBLE, creation, 0);
    assert_true(H5Sclose(space) >= 0 && H5Pclose(creation) >= 0);
}

static void values_in_other_files_must_be_there(void **state)
{
    (void)state;
    succeed((trial){.steps = 1, .files.folder = "f"});
    const trial given = loading_as(SLV_DOUBLE, "f/outer.h5", "data", 9);
    write_virtual("f/outer.h5", "100%%.h5", "data");
    assert_fails(given, "is virtual, and its source data in 100%.h5 is missing");
    write_virtual("f/100%.h5", "/moved/real.h5", "other");
    write_dataset("f/real.h5", H5T_NATIVE_DOUBLE, H5P_DEFAULT, 9);
    assert_fails(given, "its source other in /moved/real.h5 is missing");
    write_virtual("f/100%.h5", "/moved/real.h5", "data");
    succeed(given);
    write_virtual("f/real.h5", "outer.h5", "data");
    assert_fails(given, "its sources go in a circle");

    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    assert_true(H5Pset_external(creation, "values.raw", 8, H5F_UNLIMITED) >= 0);
    write_dataset("f/outer.h5", H5T_NATIVE_DOUBLE, creation, 9);
    assert_true(H5Pclose(creation) >= 0);
    succeed(given);
    write_bytes("values.raw", "cut short", 9);
    assert_fails(given, "values.raw, which is too short");
}

/* Only this HDF5 is at hand, so the test raises the version of the file's first record. */
static void what_this_hdf5_lacks_is_named(void **state)
{
    (void)state;
    enum {
        LZF = 32000,
        SUPERBLOCK_VERSION_AT = 8
    };
    const trial given = loading_as(SLV_DOUBLE, "new.h5", "data", 9);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    assert_true(H5Pset_chunk(creation, 2, plane) >= 0 &&
                H5Pset_filter(creation, LZF, H5Z_FLAG_OPTIONAL, 0, NULL) >= 0);
    write_dataset("new.h5", H5T_NATIVE_DOUBLE, creation, 9);
    assert_true(H5Pclose(creation) >= 0);
    if (H5Zfilter_avail(LZF) <= 0)
        assert_fails(given, "(number 32000), which this HDF5 lacks");

    meet();
    size_t size = 0;
    char *bytes = read_bytes("new.h5", &size);
    bytes[SUPERBLOCK_VERSION_AT] = 99;
    write_bytes("new.h5", bytes, size);
    free(bytes);
    assert_fails(given, "in a newer format than HDF5");
}

static void every_kept_output_loads(void **state)
{
    (void)state;
    const char *const files[] = {KEPT_OUTPUT "/image.vtkhdf", KEPT_OUTPUT "/stacked_levels.vtkhdf",
                                 KEPT_OUTPUT "/flat_levels.vtkhdf"};
    for (size_t n = 0; n < COUNT(files); n++) {
        /* A cell holds i + 100 j. On levels, the last is the average of 4 x 4 of the finest. */
        trial given = loading_as(SLV_DOUBLE, files[n], "heat", n == 0 ? 612 : 49.5 + 2550);
        given.grid = (slv_grid_desc){{13, 7}, .lower = {-1, 2}, .upper = {1, 5}};
        succeed(given);
        given.grid.lower[0] = 0;
        assert_fails(given, "x runs from -1 to 1 there");
    }
}

int test_load(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(output_comes_back_on_another_layout),
        FILE_TEST(a_plain_dataset_is_converted),
        FILE_TEST(what_does_not_fit_is_refused),
        FILE_TEST(a_number_that_the_type_cannot_hold_is_refused),
        FILE_TEST(a_field_of_another_domain_is_refused),
        FILE_TEST(values_in_other_files_must_be_there),
        FILE_TEST(what_this_hdf5_lacks_is_named),
        FILE_TEST(every_kept_output_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
