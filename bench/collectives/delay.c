/* How much of a message's delay a Jacobi step on 2 ranks hides. The delay is `work` percent of the
 * time that a rank's interior takes, which is timed as a problem of its own on each rank alone.
 * Short blocks of the three alternate, since the result is a difference of their times. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "collectives/slow_wire.h"
#include "drivers/driver.h"

extern const slv_kernel start, relax;

enum {
    BLOCKS = 31
};

typedef struct solver {
    slv_runtime *rt;
    slv_graph *step;
    slv_scalar *residual;
} solver;

static solver make_solver(slv_runtime *rt, const bench_case *given, int planes)
{
    const int cells = given->cells;
    const int patch = given->patch;
    const int variable = 0;
    slv_grid *grid = slv_grid_create(
        rt, &(slv_grid_desc){.cells = {cells, cells, planes}, .patch = {patch, patch, patch}});
    slv_var *u = slv_var_create(grid, &(slv_var_desc){.name = "u", .centering = SLV_NODE});
    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(init,
                  &(slv_task_desc){.kernel = &start,
                                   .uses = {slv_computes(u), slv_constant(&cells, sizeof cells),
                                            slv_constant(&variable, sizeof variable)}});
    slv_run_once(init);
    const solver made = {
        rt, slv_graph_create(rt, "step"),
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "residual", .reduction = SLV_REDUCE_SUM})};
    slv_graph_add(made.step, &(slv_task_desc){.kernel = &relax,
                                              .uses = {slv_reads_old(u, 1), slv_computes(u),
                                                       slv_reduces(made.residual)},
                                              .region = slv_interior(1)});
    return made;
}

static double time_per_step(const solver *it, int steps, double delay)
{
    slv_run_result result = {0};
    wire_set_delay(delay);
    ranks_start_clock();
    if (slv_run(it->step, &(slv_run_desc){.max_steps = steps}, &result))
        bench_die("%s", slv_failure_message(it->rt));
    return ranks_max(result.seconds) / steps;
}

static double median(double *values)
{
    qsort(values, BLOCKS, sizeof *values, bench_compare_doubles);
    return values[BLOCKS / 2];
}

static void run(const bench_case *given)
{
    if (given->work < 1)
        bench_die("give the delay as work=PERCENT of the interior's time");
    if (given->cells % (2 * given->patch))
        bench_die("the ranks need equal shares, so cells must be a multiple of twice the patch");
    wire_open();
    MPI_Comm self = MPI_COMM_SELF;
    const solver shared = make_solver(driver_start(given), given, given->cells);
    const solver interior = make_solver(
        slv_start(&(slv_runtime_desc){.argc = given->argc, .argv = given->argv, .comm = &self}),
        given, given->cells / 2);
    time_per_step(&shared, 4, 0);
    const double block_seconds = 1e-3 * given->milliseconds / BLOCKS;
    const int steps = 4 + (int)(block_seconds / time_per_step(&interior, 4, 0));

    double delays[BLOCKS];
    double prompt[BLOCKS];
    double hidden[BLOCKS];
    for (int block = 0; block < BLOCKS; block++) {
        delays[block] = time_per_step(&interior, steps, 0) * given->work / 100;
        double times[2];
        for (int turn = block; turn < block + 2; turn++)
            times[turn % 2] = time_per_step(&shared, steps, turn % 2 ? delays[block] : 0);
        prompt[block] = times[0];
        hidden[block] = 1 - (times[1] - times[0]) / delays[block];
    }
    if (ranks_mine() == 0)
        printf("result seconds_per_step=%.6g steps=%" PRId64
               " answer=%.17g delay=%.6g hidden=%.4f\n",
               median(prompt), slv_graph_passes(shared.step), slv_scalar_get(shared.residual),
               median(delays), median(hidden));
    if (fflush(stdout) || slv_finish(interior.rt) || slv_finish(shared.rt))
        bench_die("the result cannot be written, or a runtime has failed");
    wire_close();
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
