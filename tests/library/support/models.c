#include "support/models.h"

#include "datawarehouse/variable.h"

#include <string.h>

slv_run_result run_graph(slv_graph *graph, const slv_run_desc *desc)
{
    slv_run_result result;
    const slv_status status = slv_run(graph, desc, &result);
    assert_int_equal(status != SLV_OK, result.stop_reason == SLV_STOP_FAILED);
    return result;
}

void give_numbers(slv_var *var)
{
    slv_graph *init = slv_graph_create(var->grid->rt, "init");
    ADD(init, .kernel = &number_points, .uses = {slv_computes(var)});
    slv_run_once(init);
}

slv_var_stats measure(slv_var *var)
{
    slv_var_stats stats = {0};
    slv_var_measure(var, &stats);
    assert_fine(var->grid->rt);
    return stats;
}

double first_value(slv_var *var)
{
    double values[3] = {0};
    assert_true(var->components <= SLV_LENGTH(values));
    slv_var_read(var, (slv_box){.hi = {1, 1, 1}}, values);
    assert_fine(var->grid->rt);
    return *values;
}

slv_status do_nothing(const slv_patch *patch)
{
    (void)patch;
    return SLV_OK;
}

heat make_heat(slv_runtime *rt, const slv_grid_desc *grid, int radius)
{
    heat made = {.rt = rt, .grid = slv_grid_create(rt, grid)};
    made.u = VARIABLE(made.grid, "u");
    made.change = SCALAR(rt, "change", .reduction = SLV_REDUCE_MAX);
    made.step = slv_graph_create(rt, "step");
    WALL(made.u, SLV_EVERY_WALL, SLV_NEUMANN, .value = 1);
    ADD(made.step, .kernel = &diffuse,
        .uses = {slv_reads_old(made.u, radius), slv_computes(made.u),
                 slv_constant(&radius, sizeof radius), slv_reduces(made.change)});
    assert_fine(rt);
    give_numbers(made.u);
    assert_fine(rt);
    return made;
}

void assert_equals_serial_run(const heat *ran, int radius)
{
    const slv_var_stats stats = measure(ran->u);
    if (here.rank > 0)
        return;
    const slv_grid_info info = slv_grid_describe(ran->grid);
    slv_grid_desc whole = {.patches = {1, 1, 1}};
    memcpy(whole.cells, info.cells, sizeof whole.cells);
    memcpy(whole.periodic, info.periodic, sizeof whole.periodic);
    const heat serial = make_heat(start_alone(), &whole, radius);
    RUN(serial.step, .max_steps = slv_graph_passes(ran->step));
    assert_true(stats.checksum == measure(serial.u).checksum);
    assert_exactly(slv_scalar_get(ran->change), slv_scalar_get(serial.change));
    finish(serial.rt);
}
