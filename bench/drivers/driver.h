/* What the Selvedge drivers share. Each case gets a runtime of its own. */
#ifndef BENCH_DRIVER_H
#define BENCH_DRIVER_H

#include <selvedge/selvedge.h>

#include "common/ranks.h"

/* Starts a runtime with the flags that follow the case. */
slv_runtime *driver_start(const bench_case *given);

/* The case's cube, in its patches. */
slv_grid *driver_cube(slv_runtime *rt, const bench_case *given);

/* Runs `init` once, and times `step`. */
bench_result driver_measure(slv_runtime *rt, const bench_case *given, slv_graph *init,
                            slv_graph *step);

/* The same, with the `init` and the time step of `run`. */
bench_result driver_measure_run(slv_runtime *rt, const bench_case *given, slv_graph *step,
                                slv_run_desc run);

/* Ends the runtime, and reports the result if nothing has failed. */
void driver_finish(slv_runtime *rt, const bench_result *result);

#endif
