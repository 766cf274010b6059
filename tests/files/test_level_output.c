/* The output of a refined grid, and loading it. test_readers.py looks at what the files hold. */
#include "support/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define ALL_FILES "--overwrite --output-every 12 --checkpoint-every 12"

/* The cuts between the ranks then run through the rows of the file's one box. */
static void large_boxes_go_in_slabs(void **state)
{
    (void)state;
    static const slv_refined_region most = {1, {0.1, 0, 0}, {1, 1, 1}};
    const trial given = {.grid = {.cells = {600, 6, 8}, .patch = {100, 6, 8}},
                         .levels = {2, .regions = &most, .region_count = 1}};
    const uint64_t saved = succeed(with(given, 1, "--output a " ALL_FILES, 1)).digest;
    succeed(with(given, 3, "--output b " ALL_FILES, 1));
    assert_same_file("a/step_000001.vtkhdf", "b/step_000001.vtkhdf");
    assert_same_file("a/checkpoints/step_000001.h5", "b/checkpoints/step_000001.h5");
    assert_int_equal(succeed(with(given, 2, "--restart a --no-output", 1)).digest, saved);
}

static uint64_t digest_of_base_level(const model *of)
{
    uint64_t digest = 0;
    for (int n = 0; n < MODEL_VARS; n++) {
        double values[2 * 14 * 8 * 6] = {0};
        slv_var_read(of->vars[n], slv_var_box(of->vars[n]), values);
        digest = 31 * digest + crc32_z(0, (const Bytef *)values, sizeof values);
    }
    return digest;
}

static void load_own_output(model *problem, slv_run_result *result)
{
    slv_run(problem->step, &problem->run, result);
    const uint64_t written = digest_of_base_level(problem);
    slv_run_once(problem->run.init);
    for (int n = 0; n < MODEL_VARS; n++)
        slv_var_load(problem->vars[n], "f/step_000002.vtkhdf", NULL);
    if (digest_of_base_level(problem) != written)
        slv_fail(problem->rt, SLV_TASK_FAILED, "level 0 is not as it was written");
}

static void load_heat_only(model *problem, slv_run_result *result)
{
    slv_run(problem->step, &problem->run, result);
    slv_var_load(problem->vars[HEAT], "f/step_000002.vtkhdf", NULL);
}

static void load_other_faces(model *problem, slv_run_result *result)
{
    slv_run(problem->step, &problem->run, result);
    slv_var_load(problem->vars[FLUX], "f/step_000002.vtkhdf", "potential");
}

static void output_gives_starting_values_from_level_0(void **state)
{
    (void)state;
    trial given = {3,
                   "--output f",
                   2,
                   .grid.periodic = {true},
                   .levels.levels = 2,
                   .program = load_own_output};
    succeed(given);
    succeed((trial){2, "--no-output", 1, .program = load_heat_only});
    assert_fails((trial){2, "--no-output", 1, .grid.cells = {7, 13, 5}, .program = load_heat_only},
                 "has 13 cells along x, but the grid of \"heat\" has 7");
    assert_fails((trial){1, "--no-output", 1, .program = load_other_faces},
                 "lacks the centering of \"flux\", which is \"face x\"");
}

/* Of each variable, with every point of a level that is covered or is not there. */
static uint64_t digest_of_level(const model *of, int level)
{
    uint64_t digest = 0;
    const slv_grid_info grid = slv_grid_describe_level(of->grid, level).grid;
    const slv_box all = {.hi = {grid.cells[0], grid.cells[1], grid.cells[2]}};
    const size_t size = 2 * sizeof(double) * (size_t)grid.cell_count;
    void *values = calloc(size, 1);
    assert_non_null(values);
    for (int n = 0; n < MODEL_VARS; n++) {
        slv_var_read_level(of->vars[n], level, all, values);
        digest = 31 * digest + crc32_z(0, values, size);
    }
    free(values);
    return digest;
}

static void load_all(model *problem, slv_run_result *result)
{
    (void)result;
    for (int n = 0; n < MODEL_VARS; n++)
        slv_var_load(problem->vars[n], "f/step_000006.vtkhdf", NULL);
}

/* These report a digest as the run's `regrids`, and the heat's sum as its `imbalance`. */
static void survey(const model *problem, slv_run_result *result)
{
    slv_var_stats stats = {0};
    slv_var_measure(problem->vars[HEAT], &stats);
    result->imbalance = stats.sum;
    result->regrids = (int64_t)(digest_of_level(problem, 1) + digest_of_level(problem, 2));
}

static void run_and_survey(model *problem, slv_run_result *result)
{
    slv_run(problem->step, &problem->run, result);
    survey(problem, result);
}

static void load_and_survey(model *problem, slv_run_result *result)
{
    load_all(problem, result);
    survey(problem, result);
}

static void load_and_run(model *problem, slv_run_result *result)
{
    load_all(problem, result);
    slv_run(problem->step, &(slv_run_desc){.max_steps = 5, .dt.value = 1e-3}, result);
}

static void a_load_keeps_all_levels(void **state)
{
    (void)state;
    const trial problems[] = {
        {.grid = {{12, 7, 5}, .periodic = {true}}, .levels.levels = 3},
        {.grid.cells = {31, 18}, .levels = {3, .ratios = {4, 2}, .patch = 8}},
    };
    for (size_t n = 0; n < COUNT(problems); n++) {
        trial given = problems[n];
        given.driver = &fake_driver;
        given.program = run_and_survey;
        const slv_run_result saved = succeed(with(given, 2, "--output f --overwrite", 6)).result;
        given.program = load_and_survey;
        assert_int_equal(succeed(with(given, 3, "", 1)).result.regrids, saved.regrids);
        assert_int_equal(succeed(with(given, 1, "--device gpu", 1)).result.regrids, saved.regrids);
        given.levels.patch = 4;
        given.levels.levels = 4;
        assert_int_equal(succeed(with(given, 2, "", 1)).result.regrids, saved.regrids);
        given.levels.patch = 12;
        const double sum = succeed(with(given, 3, "", 1)).result.imbalance;
        assert_true(fabs(sum / saved.imbalance - 1) < 1e-14);
        given.levels.levels = 3;
        given.program = load_and_run;
        assert_int_equal(succeed(with(given, 1, "", 1)).digest,
                         succeed(with(given, 3, "--device gpu", 1)).digest);
        given.program = load_all;
        given.levels.ratios[1] = 4;
        assert_contains(succeed(given).errors, "only its averages on level 1 are loaded");
    }
}

static void load_kept_levels(model *problem, slv_run_result *result)
{
    static const char *const files[] = {KEPT_OUTPUT "/stacked_levels.vtkhdf",
                                        KEPT_OUTPUT "/flat_levels.vtkhdf"};
    slv_run_once(problem->run.init);
    for (size_t n = 0; n < COUNT(files); n++) {
        double last = 0;
        slv_var_load(problem->vars[HEAT], files[n], NULL);
        slv_var_read_level(problem->vars[HEAT], 2, (slv_box){{51, 27}, {52, 28}}, &last);
        result->imbalance += last;
    }
}

/* A cell holds i + 100 j. */
static void the_levels_of_kept_output_load(void **state)
{
    (void)state;
    const trial given = {2, .grid = {{13, 7}, .lower = {-1, 2}, .upper = {1, 5}},
                         .levels.levels = 3, .program = load_kept_levels};
    assert_true(succeed(given).result.imbalance == 2 * (51 + 100 * 27));
}

enum {
    PARTS = 2
};

/* Its uses are a variable of one double, and one of some floats. */
static slv_status set_slopes(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k) {
        const double x = slv_position(patch->geometry, 0, i);
        SLV_ELEMENT(double, patch->views[0], i, j, k) = x;
        float *parts = &SLV_ELEMENT(float, patch->views[1], i, j, k);
        for (int c = 0; c < PARTS; c++)
            parts[c * patch->views[1].strides.component] = (float)((c + 2) * x);
    }
    return SLV_OK;
}

/* Its uses are the fluxes of those two. The levels disagree, so the correction is large. */
static slv_status set_fluxes(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k) {
        const int cells = patch->geometry->cells[0];
        const double flux = i > 0 && i < cells ? cells : 0;
        SLV_ELEMENT(double, patch->views[0], i, j, k) = flux;
        float *parts = &SLV_ELEMENT(float, patch->views[1], i, j, k);
        for (int c = 0; c < PARTS; c++)
            parts[c * patch->views[1].strides.component] = (float)flux;
    }
    return SLV_OK;
}

/* Its uses are the two variables, their fluxes, dt, and the first one's sum. */
static slv_status apply_fluxes(const slv_patch *patch)
{
    const slv_view *views = patch->views;
    const double *width = patch->geometry->spacing;
    SLV_FOR_BOX (patch->box, i, j, k) {
        const double *flux = &SLV_ELEMENT(double, views[2], i, j, k);
        const double loss = SLV_VALUE(double, views[4]) / width[0] * (flux[1] - flux[0]);
        const double mass = SLV_ELEMENT(double, views[0], i, j, k) -= loss;
        slv_patch_reduce(patch, 5, &(double){mass * width[0] * width[1]}, 1);
        float *parts = &SLV_ELEMENT(float, views[1], i, j, k);
        for (int c = 0; c < PARTS; c++)
            parts[c * views[1].strides.component] -= (float)loss;
    }
    return SLV_OK;
}

static void conserve_two_variables(model *problem, slv_run_result *result)
{
    static const slv_refined_region side = {2, {1.2, 0.2}, {2, 0.5}};
    slv_runtime *rt = problem->rt;
    slv_run_once(problem->run.init); /* for the digest */
    slv_grid *grid = slv_grid_create(rt, &(slv_grid_desc){{16, 8}, {4, 4}, .upper = {2, 3}});
    slv_grid_adapt(grid, &(slv_adapt_desc){3, .patch = 4, .regions = &side, .region_count = 1});
    const slv_var_desc descs[] = {
        {.name = "rho"},
        {"parts", .type = SLV_FLOAT, .components = PARTS},
        {"rho flux", SLV_FACE_X, .temporary = true},
        {"parts flux", SLV_FACE_X, .type = SLV_FLOAT, .components = PARTS, .temporary = true}};
    slv_var *vars[COUNT(descs)];
    for (size_t n = 0; n < COUNT(descs); n++)
        vars[n] = slv_var_create(grid, &descs[n]);
    slv_scalar *early = slv_scalar_create(
        rt, &(slv_scalar_desc){"early", .reduction = SLV_REDUCE_SUM, .reproducible = true});
    slv_graph *init = slv_graph_create(rt, "slopes");
    slv_graph *step = slv_graph_create(rt, "drift");
    slv_graph_add(init, &(slv_task_desc){.function = set_slopes,
                                         .repeatable = true,
                                         .uses = {slv_computes(vars[0]), slv_computes(vars[1])}});
    slv_graph_add(step, &(slv_task_desc){.function = set_fluxes,
                                         .repeatable = true,
                                         .uses = {slv_computes(vars[2]), slv_computes(vars[3])}});
    slv_graph_add(step,
                  &(slv_task_desc){.function = apply_fluxes,
                                   .repeatable = true,
                                   .uses = {slv_modifies(vars[0]), slv_modifies(vars[1]),
                                            slv_reads_new(vars[2], 0), slv_reads_new(vars[3], 0),
                                            slv_reads_scalar(slv_dt(rt)), slv_reduces(early)}});
    for (int n = 0; n < 2; n++)
        slv_graph_conserve(step, &(slv_flux_desc){.var = vars[n], .fluxes = {vars[2 + n]}});
    slv_run(step,
            &(slv_run_desc){.init = init,
                            .max_steps = problem->run.max_steps,
                            .dt.value = 1e-3,
                            .files.no_fields = true},
            result);
}

static void the_history_has_the_true_totals(void **state)
{
    (void)state;
    const trial given = {.driver = &fake_driver, .program = conserve_two_variables};
    succeed(with(given, 1, "--output a --device cpu", 4));
    size_t size = 0;
    char *text = read_bytes("a/history.csv", &size);
    text[size] = 0;
    assert_contains(text, ",early,total of rho,total of parts[0],total of parts[1]\n");
    int rows = 0;
    for (char *end = strchr(text, '\n'); end[1]; rows++) {
        double last[2 + PARTS] = {0};
        do {
            memmove(last, last + 1, sizeof last - sizeof *last);
            last[1 + PARTS] = strtod(end + 1, &end);
        } while (*end == ',');
        assert_true(fabs(last[0] - 6) > 1e-3 && fabs(last[1] - 6) < 1e-14);
        assert_true(fabs(last[2] - 12) < 1e-5 && fabs(last[3] - 18) < 1e-5);
    }
    assert_int_equal(rows, 4);
    free(text);

    succeed(with(given, 3, "--output b --device gpu --checkpoint-every 2 --check", 2));
    succeed(with(given, 2, "--restart b --device cpu --threads 2 --protect partial", 4));
    assert_same_file("a/history.csv", "b/history.csv");
}

int test_level_output(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(large_boxes_go_in_slabs),
        FILE_TEST(output_gives_starting_values_from_level_0),
        FILE_TEST(a_load_keeps_all_levels),
        FILE_TEST(the_levels_of_kept_output_load),
        FILE_TEST(the_history_has_the_true_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
