/* Transactions that meet, the trial among the strategies, and what the profile says of both. */
#include "runtime/profile/speculation.h"
#include "runtime/scatter/commit.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/scatter_scene.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

/* A transaction whose second update meets a stripe that another worker holds. */
typedef struct standoff {
    slv_committer committer;
    _Alignas(SLV_CACHE_LINE) double elements[16];
    slv_scatter rules;
    int relents_after;
    atomic_int aborts;
} standoff;

static atomic_uint *held_stripe(standoff *it)
{
    return slv_stripe_of(&it->committer, &it->elements[8]);
}

static void watch_abort(slv_log *log, const slv_scatter *scatter, const void *element)
{
    standoff *it = (standoff *)log;
    assert_ptr_equal(scatter, &it->rules);
    assert_ptr_equal(element, &it->elements[8]);
    assert_exactly(it->elements[0], 0);
    assert_int_equal(atomic_load(slv_stripe_of(&it->committer, it->elements)), 0);
    if (atomic_fetch_add(&it->aborts, 1) + 1 == it->relents_after)
        atomic_store(held_stripe(it), 0);
}

static void *relent_in_the_end(void *argument)
{
    standoff *it = argument;
    while (atomic_load(held_stripe(it)) && atomic_load(&it->aborts) < SLV_MOST_ATTEMPTS)
        sched_yield();
    unsigned holder = 2;
    atomic_compare_exchange_strong(held_stripe(it), &holder, 0);
    return NULL;
}

static void a_transaction_commits_at_once_or_falls_back(void)
{
    static atomic_uint stripes[SLV_STRIPES];
    for (int relents_after = 0; relents_after <= 3; relents_after += 3) {
        slv_meter meter = {.opened = true, .error = 1};
        slv_speculation_record record = {.meter = &meter};
        standoff it = {{.stripes = stripes, .mark = 1, .record = &record},
                       .relents_after = relents_after};
        slv_log *log = &it.committer.log;
        log->clash = watch_abort;
        for (; log->count < 3; log->count++)
            log->updates[log->count] =
                (slv_update){&it.elements[log->count % 2 ? 8 : 0], 1, &it.rules};
        atomic_store(held_stripe(&it), 2);
        pthread_t other;
        assert_int_equal(relents_after ? 0 : pthread_create(&other, NULL, relent_in_the_end, &it),
                         0);
        slv_commit_as_transaction(log);
        assert_int_equal(relents_after ? 0 : pthread_join(other, NULL), 0);

        assert_exactly(it.elements[0], 2);
        assert_exactly(it.elements[8], 1);
        assert_int_equal(atomic_load(held_stripe(&it)), 0);
        assert_int_equal(record.attempts[SLV_ABORTED], relents_after ? 3 : SLV_MOST_ATTEMPTS);
        assert_int_equal(record.attempts[SLV_COMMITTED], relents_after ? 1 : 0);
        assert_int_equal(record.fallbacks, relents_after ? 0 : 1);
    }
}

/* Returns the time that the passes took, as a multiple of the least possible. */
static double compete(slv_scatter_tuner *tuner, const double *costs, int passes, double decay)
{
    double spent = 0;
    double least = 0;
    for (int pass = 0; pass < passes; pass++) {
        const int64_t updates = pass % 5 == 4 ? 0 : (int64_t)(1e9 * pow(decay, pass));
        const double cold = pass == 0 ? 3 : 1;
        spent += cold * costs[tuner->next] * (double)updates;
        least += cold * (double)updates;
        slv_tuner_review(
            tuner, (slv_pass){cold * costs[tuner->next] * (double)updates, .updates = updates});
    }
    return spent / least;
}

static void auto_finds_the_best_strategy_and_follows_it(void)
{
    const unsigned everyone = (1U << SLV_STRATEGIES) - 2;
    for (slv_strategy best = 1; best < SLV_STRATEGIES; best++) {
        double costs[SLV_STRATEGIES] = {0, 1.2, 4, 1.05, 10};
        costs[best] = 1;
        slv_scatter_tuner tuner = slv_tuner_among(everyone);
        compete(&tuner, costs, 36, 0.7);
        assert_int_equal(tuner.next, best);

        tuner = slv_tuner_among(everyone);
        assert_true(compete(&tuner, costs, 5000, 1) < 1.03);
        costs[best] = 3;
        costs[best % 4 + 1] = 1;
        compete(&tuner, costs, 5000, 1);
        assert_true(compete(&tuner, costs, 5000, 1) < 1.03);
    }
}

static void auto_spares_short_runs_the_trial_unless_merging_is_costly(void)
{
    const double costs[SLV_STRATEGIES] = {0, 1, 4, 4, 4};
    slv_scatter_tuner tuner = slv_tuner_among((1U << SLV_STRATEGIES) - 2);
    slv_scatter_tuner other = tuner;
    assert_true(compete(&tuner, costs, 40, 0.65) < 1.01);
    for (int pass = 0; pass < 3; pass++)
        slv_tuner_review(&other, (slv_pass){1, 0.5, 100});
    assert_int_equal(other.next, SLV_BY_ATOMICS);

    tuner = slv_tuner_among((1U << SLV_STRATEGIES) - 2);
    for (int pass = 0; pass < 100; pass++) {
        slv_tuner_review(&tuner, (slv_pass){2, 0.5, 1000000000});
        assert_int_equal(tuner.next, SLV_BY_PRIVATE_COPIES);
    }
}

static const scene small = {
    {{12, 8}, .patch = {4, 4}}, .ghosts = {1, 1}, .steps = 3, .how = {.count = 2, .unit = 1}};

static const slv_task_profile *profile_of_spray(slv_runtime *rt)
{
    slv_profile profile;
    assert_true(slv_profile_get(rt, &profile));
    assert_int_equal(profile.task_count, 2);
    assert_null(profile.tasks[0].speculation);
    assert_non_null(profile.tasks[1].speculation);
    return &profile.tasks[1];
}

static const char *finish_and_read(slv_runtime *rt)
{
    begin_shared_capture(stdout);
    finish(rt);
    return end_capture();
}

static void the_profile_splits_a_task_by_speculation(void)
{
    for (slv_strategy strategy = 1; strategy < SLV_STRATEGIES; strategy++) {
        slv_runtime *rt = start_with(strategy, "--threads 2 --profile");
        play(rt, small);
        const slv_task_profile *task = profile_of_spray(rt);
        const slv_speculation it = *task->speculation;
        const int points = here.device == CPU ? 12 * 8 * small.steps : 0;
        assert_string_equal(it.strategy, points ? slv_strategy_name(strategy) : "atomic");
        assert_int_equal(it.updates, points * 2 * 3);
        assert_int_equal(it.commits + it.fallbacks, strategy == SLV_BY_TRANSACTIONS ? points : 0);
        assert_true(it.commits > 0 || it.successful.seconds == 0);
        assert_true(it.none.seconds >= 0 && fabs(it.successful.seconds + it.unsuccessful.seconds +
                                                 it.none.seconds - task->seconds.mean) < 1e-12);
        assert_int_equal(isnan(it.none.cycles) != 0, it.why_not_counted[0] != 0);
        const char *table = finish_and_read(rt);
        assert_contains(table, points ? "unsuccessful speculation" : "no updates on the CPU");
        assert_contains(table, points ? it.why_not_counted : "\"spray\", by atomic");
    }
}

/* Few test machines have counters of cycles, so the kernel's clocks stand in for the two. */
static void counters_are_split_too_or_else_excused(void)
{
    for (int exists = 0; exists < 2; exists++) {
        slv_runtime *rt = start_with(SLV_BY_TRANSACTIONS, "--profile");
        slv_meter *meter = rt->ledger->meters = slv_meters_new(rt);
        meter->type = PERF_TYPE_SOFTWARE;
        meter->events[0] = PERF_COUNT_SW_TASK_CLOCK;
        meter->events[1] = exists ? PERF_COUNT_SW_TASK_CLOCK : 9999;
        scene s = small;
        s.steps = 40;
        s.how.count = 20;
        play(rt, s);
        const slv_speculation it = *profile_of_spray(rt)->speculation;
        const bool counted = !meter->error;
        const char *table = finish_and_read(rt);
        assert_true(exists || !counted);
        assert_contains(table, counted ? "cycles   cache misses" : "No cycles or cache misses: ");
        assert_true(!counted || (it.successful.cycles + it.none.cycles > 0 &&
                                 it.successful.cache_misses + it.none.cache_misses > 0 &&
                                 it.unsuccessful.cycles == 0));
    }
}

/* Threads cannot be made to meet, so each body tells of a conflict itself. */
static slv_status meet_at_the_first_point(const slv_patch *patch)
{
    const slv_view *view = patch->views;
    const int *at = patch->box.lo;
    const int times = at[0] % 20 == 4 && at[1] == 2 ? 50 + at[0] : 1;
    for (int n = 0; n < times; n++)
        view->scatter->log->clash(view->scatter->log, view->scatter,
                                  &SLV_COMPONENT(float, *view, at[0] - 1, at[1], at[2] + 1, 1));
    slv_add(slv_target_of(*view), at[0], at[1], at[2], 1);
    return SLV_OK;
}

static void the_profile_names_the_most_contended_places(void)
{
    slv_runtime *rt = start_with(SLV_BY_LOCKS, "--threads 2 --profile");
    slv_grid *grid = GRID(rt, {80, 6, 2}, .patch = {2, 2, 2});
    slv_var *rho = VARIABLE(grid, "rho", .type = SLV_FLOAT, .components = 2);
    slv_graph *graph = slv_graph_create(rt, "step");
    ADD(graph, "meet", .function = meet_at_the_first_point,
        .uses = {slv_from_zero(slv_scatters(rho, 1))});
    slv_run_once(graph);
    const char *table = finish_and_read(rt);
    assert_contains(table, "by lock: 120 updates, 452 conflicts");
    assert_contains(table, "Most contended: \"rho\" at (63, 2, 1), 114 times\n"
                           "                  \"rho\" at (43, 2, 1), 94 times\n"
                           "                  \"rho\" at (23, 2, 1), 74 times\n");
}

SUITE(speculation) = {
    TEST(a_transaction_commits_at_once_or_falls_back, 1, CPU),
    TEST(auto_finds_the_best_strategy_and_follows_it, 1, CPU),
    TEST(auto_spares_short_runs_the_trial_unless_merging_is_costly, 1, CPU),
    TEST(the_profile_splits_a_task_by_speculation, 2, BOTH),
    TEST(counters_are_split_too_or_else_excused, 1, CPU),
    TEST(the_profile_names_the_most_contended_places, 2, CPU),
    {0},
};
