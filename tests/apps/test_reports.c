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

#define REPORTS "--summary run/s.json --trace ./run/t.json --graph run/g.dot"

static void assert_holds(const char *path, const char *text)
{
    char *found = read_file(path);
    assert_string_equal(found, text);
    free(found);
}

static void reports_replace_their_own_kind_unless_the_run_is_refused(void **state)
{
    (void)state;
    static const char *const paths[] = {"run/s.json", "run/t.json", "run/g.dot"};
    char *first[COUNT(paths)];
    allow_files();
    run_app(1, "burgers --cells 4 --steps 1 --output run/ " REPORTS);
    for (size_t n = 0; n < COUNT(paths); n++)
        first[n] = read_file(paths[n]);

    assert_refused(2, "poisson --cells 4 --output run " REPORTS, "holds an earlier run");
    for (size_t n = 0; n < COUNT(paths); n++)
        assert_holds(paths[n], first[n]);

    run_app(1, "poisson --cells 4 --output run --overwrite " REPORTS);
    for (size_t n = 0; n < COUNT(paths); n++) {
        char *second = read_file(paths[n]);
        assert_true(strlen(second) > 100 && strcmp(second, first[n]) != 0);
        free(second);
        free(first[n]);
    }
}

static void no_report_replaces_another_kind_of_file(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--summary", "{\n  \"version\": \"1.0\",\n  \"name\": \"mine\"\n}\n"},
        {"--trace", "<Uintah_specification/>\n"},
        {"--graph", "digraph mine {}\n"}};
    for (size_t n = 0; n < COUNT(cases); n++) {
        write_file("mine", cases[n][1]);
        char *command = text_of("burgers --cells 4 --steps 1 %s mine", cases[n][0]);
        assert_refused(1, command, "mine is another kind of file");
        assert_holds("mine", cases[n][1]);
        free(command);
    }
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
        cmocka_unit_test(no_report_replaces_another_kind_of_file),
        cmocka_unit_test(reports_replace_their_own_kind_unless_the_run_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
