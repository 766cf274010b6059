/* The tiny tasks, "empty" and "row", as patch functions that are never merged. */
#include <stdlib.h>

#include "common/patches.h"
#include "common/tiny_tasks.h"
#include "drivers/driver.h"

enum {
    OLD,
    NEXT
};

/* A patch of the row is one cache line, with its number in every cell. */
enum {
    ROW_WIDTH = CACHE_LINE / sizeof(double)
};

typedef struct call_counts {
    int per_axis;
    patch_value *of_patch;
} call_counts;

static slv_status clear(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[0], i, j, k) = 0;
    return SLV_OK;
}

static slv_status count_call(const slv_patch *patch)
{
    const call_counts *counts = patch->user;
    const int *index = patch->index;
    const int n = counts->per_axis;
    counts->of_patch[index[0] + n * (index[1] + n * index[2])].value++;
    return SLV_OK;
}

static slv_status update_row(const slv_patch *patch)
{
    const int first = patch->box.lo[0];
    const double *old = &SLV_ELEMENT(double, patch->views[OLD], first, 0, 0);
    double *next = &SLV_ELEMENT(double, patch->views[NEXT], first, 0, 0);
    const double left = patch->index[0] > 0 ? old[-1] : old[0];
    const double right = patch->index[0] < ROW_PATCHES - 1 ? old[ROW_WIDTH] : old[0];
    const double value = row_task(left, old[0], right, *(const int *)patch->user);
    for (int i = 0; i < ROW_WIDTH; i++)
        next[i] = value;
    return SLV_OK;
}

static slv_var *create_variable(slv_grid *grid)
{
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u"});
    slv_var_set_wall(u, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_NEVER_READ});
    return u;
}

static bench_result measure_stencil(slv_runtime *rt, const bench_case *given, slv_var *u,
                                    slv_patch_function *function, void *user)
{
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(init,
                  &(slv_task_desc){.name = "clear", .function = clear, .uses = {slv_computes(u)}});
    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_add(step, &(slv_task_desc){.name = given->variant,
                                         .function = function,
                                         .user = user,
                                         .uses = {slv_reads_old(u, 1), slv_computes(u)}});
    return driver_measure(rt, given, init, step);
}

static bench_result measure_empty(slv_runtime *rt, const bench_case *given)
{
    const int per_axis = patches_per_axis(given);
    const int patches = per_axis * per_axis * per_axis;
    call_counts counts = {per_axis, bench_allocate(patches, sizeof(patch_value))};
    slv_var *u = create_variable(driver_cube(rt, given));
    bench_result result = measure_stencil(rt, given, u, count_call, &counts);
    result.answer = ranks_sum(mean_value(counts.of_patch, patches));
    free(counts.of_patch);
    return result;
}

static bench_result measure_row(slv_runtime *rt, const bench_case *given)
{
    const slv_grid_desc row = {.cells = {ROW_PATCHES * ROW_WIDTH}, .patch = {ROW_WIDTH}};
    slv_var *u = create_variable(slv_grid_create(rt, &row));
    int work = given->work;
    bench_result result = measure_stencil(rt, given, u, update_row, &work);
    slv_var_stats stats = {0};
    slv_var_measure(u, &stats);
    result.answer = stats.sum / row.cells[0];
    return result;
}

static void run(const bench_case *given)
{
    const bool is_row = bench_is(given, "row");
    if (!is_row && !bench_is(given, "empty"))
        bench_die("the variants are empty and row, not \"%s\"", given->variant);
    slv_runtime *rt = driver_start(given);
    const bench_result result = is_row ? measure_row(rt, given) : measure_empty(rt, given);
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
