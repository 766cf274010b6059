/* --check names each kind of mistake in a task's body. The property test shows that it finds none
 * where there is none. */
#include "support/harness.h"
#include "support/models.h"

static struct {
    slv_runtime *rt;
    slv_var *u;
    slv_var *v;
} the;

static void set_up(slv_type type)
{
    the.rt = start("--check --threads 2");
    slv_grid *grid = GRID(the.rt, {12, 12}, .patch = {4, 4});
    the.u = VARIABLE(grid, "u");
    the.v = VARIABLE(grid, "v", .type = type);
    WALL(the.u, SLV_EVERY_WALL, SLV_NEUMANN);
    WALL(the.u, SLV_X_LOW, SLV_NEVER_READ);
    give_numbers(the.u);
}

static void run_task(slv_task_desc task, const planned_mistake *made)
{
    task.name = "sloppy";
    task.uses[0] = slv_reads_old(the.u, 1);
    task.uses[1] = slv_computes(the.v);
    task.uses[2] = slv_constant(made, sizeof *made);
    slv_graph *graph = slv_graph_create(the.rt, "step");
    slv_graph_add(graph, &task);
    slv_run_once(graph);
}

#define IN_KERNEL(...) \
    run_task((slv_task_desc){.kernel = &make_mistake}, &(planned_mistake){__VA_ARGS__})
#define assert_found(...) assert_failure(the.rt, SLV_TASK_FAILED, "--check: ", __VA_ARGS__)

static void mistakes_of_a_kernel(void)
{
    set_up(SLV_DOUBLE);
    IN_KERNEL(READS, {9, 5}, .offset = {1, 0});
    assert_exactly(measure(the.v).sum, measure(the.u).sum + 1);
    IN_KERNEL(READS, {9, 5}, .offset = {2, 0});
    assert_found("task \"sloppy\", at (9, 5, 0) in patch (2, 1, 0)", "\"u\" at offset (2, 0, 0)",
                 "beyond the ghosts");
    IN_KERNEL(READS, {5, 11}, .offset = {0, -1000000});
    assert_found("\"u\" at offset (0, -1000000, 0)", "beyond the ghosts");
    IN_KERNEL(READS, {5, 5}, .offset = {1, -1});
    assert_found("\"u\" at offset (1, -1, 0)", "slv_with_corners");
    IN_KERNEL(READS, {0, 7}, .offset = {-1, 0});
    assert_found("at (0, 7, 0)", "\"u\" at offset (-1, 0, 0)", "SLV_NEVER_READ");
    IN_KERNEL(READS, {5, 5}, .component = 1);
    assert_found("component 1 of \"u\"", "no such component");
    IN_KERNEL(SKIPS, .at = {11, 11});
    assert_found("task \"sloppy\", at (11, 11, 0)", "leaves \"v\" unwritten");
    IN_KERNEL(MAKES_NAN, .at = {3, 8});
    assert_found("task \"sloppy\", at (3, 8, 0)", "makes \"v\" NaN");
    finish(the.rt);
}

static void in_wall(const planned_mistake *made)
{
    WALL(the.u, SLV_Y_HIGH, SLV_WALL_KERNEL, .kernel = &make_mistake,
         .uses = {slv_constant(made, sizeof *made)});
    IN_KERNEL(READS, .at = {5, 5});
}

static void mistakes_of_a_wall_kernel(void)
{
    set_up(SLV_DOUBLE);
    in_wall(&(planned_mistake){READS, .at = {6, 12}});
    assert_fine(the.rt);
    in_wall(&(planned_mistake){READS, {6, 12}, .offset = {0, -1}});
    assert_found("at (6, 12, 0)", "\"u\" at offset (0, -1, 0)");
    in_wall(&(planned_mistake){SKIPS, .at = {6, 12}});
    assert_found("make_mistake", "at (6, 12, 0)", "leaves \"u\" unwritten");
    in_wall(&(planned_mistake){MAKES_NAN, .at = {6, 12}});
    assert_found("at (6, 12, 0)", "makes \"u\" NaN");
    finish(the.rt);
}

static void set_output(const slv_patch *patch, int i, int j, double value)
{
    const slv_type type = *(const slv_type *)patch->user;
    if (type == SLV_DOUBLE)
        SLV_ELEMENT(double, patch->views[1], i, j, 0) = value;
    else if (type == SLV_FLOAT)
        SLV_ELEMENT(float, patch->views[1], i, j, 0) = (float)value;
    else
        SLV_ELEMENT(int, patch->views[1], i, j, 0) = (int)value;
}

static slv_status sloppy_function(const slv_patch *patch)
{
    const planned_mistake *made = patch->views[2].data;
    const slv_view u = patch->views[0];
    SLV_FOR_BOX (patch->box, i, j, k) {
        const int x = i + made->offset[0];
        const int y = j + made->offset[1];
        if (i != made->at[0] || j != made->at[1])
            set_output(patch, i, j, SLV_ELEMENT(double, u, i, j, k));
        else if (made->kind == READS)
            set_output(patch, i, j, 1 * SLV_ELEMENT(double, u, x, y, k) + 0.0);
        else if (made->kind == MAKES_NAN)
            set_output(patch, i, j, NAN);
        else if (made->kind == READS_OUTPUT)
            SLV_ELEMENT(double, patch->views[1], i - 1, j, k) +=
                SLV_ELEMENT(double, patch->views[1], i, j, k);
        else if (made->kind == READS_UNDECLARED)
            set_output(patch, i, j, SLV_ELEMENT(double, patch->views[5], i, j, k));
        else if (made->kind == WRITES_INPUT)
            SLV_ELEMENT(double, u, i, j, k) = -1;
        else if (made->kind == WRITES_OUTSIDE) {
            set_output(patch, i, j, 1);
            set_output(patch, x, y, 1);
        }
    }
    return SLV_OK;
}

#define IN_FUNCTION(type, ...)                                                        \
    run_task((slv_task_desc){.function = sloppy_function, .user = &(slv_type){type}}, \
             &(planned_mistake){__VA_ARGS__})

static void mistakes_of_a_patch_function(void)
{
    set_up(SLV_DOUBLE);
    IN_FUNCTION(SLV_DOUBLE, READS, {7, 5}, .offset = {1, 0});
    assert_exactly(measure(the.v).sum, measure(the.u).sum + 1);
    IN_FUNCTION(SLV_DOUBLE, READS, {7, 5}, .offset = {2, 0});
    assert_found("task \"sloppy\", at (7, 5, 0) in patch (1, 1, 0)", "from \"u\" at (9, 5, 0)",
                 "beyond the ghosts");
    IN_FUNCTION(SLV_DOUBLE, READS, {7, 4}, .offset = {1, -1});
    assert_found("from \"u\" at (8, 3, 0)", "slv_with_corners");
    IN_FUNCTION(SLV_DOUBLE, READS, {0, 7}, .offset = {-1, 0});
    assert_found("from \"u\" at (-1, 7, 0)", "SLV_NEVER_READ");
    IN_FUNCTION(SLV_DOUBLE, SKIPS, .at = {11, 11});
    assert_found("at (11, 11, 0)", "leaves \"v\" unwritten");
    IN_FUNCTION(SLV_DOUBLE, MAKES_NAN, .at = {3, 8});
    assert_found("at (3, 8, 0)", "makes \"v\" NaN");
    IN_FUNCTION(SLV_DOUBLE, READS_OUTPUT, .at = {6, 5});
    assert_found("from \"v\" at (6, 5, 0)", "has not written");
    IN_FUNCTION(SLV_DOUBLE, READS_UNDECLARED, .at = {6, 5});
    assert_found("at (6, 5, 0)", "a view beyond the 3 that it declares");
    IN_FUNCTION(SLV_DOUBLE, WRITES_INPUT, .at = {6, 5});
    assert_found("at (6, 5, 0)", "writes \"u\", which it declares only as read");
    IN_FUNCTION(SLV_DOUBLE, WRITES_OUTSIDE, {7, 5}, .offset = {1, 0});
    assert_found("at (8, 5, 0)", "writes \"v\", outside its own points");
    assert_exactly(measure(the.u).min, 0); /* it wrote only to a copy */
    finish(the.rt);
}

static void mistakes_with_narrow_types(void)
{
    set_up(SLV_FLOAT);
    IN_FUNCTION(SLV_FLOAT, READS, {7, 5}, .offset = {2, 0});
    assert_found("at (7, 5, 0)", "makes \"v\" from \"u\"", "beyond the ghosts");
    IN_FUNCTION(SLV_FLOAT, SKIPS, .at = {2, 9});
    assert_found("at (2, 9, 0)", "leaves \"v\" unwritten");
    finish(the.rt);

    set_up(SLV_INT);
    IN_FUNCTION(SLV_INT, SKIPS, .at = {2, 9});
    assert_found("at (2, 9, 0)", "leaves \"v\" unwritten");
    finish(the.rt);
}

SUITE(check) = {
    TEST(mistakes_of_a_kernel, 1, BOTH),
    TEST(mistakes_of_a_kernel, 3, CPU),
    TEST(mistakes_of_a_wall_kernel, 2, CPU),
    TEST(mistakes_of_a_patch_function, 1, BOTH),
    TEST(mistakes_of_a_patch_function, 3, CPU),
    TEST(mistakes_with_narrow_types, 1, CPU),
    {0},
};
