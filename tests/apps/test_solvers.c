/* poisson's solvers, sources and walls. */
#include <math.h>

#include "support/launch.h"

static void multigrid_is_the_default(void **state)
{
    (void)state;
    run_app(2, "poisson --cells 33,31,29 --rhs random --tolerance 1e-10 --no-output");
    assert_summary_text("settings.solver", "multigrid");
    assert_summary_text("stop_reason", "converged");
    assert_in_range(summary_number("iterations"), 5, 15);
    assert_true(summary_number("residual") <= 1e-10);
    assert_summary_near("residual_history.0", 1, 1e-14);
    assert_true(summary_number("residual_history.4") < 1e-2);
}

/* The second run's source is the first one's solution. */
static void the_solvers_agree_on_a_users_problem(void **state)
{
    (void)state;
#define OWN_PROBLEM                                                                           \
    "poisson --cells 9,8,7 --rhs first/step_000001.vtkhdf:phi --tolerance 1e-11 --no-output " \
    "--bc x-=neumann:0.5 --bc y=Dirichlet:2,z+=neumann --bc y+=dirichlet:-1 "
    run_app(1, "poisson --cells 9,8,7 --output first");
    run_app(1, OWN_PROBLEM "--solver jacobi");
    const double sum = summary_number("fields.phi.sum");
    assert_summary_near("fields.phi.min", -1, 0);
    run_app(1, OWN_PROBLEM "--solver cg");
    assert_summary_near("fields.phi.sum", sum, 1e-8);
    run_app(2, OWN_PROBLEM "--patch 3");
    assert_summary_near("fields.phi.sum", sum, 1e-8);
    assert_summary_text("settings.bc", "x-=neumann:0.5,x+=dirichlet:0,y-=dirichlet:2,"
                                       "y+=dirichlet:-1,z-=dirichlet:0,z+=neumann:0");
    assert_refused(1, OWN_PROBLEM "--centering cell", "--cells and --centering");
}

static void a_singular_problem_needs_balanced_sources(void **state)
{
    (void)state;
#define SINGULAR "poisson --cells 11 --centering cell --bc all=neumann,x=periodic --no-output "
    assert_refused(1, SINGULAR "--quiet", "no solution");
    run_app(1, SINGULAR "--remove-mean");
    assert_true(fabs(summary_number("fields.phi.sum")) < 1e-10);
    assert_true(summary_number("fields.phi.max") > 0.01);
}

static void what_cannot_be_done_is_named(void **state)
{
    (void)state;
    assert_refused(1, "poisson --bc x-=robin:1", "--bc \"x-=robin:1\": the kinds are");
    assert_refused(1, "poisson --bc x-=periodic", "x- is periodic, but x+ is not");
    assert_refused(1, "poisson --cells 24 --tolerance 1e-15 --no-output", "rounding leaves");
}

int main(int argc, char **argv)
{
    if (!choose_device(argc, argv))
        return EXIT_SKIPPED;
    allow_files();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multigrid_is_the_default),
        cmocka_unit_test(the_solvers_agree_on_a_users_problem),
        cmocka_unit_test(a_singular_problem_needs_balanced_sources),
        cmocka_unit_test(what_cannot_be_done_is_named),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
