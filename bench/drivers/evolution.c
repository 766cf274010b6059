#include "drivers/evolution.h"

#include <stdio.h>

#include "common/checksum.h"

slv_grid *periodic_cube(slv_runtime *rt, const bench_case *given)
{
    const int cells = given->cells;
    const int patch = given->patch;
    return slv_grid_create(rt, &(slv_grid_desc){.cells = {cells, cells, cells},
                                                .patch = {patch, patch, patch},
                                                .periodic = {true, true, true}});
}

slv_var *numbered_var(slv_grid *grid, slv_var_desc desc, int number)
{
    char name[64];
    (void)snprintf(name, sizeof name, "%s %d", desc.name, number);
    desc.name = name;
    return slv_var_create(grid, &desc);
}

bench_result measure_evolution(slv_runtime *rt, const bench_case *given, slv_graph *step,
                               slv_run_desc checked)
{
    const bench_result result = driver_measure_run(rt, given, step, checked);
    slv_run(step, &checked, NULL);
    return result;
}

uint64_t checksum_of(slv_var *const *vars, int count)
{
    uint64_t checksum = 0;
    for (int n = 0; n < count; n++) {
        slv_var_stats stats;
        if (slv_var_measure(vars[n], &stats) == SLV_OK)
            checksum = checksum_with_field(checksum, stats.checksum);
    }
    return checksum;
}
