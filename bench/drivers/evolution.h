/* What the drivers of the fusion suites share: many small tasks that advance a periodic cube. */
#ifndef BENCH_EVOLUTION_H
#define BENCH_EVOLUTION_H

#include "drivers/driver.h"

#define ADD_TASK(graph, body, ...) \
    slv_graph_add(graph, &(slv_task_desc){.kernel = &(body), .uses = {__VA_ARGS__}})

slv_grid *periodic_cube(slv_runtime *rt, const bench_case *given);

/* Appends the number to the name. */
slv_var *numbered_var(slv_grid *grid, slv_var_desc desc, int number);

/* Times `step`, and then starts again and makes the run `checked`, so that the answer comes from
 * the kernels that were timed and from a known number of steps. */
bench_result measure_evolution(slv_runtime *rt, const bench_case *given, slv_graph *step,
                               slv_run_desc checked);

uint64_t checksum_of(slv_var *const *vars, int count);

#endif
