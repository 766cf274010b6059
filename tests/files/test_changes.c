/* A restart notices what would change the physics, and nothing else. */
#include "sample/kernels.h"
#include "support/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SAVE "--output f --checkpoint-every 99"

/* What a program might take from its flags. */
typedef struct choices {
    double amount, rate, supply, wall, factor;
    int count, layers;
    int64_t passes;
    const char *file;
    double last_entry; /* of a table; 0 for none */

    unsigned char padding;
    const void *place;
    bool by_function; /* whose constant has no known layout */
} choices;

static const choices usual = {
    .amount = 1, .rate = 1, .supply = 1, .wall = 2, .factor = 1, .layers = 1, .passes = 1};
static choices chosen;

static slv_status stir_nothing(const slv_patch *patch)
{
    (void)patch;
    return SLV_OK;
}

static slv_var *declare_stirring(model *problem)
{
    slv_runtime *rt = problem->rt;
    slv_var *supply = slv_var_create(problem->grid, &(slv_var_desc){.name = "supply"});
    slv_var *stirred = slv_var_create(problem->grid, &(slv_var_desc){.name = "stirred"});
    slv_scalar *rate = slv_scalar_create(rt, &(slv_scalar_desc){"rate", .value = 5});
    slv_scalar_set(rate, chosen.rate);
    const slv_use given = slv_constant(&chosen.supply, sizeof chosen.supply);
    slv_graph_add(problem->run.init,
                  &(slv_task_desc){.kernel = &set_to, .uses = {given, slv_computes(stirred)}});
    const double table[1024] = {[1023] = chosen.last_entry};
    if (chosen.file)
        slv_var_load(supply, chosen.file, "heat");
    else if (chosen.last_entry != 0)
        slv_graph_add(
            problem->run.init,
            &(slv_task_desc){.kernel = &set_from_table,
                             .uses = {slv_constant(table, sizeof table), slv_computes(supply)}});
    else
        slv_graph_add(problem->run.init,
                      &(slv_task_desc){.kernel = &set_to, .uses = {given, slv_computes(supply)}});

    stirring how;
    memset(&how, chosen.padding, sizeof how);
    how.on = true;
    how.amount = chosen.amount;
    how.place = chosen.place;
    how.count = chosen.count;
    slv_graph *loop = slv_graph_create(rt, "stirring");
    slv_graph_add(loop,
                  &(slv_task_desc){.name = "stir",
                                   .kernel = chosen.by_function ? NULL : &stir,
                                   .function = chosen.by_function ? stir_nothing : NULL,
                                   .uses = {slv_constant(&how, sizeof how), slv_reads_scalar(rate),
                                            slv_reads_old(supply, 0), slv_modifies(stirred)},
                                   .region = slv_interior(chosen.layers)});
    slv_graph_repeat(problem->step, loop, &(slv_repeat_desc){.max_passes = chosen.passes});
    slv_var_set_wall(problem->vars[HEAT], SLV_X_LOW,
                     &(slv_wall_desc){.kind = SLV_WALL_KERNEL,
                                      .kernel = &wall_at,
                                      .uses = {slv_constant(&chosen.wall, sizeof chosen.wall)}});
    problem->run.dt.factor = chosen.factor;
    return stirred;
}

/* Reports the most stirred value as the run's `imbalance`. */
static void run_stirred(model *problem, slv_run_result *result)
{
    slv_var *stirred = declare_stirring(problem);
    slv_var_stats stats = {0};
    slv_run(problem->step, &problem->run, result);
    slv_var_measure(stirred, &stats);
    result->imbalance = stats.max;
}

static trial stirred_by(choices made, const char *flags, int64_t steps)
{
    chosen = made;
    return (trial){.ranks = 2, .flags = flags, .steps = steps, .program = run_stirred};
}

#define ASSERT_REFUSED(first, change, words)                        \
    do {                                                            \
        choices changed = first;                                    \
        changed.change;                                             \
        assert_fails(stirred_by(changed, "--restart f", 4), words); \
    } while (0)

static void other_physics_is_refused(void **state)
{
    (void)state;
    succeed(stirred_by(usual, SAVE, 2));
    ASSERT_REFUSED(usual, amount = 2, "of graph stirring/0 is 1 at byte 8 there, and 2 at byte 8");
    ASSERT_REFUSED(usual, count = 3, "the constant in use 0 of task 1 (\"stir\")");
    ASSERT_REFUSED(usual, rate = 0.5, "the value of scalar \"rate\" is 1 there, and 0.5 here");
    ASSERT_REFUSED(usual, supply = 3, "of graph init/0 is 1 there, and 3 here");
    ASSERT_REFUSED(usual, wall = 3, "of wall x- of variable \"heat\" of grid 0 is 2 there");
    ASSERT_REFUSED(usual, factor = 0.5, "dt.factor is 1 there, and 0.5 here");
    ASSERT_REFUSED(usual, layers = 2, "within 2, 2, 2 layers here");
    ASSERT_REFUSED(usual, passes = 2, "1 passes there, and 2 passes here");
    assert_fails(stirred_by(usual, "--restart f --seed 1", 4), "or --allow-changes if this is");
    assert_listing("f/checkpoints", "step_000002.h5");

    choices rounded = usual;
    rounded.rate += 4e-16;
    assert_string_equal(succeed(stirred_by(rounded, "--restart f", 4)).errors, "");
}

static bool reads_the_source;
static double flux_weight; /* 0 for no flux */

static void run_rewired(model *problem, slv_run_result *result)
{
    slv_var *flux =
        slv_var_create(problem->grid, &(slv_var_desc){"drift", .centering = SLV_FACE_X});
    slv_graph_add(problem->step,
                  &(slv_task_desc){
                      .function = stir_nothing,
                      .uses = {slv_reads_old(problem->vars[reads_the_source ? SOURCE : HEAT], 0)}});
    if (flux_weight != 0)
        slv_graph_conserve(problem->step,
                           &(slv_flux_desc){problem->vars[HEAT], {flux}, flux_weight});
    slv_run(problem->step, &problem->run, result);
}

static void other_variables_and_fluxes_are_refused(void **state)
{
    (void)state;
    const trial restart = {.flags = "--restart f", .steps = 2, .program = run_rewired};
    flux_weight = 1;
    succeed((trial){.flags = SAVE, .steps = 1, .program = run_rewired});
    reads_the_source = true;
    assert_fails(restart, "is the old \"heat\" there, and the old \"source\" here");
    reads_the_source = false;
    flux_weight = 0.5;
    assert_fails(restart, "with the weight 0.5 here");
    flux_weight = 0;
    assert_fails(restart, "the flux count of graph step/0 is 1 there, and 0 here");
    flux_weight = 1;
    succeed(restart);
}

typedef struct rules {
    slv_interpolation interpolation;
    slv_metric_function *metric;
    int extra_cells;
} rules;

static rules ruled;

static void run_with_rules(model *problem, slv_run_result *result)
{
    slv_var_set_interpolation(problem->vars[HEAT],
                              &(slv_interpolation_desc){.kind = ruled.interpolation});
    if (ruled.metric)
        slv_grid_set_metric(problem->grid, ruled.metric, NULL);
    slv_grid *line = slv_grid_create(problem->rt, &(slv_grid_desc){.cells = {8}});
    slv_particles_create(line, &(slv_particles_desc){"dust", .extra_cells = {ruled.extra_cells}});
    slv_run(problem->step, &problem->run, result);
}

static void other_transfers_and_extra_cells_are_refused(void **state)
{
    (void)state;
    const trial restart = {.flags = "--restart f", .steps = 2, .program = run_with_rules};
    const rules first = ruled = (rules){SLV_QUADRATIC, slv_cylindrical, 1};
    succeed((trial){.flags = SAVE, .steps = 1, .program = run_with_rules});
    ruled.interpolation = SLV_LIMITED_LINEAR;
    assert_fails(restart, "is quadratic there, and absent here");
    ruled = first;
    ruled.metric = slv_spherical;
    assert_fails(restart, "the metric of grid 0");
    ruled = first;
    ruled.extra_cells = 2;
    assert_fails(restart, "is 1, 0, 0 there, and 2, 0, 0 here");
    ruled = first;
    succeed(restart);
}

/* Which of some variables with the same values a solve takes. The last two are temporaries. */
typedef struct equation {
    int solution, a, b;
    bool with_dt;
} equation;

static equation posed;

static void run_with_a_solve(model *problem, slv_run_result *result)
{
    static const char *const names[] = {"p", "q", "r", "s", "t", "u"};
    const double one = 1;
    slv_var *vars[COUNT(names)];
    slv_use reads[COUNT(names)];
    for (size_t n = 0; n < COUNT(names); n++) {
        vars[n] = slv_var_create(problem->grid, &(slv_var_desc){names[n], .temporary = n >= 4});
        reads[n] = (n >= 4 ? slv_reads_new : slv_reads_old)(vars[n], 0);
        slv_var_set_wall(vars[n], SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_NEUMANN});
        slv_graph_add(
            n >= 4 ? problem->step : problem->run.init,
            &(slv_task_desc){.kernel = &set_to,
                             .uses = {slv_constant(&one, sizeof one), slv_computes(vars[n])}});
    }
    slv_graph_solve(problem->step,
                    &(slv_solve_desc){vars[posed.solution], slv_reads_old(problem->vars[SOURCE], 0),
                                      .a.field = reads[posed.a], .b.field = reads[posed.b],
                                      .b.scalar = posed.with_dt ? slv_dt(problem->rt) : NULL,
                                      .name = "solve"});
    slv_run(problem->step, &problem->run, result);
}

static void another_equation_is_refused(void **state)
{
    (void)state;
    static const struct {
        equation posed;
        const char *words;
    } cases[] = {
        {{0, 3, 4, false}, "is the old \"r\" there, and the old \"s\" here"},
        {{0, 2, 3, false}, "is temporary there, and the old \"s\" here"},
        {{0, 2, 5, false}, "the source of the temporary in use 17"},
        {{1, 2, 4, false}, "is \"p\" there, and \"q\" here"},
        {{0, 2, 4, true}, "is an internal scalar there"},
    };
    const equation first = {0, 2, 4, false};
    const trial restart = {.flags = "--restart f", .steps = 2, .program = run_with_a_solve};
    posed = first;
    succeed((trial){.flags = SAVE, .steps = 1, .program = run_with_a_solve});
    for (size_t n = 0; n < COUNT(cases); n++) {
        posed = cases[n].posed;
        assert_fails(restart, cases[n].words);
    }
    posed = first;
    assert_string_equal(succeed(restart).errors, "");
}

static void other_loaded_values_are_refused(void **state)
{
    (void)state;
    succeed((trial){.flags = "--output data --output-every 1", .steps = 1});
    choices loading = usual;
    loading.file = "data/step_000000.vtkhdf";
    succeed(stirred_by(loading, SAVE, 2));
    ASSERT_REFUSED(loading, file = "data/step_000001.vtkhdf", "loaded into variable \"supply\"");
    trial elsewhere = stirred_by(loading, "--restart f", 4);
    elsewhere.ranks = 1;
    elsewhere.grid.patch[0] = 5;
    succeed(elsewhere);
}

static void another_table_is_refused(void **state)
{
    (void)state;
    choices made = usual;
    made.last_entry = 1;
    succeed(stirred_by(made, SAVE, 1));
    ASSERT_REFUSED(made, last_entry = 2, "(\"set_from_table\")");
    succeed(stirred_by(made, "--restart f", 2));
}

static void padding_and_pointers_are_no_change(void **state)
{
    (void)state;
    void *large = malloc((size_t)1 << 26);
    assert_non_null(large);
    const void *const places[] = {&usual, large, (const void *)&state};
    free(large);
    for (int by_function = 0; by_function < 2; by_function++) {
        choices made = usual;
        made.by_function = by_function;
        made.place = &chosen;
        succeed(stirred_by(made, SAVE " --overwrite", 1));
        ASSERT_REFUSED(made, amount = 2, "is 1 at byte 8 there");
        ASSERT_REFUSED(made, count = 1, "at byte 24 here");
        for (size_t n = 0; n < COUNT(places); n++) {
            made.padding = (unsigned char)(0x3f + 0x60 * n);
            made.place = places[n];
            succeed(stirred_by(made, "--restart f --no-output", 2));
        }
    }
}

enum {
    MIXTURES = 200 /* too many to list */
};

/* The first is a constant, and the others a table. */
static mixture mixtures[MIXTURES];

static void mix_with_padding(unsigned char padding)
{
    memset(mixtures, padding, sizeof mixtures);
    for (mixture *it = mixtures; it < mixtures + MIXTURES; it++) {
        it->tag = 0;
        it->mode = 0;
        it->third = 1.0 / 3;
        it->sizes[0] = it->sizes[1] = 0;
        it->weight = 0;
    }
}

static void run_mixed(model *problem, slv_run_result *result)
{
    slv_var *mixed = slv_var_create(problem->grid, &(slv_var_desc){.name = "mixed"});
    slv_graph_add(
        problem->run.init,
        &(slv_task_desc){.kernel = &set_from_mixtures,
                         .uses = {slv_constant(mixtures, sizeof *mixtures),
                                  slv_constant(mixtures + 1, sizeof mixtures - sizeof *mixtures),
                                  slv_computes(mixed)}});
    slv_run(problem->step, &problem->run, result);
}

static void every_member_of_a_kernels_constant_is_compared(void **state)
{
    (void)state;
    mix_with_padding(0x55);
    succeed((trial){.flags = SAVE, .steps = 1, .program = run_mixed});
    const trial restart = {.flags = "--restart f", .steps = 2, .program = run_mixed};
    for (int n = 0; n < 8; n++) {
        mix_with_padding(0xaa);
        mixture *changed = &mixtures[n < 4 ? 0 : MIXTURES - 1];
        changed->mode = n % 4 == 0 ? 4 : 0;
        changed->third *= n % 4 == 1 ? 2 : 1;
        changed->sizes[1] = (short)(n % 4 == 2);
        changed->weight = n % 4 == 3 ? 1 : 0;
        assert_fails(restart, n < 4 ? "the constant in use 0" : "the constant in use 1");
    }
    mix_with_padding(0xaa);
    succeed(restart);
}

static void changes_that_are_meant_take_effect(void **state)
{
    (void)state;
    assert_true(succeed(stirred_by(usual, SAVE, 2)).result.imbalance == 3);
    choices changed = usual;
    changed.amount = 2;
    changed.rate = 3;
    changed.supply = 5;
    const outcome found = succeed(stirred_by(changed, "--restart f --allow-changes", 3));
    assert_contains(found.errors, "with changes");
    assert_true(found.result.imbalance == 3 + 30);
    assert_true(succeed(stirred_by(changed, "--restart f", 4)).result.imbalance == 3 + 60);

    trial larger = stirred_by(changed, "--restart f --allow-changes", 5);
    memcpy(larger.grid.cells, (int[]){14, 7, 5}, sizeof larger.grid.cells);
    assert_fails(larger, "axis x of grid 0");
}

static void run_evenly(model *problem, slv_run_result *result)
{
    problem->run.dt = (slv_dt_rule){.value = 0.1};
    slv_run(problem->step, &problem->run, result);
}

/* The model's gain is set by its callback, and so is state. */
static void allowed_changes_keep_the_state(void **state)
{
    (void)state;
    for (int levels = 1; levels <= 2; levels++) {
        trial given = {.steps = 8, .levels.levels = levels, .program = run_evenly};
        const uint64_t unbroken = succeed(given).digest;
        given.flags = SAVE " --overwrite";
        given.steps = 4;
        succeed(given);
        given.files.problem = "other words";
        given.flags = "--restart f --allow-changes";
        given.steps = 8;
        const outcome found = succeed(given);
        assert_int_equal(found.result.first_step, 4);
        assert_int_equal(found.digest, unbroken);
    }
}

/* The model's `init` allows steps of 0.01, and its steps allow over 0.1. */
static void a_changed_problem_begins_with_the_safer_step(void **state)
{
    (void)state;
    const double saved = succeed((trial){.flags = SAVE, .steps = 4}).result.time;
    const outcome found = succeed(
        (trial){.flags = "--restart f --allow-changes", .steps = 5, .files.problem = "stiffer"});
    assert_true(found.result.time == saved + 0.01);
}

static void warm_the_walls(model *problem, slv_run_result *result)
{
    slv_var_set_wall(problem->vars[HEAT], SLV_EVERY_WALL,
                     &(slv_wall_desc){.kind = SLV_DIRICHLET, .value = 50});
    run_evenly(problem, result);
}

static void warm_the_walls_later(model *problem, slv_run_result *result)
{
    problem->run.max_steps = 3;
    run_evenly(problem, result);
    problem->run.init = NULL;
    warm_the_walls(problem, result);
}

static void a_wall_may_be_changed_on_purpose(void **state)
{
    (void)state;
    succeed((trial){.flags = SAVE, .steps = 3, .program = run_evenly});
    const outcome found = succeed(
        (trial){.flags = "--restart f --allow-changes", .steps = 6, .program = warm_the_walls});
    assert_int_equal(found.digest, succeed((trial){.program = warm_the_walls_later}).digest);
}

static double inflow[3];

static slv_status raise_inflow(const slv_run_result *so_far, void *flow)
{
    return slv_var_set_wall(
        flow, SLV_X_LOW,
        &(slv_wall_desc){SLV_DIRICHLET, .values = (double[]){1, 2, (double)so_far->steps}});
}

/* Its uses are the flow, and the sum of its last component's ghosts at the low wall. */
static slv_status add_up_inflow(const slv_patch *patch)
{
    const slv_view flow = patch->views[0];
    SLV_FOR_BOX (patch->box, i, j, k) {
        const float *last = &SLV_ELEMENT(float, flow, i, j, k) + 2 * flow.strides.component;
        slv_patch_reduce(patch, 1, &(double){i == 0 ? last[0] + last[-1] : 0}, 1);
    }
    return SLV_OK;
}

/* Reports twice the value that the last step found on the wall as the run's `imbalance`. */
static void run_with_inflow(model *problem, slv_run_result *result)
{
    slv_var *flow = problem->vars[FLOW];
    slv_scalar *most =
        slv_scalar_create(problem->rt, &(slv_scalar_desc){"most", .reduction = SLV_REDUCE_MAX});
    slv_var_set_wall(flow, SLV_EVERY_WALL, &(slv_wall_desc){SLV_SYMMETRY, .directions = "xyz"});
    slv_var_set_wall(flow, SLV_X_LOW, &(slv_wall_desc){SLV_DIRICHLET, .values = inflow});
    slv_graph_add(problem->step,
                  &(slv_task_desc){.function = add_up_inflow,
                                   .uses = {slv_reads_old(flow, 1), slv_reduces(most)}});
    problem->run.callback = raise_inflow;
    problem->run.user = flow;
    slv_run(problem->step, &problem->run, result);
    result->imbalance = round(slv_scalar_get(most));
}

static void each_components_wall_value_is_compared_and_kept(void **state)
{
    (void)state;
    const trial restart = {.flags = "--restart f", .steps = 5, .program = run_with_inflow};
    succeed((trial){.flags = SAVE, .steps = 4, .program = run_with_inflow});
    inflow[1] = 0.5;
    assert_fails(restart, "is Dirichlet 0 0 0 there, and Dirichlet 0 0.5 0 here");
    inflow[1] = 0;
    assert_true(succeed(restart).result.imbalance == 2 * 3);
}

typedef enum late_kind {
    LATE_VARIABLE,
    LATE_PARAMETER,
    LATE_REDUCTION
} late_kind;

static late_kind kind_to_declare;

static slv_status declare_late(const slv_run_result *so_far, void *user)
{
    const model *problem = user;
    slv_runtime *rt = problem->rt;
    if (so_far->steps != so_far->first_step + 1)
        return SLV_OK;
    slv_scalar *top = slv_scalar_create(
        rt, &(slv_scalar_desc){"late", .reduction =
                                           kind_to_declare == LATE_PARAMETER ? 0 : SLV_REDUCE_MAX});
    if (kind_to_declare == LATE_PARAMETER)
        return SLV_OK;
    slv_var *copy = slv_var_create(
        problem->grid,
        &(slv_var_desc){.name = "copy", .temporary = kind_to_declare == LATE_REDUCTION});
    slv_graph *graph = slv_graph_create(rt, "late");
    slv_graph_add(graph, &(slv_task_desc){.kernel = &copy_time,
                                          .uses = {slv_reads_scalar(slv_time(rt)),
                                                   slv_computes(copy), slv_reduces(top)}});
    return slv_run_once(graph);
}

static void run_with_late_state(model *problem, slv_run_result *result)
{
    problem->run.callback = declare_late;
    problem->run.callback_every = 1;
    problem->run.user = problem;
    slv_run(problem->step, &problem->run, result);
}

static void state_from_a_callback_is_not_lost_in_silence(void **state)
{
    (void)state;
    static const char *const words[] = {"lacks variable \"copy\", which a callback declared",
                                        "lacks scalar \"late\"", NULL};
    for (kind_to_declare = 0; kind_to_declare <= LATE_REDUCTION; kind_to_declare++) {
        trial given = {2, SAVE " --overwrite", 2, .program = run_with_late_state};
        const bool warned = strstr(succeed(given).errors, "a restart will be refused") != NULL;
        assert_int_equal(warned, words[kind_to_declare] != NULL);
        given.flags = "--restart f";
        given.steps = 4;
        if (words[kind_to_declare]) {
            assert_fails(given, words[kind_to_declare]);
            given.flags = "--restart f --allow-changes";
        }
        assert_int_equal(succeed(given).result.first_step, 2);
    }
}

static void saved_settings_are_read_for_good(void **state)
{
    (void)state;
    assert_true(world_rank() != 0 || symlink(WITH_SETTINGS, "old") == 0);
    trial given = stirred_by(usual, "--restart old --output new", 4);
    memcpy(given.grid.cells, (int[]){3, 3, 3}, sizeof given.grid.cells);
    const outcome found = succeed(given);
    assert_string_equal(found.errors, "");
    assert_int_equal(found.result.first_step, 2);
    assert_int_equal(found.result.files.checkpoint.steps, 99);
    given.flags = NULL;
    assert_int_equal(found.digest, succeed(given).digest);
    chosen.amount = 2;
    given.flags = "--restart old --output newer";
    assert_fails(given, "is 1 at byte 8 there");
}

int test_changes(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(other_physics_is_refused),
        FILE_TEST(other_loaded_values_are_refused),
        FILE_TEST(another_equation_is_refused),
        FILE_TEST(another_table_is_refused),
        FILE_TEST(other_variables_and_fluxes_are_refused),
        FILE_TEST(other_transfers_and_extra_cells_are_refused),
        FILE_TEST(padding_and_pointers_are_no_change),
        FILE_TEST(every_member_of_a_kernels_constant_is_compared),
        FILE_TEST(changes_that_are_meant_take_effect),
        FILE_TEST(allowed_changes_keep_the_state),
        FILE_TEST(a_changed_problem_begins_with_the_safer_step),
        FILE_TEST(a_wall_may_be_changed_on_purpose),
        FILE_TEST(each_components_wall_value_is_compared_and_kept),
        FILE_TEST(state_from_a_callback_is_not_lost_in_silence),
        FILE_TEST(saved_settings_are_read_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
