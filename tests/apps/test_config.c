/* Runs that are repeated from the settings in their folders, and the sample inputs. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/launch.h"

static void assert_file_has(const char *path, const char *words)
{
    char *text = read_file(path);
    assert_contains(text, words);
    free(text);
}

static void a_run_is_repeated_from_another_folder(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    write_file("in.yaml", "input: in.ups\nsteps: 3\ncells: 9\n");
    assert_int_equal(setenv("SLV_HISTORY_EVERY", "2", 1), 0);
    run_app(2, "poisson --config in.yaml --steps 5 --output first --overwrite");
    assert_int_equal(unsetenv("SLV_HISTORY_EVERY"), 0);
    const uint64_t checksum = summary_checksum("phi");
    char *history = read_file("first/history.csv");

    assert_int_equal(mkdir("elsewhere", 0700) | chdir("elsewhere"), 0);
    run_app(2, "poisson --config ../first/used_settings.yaml");
    assert_int_equal(summary_checksum("phi"), checksum);
    assert_summary_near("steps", 5, 0);
    char *repeated = read_file("out.uda/history.csv");
    assert_string_equal(repeated, history);
    assert_int_equal(chdir(".."), 0);
    free(repeated);
    free(history);
}

static void restarts_leave_the_settings_of_the_whole_run(void **state)
{
    (void)state;
    run_app(1, "burgers --cells 8 --viscosity 0.1 --steps 2 --checkpoint-every 2 --output f");
    run_app(1, "burgers --cells 8 --viscosity 0.1 --steps 4 --restart f");
    const uint64_t checksum = summary_checksum("u");
    assert_file_has("f/used_settings.yaml", "\ncheckpoint-every: 2\n"); /* from the checkpoint */
    run_app(1, "burgers --config f/used_settings.yaml --output g");
    assert_int_equal(summary_checksum("u"), checksum);
    assert_summary_near("steps", 4, 0);

    run_app(1, "burgers --config f/used_settings.yaml --restart f --steps 6 --viscosity 0.2 "
               "--allow-changes");
    assert_file_has("f/used_settings.until_000004.yaml", "\nviscosity: 0.1\n");
    assert_file_has("f/used_settings.yaml", "\nviscosity: 0.2\n");
    run_app(1, "burgers --config f/used_settings.yaml --output f --overwrite");
    assert_int_not_equal(access("f/used_settings.until_000004.yaml", F_OK), 0);
}

static void run_sample(const char *command, const char *name)
{
    char *path = text_of("%s/%s", SAMPLES, name);
    char *text = read_file(path);
    write_file("sample", text);
    char *line = text_of("%s sample --cells 12 --steps 1 --no-output", command);
    run_app(1, line);
    assert_summary_near("steps", 1, 0);
    free(line);
    free(text);
    free(path);
}

static void the_samples_run(void **state)
{
    (void)state;
    run_sample("poisson --config", "poisson.yaml");
    run_sample("burgers --config", "burgers.yaml");
    run_sample("euler --config", "euler.yaml");
    run_sample("montecarlo --config", "montecarlo.yaml");
    run_sample("mpm --config", "mpm.yaml");
    run_sample("poisson", "hot_wall.ups");
    run_sample("burgers", "wave.ups");
}

int main(void)
{
    allow_files();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_is_repeated_from_another_folder),
        cmocka_unit_test(restarts_leave_the_settings_of_the_whole_run),
        cmocka_unit_test(the_samples_run),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
