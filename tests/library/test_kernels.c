/* What a kernel's text means, and the mistakes that are found without --check. */
#include "form_kernels.h"
#include "mistake_kernels.h"
#include "runtime/base/box.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/skewing.h"
#include "support/walk.h"

#include <limits.h>
#include <selvedge/kernel.h>
#include <stddef.h>

static struct {
    slv_runtime *rt;
    slv_grid *grid;
    slv_var *u;
    slv_var *v;
} the;

static void run_alone(slv_runtime *rt, slv_task_desc task)
{
    slv_graph *graph = slv_graph_create(rt, "step");
    slv_graph_add(graph, &task);
    slv_run_once(graph);
}

#define RUN_TASK(...) run_alone(the.rt, (slv_task_desc){__VA_ARGS__})
#define SLIP(...) slv_constant(&(slip){__VA_ARGS__}, sizeof(slip))
#define assert_found(...) assert_failure(the.rt, SLV_TASK_FAILED, __VA_ARGS__)

static void set_up(const char *flags, slv_grid_desc grid)
{
    the.rt = start(flags);
    the.grid = slv_grid_create(the.rt, &grid);
    the.u = VARIABLE(the.grid, "u", .components = 2);
    the.v = VARIABLE(the.grid, "v", .components = 2);
    RUN_TASK(.kernel = &fill_pair, .uses = {slv_computes(the.u)});
}

static const slv_grid_desc square = {{24, 24}, .patch = {6, 6}, .periodic = {true, true}};

static void an_index_is_a_component(void)
{
    slv_runtime *rt = the.rt = start("--threads 2");
    slv_grid *grid = GRID(rt, {19, 5, 9}, .upper = {19, 5, 9});
    slv_var *place = VARIABLE(grid, "place", .components = 3);
    slv_var *weight = VARIABLE(grid, "weight");
    RUN_TASK(.kernel = &locate_points, .uses = {slv_computes(place)});
    RUN_TASK(.kernel = &weigh_components, .uses = {slv_reads_old(place, 0), slv_computes(weight)});
    double values[9][5][19];
    slv_var_read(weight, slv_var_box(weight), values);
    SLV_FOR_BOX (slv_var_box(weight), i, j, k) {
        const double x[] = {i + 0.5, j + 0.5, k + 0.5};
        assert_exactly(values[k][j][i], x[0] + 10 * x[1] + 100 * x[2] + 1000 * x[i % 3]);
    }
    finish(rt);
}

static walk make_walkers(void)
{
    the.rt = start("--threads 2");
    return make_walk(the.rt, (slv_grid_desc){{4, 4, 4}, .patch = {2, 2, 2}}, (walk_rule){0}, 300,
                     false);
}

static void a_particle_indexes_its_cells_components(void)
{
    const walk w = make_walkers();
    slv_var *place = VARIABLE(w.grid, "place", .components = 3);
    slv_run_once(w.birth);
    RUN_TASK(.kernel = &locate_points, .uses = {slv_computes(place)});
    RUN_TASK(.kernel = &weigh_cell, .uses = {slv_reads_old(place, 0), slv_computes(w.seen)});
    double *errors = read_particles(w.seen);
    for (int n = 0; n < 300; n++)
        assert_exactly(errors[n], 0);
    free(errors);
    finish(the.rt);
}

static uint64_t checksum_of_float_math(slv_runtime *rt)
{
    slv_var *out =
        VARIABLE(GRID(rt, .cells = {64, 64}), "out", .type = SLV_FLOAT, .components = MATH_RESULTS);
    slv_scalar *error = SCALAR(rt, "error", .reduction = SLV_REDUCE_MAX);
    run_alone(rt, (slv_task_desc){.kernel = &float_math,
                                  .uses = {slv_computes(out), slv_reduces(error)}});
    const uint64_t checksum = measure(out).checksum;
    assert_exactly(slv_scalar_get(error), 0);
    finish(rt);
    return checksum;
}

static void math_on_floats_has_one_checksum(void)
{
    assert_int_equal(checksum_of_float_math(start("")), checksum_of_float_math(start_alone()));
}

static void fmin_and_fmax_skip_nans_and_order_zeros(void)
{
    /* In rising order, and then the NaNs. */
    const float numbers[] = {-INFINITY, -2, -0.0F, 0, 1e-40F, 3, INFINITY, NAN, -NAN};
    enum {
        ORDERED = 7,
        COUNT = SLV_LENGTH(numbers),
        PAIRS = COUNT * COUNT
    };
    pair_of_numbers pairs[PAIRS];
    for (int n = 0; n < PAIRS; n++)
        pairs[n] = (pair_of_numbers){numbers[n / COUNT], numbers[n % COUNT]};
    the.rt = start("");
    slv_var *found = VARIABLE(GRID(the.rt, .cells = {PAIRS}), "found", .components = 4);
    RUN_TASK(.kernel = &take_extremes,
             .uses = {slv_constant(pairs, sizeof pairs), slv_computes(found)});
    double values[4][PAIRS];
    assert_int_equal(slv_var_read(found, slv_var_box(found), values), SLV_OK);
    for (int n = 0; n < PAIRS; n++) {
        const int low = slv_min(n / COUNT, n % COUNT);
        const int high = slv_max(n / COUNT, n % COUNT);
        for (int c = 0; c < 4; c++) {
            const double expected = numbers[c % 2 && high < ORDERED ? high : low];
            if (low < ORDERED)
                assert_memory_equal(&values[c][n], &expected, sizeof expected);
            else
                assert_true(isnan(values[c][n]));
        }
    }
    finish(the.rt);
}

/* Rows start and end anywhere in a chunk. An axis of 3 takes the loop that knows no value. */
static void check_turn(int from, int to, int axis)
{
    slv_grid *grid = GRID(the.rt, {30, 3, 3}, .patch = {30, 3, 3}, .upper = {30, 3, 3});
    slv_var *place = VARIABLE(grid, "place", .components = 3);
    slv_var *turned = VARIABLE(grid, "turned", .components = 3);
    slv_var *visits = VARIABLE(grid, "visits");
    slv_scalar *points = SCALAR(the.rt, "points", .reduction = SLV_REDUCE_SUM);
    RUN_TASK(.kernel = &locate_points, .uses = {slv_computes(place)});
    RUN_TASK(.kernel = &locate_points, .uses = {slv_computes(turned)});
    give_numbers(visits);
    const double before = measure(visits).sum;
    const slv_box box = {{from, 1, 1}, {to, 3, 3}};
    WALL(place, SLV_EVERY_WALL, SLV_NEVER_READ);
    RUN_TASK(.kernel = &turn_to_axis, .region = slv_in_box(box),
             .uses = {slv_reads_old(place, 1), slv_computes(turned), slv_modifies(visits),
                      slv_constant(&axis, sizeof axis), slv_reduces(points)});
    assert_exactly(slv_scalar_get(points), 4 * (to - from));
    assert_exactly(measure(visits).sum - before, 4 * (to - from) * (1 + axis));
    double values[3][3][3][30];
    assert_int_equal(slv_var_read(turned, slv_var_box(turned), values), SLV_OK);
    SLV_FOR_BOX (slv_var_box(turned), i, j, k) {
        const double x[] = {i + 0.5, j + 0.5, k + 0.5};
        const bool inside = i >= from && i < to && j > 0 && k > 0;
        for (int c = 0; c < 3; c++)
            assert_exactly(values[inside ? (axis + c) % 3 : c][k][j][i],
                           x[c] - (inside && c == axis % 3));
    }
}

static void an_axis_may_be_a_constant(void)
{
    static const int rows[][2] = {{8, 24}, {1, 30}, {3, 11}, {5, 16}, {8, 19}, {2, 6}};
    for (int n = 0; n < 4 * SLV_LENGTH(rows); n++) {
        the.rt = start(n % 3 ? "" : "--reproducible");
        check_turn(rows[n / 4][0], rows[n / 4][1], n % 4);
        finish(the.rt);
    }
}

static void a_constant_arrives_as_it_was_given(void)
{
    the.rt = start("");
    slv_var *found = VARIABLE(GRID(the.rt, .cells = {4}), "found");
    const nested_constant nested = {.many[0].numbers[0] = -1};
    RUN_TASK(.kernel = &read_nested,
             .uses = {slv_constant(&nested, sizeof nested), slv_computes(found)});
    assert_exactly(first_value(found), -1);
    finish(the.rt);
}

/* A restart compares what is left. */
static void only_the_padding_of_a_constant_is_cleared(void)
{
    nested_constant nested;
    memset(&nested, UCHAR_MAX, sizeof nested);
    const bool cleared = read_nested.clear_padding(0, &nested);
    const unsigned char *bytes = (const unsigned char *)&nested;
    for (size_t n = 0; n < sizeof nested; n++) {
        const bool padding = n < sizeof nested.many
                                 ? n % sizeof nested.many[0] > sizeof nested.many[0].numbers
                                 : n > sizeof nested.many && n < offsetof(nested_constant, after);
        assert_int_equal(bytes[n], cleared && padding ? 0 : UCHAR_MAX);
    }
}

static void a_table_has_any_length(void)
{
    static large_constant squares;
    for (int n = 0; n < LARGE_ENTRIES; n++)
        squares.entries[n] = n * n;
    const slv_use large = slv_constant(&squares, sizeof squares);
    const walk w = make_walkers();
    slv_run_once(w.birth);
    RUN_TASK(.kernel = &look_up_cell,
             .uses = {slv_constant(squares.entries, 4 * sizeof(double)), slv_computes(w.seen)});
    double *errors = read_particles(w.seen);
    for (int n = 0; n < 300; n++)
        assert_exactly(errors[n], 0);
    free(errors);

    slv_var *found = VARIABLE(GRID(the.rt, .cells = {100}), "found");
    double values[100];
    RUN_TASK(.kernel = &look_up,
             .uses = {slv_constant(squares.entries, sizeof values), large, slv_computes(found)});
    assert_int_equal(slv_var_read(found, slv_var_box(found), values), SLV_OK);
    for (int n = 0; n < 100; n++)
        assert_exactly(values[n], n * n + (LARGE_ENTRIES - 1 - n) * (LARGE_ENTRIES - 1 - n));

    RUN_TASK(.kernel = &look_up,
             .uses = {slv_constant(squares.entries, 100), large, slv_computes(found)});
    assert_failure(the.rt, SLV_BAD_INPUT, "SLV_TABLE with entries of 8 bytes", "100 bytes");
    const float floats[200] = {0};
    RUN_TASK(.kernel = &look_up,
             .uses = {slv_constant(floats, sizeof floats), large, slv_computes(found)});
    assert_failure(the.rt, SLV_BAD_INPUT, "is a double", "use 0 gives a float");
    finish(the.rt);
}

static void a_constant_must_have_its_kernels_type(void)
{
    set_up("", square);
    slv_var *w = VARIABLE(the.grid, "w");
    give_numbers(w);
    const double before = measure(w).max;
    const int whole = 2;
    RUN_TASK(.kernel = &scale_by_float,
             .uses = {slv_modifies(w), slv_constant(&whole, sizeof whole)});
    assert_failure(the.rt, SLV_BAD_INPUT, "constant factor", "is a float", "use 1 gives an int");

    const struct {
        float factor;
    } wrapped = {3};
    RUN_TASK(.kernel = &scale_by_float,
             .uses = {slv_modifies(w), slv_constant(&(float){2}, sizeof(float))});
    RUN_TASK(.kernel = &scale_by_float,
             .uses = {slv_modifies(w), slv_constant(&wrapped, sizeof wrapped)});
    assert_exactly(measure(w).max, 6 * before);
    finish(the.rt);
}

static void one_use_too_many_is_refused(void)
{
    set_up("", (slv_grid_desc){.cells = {8}});
    slv_task_desc task = {.name = "greedy", .function = do_nothing};
    slv_wall_desc wall = {SLV_WALL_KERNEL, .kernel = &slip_up};
    for (int n = 0; n < SLV_MAX_USES; n++)
        task.uses[n] = slv_reads_old(the.u, 0);
    run_alone(the.rt, task);
    assert_fine(the.rt);
    task.uses[SLV_MAX_USES] = slv_reads_old(the.u, 0);
    run_alone(the.rt, task);
    assert_failure(the.rt, SLV_BAD_INPUT, "\"greedy\" has more than 32 uses");
    for (int n = 0; n <= SLV_MAX_WALL_USES; n++)
        wall.uses[n] = slv_reads_scalar(slv_time(the.rt));
    slv_var_set_wall(the.u, SLV_X_LOW, &wall);
    assert_failure(the.rt, SLV_BAD_INPUT, "\"u\" has more than 6 uses");
    finish(the.rt);
}

/* On a GPU the faulty kernel runs too, so none of these reaches outside an array in memory. */
static const struct {
    slip made;
    const char *words;
    bool only_on_cpu;
} slips[] = {
    {{READS_AT, .offset = {2, 0}}, "at offset (2, 0, 0), beyond the ghosts", false},
    {{READS_INDEX, .index = 3}, "[0] to ", true},
    {{READS_INDEX, .index = -1}, "[0] to ", true},
    {{WRITES_INDEX, .index = 2}, "outside v[0] to v[1]", true},
    {{.kind = LEAVES_ONE}, "leaves component 1 of", false},
    {{.kind = ADDS}, "before it assigns it", false},
    {{.kind = KEEPS_MOST}, "before it assigns it", false},
};

static void try_every_slip(const slv_kernel *kernel, slv_use read, slv_var *output)
{
    for (int n = 0; n < SLV_LENGTH(slips); n++) {
        if (slips[n].only_on_cpu && here.device != CPU)
            continue;
        slip made = slips[n].made;
        made.from = -1;
        RUN_TASK(.name = "sloppy", .kernel = kernel,
                 .uses = {read, slv_computes(output), slv_constant(&made, sizeof made)});
        assert_found("task \"sloppy\", at (", slips[n].words);
    }
}

static void mistakes_are_found_by_default(void)
{
    set_up("--threads 2", square);
    RUN_TASK(.kernel = &slip_up, .uses = {slv_reads_old(the.u, 2), slv_computes(the.v),
                                          SLIP(READS_AT, .offset = {2, 0})});
    assert_exactly(measure(the.v).sum, 3 * 24 * 24);
    try_every_slip(&slip_up, slv_reads_old(the.u, 1), the.v);
    RUN_TASK(.kernel = &slip_up, .uses = {slv_reads_old(the.u, 1), slv_computes(the.v),
                                          SLIP(READS_AT, .offset = {1, 1})});
    assert_found("component 1 of \"u\" at offset (1, 1, 0)", "slv_with_corners");
    RUN_TASK(.kernel = &slv_lookalike, .uses = {slv_reads_old(the.u, 0), slv_computes(the.v)});
    assert_found("task \"slv_lookalike\"", "leaves component 1 of");

    /* A step may be rejected for it. */
    RUN_TASK(.kernel = &slip_up,
             .uses = {slv_reads_old(the.u, 0), slv_computes(the.v), SLIP(.kind = GIVES_NAN)});
    finish(the.rt);
}

static void mistakes_of_a_particle_kernel(void)
{
    const walk w = make_walkers();
    slv_run_once(w.birth);
    try_every_slip(&slip_a_particle, slv_reads_old(w.position, 0), w.tag);
    finish(the.rt);
}

static void a_scatter_is_checked_but_not_made_twice(void)
{
    set_up("--threads 2", square);
    slv_var *sum = VARIABLE(the.grid, "sum");
    const slv_use scatter = slv_from_zero(slv_scatters(sum, 0));
    RUN_TASK(.kernel = &scatter_index,
             .uses = {slv_reads_old(the.u, 0), scatter, SLIP(.index = 1)});
    assert_exactly(measure(sum).sum, 2 * 24 * 24);
    if (here.device == CPU) {
        RUN_TASK(.kernel = &scatter_index,
                 .uses = {slv_reads_old(the.u, 0), scatter, SLIP(.index = 2)});
        assert_found("indexes \"u\" outside u[0] to u[1]");
    }
    finish(the.rt);
}

static void a_wall_kernel_is_checked(void)
{
    set_up("", (slv_grid_desc){{24, 24}, .patch = {6, 6}});
    const slv_task_desc copy = {
        .kernel = &slip_up,
        .uses = {slv_reads_old(the.u, 1), slv_computes(the.v), SLIP(.kind = NO_SLIP)}};
    WALL(the.u, SLV_EVERY_WALL, SLV_WALL_KERNEL, .kernel = &slip_up,
         .uses = {SLIP(.kind = NO_SLIP)});
    run_alone(the.rt, copy);
    assert_fine(the.rt);
    WALL(the.u, SLV_Y_HIGH, SLV_WALL_KERNEL, .kernel = &slip_up,
         .uses = {SLIP(.kind = LEAVES_ONE)});
    run_alone(the.rt, copy);
    assert_found(", 24, 0)", "leaves component 1 of \"u\" unwritten");
    finish(the.rt);
}

static void a_divergence_must_run_on_cells(void)
{
    set_up("", square);
    slv_var *x = VARIABLE(the.grid, "x", .centering = SLV_FACE_X);
    slv_var *y = VARIABLE(the.grid, "y", .centering = SLV_FACE_Y);
    give_numbers(x);
    give_numbers(y);
    RUN_TASK(.kernel = &find_divergence,
             .uses = {slv_reads_old(x, 0), slv_reads_old(y, 0),
                      slv_reduces(SCALAR(the.rt, "most", .reduction = SLV_REDUCE_MAX))});
    assert_found("\"x\" at offset (1, 0, 0)", "read a cell variable first");
    finish(the.rt);
}

/* `u` grows by 1 in each pass, and the slip begins when it has reached `from`. */
static slv_graph *make_late_slip(double from)
{
    slv_graph *graph = slv_graph_create(the.rt, "late");
    ADD(graph, .kernel = &grow_pair, .uses = {slv_modifies(the.u)});
    ADD(graph, .kernel = &slip_up,
        .uses = {slv_reads_new(the.u, 0), slv_computes(the.v), SLIP(ADDS, .from = from)});
    return graph;
}

static void a_mistake_that_begins_late_is_found(void)
{
    set_up("--skew off", (slv_grid_desc){.cells = {here.device == CPU ? 4096 : 8}});
    slv_graph *graph = make_late_slip(50);
    RUN(graph, .max_steps = 40);
    assert_fine(the.rt);
    RUN(graph, .max_steps = 1000000);
    assert_found("before it assigns it");
    finish(the.rt);
}

static void skewed_tiles_are_checked(void)
{
    for (slip_kind kind = NO_SLIP; kind <= READS_AT; kind++) {
        set_up("--threads 2 --skew-steps 4", (slv_grid_desc){{64, 64}, .periodic = {true, true}});
        slv_graph *graph = slv_graph_create(the.rt, "step");
        ADD(graph, .kernel = &slip_up,
            .uses = {slv_reads_old(the.u, 1), slv_computes(the.u), SLIP(kind, .offset = {0, 2})});
        RUN(graph, .max_steps = 8);
        skew_tally tally = {0};
        count_skewing(graph, &tally);
        assert_int_equal(tally.blocked_passes, kind == NO_SLIP ? 8 : 0);
        if (kind == READS_AT)
            assert_found("at offset (0, 2, 0)");
        finish(the.rt);
    }
}

/* A GPU repeats such a loop by itself, and checks its first pass apart. */
static void an_inner_loop_is_checked(void)
{
    set_up("", square);
    for (int passes = 1; passes <= 3; passes++) {
        slv_graph *outer = slv_graph_create(the.rt, "outer");
        slv_graph *inner = slv_graph_create(the.rt, "inner");
        ADD(inner, .kernel = &grow_pair, .uses = {slv_modifies(the.u)});
        REPEAT(outer, inner, .max_passes = passes);
        RUN(outer, .max_steps = 3);
        assert_int_equal(slv_graph_passes(inner), 3 * passes);
    }
    assert_exactly(first_value(the.u), 1 + 3 * 6);

    slv_graph *outer = slv_graph_create(the.rt, "outer");
    REPEAT(outer, make_late_slip(0), .max_passes = 2);
    slv_run_once(outer);
    assert_found("before it assigns it");
    finish(the.rt);
}

static void refined_levels_are_checked(void)
{
    the.rt = start("");
    slv_grid *grid = slv_grid_create(the.rt, &square);
    ADAPT(grid, .levels = 2, .patch = 4,
          .regions = &(slv_refined_region){.level = 1, .upper = {0.5, 0.5}}, .region_count = 1);
    slv_var *u = VARIABLE(grid, "u", .components = 2);
    slv_graph *init = slv_graph_create(the.rt, "init");
    slv_graph *step = slv_graph_create(the.rt, "step");
    ADD(init, .kernel = &fill_pair, .uses = {slv_computes(u)});
    ADD(step, .kernel = &slip_up,
        .uses = {slv_reads_old(u, 0), slv_computes(u), SLIP(.kind = ADDS)});
    RUN(step, .init = init, .max_steps = 1, .dt.value = 1);
    assert_found("of level 0", "before it assigns it");
    finish(the.rt);
}

SLV_KERNEL(toss_coins, SLV_OUT(double, side))
{
    /* NOLINTNEXTLINE(cert-msc30-c,cert-msc50-cpp,concurrency-mt-unsafe): users do this */
    *side = rand() % 2;
}

static void a_random_kernel_is_not_blamed(void)
{
    set_up("", square);
    slv_var *side = VARIABLE(the.grid, "side");
    RUN_TASK(.kernel = &toss_coins, .uses = {slv_computes(side)});
    assert_true(measure(side).sum > 0 && measure(side).sum < 24 * 24);
    finish(the.rt);
}

SUITE(kernels) = {
    TEST(an_index_is_a_component, 1, BOTH),
    TEST(a_particle_indexes_its_cells_components, 1, BOTH),
    TEST(math_on_floats_has_one_checksum, 1, BOTH),
    TEST(fmin_and_fmax_skip_nans_and_order_zeros, 1, BOTH),
    TEST(an_axis_may_be_a_constant, 1, BOTH),
    TEST(a_constant_arrives_as_it_was_given, 1, BOTH),
    TEST(only_the_padding_of_a_constant_is_cleared, 1, CPU),
    TEST(a_table_has_any_length, 2, BOTH),
    TEST(a_constant_must_have_its_kernels_type, 1, CPU),
    TEST(one_use_too_many_is_refused, 1, CPU),
    TEST(mistakes_are_found_by_default, 1, BOTH | HYBRID),
    TEST(mistakes_are_found_by_default, 3, BOTH),
    TEST(mistakes_of_a_particle_kernel, 2, BOTH),
    TEST(a_scatter_is_checked_but_not_made_twice, 2, BOTH),
    TEST(a_wall_kernel_is_checked, 1, BOTH),
    TEST(a_wall_kernel_is_checked, 2, CPU),
    TEST(a_divergence_must_run_on_cells, 1, BOTH),
    TEST(a_mistake_that_begins_late_is_found, 1, BOTH),
    TEST(skewed_tiles_are_checked, 1, CPU),
    TEST(an_inner_loop_is_checked, 1, BOTH),
    TEST(refined_levels_are_checked, 2, BOTH),
    TEST(a_random_kernel_is_not_blamed, 1, CPU),
    {0},
};
