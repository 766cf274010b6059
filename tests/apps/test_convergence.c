/* The built-in problems, against their exact solutions. */
#include <math.h>
#include <stdlib.h>

#include "support/launch.h"

/* The cells are not cubes, so that a mix-up of axes shows. */
static double error_on_grid(const char *flags, int cells)
{
    char *command =
        text_of("%s --threads 2 --cells %d,%d,%d", flags, cells, cells * 3 / 4, cells * 5 / 4);
    run_app(1, command);
    free(command);
    return summary_number("error_max");
}

static void assert_second_order(const char *flags, int cells)
{
    const double coarse = error_on_grid(flags, cells);
    const double order = log2(coarse / error_on_grid(flags, 2 * cells));
    print_message("%s has order %.3f\n", flags, order);
    assert_true(order > 1.85 && order < 2.3);
}

static void poisson_is_second_order(void **state)
{
    (void)state;
    assert_second_order("poisson --solver jacobi --tolerance 1e-9", 12);
    assert_summary_text("stop_reason", "converged");
    assert_true(summary_number("residual") <= 1e-9 && summary_number("residual") > 0.9e-9);
}

static void burgers_is_second_order(void **state)
{
    (void)state;
    assert_second_order("burgers --viscosity 0.1 --end-time 0.03", 32);
    assert_summary_near("time", 0.03, 0);
}

/* Walls that were set at the wrong time within a step would make the error first-order. */
static void burgers_is_third_order_in_time(void **state)
{
    (void)state;
    double sums[3];
    for (int n = 0; n < 3; n++) {
        char *command = text_of("burgers --cells 8 --viscosity 0.2 --cfl %g", 0.4 / (1 << n));
        run_app(1, command);
        free(command);
        sums[n] = summary_number("fields.u.sum");
    }
    const double order = log2(fabs((sums[0] - sums[1]) / (sums[1] - sums[2])));
    print_message("the order in time is %.3f\n", order);
    assert_true(order > 2.7);
}

static void a_shock_keeps_its_mass_and_its_bounds(void **state)
{
    (void)state;
    run_app(2, "burgers --cells 40,32,24 --patch 8 --viscosity 1e-4");
    assert_true(summary_number("mass_drift") < 1e-13);
    assert_true(summary_number("fields.u.min") >= 0);
    assert_true(summary_number("fields.u.max") <= 1 + 1e-15);

    /* The volume behind the plane x + y + z = 1.75. At the start it is 1/6. */
    const double volume = (pow(1.75, 3) - 3 * pow(0.75, 3)) / 6;
    assert_summary_near("fields.u.sum", volume * 40 * 32 * 24, 0.01);
}

#define SHARP_FRONT "burgers --threads 2 --viscosity 0.008 --end-time 0.04 "

static void three_levels_reach_the_error_of_the_finest_grid(void **state)
{
    (void)state;
    run_app(1, SHARP_FRONT "--cells 64");
    const double finest = summary_number("error_max");
    static const char *const commands[] = {SHARP_FRONT "--cells 16 --levels 3", SHARP_FRONT
                                           "--cells 16 --levels 3 --lock-step --refined-patch 4"};
    for (int n = 0; n < 2; n++) {
        run_app(1, commands[n]);
        assert_summary_near("error_max", finest, 0.2);
        assert_true(summary_number("mass_drift") < 1e-13);
        assert_true(summary_number("regrids") > 0);
        assert_true(summary_number("level_cells.2") < 64 * 64 * 64 / 2.0);
    }
    assert_refused(1, "burgers --lock-step", "need --levels 2 or more");
}

static uint64_t checksum_after(int ranks, const char *app, const char *flags, const char *field)
{
    char *command = text_of("%s --cells 13,9,11 --steps 12 %s", app, flags);
    run_app(ranks, command);
    free(command);
    return summary_checksum(field);
}

static void assert_layouts_agree(const char *app, const char *field)
{
    const uint64_t serial = checksum_after(1, app, "--device cpu", field);
    assert_int_equal(checksum_after(3, app, "--patch 1", field), serial);
}

static void layout_and_device_change_no_bit(void **state)
{
    (void)state;
    assert_layouts_agree("poisson --solver jacobi", "phi");
    assert_layouts_agree("poisson --reproducible --rhs random", "phi");
    assert_layouts_agree("burgers", "u");
    assert_layouts_agree("burgers --levels 2 --viscosity 0.01", "u");
}

int main(int argc, char **argv)
{
    if (!choose_device(argc, argv))
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(poisson_is_second_order),
        cmocka_unit_test(burgers_is_second_order),
        cmocka_unit_test(burgers_is_third_order_in_time),
        cmocka_unit_test(a_shock_keeps_its_mass_and_its_bounds),
        cmocka_unit_test(three_levels_reach_the_error_of_the_finest_grid),
        cmocka_unit_test(layout_and_device_change_no_bit),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
