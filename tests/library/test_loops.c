/* Inner loops: their first test, counter and history, and that the GPU runs them on its own. */
#include "support/harness.h"
#include "support/models.h"
#include "support/spy.h"

#include <stdio.h>

enum {
    CELLS = 8
};

/* A step sets u to the time. Its loop lowers u to 0 or less, and adds its counter to `tally`. */
typedef struct countdown {
    slv_var *u;
    slv_var *tally;
    slv_scalar *least;
    slv_scalar *most;
    slv_scalar *counter;
    slv_graph *inner;
} countdown;

static slv_scalar *numbered(slv_runtime *rt, slv_reduction reduction, double value)
{
    char name[24];
    snprintf(name, sizeof name, "s%d", rt->subjects);
    return SCALAR(rt, name, reduction, value);
}

static countdown add_countdown(slv_graph *step, slv_runtime *rt, slv_repeat_desc repeat)
{
    slv_grid *grid = GRID(rt, {CELLS}, .patch = {2});
    const countdown c = {VARIABLE(grid, "u"),
                         VARIABLE(grid, "tally"),
                         numbered(rt, SLV_REDUCE_MIN, 0),
                         numbered(rt, SLV_REDUCE_MAX, 0),
                         numbered(rt, SLV_NO_REDUCTION, -1),
                         slv_graph_create(rt, "count down")};
    ADD(c.inner, .kernel = &add_scalar,
        .uses = {slv_modifies(c.u), slv_reads_scalar(numbered(rt, SLV_NO_REDUCTION, -1))});
    ADD(c.inner, .kernel = &add_scalar,
        .uses = {slv_modifies(c.tally), slv_reads_scalar(c.counter)});
    ADD(c.inner, .kernel = &find_extremes,
        .uses = {slv_reads_new(c.u, 0), slv_reduces(c.least), slv_reduces(c.most)});

    repeat.until = c.most;
    repeat.counter = c.counter;
    repeat.initial = numbered(rt, SLV_REDUCE_MAX, 0);
    ADD(step, .kernel = &set_to_scalar,
        .uses = {slv_computes(c.u), slv_reads_scalar(slv_time(rt))});
    ADD(step, .kernel = &find_extremes,
        .uses = {slv_reads_new(c.u, 0), slv_reduces(numbered(rt, SLV_REDUCE_MIN, 0)),
                 slv_reduces(repeat.initial)});
    slv_graph_repeat(step, c.inner, &repeat);
    ADD(step, .kernel = &add_scalar, .uses = {slv_modifies(c.tally), slv_reads_scalar(c.counter)});
    give_numbers(c.tally);
    return c;
}

static void assert_history(const countdown *c, int count, double first)
{
    double values[SLV_MAX_HISTORY];
    assert_int_equal(slv_graph_history(c->inner, values, SLV_MAX_HISTORY), count);
    for (int n = 0; n < count; n++)
        assert_exactly(values[n], first - n);
}

static void check_countdowns(const char *flags)
{
    slv_runtime *rt = start(flags);
    slv_graph *step = slv_graph_create(rt, "step");
    const countdown whole = add_countdown(step, rt, (slv_repeat_desc){.history = 20});
    const countdown part = add_countdown(step, rt, (slv_repeat_desc){.history = 3, .below = 4});
    RUN(step, .max_steps = 1, .dt.value = 1);
    assert_history(&whole, 1, 0);
    assert_exactly(slv_scalar_get(whole.counter), 0);
    assert_int_equal(slv_graph_passes(whole.inner), 0);

    RUN(step, .max_steps = 10, .dt.value = 1);
    assert_history(&whole, 11, 10);
    assert_history(&part, 3, 10);
    assert_exactly(slv_scalar_get(whole.counter), 10);
    assert_exactly(slv_scalar_get(part.counter), 6);
    assert_exactly(first_value(part.u), 4);
    assert_int_equal(slv_graph_passes(whole.inner), 55);
    assert_int_equal(slv_graph_passes(part.inner), 21);
    assert_exactly(first_value(whole.tally), 10 * 11 * 12 / 6.0);
    assert_exactly(first_value(part.tally), 6 * 7 * 8 / 6.0);
    finish(rt);
}

static void loops_count_and_remember_their_passes(void)
{
    check_countdowns("--threads 2");
    check_countdowns("--protect full --reproducible --graph /dev/null");
    check_countdowns("--stall-report 100");
}

static void the_host_does_not_wait_for_inner_loops(void)
{
    slv_runtime *rt = start("");
    slv_graph *step = slv_graph_create(rt, "step");
    const countdown c = add_countdown(step, rt, (slv_repeat_desc){0});
    RUN(step, .max_steps = 20, .dt.value = 1);
    spy.counts = (spy_counts){0};
    slv_run_once(step);
    assert_exactly(slv_scalar_get(c.counter), 20);
    assert_int_equal(spy.counts.waits, 1);
    assert_int_equal(spy.counts.replays, 1);
    assert_int_equal(spy.counts.sweeps, 0);
    finish(rt);
}

typedef struct outcome {
    uint64_t heat, tally;
    int64_t passes, waits;
    double total;
} outcome;

/* The loops need one more pass every 37 steps. A sum has terms from both sides of them. */
static outcome count_down_beside_heat(const char *flags, int steps)
{
    const heat h = make_heat(start(flags), &(slv_grid_desc){{4, 4, 4}, .patch = {4, 2, 2}}, 1);
    slv_scalar *total = SCALAR(h.rt, "total", SLV_REDUCE_SUM);
    ADD(h.step, .kernel = &add_up, .uses = {slv_reads_new(h.u, 0), slv_reduces(total)});
    const countdown first = add_countdown(h.step, h.rt, (slv_repeat_desc){0});
    const countdown second = add_countdown(h.step, h.rt, (slv_repeat_desc){.below = 0.5});
    ADD(h.step, .kernel = &add_up, .uses = {slv_reads_new(second.tally, 0), slv_reduces(total)});
    RUN(h.step, .max_steps = steps, .dt.value = 1.0 / 37);
    const int64_t waits = spy.counts.waits;
    const outcome found = {measure(h.u).checksum,
                           measure(first.tally).checksum + measure(second.tally).checksum,
                           slv_graph_passes(first.inner) + slv_graph_passes(second.inner), waits,
                           slv_scalar_get(total)};
    finish(h.rt);
    return found;
}

static void a_loop_that_outgrows_its_guess_is_resumed(void)
{
    const int steps = here.real_gpu && here.ranks > 1 ? 21 : 80; /* ranks take turns on a card */
    const outcome expected = count_down_beside_heat("--fuse off --gpu-messages staged", steps);
    const outcome found = count_down_beside_heat("--fuse off", steps);
    assert_true(found.heat == expected.heat && found.tally == expected.tally);
    assert_int_equal(found.passes, expected.passes);
    assert_exactly(found.total, expected.total);
}

static void steps_with_steady_loops_share_a_wait(void)
{
    slv_runtime *rt = start("--fuse off");
    slv_graph *step = slv_graph_create(rt, "step");
    const countdown c = add_countdown(step, rt, (slv_repeat_desc){0});
    slv_scalar_set(slv_time(rt), 1.5);
    RUN(step, .max_steps = 64, .dt.value = 1e-3);
    spy.counts.waits = 0;
    RUN(step, .max_steps = 40, .dt.value = 1e-3);
    assert_in_range(spy.counts.waits, 1, 20);
    assert_int_equal(slv_graph_passes(c.inner), 2 * 104);
    finish(rt);
}

static void a_loop_that_runs_out_fails_its_step(void)
{
    slv_runtime *rt = start("");
    slv_graph *step = slv_graph_create(rt, "step");
    const countdown c = add_countdown(step, rt, (slv_repeat_desc){.history = 9, .max_passes = 5});
    assert_int_equal(RUN(step, .max_steps = 100, .dt.value = 1).steps, 6);
    assert_failure(rt, SLV_NOT_CONVERGED, "\"count down\" did not converge: after 5 passes",
                   "is 1, not at most 0");
    assert_history(&c, 6, 6);
    assert_exactly(first_value(c.u), 1);
    finish(rt);
}

static void a_nan_is_never_convergence(void)
{
    for (int before = 0; before < 2; before++) {
        slv_runtime *rt = start("");
        slv_graph *step = slv_graph_create(rt, "step");
        const countdown c = add_countdown(step, rt, (slv_repeat_desc){0});
        const double trigger = 2;
        if (before)
            slv_scalar_set(slv_time(rt), NAN);
        else
            ADD(c.inner, .kernel = &nan_at_value,
                .uses = {slv_reads_new(c.u, 0), slv_constant(&trigger, sizeof trigger),
                         slv_reduces(c.most)});
        assert_int_equal(RUN(step, .max_steps = 100, .dt.value = !before).steps, before ? 0 : 3);
        assert_failure(rt, SLV_NOT_FINITE, "is NaN after pass", "\"count down\"");
        finish(rt);
    }
}

static void a_reduction_can_refuse_a_step(void)
{
    slv_runtime *rt = start("");
    slv_var *u = VARIABLE(GRID(rt, {CELLS}, .patch = {2}), "u");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &add_scalar, .uses = {slv_modifies(u), slv_reads_scalar(slv_time(rt))});
    ADD(step, .kernel = &find_extremes,
        .uses = {
            slv_reads_new(u, 0), slv_reduces(SCALAR(rt, "least", SLV_REDUCE_MIN)),
            slv_reduces(SCALAR(rt, "most", SLV_REDUCE_MAX, .failure = "u is 100%s too large"))});
    give_numbers(u);
    slv_scalar_set(slv_time(rt), -20);
    assert_int_equal(RUN(step, .max_steps = 1000, .dt.value = 1).steps, 41);
    assert_failure(rt, SLV_BAD_INPUT, "u is 100%s too large (\"most\" is 7)");
    finish(rt);
}

static void bad_loops_are_refused(void)
{
    slv_runtime *rt = start("");
    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph *inner = slv_graph_create(rt, "inner");
    slv_scalar *sum = SCALAR(rt, "sum", SLV_REDUCE_SUM);
    REPEAT(step, inner, .max_passes = 2, .initial = sum);
    assert_failure(rt, SLV_BAD_INPUT, "needs until, if it has initial");
    REPEAT(step, inner, .until = sum, .history = SLV_MAX_HISTORY + 1);
    assert_failure(rt, SLV_BAD_INPUT, "a history of 0 to 1000");
    REPEAT(step, inner, .max_passes = 2, .counter = sum);
    assert_failure(rt, SLV_BAD_INPUT, "as its counter");
    SCALAR(rt, "limit", .failure = "too large");
    assert_failure(rt, SLV_BAD_INPUT, "only a reduction");
    assert_int_equal(slv_graph_history(inner, &(double){0}, 1), 0);
    assert_int_equal(slv_graph_history(inner, NULL, 1), 0);
    assert_failure(rt, SLV_BAD_INPUT, "slv_graph_history", "place for the values");
    finish(rt);
}

SUITE(loops) = {
    TEST(loops_count_and_remember_their_passes, 1, BOTH),
    TEST(loops_count_and_remember_their_passes, 3, BOTH),
    TEST(the_host_does_not_wait_for_inner_loops, 1, GPU),
    TEST(loops_count_and_remember_their_passes, 1, NCCL),
    TEST(a_loop_that_outgrows_its_guess_is_resumed, 1, NCCL),
    TEST(a_loop_that_outgrows_its_guess_is_resumed, 3, NCCL),
    TEST(steps_with_steady_loops_share_a_wait, 1, NCCL),
    TEST(a_loop_that_runs_out_fails_its_step, 1, BOTH),
    TEST(a_loop_that_runs_out_fails_its_step, 2, CPU | NCCL),
    TEST(a_nan_is_never_convergence, 1, BOTH | NCCL),
    TEST(a_reduction_can_refuse_a_step, 1, BOTH),
    TEST(a_reduction_can_refuse_a_step, 2, CPU),
    TEST(bad_loops_are_refused, 1, CPU),
    {0},
};
