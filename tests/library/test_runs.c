/* Time steps, limits, callbacks and inner loops. */
#include "support/harness.h"
#include "support/models.h"

enum {
    MOST_STEPS = 16
};

/* `u` halves in each step, and `elapsed` adds up the steps as tasks see them. */
typedef struct decay {
    slv_runtime *rt;
    slv_grid *grid;
    slv_var *u;
    slv_var *elapsed;
    slv_scalar *largest;
    slv_scalar *first;
    slv_graph *init;
    slv_graph *step;
    double lengths[MOST_STEPS];
    int calls;
} decay;

static decay make_decay(void)
{
    slv_runtime *rt = start("--threads 2");
    decay d = {.rt = rt, .grid = GRID(rt, {8}, .patches = {4})};
    d.u = VARIABLE(d.grid, "u");
    d.elapsed = VARIABLE(d.grid, "elapsed");
    d.largest = SCALAR(rt, "largest", SLV_REDUCE_MAX, 1);
    d.first = SCALAR(rt, "first", .value = 1);
    d.init = slv_graph_create(rt, "init");
    ADD(d.init, .kernel = &set_to_scalar, .uses = {slv_computes(d.u), slv_reads_scalar(d.first)});
    ADD(d.init, .kernel = &set_to_scalar,
        .uses = {slv_computes(d.elapsed), slv_reads_scalar(slv_time(rt))});
    d.step = slv_graph_create(rt, "step");
    ADD(d.step, .kernel = &halve,
        .uses = {slv_reads_old(d.u, 0), slv_computes(d.u), slv_reduces(d.largest)});
    ADD(d.step, .kernel = &add_scalar,
        .uses = {slv_modifies(d.elapsed), slv_reads_scalar(slv_dt(rt))});
    slv_run_once(d.init);
    return d;
}

static slv_status note_length(const slv_run_result *so_far, void *user)
{
    decay *d = user;
    assert_true(d->calls < MOST_STEPS);
    assert_exactly(first_value(d->elapsed), so_far->time);
    d->lengths[d->calls++] = slv_scalar_get(slv_dt(d->rt));
    return SLV_OK;
}

/* Once watched step by step, and once left to the device. `expected` ends in 0. */
static void check_steps(slv_run_desc desc, bool from_largest, const double *expected)
{
    for (int watched = 0; watched < 2; watched++) {
        decay d = make_decay();
        desc.dt.from = from_largest ? d.largest : NULL;
        desc.callback = watched ? note_length : NULL;
        desc.user = &d;
        const slv_run_result result = run_graph(d.step, &desc);
        double time = 0;
        int steps = 0;
        for (; expected[steps] != 0; steps++) {
            assert_exactly(d.lengths[steps], watched ? expected[steps] : 0);
            time += expected[steps];
        }
        assert_int_equal(result.steps, steps);
        assert_int_equal(result.stop_reason,
                         desc.max_steps ? SLV_STOP_MAX_STEPS : SLV_STOP_END_TIME);
        assert_exactly(result.time, time);
        assert_exactly(first_value(d.elapsed), time);
        assert_exactly(first_value(d.u), ldexp(1, -steps));
        finish(d.rt);
    }
}

#define STEPS(...) ((const double[]){__VA_ARGS__, 0})

static void the_time_step_follows_its_rule(void)
{
    check_steps((slv_run_desc){.end_time = 1, .dt.value = 0.375}, false,
                STEPS(0.375, 0.375, 0.375));
    check_steps((slv_run_desc){.end_time = 1, .dt = {.value = 0.375, .land_on_end = true}}, false,
                STEPS(0.375, 0.375, 0.25));
    check_steps((slv_run_desc){.max_steps = 5, .dt = {.factor = 8, .min = 1.5, .max = 6}}, true,
                STEPS(6, 4, 2, 1.5, 1.5));
    check_steps(
        (slv_run_desc){.max_steps = 6,
                       .dt = {.value = 6, .max_growth = 1, .early_max = 1, .early_until = 1}},
        false, STEPS(1, 1, 2, 4, 6, 6));
    check_steps((slv_run_desc){.max_steps = 3,
                               .dt = {.value = 6, .max_growth = SLV_NO_GROWTH, .early_max = 1}},
                false, STEPS(1, 1, 1));
}

static void a_run_lands_exactly_on_its_end(void)
{
    const decay d = make_decay();
    for (int tenths = 1; tenths < 30; tenths += 3) {
        const double end = tenths * 0.1;
        const slv_run_result result =
            RUN(d.step, .end_time = end, .dt = {.value = 0.07, .land_on_end = true});
        assert_exactly(result.time, end);
    }
    assert_int_equal(RUN(d.step, .end_time = 1, .dt.value = 0.07).steps, 0);
    finish(d.rt);
}

static void rounding_adds_no_step(void)
{
    static const double steps[] = {0.1, 0.05, 0.01, 0.003, 0.001};
    static const int counts[] = {10, 7, 100, 1000, 5000};
    const decay d = make_decay();
    for (int n = 0; n < 2 * SLV_LENGTH(steps); n++) {
        const double dt = steps[n / 2];
        const int count = counts[n / 2];
        slv_scalar_set(slv_time(d.rt), 0);
        const slv_run_result result =
            RUN(d.step, .end_time = count * dt, .dt = {dt, .land_on_end = n % 2});
        assert_int_equal(result.steps, count);
        assert_true(result.time >= count * dt);
        assert_true(slv_scalar_get(slv_dt(d.rt)) > 0.999999 * dt);
    }
    slv_scalar_set(slv_time(d.rt), 0);
    assert_int_equal(RUN(d.step, .end_time = 1, .dt = {0.1, .strict_end = true}).steps, 11);
    slv_scalar_set(slv_time(d.rt), -1);
    RUN(d.step, .max_steps = 20, .dt = {0.1, .land_on_end = true});
    assert_failure(d.rt, SLV_BAD_INPUT, "an end_time of 0 is no limit");
    finish(d.rt);
}

static void two_steps_share_what_would_be_a_sliver(void)
{
    const double sliver = 0x1p-20;
    slv_run_desc desc = {.end_time = 1 + sliver, .dt = {0.5, .land_on_end = true}};
    check_steps(desc, false, STEPS(0.5, 0.25 + sliver / 2, 0.25 + sliver / 2));
    desc.dt.strict_end = true;
    check_steps(desc, false, STEPS(0.5, 0.5, sliver));
}

static void a_step_that_landed_does_not_hold_back_the_next(void)
{
    const decay d = make_decay();
    const slv_dt_rule rule = {1, .max_growth = 0.25, .land_on_end = true};
    assert_int_equal(RUN(d.step, .end_time = 2.125, .dt = rule).steps, 3);
    assert_exactly(slv_scalar_get(slv_dt(d.rt)), 0.125);
    assert_int_equal(RUN(d.step, .end_time = 4.25, .dt = rule).steps, 3);
    slv_scalar_set(slv_dt(d.rt), 0.25);
    assert_exactly(RUN(d.step, .max_steps = 1, .dt = rule).time, 4.25 + 1.25 * 0.25);
    finish(d.rt);
}

static void an_unusable_time_step_is_a_failure(void)
{
    const decay d = make_decay();
    RUN(d.step, .end_time = 3, .dt.from = SCALAR(d.rt, "unset", SLV_REDUCE_MIN, 0));
    assert_failure(d.rt, SLV_NOT_FINITE, "the time step is 0", "init must reduce");
    assert_true(RUN(d.step, .end_time = 3, .dt.from = d.largest).steps < 60);
    assert_failure(d.rt, SLV_NOT_FINITE, "the time step is", "\"step\"");
    static const double unusable[] = {0, -1, NAN, INFINITY};
    for (int n = 0; n < SLV_LENGTH(unusable); n++) {
        slv_scalar_set(d.first, unusable[n]);
        assert_int_equal(RUN(d.step, .end_time = 3, .dt.from = d.first).steps, 0);
        assert_failure(d.rt, SLV_NOT_FINITE, "the time step is");
    }
    finish(d.rt);
}

/* The GPU has more passes queued by then, which must do nothing. */
static void a_run_stops_at_the_step_that_converges(void)
{
    const decay d = make_decay();
    for (int steps = 1; steps < 60; steps += 1 + steps / 2) {
        const slv_run_result result = RUN(d.step, .init = d.init, .until = d.largest,
                                          .below = ldexp(1, -steps), .max_steps = 100);
        assert_int_equal(result.steps, steps);
        assert_string_equal(slv_stop_reason_name(result.stop_reason), "converged");
        assert_exactly(slv_scalar_get(d.largest), ldexp(1, -steps));
        assert_exactly(measure(d.u).max, ldexp(1, -steps));
        assert_exactly(result.time, 0);
    }
    finish(d.rt);
}

static void every_rank_stops_together_at_the_wall_time(void)
{
    const decay d = make_decay();
    const slv_run_result result = RUN(d.step, .max_seconds = 0.01, .dt.value = 1);
    assert_int_equal(result.stop_reason, SLV_STOP_WALL_TIME);
    assert_exactly(measure(d.elapsed).min, (double)result.steps);
    assert_exactly(measure(d.elapsed).max, (double)result.steps);
    finish(d.rt);
}

static slv_status start_again(const slv_run_result *so_far, void *user)
{
    decay *d = user;
    assert_int_equal(so_far->steps, 3 * ++d->calls);
    assert_exactly(first_value(d->u), slv_scalar_get(d->first) / 8);
    slv_scalar_set(d->first, (double)so_far->steps);
    return slv_run_once(d->init);
}

static void a_callback_may_run_another_graph(void)
{
    decay d = make_decay();
    RUN(d.step, .max_steps = 10, .callback = start_again, .callback_every = 3, .user = &d);
    assert_int_equal(d.calls, 3);
    assert_int_equal(slv_graph_passes(d.step), 10);
    assert_exactly(first_value(d.u), 4.5);
    finish(d.rt);
}

static slv_status add_a_task(const slv_run_result *so_far, void *user)
{
    const decay *d = user;
    if (so_far->steps != 2)
        return SLV_OK;
    WALL(d->u, SLV_EVERY_WALL, SLV_NEUMANN);
    ADD(d->step, .function = do_nothing, .uses = {slv_reads_new(d->u, 3)});
    return ADD(d->step, .kernel = &add_scalar,
               .uses = {slv_modifies(d->u), slv_reads_scalar(d->first)});
}

static void a_callback_may_change_the_graph(void)
{
    decay d = make_decay();
    RUN(d.step, .max_steps = 4, .callback = add_a_task, .user = &d);
    assert_exactly(first_value(d.u), (0.25 / 2 + 1) / 2 + 1);
    finish(d.rt);
}

static slv_status run_the_same_graph(const slv_run_result *so_far, void *graph)
{
    (void)so_far;
    return slv_run_once(graph);
}

static void a_graph_cannot_run_inside_itself(void)
{
    const decay d = make_decay();
    RUN(d.step, .max_steps = 2, .callback = run_the_same_graph, .user = d.step);
    assert_failure(d.rt, SLV_BAD_INPUT, "\"step\"", "running already");
    RUN(d.step, .max_steps = 2, .init = d.step);
    assert_failure(d.rt, SLV_BAD_INPUT, "\"step\"", "running already");
    finish(d.rt);
}

static void an_inner_loop_converges_in_each_step(void)
{
    const decay d = make_decay();
    slv_graph *outer = slv_graph_create(d.rt, "outer");
    REPEAT(outer, d.step, .until = d.largest, .below = 1.0 / 32);
    ADD(outer, .kernel = &set_to_scalar, .uses = {slv_computes(d.u), slv_reads_scalar(d.first)});
    RUN(outer, .max_steps = 3, .dt.value = 1);
    slv_scalar_set(d.first, 0.125);
    RUN(outer, .max_steps = 3, .dt.value = 1);
    assert_int_equal(slv_graph_passes(d.step), 3 * 5 + 3 * 2);
    assert_exactly(first_value(d.elapsed), 3 * 5 + 3 * 2);
    assert_exactly(first_value(d.u), 1.0 / 32);
    finish(d.rt);
}

static void a_changed_wall_takes_effect(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, {1, 1, 1}, .periodic = {false, true, true});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *mean = VARIABLE(grid, "mean");
    slv_graph *graph = slv_graph_create(rt, "look");
    ADD(graph, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_old(u, 1)), slv_computes(mean)});
    give_numbers(u);
    for (int value = 1; value < 3; value++) {
        WALL(u, SLV_EVERY_WALL, SLV_DIRICHLET, .value = 27 * value);
        slv_run_once(graph);
        assert_exactly(first_value(mean), 18 * 2 * value);
    }
    finish(rt);
}

static void a_reduction_without_terms_is_its_identity(void)
{
    const decay d = make_decay();
    slv_scalar *least = SCALAR(d.rt, "least", .reduction = SLV_REDUCE_MIN);
    slv_graph *graph = slv_graph_create(d.rt, "nowhere");
    ADD(graph, .kernel = &find_extremes, .region = slv_interior(4),
        .uses = {slv_reads_old(d.u, 0), slv_reduces(least), slv_reduces(d.largest)});
    slv_run_once(graph);
    assert_exactly(slv_scalar_get(least), INFINITY);
    assert_exactly(slv_scalar_get(d.largest), -INFINITY);
    assert_int_equal(RUN(slv_graph_create(d.rt, "empty"), .max_steps = 3).steps, 3);
    finish(d.rt);
}

/* The chunks at a row's ends overlap the others. */
static void an_output_sees_a_modified_variable_once(void)
{
    for (int first = 0; first < 8; first += 3) {
        slv_runtime *rt = start("");
        slv_grid *grid = GRID(rt, .cells = {29, 9, 10});
        slv_var *u = VARIABLE(grid, "u");
        slv_var *before = VARIABLE(grid, "before");
        give_numbers(u);
        give_numbers(before);
        const uint64_t numbers = measure(u).checksum;
        slv_graph *step = slv_graph_create(rt, "step");
        ADD(step, .kernel = &raise_and_keep, .uses = {slv_modifies(u), slv_computes(before)},
            .region = slv_in_box((slv_box){{first, 0, 0}, {29, 9, 10}}));
        slv_run_once(step);
        assert_true(measure(before).checksum == numbers);
        finish(rt);
    }
}

SUITE(runs) = {
    TEST(an_output_sees_a_modified_variable_once, 1, BOTH),
    TEST(the_time_step_follows_its_rule, 1, BOTH),
    TEST(the_time_step_follows_its_rule, 2, BOTH),
    TEST(a_run_lands_exactly_on_its_end, 1, BOTH),
    TEST(rounding_adds_no_step, 1, BOTH),
    TEST(two_steps_share_what_would_be_a_sliver, 1, BOTH),
    TEST(a_step_that_landed_does_not_hold_back_the_next, 1, BOTH),
    TEST(an_unusable_time_step_is_a_failure, 1, BOTH),
    TEST(an_unusable_time_step_is_a_failure, 2, CPU),
    TEST(a_run_stops_at_the_step_that_converges, 1, BOTH | HYBRID),
    TEST(a_run_stops_at_the_step_that_converges, 3, CPU),
    TEST(every_rank_stops_together_at_the_wall_time, 1, BOTH),
    TEST(every_rank_stops_together_at_the_wall_time, 3, BOTH),
    TEST(a_callback_may_run_another_graph, 1, BOTH | HYBRID),
    TEST(a_callback_may_run_another_graph, 2, BOTH),
    TEST(a_callback_may_change_the_graph, 1, BOTH),
    TEST(a_callback_may_change_the_graph, 2, BOTH),
    TEST(a_graph_cannot_run_inside_itself, 2, CPU),
    TEST(an_inner_loop_converges_in_each_step, 1, BOTH),
    TEST(an_inner_loop_converges_in_each_step, 2, BOTH),
    TEST(a_changed_wall_takes_effect, 1, BOTH),
    TEST(a_reduction_without_terms_is_its_identity, 1, BOTH),
    TEST(a_reduction_without_terms_is_its_identity, 2, BOTH),
    {0},
};
