/* Random programs on levels that follow random flags. The levels are nested and cover the flags,
 * the mass is conserved, and every bit is that of a run on one CPU thread. */
#include "datawarehouse/halo.h"
#include "refinement/flow.h"
#include "refinement/random_flags.h"
#include "suites.h"
#include "support/balancing.h"
#include "support/random.h"
#include "support/seeds.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    CASES_ON_ONE_RANK = 16,
    CASES_ON_MANY_RANKS = 5,
    STIRRED = 3,
    STEPS = 5
};

/* A task that reads all that it may of one variable, and writes another or the same. */
typedef struct stir {
    slv_stencil stencil;
    slv_type from, to;
    int components;
} stir;

static slv_status stir_points(const slv_patch *patch)
{
    const stir *it = patch->views[2].data;
    const slv_reach *far = &it->stencil.far;
    const slv_reach *near = &it->stencil.near;
    const slv_box offsets = {{-far->below[0], -far->below[1], -far->below[2]},
                             {far->above[0] + 1, far->above[1] + 1, far->above[2] + 1}};
    const slv_view *from = &patch->views[0];
    const slv_view *to = &patch->views[1];
    SLV_FOR_BOX (patch->box, i, j, k) {
        double sum = 0;
        SLV_FOR_BOX (offsets, x, y, z) {
            const int at[3] = {x, y, z};
            int beyond = 0;
            for (int axis = 0; axis < 3; axis++)
                beyond += at[axis] < -near->below[axis] || at[axis] > near->above[axis];
            if (beyond <= 1)
                sum += (1 + ((x + 3 * y + 5 * z) & 7)) *
                       slv_load(it->from, from->data, slv_offset(from, i + x, j + y, k + z));
        }
        for (int c = 0; c < it->components; c++)
            slv_store_as(it->to, to->data, slv_offset(to, i, j, k) + c * to->strides.component,
                         fmod(sum + c, 97));
        slv_patch_reduce(patch, 3, &sum, 1);
    }
    return SLV_OK;
}

static slv_status number_by_index(const slv_patch *patch)
{
    const stir *it = patch->views[1].data;
    const slv_view *to = &patch->views[0];
    SLV_FOR_BOX (patch->box, i, j, k)
        for (int c = 0; c < it->components; c++)
            slv_store_as(it->to, to->data, slv_offset(to, i, j, k) + c * to->strides.component,
                         (i + 7 * j + 13 * k + c) % 23);
    return SLV_OK;
}

typedef struct program {
    flow *flow;
    random_flags *flags;
    slv_var *stirred[STIRRED];
    slv_scalar *terms;
    slv_refined_region region;
    int finest;
    int ghosts;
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

static slv_var *random_variable(dice *d, const flow *it, int number)
{
    char name[16];
    snprintf(name, sizeof name, "stirred %d", number);
    const int faces = roll(d, -2, slv_grid_describe(it->grid).dimensions - 1);
    const slv_type type = (slv_type)roll(d, SLV_DOUBLE, SLV_INT);
    const int components = roll(d, 1, 2);
    slv_var *var = VARIABLE(it->grid, name, faces < 0 ? SLV_CELL : SLV_FACE_X + faces, type,
                            components, .temporary = number == 1 && one_in(d, 2));
    static const slv_wall_kind kinds[] = {SLV_DIRICHLET, SLV_NEUMANN, SLV_ZERO_GHOSTS};
    if (type == SLV_DOUBLE && components == 1 && !one_in(d, 4))
        WALL(var, SLV_EVERY_WALL, SLV_WALL_KERNEL, .kernel = &wall_of_time,
             .uses = {slv_reads_old_scalar(slv_time(it->rt))});
    else
        WALL(var, SLV_EVERY_WALL, kinds[roll(d, 0, 2)], .value = 2);
    if (!var->temporary)
        ADD(it->init, .function = number_by_index, .repeatable = true,
            .uses = {slv_computes(var),
                     slv_constant(&(stir){.to = type, .components = components}, sizeof(stir))});
    return var;
}

static slv_region random_region(dice *d)
{
    if (!one_in(d, 3))
        return (slv_region){0};
    const int lo = roll(d, 0, 2);
    return one_in(d, 2) ? slv_interior(1)
                        : slv_in_box((slv_box){{lo, 0, 1}, {lo + roll(d, 1, 9), 5, 9}});
}

/* Each variable is made from itself, or from the one before. */
static void add_stir(dice *d, program *p, int number)
{
    slv_var *var = p->stirred[number];
    slv_var *source = number > 0 && (var->temporary || one_in(d, 2)) ? p->stirred[number - 1] : var;
    const bool modifies = !var->temporary && one_in(d, 3);
    const bool old = source == var ? !modifies : !source->temporary && one_in(d, 2);
    const int ghosts = roll(d, 0, 2);
    slv_use read = (old ? slv_reads_old : slv_reads_new)(source, ghosts);
    read.corners = one_in(d, 2);
    p->ghosts = slv_max(p->ghosts, ghosts);
    const stir how = {slv_stencil_of(&read, var->grid, var->stagger, (slv_region){0}), source->type,
                      var->type, .components = var->components};
    const slv_region region = random_region(d);
    ADD(p->flow->step, .function = stir_points, .any_box = one_in(d, 2), .repeatable = true,
        .region = region,
        .uses = {read, (modifies ? slv_modifies : slv_computes)(var),
                 slv_constant(&how, sizeof how), slv_reduces(p->terms)});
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
        desc.patch = slv_max(desc.patch, desc.ratios[n]);
        p->finest *= desc.ratios[n];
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
    *p = (program){.flow = make_flow(rt, &desc), .ghosts = 1};
    p->terms =
        SCALAR(rt, "terms", SLV_REDUCE_SUM, .reproducible = true, .over_substeps = one_in(&d, 2));
    for (int n = 0; n < STIRRED; n++)
        p->stirred[n] = random_variable(&d, p->flow, n);
    for (int n = 0; n < STIRRED; n++)
        add_stir(&d, p, n);
    adapt(&d, p);
}

typedef struct outcome {
    uint64_t checksums[STIRRED + 1];
    double terms;
} outcome;

static void assert_near(double actual, double expected, const char *what)
{
    if (!(fabs(actual - expected) <= 1e-13 * expected))
        fail_msg("PROPERTY_SEED=%d: %s is %.17g, not %.17g", (int)here.seed, what, actual,
                 expected);
}

static outcome run_program(slv_runtime *rt, bool shuffles)
{
    program p;
    declare(rt, &p);
    flow *it = p.flow;
    slv_run_once(it->init);
    for (int level = 1; level < p.flags->desc.levels; level++)
        regrid_and_check(p.flags, p.ghosts);
    const double total = measure(it->u).sum;

    RUN(it->step, .max_steps = STEPS,
        .dt.value = step_for(it, p.flags->desc.lock_step ? p.finest : 1),
        .callback = shuffles ? shuffle_after_step : NULL, .callback_every = 2, .user = it->grid);
    assert_fine(rt);
    regrid_and_check(p.flags, p.ghosts);
    assert_near(measure(it->u).sum, total, "the total");
    outcome made = {{measure(it->u).checksum}, slv_scalar_get(p.terms)};
    for (int n = 0; n < STIRRED; n++)
        made.checksums[n + 1] = p.stirred[n]->temporary ? 0 : measure(p.stirred[n]).checksum;

    /* With no time step, each level's pass sees the same moment. */
    slv_scalar_set(slv_dt(rt), 0);
    slv_run_once(it->step);
    assert_fine(rt);
    assert_near(3 * slv_scalar_get(it->mass) * (double)slv_grid_describe(it->grid).cell_count,
                total, "the sum over the bare cells");
    finish(rt);
    return made;
}

static void check_case(void)
{
    static const char *const modes[] = {"", "", "--check", "--protect partial", "--protect full"};
    dice d = {~here.seed};
    char flags[64];
    const int threads = roll(&d, 1, 3);
    snprintf(flags, sizeof flags, "--threads %d %s", threads, modes[roll(&d, 0, 4)]);
    const outcome found = run_program(lenient(start(flags)), here.ranks > 1 && one_in(&d, 2));
    if (here.rank > 0)
        return;
    const outcome serial = run_program(start_alone(), false);
    for (int n = 0; n <= STIRRED; n++)
        if (found.checksums[n] != serial.checksums[n])
            fail_msg("PROPERTY_SEED=%d: variable %d differs with %s", (int)here.seed, n, flags);
    assert_exactly(found.terms, serial.terms);
}

static void random_levels_nest_conserve_and_keep_their_bits(void)
{
    for_each_seed(here.ranks == 1 ? CASES_ON_ONE_RANK : CASES_ON_MANY_RANKS, check_case);
}

const test refined_property_tests[] = {
    TEST(random_levels_nest_conserve_and_keep_their_bits, 1, BOTH),
    TEST(random_levels_nest_conserve_and_keep_their_bits, 2, CPU | EVERY_GPU),
    TEST(random_levels_nest_conserve_and_keep_their_bits, 3, CPU | DIRECT),
    TEST(random_levels_nest_conserve_and_keep_their_bits, 5, BOTH),
    {0},
};
