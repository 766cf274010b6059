/* The euler app, against the exact solutions of Sod's and Sedov's problems. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "euler/exact.h"
#include "support/launch.h"

static void assert_within(double found, double expected, double tolerance)
{
    if (!(fabs(found - expected) <= tolerance))
        fail_msg("%.9g is not within %g of %.9g", found, tolerance, expected);
}

static double density_at(const density_profile *profile, double distance)
{
    return profile->density[(int)(distance / profile->width)];
}

/* Within a radius of `entries`, over that of gas of density 1. */
static double mass_of(const density_profile *profile, int entries, int dimensions)
{
    double mass = 0;
    for (int n = 0; n < entries; n++)
        mass += profile->density[n] * (pow(n + 1, dimensions) - pow(n, dimensions));
    return mass / pow(entries, dimensions);
}

static void the_exact_solutions_have_their_known_values(void **state)
{
    (void)state;
    static density_profile exact;
    solve_shock_tube(1.4, &(initial_state){0, 0.5, 1, 1, 0.125, 0.1, SOD}, 0.2, &exact);
    assert_within(exact.shock, 0.5 + 0.2 * 1.75216, 1e-5);
    assert_within(density_at(&exact, 0.68), 0.42632, 1e-5);
    assert_within(density_at(&exact, 0.69), 0.26557, 1e-5);
    assert_within(mass_of(&exact, PROFILE_ENTRIES, 1), (1 + 0.125) / 2, 1e-4);

    /* The energy that takes the shock to radius 1 at time 1. */
    static const double alphas[] = {2 * 0.538743, 0.984074, 0.851072};
    for (int dimensions = 1; dimensions <= 3; dimensions++) {
        solve_point_explosion(1.4, dimensions, 1, &exact);
        assert_within(pow(exact.shock, -(dimensions + 2)), alphas[dimensions - 1], 1e-5);
        assert_within(mass_of(&exact, PROFILE_ENTRIES - 1, dimensions), 1, 1e-5);
    }
}

static void run_euler(int ranks, const char *flags)
{
    char *command = text_of("euler %s", flags);
    run_app(ranks, command);
    free(command);
    assert_true(summary_number("mass_drift") < 1e-14);
    assert_true(summary_number("energy_drift") < 1e-14);
}

static double error_of(const char *flags)
{
    run_euler(1, flags);
    print_message("%s has an error of %.3g\n", flags, summary_number("error_l1"));
    return summary_number("error_l1");
}

/* At a jump, the order is at most 1. */
static void sod_converges(void **state)
{
    (void)state;
    const double coarse = error_of("--problem sod --dims 1 --cells 100");
    const double fine = error_of("--problem sod --cells 400,1,1");
    assert_true(fine < 2e-3 && fine < coarse / 3);
    assert_within(error_of("--problem sod --dims 1 --cells 100 --levels 3"), fine, fine / 10);
    assert_true(summary_number("level_cells.2") < 400);
    assert_within(error_of("--problem sod --cells 100,2,3"), coarse, coarse / 10);
}

static void sedov_converges(void **state)
{
    (void)state;
    const double line = error_of("--problem sedov --dims 1 --cells 512");
    assert_true(line < 0.02 && line < error_of("--problem sedov --dims 1 --cells 128") / 2.5);

    const double plane = error_of("--problem sedov --dims 2 --cells 64");
    assert_true(plane < 0.08 && plane < 0.7 * error_of("--problem sedov --dims 2 --cells 32"));
    assert_within(error_of("--problem sedov --dims 2 --cells 16 --levels 3 --refined-patch 4"),
                  plane, plane / 50);
    assert_true(summary_number("level_cells.2") < 64 * 64 * 0.75);

    assert_true(error_of("--problem sedov --cells 24 --threads 2") < 0.11);
}

static void a_blast_enters_a_finer_level(void **state)
{
    (void)state;
    run_euler(
        2, "--problem sedov --dims 2 --cells 16 --levels 3 --refined-patch 4 --fixed --steps 22");
    assert_true(summary_number("level_cells.2") == 32 * 64);
    assert_true(summary_number("least_pressure") > 0);
}

static void the_axes_are_alike(void **state)
{
    (void)state;
    const double error = error_of("--problem sedov --cells 8,10,12");
    assert_within(error_of("--problem sedov --cells 12,8,10"), error, 1e-10);
}

static void there_is_no_error_once_the_shock_meets_a_wall(void **state)
{
    (void)state;
    run_euler(1, "--dims 1 --end-time 0.5");
    char *summary = read_file("summary.json");
    assert_null(strstr(summary, "error_l1"));
    free(summary);
}

static void layout_and_device_change_no_bit(void **state)
{
    (void)state;
    run_euler(
        1, "--problem blast --cells 12,10,14 --steps 6 --levels 2 --refined-patch 4 --device cpu");
    const uint64_t serial = summary_checksum("u");
    assert_true(summary_number("level_cells.1") > 0);
    run_euler(3,
              "--problem blast --cells 12,10,14 --steps 6 --levels 2 --refined-patch 4 --patch 4");
    assert_int_equal(summary_checksum("u"), serial);
}

static double zone_cycles(void)
{
    return summary_number("zone_cycles_per_second") * summary_number("seconds_per_step") *
           summary_number("steps");
}

/* No regrid comes within so few steps. */
static void zone_cycles_count_substeps_and_no_covered_cells(void **state)
{
    (void)state;
    run_euler(1, "--dims 2 --cells 64 --steps 3");
    assert_within(zone_cycles(), 3 * 64 * 64, 1e-6);
    run_euler(1, "--dims 2 --cells 64 --steps 3 --levels 2");
    const double fine = summary_number("level_cells.1");
    assert_true(fine > 0 && fine < 128 * 128);
    assert_within(zone_cycles(), 3 * (64 * 64 - fine / 4 + 2 * fine), 1e-6);
    run_euler(1, "--dims 2 --cells 64 --steps 3 --levels 2 --lock-step");
    assert_within(zone_cycles(), 3 * (64 * 64 + 0.75 * summary_number("level_cells.1")), 1e-6);
}

#define SMALL_SEDOV "--problem sedov --dims 2 --cells 16 "

static void a_run_goes_on_from_its_files(void **state)
{
    (void)state;
    run_euler(1, SMALL_SEDOV "--steps 10");
    const uint64_t uniform = summary_checksum("u");
    run_euler(1, SMALL_SEDOV "--levels 2 --steps 10");
    const uint64_t refined = summary_checksum("u");

    allow_files();
    run_euler(1, SMALL_SEDOV "--levels 2 --steps 5 --output refined --checkpoint-every 5");
    run_euler(2, SMALL_SEDOV "--levels 2 --steps 10 --restart refined");
    assert_int_equal(summary_checksum("u"), refined);
    run_euler(1, SMALL_SEDOV "--steps 5 --output first");
    run_euler(1, SMALL_SEDOV "--steps 5 --no-output --initial first/step_000005.vtkhdf:u");
    assert_int_equal(summary_checksum("u"), uniform);
}

static double gravity_result(int ranks, const char *flags, const char *result)
{
    char *command = text_of("euler --no-output %s", flags);
    run_app(ranks, command);
    free(command);
    assert_true(summary_number("mass_drift") < 1e-14);
    return summary_number(result);
}

static void the_potential_of_a_sphere_converges(void **state)
{
    (void)state;
    const double coarse =
        gravity_result(1, "--problem sphere --steps 1 --cells 24", "potential_error");
    const double fine =
        gravity_result(1, "--problem sphere --steps 1 --cells 48", "potential_error");
    assert_true(fine < coarse / 3 && fine < 5e-4);
    assert_true(gravity_result(2,
                               "--problem sphere --steps 1 --cells 24 --levels 2 --refined-patch 4",
                               "potential_error") < coarse / 1.5);
}

static void a_jeans_mode_grows_at_its_rate(void **state)
{
    (void)state;
    const double coarse =
        gravity_result(1, "--problem jeans --dims 1 --cells 32", "growth_rate") / (2 * M_PI) - 1;
    const double fine =
        gravity_result(1, "--problem jeans --dims 1 --cells 64", "growth_rate") / (2 * M_PI) - 1;
    assert_true(fabs(fine) < fabs(coarse) / 3 && fabs(fine) < 2e-3);
    assert_within(gravity_result(2,
                                 "--problem jeans --dims 2 --cells 64,8,1 --refine-above 3e-7 "
                                 "--levels 2 --refined-patch 4",
                                 "growth_rate") /
                      (2 * M_PI),
                  1, 2e-3);
    assert_true(summary_number("level_cells.1") > 0);
}

static void the_radial_profile_peaks_behind_the_shock(void **state)
{
    (void)state;
    allow_files();
    run_euler(1, "--problem sedov --dims 2 --cells 32 --levels 2 --end-time 0.2 --output shells");
    static density_profile exact;
    solve_point_explosion(1.4, 2, 0.2, &exact);
    char *table = read_file("shells/bins.radial.csv");
    assert_contains(table, "step,time,lower,upper,weight,u[density],");
    double mass = 0;
    double peak = 0;
    double peak_radius = 0;
    for (char *at = strchr(table, '\n'); at[1]; at = strchr(at, '\n')) {
        double row[6];
        for (size_t n = 0; n < COUNT(row); n++)
            row[n] = strtod(at + 1, &at);
        mass += row[4] > 0 ? row[4] * row[5] : 0;
        peak_radius = row[5] > peak ? row[3] : peak_radius;
        peak = fmax(peak, row[5]);
    }
    free(table);
    assert_within(mass, 1, 1e-13);
    assert_within(peak_radius, exact.shock, 2.0 / 64);
}

int main(int argc, char **argv)
{
    if (!choose_device(argc, argv))
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_exact_solutions_have_their_known_values),
        cmocka_unit_test(sod_converges),
        cmocka_unit_test(sedov_converges),
        cmocka_unit_test(the_potential_of_a_sphere_converges),
        cmocka_unit_test(a_jeans_mode_grows_at_its_rate),
        cmocka_unit_test(a_blast_enters_a_finer_level),
        cmocka_unit_test(the_axes_are_alike),
        cmocka_unit_test(there_is_no_error_once_the_shock_meets_a_wall),
        cmocka_unit_test(layout_and_device_change_no_bit),
        cmocka_unit_test(zone_cycles_count_substeps_and_no_covered_cells),
        cmocka_unit_test(a_run_goes_on_from_its_files),
        cmocka_unit_test(the_radial_profile_peaks_behind_the_shock),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
