/* The GPU goes through many passes alone and folds their reductions at once. The CPU, which takes
 * one at a time, says what must come out. */
#include "support/harness.h"
#include "support/models.h"
#include "support/spy.h"

#include <stdio.h>

enum {
    MOST_TOTALS = SLV_MAX_FOLDS + 3
};

/* `u` counts the steps. */
typedef struct counter {
    slv_runtime *rt;
    slv_var *u;
    slv_scalar *totals[MOST_TOTALS];
    int total_count;
    slv_graph *step;
} counter;

static counter make_counter(slv_runtime *rt, int total_count)
{
    counter c = {rt, VARIABLE(GRID(rt, .cells = {3}), "u"), .total_count = total_count,
                 .step = slv_graph_create(rt, "step")};
    ADD(c.step, .kernel = &add_one, .uses = {slv_reads_old(c.u, 0), slv_computes(c.u)});
    for (int n = 0; n < total_count; n++) {
        char name[24];
        snprintf(name, sizeof name, "total %d", n);
        c.totals[n] = SCALAR(rt, name, .reduction = SLV_REDUCE_SUM);
        ADD(c.step, .kernel = &add_up, .region = slv_at_wall(SLV_X_LOW, 1 + n % 3),
            .uses = {(n % 2 ? slv_reads_old : slv_reads_new)(c.u, 0), slv_reduces(c.totals[n])});
    }
    give_numbers(c.u);
    return c;
}

typedef struct pair {
    counter gpu;
    counter cpu;
} pair;

static pair make_pair(int total_count)
{
    const slv_runtime_desc on_cpu = {.threads = 1, .device = SLV_DEVICE_CPU, .comm = &here.comm};
    return (pair){make_counter(start("--fuse off"), total_count),
                  make_counter(slv_start(&on_cpu), total_count)};
}

static void run_both(const pair *both, slv_run_desc desc)
{
    const slv_run_result actual = run_graph(both->gpu.step, &desc);
    const slv_run_result expected = run_graph(both->cpu.step, &desc);
    assert_int_equal(actual.steps, expected.steps);
    assert_int_equal(actual.stop_reason, expected.stop_reason);
    assert_exactly(actual.time, expected.time);
    assert_exactly(slv_scalar_get(slv_dt(both->gpu.rt)), slv_scalar_get(slv_dt(both->cpu.rt)));
    assert_exactly(first_value(both->gpu.u), first_value(both->cpu.u));
    for (int n = 0; n < both->gpu.total_count; n++)
        assert_exactly(slv_scalar_get(both->gpu.totals[n]), slv_scalar_get(both->cpu.totals[n]));
}

static void finish_both(const pair *both)
{
    assert_true(spy.counts.folds_of_many_passes > 0);
    finish(both->gpu.rt);
    finish(both->cpu.rt);
}

static void any_number_of_steps_gives_the_same(void)
{
    const pair both = make_pair(1);
    for (int steps = 1; steps <= 300; steps++)
        run_both(&both, (slv_run_desc){.max_steps = steps, .dt.value = steps % 3 ? 0.1 : 0});
    finish_both(&both);
}

static void run_to_many_ends(pair both)
{
    for (int n = 1; n <= 40; n++) {
        const double end = slv_scalar_get(slv_time(both.cpu.rt)) + 0.37 * n;
        const slv_dt_rule rule = {.value = 0.1,
                                  .max_growth = n % 3 ? 0 : 0.1,
                                  .early_max = n % 5 ? 0 : 0.03,
                                  .early_until = end - 0.2 * n,
                                  .land_on_end = n % 2 == 0};
        run_both(&both, (slv_run_desc){.end_time = end, .max_steps = n % 7 ? 0 : 50, .dt = rule});
    }
    finish_both(&both);
}

static void any_end_time_gives_the_same(void)
{
    run_to_many_ends(make_pair(2));
}

/* A second rank has no cells, and so does not read it. */
static void a_task_gets_each_time_step(void)
{
    const pair both = make_pair(1);
    for (int n = 0; n < 2; n++) {
        const counter *c = n ? &both.gpu : &both.cpu;
        ADD(c->step, .kernel = &add_scalar,
            .uses = {slv_modifies(c->u), slv_reads_scalar(slv_dt(c->rt))});
    }
    run_to_many_ends(both);
}

static void more_reductions_than_one_fold_takes_give_the_same(void)
{
    const pair both = make_pair(MOST_TOTALS);
    for (int steps = 1; steps <= 40; steps += 3)
        run_both(&both, (slv_run_desc){.max_steps = steps, .dt.value = 0.1});
    finish_both(&both);
}

static void a_nan_in_one_pass_of_many_is_not_lost(void)
{
    for (int pass = 1; pass < 200; pass += 33) {
        const counter c = make_counter(start(""), 1);
        const double trigger = 2 + pass;
        ADD(c.step, .kernel = &nan_at_value, .region = slv_at_wall(SLV_X_HIGH, 1),
            .uses = {slv_reads_new(c.u, 0), slv_constant(&trigger, sizeof trigger),
                     slv_reduces(SCALAR(c.rt, "fleeting", .reduction = SLV_REDUCE_MAX))});
        assert_int_equal(RUN(c.step, .max_steps = 1000).stop_reason, SLV_STOP_FAILED);
        assert_true(slv_graph_passes(c.step) >= pass);
        assert_failure(c.rt, SLV_NOT_FINITE, "\"fleeting\" is NaN");
        finish(c.rt);
    }
}

SUITE(batches) = {
    TEST(any_number_of_steps_gives_the_same, 1, GPU),
    TEST(any_end_time_gives_the_same, 1, GPU),
    TEST(a_task_gets_each_time_step, 1, GPU),
    TEST(a_task_gets_each_time_step, 2, NCCL),
    TEST(more_reductions_than_one_fold_takes_give_the_same, 1, GPU),
    TEST(a_nan_in_one_pass_of_many_is_not_lost, 1, BOTH),
    {0},
};
