/* Injected faults change no bit of a protected run. The property test tries random graphs too.
 * PROTECTION_FAULTS sets how many faults each campaign injects. */
#include "runtime/guard/signature.h"
#include "scheduler/execute/program.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/spy.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>

enum {
    STEPS = 25
};

/* A step has temporaries that share memory, a variable that is modified, a wall kernel, and a sum
 * that feeds the field, so that a damaged term shows too. */
typedef struct model {
    slv_runtime *rt;
    slv_var *u;
    slv_scalar *total;
    slv_scalar *change;
    slv_graph *step;
} model;

typedef struct outcome {
    uint64_t checksum;
    double total;
    double change;
    slv_faults faults;
} outcome;

static model make_model(const char *flags, bool protects_one_task)
{
    static const int radius = 1;
    slv_runtime *rt = start(flags);
    slv_grid *grid = GRID(rt, {37, 18, 19}, .patch = {8, 8, 4}, .periodic = {false, true, false});
    const model m = {rt, VARIABLE(grid, "u"), SCALAR(rt, "total", .reduction = SLV_REDUCE_SUM),
                     SCALAR(rt, "change", .reduction = SLV_REDUCE_MAX),
                     slv_graph_create(rt, "step")};
    slv_var *stages[] = {m.u, VARIABLE(grid, "a", .temporary = true),
                         VARIABLE(grid, "b", .temporary = true),
                         VARIABLE(grid, "c", .temporary = true)};
    slv_scalar *mean = SCALAR(rt, "mean", .reduction = SLV_REDUCE_SUM);
    for (int n = 0; n < 3; n++) {
        WALL(stages[n], SLV_EVERY_WALL, SLV_WALL_KERNEL, .kernel = &mirror_wall);
        ADD(m.step, .name = n == 1 ? "middle" : NULL, .kernel = &diffuse,
            .protect = protects_one_task && n == 1,
            .uses = {slv_reads_new(stages[n], 1), slv_computes(stages[n + 1]),
                     slv_constant(&radius, sizeof radius), slv_reduces(m.change)});
    }
    ADD(m.step, .kernel = &blend,
        .uses = {slv_reads_new(stages[3], 0), slv_modifies(m.u), slv_reduces(mean)});
    ADD(m.step, .kernel = &add_scalar, .uses = {slv_modifies(m.u), slv_reads_scalar(mean)});
    ADD(m.step, .kernel = &add_up, .uses = {slv_reads_new(m.u, 0), slv_reduces(m.total)});
    give_numbers(m.u);
    assert_fine(rt);
    return m;
}

/* Injected faults may well make an unprotected run fail. */
static outcome outcome_of(model m)
{
    RUN(m.step, .max_steps = STEPS);
    slv_var_stats stats = {0};
    slv_var_measure(m.u, &stats);
    if (slv_agree(m.rt) == SLV_NOT_FINITE)
        slv_failure_clear(m.rt);
    const outcome found = {stats.checksum, slv_scalar_get(m.total), slv_scalar_get(m.change),
                           slv_faults_get(m.rt)};
    finish(m.rt);
    return found;
}

static outcome run_with(const char *protection, int64_t faults, int tries, int seed)
{
    char flags[128];
    snprintf(flags, sizeof flags,
             "--threads %d --protect %s --inject-faults %" PRId64 " --fault-tries %d --seed %d",
             here.ranks == 1 ? 2 : 1, protection, faults, tries, seed);
    return outcome_of(make_model(flags, false));
}

static void assert_same(outcome found, outcome clean)
{
    assert_true(found.checksum == clean.checksum);
    assert_exactly(found.total, clean.total);
    assert_exactly(found.change, clean.change);
}

static void clean_runs_raise_no_alarm(void)
{
    const outcome clean = run_with("off", 0, 1, 0);
    assert_exactly(clean.faults.detection_seconds, 0);
    for (int full = 0; full < 2; full++) {
        const outcome found = run_with(full ? "full" : "partial", 0, 1, 0);
        assert_same(found, clean);
        assert_int_equal(found.faults.detected, 0);
        assert_int_equal(found.faults.recomputed_tiles, 0);
        assert_true(found.faults.detection_seconds > 0);
        assert_exactly(found.faults.recovery_seconds, 0);
    }
}

static void single_faults_are_each_found_and_mended(void)
{
    const outcome clean = run_with("off", 0, 1, 0);
    const outcome partial = run_with("partial", STEPS, 1, 7);
    const outcome full = run_with("full", STEPS, 1, 7);
    for (const outcome *found = &partial; found; found = found == &partial ? &full : NULL) {
        assert_same(*found, clean);
        assert_int_equal(found->faults.injected, STEPS);
        assert_int_equal(found->faults.detected, STEPS);
        assert_int_equal(found->faults.recovered, STEPS);
        assert_true(found->faults.recovery_seconds > 0);
    }
    assert_int_equal(partial.faults.recomputed_tiles, STEPS);
    assert_true(full.faults.recomputed_tiles > 4 * (int64_t)STEPS);

    const outcome damaged = run_with("off", STEPS, 1, 7);
    assert_true(damaged.checksum != clean.checksum);
    assert_true(damaged.faults.injected > 0);
    assert_int_equal(damaged.faults.detected, 0);
    assert_true(damaged.checksum == run_with("off", STEPS, 1, 7).checksum);
}

static void a_campaign_changes_no_bit(void)
{
    const int64_t faults = setting("PROTECTION_FAULTS", 10000);
    const outcome clean = run_with("off", 0, 1, 0);
    for (int round = 0; round < 4; round++) {
        const int tries = round < 2 ? 1 : 3;
        const outcome found = run_with(round % 2 ? "full" : "partial", faults, tries, round);
        assert_same(found, clean);
        assert_true(found.faults.injected >= faults * tries * 99 / 100);
        assert_true(found.faults.detected > STEPS);
        assert_int_equal(found.faults.recovered, found.faults.detected);
    }
}

static void one_task_can_be_protected(void)
{
    const outcome clean = outcome_of(make_model("", false));
    const outcome found = outcome_of(make_model("--inject-faults 9 --fault-task middle", true));
    assert_same(found, clean);
    assert_int_equal(found.faults.recovered, 9);
    const outcome other = outcome_of(make_model("--inject-faults 9 --fault-task blend", true));
    assert_true(other.checksum != clean.checksum);
}

static void faults_are_spread_over_a_run_of_any_kind(void)
{
    for (int kind = 0; kind < 3; kind++) {
        slv_runtime *rt = start("--protect partial --inject-faults 12");
        slv_var *u = VARIABLE(GRID(rt, .cells = {5000}), "u");
        slv_scalar *largest = SCALAR(rt, "largest", .reduction = SLV_REDUCE_MAX);
        slv_graph *step = slv_graph_create(rt, "step");
        ADD(step, .kernel = &halve,
            .uses = {slv_reads_old(u, 0), slv_computes(u), slv_reduces(largest)});
        give_numbers(u);
        const slv_run_desc runs[] = {{.max_steps = 5},
                                     {.end_time = 1, .dt = {0.3, .land_on_end = true}},
                                     {.until = largest, .below = 30}};
        run_graph(step, &runs[kind]);
        assert_int_equal(slv_faults_get(rt).injected, 12);
        finish(rt);
    }
}

static void a_protected_step_is_still_one_replay(void)
{
    spy_counts counts[3];
    for (int n = 0; n < 3; n++) {
        const char *const flags[] = {"", "--protect partial", "--protect full"};
        const model m = make_model(flags[n], false);
        for (int pass = 0; pass < 4; pass++)
            slv_run_once(m.step);
        spy.counts = (spy_counts){0};
        slv_run_once(m.step);
        counts[n] = spy.counts;
        finish(m.rt);
        assert_int_equal(counts[n].replays, 1);
        assert_int_equal(counts[n].sweeps, 0);
        assert_int_equal(counts[n].waits, counts[0].waits);
    }
}

static void only_overwritten_inputs_are_kept(void)
{
    int64_t held[2][2];
    for (int full = 0; full < 2; full++) {
        const char *flags = full ? "--protect full" : "--protect partial";
        const heat h = make_heat(start(flags), &(slv_grid_desc){.cells = {32, 32, 32}}, 1);
        slv_run_once(h.step);
        held[0][full] = spy.counts.bytes_held;
        ADD(h.step, .kernel = &add_one,
            .uses = {slv_reads_new(h.u, 0), slv_computes(VARIABLE(h.grid, "v"))});
        ADD(h.step, .kernel = &add_scalar,
            .uses = {slv_modifies(h.u), slv_reads_scalar(slv_dt(h.rt))});
        slv_var *w = VARIABLE(h.grid, "w");
        give_numbers(w);
        ADD(h.step, .kernel = &add_scalar,
            .uses = {slv_modifies(w), slv_reads_scalar(slv_dt(h.rt))});
        slv_run_once(h.step);
        held[1][full] = spy.counts.bytes_held;
        finish(h.rt);
    }
    const int64_t array = (int64_t)sizeof(double) * 32 * 32 * 32;
    assert_in_range(held[0][1] - held[0][0], 0, array / 8);
    assert_in_range(held[1][1] - held[1][0], array, 2 * array);
}

static slv_status differ_each_time(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) = ++*(int *)patch->user;
    return SLV_OK;
}

static void functions_say_whether_they_are_repeatable(void)
{
    int calls = 0;
    slv_runtime *rt = start("--protect partial");
    slv_var *u = VARIABLE(GRID(rt, .cells = {8}), "u");
    slv_task_desc task = {"count", .function = differ_each_time, .user = &calls,
                          .uses = {slv_computes(u)}};
    slv_graph *graphs[3];
    for (int n = 0; n < 3; n++) {
        task.protect = n == 1;
        task.repeatable = n == 2;
        slv_graph_add(graphs[n] = slv_graph_create(rt, "step"), &task);
    }
    begin_capture(stderr);
    for (int pass = 0; pass < 3; pass++)
        slv_run_once(graphs[0]);
    assert_int_equal(count_in(end_capture(), "task \"count\" is not protected"), 1);
    assert_int_equal(calls, 3 * 8);
    slv_run(graphs[0], &(slv_run_desc){.max_steps = 3}, NULL);
    assert_failure(rt, SLV_BAD_INPUT, "--protect does not apply", "\"count\"", "repeatable");
    slv_run_once(graphs[1]);
    assert_failure(rt, SLV_BAD_INPUT, "\"count\" cannot be protected", "repeatable");
    slv_run_once(graphs[2]);
    assert_failure(rt, SLV_DEVICE_FAILED, "task \"count\"", "8 tries");
    assert_int_equal(calls, (3 + 2 * SLV_MOST_TRIES) * 8);
    assert_exactly(first_value(u), 2 * 8 + 1);
    finish(rt);
}

typedef struct visit {
    pthread_t threads[2];
    atomic_int count;
} visit;

static slv_status note_thread(const slv_patch *patch)
{
    visit *mine = (visit *)patch->user + patch->index[0];
    mine->threads[atomic_fetch_add(&mine->count, 1) % 2] = pthread_self();
    SLV_ELEMENT(double, patch->views[0], patch->index[0], 0, 0) = 1;
    return SLV_OK;
}

static void twins_are_different_threads(void)
{
    visit visits[12] = {0};
    slv_runtime *rt = start("--threads 3");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .function = note_thread, .user = visits, .repeatable = true, .protect = true,
        .uses = {slv_computes(VARIABLE(GRID(rt, {12}, .patch = {1}), "u"))});
    for (int pass = 1; pass <= 20; pass++) {
        slv_run_once(step);
        for (const visit *it = visits; it < visits + SLV_LENGTH(visits); it++) {
            assert_int_equal(it->count, 2 * pass);
            assert_false(pthread_equal(it->threads[0], it->threads[1]));
        }
    }
    finish(rt);
}

static slv_status tell_core(const slv_patch *patch)
{
    SLV_ELEMENT(double, patch->views[0], 0, 0, 0) = sched_getcpu();
    return SLV_OK;
}

static void a_core_that_is_always_wrong_is_not_trusted(void)
{
    slv_runtime *rt = start("--threads 2 --protect partial");
    const bool pinned = rt->placement.pinnings && !rt->placement.crowded;
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .function = tell_core, .repeatable = true,
        .uses = {slv_computes(VARIABLE(GRID(rt, .cells = {1}), "u"))});
    if (pinned) {
        slv_run_once(step);
        assert_failure(rt, SLV_DEVICE_FAILED, "8 tries");
    }
    finish(rt);
    if (!pinned)
        skip();
}

static void faults_that_strike_nothing_are_reported(void)
{
    const model m = make_model("--inject-faults 5 --fault-task misspelt", false);
    RUN(m.step, .max_steps = 3);
    begin_capture(stderr);
    finish(m.rt);
    assert_contains(end_capture(), "only 0 of 5");
}

static void a_stuck_tile_fails_every_rank(void)
{
    for (int full = 0; full < 2; full++) {
        const model m = make_model(
            full ? "--protect full --inject-faults 1 --fault-tries 8 --fault-task middle"
                 : "--protect partial --inject-faults 1 --fault-tries 8 --fault-task middle",
            false);
        RUN(m.step, .max_steps = 1);
        assert_failure(m.rt, SLV_DEVICE_FAILED, "a tile of task \"middle\"", "8 tries");
        const slv_faults faults = slv_faults_get(m.rt);
        assert_int_equal(faults.detected, SLV_MOST_TRIES);
        assert_int_equal(faults.recovered, 0);
        finish(m.rt);
    }
}

static void full_protection_needs_a_region(void)
{
    const heat h = make_heat(start("--protect full"), &(slv_grid_desc){.cells = {8, 8, 8}}, 1);
    slv_graph *calls = slv_graph_create(h.rt, "calls");
    ADD(calls, .function = do_nothing, .repeatable = true, .uses = {slv_reads_old(h.u, 0)});
    RUN(h.step, .init = calls, .max_steps = 2);
    slv_run(calls, &(slv_run_desc){.max_steps = 2}, NULL);
    assert_failure(h.rt, SLV_BAD_INPUT, "--protect full", "no kernel", "--protect partial");

    const slv_refined_region middle = {1, {0.45, 0.45, 0.45}, {0.55, 0.55, 0.55}};
    ADAPT(h.grid, 2, .patch = 2, .regions = &middle, .region_count = 1);
    RUN(h.step, .max_steps = 2);
    assert_true(h.step->program->levels == 2 && h.step->program->has_region);
    finish(h.rt);
}

static void a_loop_of_single_runs_is_judged_by_its_step(void)
{
    for (int step_is_protected = 0; step_is_protected < 2; step_is_protected++) {
        const heat h = make_heat(start("--protect partial"), &(slv_grid_desc){.cells = {8, 8}}, 1);
        slv_graph *calls = slv_graph_create(h.rt, "calls");
        ADD(calls, .function = do_nothing, .uses = {slv_reads_old(h.u, 0)});
        for (int pass = 0; pass < 4; pass++)
            assert_int_equal(slv_run_once((pass > 0) == step_is_protected ? h.step : calls), 0);
        const char *said = finish_capturing(h.rt, stderr, !step_is_protected);
        assert_int_equal(count_in(said, "does not apply to graph \"calls\""), !step_is_protected);
    }
}

static uint64_t change_by_flip(uint32_t *words, size_t count, int bit)
{
    const uint64_t before = slv_sign_words(words, count, 7);
    words[bit / 32] ^= 1U << bit % 32;
    return slv_sign_words(words, count, 7) - before;
}

/* Of words that end in the vectors, and in the remainder after them. */
static void a_signature_shows_any_two_flipped_bits(void)
{
    uint32_t words[35];
    uint64_t changes[32 * SLV_LENGTH(words)];
    for (int count = 32; count <= SLV_LENGTH(words); count++) {
        for (int n = 0; n < count; n++)
            words[n] = (uint32_t)slv_scramble((uint64_t)n);
        int hidden = 0;
        for (int bit = 0; bit < 32 * count; bit++) {
            changes[bit] = change_by_flip(words, (size_t)count, bit);
            hidden += __builtin_ctzll(changes[bit] | 1ULL << 63) != bit % 32; /* an even weight */
            for (int other = 0; other < bit; other++)
                hidden += changes[other] == changes[bit] || changes[other] == -changes[bit];
        }
        assert_int_equal(hidden, 0);
    }
}

static void a_verified_tile_may_bypass_the_cache(void)
{
    slv_runtime *rt = start("--threads 2 --protect partial");
    rt->placement.cache_bytes = 1;
    const heat h = make_heat(rt, &(slv_grid_desc){.cells = {67, 20, 6}}, 1);
    RUN(h.step, .max_steps = 1);
    slv_plan *plan = h.step->program->loop->sections.items->plan;
    assert_true(plan->may_stream);
    plan->streaming = (slv_streaming){.on = true, .trial_start = INT64_MAX};
    RUN(h.step, .max_steps = 1);
    assert_true(h.step->program->loop->sections.items->plan == plan && plan->streaming.on);
    assert_equals_serial_run(&h, 1);
    finish(rt);
}

static void a_row_may_be_longer_than_a_tile(void)
{
    const heat h = make_heat(start("--threads 1 --protect partial"),
                             &(slv_grid_desc){.cells = {4203, 3, 3}}, 1);
    RUN(h.step, .max_steps = 2);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

SUITE(protection) = {
    TEST(a_row_may_be_longer_than_a_tile, 1, CPU),
    TEST(a_signature_shows_any_two_flipped_bits, 1, CPU),
    TEST(a_verified_tile_may_bypass_the_cache, 1, CPU),
    TEST(clean_runs_raise_no_alarm, 1, BOTH),
    TEST(clean_runs_raise_no_alarm, 3, BOTH),
    TEST(single_faults_are_each_found_and_mended, 1, BOTH),
    TEST(single_faults_are_each_found_and_mended, 3, BOTH),
    TEST(a_campaign_changes_no_bit, 1, BOTH),
    TEST(a_campaign_changes_no_bit, 3, BOTH),
    TEST(one_task_can_be_protected, 1, BOTH),
    TEST(faults_are_spread_over_a_run_of_any_kind, 1, BOTH),
    TEST(faults_are_spread_over_a_run_of_any_kind, 3, CPU),
    TEST(a_protected_step_is_still_one_replay, 1, GPU),
    TEST(only_overwritten_inputs_are_kept, 1, GPU),
    TEST(functions_say_whether_they_are_repeatable, 1, CPU),
    TEST(twins_are_different_threads, 1, CPU),
    TEST(a_core_that_is_always_wrong_is_not_trusted, 1, CPU),
    TEST(faults_that_strike_nothing_are_reported, 1, CPU),
    TEST(a_stuck_tile_fails_every_rank, 1, BOTH),
    TEST(a_stuck_tile_fails_every_rank, 3, BOTH),
    TEST(full_protection_needs_a_region, 2, CPU),
    TEST(a_loop_of_single_runs_is_judged_by_its_step, 1, CPU),
    {0},
};
