/* The problem of common/species.h as a graph of 211 small tasks on 104 variables. */
#include "common/species.h"
#include "drivers/driver.h"
#include "drivers/evolution.h"

extern const slv_kernel seed_species, seed_wind, first_term, next_term, find_ratio,
    find_diffusivity, weigh, blow, spread, gather_fluxes, add_reactions, step_forward;

typedef struct mixture {
    slv_runtime *rt;
    slv_grid *grid;
    slv_graph *step;
    slv_scalar *mass;
    slv_var *wind[3], *q[SPECIES], *y[SPECIES];
    slv_var *temperature, *diffusivity;
} mixture;

static slv_var *temporary(const mixture *mix, const char *name)
{
    return slv_var_create(mix->grid, &(slv_var_desc){.name = name, .temporary = true});
}

static slv_graph *declare_state(mixture *mix)
{
    slv_graph *init = slv_graph_create(mix->rt, "init");
    for (int axis = 0; axis < 3; axis++) {
        mix->wind[axis] = numbered_var(
            mix->grid, (slv_var_desc){.name = "wind", .centering = SLV_FACE_X + axis}, axis);
        ADD_TASK(init, seed_wind, slv_constant(&axis, sizeof axis), slv_computes(mix->wind[axis]));
    }
    for (int s = 0; s < SPECIES; s++) {
        mix->q[s] = numbered_var(mix->grid, (slv_var_desc){.name = "q"}, s);
        mix->y[s] = numbered_var(mix->grid, (slv_var_desc){.name = "y", .temporary = true}, s);
        ADD_TASK(init, seed_species, slv_constant(&s, sizeof s), slv_computes(mix->q[s]));
    }
    return init;
}

static void add_term(slv_graph *step, slv_var *sum, int species, double weight, slv_use term)
{
    const slv_use factor = slv_constant(&weight, sizeof weight);
    if (species == 0)
        ADD_TASK(step, first_term, factor, term, slv_computes(sum));
    else
        ADD_TASK(step, next_term, factor, term, slv_modifies(sum));
}

static void add_properties(mixture *mix)
{
    slv_graph *step = mix->step;
    slv_var *density = temporary(mix, "density");
    slv_var *enthalpy = temporary(mix, "enthalpy");
    slv_var *capacity = temporary(mix, "capacity");
    mix->temperature = temporary(mix, "temperature");
    mix->diffusivity = temporary(mix, "diffusivity");
    for (int s = 0; s < SPECIES; s++)
        add_term(step, density, s, 1, slv_reads_old(mix->q[s], 0));
    for (int s = 0; s < SPECIES; s++)
        ADD_TASK(step, find_ratio, slv_reads_old(mix->q[s], 0), slv_reads_new(density, 0),
                 slv_computes(mix->y[s]));
    for (int s = 0; s < SPECIES; s++)
        add_term(step, enthalpy, s, species_weight(ENTHALPY_SPREAD, s),
                 slv_reads_new(mix->y[s], 0));
    for (int s = 0; s < SPECIES; s++)
        add_term(step, capacity, s, species_weight(CAPACITY_SPREAD, s),
                 slv_reads_new(mix->y[s], 0));
    ADD_TASK(step, find_ratio, slv_reads_new(enthalpy, 0), slv_reads_new(capacity, 0),
             slv_computes(mix->temperature));
    ADD_TASK(step, find_diffusivity, slv_reads_new(density, 0), slv_reads_new(mix->temperature, 0),
             slv_computes(mix->diffusivity));
    ADD_TASK(step, weigh, slv_reads_new(density, 0), slv_reduces(mix->mass));
}

static void add_transport(const mixture *mix, int s)
{
    static const char *const names[] = {"x flux", "y flux", "z flux"};
    slv_graph *step = mix->step;
    const slv_use q = slv_reads_old(mix->q[s], 0);
    const slv_use y = slv_reads_new(mix->y[s], 0);
    slv_var *rate = numbered_var(mix->grid, (slv_var_desc){.name = "rate", .temporary = true}, s);
    slv_use fluxes[3];
    for (int axis = 0; axis < 3; axis++) {
        const slv_use along = slv_constant(&axis, sizeof axis);
        slv_var *flux = numbered_var(
            mix->grid,
            (slv_var_desc){.name = names[axis], .centering = SLV_FACE_X + axis, .temporary = true},
            s);
        ADD_TASK(step, blow, along, slv_reads_old(mix->wind[axis], 0), q, slv_computes(flux));
        ADD_TASK(step, spread, along, slv_reads_new(mix->diffusivity, 0), y, slv_modifies(flux));
        fluxes[axis] = slv_reads_new(flux, 0);
    }
    ADD_TASK(step, gather_fluxes, fluxes[0], fluxes[1], fluxes[2], slv_computes(rate));
    ADD_TASK(step, add_reactions, slv_reads_new(mix->temperature, 0),
             slv_reads_new(mix->y[(s + SPECIES - 1) % SPECIES], 0), y, slv_modifies(rate));
    ADD_TASK(step, step_forward, q, slv_reads_new(rate, 0), slv_reads_scalar(slv_dt(mix->rt)),
             slv_computes(mix->q[s]));
}

static void run(const bench_case *given)
{
    slv_runtime *rt = driver_start(given);
    mixture mix = {.rt = rt, .grid = periodic_cube(rt, given)};
    mix.step = slv_graph_create(rt, "step");
    mix.mass =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "mass", .reduction = SLV_REDUCE_SUM});
    slv_graph *init = declare_state(&mix);
    add_properties(&mix);
    for (int s = 0; s < SPECIES; s++)
        add_transport(&mix, s);

    const slv_run_desc checked = {
        .init = init, .max_steps = SPECIES_CHECKED_STEPS, .dt.value = species_dt(given->cells)};
    bench_result result = measure_evolution(rt, given, mix.step, checked);
    result.answer = slv_scalar_get(mix.mass);
    result.checksum = checksum_of(mix.q, SPECIES);
    driver_finish(rt, &result);
}

int main(int argc, char **argv)
{
    ranks_each_case(argc, argv, run);
    return 0;
}
