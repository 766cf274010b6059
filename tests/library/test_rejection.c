/* A rejected step leaves no trace. The property test tries this on random graphs too. */
#include "combination_kernels.h"
#include "refinement/deposit_kernels.h"
#include "support/allocations.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/walk.h"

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

static walk make_spoilt_walk(int levels, walk_rule rule, double longest_step)
{
    static const slv_refined_region middle = {1, {0, 0}, {1, 1}};
    const walk w = make_walk(start("--threads 2"),
                             (slv_grid_desc){{12, 12}, .patch = {3, 3}, .periodic = {true, true}},
                             rule, 3000, false);
    ADAPT(w.grid, .levels = levels, .patch = 4, .regions = &middle, .region_count = 1);
    ADD(w.step, .kernel = &spoil_long_steps,
        .uses = {slv_reads_scalar(slv_dt(w.rt)), slv_constant(&longest_step, sizeof longest_step),
                 slv_modifies(w.position), slv_reduces(slv_rejection(w.rt))});
    return w;
}

/* The steps that are rejected lose particles, and on two levels end after their first substep. */
static void moves_births_and_deaths_are_undone(void)
{
    for (int levels = 1; levels <= 2; levels++) {
        const walk w =
            make_spoilt_walk(levels, (walk_rule){.reach = 40, .death_odds = 6}, 0.3 / levels);
        slv_particles *young = slv_particles_create(w.grid, &(slv_particles_desc){.name = "young"});
        ADD(w.step, .kernel = &note_cell,
            .births = slv_reads_new(slv_particles_alive(w.walkers), 0),
            .uses = {slv_reads_new(slv_particles_number(young), 0),
                     slv_computes(slv_particles_add_var(young, &(slv_var_desc){.name = "seen"}))});
        RUN(w.step, .init = w.birth, .max_steps = 2, .dt.value = 1);
        assert_int_equal(slv_graph_rejections(w.step), 2 * 2);
        assert_walk_is_right(&w, 2 * levels);
        int64_t born = 0;
        for (int number = 0; number < 3000; number++)
            for (int age = 1; age <= 2 * levels; age++)
                born += !walker_after(&w, number, age).died;
        assert_int_equal(slv_particles_describe(young).born, born);
        assert_int_equal(slv_particles_describe(young).count, born);
        finish(w.rt);
    }
}

static void values_of_particles_are_undone_without_allocating(void)
{
    static const double longest_step = 0.3;
    const walk w = make_walk(start(""), (slv_grid_desc){.cells = {4}}, (walk_rule){0}, 100, false);
    slv_var *older = slv_particles_add_var(w.walkers, &(slv_var_desc){.name = "older"});
    slv_graph *step = slv_graph_create(w.rt, "step");
    ADD(step, .kernel = &note_cell, .uses = {slv_reads_old(w.seen, 0), slv_computes(older)});
    ADD(step, .kernel = &note_cell, .uses = {slv_reads_new(older, 0), slv_computes(w.seen)});
    ADD(step, .kernel = &reject_long_steps,
        .uses = {slv_computes(VARIABLE(w.grid, "scratch", .temporary = true)),
                 slv_reads_scalar(slv_dt(w.rt)), slv_constant(&longest_step, sizeof longest_step),
                 slv_reduces(slv_rejection(w.rt))});
    RUN(step, .init = w.birth, .max_steps = 3, .dt.value = 1);
    int64_t allocations = count_allocations();
    RUN(step, .max_steps = 1, .dt.value = 1);
    const int64_t of_a_run = count_allocations() - allocations;
    allocations = count_allocations();
    RUN(step, .max_steps = 4, .dt.value = 1);
    assert_int_equal(count_allocations() - allocations, of_a_run);
    assert_exactly(measure(w.seen).sum, 100 * 8 * 0.5);
    finish(w.rt);
}

static void a_particle_that_an_accepted_step_loses_fails_the_run(void)
{
    const walk w = make_spoilt_walk(1, (walk_rule){.spoils = true, .spoilt = NAN}, 0.3);
    slv_run(w.step, &(slv_run_desc){.init = w.birth, .max_steps = 2, .dt.value = 1}, NULL);
    assert_failure(w.rt, SLV_NOT_FINITE, "after task \"walk_wander\", number 7 of");
    assert_int_equal(slv_graph_rejections(w.step), 2);
    finish(w.rt);
}

/* After a substep that is too long, `age` is more than the scatter can add exactly. */
static void no_substep_scatters_after_a_rejection(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {16, 16}, .patch = {4, 4}, .periodic = {true, true});
    slv_var *age = VARIABLE(grid, "age");
    slv_var *sum = VARIABLE(grid, "sum");
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *step = slv_graph_create(rt, "step");
    const slv_use rejects[] = {slv_reads_scalar(slv_dt(rt)),
                               slv_constant(&(double){0.02}, sizeof(double))};
    ADD(init, .kernel = &reject_long_steps,
        .uses = {slv_computes(age), rejects[0], rejects[1],
                 slv_reduces(SCALAR(rt, "unheeded", SLV_REDUCE_MAX))});
    ADD(step, .kernel = &give_to_next_cell,
        .uses = {slv_reads_old(age, 0),
                 slv_with_resolution(slv_from_zero(slv_scatters(sum, 1)), 0x1p-55)});
    ADD(step, .kernel = &add_scalar, .uses = {slv_modifies(age), rejects[0]});
    ADD(step, .kernel = &reject_long_steps,
        .uses = {slv_computes(VARIABLE(grid, "scratch", .temporary = true)), rejects[0], rejects[1],
                 slv_reduces(slv_rejection(rt))});
    ADAPT(grid, 2, .patch = 4, .region_count = 1,
          .regions = &(slv_refined_region){1, {0.3, 0.3}, {0.6, 0.6}});
    begin_capture(stderr);
    RUN(step, init, 1, .dt.value = 1);
    end_capture();
    assert_fine(rt);
    assert_int_equal(slv_graph_rejections(step), 5);
    assert_exactly(measure(age).max, 1.0 / 32);
    finish(rt);
}

SUITE(rejection) = {
    TEST(no_substep_scatters_after_a_rejection, 1, BOTH),
    TEST(moves_births_and_deaths_are_undone, 1, BOTH),
    TEST(moves_births_and_deaths_are_undone, 3, BOTH),
    TEST(values_of_particles_are_undone_without_allocating, 1, BOTH),
    TEST(a_particle_that_an_accepted_step_loses_fails_the_run, 3, BOTH),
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
