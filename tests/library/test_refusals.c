/* Each bad declaration is refused with the names that the user needs to find it. */
#include "support/harness.h"
#include "support/models.h"
#include "support/spy.h"

#include <selvedge/detail/sweep.h>

static struct {
    slv_runtime *rt;
    slv_grid *grid;
    slv_var *u;
    slv_var *v;
    slv_var *scratch;
    slv_scalar *total;
    slv_scalar *rate;
} the;

#define assert_refused(...) assert_failure(the.rt, SLV_BAD_INPUT, __VA_ARGS__)

/* Adds a patch function of this name, with the uses that follow. */
#define TASK(graph, task_name, ...) \
    ADD(graph, .name = (task_name), .function = do_nothing, .uses = {__VA_ARGS__})

static void set_up(void)
{
    the.rt = start("");
    the.grid = GRID(the.rt, {6, 4}, .patch = {2, 2}, .periodic = {false, true});
    the.u = VARIABLE(the.grid, "u");
    the.v = VARIABLE(the.grid, "v");
    the.scratch = VARIABLE(the.grid, "scratch", .temporary = true);
    the.total = SCALAR(the.rt, "total", .reduction = SLV_REDUCE_SUM);
    the.rate = SCALAR(the.rt, "rate");
    give_numbers(the.u);
}

static slv_graph *new_graph(void)
{
    return slv_graph_create(the.rt, "step");
}

static void bad_grids(void)
{
    set_up();
    assert_null(GRID(the.rt, .cells = {0}));
    assert_refused("0 cells along x");
    GRID(the.rt, .cells = {4, 0, 4});
    assert_refused("0 cells along y");
    GRID(the.rt, .cells = {4, 4, -1});
    assert_refused("-1 cells along z");
    GRID(the.rt, {4}, .patch = {2}, .patches = {2});
    assert_refused("along x", "not 2 and 2");
    GRID(the.rt, {4, 4}, .patches = {1, 5});
    assert_refused("5 patches along y", "4 cells");
    GRID(the.rt, {4}, .lower = {2}, .upper = {1});
    assert_refused("upper 1", "lower 2");
    GRID(the.rt, {4}, .upper = {NAN});
    assert_refused("along x", "nan");
    slv_grid_create(the.rt, NULL);
    assert_refused("slv_grid_create", "NULL");
    GRID(the.rt, .cells = {1000000000, 1000000000, 1000000000});
    assert_failure(the.rt, SLV_NO_MEMORY, "1000000000 x 1000000000 x 1000000000");
    finish(the.rt);
}

static void bad_variables_and_scalars(void)
{
    set_up();
    assert_null(VARIABLE(the.grid, ""));
    assert_refused("a variable needs a name");
    VARIABLE(the.grid, "u");
    assert_refused("\"u\" already");
    VARIABLE(the.grid, "w", .centering = SLV_FACE_Z);
    assert_refused("\"w\"", "no z faces");
    VARIABLE(the.grid, "w", .type = (slv_type)9);
    assert_refused("\"w\"", "type 9");
    VARIABLE(the.grid, "w", .components = -1);
    assert_refused("\"w\"", "-1 components");
    assert_null(SCALAR(the.rt, NULL));
    assert_refused("a scalar needs a name");
    SCALAR(the.rt, "rate");
    assert_refused("\"rate\" already");
    SCALAR(the.rt, "odd", .reduction = (slv_reduction)9);
    assert_refused("\"odd\"", "reduction 9");
    finish(the.rt);
}

static void bad_walls(void)
{
    set_up();
    WALL(the.u, SLV_Y_LOW, SLV_DIRICHLET);
    assert_refused("\"u\"", "y-", "periodic");
    WALL(the.u, SLV_X_LOW, SLV_DIRICHLET, .value = NAN);
    assert_refused("\"u\"", "nan");
    WALL(the.u, SLV_X_LOW, SLV_WALL_KERNEL);
    assert_refused("\"u\"", "SLV_WALL_KERNEL and a kernel");
    WALL(the.u, SLV_X_LOW, SLV_WALL_KERNEL, .kernel = &halve, .uses = {slv_reduces(the.total)});
    assert_refused("\"u\"", "only read variables, scalars and constants");
    WALL(the.u, SLV_X_LOW, SLV_WALL_KERNEL, .kernel = &number_points);
    assert_refused("\"u\"", "number_points");
    WALL(VARIABLE(the.grid, "cost", .centering = SLV_PER_PATCH), SLV_X_LOW, SLV_NEUMANN);
    assert_refused("\"cost\"", "no walls");
    WALL(the.u, SLV_X_LOW, SLV_ROBIN, .coefficient = -1);
    assert_refused("\"u\"", "coefficient -1");
    WALL(the.u, SLV_X_LOW, SLV_NEUMANN, .coefficient = 1);
    assert_refused("\"u\"", "is for Robin walls");

    slv_graph *graph = new_graph();
    TASK(graph, "reach", slv_reads_old(the.u, 7));
    WALL(the.u, SLV_X_LOW, SLV_NEVER_READ);
    slv_run_once(graph);
    assert_refused("\"reach\"", "\"u\"", "x+", "no boundary condition");
    WALL(the.u, SLV_X_HIGH, SLV_NEUMANN);
    slv_run_once(graph);
    assert_refused("\"reach\"", "\"u\"", "7 points", "x+", "6 cells");
    finish(the.rt);
}

static void bad_uses(void)
{
    set_up();
    slv_graph *graph = new_graph();
    slv_var *cost = VARIABLE(the.grid, "cost", .centering = SLV_PER_PATCH);
    slv_var *flux = VARIABLE(the.grid, "flux", .centering = SLV_FACE_X);
    assert_int_equal(ADD(graph, .name = "t", .uses = {slv_computes(the.u)}), SLV_BAD_INPUT);
    assert_refused("\"t\"", "needs a kernel or patch functions");
    ADD(graph, .kernel = &number_points, .function = do_nothing, .uses = {slv_computes(the.u)});
    assert_refused("\"number_points\"", "not both");
    TASK(graph, "t", slv_reduces(the.total));
    assert_refused("\"t\"", "uses no variable");
    TASK(graph, "t", slv_computes(NULL));
    assert_refused("\"t\"", "use 0", "NULL");
    TASK(graph, "t", [1] = slv_computes(the.u));
    assert_refused("\"t\"", "use 0 is empty");
    TASK(graph, "t", slv_computes(the.u), slv_constant(NULL, 8));
    assert_refused("\"t\"", "use 1", "without data");
    TASK(graph, "t", slv_computes(the.u), slv_reduces(the.rate));
    assert_refused("\"t\"", "\"rate\"", "reduces a parameter");
    TASK(graph, "t", slv_reads_old(the.u, -1));
    assert_refused("\"t\"", "\"u\"", "ghost width");
    TASK(graph, "t", slv_reads_old(the.u, SLV_MAX_GHOSTS + 1));
    assert_refused("\"t\"", "\"u\"", "ghost width");
    TASK(graph, "t", slv_with_ghosts(slv_computes(the.u), 1, 0, 0));
    assert_refused("\"t\"", "\"u\"", "has ghosts");
    TASK(graph, "t", slv_reads_old(cost, 1));
    assert_refused("\"t\"", "\"cost\"", "has ghosts");
    TASK(graph, "t", slv_computes(the.u), slv_modifies(the.u));
    assert_refused("\"t\"", "\"u\" twice");
    TASK(graph, "t", slv_computes(the.u), slv_computes(VARIABLE(GRID(the.rt, .cells = {4}), "w")));
    assert_refused("\"t\"", "\"w\"", "another grid", "\"u\"");
    ADD(graph, .function = do_nothing, .any_box = true, .uses = {slv_computes(cost)});
    assert_refused("\"task 1\"", "any_box", "\"cost\"");
    ADD(graph, .function = do_nothing, .region = slv_interior(1),
        .uses = {slv_computes(the.u), slv_computes(flux)});
    assert_refused("\"u\" and \"flux\"", "different points");
    ADD(graph, .kernel = &number_points, .region = slv_interior(-1), .uses = {slv_computes(the.u)});
    assert_refused("\"number_points\"", "negative layers");
    ADD(graph, .kernel = &number_points, .region = slv_at_wall(SLV_Y_HIGH, 1),
        .uses = {slv_computes(the.u)});
    assert_refused("\"number_points\"", "one wall that the grid has");
    ADD(graph, .kernel = &number_points, .uses = {slv_computes(cost)});
    assert_refused("\"number_points\"", "\"cost\"", "only a patch function");
    finish(the.rt);
}

static void uses_that_do_not_fit_the_kernel(void)
{
    set_up();
    slv_graph *graph = new_graph();
    ADD(graph, .kernel = &add_one, .uses = {slv_computes(the.u)});
    assert_refused("add_one has 2 arguments", "1 uses");
    ADD(graph, .kernel = &add_one, .uses = {slv_reads_old(the.u, 0), slv_modifies(the.v)});
    assert_refused("argument next", "SLV_OUT(double)", "\"v\"", "SLV_INOUT(double)");
    ADD(graph, .kernel = &number_points,
        .uses = {slv_computes(VARIABLE(the.grid, "single", .type = SLV_FLOAT))});
    assert_refused("\"single\"", "SLV_OUT(float)");
    ADD(graph, .kernel = &locate_points, .uses = {slv_computes(the.u)});
    assert_refused("\"u\"", "SLV_OUT_N(double, 3)");
    ADD(graph, .kernel = &halve,
        .uses = {slv_reads_old(the.u, 0), slv_computes(the.u), slv_reduces(the.total)});
    assert_refused("argument largest", "SLV_MAX", "\"total\"", "SLV_SUM");
    ADD(graph, .kernel = &plant_nan, .uses = {slv_modifies(the.u), slv_constant("a", 2)});
    assert_refused("argument where", "12 bytes", "2 bytes");
    slv_kernel older = number_points;
    older.version = 0;
    ADD(graph, .kernel = &older, .uses = {slv_computes(the.u)});
    assert_refused("\"number_points\"", "version 0", "rebuild");
    finish(the.rt);
}

static void a_missing_producer(void)
{
    set_up();
    slv_graph *graph = new_graph();
    TASK(graph, "reader", slv_reads_new(the.u, 0));
    slv_run_once(graph);
    assert_refused("\"reader\"", "\"u\"", "no task in graph \"step\" computes it");

    const slv_use needs[] = {slv_reads_old(the.v, 0), slv_modifies(the.v),
                             slv_reads_old(the.scratch, 0), slv_modifies(the.scratch)};
    for (int n = 0; n < SLV_LENGTH(needs); n++) {
        slv_graph *inner = new_graph();
        TASK(inner, "reader", needs[n]);
        slv_graph *outer = slv_graph_create(the.rt, "outer");
        REPEAT(outer, inner, .max_passes = 2);
        for (int nested = 0; nested < 2; nested++) {
            slv_run_once(nested ? outer : inner);
            assert_refused("task \"reader\"", n < 2 ? "\"v\"" : "\"scratch\"");
        }
    }
    finish(the.rt);
}

static void a_temporary_does_not_outlive_its_pass(void)
{
    set_up();
    slv_graph *graph = new_graph();
    TASK(graph, "reader", slv_reads_old(the.scratch, 0));
    TASK(graph, "maker", slv_computes(the.scratch));
    slv_run_once(graph);
    assert_refused("task \"reader\"", "\"scratch\"", "temporary");

    slv_graph *inner = new_graph();
    TASK(inner, "maker", slv_computes(the.scratch));
    slv_graph *outer = slv_graph_create(the.rt, "outer");
    REPEAT(outer, inner, .max_passes = 2);
    TASK(outer, "reader", slv_reads_new(the.scratch, 0));
    slv_run_once(outer);
    assert_refused("task \"reader\"", "\"scratch\"");
    finish(the.rt);
}

static void two_producers(void)
{
    set_up();
    slv_graph *graph = new_graph();
    ADD(graph, .name = "inside", .kernel = &number_points, .region = slv_interior(1),
        .uses = {slv_computes(the.v)});
    ADD(graph, .name = "edge", .kernel = &number_points, .region = slv_at_wall(SLV_X_LOW, 2),
        .uses = {slv_computes(the.v)});
    slv_run_once(graph);
    assert_refused("\"inside\" and \"edge\"", "both compute \"v\"");
    finish(the.rt);
}

static void a_cycle(void)
{
    set_up();
    slv_graph *graph = new_graph();
    TASK(graph, "bystander", slv_reads_new(the.u, 0));
    TASK(graph, "hen", slv_reads_new(the.v, 0), slv_computes(the.u));
    TASK(graph, "egg", slv_reads_new(the.u, 0), slv_computes(the.v));
    slv_run_once(graph);
    assert_refused("cycle: task \"hen\" needs \"v\" from \"egg\", which needs \"u\" from \"hen\"");

    graph = new_graph();
    TASK(graph, "snake", slv_computes(the.v), slv_reduces(the.total), slv_reads_scalar(the.total));
    slv_run_once(graph);
    assert_refused("cycle: task \"snake\" needs \"total\" from \"snake\"");
    finish(the.rt);
}

static void bad_loops(void)
{
    set_up();
    slv_graph *inner = slv_graph_create(the.rt, "inner");
    slv_graph *outer = slv_graph_create(the.rt, "outer");
    REPEAT(outer, inner, .max_passes = 0);
    assert_refused("\"inner\"", "max_passes");
    REPEAT(outer, inner, .until = the.total);
    REPEAT(inner, outer, .max_passes = 1); /* NOLINT(readability-suspicious-call-argument) */
    assert_refused("\"inner\" cannot repeat \"outer\"", "contains it");
    slv_run_once(outer);
    assert_refused("\"inner\"", "\"total\"", "none of its tasks reduces");
    TASK(inner, "within", slv_reads_old(the.u, 0), slv_reduces(the.total));
    TASK(outer, "without", slv_reads_old(the.u, 0), slv_reduces(the.total));
    slv_run_once(outer);
    assert_refused("\"total\" is reduced both", "\"outer\"", "\"within\"");
    finish(the.rt);
}

static void bad_runs_and_looks(void)
{
    set_up();
    slv_graph *graph = new_graph();
    RUN(graph, .dt.value = 1);
    assert_refused("\"step\"", "never end");
    RUN(graph, .max_steps = -1);
    assert_refused("\"step\"", "negative");
    RUN(graph, .max_steps = 1, .dt.value = NAN);
    assert_refused("\"step\"", "NaN");
    RUN(graph, .end_time = 1);
    assert_refused("\"step\"", "needs a time step");
    RUN(graph, .until = the.total);
    assert_refused("\"step\"", "until");

    double value = 0;
    slv_var_read(the.u, (slv_box){{5, 0}, {7, 1}}, &value);
    assert_refused("\"u\"", "(7, 1, 1)", "outside");
    slv_var_read(the.v, (slv_box){.hi = {1, 1}}, &value);
    assert_refused("\"v\" has no value");
    slv_var_measure(the.scratch, &(slv_var_stats){0});
    assert_refused("\"scratch\"", "temporary");
    slv_var_measure(the.u, NULL);
    assert_refused("slv_var_measure", "NULL");
    finish(the.rt);
}

static void calls_after_a_failure_do_nothing(void)
{
    set_up();
    slv_fail(the.rt, SLV_BAD_INPUT, "the first");
    slv_var *w = VARIABLE(GRID(the.rt, .cells = {4}), "w");
    slv_scalar *s = SCALAR(the.rt, "s");
    slv_graph *graph = new_graph();
    assert_true(!w && !s && !graph);
    slv_scalar_set(s, 1);
    assert_true(isnan(slv_scalar_get(s)));
    assert_true(WALL(w, SLV_X_LOW, SLV_NEUMANN) && TASK(graph, "t", slv_computes(w)) &&
                REPEAT(graph, graph, .until = s) && slv_run_once(graph) &&
                slv_var_read(w, slv_var_box(w), NULL) && slv_var_measure(w, NULL));
    assert_int_equal(slv_graph_passes(graph), 0);
    assert_refused("the first");
    finish(the.rt);
}

static void a_gpu_function_without_a_gpu(void)
{
    set_up();
    slv_graph *graph = new_graph();
    ADD(graph, .name = "fast", .gpu_function = do_nothing, .uses = {slv_computes(the.v)});
    slv_run_once(graph);
    assert_refused("\"fast\"", "only a gpu_function");
    finish(the.rt);
}

static void a_wall_kernel_that_was_not_built_for_the_gpu(void)
{
    set_up();
    spy.cpu_bound_kernel = &mirror_wall;
    WALL(the.u, SLV_EVERY_WALL, SLV_WALL_KERNEL, .kernel = &mirror_wall);
    slv_graph *graph = new_graph();
    ADD(graph, .kernel = &add_one, .uses = {slv_reads_old(the.u, 1), slv_computes(the.v)});
    spy.counts.sweeps = 0;
    slv_run_once(graph);
    assert_exactly(first_value(the.v), 1);
    assert_int_equal(spy.counts.sweeps, 0);

    ADD(graph, .name = "fast", .gpu_function = do_nothing, .uses = {slv_reads_old(the.u, 1)});
    slv_run_once(graph);
    assert_refused("\"fast\"", "mirror_wall");
    finish(the.rt);
}

SUITE(refusals) = {
    TEST(bad_grids, 1, CPU),
    TEST(bad_variables_and_scalars, 1, CPU),
    TEST(bad_walls, 2, CPU),
    TEST(bad_uses, 1, CPU),
    TEST(uses_that_do_not_fit_the_kernel, 1, CPU),
    TEST(a_missing_producer, 2, CPU),
    TEST(a_temporary_does_not_outlive_its_pass, 1, CPU),
    TEST(two_producers, 2, CPU),
    TEST(a_cycle, 2, CPU),
    TEST(bad_loops, 2, CPU),
    TEST(bad_runs_and_looks, 2, CPU),
    TEST(calls_after_a_failure_do_nothing, 2, CPU),
    TEST(a_gpu_function_without_a_gpu, 1, CPU),
    TEST(a_wall_kernel_that_was_not_built_for_the_gpu, 1, GPU),
    {0},
};
