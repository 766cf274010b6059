/* What fusion saves, what it says, and how it does without what it needs. That it keeps the bits of
 * any program is tested in test_property.c. */
#include "form_kernels.h"
#include "mistake_kernels.h"
#include "scheduler/execute/group_node.h"
#include "scheduler/execute/program.h"
#include "support/capture.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/random.h"
#include "support/spy.h"
#include "support/traffic.h"

#ifdef TESTS_HAVE_CUDA
#include "gpu/cuda_link.h"
#endif

#include <float.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>
#include <utime.h>

enum {
    SPECIES = 6,
    STEPS = 5
};

/* Each species goes through three temporaries, and a sum over the first follows. */
typedef struct mixture {
    slv_runtime *rt;
    slv_graph *step;
    slv_var *species[SPECIES];
    slv_scalar *change, *total;
    int radius;
} mixture;

typedef struct outcome {
    uint64_t checksum;
    double change, total;
} outcome;

static slv_var *make_field(slv_grid *grid, const char *stem, int species, bool temporary)
{
    char name[32];
    snprintf(name, sizeof name, "%s %d", stem, species);
    slv_var *var = VARIABLE(grid, name, .temporary = temporary);
    WALL(var, SLV_Y_LOW, SLV_DIRICHLET, .value = species);
    WALL(var, SLV_Y_HIGH, SLV_NEUMANN);
    return var;
}

/* With a radius, the second task reads ghosts of what the first has made. */
static mixture make_lone_mixture(slv_runtime *rt, int radius)
{
    spy.registers = 20; /* or a real GPU would keep the kernels apart */
    slv_grid *grid = GRID(rt, {12, 10, 24}, .patch = {12, 10, 12}, .periodic = {true, false, true});
    mixture m = {rt, slv_graph_create(rt, "step"),
                 .change = SCALAR(rt, "change", .reduction = SLV_REDUCE_MAX),
                 .total = SCALAR(rt, "total", .reduction = SLV_REDUCE_SUM)};
    m.radius = radius;
    for (int n = 0; n < SPECIES; n++) {
        slv_var *u = m.species[n] = make_field(grid, "u", n, false);
        slv_var *a = make_field(grid, "a", n, true);
        slv_var *b = make_field(grid, "b", n, true);
        slv_var *c = make_field(grid, "c", n, true);
        give_numbers(u);
        ADD(m.step, .kernel = &mean_of_27,
            .uses = {slv_with_corners(slv_reads_old(u, 1)), slv_computes(a)});
        ADD(m.step, .kernel = &diffuse,
            .uses = {slv_reads_new(a, radius), slv_computes(b),
                     slv_constant(&radius, sizeof radius), slv_reduces(m.change)});
        ADD(m.step, .kernel = &add_one, .uses = {slv_reads_new(b, 0), slv_computes(c)});
        ADD(m.step, .kernel = &add_one, .uses = {slv_reads_new(c, 0), slv_computes(u)});
    }
    ADD(m.step, .name = "weigh", .kernel = &add_up,
        .uses = {slv_reads_new(m.species[0], 0), slv_reduces(m.total)});
    /* This keeps the steps from being skewed instead. */
    ADD(m.step, .function = do_nothing, .uses = {slv_reads_old(m.species[0], 0)});
    return m;
}

/* Another graph reads the sum, so that must keep its bits. */
static mixture make_wide_mixture(slv_runtime *rt, int radius)
{
    const mixture m = make_lone_mixture(rt, radius);
    ADD(slv_graph_create(rt, "scale"), .kernel = &add_scalar,
        .uses = {slv_modifies(m.species[0]), slv_reads_scalar(m.total)});
    return m;
}

static mixture make_mixture(slv_runtime *rt)
{
    return make_wide_mixture(rt, 0);
}

static outcome outcome_of(const mixture *m)
{
    outcome it = {0, slv_scalar_get(m->change), slv_scalar_get(m->total)};
    for (int n = 0; n < SPECIES; n++)
        it.checksum += measure(m->species[n]).checksum;
    return it;
}

/* Ends it, and compares it with as many steps of the plain tasks. */
static void finish_like_unfused(const mixture *m)
{
    const outcome found = outcome_of(m);
    const int64_t steps = slv_graph_passes(m->step);
    finish(m->rt);
    const mixture plain = make_wide_mixture(start("--fuse off"), m->radius);
    RUN(plain.step, .max_steps = steps);
    assert_int_equal(plain.step->program->group_count, 0);
    const outcome wanted = outcome_of(&plain);
    assert_memory_equal(&found, &wanted, sizeof found);
    finish(plain.rt);
}

/* Any grid is too large for the caches then, so that fusion pays on the CPU too. */
static mixture start_with_cache(const char *folder)
{
    slv_runtime *rt = start_formatted("--cache %s", folder);
    rt->placement.least.own = rt->placement.least.shared = 1;
    return make_mixture(rt);
}

static void small_tasks_become_one_group(void)
{
    const char *folder = make_folder("cache");
    const mixture m = start_with_cache(folder);
    RUN(m.step, .max_steps = STEPS);
    assert_int_equal(m.step->program->group_count, 1);
    assert_true(spy.counts.launches > 0 || here.device == CPU);
    finish_like_unfused(&m);
    remove_folder(folder);
}

static void a_hybrid_run_is_fused_while_the_gpu_has_it_all(void)
{
    const mixture m = make_mixture(start(""));
    int parts_tried = 0;
    do {
        const bool is_split = m.species[0]->grid->wishes.cpu_part > 0;
        const int ended = m.step->trials.ended;
        RUN(m.step, .max_steps = 2);
        if (m.step->trials.ended == ended)
            assert_int_equal(m.step->program->group_count, !is_split);
        parts_tried += is_split;
    } while (m.step->trials.under_way && !slv_failure(m.rt));
    assert_true(parts_tried > 0);
    const outcome found = outcome_of(&m);
    const int64_t steps = slv_graph_passes(m.step);
    finish(m.rt);

    /* That flag must not end the trials of the split. */
    const mixture plain = make_mixture(start("--fuse off"));
    RUN(plain.step, .max_steps = 1);
    assert_true(plain.step->trials.under_way);
    RUN(plain.step, .max_steps = steps - 1);
    assert_int_equal(outcome_of(&plain).checksum, found.checksum);
    finish(plain.rt);
}

static void a_graph_that_is_run_once_is_fused_when_that_repeats(void)
{
    const char *folder = make_folder("cache");
    const mixture m = start_with_cache(folder);
    slv_run_once(m.step);
    assert_int_equal(m.step->program->group_count, 0);
    for (int n = 0; n < 20; n++)
        slv_run_once(m.step);
    assert_int_equal(m.step->program->group_count, 1);
    finish_like_unfused(&m);
    remove_folder(folder);
}

static void deeper_ghosts_leave_a_sum_its_bits(void)
{
    const mixture m = make_wide_mixture(start("--fuse wide"), 2);
    RUN(m.step, .max_steps = STEPS);
    assert_int_equal(m.step->program->group_count, 1);
    finish_like_unfused(&m);
}

static void a_sum_joins_a_group_only_where_no_timing_decides(void)
{
    const char *folder = make_folder("cache");
    double totals[2];
    for (int radius = 0; radius < 2; radius++) {
        for (int fuses = 0; fuses < 2; fuses++) {
            slv_runtime *rt =
                start_formatted("--cache %s --fuse %s", folder, fuses ? "auto" : "off");
            const mixture m = make_lone_mixture(rt, radius);
            RUN(m.step, .max_steps = STEPS);
            assert_false(m.step->program->fuses_sum && m.step->trials.under_way);
            assert_true(m.step->program->fuses_sum || !fuses || radius > 0);
            totals[fuses] = slv_scalar_get(m.total);
            finish(rt);
        }
        assert_true(fabs(totals[1] - totals[0]) <= 1e-13 * totals[0]);
    }
    remove_folder(folder);
}

static void a_reproducible_sum_joins_a_group_on_the_cpu(void)
{
    const mixture m = make_mixture(start("--fuse wide --reproducible --skew-tile 12,3,5"));
    RUN(m.step, .max_steps = STEPS);
    const slv_plan *plan = m.step->program->loop->sections.items->plan;
    int sums = 0;
    SLV_FOR_EACH (node, plan->nodes) {
        const slv_group_node *it = SLV_NODE_AS(slv_group_node, *node);
        for (int n = 0; it && n < it->group->reductions.count; n++)
            sums += it->group->reductions.items[n].scalar == m.total;
    }
    assert_true(sums > 0);
    const outcome fused = outcome_of(&m);
    finish(m.rt);
    const mixture plain = make_mixture(start("--fuse off --reproducible"));
    RUN(plain.step, .max_steps = STEPS);
    assert_exactly(fused.total, outcome_of(&plain).total);
    finish(plain.rt);
}

/* `copy` is made from `a` just before that is modified, ahead of the front, for a stencil. */
static uint64_t run_with_overwriting(const char *flags, int groups)
{
    slv_runtime *rt = start(flags);
    slv_grid *grid = GRID(rt, {16, 8, 11}, .periodic = {true, true, false});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *copy = VARIABLE(grid, "copy");
    slv_var *a = VARIABLE(grid, "a", .temporary = true);
    slv_scalar *change = SCALAR(rt, "change", .reduction = SLV_REDUCE_MAX);
    WALL(a, SLV_Z_LOW, SLV_DIRICHLET, .value = 3);
    WALL(a, SLV_Z_HIGH, SLV_NEUMANN);
    give_numbers(u);
    const int radius = 2;
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &add_one, .uses = {slv_reads_old(u, 0), slv_computes(a)});
    ADD(step, .kernel = &add_one, .uses = {slv_reads_new(a, 0), slv_computes(copy)});
    ADD(step, .kernel = &add_scalar, .uses = {slv_modifies(a), slv_reads_scalar(slv_dt(rt))});
    ADD(step, .kernel = &diffuse,
        .uses = {slv_reads_new(a, radius), slv_computes(u), slv_constant(&radius, sizeof radius),
                 slv_reduces(change)});
    RUN(step, .max_steps = STEPS, .dt.value = 0.5);
    assert_int_equal(step->program->group_count, groups);
    const uint64_t checksum = measure(u).checksum + measure(copy).checksum;
    finish(rt);
    return checksum;
}

static void a_front_reads_a_value_before_it_is_modified(void)
{
    const uint64_t plain = run_with_overwriting("--fuse off", 0);
    assert_int_equal(run_with_overwriting("--fuse wide --skew-tile 16,8,1", 1), plain);
    assert_int_equal(run_with_overwriting("--fuse wide --skew-tile 8,3,3", 1), plain);
}

static void a_protected_group_mends_its_faults(void)
{
    for (int radius = 0; radius < 2; radius++) {
        slv_runtime *rt = start_formatted("--fuse wide --threads 2 --protect %s --inject-faults %d",
                                          radius ? "partial" : "full", STEPS);
        const mixture m = make_wide_mixture(lenient(rt), radius);
        RUN(m.step, .max_steps = STEPS);
        assert_int_equal(m.step->program->group_count, 1);
        const slv_faults faults = slv_faults_get(rt);
        assert_int_equal(faults.injected, STEPS);
        assert_int_equal(faults.detected, STEPS);
        assert_int_equal(faults.recovered, STEPS);
        finish_like_unfused(&m);
    }
}

static void a_group_that_never_agrees_ends_the_run(void)
{
    const mixture m = make_mixture(
        lenient(start("--fuse wide --protect partial --inject-faults 50 --fault-tries 8")));
    slv_run(m.step, &(slv_run_desc){.max_steps = 1}, NULL);
    assert_failure(m.rt, SLV_DEVICE_FAILED, "in each of 8 tries");
    finish(m.rt);
}

static double bytes_of_arrays(const char *flags)
{
    const mixture m = make_mixture(start(flags));
    RUN(m.step, .max_steps = STEPS);
    const double bytes = slv_array_bytes_of(m.step->program);
    finish(m.rt);
    return bytes;
}

static void temporaries_within_a_group_take_no_arrays(void)
{
    assert_true(bytes_of_arrays("--fuse wide --skew-tile 12,2,2") < bytes_of_arrays("--fuse off"));
}

static void a_neighbour_gets_one_message_for_a_group(void)
{
    const mixture m = make_mixture(start("--fuse narrow --tree-shape mpi"));
    RUN(m.step, .max_steps = 2);
    const int64_t before = traffic.starts;
    RUN(m.step, .max_steps = STEPS);
    assert_int_equal(traffic.starts - before, 2 * STEPS); /* a send and a receive */
    finish_like_unfused(&m);
}

static void a_graph_within_the_cache_begins_fused_to_save_messages(void)
{
    const char *folder = make_folder("cache");
    slv_runtime *rt = start_formatted("--cache %s --tree-shape mpi", folder);
    rt->placement.least.own = 1;
    slv_grid *grid = GRID(rt, {8, 8, 16}, .patch = {8, 8, 8}, .periodic = {true, false, true});
    slv_graph *step = slv_graph_create(rt, "step");
    for (int n = 0; n < SPECIES; n++) {
        char name[] = {(char)('a' + n), '\0'};
        slv_var *u = make_field(grid, "u", n, false);
        slv_var *const chain[] = {
            u, VARIABLE(grid, name, .centering = SLV_FACE_Z, .temporary = true),
            make_field(grid, "b", n, true), make_field(grid, "c", n, true), u};
        give_numbers(u);
        for (int link = 1; link < SLV_LENGTH(chain); link++)
            ADD(step, .kernel = &add_one,
                .uses = {(link == 1 ? slv_reads_old : slv_reads_new)(chain[link - 1], 0),
                         slv_computes(chain[link])});
    }
    RUN(step, .max_steps = 2);
    const int64_t before = traffic.starts;
    RUN(step, .max_steps = STEPS);
    assert_int_equal(step->program->group_count, here.ranks > 1);
    assert_int_equal(traffic.starts - before, (here.ranks - 1) * 2 * STEPS);
    finish(rt);
    remove_folder(folder);
}

static void trials_keep_the_bits_and_are_remembered(void)
{
    const char *folder = make_folder("cache");
    const mixture m = start_with_cache(folder);
    RUN(m.step, .max_steps = 2);
    assert_true(m.step->trials.under_way);
    m.step->trials.total_seconds = 1000; /* so that the trials are worth their price at once */
    m.step->trials.windows = 1;
    m.step->trials.window_length = 4;
    while (m.step->trials.under_way && !slv_failure(m.rt))
        RUN(m.step, .max_steps = 7);
    assert_int_equal(m.step->trials.ended, SLV_MOST_TRIALS);
    const slv_fusion_kind chosen = m.step->fusion.kind;
    finish_like_unfused(&m);

    const mixture again = start_with_cache(folder);
    RUN(again.step, .max_steps = 2);
    assert_false(again.step->trials.under_way);
    assert_int_equal(again.step->fusion.kind, chosen);
    finish(again.rt);
    remove_folder(folder);
}

static int64_t count_links(const char *folder)
{
    const mixture m = start_with_cache(folder);
    RUN(m.step, .max_steps = 2);
    const int64_t links = spy.counts.links;
    finish_like_unfused(&m);
    return links;
}

static void a_kernel_is_linked_again_only_if_its_entry_is_damaged_or_foreign(void)
{
    const char *folder = make_folder("cache");
    assert_int_equal(count_links(folder), 1);
    assert_int_equal(count_links(folder), 0);
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t entries;
    assert_int_equal(glob(pattern, 0, NULL, &entries), 0);
    assert_int_equal(entries.gl_pathc, 1);
    FILE *entry = fopen(entries.gl_pathv[0], "r+");
    assert_int_equal(fseek(entry, -100, SEEK_END), 0);
    assert_true(fputs("damage", entry) >= 0 && fclose(entry) == 0);
    assert_int_equal(count_links(folder), 1);
    assert_int_equal(count_links(folder), 0);
    if (geteuid() == 0) { /* nobody else can give a file away */
        assert_int_equal(chown(entries.gl_pathv[0], 1, (gid_t)-1), 0);
        assert_int_equal(count_links(folder), 1);
        assert_int_equal(count_links(folder), 0);
    }
    globfree(&entries);

    remove_folder(folder);
}

static void the_cache_drops_only_its_own_oldest_entry(void)
{
    const char *folder = make_folder("cache[1]");
    char name[PATH_MAX];
    for (int n = 0; n <= 2000; n++) {
        const int length =
            snprintf(name, sizeof name, "%s/%d.%s", folder, n, n ? "selvedge" : "txt");
        assert_true(length < PATH_MAX);
        write_text_in(folder, strrchr(name, '/') + 1, "");
        assert_int_equal(utime(name, &(struct utimbuf){n, n}), 0);
    }
    slv_runtime *rt = start_formatted("--cache %s", folder);
    slv_cache_put(rt, "key", (slv_bytes){name, 1});
    finish(rt);
    static const char *const names[] = {"0.txt", "1.selvedge", "2.selvedge"};
    for (int n = 0; n < SLV_LENGTH(names); n++) {
        snprintf(name, sizeof name, "%s/%s", folder, names[n]);
        assert_int_equal(access(name, F_OK) == 0, n != 1);
    }
    remove_folder(folder);
}

/* The graph is compiled twice. */
static void assert_says_once(const mixture *m, const char *phrase)
{
    begin_shared_capture(stderr);
    RUN(m->step, .max_steps = 2);
    WALL(m->species[0], SLV_Y_HIGH, SLV_NEUMANN);
    RUN(m->step, .max_steps = 2);
    assert_int_equal(count_in(end_capture(), phrase), 1);
    if (m->rt->options.check) /* it runs on the CPU, where the sum has other bits */
        finish(m->rt);
    else
        finish_like_unfused(m);
}

static void what_fusion_lacks_is_said_once(void)
{
    const char *folder = make_folder("cache");
    mixture m = start_with_cache(folder);
    spy.lacks_linker = true;
    assert_says_once(&m, "tasks are not fused on the GPU: there is no linker");
    m = start_with_cache(folder);
    spy.kernel_without_ir = &diffuse;
    assert_says_once(&m, "kernel diffuse, or one of its walls, was built without link-time IR");
    m = start_with_cache("/dev/null/cache");
    assert_says_once(&m, "the cache cannot be written");
    m = make_mixture(start("--fuse wide --check"));
    assert_says_once(&m, "--fuse does not apply to graph \"step\": --check runs each task apart");
    remove_folder(folder);
}

static void the_profile_shows_groups_and_why_a_task_is_in_none(void)
{
    const mixture m = make_mixture(start("--fuse narrow --profile"));
    RUN(m.step, .max_steps = 2);
    const char *profile = finish_capturing(m.rt, stdout, 0);
    assert_contains(profile, "\"step: group 1\" fuses 24 tasks: mean_of_27, diffuse");
    assert_contains(profile, "\"weigh\" is not fused: it makes a sum");

    const mixture checked = make_mixture(start("--check --profile"));
    RUN(checked.step, .max_steps = 2);
    assert_contains(finish_capturing(checked.rt, stdout, 0), "--check runs each task apart");
}

static void a_mistake_within_a_group_is_found(void)
{
    static const struct {
        slip made;
        const char *words;
    } slips[] = {{{READS_AT, .offset = {2, 0}, .from = -1}, "at offset (2, 0, 0)"},
                 {{LEAVES_ONE, .from = -1}, "unwritten"}};
    for (int n = 0; n < SLV_LENGTH(slips); n++) {
        slv_runtime *rt = start("--fuse wide");
        spy.registers = 20; /* or a real GPU would keep the kernels apart */
        slv_grid *grid = GRID(rt, {24, 24}, .periodic = {true, true});
        slv_var *u = VARIABLE(grid, "u", .components = 2, .temporary = true);
        slv_var *v = VARIABLE(grid, "v", .components = 2);
        slv_graph *graph = slv_graph_create(rt, "graph");
        ADD(graph, .kernel = &fill_pair, .uses = {slv_computes(u)});
        ADD(graph, .name = "sloppy", .kernel = &slip_up,
            .uses = {slv_reads_new(u, 1), slv_computes(v),
                     slv_constant(&slips[n].made, sizeof(slip))});
        RUN(graph, .max_steps = 2);
        assert_int_equal(graph->program->group_count, 1 + graph->program->has_temporal_block);
        assert_failure(rt, SLV_TASK_FAILED, "task \"sloppy\"", slips[n].words);
        finish(rt);
    }
}

/* Of any size or near 1, and at times with a mantissa of nearly all ones, which is the hardest. */
static double random_number(dice *d)
{
    const double low = one_in(d, 4) ? (1 << 26) - roll(d, 1, 2) : roll(d, 0, (1 << 26) - 1);
    const double high = one_in(d, 3) ? (1 << 26) - 1 : roll(d, 0, (1 << 26) - 1);
    const int exponent = one_in(d, 3) ? roll(d, -1074, 1023) : roll(d, -9, 9);
    return ldexp((one_in(d, 2) ? 1 : -1) * (1 + ldexp(high, -26) + ldexp(low, -52)), exponent);
}

/* A linked kernel has its own code for them. */
static void divisions_keep_their_bits(void)
{
    enum {
        SPECIAL = 12,
        COUNT = 300
    };
    static double numbers[COUNT] = {0.0,          -0.0,        1,        -3,
                                    DBL_MAX,      -DBL_MAX,    -DBL_MIN, 0x1p-1040,
                                    DBL_TRUE_MIN, (double)NAN, HUGE_VAL, -HUGE_VAL};
    dice d = {1};
    for (int n = SPECIAL; n < COUNT; n++)
        numbers[n] = random_number(&d);
    slv_runtime *rt = start("--fuse wide");
    slv_grid *grid = GRID(rt, .cells = {COUNT, COUNT});
    slv_var *quotients = VARIABLE(grid, "quotients", .components = QUOTIENTS);
    slv_graph *graph = slv_graph_create(rt, "graph");
    ADD(graph, .kernel = &number_points, .uses = {slv_computes(VARIABLE(grid, "beside"))});
    ADD(graph, .kernel = &divide_all,
        .uses = {slv_constant(numbers, sizeof numbers), slv_computes(quotients)});
    slv_run_once(graph);
    assert_int_equal(spy.counts.launches, 1);
    static double found[QUOTIENTS][COUNT * COUNT];
    slv_var_read(quotients, (slv_box){.hi = {COUNT, COUNT, 1}}, found);
    for (int n = 0; n < COUNT * COUNT; n++) {
        double wanted[QUOTIENTS];
        divide_in_all_ways(numbers[n % COUNT], numbers[n / COUNT], wanted);
        for (int c = 0; c < QUOTIENTS; c++)
            if (!isnan(wanted[c]) || !isnan(found[c][n]))
                assert_memory_equal(&found[c][n], &wanted[c], sizeof *wanted);
    }
    finish(rt);
}

/* The time to link grows faster than the source does. */
static void alike_chains_share_their_code(void)
{
    slv_runtime *rt = start("--fuse wide");
    spy.registers = 20;
    slv_grid *grid = GRID(rt, {16, 16, 16}, .patch = {16, 16, 16});
    slv_graph *step = slv_graph_create(rt, "step");
    slv_var *u = NULL;
    for (int n = 0; n < 17; n++) {
        u = make_field(grid, "u", n, false);
        slv_var *a = make_field(grid, "a", n, true);
        give_numbers(u);
        ADD(step, .kernel = &add_one, .uses = {slv_reads_old(u, 0), slv_computes(n ? a : u)});
        if (n > 0)
            ADD(step, .kernel = &add_one, .uses = {slv_reads_new(a, 0), slv_computes(u)});
    }
    const slv_var_stats before = measure(u);
    slv_run_once(step);
    assert_true(measure(u).sum == before.sum + 2.0 * (double)before.count);
    const slv_group_launch *launch = step->program->launches.items[0];
    assert_int_equal(launch->shape.branches, 9);
    assert_null(strstr(launch->source.text, "branch2"));
    finish(rt);
}

/* This needs CUDA's libraries, but no GPU. */
static void fused_kernels_link_for_a_real_gpu(void)
{
#ifdef TESTS_HAVE_CUDA
    for (int n = 0; n < 3; n++) {
        const mixture m = make_wide_mixture(
            lenient(
                start(n == 2 ? "--fuse wide --protect partial --inject-faults 1" : "--fuse wide")),
            n % 2);
        RUN(m.step, .max_steps = 2);
        assert_int_equal(m.step->program->launches.count, 1);
        char log[4096];
        const slv_bytes image =
            slv_cuda_link(&m.step->program->launches.items[0]->source, 90, log, sizeof log);
        assert_contains(log, ", 0 bytes spill stores");
        assert_non_null(image.data);
        free(image.data);
        finish(m.rt);
    }
#else
    skip();
#endif
}

SUITE(fusion) = {
    TEST(small_tasks_become_one_group, 1, BOTH),
    TEST(small_tasks_become_one_group, 2, BOTH),
    TEST(a_hybrid_run_is_fused_while_the_gpu_has_it_all, 1, HYBRID),
    TEST(a_graph_that_is_run_once_is_fused_when_that_repeats, 1, BOTH),
    TEST(deeper_ghosts_leave_a_sum_its_bits, 1, BOTH),
    TEST(deeper_ghosts_leave_a_sum_its_bits, 2, BOTH),
    TEST(a_sum_joins_a_group_only_where_no_timing_decides, 1, GPU),
    TEST(a_front_reads_a_value_before_it_is_modified, 1, CPU),
    TEST(a_protected_group_mends_its_faults, 1, BOTH),
    TEST(a_protected_group_mends_its_faults, 2, CPU),
    TEST(a_group_that_never_agrees_ends_the_run, 1, BOTH),
    TEST(temporaries_within_a_group_take_no_arrays, 1, BOTH),
    TEST(alike_chains_share_their_code, 1, GPU),
    TEST(a_neighbour_gets_one_message_for_a_group, 2, BOTH),
    TEST(trials_keep_the_bits_and_are_remembered, 1, BOTH),
    TEST(trials_keep_the_bits_and_are_remembered, 2, CPU),
    TEST(a_kernel_is_linked_again_only_if_its_entry_is_damaged_or_foreign, 1, GPU),
    TEST(the_cache_drops_only_its_own_oldest_entry, 1, CPU),
    TEST(what_fusion_lacks_is_said_once, 1, GPU),
    TEST(what_fusion_lacks_is_said_once, 2, GPU),
    TEST(the_profile_shows_groups_and_why_a_task_is_in_none, 1, BOTH),
    TEST(a_mistake_within_a_group_is_found, 1, BOTH),
    TEST(a_graph_within_the_cache_begins_fused_to_save_messages, 1, CPU),
    TEST(a_graph_within_the_cache_begins_fused_to_save_messages, 2, CPU),
    TEST(a_reproducible_sum_joins_a_group_on_the_cpu, 2, CPU),
    TEST(divisions_keep_their_bits, 1, GPU),
    TEST(fused_kernels_link_for_a_real_gpu, 1, GPU),
    {0},
};
