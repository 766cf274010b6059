#include "drivers/driver.h"

#include <stdlib.h>

typedef struct stepping {
    slv_runtime *rt;
    slv_graph *step;
    slv_run_desc run; /* its `init` is NULL once that has run */
    double compile_seconds;
} stepping;

static void exit_on_failure(slv_runtime *rt)
{
    if (slv_agree(rt) == SLV_OK)
        return;
    const int status = slv_finish(rt);
    CHECK_MPI(MPI_Finalize());
    exit(status);
}

slv_runtime *driver_start(const bench_case *given)
{
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = given->argc, .argv = given->argv});
    exit_on_failure(rt);
    return rt;
}

slv_grid *driver_cube(slv_runtime *rt, const bench_case *given)
{
    const int cells = given->cells;
    const int patch = given->patch;
    return slv_grid_create(
        rt, &(slv_grid_desc){.cells = {cells, cells, cells}, .patch = {patch, patch, patch}});
}

static double advance(void *state, int tuning, int steps)
{
    (void)tuning;
    stepping *self = state;
    slv_run_result result = {0};
    self->run.max_steps = steps;
    slv_run(self->step, &self->run, &result);
    exit_on_failure(self->rt);
    if (self->run.init)
        self->compile_seconds = result.compile_seconds;
    self->run.init = NULL;
    return ranks_max(result.seconds);
}

bench_result driver_measure(slv_runtime *rt, const bench_case *given, slv_graph *init,
                            slv_graph *step)
{
    return driver_measure_run(rt, given, step, (slv_run_desc){.init = init});
}

bench_result driver_measure_run(slv_runtime *rt, const bench_case *given, slv_graph *step,
                                slv_run_desc run)
{
    stepping self = {rt, step, run, 0};
    bench_result result = bench_measure(given, advance, &self, 1);
    result.compile_seconds = ranks_max(self.compile_seconds);
    return result;
}

void driver_finish(slv_runtime *rt, const bench_result *result)
{
    exit_on_failure(rt);
    if (slv_finish(rt) != 0)
        exit(EXIT_FAILURE);
    ranks_report(result);
}
