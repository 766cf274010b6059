/* A rejected step leaves no trace. The property test tries this on random graphs too. */
#include "support/harness.h"
#include "support/models.h"

/* `u` is updated in place, and `total` is a running sum of it. */
typedef struct stepper {
    slv_runtime *rt;
    slv_var *u;
    slv_scalar *total;
    slv_graph *step;
} stepper;

typedef enum variant {
    PLAIN,
    WITH_A_CPU_TASK,
    WITH_AN_INNER_LOOP
} variant;

static stepper make_stepper(variant kind, double longest_step)
{
    slv_runtime *rt = start("--threads 2");
    slv_grid *grid = GRID(rt, {8}, .patches = {4});
    const stepper s = {rt, VARIABLE(grid, "u"), SCALAR(rt, "total", .reduction = SLV_REDUCE_SUM),
                       slv_graph_create(rt, "step")};
    slv_graph *grower = kind == WITH_AN_INNER_LOOP ? slv_graph_create(rt, "inner") : s.step;
    ADD(grower, .kernel = &add_scalar, .cpu_only = kind == WITH_A_CPU_TASK,
        .uses = {slv_modifies(s.u), slv_reads_scalar(slv_dt(rt))});
    if (grower != s.step)
        REPEAT(s.step, grower, .max_passes = 3);
    ADD(s.step, .kernel = &add_up, .uses = {slv_reads_new(s.u, 0), slv_reduces(s.total)});
    ADD(s.step, .kernel = &carry_total, .region = slv_at_wall(SLV_X_HIGH, 1),
        .uses = {slv_reads_old(s.u, 0), slv_reads_old_scalar(s.total), slv_reduces(s.total)});
    ADD(s.step, .kernel = &reject_long_steps,
        .uses = {slv_computes(VARIABLE(grid, "scratch", .temporary = true)),
                 slv_reads_scalar(slv_dt(rt)), slv_constant(&longest_step, sizeof longest_step),
                 slv_reduces(slv_rejection(rt))});
    give_numbers(s.u);
    return s;
}

static void only_accepted_steps_count(void)
{
    for (variant kind = PLAIN; kind <= WITH_AN_INNER_LOOP; kind++) {
        const stepper s = make_stepper(kind, 0.3);
        const slv_run_result result = RUN(s.step, .max_steps = 21, .dt.value = 1);
        const double growth = kind == WITH_AN_INNER_LOOP ? 0.75 : 0.25;
        assert_int_equal(result.steps, 21);
        assert_exactly(result.time, 21 * 0.25);
        assert_int_equal(slv_graph_passes(s.step), 21);
        assert_int_equal(slv_graph_rejections(s.step), 21 * 2);
        assert_exactly(first_value(s.u), 21 * growth);
        assert_exactly(slv_scalar_get(s.total), 21 * 28 + 8 * growth * 21 * 22 / 2);
        finish(s.rt);
    }
}

/* The GPU has a run of passes queued when one of them is rejected. */
static void a_step_grows_back_until_it_is_rejected_again(void)
{
    const stepper s = make_stepper(PLAIN, 1);
    double time = 0;
    double dt = 0;
    int rejections = 0;
    for (int step = 0; step < 200; step++) {
        dt = step ? 1.0625 * dt : 2;
        for (; dt > 1; rejections++) /* NOLINT(cert-flp30-c): halving is exact */
            dt /= 2;
        time += dt;
    }
    const slv_run_result result = RUN(s.step, .max_steps = 200, .dt = {2, .max_growth = 0.0625});
    assert_exactly(result.time, time);
    assert_exactly(first_value(s.u), time);
    assert_int_equal(slv_graph_rejections(s.step), rejections);
    finish(s.rt);
}

static void a_rejected_last_step_still_lands_on_the_end(void)
{
    const stepper s = make_stepper(PLAIN, 0.3);
    const slv_run_result result = RUN(s.step, .end_time = 0.7, .dt = {1, .land_on_end = true});
    assert_int_equal(result.stop_reason, SLV_STOP_END_TIME);
    assert_exactly(result.time, 0.7);
    assert_true(fabs(first_value(s.u) - 0.7) < 1e-15);
    finish(s.rt);
}

/* The inner loop adds 28 to a running sum in each of its passes. */
static void an_inner_loops_reductions_are_undone(void)
{
    const stepper s = make_stepper(PLAIN, 0.3);
    slv_var *numbers = VARIABLE(slv_var_describe(s.u).grid, "numbers");
    slv_scalar *running = SCALAR(s.rt, "running", .reduction = SLV_REDUCE_SUM);
    slv_graph *inner = slv_graph_create(s.rt, "inner");
    ADD(inner, .kernel = &add_up, .uses = {slv_reads_old(numbers, 0), slv_reduces(running)});
    ADD(inner, .kernel = &carry_total, .region = slv_at_wall(SLV_X_HIGH, 1),
        .uses = {slv_reads_old(numbers, 0), slv_reads_old_scalar(running), slv_reduces(running)});
    REPEAT(s.step, inner, .max_passes = 3);
    give_numbers(numbers);
    RUN(s.step, .max_steps = 5, .dt.value = 1);
    assert_int_equal(slv_graph_rejections(s.step), 5 * 2);
    assert_exactly(slv_scalar_get(running), 5 * 3 * 28);
    finish(s.rt);
}

static void retries_have_limits(void)
{
    const stepper s = make_stepper(PLAIN, 0.3);
    assert_exactly(RUN(s.step, .max_steps = 1, .dt = {1, .min = 0.28125}).time, 0.28125);
    RUN(s.step, .max_steps = 1, .dt = {1, .min = 0.4});
    assert_failure(s.rt, SLV_TASK_FAILED, "step 2 of graph \"step\" was rejected 3 times", "0.4");
    assert_int_equal(RUN(s.step, .max_steps = 1, .dt.value = ldexp(0.25, SLV_MAX_RETRIES)).steps,
                     1);
    RUN(s.step, .max_steps = 1, .dt.value = ldexp(0.5, SLV_MAX_RETRIES));
    assert_failure(s.rt, SLV_TASK_FAILED, "\"step\" was rejected 31 times");
    finish(s.rt);

    const stepper never = make_stepper(PLAIN, NAN);
    assert_int_equal(slv_run_once(never.step), SLV_TASK_FAILED);
    assert_failure(never.rt, SLV_TASK_FAILED, "cannot shrink");
    slv_graph *outer = slv_graph_create(never.rt, "outer");
    REPEAT(outer, never.step, .max_passes = 1);
    slv_run_once(outer);
    assert_failure(never.rt, SLV_BAD_INPUT, "\"step\"", "cannot reject");
    finish(never.rt);
}

SUITE(rejection) = {
    TEST(only_accepted_steps_count, 1, BOTH | HYBRID),
    TEST(only_accepted_steps_count, 3, BOTH),
    TEST(a_step_grows_back_until_it_is_rejected_again, 1, BOTH | HYBRID),
    TEST(a_step_grows_back_until_it_is_rejected_again, 2, CPU),
    TEST(a_rejected_last_step_still_lands_on_the_end, 1, BOTH),
    TEST(an_inner_loops_reductions_are_undone, 1, BOTH),
    TEST(an_inner_loops_reductions_are_undone, 2, CPU),
    TEST(retries_have_limits, 1, BOTH),
    TEST(retries_have_limits, 2, CPU),
    {0},
};
