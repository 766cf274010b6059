/* Checkpoints of a refined grid, and restarts from them. */
#include "sample/kernels.h"
#include "support/fake_queues.h"
#include "support/trial.h"

#include <hdf5.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define NEWEST "f/checkpoints/step_000006.h5"
#define ALL_FILES "--overwrite --output-every 12 --checkpoint-every 12"

static const trial three_levels = {.grid.cells = {22, 13, 9}, .levels.levels = 3};

/* The files also hold the covered points and the orphans, which the digest leaves out. */
static void assert_goes_on_alike(trial given, int ranks, int64_t saved, uint64_t unbroken)
{
    given.grid.patch[0] = 3 + ranks;
    given.grid.patch[1] = given.grid.patch[2] = 2;
    const outcome found = succeed(with(given, ranks,
                                       ranks == 1 ? "--restart f --output g --threads 3 " ALL_FILES
                                                  : "--restart f --output g " ALL_FILES,
                                       12));
    assert_int_equal(found.result.first_step, saved);
    assert_int_equal(found.digest, unbroken);
    assert_same_file("whole/step_000012.vtkhdf", "g/step_000012.vtkhdf");
    assert_same_file("whole/checkpoints/step_000012.h5", "g/checkpoints/step_000012.h5");
}

/* Step 4 ends with a regrid, and step 6 does not. */
static void check_restarts(trial given)
{
    const uint64_t unbroken = succeed(with(given, 1, "--output whole " ALL_FILES, 12)).digest;
    succeed(with(given, 3, "--output f " ALL_FILES, 4));
    assert_goes_on_alike(given, 1, 4, unbroken);
    succeed(with(given, 2, "--restart f --checkpoint-every 6", 6));
    assert_goes_on_alike(given, 4, 6, unbroken);
}

static void any_layout_goes_on_to_the_same_bits(void **state)
{
    (void)state;
    static const slv_refined_region corner = {2, {0.8, 0.7, 0}, {1, 1, 0.3}};
    const trial problems[] = {
        three_levels,
        {.grid = {{22, 13, 9}, .periodic = {true, false, true}}, .levels = {3, .lock_step = true}},
        {.grid = {{31, 18}, .periodic = {true, true}},
         .levels = {3, .ratios = {4, 2}, .level_every = {4, 3}}},
        {.grid = {{40}, .periodic = {true}}, .levels = {4, .patch = 2}},
        {.grid.periodic = {true, true, true}, .levels = {4, .regions = &corner, .region_count = 1}},
    };
    for (size_t n = 0; n < COUNT(problems); n++)
        check_restarts(problems[n]);
}

static slv_status do_nothing(const slv_patch *patch)
{
    (void)patch;
    return SLV_OK;
}

/* On its orphans, this task needs ghosts that nothing in a restart does. */
static void start_with_deep_ghosts(model *problem, slv_run_result *result)
{
    slv_var *spare = slv_var_create(
        problem->grid,
        &(slv_var_desc){.name = "spare", .centering = SLV_FACE_X, .temporary = true});
    slv_graph_add(
        problem->run.init,
        &(slv_task_desc){.name = "look around",
                         .function = do_nothing,
                         .uses = {slv_computes(spare), slv_reads_new(problem->vars[FLUX], 2)}});
    slv_run(problem->step, &problem->run, result);
}

static void levels_are_nested_as_if_init_had_run(void **state)
{
    (void)state;
    check_restarts((trial){.grid = {{40}, .periodic = {true}},
                           .levels = {4, .patch = 2},
                           .program = start_with_deep_ghosts});
}

/* Its use is a value for each patch. */
static slv_status label_patch(const slv_patch *patch)
{
    const int *at = patch->index;
    SLV_ELEMENT(int, patch->views[0], at[0], at[1], at[2]) = at[0] + 100 * at[1] + 10000 * at[2];
    return SLV_OK;
}

/* Its uses are a variable on nodes, and a value for each patch. */
static slv_status raise_by_patch(const slv_patch *patch)
{
    const int *at = patch->index;
    const int rise = ++SLV_ELEMENT(int, patch->views[1], at[0], at[1], at[2]);
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) += rise;
    return SLV_OK;
}

static void add_nodes_and_patches(model *problem, slv_run_result *result)
{
    slv_var *height =
        slv_var_create(problem->grid, &(slv_var_desc){"height", .centering = SLV_NODE});
    slv_var *rise =
        slv_var_create(problem->grid, &(slv_var_desc){"rise", SLV_PER_PATCH, .type = SLV_INT});
    slv_graph_add(problem->run.init, &(slv_task_desc){.name = "height",
                                                      .kernel = &label_points,
                                                      .uses = {slv_computes(height)}});
    slv_graph_add(problem->run.init,
                  &(slv_task_desc){.function = label_patch, .uses = {slv_computes(rise)}});
    slv_graph_add(problem->step,
                  &(slv_task_desc){.function = raise_by_patch,
                                   .uses = {slv_modifies(height), slv_modifies(rise)}});
    slv_run(problem->step, &problem->run, result);
}

static void nodes_and_patches_go_on_to_the_same_bits(void **state)
{
    (void)state;
    const trial problems[] = {
        {.grid = {{22, 13, 9}, .periodic = {true, false, true}}, .levels.levels = 3},
        {.grid = {{31, 18}, .periodic = {false, true}}, .levels = {3, .ratios = {4, 2}}},
        {.grid = {{40}, .periodic = {true}}, .levels = {4, .patch = 2}},
    };
    for (size_t n = 0; n < COUNT(problems); n++) {
        trial given = problems[n];
        given.program = add_nodes_and_patches;
        succeed(with(given, 1, "--output whole " ALL_FILES, 12));
        succeed(with(given, 3, "--output f " ALL_FILES, 4));
        succeed(with(given, 2, "--restart f --checkpoint-every 6", 6));
        assert_int_equal(succeed(with(given, 4, "--restart f " ALL_FILES, 12)).result.first_step,
                         6);
        assert_same_file("whole/step_000012.vtkhdf", "f/step_000012.vtkhdf");
        assert_same_file("whole/checkpoints/step_000012.h5", "f/checkpoints/step_000012.h5");
        const hid_t file = H5Fopen("f/checkpoints/step_000012.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
        assert_true(H5Lexists(file, "/grid0.level2/height", H5P_DEFAULT) > 0 &&
                    H5Lexists(file, "/grid0.level2/rise", H5P_DEFAULT) > 0);
        assert_true(H5Fclose(file) >= 0);
    }
}

static slv_status load_heat(const slv_run_result *so_far, void *heat)
{
    return so_far->steps < 12 ? slv_var_load(heat, "start/step_000001.vtkhdf", NULL) : SLV_OK;
}

static void load_in_callbacks(model *problem, slv_run_result *result)
{
    problem->run.callback = load_heat;
    problem->run.callback_every = 2;
    problem->run.user = problem->vars[HEAT];
    slv_run(problem->step, &problem->run, result);
}

static void a_variable_that_was_just_loaded_is_saved(void **state)
{
    (void)state;
    trial given = {.grid.cells = {31, 18}, .levels.levels = 3};
    succeed(with(given, 1, "--output start", 1));
    given.program = load_in_callbacks;
    const uint64_t unbroken = succeed(with(given, 1, "--output whole " ALL_FILES, 12)).digest;
    succeed(with(given, 2, "--output f --no-output --checkpoint-every 6", 6));
    assert_goes_on_alike(given, 3, 6, unbroken);

    succeed(with(given, 2, "--output shown", 6));
    const hid_t file = H5Fopen("shown/step_000006.vtkhdf", H5F_ACC_RDONLY, H5P_DEFAULT);
    assert_true(H5Lexists(file, "/VTKHDF/Level2/CellData/heat", H5P_DEFAULT) > 0);
    assert_true(H5Fclose(file) >= 0);
}

static void levels_that_would_not_fit_are_refused(void **state)
{
    (void)state;
    static const struct {
        slv_adapt_desc levels;
        const char *words;
    } cases[] = {
        {{3, .ratios = {4}},
         "the refinement of grid 0 is 2 levels that subcycle, with ratios 2 and patches "
         "of 4 there, and 3 levels that subcycle, with ratios 4 4 and patches of 4 here"},
        {{2, .axis_ratios = {{2, 1}}}, "with ratios 2x1x2 and patches of 4 here"},
        {{2, .patch = 8}, "patches of 8 here"},
    };
    succeed((trial){1, "--output f --checkpoint-every 1", 1, .levels.levels = 2});
    for (size_t n = 0; n < COUNT(cases); n++)
        assert_fails((trial){2, "--restart f --allow-changes", .levels = cases[n].levels},
                     cases[n].words);
    assert_fails((trial){2, "--restart f", .levels = {2, .lock_step = true}},
                 "2 levels in lock step");
    assert_listing("f/checkpoints", "step_000001.h5");
}

/* Reports the levels with cells as the run's `regrids`, and the heat's sum as its `imbalance`. */
static void run_and_survey(model *problem, slv_run_result *result)
{
    slv_var_stats stats = {0};
    slv_run(problem->step, &problem->run, result);
    slv_var_measure(problem->vars[HEAT], &stats);
    result->imbalance = stats.sum;
    for (result->regrids = 0;
         slv_grid_describe_level(problem->grid, (int)result->regrids).cell_count > 0;)
        result->regrids++;
}

static void a_restart_may_refine_otherwise(void **state)
{
    (void)state;
    trial given = {.grid.cells = {31, 18}, .levels.levels = 3, .program = run_and_survey};
    const outcome saved = succeed(with(given, 2, "--output f --checkpoint-every 6", 6));
    const slv_adapt_desc others[] = {
        {3, .buffer = 3}, {3, .every = 3}, {3, .level_every = {6, 2}}, {.levels = 4}};
    for (size_t n = 0; n < COUNT(others); n++) {
        given.levels = others[n];
        const outcome loaded = succeed(with(given, 3, "--restart f --output g --overwrite", 6));
        assert_contains(loaded.errors, "with other refinement");
        assert_int_equal(loaded.digest, saved.digest);
        const outcome later = succeed(with(given, 1, "--restart f --output g --overwrite", 9));
        assert_int_equal(later.result.regrids, others[n].levels);
    }

    given.levels = (slv_adapt_desc){.levels = 2};
    assert_fails(with(given, 1, "--restart f", 6), "or --allow-changes if this is meant");
    const outcome fewer = succeed(with(given, 3, "--restart f --output h --allow-changes", 6));
    assert_int_equal(fewer.result.regrids, 2);
    assert_true(fabs(fewer.result.imbalance / saved.result.imbalance - 1) < 1e-14);
    succeed(with(given, 2, "--restart f --output i --allow-changes", 9));
}

static const slv_refined_region *fixed_region;

/* Reports the sum of a variable as the run's `imbalance`, and the cells of level 1 as `regrids`. */
static void run_in_a_region(model *problem, slv_run_result *result)
{
    slv_runtime *rt = problem->rt;
    slv_run_once(problem->run.init); /* for the digest */
    slv_grid *grid = slv_grid_create(rt, &(slv_grid_desc){{16, 8}, .patch = {2, 2}});
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u"});
    if (fixed_region)
        slv_grid_adapt(
            grid, &(slv_adapt_desc){2, .patch = 2, .regions = fixed_region, .region_count = 1});
    slv_graph *init = slv_graph_create(rt, "label");
    slv_graph *step = slv_graph_create(rt, "keep");
    slv_graph_add(init, &(slv_task_desc){.kernel = &label_points, .uses = {slv_computes(u)}});
    slv_graph_add(step, &(slv_task_desc){.function = do_nothing, .uses = {slv_modifies(u)}});
    slv_run(step, &(slv_run_desc){.init = init, .max_steps = problem->run.max_steps}, result);
    slv_var_stats stats = {0};
    slv_var_measure(u, &stats);
    result->imbalance = stats.sum;
    result->regrids = slv_grid_describe_level(grid, 1).cell_count;
}

static void a_uniform_run_may_go_on_refined_and_back(void **state)
{
    (void)state;
    static const slv_refined_region regions[] = {{1, {0}, {0.5, 1}}, {1, {0}, {0.25, 1}}};
    const trial given = {.grid.cells = {2}, .program = run_in_a_region};
    fixed_region = NULL;
    const double sum =
        succeed(with(given, 1, "--output f --checkpoint-every 1", 1)).result.imbalance;
    fixed_region = regions;
    const outcome refined = succeed(with(given, 2, "--restart f", 2));
    assert_int_equal(refined.result.regrids, 16 * 16);
    assert_true(refined.result.imbalance == sum);
    fixed_region++;
    assert_fails(with(given, 1, "--restart f", 3), "to 0.5 there, and level 1 from 0 to 0.25 here");
    fixed_region = NULL;
    assert_fails(with(given, 1, "--restart f", 3), "patches of 2 there, and absent here");
    assert_true(succeed(with(given, 3, "--restart f --allow-changes", 3)).result.imbalance == sum);
}

typedef struct forgery {
    const char *words;
    int level;
    hsize_t count;
    slv_box boxes[2]; /* more than these are declared, but not written */
    int64_t crc_error;
} forgery;

static void replace_boxes(const forgery *forged)
{
    char *name = text_of("/grid0.level%d/patch.boxes", forged->level);
    const hid_t file = H5Fopen(NEWEST, H5F_ACC_RDWR, H5P_DEFAULT);
    assert_true(H5Ldelete(file, name, H5P_DEFAULT) >= 0);
    const hid_t space = H5Screate_simple(2, (hsize_t[]){forged->count, 6}, NULL);
    const hid_t dataset =
        H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const size_t size = forged->count <= COUNT(forged->boxes) ? forged->count * sizeof(slv_box) : 0;
    assert_true(size == 0 || H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                                      forged->boxes) >= 0);
    const int64_t crc = (int64_t)crc32_z(0, (const Bytef *)forged->boxes, size) + forged->crc_error;
    const hid_t one = H5Screate(H5S_SCALAR);
    const hid_t attribute =
        H5Acreate2(dataset, "crc32", H5T_NATIVE_INT64, one, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Awrite(attribute, H5T_NATIVE_INT64, &crc) >= 0);
    assert_true(H5Aclose(attribute) >= 0 && H5Sclose(one) >= 0 && H5Dclose(dataset) >= 0);
    assert_true(H5Sclose(space) >= 0 && H5Fclose(file) >= 0);
    free(name);
}

static void flip_a_bit_of(const char *name)
{
    const hid_t file = H5Fopen(NEWEST, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    const size_t last = H5Dget_offset(dataset) + H5Dget_storage_size(dataset) - 1;
    assert_true(H5Dclose(dataset) >= 0 && H5Fclose(file) >= 0);
    size_t size = 0;
    char *bytes = read_bytes(NEWEST, &size);
    bytes[last] ^= 1;
    write_bytes(NEWEST, bytes, size);
    free(bytes);
}

static void assert_falls_back(trial given, const char *words, uint64_t unbroken)
{
    const outcome found = succeed(with(given, 2, "--restart f --no-output", 7));
    assert_contains(found.errors, "the checkpoint of step 6 is damaged");
    assert_contains(found.errors, words);
    assert_int_equal(found.result.first_step, 3);
    assert_int_equal(found.digest, unbroken);
}

static void damaged_levels_give_way_to_the_checkpoint_before(void **state)
{
    (void)state;
    static const slv_refined_region speck = {2, {0.5, 0.5, 0.5}, {0.501, 0.501, 0.501}};
    static const forgery forgeries[] = {
        {"level 1 are empty, or outside", 1, 1, .boxes = {{{-1, 0, 0}, {1, 1, 1}}}},
        {"level 1 are empty, or outside", 1, 1, .boxes = {{{0, 0, 0}, {INT32_MAX, 1, 1}}}},
        {"level 2 are empty, or outside", 2, 1, .boxes = {{{2, 0, 0}, {1, 1, 1}}}},
        {"out of order", 1, 2, .boxes = {{{0, 1, 0}, {1, 2, 1}}, {{0, 0, 0}, {1, 1, 1}}}},
        {"level 1 overlap", 1, 2, .boxes = {{{0, 0, 0}, {2, 2, 1}}, {{1, 1, 0}, {3, 3, 1}}}},
        {"level 2 are not nested", 2, 1, .boxes = {{{0, 0, 0}, {1, 1, 1}}}},
        {"level 2 are not nested", 1, .count = 0},
        {"more patches than a level may have", 5, 1, .boxes = {{{0, 0, 0}, {1024, 1024, 5}}}},
        {"is not a list of at most 4194304 boxes", 1, .count = INT64_C(1) << 40},
        {"checksum of /grid0.level1/patch.boxes", 1, 1, {{{0, 0, 0}, {1, 1, 1}}}, .crc_error = 1},
        {"has the shape", 2, .count = 0},
    };
    /* Its last level has room for 1024^3 patches. */
    const trial given = {.grid.cells = {4, 4, 4},
                         .levels = {6, {4}, .regions = &speck, .region_count = 1}};
    const uint64_t unbroken =
        succeed(with(given, 2, "--output f --no-output --checkpoint-every 3", 7)).digest;
    meet();
    assert_true(world_rank() != 0 || unlink("f/checkpoints/step_000007.h5") == 0);
    size_t size = 0;
    char *bytes = read_bytes(NEWEST, &size);
    for (size_t n = 0; n < COUNT(forgeries); n++) {
        write_bytes(NEWEST, bytes, size);
        if (world_rank() == 0)
            replace_boxes(&forgeries[n]);
        assert_falls_back(given, forgeries[n].words, unbroken);
    }
    write_bytes(NEWEST, bytes, size);
    flip_a_bit_of("/grid0.level2/flux");
    assert_falls_back(given, "the checksum of \"flux\" is wrong", unbroken);
    free(bytes);
}

static void run_twice(model *problem, slv_run_result *result)
{
    run_after_spin_up(problem, 3, result);
}

/* The second run then starts from the levels that the first has left. */
static void a_damaged_checkpoint_changes_no_level(void **state)
{
    (void)state;
    const trial given = {.grid.cells = {31, 18}, .levels.levels = 3, .program = run_twice};
    const uint64_t unbroken = succeed(with(given, 1, "--output f --checkpoint-every 3", 3)).digest;
    flip_a_bit_of("/grid0/heat");
    const outcome found = succeed(with(given, 2, "--restart f --no-output", 3));
    assert_contains(found.errors, "the checksum of \"heat\" is wrong");
    assert_int_equal(found.digest, unbroken);
}

static bool ends_after_spin_up;

static void spin_up_with_a_fixed_step(model *problem, slv_run_result *result)
{
    slv_run_desc run = problem->run;
    run.dt = (slv_dt_rule){.value = 1e-4};
    slv_run(problem->step, &run, result);
    run.init = NULL;
    run.dt = (slv_dt_rule){.from = problem->run.dt.from};
    if (!ends_after_spin_up)
        slv_run(problem->step, &run, result);
}

static void a_restart_knows_which_levels_a_time_step_allows_for(void **state)
{
    (void)state;
    const trial given = {
        .grid.cells = {31, 18}, .levels.levels = 3, .program = spin_up_with_a_fixed_step};
    const uint64_t unbroken = succeed(with(given, 1, "", 3)).digest;
    ends_after_spin_up = true;
    succeed(with(given, 1, "--output f --checkpoint-every 3", 3));
    ends_after_spin_up = false;
    assert_int_equal(succeed(with(given, 2, "--restart f --no-output", 3)).digest, unbroken);
}

static int64_t steps_made;

static slv_status count_steps(const slv_run_result *so_far, void *unused)
{
    (void)unused;
    steps_made = so_far->steps;
    return SLV_OK;
}

static bool access_illegally(void *nothing)
{
    (void)nothing;
    return false;
}

static slv_status crash_in_tenth_step(const slv_patch *patch)
{
    if (steps_made == 9 && world_rank() == 1)
        fake_enqueue(patch->stream, access_illegally, NULL, 0);
    return SLV_OK;
}

static void crash_on_a_gpu(model *problem, slv_run_result *result)
{
    slv_graph_add(problem->step, &(slv_task_desc){.name = "trouble",
                                                  .function = do_nothing,
                                                  .gpu_function = crash_in_tenth_step,
                                                  .repeatable = true,
                                                  .uses = {slv_reads_new(problem->vars[HEAT], 0)}});
    problem->run.callback = count_steps;
    problem->run.callback_every = 1;
    steps_made = 0;
    slv_run(problem->step, &problem->run, result);
}

static void a_dead_gpu_leaves_a_checkpoint_of_all_levels(void **state)
{
    (void)state;
    trial given = {.grid.cells = {31, 18},
                   .levels = {3, .every = 2},
                   .driver = &fake_driver,
                   .program = crash_on_a_gpu};
    const uint64_t unbroken = succeed(with(given, 1, "--output whole " ALL_FILES, 12)).digest;
    const outcome died = attempt(with(given, 2, "--output f --device gpu --protect partial", 12));
    assert_int_equal(died.exit_status, SLV_EXIT_RESTARTABLE);
    assert_contains(died.errors, "go on from step");
    const outcome found = succeed(with(given, 3, "--restart f " ALL_FILES, 12));
    assert_in_range(found.result.first_step, 1, 9);
    assert_int_equal(found.digest, unbroken);
    assert_same_file("whole/step_000012.vtkhdf", "f/step_000012.vtkhdf");
}

/* files_sample wrote it, and printed the digest. That outlasts changes to how levels interpolate.
 */
static void version_2_is_read_for_good(void **state)
{
    (void)state;
    const uint64_t digest_of_writer = UINT64_C(4118099894413027231);
    assert_true(world_rank() != 0 || symlink(VERSION_2, "old") == 0);
    const trial given = {
        .grid = {{7, 4}, .periodic = {true, true}, .lower = {-1, 2}, .upper = {1, 5}},
        .levels.levels = 3};
    const outcome found = succeed(with(given, 2, "--restart old --output same", 5));
    assert_int_equal(found.result.first_step, 5);
    assert_int_equal(found.digest, digest_of_writer);
    assert_int_equal(succeed(with(given, 1, "--restart old --output later", 9)).result.steps, 9);
}

/* The writer of the kept checkpoint had a graph that made these two, before it adapted the grid.
 * The restart does not run that. */
static void go_on_from_level_0(model *problem, slv_run_result *result)
{
    static const slv_refined_region middle = {1, {0.25, 0.5}, {0.75, 1}};
    slv_runtime *rt = problem->rt;
    slv_run_once(problem->run.init); /* for the digest */
    slv_grid *grid = slv_grid_create(rt, &(slv_grid_desc){{8, 4}, .patch = {2, 2}});
    slv_var *height = slv_var_create(grid, &(slv_var_desc){"height", .centering = SLV_NODE});
    slv_var *rise = slv_var_create(grid, &(slv_var_desc){"rise", SLV_PER_PATCH, .type = SLV_INT});
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u"});
    slv_graph *survey = slv_graph_create(rt, "survey");
    slv_graph_add(survey,
                  &(slv_task_desc){.kernel = &label_points, .uses = {slv_computes(height)}});
    slv_graph_add(survey, &(slv_task_desc){.function = label_patch, .uses = {slv_computes(rise)}});
    slv_grid_adapt(grid, &(slv_adapt_desc){2, .patch = 2, .regions = &middle, .region_count = 1});
    slv_graph *step = slv_graph_create(rt, "label");
    slv_graph_add(step, &(slv_task_desc){.kernel = &label_points, .uses = {slv_computes(u)}});
    slv_run(step, &(slv_run_desc){.max_steps = problem->run.max_steps}, result);

    double node = 0;
    int patch = 0;
    slv_var_read_level(height, 1, (slv_box){{7, 5}, {8, 6}}, &node);
    slv_var_read_level(rise, 1, (slv_box){{5, 3}, {6, 4}}, &patch);
    if (node != 3.5 + 100 * 2.5 || patch != 2 + 100 * 1)
        slv_fail(rt, SLV_TASK_FAILED, "level 1 has %g on a node, and %d on a patch", node, patch);
}

static void nodes_and_patches_of_level_0_alone_reach_the_others(void **state)
{
    (void)state;
    assert_true(world_rank() != 0 || symlink(LEVEL_0_ONLY, "old") == 0);
    const trial given = {.grid.cells = {2}, .program = go_on_from_level_0};
    assert_int_equal(succeed(with(given, 3, "--restart old --output new", 3)).result.first_step, 2);
}

int test_level_restart(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(any_layout_goes_on_to_the_same_bits),
        FILE_TEST(a_restart_knows_which_levels_a_time_step_allows_for),
        FILE_TEST(a_variable_that_was_just_loaded_is_saved),
        FILE_TEST(levels_that_would_not_fit_are_refused),
        FILE_TEST(a_restart_may_refine_otherwise),
        FILE_TEST(a_uniform_run_may_go_on_refined_and_back),
        FILE_TEST(damaged_levels_give_way_to_the_checkpoint_before),
        FILE_TEST(a_damaged_checkpoint_changes_no_level),
        FILE_TEST(a_dead_gpu_leaves_a_checkpoint_of_all_levels),
        FILE_TEST(levels_are_nested_as_if_init_had_run),
        FILE_TEST(version_2_is_read_for_good),
        FILE_TEST(nodes_and_patches_go_on_to_the_same_bits),
        FILE_TEST(nodes_and_patches_of_level_0_alone_reach_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
