/* What the transfers between levels make of fields whose values are known. */
#include "datawarehouse/use.h"
#include "refinement/flow.h"
#include "refinement/random_flags.h"
#include "runtime/device/copy.h"
#include "scheduler/graph/graph.h"
#include "support/harness.h"
#include "support/random.h"
#include "support/seeds.h"

#include <stdlib.h>

static double slope_at(const slv_geometry *geometry, int i, int j, int k, double time)
{
    return 10 + slv_position(geometry, 0, i) - 2 * slv_position(geometry, 1, j) +
           3 * slv_position(geometry, 2, k) + time;
}

static slv_status set_slope(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) = slope_at(patch->geometry, i, j, k, 0);
    return SLV_OK;
}

/* Its uses are the old values, dt, the part of it, and the new values. */
static slv_status let_time_pass(const slv_patch *patch)
{
    const double passed = SLV_VALUE(double, patch->views[1]) * SLV_VALUE(double, patch->views[2]);
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[3], i, j, k) =
            SLV_ELEMENT(double, patch->views[0], i, j, k) + passed;
    return SLV_OK;
}

/* The same, with the uses dt, the part of it, and the values. */
static slv_status let_time_pass_in_place(const slv_patch *patch)
{
    const double passed = SLV_VALUE(double, patch->views[0]) * SLV_VALUE(double, patch->views[1]);
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[2], i, j, k) += passed;
    return SLV_OK;
}

typedef struct probe {
    double part; /* of dt */
    int ghosts;
    int dimensions;
    unsigned stagger;
} probe;

/* Its uses are the values, the time, dt, the probe, and the largest error. */
static slv_status compare_ghosts(const slv_patch *patch)
{
    const probe *it = patch->views[3].data;
    const double time =
        SLV_VALUE(double, patch->views[1]) + it->part * SLV_VALUE(double, patch->views[2]);
    slv_box box = patch->box;
    for (int axis = 0; axis < it->dimensions; axis++) {
        box.lo[axis] = slv_max(box.lo[axis] - it->ghosts, 0);
        box.hi[axis] = slv_min(box.hi[axis] + it->ghosts,
                               patch->geometry->cells[axis] + slv_staggered(it->stagger, axis));
    }
    SLV_FOR_BOX (box, i, j, k) {
        const double error = fabs(SLV_ELEMENT(double, patch->views[0], i, j, k) -
                                  slope_at(patch->geometry, i, j, k, time));
        slv_patch_reduce(patch, 4, &error, 1);
    }
    return SLV_OK;
}

/* The ways in which a step takes u on. Each reads it at the start, after a quarter, and at the end.
 */
typedef enum update {
    WITH_A_STAGE,
    IN_PLACE,
    IN_PLACE_BUT_FOR_A_WALL,
    UPDATES
} update;

static slv_status set_slope_of_now(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) =
            slope_at(patch->geometry, i, j, k, SLV_VALUE(double, patch->views[1]));
    return SLV_OK;
}

static void check_slopes_under(update how)
{
    dice d = {here.seed};
    slv_runtime *rt = start("--threads 2");
    slv_grid_desc shape = {.patch = {3, 3, 3}};
    const int dimensions = roll(&d, 1, 3);
    for (int axis = 0; axis < dimensions; axis++)
        shape.cells[axis] = roll(&d, 4, dimensions == 3 ? 8 : 24);
    slv_grid *grid = slv_grid_create(rt, &shape);
    const int faces = roll(&d, -1, dimensions - 1);
    const slv_centering centering = faces < 0 ? SLV_CELL : SLV_FACE_X + faces;
    slv_var *u = VARIABLE(grid, "u", centering);
    slv_var *stage =
        VARIABLE(grid, "stage", centering, .temporary = true, .stage_of = u, .stage_time = 0.25);
    WALL(u, SLV_EVERY_WALL, SLV_NEVER_READ);
    WALL(stage, SLV_EVERY_WALL, SLV_NEVER_READ);
    slv_scalar *error = SCALAR(rt, "error", SLV_REDUCE_MAX);
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .function = set_slope, .uses = {slv_computes(u)});

    slv_graph *step = slv_graph_create(rt, "step");
    const slv_use dt = slv_reads_scalar(slv_dt(rt));
    const int ghosts = roll(&d, 1, 3);
    const slv_use read_new = slv_reads_new(u, ghosts);
    const slv_use reads[] = {how == WITH_A_STAGE ? slv_reads_old(u, ghosts) : read_new,
                             how == WITH_A_STAGE ? slv_reads_new(stage, ghosts) : read_new,
                             read_new};
    static const double parts[] = {0, 0.25, 1};
    if (how == IN_PLACE_BUT_FOR_A_WALL)
        ADD(step, .function = set_slope_of_now, .region = slv_at_wall(SLV_X_LOW, 1),
            .uses = {slv_computes(u), slv_reads_scalar(slv_time(rt))});
    for (int n = 0; n < SLV_LENGTH(reads); n++) {
        const probe it = {parts[n], ghosts, dimensions, u->stagger};
        if (n > 0 && how == WITH_A_STAGE)
            ADD(step, .function = let_time_pass,
                .uses = {slv_reads_old(u, 0), dt, slv_constant(&it.part, sizeof it.part),
                         slv_computes(reads[n].var)});
        else if (n > 0)
            ADD(step, .function = let_time_pass_in_place,
                .uses = {dt, slv_constant(&(double){parts[n] - parts[n - 1]}, sizeof(double)),
                         slv_modifies(u)});
        ADD(step, .function = compare_ghosts,
            .uses = {slv_with_corners(reads[n]), slv_reads_scalar(slv_time(rt)), dt,
                     slv_constant(&it, sizeof it), slv_reduces(error)});
    }
    slv_adapt_desc levels = {.levels = 3, .patch = 4, .buffer = 1, .every = 1};
    levels.ratios[0] = one_in(&d, 3) ? 4 : 2;
    levels.ratios[1] = 2;
    levels.lock_step = one_in(&d, 3);
    adapt_at_random(rt, grid, levels, here.seed, 4);
    for (int run = 0; run < 3; run++) {
        RUN(step, .init = run ? NULL : init, .max_steps = 1, .dt.value = 0.5);
        assert_fine(rt);
        if (!(slv_scalar_get(error) < 1e-12))
            fail_msg("PROPERTY_SEED=%d, update %d: a ghost is off by %g", (int)here.seed, (int)how,
                     slv_scalar_get(error));
    }
    finish(rt);
}

static void check_slopes(void)
{
    for (update how = 0; how < UPDATES; how++)
        check_slopes_under(how);
}

static void ghosts_of_a_linear_field_are_exact_in_space_and_time(void)
{
    for_each_seed(12, check_slopes);
}

/* Its uses are the values, what they should be, and the largest error. */
static slv_status compare_with_constant(const slv_patch *patch)
{
    slv_box box = patch->box;
    box.lo[0]--;
    box.hi[0]++;
    SLV_FOR_BOX (box, i, j, k) {
        const double error = fabs(SLV_ELEMENT(double, patch->views[0], i, j, k) -
                                  SLV_VALUE(double, patch->views[1]));
        slv_patch_reduce(patch, 2, &error, 1);
    }
    return SLV_OK;
}

/* Blending p with the 0 that it had before would put a jump where the levels meet. */
static void a_constant_has_exact_ghosts_however_it_is_made(void)
{
    enum {
        AFRESH_BUT_FOR_THE_WALLS,
        AFRESH_AND_WATCHED,
        BETWEEN_MODIFICATIONS,
        WAYS
    };
    static const slv_refined_region middle = {1, {0.25}, {0.75}};
    for (int way = 0; way < WAYS; way++) {
        slv_runtime *rt = start("");
        slv_grid *grid = GRID(rt, .cells = {32});
        slv_var *p = VARIABLE(grid, "p");
        WALL(p, SLV_EVERY_WALL, SLV_NEUMANN);
        const slv_use value = slv_reads_scalar(SCALAR(rt, "value", .value = 0.9));
        const slv_use zero = slv_reads_scalar(SCALAR(rt, "zero"));
        slv_scalar *error = SCALAR(rt, "error", SLV_REDUCE_MAX);
        slv_graph *init = slv_graph_create(rt, "init");
        ADD(init, .kernel = &set_to_scalar,
            .uses = {slv_computes(p), way == BETWEEN_MODIFICATIONS ? value : zero});

        slv_graph *step = slv_graph_create(rt, "step");
        if (way == BETWEEN_MODIFICATIONS)
            ADD(step, .kernel = &add_scalar, .uses = {slv_modifies(p), zero});
        else
            ADD(step, .kernel = &set_to_scalar, .uses = {slv_computes(p), value},
                .region = slv_interior(way == AFRESH_BUT_FOR_THE_WALLS));
        for (slv_side side = 0; way == AFRESH_BUT_FOR_THE_WALLS && side <= SLV_X_HIGH; side++)
            ADD(step, .kernel = &add_scalar, .uses = {slv_modifies(p), value},
                .region = slv_at_wall(side, 1));
        if (way == AFRESH_AND_WATCHED)
            ADD(step, .kernel = &add_up,
                .uses = {slv_reads_old(p, 0), slv_reduces(SCALAR(rt, "sum", SLV_REDUCE_SUM))});
        ADD(step, .function = compare_with_constant,
            .uses = {slv_reads_new(p, 1), value, slv_reduces(error)});
        if (way == BETWEEN_MODIFICATIONS)
            ADD(step, .kernel = &add_scalar, .uses = {slv_modifies(p), zero});
        ADAPT(grid, .levels = 2, .patch = 4, .regions = &middle, .region_count = 1);
        RUN(step, .init = init, .max_steps = 1, .dt.value = 1);
        assert_exactly(slv_scalar_get(error), 0);
        finish(rt);
    }
}

static const slv_refined_region everywhere = {2, {0, 0, 0}, {1, 1, 1}};

static void levels_over_the_whole_domain_equal_the_fine_grid(void)
{
    for (int lock_step = 0; lock_step < 2; lock_step++) {
        flow_desc desc = {{{5, 6, 3}, .periodic = {true}}, .upwinding = 1, .swirls = true};
        flow *refined = make_flow(start(""), &desc);
        slv_grid_adapt(refined->grid, &(slv_adapt_desc){.levels = 3,
                                                        .lock_step = lock_step,
                                                        .regions = &everywhere,
                                                        .region_count = 1});
        const double dt = step_for(refined, 4);
        RUN(refined->step, .init = refined->init, .max_steps = lock_step ? 8 : 2,
            .dt.value = lock_step ? dt : 4 * dt);
        const slv_var_stats found = measure(refined->u);
        assert_int_equal(slv_grid_describe_level(refined->grid, 2).block_count == 1,
                         here.ranks == 1);
        finish(refined->rt);

        for (int axis = 0; axis < 3; axis++)
            desc.grid.cells[axis] *= 4;
        flow *fine = make_flow(start(""), &desc);
        RUN(fine->step, .init = fine->init, .max_steps = 8, .dt.value = dt);
        const slv_var_stats expected = measure(fine->u);
        assert_true(found.checksum == expected.checksum && found.count == expected.count);
        assert_exactly(found.sum * 64, expected.sum);
        finish(fine->rt);
    }
}

/* Of level 1, over the whole domain. The caller frees it. */
static double *values_of(const flow *it)
{
    const int *cells = it->desc.grid.cells;
    const slv_box all = {.hi = {2 * cells[0], 2 * cells[1], 1}};
    double *values = calloc(4 * (size_t)cells[0] * (size_t)cells[1] * CARRIED, sizeof *values);
    assert_non_null(values);
    assert_int_equal(slv_var_read_level(it->u, 1, all, values), SLV_OK);
    return values;
}

static void a_periodic_wall_leaves_no_trace(void)
{
    static const slv_refined_region inside = {1, {0.25, 0.25}, {0.625, 0.5}};
    static const slv_refined_region across[] = {{1, {0.75, 0.75}, {1, 1}},
                                                {1, {0, 0.75}, {0.125, 1}}};
    double *values[2];
    for (int moved = 0; moved < 2; moved++) {
        flow *it = make_flow(start(""), &(flow_desc){{{16, 16}, {4, 4}, .periodic = {true, true}},
                                                     .shift = {0.5 * moved, 0.5 * moved}});
        slv_grid_adapt(it->grid, &(slv_adapt_desc){.levels = 2,
                                                   .patch = 4,
                                                   .regions = moved ? across : &inside,
                                                   .region_count = 1 + moved});
        RUN(it->step, .init = it->init, .max_steps = 6, .dt.value = step_for(it, 1));
        values[moved] = values_of(it);
        finish(it->rt);
    }
    for (int j = 0; j < 32; j++)
        for (int i = 0; i < 32; i++)
            assert_exactly(values[1][(i + 16) % 32 + 32 * ((j + 16) % 32)], values[0][i + 32 * j]);
    free(values[0]);
    free(values[1]);
}

/* Its uses are u, the time, and the integral of the error. */
static slv_status add_up_errors(const slv_patch *patch)
{
    const slv_geometry *geometry = patch->geometry;
    SLV_FOR_BOX (patch->box, i, j, k) {
        const double at[3] = {slv_position(geometry, 0, i), slv_position(geometry, 1, j)};
        const double error = fabs(SLV_ELEMENT(double, patch->views[0], i, j, k) -
                                  flow_at(patch->user, at, SLV_VALUE(double, patch->views[1])));
        slv_patch_reduce(patch, 2, &(double){error * geometry->spacing[0] * geometry->spacing[1]},
                         1);
        slv_patch_reduce(patch, 3, &error, 1);
    }
    return SLV_OK;
}

typedef struct errors {
    double mean, largest;
} errors;

static errors errors_after_crossing(int cells, slv_adapt_desc levels)
{
    static const slv_refined_region middle = {1, {0.25, 0.25}, {0.75, 0.625}};
    flow *it =
        make_flow(start(""), &(flow_desc){.grid = {{cells, cells}, .periodic = {true, true}}});
    levels.levels = 2;
    levels.patch = 4;
    levels.regions = &middle;
    levels.region_count = 1;
    slv_grid_adapt(it->grid, &levels);
    RUN(it->step, .init = it->init, .end_time = 0.25,
        .dt = {step_for(it, levels.lock_step ? 2 : 1), .land_on_end = true});
    slv_scalar *mean = SCALAR(it->rt, "mean", SLV_REDUCE_SUM);
    slv_scalar *largest = SCALAR(it->rt, "largest", SLV_REDUCE_MAX);
    slv_graph *audit = slv_graph_create(it->rt, "audit");
    ADD(audit, .function = add_up_errors, .user = &it->desc,
        .uses = {slv_reads_old(it->u, 0), slv_reads_scalar(slv_time(it->rt)), slv_reduces(mean),
                 slv_reduces(largest)});
    slv_run_once(audit);
    const errors found = {slv_scalar_get(mean), slv_scalar_get(largest)};
    finish(it->rt);
    return found;
}

static void a_smooth_wave_stays_second_order_across_levels(void)
{
    static const slv_adapt_desc kinds[] = {{.ratios = {2}}, {.ratios = {4}}, {.lock_step = true}};
    for (int n = 0; n < SLV_LENGTH(kinds); n++) {
        const errors coarse = errors_after_crossing(48, kinds[n]);
        const errors fine = errors_after_crossing(96, kinds[n]);
        const errors order = {log2(coarse.mean / fine.mean), log2(coarse.largest / fine.largest)};
        print_message("order %.2f of the mean error, %.2f of the largest\n", order.mean,
                      order.largest);
        assert_true(order.mean > 1.9 && order.largest > 1.8);
    }
}

static void only_declared_fluxes_conserve(void)
{
    static const slv_refined_region corner = {1, {0, 0}, {0.4, 0.6}};
    for (int way = 0; way < 3; way++) {
        const bool unconserved = way == 1;
        flow *it = make_flow(start(""), &(flow_desc){{.cells = {20, 20}},
                                                     .upwinding = 1,
                                                     .swirls = true,
                                                     .unconserved = unconserved,
                                                     .names_stages = way == 2});
        slv_grid_adapt(it->grid,
                       &(slv_adapt_desc){.levels = 2, .regions = &corner, .region_count = 1});
        slv_run_once(it->init);
        const double before = measure(it->u).sum;
        RUN(it->step, .max_steps = 100, .dt.value = step_for(it, 1));
        const double drift = fabs(measure(it->u).sum / before - 1);
        assert_true(unconserved ? drift > 1e-5 : drift < 1e-14);
        finish(it->rt);
    }
}

/* A coarse cell and its six neighbours, with any values from 0 to 1. */
static void interpolation_conserves_and_makes_no_new_extrema(void)
{
    dice d = {5};
    for (int trial = 0; trial < 2000; trial++) {
        double coarse[27];
        for (int n = 0; n < 27; n++)
            coarse[n] = one_in(&d, 2) ? roll(&d, 0, 1) : roll(&d, 0, 1000) / 1000.0;
        double fine[8];
        const slv_copy_box box = {{0, 2, 4}, {13, 3, 9}, {2, 2, 2}, .start = {2, 2, 2}};
        slv_copy_on_host(&(slv_copy){SLV_COPY_INTERPOLATE, SLV_DOUBLE, 1, .to = fine,
                                     .from = coarse, .boxes = &box, .box_count = 1,
                                     .finer = {1, 1, 1},
                                     .steepest = slv_steepest_slope((int[3]){1, 1, 1}, 0)});
        double sum = 0;
        for (int n = 0; n < 8; n++) {
            assert_true(fine[n] >= -1e-15 && fine[n] <= 1 + 1e-15);
            sum += fine[n];
        }
        assert_true(fabs(sum / 8 - coarse[13]) < 1e-15);
    }
}

/* Its uses are u, and the integral of its first component. */
static slv_status integrate(const slv_patch *patch)
{
    const double area = patch->geometry->spacing[0] * patch->geometry->spacing[1];
    SLV_FOR_BOX (patch->box, i, j, k)
        slv_patch_reduce(patch, 1, &(double){area * SLV_ELEMENT(double, patch->views[0], i, j, k)},
                         1);
    return SLV_OK;
}

/* Its uses are the old and the new u, a flux, and sums of the old u, the flux and the jumps on
 * level 0. */
static slv_status watch_closely(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k) {
        const double *u = &SLV_ELEMENT(double, patch->views[1], i, j, k);
        const double terms[] = {SLV_ELEMENT(double, patch->views[0], i, j, k),
                                SLV_ELEMENT(double, patch->views[2], i, j, k),
                                patch->geometry->cells[0] > 20 ? 0 : fabs(u[1] - u[-1])};
        for (int n = 0; n < 3; n++)
            slv_patch_reduce(patch, 3 + n, &terms[n], 1);
    }
    return SLV_OK;
}

static void add_close_watch(slv_graph *graph, slv_use before, slv_use after, slv_use flux,
                            slv_scalar *const sums[3])
{
    ADD(graph, .function = watch_closely,
        .uses = {before, after, flux, slv_reduces(sums[0]), slv_reduces(sums[1]),
                 slv_reduces(sums[2])});
}

static void a_task_that_only_reduces_sees_the_corrected_values(void)
{
    static const slv_refined_region corner = {2, {0, 0}, {0.4, 0.6}};
    flow *it =
        make_flow(start(""), &(flow_desc){{.cells = {20, 20}}, .upwinding = 1, .swirls = true});
    ADAPT(it->grid, .levels = 3, .patch = 4, .regions = &corner, .region_count = 1);
    slv_scalar *total = SCALAR(it->rt, "total", SLV_REDUCE_SUM);
    ADD(it->step, .function = integrate, .uses = {slv_reads_new(it->u, 0), slv_reduces(total)});

    /* One watch must wait for the correction. The other reads the same without it, but for u. */
    slv_scalar *sums[2][3];
    for (int n = 0; n < 6; n++)
        sums[n / 3][n % 3] =
            SCALAR(it->rt, (char[]){(char)('a' + n), 0}, SLV_REDUCE_SUM, .reproducible = true);
    const slv_use old = slv_reads_old(it->u, 1);
    const slv_use flux = slv_reads_new(it->step->conservations->desc.fluxes[0], 0);
    add_close_watch(it->step, old, slv_reads_new(it->u, 1), flux, sums[0]);
    add_close_watch(it->step, old, old, flux, sums[1]);
    slv_graph *afterwards = slv_graph_create(it->rt, "afterwards");
    add_close_watch(afterwards, old, old, old, sums[1]);

    slv_run_once(it->init);
    const double before = measure(it->u).sum / (3 * 400);
    RUN(it->step, .max_steps = 3, .dt.value = step_for(it, 1));
    assert_true(fabs(slv_scalar_get(total) / before - 1) < 1e-14);
    /* The two add up the levels in opposite orders. */
    for (int n = 0; n < 2; n++)
        assert_true(fabs(slv_scalar_get(sums[0][n]) / slv_scalar_get(sums[1][n]) - 1) < 1e-14);
    slv_run_once(afterwards);
    assert_exactly(slv_scalar_get(sums[0][2]), slv_scalar_get(sums[1][2]));
    finish(it->rt);
}

/* A level holds the faces on all its sides, across a periodic wall too. */
static void a_level_is_read_with_all_its_faces(void)
{
    static const slv_refined_region boxes[] = {{1, {0.25, 0.25}, {0.5, 0.5}},
                                               {1, {0.75, 0.25}, {1, 0.5}}};
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, {16, 16}, {4, 4}, .periodic = {true});
    slv_var *u = VARIABLE(grid, "u", SLV_FACE_X);
    slv_grid_adapt(grid,
                   &(slv_adapt_desc){.levels = 3, .patch = 4, .regions = boxes, .region_count = 2});
    give_numbers(u);
    for (int level = 1; level <= 2; level++) {
        double row[64];
        slv_var_read_level(u, level, (slv_box){{0, 9 * level}, {32 * level, 9 * level + 1}}, row);
        assert_fine(rt);
        for (int face = 8; face <= 32; face += face == 16 ? 8 : 1)
            assert_exactly(row[(ptrdiff_t)level * (face % 32)], face % 32 + 9 * NUMBER_BASE);
        assert_exactly(row[(ptrdiff_t)level * 18], 9 + 4 * NUMBER_BASE);
    }
    finish(rt);
}

SUITE(refined_accuracy) = {
    TEST(ghosts_of_a_linear_field_are_exact_in_space_and_time, 1, CPU),
    TEST(ghosts_of_a_linear_field_are_exact_in_space_and_time, 3, BOTH),
    TEST(levels_over_the_whole_domain_equal_the_fine_grid, 1, BOTH),
    TEST(levels_over_the_whole_domain_equal_the_fine_grid, 3, CPU),
    TEST(a_constant_has_exact_ghosts_however_it_is_made, 2, BOTH),
    TEST(a_periodic_wall_leaves_no_trace, 2, BOTH),
    TEST(a_smooth_wave_stays_second_order_across_levels, 1, CPU),
    TEST(only_declared_fluxes_conserve, 2, CPU),
    TEST(interpolation_conserves_and_makes_no_new_extrema, 1, CPU),
    TEST(a_task_that_only_reduces_sees_the_corrected_values, 1, BOTH),
    TEST(a_task_that_only_reduces_sees_the_corrected_values, 2, CPU),
    TEST(a_level_is_read_with_all_its_faces, 1, CPU),
    TEST(a_level_is_read_with_all_its_faces, 3, BOTH),
    {0},
};
