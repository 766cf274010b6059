/* What runs write of their diagnostics, and when; and temporaries that are saved. */
#include "datawarehouse/variable.h"
#include "refinement/flow.h"
#include "support/allocations.h"
#include "support/balancing.h"
#include "support/capture.h"
#include "support/folder.h"

#include <stdlib.h>
#include <unistd.h>

static const char *folder;

static const char *path_of(const char *name)
{
    static char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

/* The caller frees it. */
static char *text_of(const char *name)
{
    MPI_Barrier(here.comm);
    FILE *file = fopen(path_of(name), "re");
    assert_non_null(file);
    char *text = NULL;
    size_t capacity = 0;
    assert_true(getdelim(&text, &capacity, '\0', file) > 0 && fclose(file) == 0);
    MPI_Barrier(here.comm);
    return text;
}

static void assert_count(const char *name, const char *phrase, int count)
{
    char *text = text_of(name);
    assert_int_equal(count_in(text, phrase), count);
    free(text);
}

/* Rows count from 0 after the header. */
static double number_in(const char *text, int row, const char *column)
{
    const char *name = strstr(text, column);
    const char *at = strchr(text, '\n');
    assert_true(name && name < at);
    for (; row > 0; row--)
        assert_non_null(at = strchr(at + 1, '\n'));
    for (; text < name; text++)
        if (*text == ',')
            assert_non_null(at = strchr(at + 1, ','));
    return strtod(at + 1, NULL);
}

static slv_var *variable_named(const slv_grid *grid, const char *name)
{
    slv_var *var = grid->vars;
    while (strcmp(var->name, name) != 0)
        var = var->next;
    return var;
}

static slv_status flag_high_values(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[1], i, j, k) =
            SLV_ELEMENT(double, patch->views[0], i, j, k) > 2;
    return SLV_OK;
}

/* It subcycles, and its finer level moves. */
static flow *make_moving_flow(slv_runtime *rt)
{
    flow *it = make_flow(
        rt, &(flow_desc){{{16, 16}, .patch = {4, 4}, .periodic = {true, true}}, .upwinding = 1});
    slv_var *flags = VARIABLE(it->grid, "flags", .type = SLV_INT);
    slv_graph *flagging = slv_graph_create(rt, "flagging");
    ADD(flagging, .function = flag_high_values,
        .uses = {slv_reads_old(it->u, 0), slv_computes(flags)});
    ADAPT(it->grid, 2, .patch = 4, .flagging = flagging, .flags = flags, .buffer = 1, .every = 2);
    slv_bins_create(it->grid,
                    &(slv_bins_desc){"radial", SLV_BY_RADIUS, .center = {0.5, 0.5}, .count = 4,
                                     .fields = {it->u, variable_named(it->grid, "flux x")},
                                     .every.time = 3 * step_for(it, 1)});
    return it;
}

static void run_flow(const flow *it, int64_t steps, slv_step_callback *callback, void *user)
{
    RUN(it->step, it->init, steps, .dt.value = step_for(it, 1), .callback = callback, .user = user);
    assert_fine(it->rt);
}

typedef struct witness {
    const flow *of;
    double middles[8];
    double masses[8];
} witness;

static slv_status look_and_shuffle(const slv_run_result *so_far, void *user)
{
    witness *it = user;
    double around[2][4];
    slv_var_read_level(it->of->u, 1, (slv_box){{16, 16}, {18, 18}}, around);
    it->middles[so_far->steps - 1] =
        (around[1][0] + around[1][1] + around[1][2] + around[1][3]) / 4;
    it->masses[so_far->steps - 1] = measure(it->of->u).sum / 256;
    return shuffle_after_step(so_far, it->of->grid);
}

static void rows_follow_regrids_and_balancing(void)
{
    folder = make_folder("rows");
    witness seen = {
        .of = make_moving_flow(start_formatted("--output %s --probe 0.53125,0.53125", folder))};
    run_flow(seen.of, 7, look_and_shuffle, &seen);
    finish(seen.of->rt);

    char *history = text_of("history.csv");
    assert_int_equal(count_in(history, "\n"), 8);
    for (int row = 0; row < 7; row++)
        assert_true(fabs(number_in(history, row, "u[1] at (0.53125 0.53125)") - seen.middles[row]) <
                    1e-14);
    free(history);

    /* The temporary has no value at the start. */
    char *bins = text_of("bins.radial.csv");
    assert_contains(bins, "step,time,lower,upper,weight,u[0],u[1],flux x[0],flux x[1]\n3,");
    assert_int_equal(count_in(bins, "\n"), 1 + 3 * 7);
    for (int block = 0; block < 3; block++) {
        const int step = (int[]){3, 6, 7}[block];
        double mass = 0;
        double flux = 0;
        for (int row = 7 * block; row < 7 * block + 4; row++) {
            assert_exactly(number_in(bins, row, "step"), step);
            const double weight = number_in(bins, row, "weight");
            mass += weight * (number_in(bins, row, "u[0]") + number_in(bins, row, "u[1]"));
            flux += weight * number_in(bins, row, "flux x[0]") * 3;
        }
        assert_true(fabs(mass / seen.masses[step - 1] - 1) < 1e-14);
        assert_true(fabs(flux / mass - 1) < 0.01); /* the speed is 1 */
    }
    free(bins);
    remove_folder(folder);
}

static void a_restart_neither_doubles_nor_loses_rows(void)
{
    static const char flags[] =
        "--reproducible --probe 0,0.2:1,0.6:3 --slice y=0.5 --coarsen 4 "
        "--extract-every 2 --output-fields u,half --checkpoint-every 4 --compress 1";
    folder = make_folder("restart");
    flow *it = make_moving_flow(start_formatted("--output %s/whole %s", folder, flags));
    run_flow(it, 10, NULL, NULL);
    finish(it->rt);
    /* As if it had been killed after step 7. */
    it = make_moving_flow(start_formatted("--output %s/parts %s", folder, flags));
    run_flow(it, 7, NULL, NULL);
    finish(it->rt);
    assert_true(here.rank > 0 || unlink(path_of("parts/checkpoints/step_000007.h5")) == 0);
    MPI_Barrier(here.comm);
    it = make_moving_flow(start_formatted("--reproducible --restart %s/parts --check", folder));
    run_flow(it, 10, NULL, NULL);
    finish(it->rt);

    static const char *const names[][2] = {
        {"whole/history.csv", "parts/history.csv"},
        {"whole/bins.radial.csv", "parts/bins.radial.csv"},
        {"whole/slice.y=0.5.vtkhdf.series", "parts/slice.y=0.5.vtkhdf.series"},
        {"whole/coarse.4.vtkhdf.series", "parts/coarse.4.vtkhdf.series"}};
    for (int n = 0; n < SLV_LENGTH(names); n++) {
        char *whole = text_of(names[n][0]);
        char *parts = text_of(names[n][1]);
        assert_string_equal(parts, whole);
        free(whole);
        free(parts);
    }
    assert_count("parts/history.csv", " at (", 12);
    assert_count("parts/history.csv", "nan", 0);
    assert_count("parts/coarse.4.vtkhdf.series", "step_", 6);

    /* Another probe gets columns of its own. */
    it = make_moving_flow(
        start_formatted("--reproducible --restart %s/parts --probe 0.5,0.6:1,0.6:2", folder));
    run_flow(it, 11, NULL, NULL);
    finish(it->rt);
    char *history = text_of("parts/history.csv");
    for (int row = 0; row < 11; row++) {
        assert_int_equal(isnan(number_in(history, row, "u[0] at (0.5 0.6)")) != 0, row < 10);
        assert_int_equal(isnan(number_in(history, row, "u[0] at (0 0.2)")) != 0, row == 10);
        assert_true(number_in(history, row, "half[1] at (1 0.6)") > 0);
    }
    free(history);

    it = make_flow(start_formatted("--output %s/parts --overwrite", folder),
                   &(flow_desc){.grid.cells = {8}});
    run_flow(it, 1, NULL, NULL);
    finish(it->rt);
    assert_int_not_equal(access(path_of("parts/bins.radial.csv"), F_OK), 0);
    assert_int_not_equal(access(path_of("parts/slice.y=0.5.vtkhdf.series"), F_OK), 0);
    assert_int_not_equal(access(path_of("parts/step_000002.coarse.4.vtkhdf"), F_OK), 0);
    remove_folder(folder);
}

static void rejected_steps_leave_no_rows(void)
{
    folder = make_folder("rejected");
    slv_runtime *rt = start_formatted("--output %s --probe 0.5 --history-every 2", folder);
    slv_grid *grid = GRID(rt, {8}, .patches = {4});
    slv_var *u = VARIABLE(grid, "u");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &add_scalar, .uses = {slv_modifies(u), slv_reads_scalar(slv_dt(rt))});
    ADD(step, .kernel = &reject_long_steps,
        .uses = {slv_computes(VARIABLE(grid, "scratch", .temporary = true)),
                 slv_reads_scalar(slv_dt(rt)), slv_constant(&(double){0.3}, sizeof(double)),
                 slv_reduces(slv_rejection(rt))});
    give_numbers(u);
    slv_bins_create(grid,
                    &(slv_bins_desc){"all", SLV_BY_X, .count = 1, .fields = {u}, .every.steps = 1});
    RUN(step, .max_steps = 3, .dt.value = 1);
    assert_int_equal(slv_graph_rejections(step), 6);
    /* A later run goes on in the same files, with what has been declared since. */
    slv_probes_create(grid, &(slv_probes_desc){{0.0625}, .fields = {u}});
    RUN(step, .max_steps = 1, .dt.value = 1);
    finish(rt);

    char *history = text_of("history.csv");
    char *bins = text_of("bins.all.csv");
    assert_int_equal(count_in(history, "\n"), 4);
    assert_int_equal(count_in(bins, "\n"), 1 + 5 * 4);
    for (int row = 0; row < 3; row++)
        assert_exactly(number_in(history, row, "u at (0.5)"), 3.5 + 0.25 * (row + 2));
    assert_exactly(number_in(history, 2, "u at (0.0625)"), 1);
    for (int step_number = 0; step_number < 5; step_number++)
        assert_exactly(number_in(bins, 4 * step_number, "u\n"), 3.5 + 0.25 * step_number);
    free(history);
    free(bins);
    remove_folder(folder);
}

static slv_status count_after_warming_up(const slv_run_result *so_far, void *counts)
{
    ((int64_t *)counts)[so_far->steps > 10] = count_allocations();
    return SLV_OK;
}

static void probes_allocate_nothing_and_fields_stay_on_the_gpu(void)
{
    folder = make_folder("thrift");
    const heat h =
        make_heat(start_formatted("--output %s --fuse off --probe 0,0,0:1,1,1:60", folder),
                  &(slv_grid_desc){.cells = {32, 32, 32}}, 1);
    int64_t counts[2];
    RUN(h.step, .max_steps = 15, .files.no_fields = true, .callback = count_after_warming_up,
        .callback_every = 5, .user = counts);
    assert_int_equal(counts[1], counts[0]);

    slv_bins_create(h.grid,
                    &(slv_bins_desc){"planes", SLV_BY_Z, .fields = {h.u}, .every.steps = 1});
    slv_grid_output_slice(h.grid, &(slv_slice_desc){.position = 0.5});
    slv_grid_output_coarsened(h.grid, &(slv_coarsened_desc){.ratio = {4, 4, 4}});
    RUN(h.step, .max_steps = 2, .files.no_fields = true);
    assert_fine(h.rt);
    if (h.rt->device)
        assert_null(h.u->field.arrays->memory[SLV_HOST].data);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
    remove_folder(folder);
}

/* `first` is computed only in part and then modified, so it must start from 0 in each step. */
static uint64_t run_chain(const char *flags, int steps, const char *saved)
{
    slv_runtime *rt = start_formatted("--output %s --overwrite %s", folder, flags);
    slv_grid *grid = GRID(rt, {24, 16, 16}, .patch = {8, 8, 8});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *first = VARIABLE(grid, "first", .temporary = true);
    slv_var *second = VARIABLE(grid, "second", .temporary = true);
    slv_var *third = VARIABLE(grid, "third", .temporary = true);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &add_one, .region = slv_interior(1),
        .uses = {slv_reads_old(u, 0), slv_computes(first)});
    ADD(step, .kernel = &add_scalar,
        .uses = {slv_modifies(first), slv_reads_scalar(SCALAR(rt, "ten", .value = 10))});
    ADD(step, .kernel = &add_one, .uses = {slv_reads_new(first, 0), slv_computes(second)});
    ADD(step, .kernel = &add_one, .uses = {slv_reads_new(second, 0), slv_computes(third)});
    ADD(step, .kernel = &add_one, .uses = {slv_reads_new(third, 0), slv_computes(u)});
    give_numbers(u);
    slv_var *var = saved ? variable_named(grid, saved) : NULL;
    RUN(step, .max_steps = steps, .files.fields = {var});
    const slv_var_stats of_u = measure(u);
    if (var) {
        char name[64];
        snprintf(name, sizeof name, "step_%06d.vtkhdf", steps);
        slv_var *loaded = VARIABLE(grid, "loaded");
        slv_var_load(loaded, path_of(name), saved);
        const double less = var == first ? 3 : 2;
        assert_exactly(measure(loaded).sum, of_u.sum - less * (double)of_u.count);
        assert_exactly(measure(loaded).min, 13 - less);
    }
    finish(rt);
    return of_u.checksum;
}

static void saved_temporaries_survive_fusion_and_skewing(void)
{
    folder = make_folder("temporaries");
    const char *const ways[] = {"--fuse off", "--fuse wide", "--fuse wide --protect full",
                                here.device == CPU ? "--skew-steps 3 --skew-tile 8" : "--profile"};
    const uint64_t plain = run_chain(ways[0], 12, NULL);
    for (int n = 0; n < SLV_LENGTH(ways); n++) {
        begin_capture(stdout);
        const uint64_t found = run_chain(ways[n], 12, n % 2 ? "first" : "second");
        end_capture();
        assert_int_equal(found, plain);
    }
    remove_folder(folder);
}

static void saving_a_stage_or_a_flux_changes_no_bit_on_levels(void)
{
    folder = make_folder("stages");
    uint64_t checksums[2];
    for (int saves = 0; saves < 2; saves++) {
        slv_runtime *rt = start_formatted("--output %s --overwrite %s", folder,
                                          saves ? "--output-fields half" : "");
        flow *it = make_moving_flow(rt);
        if (!saves)
            rt->diagnostics = NULL;
        run_flow(it, 5, NULL, NULL);
        checksums[saves] = measure(it->u).checksum;
        assert_int_equal(variable_named(it->grid, "half")->finer->has_value, saves);
        finish(rt);
    }
    assert_int_equal(checksums[1], checksums[0]);
    remove_folder(folder);
}

/* Under the finer level, the coarse cells' own values would differ from the means. */
static void saved_temporaries_are_averaged_down(void)
{
    folder = make_folder("averaged");
    for (int lock_step = 0; lock_step < 2; lock_step++) {
        flow *it =
            make_flow(start_formatted("--output %s --overwrite --output-fields half", folder),
                      &(flow_desc){.grid = {{16}, .periodic = {true}}, .upwinding = 1});
        ADAPT(it->grid, 3, .patch = 4, .lock_step = lock_step, .region_count = 1,
              .regions = &(slv_refined_region){2, {0.4}, {0.6, 1, 1}});
        RUN(it->step, it->init, 2, .dt.value = step_for(it, 4));
        slv_var *half = variable_named(it->grid, "half");
        double coarse[CARRIED];
        double fine[CARRIED][4];
        slv_var_read_level(half, 0, (slv_box){{8}, {9, 1, 1}}, coarse);
        slv_var_read_level(half, 2, (slv_box){{32}, {36, 1, 1}}, fine);
        assert_true(slv_var_blocks(half, &(slv_blocks_desc){0}, NULL, 0) > 0);
        assert_fine(it->rt);
        assert_true(coarse[0] > 0);
        assert_true(fabs(fine[0][0] + fine[0][1] + fine[0][2] + fine[0][3] - 4 * coarse[0]) <
                    1e-14);
        finish(it->rt);
    }
    remove_folder(folder);
}

static void a_later_run_adds_its_reductions_to_the_history(void)
{
    folder = make_folder("later");
    const heat h =
        make_heat(start_formatted("--output %s", folder), &(slv_grid_desc){.cells = {4, 4, 4}}, 1);
    RUN(h.step, .max_steps = 1);
    slv_scalar *late = SCALAR(h.rt, "late", SLV_REDUCE_SUM);
    ADD(h.step, .kernel = &add_up, .uses = {slv_reads_new(h.u, 0), slv_reduces(late)});
    RUN(h.step, .max_steps = 1);
    const double value = slv_scalar_get(late);
    finish(h.rt);
    char *history = text_of("history.csv");
    assert_true(isnan(number_in(history, 0, "late")));
    assert_exactly(number_in(history, 1, "late"), value);
    free(history);
    remove_folder(folder);
}

static void skewing_is_refused_beside_what_is_due_after_every_step(void)
{
    static const char *const cases[] = {"--probe 0,0,0", "--slice z=0 --extract-every 1",
                                        "--probe 0,0,0 --dry-run 1",
                                        "--probe 0,0,0 --history-every 2"};
    folder = make_folder("skewed");
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        begin_capture(stdout);
        const heat h = make_heat(start_formatted("--output %s --skew-steps 2 %s", folder, cases[n]),
                                 &(slv_grid_desc){.cells = {8, 8, 8}}, 1);
        RUN(h.step, .max_steps = 4);
        end_capture();
        if (n + 1 < SLV_LENGTH(cases))
            assert_failure(h.rt, SLV_BAD_INPUT, "--skew-steps", "diagnostic is due after every");
        finish(h.rt);
    }
    remove_folder(folder);
}

/* Unless they are saved, its temporaries share their arrays. */
static double bytes_of_dry_run(const char *flags, slv_status expected)
{
    slv_runtime *rt = start_formatted("--dry-run 1 --fuse off --output %s/out %s", folder, flags);
    slv_grid *grid = GRID(rt, .cells = {256, 256});
    slv_var *u = VARIABLE(grid, "u");
    slv_graph *step = slv_graph_create(rt, "step");
    u->has_value = true;
    slv_use last = slv_reads_old(u, 0);
    for (const char *names = "abc"; *names; names++) {
        slv_var *next = VARIABLE(grid, names, .temporary = true);
        ADD(step, .kernel = &add_one, .uses = {last, slv_computes(next)});
        last = slv_reads_new(next, 0);
    }
    ADD(step, .kernel = &add_one, .uses = {last, slv_computes(u)});
    begin_capture(stdout);
    RUN(step, .max_steps = 2);
    const double bytes = strtod(strchr(strstr(end_capture(), "host_bytes="), '=') + 1, NULL);
    assert_int_equal(slv_failure(rt), expected);
    finish_capturing(rt, stderr, expected != SLV_ANSWERED);
    assert_int_not_equal(access(path_of("out"), F_OK), 0);
    return bytes;
}

static void a_dry_run_counts_saved_temporaries_and_judges_the_flags(void)
{
    folder = make_folder("dry");
    assert_true(bytes_of_dry_run("--output-fields abc", SLV_ANSWERED) >=
                bytes_of_dry_run("--coarsen 2", SLV_ANSWERED) + sizeof(double[256][256]));
    bytes_of_dry_run("--probe 2,0", SLV_BAD_INPUT);
    remove_folder(folder);
}

static void bad_flags_are_refused_before_the_first_step(void)
{
    static const char *const cases[][2] = {
        {"--probe 0.5", "--probe takes X,Y or X,Y:X,Y:N"},
        {"--probe 0.5,0.5,0.5", "--probe takes"},
        {"--probe 0,0:1,1:1", "--probe takes"},
        {"--probe 0,0:1,1:2.5", "--probe takes"},
        {"--probe 0,0:1,1:", "--probe takes"},
        {"--probe 2,0", "--probe: x = 2 is outside"},
        {"--probe 0,0 --no-output", "--no-output leaves nothing"},
        {"--slice 0.5", "--slice takes an axis"},
        {"--slice x=", "--slice takes an axis"},
        {"--slice z=0.5", "--slice: the grid lacks that axis"},
        {"--slice x=0.5 --slice x=.5", "slice.x=0.5 already"},
        {"--coarsen 8", "--coarsen: the ratio along y is 8"},
        {"--extract-every 2", "--extract-every needs"},
        {"--output-fields u,v", "no task uses a variable \"v\""},
        {"--output-fields inner", "\"inner\" is a temporary"},
    };
    folder = make_folder("flags");
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        slv_runtime *rt = start_formatted("--output %s/out %s", folder, cases[n][0]);
        slv_grid *grid = GRID(rt, .cells = {8, 4});
        slv_var *u = VARIABLE(grid, "u");
        slv_var *inner = VARIABLE(grid, "inner", .temporary = true);
        slv_graph *step = slv_graph_create(rt, "step");
        slv_graph *loop = slv_graph_create(rt, "loop");
        ADD(loop, .kernel = &add_one, .uses = {slv_reads_old(u, 0), slv_computes(inner)});
        ADD(loop, .kernel = &add_one, .uses = {slv_reads_new(inner, 0), slv_computes(u)});
        REPEAT(step, loop, .max_passes = 2);
        give_numbers(u);
        RUN(step, .max_steps = 1);
        assert_failure(rt, SLV_BAD_INPUT, cases[n][1]);
        assert_int_equal(slv_graph_passes(step), 0);
        assert_int_not_equal(access(path_of("out"), F_OK), 0);
        finish(rt);
    }
    remove_folder(folder);
}

static slv_status declare_too_late(const slv_run_result *so_far, void *var)
{
    (void)so_far;
    slv_probes_create(((slv_var *)var)->grid, &(slv_probes_desc){.fields = {var}});
    return SLV_OK;
}

/* The second run begins where the restart has yet to make a step. */
static void run_twice(const char *flags, slv_step_callback *callback)
{
    const heat h = make_heat(start_formatted("%s %s --slice z=0", flags, folder),
                             &(slv_grid_desc){.cells = {4, 4, 4}}, 1);
    slv_bins_create(h.grid, &(slv_bins_desc){"all", SLV_BY_X, .count = 1, .fields = {h.u}});
    const slv_files_desc files = {.output.steps = 2, .checkpoint.steps = 2};
    RUN(h.step, .max_steps = 2, .files = files);
    RUN(h.step, .max_steps = 2, .files = files, .callback = callback, .user = h.u);
    if (callback)
        assert_failure(h.rt, SLV_BAD_INPUT, "slv_probes_create", "before slv_run");
    finish(h.rt);
}

static void a_restart_between_two_runs_keeps_each_step_once(void)
{
    folder = make_folder("between");
    run_twice("--output", declare_too_late);
    run_twice("--restart", NULL);
    assert_count("bins.all.csv", "\n", 1 + 3 * 4);
    assert_count("slice.z=0.vtkhdf.series", "step_", 3);
    remove_folder(folder);
}

static void what_cannot_be_written_is_told(void)
{
    folder = make_folder("told");
    const heat h =
        make_heat(start_formatted("--output %s", folder), &(slv_grid_desc){.cells = {4, 4, 4}}, 1);
    slv_probes_create(h.grid, &(slv_probes_desc){.fields = {h.u, VARIABLE(h.grid, "unset")}});
    slv_grid_output_slice(GRID(h.rt, .cells = {4}), &(slv_slice_desc){.name = "bare"});
    begin_capture(stderr);
    RUN(h.step, .max_steps = 1);
    const char *told = end_capture();
    assert_contains(told, "lacks \"unset\"");
    assert_contains(told, "slice.bare is not written");
    finish(h.rt);
    assert_count("history.csv", ",nan\n", 1);
    remove_folder(folder);
}

SUITE(diagnostic_runs) = {
    TEST(rows_follow_regrids_and_balancing, 3, BOTH),
    TEST(a_restart_neither_doubles_nor_loses_rows, 2, BOTH),
    TEST(a_restart_between_two_runs_keeps_each_step_once, 2, CPU),
    TEST(rejected_steps_leave_no_rows, 2, BOTH),
    TEST(probes_allocate_nothing_and_fields_stay_on_the_gpu, 1, BOTH),
    TEST(saved_temporaries_survive_fusion_and_skewing, 1, BOTH),
    TEST(saving_a_stage_or_a_flux_changes_no_bit_on_levels, 2, BOTH),
    TEST(saved_temporaries_are_averaged_down, 2, BOTH),
    TEST(a_later_run_adds_its_reductions_to_the_history, 2, CPU),
    TEST(skewing_is_refused_beside_what_is_due_after_every_step, 1, CPU),
    TEST(a_dry_run_counts_saved_temporaries_and_judges_the_flags, 1, CPU),
    TEST(what_cannot_be_written_is_told, 1, CPU),
    TEST(bad_flags_are_refused_before_the_first_step, 2, CPU),
    {0},
};
