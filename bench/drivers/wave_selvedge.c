/* The wave equation u' = v, v' = div grad u under classical Runge-Kutta, with a task for each rate
 * and each update. */
#include "drivers/driver.h"
#include "drivers/evolution.h"

extern const slv_kernel pluck, accelerate, look_ahead, blend_rates, add_motion;

enum {
    U,
    V,
    FIELDS,

    STAGES = 4,
    CHECKED_STEPS = 10
};

#define CFL 0.5

static const char *const names[FIELDS] = {"u", "v"};

static slv_graph *step_graph(slv_runtime *rt, slv_grid *grid, slv_var *const state[FIELDS],
                             slv_scalar *energy)
{
    static const double parts[STAGES] = {0, 0.5, 0.5, 1};
    slv_graph *step = slv_graph_create(rt, "step");
    const slv_use dt = slv_reads_scalar(slv_dt(rt));
    slv_use seen[FIELDS] = {slv_reads_old(state[U], 0), slv_reads_old(state[V], 0)};
    slv_use rates[FIELDS][STAGES];
    for (int stage = 0; stage < STAGES; stage++) {
        for (int f = 0; stage > 0 && f < FIELDS; f++) {
            slv_var *ahead =
                numbered_var(grid, (slv_var_desc){.name = names[f], .temporary = true}, stage);
            ADD_TASK(step, look_ahead, slv_reads_old(state[f], 0), rates[f][stage - 1], dt,
                     slv_constant(&parts[stage], sizeof *parts), slv_computes(ahead));
            seen[f] = slv_reads_new(ahead, 0);
        }
        slv_var *acceleration =
            numbered_var(grid, (slv_var_desc){.name = "acceleration", .temporary = true}, stage);
        ADD_TASK(step, accelerate, slv_with_ghosts(seen[U], 1, 1, 1), slv_computes(acceleration));
        rates[U][stage] = seen[V];
        rates[V][stage] = slv_reads_new(acceleration, 0);
    }
    for (int f = 0; f < FIELDS; f++)
        ADD_TASK(step, blend_rates, slv_reads_old(state[f], 0), rates[f][0], rates[f][1],
                 rates[f][2], rates[f][3], dt, slv_computes(state[f]));
    ADD_TASK(step, add_motion, slv_reads_new(state[V], 0), slv_reduces(energy));
    return step;
}

static void run(const bench_case *given)
{
    slv_runtime *rt = driver_start(given);
    slv_grid *grid = periodic_cube(rt, given);
    slv_var *state[FIELDS];
    for (int f = 0; f < FIELDS; f++)
        state[f] = slv_var_create(grid, &(slv_var_desc){.name = names[f]});
    slv_scalar *energy = slv_scalar_create(
        rt, &(slv_scalar_desc){.name = "kinetic energy", .reduction = SLV_REDUCE_SUM});
    slv_graph *init = slv_graph_create(rt, "init");
    ADD_TASK(init, pluck, slv_computes(state[U]), slv_computes(state[V]));

    const slv_run_desc checked = {
        .init = init, .max_steps = CHECKED_STEPS, .dt.value = CFL / given->cells};
    bench_result result =
        measure_evolution(rt, given, step_graph(rt, grid, state, energy), checked);
    result.answer = slv_scalar_get(energy);
    result.checksum = checksum_of(state, FIELDS);
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
