/* The apps' output and restarts. tests/files has the library's side of both. */
#include <stdlib.h>
#include <unistd.h>

#include "support/launch.h"

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void the_data_archiver_is_honoured(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    edit_input("<outputTimestepInterval>...</outputTimestepInterval>",
               "<outputTimestepInterval>10</outputTimestepInterval>"
               "<checkpoint cycle=\"2\" interval=\"0.1\"/>");
    run_app(1, "poisson in.ups");
    assert_true(exists("out.uda/step_000001.vtkhdf") && exists("out.uda/step_000021.vtkhdf"));
    assert_false(exists("out.uda/step_000000.vtkhdf") || exists("out.uda/step_000025.vtkhdf"));
    assert_true(exists("out.uda/checkpoints/step_000020.h5"));
    assert_false(exists("out.uda/checkpoints/step_000010.h5"));

    edit_input("<save label=\"phi\"/>", "");
    run_app(1, "poisson in.ups");
    assert_summary_text("output", "out.uda.001");
    assert_false(exists("out.uda.001/step_000001.vtkhdf"));
    char *history = read_file("out.uda.001/history.csv");
    assert_contains(history, "step,time,dt,residual\n1,0.01,0.01,");
    free(history);
}

static void a_restart_gives_uintahs_result(void **state)
{
    (void)state;
    use_input("poisson2_v1");
    assert_int_equal(launch(2, "poisson in.ups --output cut --max-wall-time 1e-9"), 75);
    assert_summary_text("stop_reason", "wall_time");
    run_app(3, "poisson in.ups --restart cut --patch 7");
    assert_summary_near("first_step", 1, 0);
    assert_uintah_result("poisson2_v1");
}

static void a_solve_that_is_cut_short_has_not_failed(void **state)
{
    (void)state;
    assert_int_equal(launch(1, "poisson --solver jacobi --cells 16 --max-wall-time 1e-9"), 75);
    run_app(1, "poisson --solver jacobi --cells 16 --restart poisson.out");
    assert_summary_near("iterations", 934, 0);
    assert_true(exists("poisson.out/step_000934.vtkhdf"));
}

static void the_front_restarts_or_starts_from_a_field(void **state)
{
    (void)state;
    run_app(1, "burgers --cells 12 --steps 6 --output whole --output-every 6 --checkpoint-every 4");
    const uint64_t unbroken = summary_checksum("u");
    assert_int_equal(unlink("whole/checkpoints/step_000006.h5"), 0);
    run_app(2, "burgers --cells 12 --patch 5 --steps 6 --restart whole --no-output");
    assert_int_equal(summary_checksum("u"), unbroken);
    assert_true(summary_number("mass_drift") < 1e-14);
    assert_refused(1, "burgers --cells 12 --viscosity 0.5 --restart whole", "viscosity 0.5 here");

    run_app(1, "burgers --cells 12 --steps 6 --initial whole/step_000000.vtkhdf:u");
    assert_int_equal(summary_checksum("u"), unbroken);
    run_app(1, "burgers --cells 12 --steps 6 --initial whole/step_000006.vtkhdf");
    assert_int_not_equal(summary_checksum("u"), unbroken);
    assert_true(summary_number("mass_drift") < 1e-14);
}

static void a_refined_front_restarts_or_gives_its_base_level(void **state)
{
    (void)state;
#define FRONT "burgers --cells 16 --viscosity 0.01 --steps 10 "
    run_app(1, FRONT "--levels 3 --output fine --checkpoint-every 5");
    const uint64_t unbroken = summary_checksum("u");
    const double sum = summary_number("fields.u.sum");
    assert_true(summary_number("level_cells.2") > 0);
    assert_int_equal(unlink("fine/checkpoints/step_000010.h5"), 0);
    run_app(3, FRONT "--levels 3 --patch 5 --restart fine --no-output");
    assert_summary_near("first_step", 5, 0);
    assert_int_equal(summary_checksum("u"), unbroken);
    assert_true(summary_number("mass_drift") < 1e-13);
    assert_refused(1, FRONT "--levels 2 --restart fine", "refinement of grid 0 is 3 levels");

    run_app(1, FRONT "--end-time 1e-15 --no-output --initial fine/step_000010.vtkhdf");
    assert_summary_near("fields.u.sum", sum, 1e-9);
#undef FRONT
}

static void a_restart_needs_the_flags_of_the_physics_but_not_of_the_limits(void **state)
{
    (void)state;
#define FRONT "burgers --cells 8 --levels 2 "
    run_app(1, FRONT "--cfl 0.4 --refine-above 0.1 --steps 1 --output set --checkpoint-every 1");
    assert_refused(1, FRONT "--refine-above 0.1 --restart set", "dt.factor is 0.4 there");
    assert_refused(1, FRONT "--cfl 0.4 --restart set", "is 0.1 there, and 0.01 here");
    run_app(2, FRONT "--cfl 0.4 --refine-above 0.1 --end-time 0.05 --patch 4 --restart set");
#undef FRONT
#define NOISE "poisson --cells 8 --rhs random "
    run_app(1, NOISE "--seed 1 --steps 1 --tolerance 1e-3 --output noise --checkpoint-every 1");
    assert_refused(1, NOISE "--seed 2 --restart noise", "--seed is 1 there, and 2 here");
    run_app(2, NOISE "--seed 1 --max-iterations 99 --patch 4 --restart noise");
    assert_true(summary_number("residual") <= 1e-8);
#undef NOISE
}

/* That checkpoint lists the solver's own tasks and scalars, which have changed since. */
static void an_old_checkpoint_of_a_solve_restarts(void **state)
{
    (void)state;
    char *path = path_of_input("solve_version_1", "h5");
    assert_int_equal(symlink(path, "old.h5"), 0);
    run_app(1, "poisson --cells 4 --steps 2 --restart old.h5 --no-output");
    assert_summary_near("first_step", 1, 0);
    free(path);
}

static void the_summary_has_the_flags_for_files(void **state)
{
    (void)state;
    run_app(
        1, "burgers --cells 8 --steps 2 --output-every 7 --checkpoint-every 9 --max-wall-time 500");
    assert_summary_near("settings.output_every", 7, 0);
    assert_summary_near("settings.checkpoint_every", 9, 0);
    assert_summary_near("settings.checkpoints_kept", 3, 0);
    assert_summary_near("settings.max_wall_time", 500, 0);
}

int main(void)
{
    allow_files();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_has_the_flags_for_files),
        cmocka_unit_test(a_restart_needs_the_flags_of_the_physics_but_not_of_the_limits),
        cmocka_unit_test(an_old_checkpoint_of_a_solve_restarts),
        cmocka_unit_test(the_data_archiver_is_honoured),
        cmocka_unit_test(a_restart_gives_uintahs_result),
        cmocka_unit_test(a_solve_that_is_cut_short_has_not_failed),
        cmocka_unit_test(the_front_restarts_or_starts_from_a_field),
        cmocka_unit_test(a_refined_front_restarts_or_gives_its_base_level),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
