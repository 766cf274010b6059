/* A step of one kernel, in one of the forms of forms_kernels.c. */
#include "drivers/driver.h"
#include "drivers/forms_kernels.h"

typedef struct form {
    const char *variant;
    const slv_kernel *kernel;
    bool is_flux;
    slv_use constant;
} form;

static form form_of(const bench_case *given)
{
    static const int axis = 1;
    static pressure_table table;
    for (int n = 0; n < TABLE_ENTRIES; n++)
        table.entries[n] = pressure_at(n * DENSITY_STEP);
    const form forms[] = {
        {"plain", &flux_by_hand, .is_flux = true},
        {"fmin", &flux_with_fmin, .is_flux = true},
        {"branches", &flux_with_branches, .is_flux = true},
        {"axis", &flux_with_axis, .is_flux = true, slv_constant(&axis, sizeof axis)},
        {"formula", &pressure_by_formula, .is_flux = false},
        {"table", &pressure_from_table, .constant = slv_constant(table.entries, sizeof table)},
        {"constant", &pressure_from_constant, .constant = slv_constant(&table, sizeof table)},
    };
    for (size_t n = 0; n < sizeof forms / sizeof *forms; n++)
        if (bench_is(given, forms[n].variant))
            return forms[n];
    bench_die(
        "the variants are plain, fmin, branches, axis, formula, table and constant, not \"%s\"",
        given->variant);
}

static void run(const bench_case *given)
{
    const form chosen = form_of(given);
    slv_runtime *rt = driver_start(given);
    slv_grid *grid = driver_cube(rt, given);
    slv_var *w = slv_var_create(grid, &(slv_var_desc){.name = "w", .components = COMPONENTS});
    slv_var_set_wall(w, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_NEUMANN});
    slv_var *found = slv_var_create(grid, chosen.is_flux ? &(slv_var_desc){.name = "flux",
                                                                           .centering = SLV_FACE_Y,
                                                                           .components = COMPONENTS}
                                                         : &(slv_var_desc){.name = "pressure"});

    slv_graph *init = slv_graph_create(rt, "init");
    slv_graph_add(init, &(slv_task_desc){.kernel = &stir_gas, .uses = {slv_computes(w)}});
    slv_graph *step = slv_graph_create(rt, "step");
    const slv_use read = slv_with_ghosts(slv_reads_old(w, 0), 0, chosen.is_flux ? 2 : 0, 0);
    slv_graph_add(step, &(slv_task_desc){.kernel = chosen.kernel,
                                         .uses = {read, slv_computes(found), chosen.constant}});

    bench_result result = driver_measure(rt, given, init, step);
    slv_var_stats stats;
    if (slv_var_measure(found, &stats) == SLV_OK)
        result.answer = stats.sum;
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
