/* Whatever goes wrong, there is one message and every rank fails. */
#include <stdlib.h>

#include "support/launch.h"

static void bad_flags_are_named(void **state)
{
    (void)state;
    assert_refused(2, "poisson --cels 8", "--cels");
    assert_refused(1, "poisson --cells 8,0,8", "--cells");
    assert_refused(1, "poisson --solver guess", "guess");
    assert_refused(1, "burgers --viscosity 0", "--viscosity");
    assert_refused(1, "burgers --cfl 2", "--cfl");
    assert_refused(1, "poisson --cells 1", "--cells puts one cell between the walls along x");
}

static void flags_of_another_problem_are_refused(void **state)
{
    (void)state;
    use_input("burger_v1");
    assert_refused(2, "burgers in.ups --cfl 0.3", "--cfl has no meaning for burger");
    use_input("poisson1_v1");
    assert_refused(1, "poisson in.ups --tolerance 1", "--tolerance has no meaning for poisson1");
}

static void a_grid_that_cannot_fit_is_traced_to_its_source(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    edit_input("[37,23,19]", "[50000,50000,50000]");
    assert_refused(2, "poisson in.ups", "in.ups:10: <resolution>: ");
    char *errors = read_file("stderr");
    assert_contains(errors, "iB of ");
    free(errors);
    assert_refused(1, "burgers --cells 1000000000", "--cells: ");
}

static void a_summary_that_cannot_be_written_is_a_failure(void **state)
{
    (void)state;
    assert_refused(2, "poisson --summary absent/summary.json", "cannot write absent/summary.json");
    char *output = read_file("stdout");
    assert_string_equal(output, ""); /* the run never began */
    free(output);
    assert_refused(1, "poisson --cells 4 --summary /dev/full", "No space left");
}

static void running_out_of_iterations_is_a_failure(void **state)
{
    (void)state;
    assert_refused(2, "poisson --cells 16 --max-iterations 3", "not converged in 3 iterations");
    assert_summary_text("stop_reason", "failed");

    use_input("poisson2_v2"); /* takes 496 */
    assert_refused(2, "poisson in.ups --max-iterations 495", "495");
    run_app(1, "poisson in.ups --max-iterations 496");
}

static void a_nan_ends_the_run(void **state)
{
    (void)state;
    use_input("burger_v1");
    edit_input("0.0001", "5");
    assert_refused(2, "burgers in.ups --cells 8 --steps 1000000000", "NaN");
    assert_true(summary_number("steps") < 100);

    use_input("poisson2_v1"); /* the sum of two such neighbours overflows */
    edit_input("<value>1<", "<value>1.7e308<");
    assert_refused(2, "poisson in.ups", "NaN");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_flags_are_named),
        cmocka_unit_test(flags_of_another_problem_are_refused),
        cmocka_unit_test(a_grid_that_cannot_fit_is_traced_to_its_source),
        cmocka_unit_test(a_summary_that_cannot_be_written_is_a_failure),
        cmocka_unit_test(running_out_of_iterations_is_a_failure),
        cmocka_unit_test(a_nan_ends_the_run),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
