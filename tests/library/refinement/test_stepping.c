/* How the levels of a refined grid start, and which time steps they take. */
#include "datawarehouse/variable.h"
#include "refinement/flow.h"
#include "refinement/random_flags.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/spy.h"

static const slv_refined_region corner = {2, {0, 0, 0}, {0.3, 0.3, 0.3}};

/* Its uses are a variable, dt, the stable step, the time over all steps, and that of the last. */
static slv_status count_steps(const slv_patch *patch)
{
    const double *spacing = patch->geometry->spacing;
    const double area = (double)slv_box_volume(patch->box) * spacing[0] * spacing[1];
    SLV_VALUE(double, patch->views[2]) = spacing[0] * spacing[0];
    SLV_VALUE(double, patch->views[3]) = area * SLV_VALUE(double, patch->views[1]);
    SLV_VALUE(double, patch->views[4]) = area;
    return SLV_OK;
}

typedef struct counter {
    slv_runtime *rt;
    slv_grid *grid;
    slv_scalar *stable, *time, *area;
    slv_graph *step, *aside; /* alike */
} counter;

static slv_graph *counting_graph(const counter *it, slv_var *u)
{
    slv_graph *step = slv_graph_create(it->rt, "step");
    ADD(step, .function = count_steps,
        .uses = {slv_reads_old(u, 0), slv_reads_scalar(slv_dt(it->rt)), slv_reduces(it->stable),
                 slv_reduces(it->time), slv_reduces(it->area)});
    return step;
}

/* Diffusion limits its time step, to 1 / 256 on level 0. */
static counter make_counter(void)
{
    counter it = {.rt = start("")};
    it.grid = GRID(it.rt, {16, 16}, .patch = {3, 5});
    it.stable = SCALAR(it.rt, "stable", SLV_REDUCE_MIN);
    it.time = SCALAR(it.rt, "time in all", SLV_REDUCE_SUM, .over_substeps = true);
    it.area = SCALAR(it.rt, "area", SLV_REDUCE_SUM);
    slv_var *u = VARIABLE(it.grid, "u");
    it.step = counting_graph(&it, u);
    it.aside = counting_graph(&it, u);
    give_numbers(u);
    return it;
}

static void reductions_skip_covered_cells_and_know_of_substeps(void)
{
    for (int lock_step = 0; lock_step < 2; lock_step++) {
        const counter it = make_counter();
        ADAPT(it.grid, .levels = 3, .ratios = {4, 2}, .patch = 4, .lock_step = lock_step,
              .regions = &corner, .region_count = 1);
        slv_run_once(it.step);
        RUN(it.step, .max_steps = 3, .dt.from = it.stable);
        const double dt = (lock_step ? 1.0 : 8.0) / (128 * 128);
        assert_exactly(slv_scalar_get(slv_dt(it.rt)), dt);
        assert_exactly(slv_scalar_get(it.time), dt);
        assert_exactly(slv_scalar_get(it.area), 1);
        finish(it.rt);
    }
}

static slv_status regrid_twice(const slv_run_result *so_far, void *grid)
{
    (void)so_far;
    slv_grid_regrid(grid);
    return slv_grid_regrid(grid);
}

/* Flags nothing until the time has come. Its uses are the flags and that time. */
static slv_status flag_all_later(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[0], i, j, k) = SLV_VALUE(double, patch->views[1]) > 0;
    return SLV_OK;
}

static void the_time_step_allows_for_new_levels_however_they_came(void)
{
    enum {
        AS_REGIONS,
        BETWEEN_RUNS,
        IN_A_CALLBACK,
        WAYS
    };
    for (int way = 0; way < WAYS; way++) {
        const counter it = make_counter();
        slv_run_once(it.step);
        slv_var *flags = VARIABLE(it.grid, "flags", .type = SLV_INT);
        slv_graph *flagging = slv_graph_create(it.rt, "flagging");
        ADD(flagging, .function = flag_all_later,
            .uses = {slv_computes(flags), slv_reads_scalar(slv_time(it.rt))});
        ADAPT(it.grid, .levels = 3, .flagging = flagging, .flags = flags, .regions = &corner,
              .region_count = way == AS_REGIONS);
        if (way == BETWEEN_RUNS) {
            RUN(it.step, .max_steps = 1, .dt.from = it.stable);
            regrid_twice(NULL, it.grid);
        }
        RUN(it.step, .max_steps = way == IN_A_CALLBACK ? 2 : 1, .dt.from = it.stable,
            .callback = regrid_twice, .user = it.grid);
        assert_exactly(slv_scalar_get(slv_dt(it.rt)), 1.0 / (256 * 4));
        finish(it.rt);
    }
}

/* Flags a point that moves right by one cell of 32 in each unit of time. */
static slv_status flag_moving_point(const slv_patch *patch)
{
    const double x = (6.1 + SLV_VALUE(double, patch->views[1])) / 32;
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(int, patch->views[0], i, j, k) = i == (int)(x * patch->geometry->cells[0]);
    return SLV_OK;
}

static slv_grid *follow_moving_point(slv_runtime *rt, slv_adapt_desc desc)
{
    slv_grid *grid = GRID(rt, .cells = {32});
    desc.patch = 4;
    desc.flags = VARIABLE(grid, "flags", .type = SLV_INT);
    desc.flagging = slv_graph_create(rt, "flagging");
    ADD(desc.flagging, .function = flag_moving_point,
        .uses = {slv_computes(desc.flags), slv_reads_scalar(slv_time(rt))});
    slv_grid_adapt(grid, &desc);
    return grid;
}

static slv_status check_that_point_is_covered(const slv_run_result *so_far, void *grid)
{
    const slv_level_info finest = slv_grid_describe_level(grid, slv_grid_describe(grid).levels - 1);
    const slv_box cell = slv_box_at((int)((6 + so_far->time) / 32 * finest.grid.cells[0]), 0, 0);
    bool covered = false;
    for (int n = 0; n < finest.block_count; n++)
        covered = covered || slv_box_contains(finest.blocks[n], cell);
    assert_true(covered && finest.cell_count < finest.grid.cell_count / 2);
    return SLV_OK;
}

static void the_default_buffer_holds_a_feature_until_the_next_regrid(void)
{
    static const slv_adapt_desc kinds[] = {{.levels = 2}, {.levels = 6}, {3, {4}, .every = 6}};
    for (int n = 0; n < SLV_LENGTH(kinds); n++) {
        slv_runtime *rt = start("");
        slv_grid *grid = follow_moving_point(rt, kinds[n]);
        slv_var *u = VARIABLE(grid, "u");
        slv_graph *step = slv_graph_create(rt, "step");
        ADD(step, .kernel = &number_points, .uses = {slv_computes(u)});
        RUN(step, .max_steps = 13, .dt.value = 1, .callback = check_that_point_is_covered,
            .user = grid);
        finish(rt);
    }
}

static void a_buffer_may_have_no_cells(void)
{
    static const int buffers[] = {SLV_NO_BUFFER, 1, 0};
    static const int cells[] = {4, 8, 20};
    for (int n = 0; n < SLV_LENGTH(buffers); n++) {
        slv_runtime *rt = start("");
        slv_grid *grid = follow_moving_point(rt, (slv_adapt_desc){2, .buffer = buffers[n]});
        slv_grid_regrid(grid);
        assert_int_equal(slv_grid_describe_level(grid, 1).cell_count, cells[n]);
        finish(rt);
    }
}

/* Advection limits the step on the left, and diffusion, more tightly, on the right. */
static double stable_step_at(const slv_geometry *geometry, int i)
{
    const double width = 32 * geometry->spacing[0];
    return slv_position(geometry, 0, i) < 0.5 ? width : width * width;
}

/* Its uses are a variable, which it may compute, and the stable step. */
static slv_status find_stable_step(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k) {
        if (patch->user)
            SLV_ELEMENT(double, patch->views[0], i, j, k) = 1;
        slv_patch_reduce(patch, 1, &(double){stable_step_at(patch->geometry, i)}, 1);
    }
    return SLV_OK;
}

/* Its uses are any variable, dt, and the largest share of the stable step. */
static slv_status find_share_of_step(const slv_patch *patch)
{
    const double dt = SLV_VALUE(double, patch->views[1]);
    SLV_FOR_BOX (patch->box, i, j, k)
        slv_patch_reduce(patch, 2, &(double){dt / stable_step_at(patch->geometry, i)}, 1);
    return SLV_OK;
}

typedef struct shares {
    slv_scalar *share;
    double least, most;
} shares;

static slv_status note_share(const slv_run_result *so_far, void *user)
{
    (void)so_far;
    shares *it = user;
    it->least = fmin(it->least, slv_scalar_get(it->share));
    it->most = fmax(it->most, slv_scalar_get(it->share));
    return SLV_OK;
}

static void levels_that_move_keep_the_step_stable(void)
{
    for (int way = 0; way < 8; way++) {
        const bool writes = way & 1; /* the task that reduces the limit, so it cannot run again */
        const bool only_in_init = way & 2;
        slv_runtime *rt = start("");
        slv_grid *grid = follow_moving_point(
            rt, (slv_adapt_desc){3, .lock_step = way & 4, .buffer = 1, .every = 2});
        slv_var *u = VARIABLE(grid, "u");
        slv_var *made = VARIABLE(grid, "made", .temporary = !writes);
        slv_scalar *stable = SCALAR(rt, "stable", SLV_REDUCE_MIN);
        shares seen = {SCALAR(rt, "share", SLV_REDUCE_MAX), .least = 1};
        slv_graph *graphs[] = {slv_graph_create(rt, "init"), slv_graph_create(rt, "step")};
        ADD(graphs[0], .kernel = &number_points, .uses = {slv_computes(u)});
        for (int n = 0; n < 2 - only_in_init; n++) {
            if (!writes)
                ADD(graphs[n], .kernel = &add_one,
                    .uses = {n ? slv_reads_old(u, 0) : slv_reads_new(u, 0), slv_computes(made)});
            ADD(graphs[n], .function = find_stable_step, .user = writes ? made : NULL,
                .uses = {writes ? slv_computes(made) : slv_reads_new(made, 0),
                         slv_reduces(stable)});
        }
        ADD(graphs[1], .function = find_share_of_step,
            .uses = {slv_reads_old(u, 0), slv_reads_scalar(slv_dt(rt)), slv_reduces(seen.share)});
        slv_scalar_set(slv_time(rt), 6);
        RUN(graphs[1], .init = graphs[0], .max_steps = 24, .dt = {.from = stable, .factor = 0.5},
            .callback = note_share, .user = &seen);
        assert_fine(rt);
        assert_true(seen.most == 0.5);
        assert_true(seen.least >= (!writes ? 0.5 : way & 4 ? 0.5 / 16 : 0.5 / 4));
        finish(rt);
    }
}

static slv_status run_aside_once(const slv_run_result *so_far, void *user)
{
    const counter *it = user;
    if (so_far->steps == 1)
        RUN(it->aside, .max_steps = 1, .dt.from = it->stable);
    return SLV_OK;
}

static void a_run_within_a_callback_leaves_the_time_step_alone(void)
{
    counter it = make_counter();
    ADAPT(it.grid, .levels = 3, .regions = &corner, .region_count = 1);
    slv_run_once(it.step);
    RUN(it.step, .max_steps = 4, .dt.from = it.stable, .callback = run_aside_once, .user = &it);
    assert_exactly(slv_scalar_get(slv_dt(it.rt)), 1.0 / (256 * 4));
    finish(it.rt);
}

static slv_status adapt_now(const slv_run_result *so_far, void *grid)
{
    (void)so_far;
    return ADAPT(grid, .levels = 3, .regions = &corner, .region_count = 1);
}

static void a_grid_cannot_be_adapted_during_a_run(void)
{
    const counter it = make_counter();
    RUN(it.step, .max_steps = 2, .callback = adapt_now, .user = it.grid);
    assert_failure(it.rt, SLV_BAD_INPUT, "slv_grid_adapt", "before or between runs");
    finish(it.rt);
}

static void levels_subcycle_for_a_program_that_keeps_the_time_itself(void)
{
    uint64_t checksums[2];
    for (int by_hand = 0; by_hand < 2; by_hand++) {
        flow *it = make_flow(start(""), &(flow_desc){{.cells = {24, 24}}, .upwinding = 1});
        ADAPT(it->grid, .levels = 3, .regions = &corner, .region_count = 1);
        slv_run_once(it->init);
        slv_scalar_set(slv_dt(it->rt), step_for(it, 1));
        for (int step = 0; by_hand && step < 3; step++)
            slv_run_once(it->step);
        if (!by_hand)
            RUN(it->step, .max_steps = 3, .dt.value = step_for(it, 1));
        checksums[by_hand] = measure(it->u).checksum;
        finish(it->rt);
    }
    assert_true(checksums[0] == checksums[1]);
}

static void a_graph_without_fluxes_runs_once_on_each_level(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {16, 16});
    slv_var *clock = VARIABLE(grid, "clock");
    slv_var *count = VARIABLE(grid, "count");
    ADAPT(grid, .levels = 3, .regions = &corner, .region_count = 1);
    give_numbers(count);
    const double before = measure(count).max;
    slv_graph *graph = slv_graph_create(rt, "graph");
    ADD(graph, .kernel = &set_to_scalar,
        .uses = {slv_computes(clock), slv_reads_scalar(slv_dt(rt))});
    ADD(graph, .kernel = &add_one, .uses = {slv_reads_old(count, 0), slv_computes(count)});
    slv_scalar_set(slv_dt(rt), 0.5);
    slv_run_once(graph);
    assert_exactly(measure(clock).min, 0.5);
    assert_exactly(measure(count).max, before + 1);
    finish(rt);
}

static double value_on(slv_var *var, int level, int i, int j)
{
    double value = 0;
    slv_var_read_level(var, level, slv_box_at(i, j, 0), &value);
    assert_fine(var->grid->rt);
    return value;
}

static void new_levels_take_their_first_values_from_init_if_it_can_run_again(void)
{
    for (int modifies = 0; modifies < 3; modifies++) {
        slv_runtime *rt = start("");
        slv_grid *grid = GRID(rt, .cells = {10, 10});
        slv_var *u = VARIABLE(grid, "u");
        slv_var *copy = VARIABLE(grid, "copy");
        slv_scalar *one = SCALAR(rt, "one", .value = 1);
        give_numbers(u);
        slv_graph *init = slv_graph_create(rt, "init");
        if (modifies == 2) /* which leaves the other cells as they were */
            ADD(init, .kernel = &number_points, .uses = {slv_computes(u)},
                .region = slv_at_wall(SLV_X_LOW, 1));
        if (modifies)
            ADD(init, .kernel = &add_scalar, .uses = {slv_modifies(u), slv_reads_scalar(one)});
        else
            ADD(init, .kernel = &number_points, .uses = {slv_computes(u)});
        slv_graph *step = slv_graph_create(rt, "step");
        ADD(step, .kernel = &add_one, .uses = {slv_reads_old(u, 0), slv_computes(copy)});
        follow_one_point(rt, grid, 4);
        const slv_run_result ran = RUN(step, .init = init, .max_steps = 9);
        assert_int_equal(ran.regrids, 2);
        const double coarse_index = (24 + 0.5) / 8 - 0.5;
        assert_exactly(value_on(u, 3, 24, 24),
                       modifies ? coarse_index * (1 + NUMBER_BASE) + 1 : 24 * (1 + NUMBER_BASE));
        assert_exactly(value_on(u, 3, 79, 79), value_on(u, 0, 9, 9));
        finish(rt);
    }
}

typedef struct subcycled {
    uint64_t checksum;
    double mass;
    int64_t waits; /* in the last step */
} subcycled;

static subcycled subcycle(const char *flags, int levels)
{
    flow *it = make_flow(start(flags), &(flow_desc){.grid = {{32}, .periodic = {true}}});
    const slv_refined_region middle = {levels - 1, {0.45}, {0.55, 1, 1}};
    slv_grid_adapt(it->grid,
                   &(slv_adapt_desc){levels, .patch = 4, .regions = &middle, .region_count = 1});
    const slv_dt_rule dt = {.value = step_for(it, 1)};
    RUN(it->step, .init = it->init, .max_steps = 2, .dt = dt);
    spy.counts.waits = 0;
    RUN(it->step, .max_steps = 1, .dt = dt);
    const int64_t waits = spy.counts.waits;
    const subcycled found = {measure(it->u).checksum, slv_scalar_get(it->mass), waits};
    finish(it->rt);
    return found;
}

static void substeps_run_without_the_host(void)
{
    const subcycled two = subcycle("--fuse off", 2);
    const subcycled four = subcycle("--fuse off", 4);
    const subcycled by_mpi = subcycle("--fuse off --gpu-messages staged --loopback", 4);
    assert_int_equal(four.waits, two.waits);
    assert_true(by_mpi.waits > four.waits + 10);
    assert_true(four.checksum == by_mpi.checksum);
    assert_exactly(four.mass, by_mpi.mass);
}

static void subcycled_steps_share_a_wait(void)
{
    flow *it = make_flow(start("--fuse off"), &(flow_desc){.grid = {{16}, .periodic = {true}}});
    const slv_refined_region middle = {1, {0.4}, {0.6, 1, 1}};
    slv_grid_adapt(it->grid,
                   &(slv_adapt_desc){2, .patch = 4, .regions = &middle, .region_count = 1});
    RUN(it->step, .init = it->init, .max_steps = 4, .dt.value = step_for(it, 1));
    spy.counts.waits = 0;
    RUN(it->step, .max_steps = 24, .dt.value = step_for(it, 1));
    assert_in_range(spy.counts.waits, 1, 20);
    finish(it->rt);
}

static void many_substeps_keep_their_bits(void)
{
    const subcycled ahead = subcycle("--fuse off", 7);
    const subcycled by_mpi = subcycle("--fuse off --gpu-messages staged --loopback", 7);
    assert_true(ahead.checksum == by_mpi.checksum);
    assert_exactly(ahead.mass, by_mpi.mass);
}

/* A loop makes all levels take the finest one's substeps. It counts down from the time. */
static subcycled loop_in_substeps(const char *flags)
{
    flow *it = make_flow(start(flags), &(flow_desc){.grid = {{16}, .periodic = {true}}});
    const slv_refined_region middle = {1, {0.4}, {0.6, 1, 1}};
    slv_grid_adapt(it->grid,
                   &(slv_adapt_desc){2, .patch = 4, .regions = &middle, .region_count = 1});
    const double dt = step_for(it, 1);
    slv_var *left = VARIABLE(it->grid, "left");
    slv_scalar *most = SCALAR(it->rt, "most", SLV_REDUCE_MAX);
    slv_graph *inner = slv_graph_create(it->rt, "count down");
    ADD(inner, .kernel = &add_scalar,
        .uses = {slv_modifies(left), slv_reads_scalar(SCALAR(it->rt, "less", .value = -1.3 * dt))});
    ADD(inner, .kernel = &find_extremes,
        .uses = {slv_reads_new(left, 0), slv_reduces(SCALAR(it->rt, "least", SLV_REDUCE_MIN)),
                 slv_reduces(most)});
    ADD(it->step, .kernel = &set_to_scalar,
        .uses = {slv_computes(left), slv_reads_scalar(slv_time(it->rt))});
    REPEAT(it->step, inner, .until = most, .max_passes = 4);
    begin_capture(stderr);
    const slv_run_result ran = RUN(it->step, .init = it->init, .max_steps = 9, .dt.value = dt);
    end_capture();
    assert_failure(it->rt, SLV_NOT_CONVERGED, "count down");
    assert_int_equal(ran.steps, 5);
    assert_true(fabs(ran.time / dt - 5) < 1e-9);
    assert_int_equal(slv_graph_passes(inner), 31);
    const subcycled found = {.checksum = measure(it->u).checksum + measure(left).checksum};
    finish(it->rt);
    return found;
}

static void loops_within_substeps_resume_and_fail_in_place(void)
{
    const subcycled by_mpi = loop_in_substeps("--fuse off --gpu-messages staged --loopback");
    assert_true(loop_in_substeps("--fuse off").checksum == by_mpi.checksum);
}

SUITE(refined_stepping) = {
    TEST(substeps_run_without_the_host, 2, NCCL),
    TEST(loops_within_substeps_resume_and_fail_in_place, 2, NCCL),
    TEST(many_substeps_keep_their_bits, 1, NCCL),
    TEST(subcycled_steps_share_a_wait, 1, NCCL),
    TEST(reductions_skip_covered_cells_and_know_of_substeps, 3, CPU),
    TEST(new_levels_take_their_first_values_from_init_if_it_can_run_again, 2, BOTH),
    TEST(the_time_step_allows_for_new_levels_however_they_came, 2, CPU),
    TEST(levels_that_move_keep_the_step_stable, 2, BOTH),
    TEST(the_default_buffer_holds_a_feature_until_the_next_regrid, 1, CPU),
    TEST(a_buffer_may_have_no_cells, 1, CPU),
    TEST(a_run_within_a_callback_leaves_the_time_step_alone, 2, CPU),
    TEST(a_grid_cannot_be_adapted_during_a_run, 2, CPU),
    TEST(levels_subcycle_for_a_program_that_keeps_the_time_itself, 2, BOTH),
    TEST(a_graph_without_fluxes_runs_once_on_each_level, 1, CPU),
    {0},
};
