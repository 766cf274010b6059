/* The Fortran module: its bounds, types and components, and the structs that it mirrors. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <mpi.h>
#include <selvedge/selvedge.h>
#include <string.h>

slv_patch_function fill, slope, give_up;

typedef struct scene {
    slv_runtime *rt;
    slv_grid *grid;
    slv_var *cells;
    slv_var *marks;
    slv_graph *graph;
} scene;

static const int mark = 7;

static scene make_scene(const char *flag, int layers)
{
    static const char *words[] = {"test", "--device=cpu", "--threads=2", NULL};
    words[3] = flag;
    scene it = {.rt = slv_start(&(slv_runtime_desc){.argc = flag ? 4 : 3, .argv = (char **)words})};
    it.grid = slv_grid_create(
        it.rt, &(slv_grid_desc){.cells = {16, 16, layers}, .patch = {4, 8, layers / 2}});
    it.cells = slv_var_create(it.grid,
                              &(slv_var_desc){.name = "cells", .type = SLV_FLOAT, .components = 2});
    it.marks = slv_var_create(it.grid, &(slv_var_desc){.name = "marks", .type = SLV_INT});
    slv_var_set_wall(it.cells, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_NEUMANN});
    it.graph = slv_graph_create(it.rt, "graph");
    return it;
}

static void add_fill(const scene *it, slv_var *floats, slv_use constant)
{
    slv_graph_add(it->graph, &(slv_task_desc){.name = "fill",
                                              .function = fill,
                                              .uses = {slv_computes(floats),
                                                       slv_computes(it->marks), constant}});
}

static void assert_slope(const char *flag, int layers, int levels)
{
    const scene it = make_scene(flag, layers);
    const slv_refined_region regions[] = {{1, {0.25, 0.25, 0}, {0.5, 0.5, 1}},
                                          {1, {0.5, 0.5, 0}, {0.75, 0.7, 1}}};
    if (levels > 1)
        slv_grid_adapt(
            it.grid,
            &(slv_adapt_desc){.levels = levels, .patch = 4, .regions = regions, .region_count = 2});
    slv_var *faces =
        slv_var_create(it.grid, &(slv_var_desc){.name = "faces", .centering = SLV_FACE_X});
    slv_scalar *error =
        slv_scalar_create(it.rt, &(slv_scalar_desc){.name = "error", .reduction = SLV_REDUCE_MAX});
    double expected = 3;
    add_fill(&it, it.cells, slv_constant(&mark, sizeof mark));
    slv_graph *step = slv_graph_create(it.rt, "step");
    slv_graph_add(step, &(slv_task_desc){.name = "slope",
                                         .function = slope,
                                         .user = &expected,
                                         .repeatable = true,
                                         .region = slv_interior(1),
                                         .uses = {slv_reads_old(it.cells, 0), slv_computes(faces),
                                                  slv_reduces(error)}});
    slv_run(step, &(slv_run_desc){.init = it.graph, .max_steps = 1, .dt.value = 1}, NULL);
    slv_var_stats marks = {0};
    slv_var_stats slopes = {0};
    slv_var_measure(it.marks, &marks);
    slv_var_measure(faces, &slopes);
    assert_string_equal(slv_failure_message(it.rt), "");
    assert_true(marks.min == mark && marks.max == mark);
    assert_true(slopes.max == expected && slv_scalar_get(error) == 0);
    assert_true(levels == 1 || slv_grid_describe_level(it.grid, 1).block_count > 1);
    assert_int_equal(slv_finish(it.rt), 0);
}

static void arrays_have_global_bounds(void **state)
{
    (void)state;
    assert_slope(NULL, 4, 1);
    assert_slope(NULL, 0, 1);
    assert_slope(NULL, 4, 2);
    assert_slope("--check", 4, 1);
    assert_slope("--protect=partial", 4, 1);
}

static void assert_fails(const scene *it, const char *words)
{
    assert_int_equal(slv_run_once(it->graph), SLV_TASK_FAILED);
    assert_non_null(strstr(slv_failure_message(it->rt), words));
    slv_failure_clear(it->rt);
    assert_int_equal(slv_finish(it->rt), 0);
}

static void mistakes_fail_the_task(void **state)
{
    (void)state;
    scene it = make_scene(NULL, 0);
    add_fill(&it, slv_var_create(it.grid, &(slv_var_desc){.name = "wide"}),
             slv_constant(&mark, sizeof mark));
    assert_fails(&it, "use 0, \"wide\", has the type double, but the array is of float");

    it = make_scene(NULL, 0);
    add_fill(&it, slv_var_create(it.grid, &(slv_var_desc){.name = "one", .type = SLV_FLOAT}),
             slv_constant(&mark, sizeof mark));
    assert_fails(&it, "has the components 0 to 0, and not 1");

    it = make_scene(NULL, 0);
    const float real = 7;
    add_fill(&it, it.cells, slv_constant(&real, sizeof real));
    assert_fails(&it, "use 2 does not hold one component of the type int");

    it = make_scene(NULL, 0);
    add_fill(&it, it.cells, (slv_use){0});
    assert_fails(&it, "it has the uses 0 to 1");

    _Static_assert(SLV_TASK_FAILED == 4, "the module has this number");
    it = make_scene(NULL, 0);
    slv_graph_add(
        it.graph,
        &(slv_task_desc){.name = "give_up", .function = give_up, .uses = {slv_computes(it.marks)}});
    assert_fails(&it, "it returned 4");
}

int main(void)
{
    int level = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level) != MPI_SUCCESS)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_have_global_bounds),
        cmocka_unit_test(mistakes_fail_the_task),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return MPI_Finalize() != MPI_SUCCESS || failed;
}
