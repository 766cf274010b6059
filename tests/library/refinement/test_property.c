/* A flow on levels that follow random flags. The levels are nested and cover the flags,
 * the mass is conserved, and every bit is that of a run on one CPU thread. */
#include "refinement/flow.h"
#include "refinement/random_flags.h"
#include "support/balancing.h"
#include "support/harness.h"
#include "support/random.h"
#include "support/seeds.h"

#include <stdio.h>

enum {
    CASES_ON_ONE_RANK = 12,
    CASES_ON_MANY_RANKS = 3,
    STEPS = 5
};

typedef struct program {
    flow *flow;
    random_flags *flags;
    slv_refined_region region;
    int finest;
} program;

static flow_desc random_flow(dice *d)
{
    static const int most_cells[] = {90, 20, 8};
    flow_desc desc = {.upwinding = 1, .swirls = true, .by_patches = one_in(d, 4)};
    const int dimensions = roll(d, 1, 3);
    for (int axis = 0; axis < dimensions; axis++) {
        desc.grid.cells[axis] = roll(d, 3, most_cells[dimensions - 1]);
        desc.grid.patch[axis] = roll(d, 1, 6);
        desc.grid.periodic[axis] = one_in(d, 2);
    }
    return desc;
}

static void adapt(dice *d, program *p)
{
    const int dimensions = slv_grid_describe(p->flow->grid).dimensions;
    slv_adapt_desc desc = {.lock_step = one_in(d, 3)};
    desc.levels = roll(d, 2, dimensions == 1 ? 4 : 3);
    desc.buffer = roll(d, 1, 2);
    desc.every = roll(d, 1, 3);
    p->finest = 1;
    for (int n = 0; n < desc.levels - 1; n++) {
        const bool may_be_4 = dimensions < 3 || desc.levels == 2;
        desc.ratios[n] = may_be_4 && p->finest < 4 && one_in(d, 3) ? 4 : 2;
        desc.patch = desc.ratios[n] > desc.patch ? desc.ratios[n] : desc.patch;
        p->finest *= desc.ratios[n];
        if (one_in(d, 3)) {
            for (int axis = 0; axis < dimensions; axis++)
                desc.axis_ratios[n][axis] = 1 << roll(d, 0, desc.ratios[n] / 2);
            desc.axis_ratios[n][roll(d, 0, dimensions - 1)] = desc.ratios[n];
            desc.ratios[n] = 0;
        }
    }
    desc.patch *= roll(d, 1, 3);
    p->region.level = roll(d, 1, desc.levels - 1);
    for (int axis = 0; axis < 3; axis++) {
        p->region.lower[axis] = roll(d, 0, 9) / 10.0;
        p->region.upper[axis] = p->region.lower[axis] + roll(d, 1, 3) / 10.0;
    }
    desc.regions = &p->region;
    desc.region_count = one_in(d, 3);
    p->flags = adapt_at_random(p->flow->rt, p->flow->grid, desc, here.seed, roll(d, 1, 5));
}

static void declare(slv_runtime *rt, program *p)
{
    dice d = {here.seed};
    const flow_desc desc = random_flow(&d);
    *p = (program){.flow = make_flow(rt, &desc)};
    adapt(&d, p);
}

static void assert_near(double actual, double expected, const char *what)
{
    if (!(fabs(actual - expected) <= 1e-13 * expected))
        fail_msg("PROPERTY_SEED=%d: %s is %.17g, not %.17g", (int)here.seed, what, actual,
                 expected);
}

/* Returns a checksum. */
static uint64_t run_program(slv_runtime *rt, bool shuffles)
{
    program p;
    declare(rt, &p);
    flow *it = p.flow;
    slv_run_once(it->init);
    for (int level = 1; level < p.flags->desc.levels; level++)
        regrid_and_check(p.flags, 1);
    const double total = measure(it->u).sum;

    RUN(it->step, .max_steps = STEPS,
        .dt.value = step_for(it, p.flags->desc.lock_step ? p.finest : 1),
        .callback = shuffles ? shuffle_after_step : NULL, .callback_every = 2, .user = it->grid);
    assert_fine(rt);
    regrid_and_check(p.flags, 1);
    assert_near(measure(it->u).sum, total, "the total");
    const uint64_t checksum = measure(it->u).checksum;

    /* With no time step, each level's pass sees the same moment. */
    slv_scalar_set(slv_dt(rt), 0);
    slv_run_once(it->step);
    assert_fine(rt);
    assert_near(3 * slv_scalar_get(it->mass) * (double)slv_grid_describe(it->grid).cell_count,
                total, "the sum over the bare cells");
    finish(rt);
    return checksum;
}

static void check_case(void)
{
    static const char *const modes[] = {"", "", "--check", "--protect partial", "--protect full"};
    dice d = {~here.seed};
    char flags[64];
    const int threads = roll(&d, 1, 3);
    snprintf(flags, sizeof flags, "--threads %d %s", threads, modes[roll(&d, 0, 4)]);
    const uint64_t found = run_program(lenient(start(flags)), here.ranks > 1 && one_in(&d, 2));
    if (here.rank == 0 && found != run_program(start_alone(), false))
        fail_msg("PROPERTY_SEED=%d: the flow differs with %s", (int)here.seed, flags);
}

static void random_levels_nest_conserve_and_keep_their_bits(void)
{
    for_each_seed(here.ranks == 1 ? CASES_ON_ONE_RANK : CASES_ON_MANY_RANKS, check_case);
}

SUITE(refined_property) = {
    TEST(random_levels_nest_conserve_and_keep_their_bits, 1, BOTH),
    TEST(random_levels_nest_conserve_and_keep_their_bits, 2, CPU | EVERY_GPU),
    TEST(random_levels_nest_conserve_and_keep_their_bits, 3, CPU | DIRECT),
    TEST(random_levels_nest_conserve_and_keep_their_bits, 5, BOTH),
    {0},
};
