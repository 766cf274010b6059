/* The reader of input files, called directly. */
#include <string.h>

#include "support/files.h"
#include "ups/ups.h"

static ups_problem problem;

static void read_input(const char *app)
{
    if (!ups_read("in.ups", app, &problem))
        fail_msg("%s", problem.refusal);
}

static void assert_reals(const double found[3], double x, double y, double z)
{
    assert_true(found[0] == x && found[1] == y && found[2] == z);
}

static void assert_integers(const int found[3], int x, int y, int z)
{
    assert_memory_equal(found, ((int[]){x, y, z}), sizeof(int[3]));
}

static void reads_a_poisson_input(void **state)
{
    (void)state;
    use_input("poisson2_v1");
    read_input("poisson");
    assert_int_equal(problem.component, UPS_POISSON2);
    assert_integers(problem.grid.cells, 37, 23, 19);
    assert_integers(problem.grid.patches, 3, 2, 4);
    assert_reals(problem.wall_values, 1, -0.5, 0.25);
    assert_reals(problem.wall_values + 3, 2, -1.25, 0.75);
    assert_true(problem.max_residual == 0.01 && problem.run.dt.value == 0.01);
    assert_int_equal(problem.run.max_steps, 3);
    assert_string_equal(problem.grid_place, "in.ups:10: <resolution>");
    assert_string_equal(problem.unread, "<Meta>");
}

static void reads_every_time_element(void **state)
{
    (void)state;
    use_input("burger_v2");
    edit_input("<initTime>0</initTime>",
               "<initTime>-2</initTime><max_wall_time>60</max_wall_time><delt_init>.5</delt_init>"
               "<initial_delt_range>3.</initial_delt_range>"
               "<max_delt_increase>1.e-2</max_delt_increase>");
    read_input("burgers");
    const slv_dt_rule dt = problem.run.dt;
    assert_reals((double[]){problem.start_time, problem.run.end_time, problem.run.max_seconds}, -2,
                 0.02, 60);
    assert_reals((double[]){dt.value, dt.factor, dt.max}, 0.001, 0.7, 10);
    assert_reals((double[]){dt.early_max, dt.early_until, dt.max_growth}, 0.5, 3, 0.01);
    assert_true(dt.land_on_end && dt.strict_end);
}

static void reads_the_archiver(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    edit_input("<save label=\"phi\"/>", "<checkpoint cycle = \"2\" interval = \" .5 \"/>");
    read_input("poisson");
    const ups_archive *archive = &problem.archive;
    assert_string_equal(archive->filebase, "out.uda");
    assert_true(archive->output.steps == 1 && archive->output.time == 0);
    assert_true(archive->checkpoint.steps == 0 && archive->checkpoint.time == 0.5);
    assert_int_equal(archive->checkpoints_kept, 2);
    assert_true(archive->saves_residual && !archive->saves_field);
}

static void reads_the_other_ways_to_give_a_grid(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    edit_input("<resolution>...</patches>", "<autoPatch>4</autoPatch>");
    edit_input("<Level>", "<Level><spacing>[.1,0.25,1]</spacing><periodic>[0,1,0]</periodic>");
    edit_input("<Face side=\"y-\">...</Face>", "");
    read_input("poisson");
    assert_integers(problem.grid.cells, 10, 4, 1);
    assert_int_equal(problem.patches_per_rank, 4);
    assert_memory_equal(problem.grid.periodic, ((bool[]){false, true, false}), sizeof(bool[3]));
}

static void reads_files_as_people_write_them(void **state)
{
    (void)state;
    use_input("poisson1_v1");
    edit_input("UTF-8\"?>", "ISO-8859-1\"?><!DOCTYPE Uintah_specification SYSTEM \"input.dtd\">");
    edit_input("<Uintah_specification>",
               "<Uintah_specification xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'"
               " xsi:noNamespaceSchemaLocation='input.xsd'><Scheduler type='MPI'/>");
    edit_input("out.uda", " caf\xe9 ");
    edit_input("\"poisson1\"", "\"POISSON1\"");
    edit_input("[37,23,19]", "\r\n\t[ 37 , <!-- 46, --> 23,\n19 ] <!-- fine --> ");
    edit_input("><value>1</value></BCType>", " value=' +1.5E0 '/>");
    read_input("poisson");
    assert_int_equal(problem.component, UPS_POISSON1);
    assert_string_equal(problem.archive.filebase, "caf\xc3\xa9");
    assert_integers(problem.grid.cells, 37, 23, 19);
    assert_true(problem.wall_values[SLV_X_LOW] == 1.5);
    assert_string_equal(problem.unread, "<Scheduler>, <Meta>");
}

static void burger_passes_over_its_walls(void **state)
{
    (void)state;
    use_input("burger_v1");
    edit_input("</Level>",
               "</Level><BoundaryConditions><Face side='x-'>"
               "<BCType label='u' var='Neumann' value='0'/></Face></BoundaryConditions>");
    read_input("burgers");
    assert_string_equal(problem.unread, "<Meta>, <BoundaryConditions>");
}

/* Edits of poisson1_v1, and what follows "in.ups:" in the refusal. */
static const struct {
    const char *from, *to, *refusal;
} faults[] = {
    {"</Box>", "</Bax>", "12: invalid XML"},
    {"out.uda", "caf\xe9", "33: invalid XML"},
    {"<Uintah_specification>...</Uintah_specification>", "<html/>", "2: <html> is the root"},
    {"<Meta>...</Meta>", "<AMR/>", "3: <AMR> is misspelt or not supported"},
    {"<max_Timesteps>...</max_Timesteps>", "<max_timesteps>2</max_timesteps>",
     "26: <max_timesteps> is misspelt or not supported; <Time> takes initTime, maxTime,"},
    {"<Box label", "<Box lable", "7: <Box> lable= is misspelt or not supported"},
    {"<maxTime>", "<maxTime unit='ms'>", "25: <maxTime> unit= is misspelt"},
    {"<maxTime>", "<maxTime><b/>", "25: <b> is misspelt"},
    {"<Time>", "<Time>maxTime 3", "23: <Time> \"maxTime 3\" is stray text"},
    {"</Time>", "<maxTime>1</maxTime></Time>",
     "30: <maxTime> appears twice in <Time>, which takes one; the first is at in.ups:25"},
    {"</Box>", "</Box><Box/>", "12: <Box> appears twice"},
    {"</Level>", "</Level><Level/>", "13: <Level> appears twice"},
    {"<maxTime>1000</maxTime>", "", "23: <Time> has no maxTime"},
    {"<Poisson>...</Poisson>", "", "2: <Uintah_specification> has no Poisson"},
    {"\"poisson1\"", "\"mpm\"", "4: <SimulationComponent> type=\"mpm\" is run by the app mpm"},
    {"\"poisson1\"...>", "\"ice\"/><CFD/>",
     "4: <SimulationComponent> type=\"ice\" is not supported"},
    {"\"poisson1\"", "\"burger\"", "4: <SimulationComponent> type=\"burger\" is run by the app"},
    {">1000<", "><", "25: <maxTime> \"\" must be a number"},
    {">1000<", ">1,5<", "25: <maxTime> \"1,5\" must be a number"},
    {">1000<", ">1 000<", "25: <maxTime> \"1 000\" must be a number"},
    {">1000<", ">nan<", "25: <maxTime> \"nan\" must be a number"},
    {">1000<", ">1e999<", "25: <maxTime> \"1e999\" must be a number"},
    {">1000<", ">0x10<", "25: <maxTime> \"0x10\" must be a number"},
    {">1000<", ">-1<", "25: <maxTime> \"-1\" must be a number of 0 or more"},
    {">25<", ">2.5<", "26: <max_Timesteps> \"2.5\" must be a whole number"},
    {"<delt>0.01", "<delt>0", "31: <delt> \"0\" must be a number above 0"},
    {"</Time>", "<end_at_max_time_exactly>ture</end_at_max_time_exactly></Time>",
     "30: <end_at_max_time_exactly> \"ture\" must be true or false"},
    {"[37,23,19]", "[37,23]", "10: <resolution> \"[37,23]\" must be [x, y, z]"},
    {"[37,23,19]", "[37,23,19,4]", "10: <resolution> \"[37,23,19,4]\" must be"},
    {"[37,23,19]", "[37,0,19]", "10: <resolution> \"[37,0,19]\" must be"},
    {"[37,23,19]", "[4294967333,23,19]", "10: <resolution> \"[4294967333,23,19]\" must be"},
    {"[1,1,1]", "[1,0,1]", "9: <upper> \"[1,0,1]\" must exceed <lower> along y"},
    {"[3,2,4]", "[3,2,20]", "11: <patches> \"[3,2,20]\" has more patches along z than the 19"},
    {"</Box>", "<autoPatch>1</autoPatch></Box>", "12: <autoPatch> conflicts with patches"},
    {"</Box>", "</Box><spacing>[1,1,1]</spacing>", "12: <spacing> conflicts with resolution"},
    {"<resolution>...</Box>", "</Box><spacing>[.5,.3,.5]</spacing>",
     "10: <spacing> \"[.5,.3,.5]\" does not divide the box"},
    {"<resolution>...</resolution>", "", "7: <Box> has no resolution"},
    {"</Box>", "</Box><periodic>[0,2,0]</periodic>", "12: <periodic> \"[0,2,0]\" must be"},
    {"\"x+\"", "\"x\"", "16: <Face> side=\"x\" must be x-, x+"},
    {"\"x+\"", "\"x-\"", "16: <Face> for the wall x- appears twice"},
    {"\"Phi\"", "\"Psi\"", "15: <BCType> label=\"Psi\" must be \"Phi\""},
    {"<BCType ", "<BCType value='3' ", "15: <value> appears twice"},
    {"<BoundaryConditions>...</BoundaryConditions>", "", "5: <Grid> has no <Face> for the wall x-"},
    {"\"phi\"", "\"u\"", "35: <save> label=\"u\" is no variable of poisson1"},
    {"<save ", "<outputInterval>1</outputInterval><save ", "35: <outputInterval> conflicts"},
    {"<save ", "<checkpoint cycle='2'/><save ", "35: <checkpoint> has no timestepInterval"},
    {"out.uda", "", "33: <filebase> \"\" must be a path"},
};

static void names_the_line_and_cause_of_each_fault(void **state)
{
    (void)state;
    for (size_t n = 0; n < COUNT(faults); n++) {
        use_input("poisson1_v1");
        edit_input(faults[n].from, faults[n].to);
        if (ups_read("in.ups", "poisson", &problem))
            fail_msg("accepted, in spite of %s", faults[n].refusal);
        assert_memory_equal(problem.refusal, "in.ups:", strlen("in.ups:"));
        assert_contains(problem.refusal, faults[n].refusal);
        assert_null(strchr(problem.refusal, '\n'));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_poisson_input),
        cmocka_unit_test(reads_every_time_element),
        cmocka_unit_test(reads_the_archiver),
        cmocka_unit_test(reads_the_other_ways_to_give_a_grid),
        cmocka_unit_test(reads_files_as_people_write_them),
        cmocka_unit_test(burger_passes_over_its_walls),
        cmocka_unit_test(names_the_line_and_cause_of_each_fault),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
