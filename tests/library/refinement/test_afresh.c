/* The ghosts of variables that each step computes afresh, on levels that subcycle. */
#include "datawarehouse/use.h"
#include "refinement/kernels.h"
#include "refinement/random_flags.h"
#include "scheduler/execute/program.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/random.h"
#include "support/seeds.h"

#include <stdlib.h>

/* Linear between walls and level along a periodic axis, so that its ghosts are exact. */
static slv_status set_ramp(const slv_patch *patch)
{
    const bool *periodic = patch->views[1].data;
    SLV_FOR_BOX (patch->box, i, j, k) {
        const int index[3] = {i, j, k};
        double value = 9;
        for (int axis = 0; axis < 3; axis++)
            value += periodic[axis] ? 0 : slv_position(patch->geometry, axis, index[axis]);
        SLV_ELEMENT(double, patch->views[0], i, j, k) = value;
    }
    return SLV_OK;
}

static slv_box offsets_of(slv_reach reach)
{
    return (slv_box){{-reach.below[0], -reach.below[1], -reach.below[2]},
                     {reach.above[0] + 1, reach.above[1] + 1, reach.above[2] + 1}};
}

/* A chain of variables leads from a ramp that rises with the time to `seen`, which adds it up. */
typedef struct chain {
    slv_runtime *rt;
    slv_grid *grid;
    slv_var *seen;
    slv_scalar *count;
    slv_graph *init, *step;
} chain;

static void add_link(dice *d, const chain *it, slv_use from, slv_var *base, slv_var *to)
{
    const int ghosts = roll(d, 0, 2) > 0;
    from = slv_with_ghosts(from, ghosts, ghosts, ghosts);
    from.corners = one_in(d, 2);
    const slv_stencil stencil = slv_stencil_of(&from, it->grid, to->stagger, (slv_region){0});
    const footprint reads = {offsets_of(stencil.far), offsets_of(stencil.near)};
    const slv_region region = to != it->seen && one_in(d, 3) ? slv_interior(1) : (slv_region){0};
    ADD(it->step, .kernel = &mix_around, .region = region,
        .uses = {from, slv_reads_old(base, 0), slv_constant(&reads, sizeof reads),
                 slv_reads_scalar(slv_dt(it->rt)), slv_computes(to), slv_reduces(it->count)});
    if (to != it->seen && (to->temporary || region.kind == SLV_EVERYWHERE) && one_in(d, 3))
        ADD(it->step, .kernel = &add_scalar,
            .uses = {slv_modifies(to), slv_reads_scalar(slv_time(it->rt))});
}

static slv_var *chain_variable(dice *d, const chain *it, const char *name, bool temporary)
{
    const int faces = roll(d, -2, slv_grid_describe(it->grid).dimensions - 1);
    slv_var *var =
        VARIABLE(it->grid, name, faces < 0 ? SLV_CELL : SLV_FACE_X + faces, .temporary = temporary);
    WALL(var, SLV_EVERY_WALL, temporary && one_in(d, 2) ? SLV_DIRICHLET : SLV_NEUMANN,
         .value = temporary);
    if (!temporary)
        ADD(it->init, .kernel = &set_to_scalar,
            .uses = {slv_computes(var), slv_reads_scalar(slv_time(it->rt))});
    return var;
}

static chain make_chain(slv_runtime *rt, int finer)
{
    dice d = {here.seed};
    slv_grid_desc shape = {.patch = {3, 3, 3}};
    const int dimensions = roll(&d, 1, 3);
    for (int axis = 0; axis < dimensions; axis++) {
        shape.cells[axis] = finer * roll(&d, 4, dimensions == 3 ? 5 : 12);
        shape.periodic[axis] = one_in(&d, 2);
    }
    chain it = {rt, slv_grid_create(rt, &shape), .count = SCALAR(rt, "count", SLV_REDUCE_SUM),
                slv_graph_create(rt, "init"), slv_graph_create(rt, "step")};
    slv_var *ramp = VARIABLE(it.grid, "ramp");
    WALL(ramp, SLV_EVERY_WALL, SLV_NEUMANN);
    ADD(it.init, .function = set_ramp, .repeatable = true,
        .uses = {slv_computes(ramp), slv_constant(shape.periodic, sizeof shape.periodic)});
    ADD(it.step, .kernel = &add_scalar, .uses = {slv_modifies(ramp), slv_reads_scalar(slv_dt(rt))});
    it.seen = chain_variable(&d, &it, "seen", false);
    slv_use from = one_in(&d, 2) ? slv_reads_old(ramp, 0) : slv_reads_new(ramp, 0);
    for (int n = roll(&d, 1, 2); n > 0; n--) {
        slv_var *link = chain_variable(&d, &it, n == 1 ? "last" : "first", !one_in(&d, 3));
        add_link(&d, &it, from, ramp, link);
        from = slv_reads_new(link, 0);
    }
    add_link(&d, &it, from, it.seen, it.seen);
    return it;
}

static void check_chain(void)
{
    static const char *const modes[] = {"", "--threads 2", "--check", "--protect partial"};
    dice d = {~here.seed};
    const chain refined = make_chain(start(modes[roll(&d, 0, 3)]), 1);
    const int levels = roll(&d, 2, 3);
    const int ratio = levels == 2 && one_in(&d, 2) ? 4 : 2;
    const int finer = ratio << (levels - 2);
    adapt_at_random(refined.rt, refined.grid,
                    (slv_adapt_desc){levels, {ratio}, .patch = 4, .buffer = 1}, here.seed, 3);
    RUN(refined.step, .init = refined.init, .max_steps = 1, .dt.value = 1);
    assert_fine(refined.rt);
    assert_int_equal(refined.step->program->steps_of_level[0], 1);

    const slv_level_info finest = slv_grid_describe_level(refined.grid, levels - 1);
    const chain uniform = make_chain(start_alone(), finer);
    RUN(uniform.step, .init = uniform.init, .max_steps = finer, .dt.value = 1.0 / finer);
    for (int n = 0; n < finest.block_count; n++) {
        const int64_t count = slv_box_volume(finest.blocks[n]);
        double *values = calloc(2 * (size_t)count, sizeof *values);
        assert_non_null(values);
        slv_var_read_level(refined.seen, levels - 1, finest.blocks[n], values);
        slv_var_read(uniform.seen, finest.blocks[n], values + count);
        for (int64_t at = 0; at < count; at++)
            if (!(fabs(values[at] - values[count + at]) < 1e-9))
                fail_msg("PROPERTY_SEED=%d: %.12g, not %.12g", (int)here.seed, values[at],
                         values[count + at]);
        free(values);
    }
    finish(uniform.rt);
    finish(refined.rt);
}

static void computed_ghosts_are_those_of_the_uniform_fine_grid(void)
{
    for_each_seed(here.ranks == 1 ? 16 : 5, check_chain);
}

static slv_status set_wave(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) =
            wave_at(slv_position(patch->geometry, 0, i));
    return SLV_OK;
}

static slv_status advect_by_patches(const slv_patch *patch)
{
    const double courant = SLV_VALUE(double, patch->views[1]) * SLV_VALUE(double, patch->views[2]) /
                           patch->geometry->spacing[0];
    SLV_FOR_BOX (patch->box, i, j, k) {
        const double *u = &SLV_ELEMENT(double, patch->views[0], i, j, k);
        SLV_ELEMENT(double, patch->views[3], i, j, k) = lax_wendroff(u[-1], u[0], u[1], courant);
    }
    return SLV_OK;
}

typedef struct method {
    int parts;
    bool by_patches;
    const char *reason; /* for which it cannot subcycle */
} method;

enum {
    WAVE_CELLS = 256
};

/* Each part takes the wave on by its share of the step, into a temporary. */
static double error_of(method how, int levels)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, {WAVE_CELLS}, .periodic = {true});
    slv_var *u = VARIABLE(grid, "u");
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(init, .function = set_wave, .uses = {slv_computes(u)});
    slv_use from = slv_reads_old(u, 1);
    for (int n = 1; n <= how.parts; n++) {
        const char name[] = {(char)('0' + n), 0};
        slv_var *to = n == how.parts ? u : VARIABLE(grid, name, .temporary = true);
        ADD(step, .kernel = how.by_patches ? NULL : &advect_part,
            .function = how.by_patches ? advect_by_patches : NULL,
            .uses = {from, slv_reads_scalar(slv_dt(rt)),
                     slv_constant(&(double){1.0 / how.parts}, sizeof(double)), slv_computes(to)});
        from = slv_reads_new(to, 1);
    }
    ADAPT(grid, .levels = levels, .regions = &(slv_refined_region){levels - 1, {0.4}, {0.7}},
          .region_count = levels > 1);
    begin_capture(stderr);
    /* Stable on level 0 alone. */
    RUN(step, .init = init, .max_steps = WAVE_CELLS / 4, .dt.value = 0.8 / WAVE_CELLS);
    const char *told = end_capture();
    const bool tells = how.reason && levels > 1 && here.rank == 0;
    assert_int_equal(count_in(told, "all levels take the finest one's substeps"), tells);
    if (tells)
        assert_contains(told, how.reason);
    double values[WAVE_CELLS];
    slv_var_read(u, slv_var_box(u), values);
    finish(rt);
    double error = 0;
    for (int i = 0; i < WAVE_CELLS; i++)
        error = fmax(error, fabs(values[i] - wave_at((i + 0.5) / WAVE_CELLS - 0.2)));
    return error;
}

static void split_methods_lose_no_accuracy_on_levels(void)
{
    static const method methods[] = {
        {.parts = 2}, {2, true, "is no kernel"}, {5, false, "too many ghosts"}};
    for (int n = 0; n < SLV_LENGTH(methods); n++) {
        const double errors[] = {error_of(methods[n], 1), error_of(methods[n], 3)};
        print_message("error %.2e on one level, %.2e on three\n", errors[0], errors[1]);
        assert_true(errors[1] < 1.5 * errors[0]);
    }
}

SUITE(refined_afresh) = {
    TEST(computed_ghosts_are_those_of_the_uniform_fine_grid, 1, BOTH),
    TEST(computed_ghosts_are_those_of_the_uniform_fine_grid, 3, BOTH),
    TEST(split_methods_lose_no_accuracy_on_levels, 1, CPU),
    {0},
};
