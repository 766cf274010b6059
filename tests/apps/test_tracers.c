/* The euler app's tracers, against the paths of the gas in Sod's exact solution. */
#include <hdf5.h>
#include <math.h>
#include <stdlib.h>

#include "euler/exact.h"
#include "support/launch.h"

enum {
    TRACERS = 50
};

/* It keeps the mass to its left. */
static double exact_position(double start)
{
    static density_profile exact;
    if (exact.width == 0)
        solve_shock_tube(1.4, &(initial_state){0, 0.5, 1, 1, 0.125, 0.1, SOD}, 0.2, &exact);
    double mass = fmin(start, 0.5) + 0.125 * fmax(start - 0.5, 0);
    int entry = 0;
    for (; entry < PROFILE_ENTRIES - 1 && mass > exact.density[entry] * exact.width; entry++)
        mass -= exact.density[entry] * exact.width;
    return entry * exact.width + mass / exact.density[entry];
}

static void read_points(const char *name, double points[TRACERS][3])
{
    char *path = text_of("sod/step_%06d.particles.tracers.vtkhdf", (int)summary_number("steps"));
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    free(path);
    assert_true(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, points) >= 0);
    assert_true(H5Dclose(dataset) >= 0 && H5Fclose(file) >= 0);
}

static double mean_error_of(const char *flags)
{
    char *command = text_of("euler --problem sod --dims 1 --tracers %d --output sod --overwrite %s",
                            TRACERS, flags);
    run_app(1, command);
    free(command);
    assert_int_equal(summary_number("tracers"), TRACERS);
    static double starts[TRACERS][3];
    static double ends[TRACERS][3];
    read_points("/VTKHDF/PointData/start", starts);
    read_points("/VTKHDF/Points", ends);
    double error = 0;
    for (int n = 0; n < TRACERS; n++)
        error += fabs(ends[n][0] - exact_position(starts[n][0])) / TRACERS;
    print_message("%s has an error of %.3g\n", flags, error);
    return error;
}

static void tracers_converge_to_the_paths_of_the_gas(void **state)
{
    (void)state;
    allow_files();
    const double coarse = mean_error_of("--cells 100");
    const double fine = mean_error_of("--cells 400");
    assert_true(fine < 2e-4 && fine < coarse / 2.5);
    assert_true(mean_error_of("--cells 100 --levels 3") < coarse / 2);
}

#define BLAST "euler --problem blast --dims 2 --cells 32 --steps 6"
#define ON_LEVELS BLAST " --tracers 40 --levels 3 --refined-patch 4 --regrid-every 2"

static void tracers_leave_the_gas_alone_and_keep_their_bits(void **state)
{
    (void)state;
    run_app(1, BLAST);
    const uint64_t gas = summary_checksum("u");
    run_app(1, BLAST " --tracers 9");
    assert_int_equal(summary_checksum("u"), gas);

    run_app(1, ON_LEVELS " --device cpu");
    const uint64_t positions = summary_checksum("tracer_positions");
    run_app(3, ON_LEVELS " --patch 8");
    assert_int_equal(summary_number("tracers"), 40 * 40);
    assert_int_equal(summary_checksum("tracer_positions"), positions);
}

int main(int argc, char **argv)
{
    if (!choose_device(argc, argv))
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tracers_leave_the_gas_alone_and_keep_their_bits),
        cmocka_unit_test(tracers_converge_to_the_paths_of_the_gas),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
