/* A reproducible sum has the same bits however its terms are grouped, and is accurate. */
#include "datawarehouse/variable.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/random.h"

#include <float.h>

enum {
    TERM_COUNT = 30 * 20 * 18
};

static double terms[TERM_COUNT];

static double binned_sum(const double *values, int count, int batch)
{
    slv_binned total = {0};
    for (int done = 0; done < count; done += batch) {
        slv_binned part = {0};
        slv_binned_add(&part, values + done, slv_min(batch, count - done));
        slv_binned_merge(&total, part);
    }
    return slv_binned_value(total);
}

#define SUM_OF(...) binned_sum((double[]){__VA_ARGS__}, SLV_LENGTH(((double[]){__VA_ARGS__})), 2)

static void draw_terms(dice *d, int least_exponent, int most_exponent)
{
    for (int n = 0; n < TERM_COUNT; n++)
        terms[n] = ldexp(roll(d, -(1 << 29), 1 << 29) + 0x1p-23 * roll(d, 0, 1 << 23),
                         roll(d, least_exponent, most_exponent) - 30);
}

static void shuffle(dice *d)
{
    for (int n = TERM_COUNT - 1; n > 0; n--) {
        const int other = roll(d, 0, n);
        const double held = terms[n];
        terms[n] = terms[other];
        terms[other] = held;
    }
}

static void any_order_gives_the_same_bits(void)
{
    dice d = {1};
    for (int least = -1074; least < 1010; least += 23) {
        draw_terms(&d, least, slv_min(least + roll(&d, 0, 200), 1009));
        const double first = binned_sum(terms, TERM_COUNT, TERM_COUNT);
        shuffle(&d);
        assert_exactly(binned_sum(terms, TERM_COUNT, roll(&d, 1, 100)), first);
    }
}

/* All the terms but one cancel, so the exact sum is known. */
static void the_error_is_within_its_bound(void)
{
    dice d = {2};
    for (int most = -900; most < 1000; most += 37) {
        draw_terms(&d, most - 120, most);
        double largest = 0;
        for (int n = 0; n < TERM_COUNT / 2; n++) {
            largest = fmax(largest, fabs(terms[n]));
            terms[TERM_COUNT - 1 - n] = -terms[n];
        }
        const double exact = terms[TERM_COUNT - 1] = terms[1];
        terms[0] = 0;
        shuffle(&d);
        assert_true(fabs(binned_sum(terms, TERM_COUNT, 64) - exact) <= 0x1p-80 * largest);
    }
}

static void extremes_come_through(void)
{
    assert_exactly(SUM_OF(1e16, 1, -1e16), 1);
    assert_exactly(SUM_OF(DBL_TRUE_MIN, DBL_TRUE_MIN, DBL_MIN), DBL_MIN + 2 * DBL_TRUE_MIN);
    assert_exactly(SUM_OF(DBL_MAX, DBL_MAX, -DBL_MAX), DBL_MAX);
    assert_exactly(SUM_OF(DBL_MAX, DBL_MAX), HUGE_VAL);
    assert_exactly(SUM_OF(1, DBL_MAX, -HUGE_VAL, 2), -HUGE_VAL);
    assert_true(isnan(SUM_OF(HUGE_VAL, 1, 2, -HUGE_VAL)));
    assert_true(isnan(SUM_OF(1, 2, (double)NAN)));
}

static slv_status load_terms(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) = terms[(i + 30 * (j + 20 * k)) % TERM_COUNT];
    return SLV_OK;
}

static slv_status pass_rows(const slv_patch *patch)
{
    const slv_box box = patch->box;
    for (int k = box.lo[2]; k < box.hi[2]; k++)
        for (int j = box.lo[1]; j < box.hi[1]; j++)
            slv_patch_reduce(patch, 1, &SLV_ELEMENT(double, patch->views[0], box.lo[0], j, k),
                             box.hi[0] - box.lo[0]);
    return SLV_OK;
}

static slv_var *variable_of_terms(slv_runtime *rt, int patch)
{
    slv_var *u = VARIABLE(GRID(rt, {30, 20, 18}, .patch = {patch, patch, patch}), "u");
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .function = load_terms, .uses = {slv_computes(u)});
    slv_run_once(init);
    return u;
}

static void check_layout(const char *flags, int patch, bool by_function)
{
    slv_runtime *rt = start(flags);
    slv_var *u = variable_of_terms(rt, patch);
    slv_scalar *least = SCALAR(rt, "least", .reduction = SLV_REDUCE_MIN);
    slv_scalar *total = SCALAR(rt, "total", .reduction = SLV_REDUCE_SUM,
                               .reproducible = !slv_runtime_describe(rt).reproducible);
    slv_scalar *most = SCALAR(rt, "most", .reduction = SLV_REDUCE_MAX);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &find_extremes,
        .uses = {slv_reads_old(u, 0), slv_reduces(least), slv_reduces(most)});
    ADD(step, .kernel = by_function ? NULL : &add_up, .function = by_function ? pass_rows : NULL,
        .repeatable = true, .uses = {slv_reads_old(u, 0), slv_reduces(total)});
    const double expected = binned_sum(terms, TERM_COUNT, TERM_COUNT);
    RUN(step, .max_steps = 12);
    if (isnan(expected)) {
        assert_failure(rt, SLV_NOT_FINITE, "\"total\" is NaN");
    } else {
        assert_exactly(slv_scalar_get(total), expected);
        assert_true(slv_scalar_get(least) < 0 && slv_scalar_get(most) > 0);
    }
    if (isfinite(expected))
        assert_exactly(measure(u).sum, expected);
    finish(rt);
}

static void every_layout_gives_the_same_bits(void)
{
    dice d = {3};
    for (int n = 0; n < TERM_COUNT; n++)
        terms[n] = n % 3 == 1 ? 1 : (1 - n % 3) * 1e16;
    assert_exactly(binned_sum(terms, TERM_COUNT, 7), TERM_COUNT / 3.0);
    check_layout("--reproducible", 7, false);
    draw_terms(&d, -90, 30);
    check_layout("--threads 3", 16, false);
    check_layout("--reproducible --threads 2", 5, true);
    check_layout("--reproducible --protect full --inject-faults 30 --fault-task add_up", 30, false);
    check_layout("--protect partial --inject-faults 30", 9, true);
    draw_terms(&d, 900, 1009);
    check_layout("--reproducible", 8, false);
    terms[5000] = HUGE_VAL;
    check_layout("--reproducible", 8, false);
    terms[100] = -HUGE_VAL;
    check_layout("--reproducible", 8, false);
}

/* Enough points for the GPU's largest tile, and for several thread blocks to fold its sums. */
static void a_large_sweep_gives_the_same_bits(void)
{
    dice d = {4};
    draw_terms(&d, -90, 30);
    terms[77] = 0x1p60; /* so that thread blocks differ in level */
    slv_runtime *rt = start("--reproducible");
    slv_var *u = VARIABLE(GRID(rt, .cells = {150, 131, 117}), "u");
    slv_scalar *total = SCALAR(rt, "total", .reduction = SLV_REDUCE_SUM);
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .function = load_terms, .uses = {slv_computes(u)});
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &add_up, .uses = {slv_reads_old(u, 0), slv_reduces(total)});
    RUN(step, .init = init, .max_steps = 11);
    const double expected = measure(u).sum;
    assert_exactly(slv_scalar_get(total), expected);

    slv_scalar_set(total, 0);
    assert_int_equal(RUN(step, .max_steps = 9, .until = total, .below = DBL_MAX).steps, 1);
    assert_exactly(slv_scalar_get(total), expected);

    terms[5000] = HUGE_VAL;
    RUN(step, .init = init, .max_steps = 1);
    assert_exactly(slv_scalar_get(total), HUGE_VAL);
    finish(rt);
}

static slv_status add_up_itself(const slv_patch *patch)
{
    SLV_VALUE(double, patch->views[1]) = 1;
    return SLV_OK;
}

static void a_sum_that_cannot_be_reproducible_says_so(void)
{
    slv_runtime *rt = start("--reproducible");
    slv_var *u = variable_of_terms(rt, 10);
    slv_scalar *total = SCALAR(rt, "total", .reduction = SLV_REDUCE_SUM);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .name = "own", .function = add_up_itself, .gpu_function = do_nothing,
        .uses = {slv_reads_old(u, 0), slv_reduces(total)});
    begin_capture(stderr);
    RUN(step, .max_steps = 2);
    const int warnings = count_in(end_capture(), "depends on the patches");
    if (here.device == CPU) {
        assert_int_equal(warnings, 1);
        assert_exactly(slv_scalar_get(total), 12);
    } else {
        assert_failure(rt, SLV_BAD_INPUT, "\"own\"", "\"total\"", "cannot be reproducible");
    }
    finish(rt);
}

SUITE(reproducible) = {
    TEST(any_order_gives_the_same_bits, 1, CPU),
    TEST(the_error_is_within_its_bound, 1, CPU),
    TEST(extremes_come_through, 1, CPU),
    TEST(every_layout_gives_the_same_bits, 1, BOTH | HYBRID),
    TEST(every_layout_gives_the_same_bits, 3, BOTH),
    TEST(a_large_sweep_gives_the_same_bits, 1, GPU),
    TEST(a_large_sweep_gives_the_same_bits, 2, GPU),
    TEST(a_sum_that_cannot_be_reproducible_says_so, 1, BOTH),
    {0},
};
