/* Inputs that Uintah gets wrong. */
#include "support/launch.h"

static void burger_needs_an_interior_node(void **state)
{
    (void)state;
    use_input("burger_v1");
    edit_input("[37,23,19]...[3,2,4]", "[37,23,1]</resolution><patches>[3,2,1]");
    assert_refused(2, "burgers in.ups",
                   "in.ups:10: <resolution> puts one cell between the walls along z");
}

static void burger_runs_on_patches_one_cell_thick(void **state)
{
    (void)state;
    use_input("burger_v2");
    edit_input("[4,1,3]", "[21,33,10]");
    run_app(3, "burgers in.ups");
    assert_uintah_result("burger_v2");
}

static void neumann_is_not_taken_for_dirichlet(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    edit_input("Dirichlet", "Neumann");
    assert_refused(1, "poisson in.ups", "in.ups:15: <BCType> var=\"Neumann\" is not supported");
}

static void every_wall_needs_a_face(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    edit_input("<Face side=\"y+\">...</Face>", "");
    assert_refused(1, "poisson in.ups",
                   "in.ups:14: <BoundaryConditions> has no <Face> for the wall y+");
}

static void an_invalid_file_is_a_failure(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    edit_input("</Grid>", "</Grit>");
    assert_refused(3, "poisson in.ups", "in.ups:22: invalid XML");
}

static void ranks_may_outnumber_patches(void **state)
{
    (void)state;
    use_input("poisson2_v2");
    run_app(4, "poisson in.ups");
    assert_uintah_result("poisson2_v2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(burger_needs_an_interior_node),
        cmocka_unit_test(burger_runs_on_patches_one_cell_thick),
        cmocka_unit_test(neumann_is_not_taken_for_dirichlet),
        cmocka_unit_test(every_wall_needs_a_face),
        cmocka_unit_test(an_invalid_file_is_a_failure),
        cmocka_unit_test(ranks_may_outnumber_patches),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
