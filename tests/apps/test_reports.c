/* What the apps print and record, and the flags that shape a run. */
#include <stdlib.h>
#include <string.h>

#include "support/launch.h"

static void assert_printed_once(const char *words)
{
    char *output = read_file("stdout");
    assert_contains(output, words);
    assert_null(strstr(strstr(output, words) + 1, words));
    free(output);
}

static void a_run_says_what_it_is_and_how_it_ended(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    run_app(2, "poisson in.ups");
    assert_printed_once("poisson1 from in.ups");
    assert_printed_once("2 ranks, 1 thread each, device cpu");
    assert_printed_once("37 x 23 x 19 cells in 24 patches");
    assert_printed_once("after 25 steps, at time 0.25");
    assert_printed_once("checksum 220683b3a27b5d50");
    assert_printed_once("cell updates per second");
}

static void quiet_prints_nothing_and_the_summary_has_the_defaults(void **state)
{
    (void)state;
    run_app(1, "burgers --quiet --steps 2");
    char *output = read_file("stdout");
    assert_string_equal(output, "");
    free(output);
    assert_summary_near("settings.cells.2", 64, 0);
    assert_summary_near("settings.patches.2", 4, 0);
    assert_summary_near("settings.cfl", 0.5, 0);
    assert_summary_near("settings.viscosity", 0.02, 0);
    assert_summary_near("first_step", 0, 0);
    assert_true(summary_number("seconds_per_step") > 0 && summary_number("compile_seconds") > 0);
}

static void help_gives_the_problem_and_the_flags(void **state)
{
    (void)state;
    run_app(2, "burgers --help");
    assert_printed_once("u = 1 / (1 + exp(");
    assert_printed_once("--cfl X");
}

static void steps_go_on_past_convergence(void **state)
{
    (void)state;
    run_app(1, "poisson --solver jacobi --cells 4 --steps 300");
    assert_summary_near("steps", 300, 0);
    assert_true(summary_number("residual") < 1e-14);
}

static void auto_patch_counts_patches_per_rank(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    edit_input("<patches>...</patches>", "<autoPatch>4</autoPatch>");
    run_app(3, "poisson in.ups");
    assert_printed_once("in 12 patches");
    assert_uintah_result("poisson1_v1");
}

static void the_summary_holds_the_profile(void **state)
{
    (void)state;
    run_app(2, "poisson --steps 4 --profile");
    assert_summary_near("settings.patches.2", 4, 0);
    assert_true(summary_number("profile.messages") >= 2 * 4);
    assert_true(summary_number("profile.tasks.0.calls") > 0);
    const double tasks = summary_number("profile.parts.tasks.mean");
    assert_true(tasks > 0 && tasks <= summary_number("profile.wall.mean"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_says_what_it_is_and_how_it_ended),
        cmocka_unit_test(quiet_prints_nothing_and_the_summary_has_the_defaults),
        cmocka_unit_test(help_gives_the_problem_and_the_flags),
        cmocka_unit_test(steps_go_on_past_convergence),
        cmocka_unit_test(auto_patch_counts_patches_per_rank),
        cmocka_unit_test(the_summary_holds_the_profile),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
