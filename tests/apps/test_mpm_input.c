/* What mpm reads from an input file, and what it refuses. */
#include <math.h>
#include <string.h>

#include "mpm/problem.h"
#include "support/files.h"

#define BOX "<box>...</box>"
#define CUBE "<box label='cube'><min>[0,0,0]</min><max>[0.5,0.5,0.5]</max></box>"
#define BALL "<sphere label='ball'><origin>[0.5,0.5,0.5]</origin><radius>0.4</radius></sphere>"

static mpm_problem problem;
static ups_problem ups;

static bool read_edited(const char *from, const char *to)
{
    free_problem(&problem);
    memset(&problem, 0, sizeof problem);
    use_input("bar");
    edit_input(from, to);
    return ups_read_own("in.ups", &mpm_component, &problem, &ups);
}

static double volume_in_unit_cube(const material *stuff)
{
    const int side = 50;
    int inside = 0;
    for (int n = 0; n < side * side * side; n++) {
        const int index[3] = {n % side, n / side % side, n / side / side};
        const double x[3] = {(index[0] + 0.5) / side, (index[1] + 0.5) / side,
                             (index[2] + 0.5) / side};
        const double low[3] = {x[0] - 0.01, x[1] - 0.01, x[2] - 0.01};
        const double high[3] = {x[0] + 0.01, x[1] + 0.01, x[2] + 0.01};
        const int nearby = ups_shape_within(stuff->solids, stuff->bodies[0].shape, low, high);
        const bool is_inside = ups_shape_contains(stuff->solids, stuff->bodies[0].shape, x);
        assert_int_equal(ups_shape_contains(stuff->solids, nearby, x), is_inside);
        inside += is_inside;
    }
    return inside / pow(side, 3);
}

static void shapes_have_their_volumes(void **state)
{
    (void)state;
    const double cube = 0.125;
    const double ball = 4 * M_PI / 3 * pow(0.4, 3);
    const struct {
        const char *shape;
        double volume;
    } cases[] = {
        {"<cylinder><bottom>[0.3,0.3,0.3]</bottom><top>[0.7,0.6,0.3]</top><radius>0.25</radius></"
         "cylinder>",
         M_PI * 0.25 * 0.25 * 0.5},
        {"<ellipsoid><origin>[0.5,0.5,0.5]</origin><rx>0.2</rx><ry>0.3</ry><rz>0.4</rz></"
         "ellipsoid>",
         4 * M_PI / 3 * 0.024},
        {"<ellipsoid><origin>[0.5,0.5,0.5]</origin><v1>[0.3,0.3,0]</v1><v2>[-0.2,0.2,0]</v2>"
         "<v3>[0,0,0.25]</v3></ellipsoid>",
         4 * M_PI / 3 * 0.03},
        {CUBE BALL, cube + ball * 7 / 8},
        {"<difference><union>" CUBE "<box label=' cube'><min>[0,0,0]</min><max>[1,0.5,0.5]</max>"
         "</box></union><box label='cube'/></difference>",
         cube},
        {"<intersection>" CUBE BALL "</intersection>", ball / 8},
        {"<difference>" CUBE BALL "</difference>", cube - ball / 8},
        {"<difference><union>" CUBE BALL "</union><intersection><box label='cube'/>"
         "<sphere label='ball'/></intersection></difference>",
         cube + ball * 6 / 8},
        {"<difference>" BALL "<difference><sphere label='ball'/>" CUBE "</difference></difference>",
         ball / 8},
    };
    for (size_t n = 0; n < COUNT(cases); n++) {
        if (!read_edited(BOX, cases[n].shape))
            fail_msg("%s", ups.refusal);
        const double found = volume_in_unit_cube(&problem.materials[0]);
        if (fabs(found / cases[n].volume - 1) > 0.02)
            fail_msg("%s has the volume %g, not %g", cases[n].shape, found, cases[n].volume);
    }
}

static void what_would_change_the_result_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"\"mpm\"/>", "\"mpmice\"/><CFD/>",
         "in.ups:4: <SimulationComponent> type=\"mpmice\" is not"},
        {"gimp", "cpdi", "in.ups:11: <interpolator> \"cpdi\" is not supported"},
        {"</interpolator>", "</interpolator><axisymmetric>true</axisymmetric>",
         "11: <axisymmetric> \"true\" is not"},
        {"</interpolator>", "</interpolator><time_integrator>implicit</time_integrator>",
         "11: <time_integrator> \"implicit\""},
        {"<Grid>", "<PhysicalBC><MPM><pressure/></MPM></PhysicalBC><Grid>",
         "<pressure> is misspelt or not"},
        {"comp_neo_hook", "visco_scram", "17: <constitutive_model> type=\"visco_scram\" is not"},
        {"<bulk_modulus>", "<usePlasticity>true</usePlasticity><bulk_modulus>",
         "18: <usePlasticity> is misspelt or not"},
        {"<bulk_modulus>...</bulk_modulus>", "", "17: <constitutive_model> has no bulk_modulus"},
        {"<density>", "<damage_model/><density>", "16: <damage_model> is misspelt or not"},
        {"</material>", "</material><contact><type>approach</type></contact>",
         "<type> \"approach\" is not"},
        {"</material>",
         "</material><contact><type>rigid</type><materials>[0,-1]</materials></contact>",
         "<materials> \"[0,-1]\" must be a list"},
        {"</material>",
         "</material><contact><type>rigid</type><master_material>1</master_material></contact>",
         "<master_material> \"1\" must be a whole number from 0 to 0"},
        {"\"Symmetric\"", "\"Temperature\"", "<BCType> label=\"Temperature\" is not supported"},
        {"</material>",
         "</material><contact><type>rigid</type><filename>in.ups</filename></contact>",
         "<filename> \"in.ups\" must hold two or more rows"},
        {"</material>",
         "</material><contact><type>rigid</type><filename>nowhere</filename></contact>",
         "<filename> \"nowhere\" cannot be read: No such file"},
        {"</interpolator>", "</interpolator><do_grid_reset>false</do_grid_reset>",
         "11: <do_grid_reset> \"false\" is not"},
        {"<density>", "<erosion algorithm='ZeroStress'/><density>",
         "16: <erosion> algorithm=\"ZeroStress\" is not"},
        {BOX, "<tri/>", "23: <tri> is misspelt or not"},
        {BOX, "", "22: <geom_object> has no shape"},
        {BOX, "<union label='all'><union label='all'/></union>",
         "label=\"all\" names no earlier <union>"},
        {BOX, CUBE CUBE, "label=\"cube\" already names the shape at in.ups:23"},
        {BOX, "<difference>" CUBE "</difference>", "<difference> has 1 shapes, and needs two"},
    };
    for (size_t n = 0; n < COUNT(cases); n++) {
        assert_false(read_edited(cases[n][0], cases[n][1]));
        assert_contains(ups.refusal, cases[n][2]);
    }
}

static void more_output_is_skipped_with_a_note(void **state)
{
    (void)state;
    assert_true(read_edited("<Grid>", "<DataAnalysis><Module/></DataAnalysis><DataArchiver>"
                                      "<filebase>bar</filebase><save label='g.stressFS'/>"
                                      "<save label='KineticEnergy'/><save label='p.stress'/>"
                                      "<save label='g.mass' material='1'/></DataArchiver><Grid>"));
    assert_string_equal(ups.unread, "<DataAnalysis>, g.stressFS");
    assert_true(problem.materials[0].saves[P_STRESS]);
    assert_false(problem.materials[0].saves[G_MASS]);

    assert_true(read_edited("<Grid>", "<DataArchiver><filebase>bar</filebase><frequency>2"
                                      "</frequency><checkpoint cycle='2' walltimeStart='60' "
                                      "walltimeInterval='60'/></DataArchiver><Grid>"));
    assert_contains(ups.unread, "<frequency>");
    assert_contains(ups.unread, "checkpoints by wall time");
}

static void what_is_missing_may_be_switched_off(void **state)
{
    (void)state;
    assert_true(read_edited("</interpolator>",
                            "</interpolator><do_grid_reset>true</do_grid_reset>"
                            "<restartOnLargeNodalVelocity>false</restartOnLargeNodalVelocity>"));
    assert_true(read_edited("<density>", "<erosion algorithm='none'/><density>"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_have_their_volumes),
        cmocka_unit_test(what_would_change_the_result_is_refused),
        cmocka_unit_test(what_is_missing_may_be_switched_off),
        cmocka_unit_test(more_output_is_skipped_with_a_note),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
