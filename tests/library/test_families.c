/* Families: kernels that take any number of components, tasks that are repeated over members, and
 * particles that get their own member. */
#include "family_kernels.h"
#include "scatter_kernels.h"
#include "scheduler/execute/program.h"
#include "scheduler/graph/graph.h"
#include "support/folder.h"
#include "support/models.h"
#include "support/walk.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    WIDTH = 12,
    ROWS = 4,
    POINTS = WIDTH * ROWS,
    STEPS = 2
};

static double first_amount(int i, int j, int s)
{
    return (i * 7 + j * 3 + s * s) % 17 / 7.0;
}

static slv_status set_amounts(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        for (int s = 0; s < SLV_VALUE(int, patch->views[1]); s++)
            SLV_COMPONENT(double, patch->views[0], i, j, k, s) = first_amount(i, j, s);
    return SLV_OK;
}

static slv_var *amounts_on(slv_grid *grid, slv_graph *init, int count)
{
    slv_var *var = VARIABLE(grid, "species", .components = count);
    ADD(init, .function = set_amounts, .repeatable = true,
        .uses = {slv_computes(var), slv_constant(&count, sizeof count)});
    return var;
}

typedef struct chemistry {
    slv_runtime *rt;
    slv_var *species;
    slv_scalar *total;
    slv_graph *init;
    slv_graph *step;
} chemistry;

static chemistry make_chemistry(const char *flags, int count, species_slip slip)
{
    chemistry it = {.rt = start(flags)};
    slv_grid *grid = GRID(it.rt, {WIDTH, ROWS}, .patch = {WIDTH, 1}, .periodic = {true, true});
    it.init = slv_graph_create(it.rt, "init");
    it.step = slv_graph_create(it.rt, "step");
    it.species = amounts_on(grid, it.init, count);
    it.total = SCALAR(it.rt, "total", SLV_REDUCE_SUM);
    slv_var *mixture = VARIABLE(grid, "mixture", .temporary = true);
    ADD(it.step, .kernel = &mix_species,
        .uses = {slv_with_ghosts(slv_reads_old(it.species, 0), 1, 0, 0),
                 slv_constant(&slip, sizeof slip), slv_computes(mixture)});
    ADD(it.step, .kernel = &react_species,
        .uses = {slv_reads_old(it.species, 0), slv_reads_new(mixture, 0),
                 slv_constant(&slip, sizeof slip), slv_computes(it.species),
                 slv_reduces(it.total)});
    return it;
}

static void assert_chemistry_is_right(const chemistry *it, int count)
{
    static double amounts[STEPS + 1][MOST_SPECIES][POINTS];
    for (int s = 0; s < count; s++)
        for (int n = 0; n < POINTS; n++)
            amounts[0][s][n] = first_amount(n % WIDTH, n / WIDTH, s);
    for (int step = 0; step < STEPS; step++) {
        for (int n = 0; n < POINTS; n++) {
            double mixture = 0;
            for (int s = 0; s < count; s++)
                mixture += amounts[step][s][n - n % WIDTH + (n + 1) % WIDTH];
            for (int s = 0; s < count; s++)
                amounts[step + 1][s][n] =
                    amounts[step][count - 1 - s][n] / 2 + mixture / (4 * count);
        }
    }
    assert_int_equal(slv_var_read(it->species, slv_var_box(it->species), amounts[0]), SLV_OK);
    assert_memory_equal(amounts[0], amounts[STEPS], (size_t)count * sizeof **amounts);
}

/* Returns the last sum. */
static double run_chemistry(const char *flags, int count)
{
    const chemistry it = make_chemistry(flags, count, (species_slip){0});
    RUN(it.step, it.init, .max_steps = STEPS);
    assert_chemistry_is_right(&it, count);
    assert_true(!it.rt->options.protect || slv_faults_get(it.rt).recovered > 0);
    const double total = slv_scalar_get(it.total);
    finish(it.rt);
    return total;
}

static void a_mixture_of_a_hundred_species_is_one_task(void)
{
    run_chemistry("--threads 2", 1);
    const double plain = run_chemistry("--fuse off", MOST_SPECIES);
    assert_exactly(run_chemistry("--fuse off --protect partial --inject-faults 20", MOST_SPECIES),
                   plain);
    assert_exactly(run_chemistry("--fuse off --protect full --inject-faults 20", MOST_SPECIES),
                   plain);
    if (here.device == CPU)
        run_chemistry("--check", MOST_SPECIES);
}

static void kernels_for_any_number_of_components_are_fused(void)
{
    const chemistry it = make_chemistry("--fuse wide", 5, (species_slip){0});
    RUN(it.step, it.init, .max_steps = STEPS);
    assert_chemistry_is_right(&it, 5);
    assert_true(it.step->program->group_count > 0);
    finish(it.rt);
}

static void a_family_is_one_field_of_a_checkpoint(void)
{
    const char *folder = make_folder("families");
    for (int steps = 1; steps <= STEPS; steps++) {
        char flags[300];
        snprintf(flags, sizeof flags,
                 steps == 1 ? "--output %s --checkpoint-every 1" : "--restart %s", folder);
        const chemistry it = make_chemistry(flags, MOST_SPECIES, (species_slip){0});
        const slv_run_result ran =
            RUN(it.step, it.init, .max_steps = steps, .files.fields = {it.species});
        assert_int_equal(ran.first_step, steps - 1);
        if (steps == STEPS)
            assert_chemistry_is_right(&it, MOST_SPECIES);
        finish(it.rt);
    }
    remove_folder(folder);
}

static void slips_in_components_are_found(void)
{
    static const struct {
        species_slip slip;
        const char *phrase;
    } cases[] = {
        {{.reads_past_the_last = 1}, "reads component 7 of \"species\""},
        {{.index = 2}, "an SLV_IN_ANY; SLV_AT_N reads its components"},
        {{.skips_the_last = 1}, "leaves component 6 of \"species\" unwritten"},
    };
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        const chemistry it = make_chemistry("", 7, cases[n].slip);
        RUN(it.step, it.init, .max_steps = 1);
        assert_failure(it.rt, SLV_TASK_FAILED, cases[n].phrase);
        finish(it.rt);
    }
    const chemistry it = make_chemistry("", MOST_SPECIES + 1, (species_slip){0});
    assert_failure(it.rt, SLV_BAD_INPUT, "SLV_IN_UP_TO(double, 100)", "SLV_IN_N(double, 101)");
    finish(it.rt);
}

/* Each member diffuses by its own radius, and gets its own shot. Separate variables are the model.
 */
static void a_task_is_repeated_over_the_members(void)
{
    static const char *const modes[] = {"--threads 2",
                                        "--threads 2 --protect full --inject-faults 9"};
    static const int radii[] = {1, 2, 1};
    static const shot shots[] = {{{.hi = {2, 1, 1}}, {1, 0, 0}, .term = 1},
                                 {{.hi = {1, 1, 1}}, {-1, 0, 0}, .term = 5},
                                 {{.hi = {3, 1, 1}}, {0, 1, 0}, .term = 9}};
    for (int mode = 0; mode < 2 * SLV_LENGTH(modes); mode++) {
        slv_runtime *rt = start(modes[mode % 2]);
        slv_grid *grid = GRID(rt, {8, 8, 8}, .patch = {4, 4, 4}, .periodic = {true, true, true});
        static const slv_refined_region corner = {1, {0.5, 0.5, 0.5}, {1, 1, 1}};
        ADAPT(grid, .levels = 1 + mode / 2, .patch = 4, .regions = &corner, .region_count = 1,
              .lock_step = true);
        slv_graph *init = slv_graph_create(rt, "init");
        slv_graph *step = slv_graph_create(rt, "step");
        slv_var *family = VARIABLE(grid, "family", .components = 3);
        slv_scalar *changes[] = {SCALAR(rt, "together", SLV_REDUCE_MAX),
                                 SCALAR(rt, "apart", SLV_REDUCE_MAX)};
        ADD(init, .kernel = &number_points, .uses = {slv_each(slv_computes(family))});
        ADD(step, .kernel = &diffuse,
            .uses = {slv_each(slv_reads_old(family, 2)), slv_each(slv_computes(family)),
                     slv_each(slv_constant(radii, sizeof radii)), slv_reduces(changes[0])});
        ADD(step, .kernel = &shoot,
            .uses = {slv_each(slv_scatters(family, 1)),
                     slv_each(slv_constant(shots, sizeof shots))});
        slv_var *apart[3];
        for (int m = 0; m < 3; m++) {
            apart[m] = VARIABLE(grid, ((char[]){(char)('a' + m), 0}));
            ADD(init, .kernel = &number_points, .uses = {slv_computes(apart[m])});
            ADD(step, .kernel = &diffuse,
                .uses = {slv_reads_old(apart[m], 2), slv_computes(apart[m]),
                         slv_constant(&radii[m], sizeof *radii), slv_reduces(changes[1])});
            ADD(step, .kernel = &shoot,
                .uses = {slv_scatters(apart[m], 1), slv_constant(&shots[m], sizeof *shots)});
        }
        RUN(step, init, .max_steps = STEPS, .dt.value = 1);
        double together[3][8 * 8 * 8];
        double alone[8 * 8 * 8];
        assert_int_equal(slv_var_read(family, slv_var_box(family), together), SLV_OK);
        for (int m = 0; m < 3; m++) {
            assert_int_equal(slv_var_read(apart[m], slv_var_box(family), alone), SLV_OK);
            for (int n = 0; n < SLV_LENGTH(alone); n++) /* the order of the updates is free */
                assert_true(fabs(together[m][n] - alone[n]) <= 1e-14 * fabs(alone[n]));
        }
        assert_true(fabs(slv_scalar_get(changes[0]) / slv_scalar_get(changes[1]) - 1) < 1e-14);
        finish(rt);
    }
}

static void uses_that_are_no_families_are_refused(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {8});
    slv_graph *graph = slv_graph_create(rt, "step");
    slv_var *two = VARIABLE(grid, "two", .components = 2);
    slv_var *four = VARIABLE(grid, "four", .components = 4);
    slv_var *one = VARIABLE(grid, "one");
    const slv_use read = slv_each(slv_reads_old(two, 0));
    ADD(graph, .kernel = &add_one, .uses = {read, slv_each(slv_computes(four))});
    assert_failure(rt, SLV_BAD_INPUT, "use 1 has 4 members, but use 0 has 2");
    ADD(graph, .kernel = &add_one, .uses = {read, slv_computes(one)});
    assert_failure(rt, SLV_BAD_INPUT, "each member would compute \"one\" again");
    ADD(graph, .kernel = &locate_points, .uses = {slv_each(slv_computes(four))});
    assert_failure(rt, SLV_BAD_INPUT, "has 4 components", "members of the 3");
    ADD(graph, .function = do_nothing, .uses = {read});
    assert_failure(rt, SLV_BAD_INPUT, "only a kernel's arguments");
    ADD(graph, .kernel = &mix_species,
        .uses = {read, slv_constant(&(species_slip){0}, sizeof(species_slip)), slv_computes(one)});
    assert_failure(rt, SLV_BAD_INPUT, "the whole family");
    slv_particles *plain = slv_particles_create(grid, &(slv_particles_desc){.name = "plain"});
    assert_null(slv_particles_member(plain));
    ADD(graph, .kernel = &walk_deposit,
        .uses = {slv_reads_old(slv_particles_number(plain), 0),
                 slv_constant(&(walk_offset){{0}}, sizeof(walk_offset)),
                 slv_each(slv_scatters(two, 0))});
    assert_failure(rt, SLV_BAD_INPUT, "one of 2 members", "declared with 0");
    finish(rt);
}

static void weigh_members(const char *flags, int modulus)
{
    enum {
        MEMBERS = 3,
        COUNT = 4 * POINTS
    };
    static const double weights[MEMBERS] = {2, 30, 500};
    slv_runtime *rt = start(flags);
    slv_grid *grid = GRID(rt, {WIDTH, ROWS}, .patch = {4, 2}, .upper = {WIDTH, ROWS});
    slv_particles *set =
        slv_particles_create(grid, &(slv_particles_desc){"dust", .members = MEMBERS});
    slv_var *own = slv_particles_add_var(set, &(slv_var_desc){"own", .components = 3});
    double places[COUNT][3] = {{0}};
    for (int n = 0; n < COUNT; n++) {
        places[n][0] = n % WIDTH + 0.5;
        places[n][1] = (n / WIDTH) % ROWS + 0.5; /* NOLINT(bugprone-integer-division) */
    }
    slv_particles_add(set, here.rank == 0 ? COUNT : 0,
                      (slv_particle_values[]){{slv_particles_position(set), places}, {0}});
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *step = slv_graph_create(rt, "step");
    slv_var *pairs = amounts_on(grid, init, 2 * MEMBERS);
    slv_var *sums = VARIABLE(grid, "sums", .components = 2 * MEMBERS);
    slv_var *counts = VARIABLE(grid, "counts", .type = SLV_INT, .components = 4);

    /* It is added first, and must still follow the task that sets the members. */
    ADD(step, .kernel = &weigh_by_member,
        .uses = {slv_each(slv_constant(weights, sizeof weights)), slv_each(slv_reads_old(pairs, 0)),
                 slv_modifies(own), slv_each(slv_from_zero(slv_scatters(sums, 0))),
                 slv_from_zero(slv_scatters(counts, 0))});
    ADD(step, .kernel = &join_member,
        .uses = {slv_reads_old(slv_particles_number(set), 0),
                 slv_constant(&modulus, sizeof modulus), slv_computes(slv_particles_member(set))});
    RUN(step, init, .max_steps = 1);
    if (modulus > MEMBERS) {
        assert_failure(rt, SLV_TASK_FAILED, "is of member 3, but they have 0 to 2");
        finish(rt);
        return;
    }
    double *numbers = read_particles(slv_particles_number(set));
    double *values = read_particles(own);
    double found[2 * MEMBERS][POINTS];
    assert_int_equal(slv_var_read(sums, slv_var_box(sums), found), SLV_OK);
    for (int n = 0; n < COUNT; n++) {
        const int cell = (int)numbers[n] % POINTS;
        const int first = 2 * (cell % MEMBERS);
        const double weight = weights[cell % MEMBERS];
        assert_exactly(values[2 * COUNT + n], first_amount(cell % WIDTH, cell / WIDTH, first + 1) -
                                                  first_amount(cell % WIDTH, cell / WIDTH, first) +
                                                  weight);
        assert_exactly(values[n], 0);
        assert_exactly(found[first][cell], 4 * weight);
        assert_exactly(found[first + 1][cell], 4);
    }
    int last[4][POINTS];
    assert_int_equal(slv_var_read(counts, slv_var_box(counts), last), SLV_OK);
    assert_int_equal(last[3][5], 4);
    assert_exactly(measure(counts).sum, COUNT);
    free(values);
    free(numbers);
    finish(rt);
}

static void each_particle_gets_its_own_member(void)
{
    weigh_members("--threads 2", 3);
    weigh_members("--threads 2 --protect partial --inject-faults 30", 3);
    weigh_members("", 4);
    if (here.device == CPU)
        weigh_members("--check", 3);
}

/* Workers add straight into a family while they are at different members, but not if they also
 * share a target that is none. All particles are in one cell, in the order of their members. */
static void workers_at_different_members_lose_no_update(void)
{
    enum {
        MEMBERS = 5,
        EACH = 3000,
        COUNT = MEMBERS * EACH,
        PASSES = 10
    };
    static const double weights[MEMBERS] = {1, 1, 1, 1, 1};
    static double places[COUNT][3];
    static int members[COUNT];
    for (int n = 0; n < COUNT; n++)
        members[n] = n / EACH;
    slv_runtime *rt = start("--threads 3 --scatter private");
    slv_grid *grid = GRID(rt, {WIDTH, ROWS}, .patch = {4, 2});
    slv_particles *set =
        slv_particles_create(grid, &(slv_particles_desc){"dust", .members = MEMBERS});
    slv_var *own = slv_particles_add_var(set, &(slv_var_desc){"own", .components = 3});
    slv_particles_add(set, COUNT,
                      (slv_particle_values[]){{slv_particles_position(set), places},
                                              {slv_particles_member(set), members},
                                              {0}});
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *step = slv_graph_create(rt, "step");
    slv_var *pairs = amounts_on(grid, init, 2 * MEMBERS);
    slv_var *numbers = VARIABLE(grid, "numbers", .components = MEMBERS);
    slv_var *sums = VARIABLE(grid, "sums", .components = 2 * MEMBERS);
    slv_var *counts = VARIABLE(grid, "counts", .type = SLV_INT);
    ADD(step, .kernel = &walk_deposit,
        .uses = {slv_reads_old(slv_particles_number(set), 0),
                 slv_constant(&(walk_offset){{0}}, sizeof(walk_offset)),
                 slv_each(slv_from_zero(slv_scatters(numbers, 0)))});
    ADD(step, .kernel = &weigh_by_member,
        .uses = {slv_each(slv_constant(weights, sizeof weights)), slv_each(slv_reads_old(pairs, 0)),
                 slv_modifies(own), slv_each(slv_from_zero(slv_scatters(sums, 0))),
                 slv_from_zero(slv_scatters(counts, 0))});
    slv_run_once(init);
    for (int n = 0; n < PASSES; n++) {
        slv_run_once(step);
        double found[MEMBERS];
        assert_int_equal(slv_var_read(numbers, slv_box_at(0, 0, 0), found), SLV_OK);
        for (int m = 0; m < MEMBERS; m++)
            assert_exactly(found[m], EACH * (m * EACH + (EACH - 1) / 2.0));
        assert_exactly(measure(counts).sum, COUNT);
    }
    finish(rt);
}

/* Member 0 lies on two ranks, member 1 beside the periodic wall, and member 2 has no particles. */
static void run_near_members(const char *flags, bool skips)
{
    enum {
        SIDE = 16,
        COUNT = 4
    };
    static const double places[COUNT][3] = {{4.5, 3.5}, {9.5, 9.5}, {9.5, 9.5}, {0.5, 12.5}};
    static const int members[COUNT] = {0, 0, 0, 1};
    static const slv_box near[3] = {{{3, 2, 0}, {11, 11, 1}}, {{0, 11, 0}, {SIDE, 14, 1}}};
    slv_runtime *rt = start(flags);
    slv_grid *grid =
        GRID(rt, {SIDE, SIDE}, .patch = {4, 4}, .upper = {SIDE, SIDE}, .periodic = {true});
    slv_particles *set = slv_particles_create(grid, &(slv_particles_desc){"dust", .members = 3});
    slv_var *seen = slv_particles_add_var(set, &(slv_var_desc){.name = "seen"});
    slv_particles_add(set, here.rank == 0 ? COUNT : 0,
                      (slv_particle_values[]){{slv_particles_position(set), places},
                                              {slv_particles_member(set), members},
                                              {0}});
    slv_var *sums = VARIABLE(grid, "sums", .components = 3, .temporary = true);
    slv_var *raised = VARIABLE(grid, "raised", .components = 3, .temporary = true);
    slv_var *visits = VARIABLE(grid, "visits", .components = 3);
    slv_scalar *one = SCALAR(rt, "one");
    slv_scalar_set(one, 1);
    WALL(raised, SLV_EVERY_WALL, SLV_NEVER_READ);
    const slv_region region = slv_near_particles((slv_region){0}, set, 1);
    const slv_use to_the_left = slv_constant(&(walk_offset){{-1}}, sizeof(walk_offset));
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(init, .kernel = &number_points, .uses = {slv_each(slv_computes(visits))});
    ADD(step, .kernel = &walk_deposit, .region = region,
        .uses = {slv_reads_old(slv_particles_number(set), 0), to_the_left,
                 slv_each(slv_from_zero(slv_scatters(sums, 1)))});
    ADD(step, .kernel = &add_one, .region = region,
        .uses = {slv_each(slv_reads_new(sums, 0)), slv_each(slv_computes(raised))});
    ADD(step, .kernel = &walk_sample,
        .uses = {slv_each(slv_reads_new(raised, 1)), to_the_left, slv_computes(seen),
                 slv_reduces(SCALAR(rt, "total", SLV_REDUCE_SUM))});
    ADD(step, .kernel = &add_scalar, .region = region,
        .uses = {slv_each(slv_modifies(visits)), slv_reads_scalar(one)});
    double before[3][SIDE][SIDE];
    double after[3][SIDE][SIDE];
    slv_run_once(init);
    assert_int_equal(slv_var_read(visits, slv_var_box(visits), before), SLV_OK);
    RUN(step, .max_steps = 3);
    assert_int_equal(slv_var_read(visits, slv_var_box(visits), after), SLV_OK);
    SLV_FOR_BOX (((slv_box){{0}, {SIDE, SIDE, 3}}), i, j, m)
        assert_int_equal(lrint(after[m][j][i] - before[m][j][i]),
                         !skips || slv_box_contains(near[m], slv_box_at(i, j, 0)) ? 3 : 0);
    double *numbers = read_particles(slv_particles_number(set));
    double *values = read_particles(seen);
    for (int n = 0; n < COUNT; n++)
        assert_exactly(values[n], numbers[n] == 0 ? 1 : 4);
    free(values);
    free(numbers);
    finish(rt);
}

static void tasks_skip_the_points_that_are_far_from_their_members(void)
{
    run_near_members("--threads 2", here.device == CPU);
    run_near_members("--protect partial", false);
}

static void tasks_that_cannot_skip_points_are_refused(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {8});
    slv_particles *set = slv_particles_create(grid, &(slv_particles_desc){"dust", .members = 3});
    slv_graph *graph = slv_graph_create(rt, "step");
    slv_var *lasting = VARIABLE(grid, "lasting");
    slv_var *passing = VARIABLE(grid, "passing", .temporary = true);
    slv_var *pair = VARIABLE(grid, "pair", .components = 2, .temporary = true);
    const slv_use read = slv_reads_old(lasting, 0);
    const slv_region region = slv_near_particles((slv_region){0}, set, 1);
    ADD(graph, .kernel = &add_one, .uses = {read, slv_computes(lasting)}, .region = region);
    assert_failure(rt, SLV_BAD_INPUT, "near particles \"dust\"", "only temporaries");
    ADD(graph, .kernel = &add_one, .uses = {read, slv_each(slv_computes(pair))}, .region = region);
    assert_failure(rt, SLV_BAD_INPUT, "as many members");
    ADD(graph, .function = do_nothing, .uses = {slv_computes(passing)}, .region = region);
    assert_failure(rt, SLV_BAD_INPUT, "needs a kernel");
    ADD(graph, .kernel = &halve, .region = region,
        .uses = {read, slv_computes(passing), slv_reduces(SCALAR(rt, "most", SLV_REDUCE_MAX))});
    assert_failure(rt, SLV_BAD_INPUT, "must not reduce");
    ADD(graph, .kernel = &walk_deposit, .region = region,
        .uses = {slv_reads_old(slv_particles_number(set), 0),
                 slv_constant(&(walk_offset){{0}}, sizeof(walk_offset)),
                 slv_from_zero(slv_scatters(passing, 2))});
    assert_failure(rt, SLV_BAD_INPUT, "as many ghosts");
    finish(rt);
}

SUITE(families) = {
    TEST(a_mixture_of_a_hundred_species_is_one_task, 2, BOTH),
    TEST(kernels_for_any_number_of_components_are_fused, 1, BOTH),
    TEST(a_family_is_one_field_of_a_checkpoint, 2, CPU),
    TEST(slips_in_components_are_found, 1, BOTH),
    TEST(a_task_is_repeated_over_the_members, 2, BOTH),
    TEST(uses_that_are_no_families_are_refused, 1, CPU),
    TEST(each_particle_gets_its_own_member, 3, BOTH),
    TEST(workers_at_different_members_lose_no_update, 1, CPU),
    TEST(tasks_skip_the_points_that_are_far_from_their_members, 2, BOTH),
    TEST(tasks_that_cannot_skip_points_are_refused, 1, CPU),
    {0},
};
