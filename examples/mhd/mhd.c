/* The Orszag-Tang vortex on a refined grid, by Heun's method. The gas is a system of variables on
 * cells, which refluxing conserves. The magnetic field lies on the faces, and changes by the curl
 * of an electric field on the edges, so that it never gets a divergence. */
#include <inttypes.h>
#include <selvedge/selvedge.h>
#include <stdio.h>

extern const slv_kernel set_potential, set_field, set_gas, is_physical, find_primitives, find_flux,
    find_emf, advance_gas, advance_field, survey, flag_jumps, add_up;

enum {
    DENSITY = 0,
    CONSERVED = 4,
    PRIMITIVE = 6
};

typedef struct state {
    slv_var *u, *b[2];
} state;

typedef struct vortex {
    slv_runtime *rt;
    slv_grid *grid;
    state now;
    slv_scalar *divergence, *stable_dt;
} vortex;

static slv_var *temporary(const vortex *it, int stage, slv_var_desc desc)
{
    char name[32];
    snprintf(name, sizeof name, "%s %d", desc.name, stage);
    desc.name = name;
    desc.temporary = true;
    return slv_var_create(it->grid, &desc);
}

/* Naming what it stands for, and when, lets a level that subcycles find its ghosts. */
static slv_var *first_stage_of(const vortex *it, slv_var *var)
{
    slv_var_desc desc = slv_var_describe(var).desc;
    desc.stage_of = var;
    desc.stage_time = 1;
    return var ? temporary(it, 1, desc) : NULL;
}

static vortex create_vortex(slv_runtime *rt, int cells)
{
    static const char *const names[] = {"density", "momentum_x", "momentum_y", "energy", NULL};
    const slv_grid_desc square = {.cells = {cells, cells}, .periodic = {true, true}};
    vortex it = {.rt = rt, .grid = slv_grid_create(rt, &square)};
    it.now.u = slv_var_create(it.grid, &(slv_var_desc){.name = "u", .component_names = names});
    it.now.b[0] = slv_var_create(it.grid, &(slv_var_desc){.name = "bx", .centering = SLV_FACE_X});
    it.now.b[1] = slv_var_create(it.grid, &(slv_var_desc){.name = "by", .centering = SLV_FACE_Y});
    slv_var_set_admissible(it.now.u, &(slv_admissible_desc){.kernel = &is_physical});
    it.divergence = slv_scalar_create(
        rt, &(slv_scalar_desc){.name = "divergence", .reduction = SLV_REDUCE_MAX});
    it.stable_dt =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "stable_dt", .reduction = SLV_REDUCE_MIN});
    return it;
}

static void add_survey(slv_graph *graph, const vortex *it)
{
    slv_graph_add(graph,
                  &(slv_task_desc){
                      .kernel = &survey,
                      .uses = {slv_reads_new(it->now.u, 0), slv_reads_new(it->now.b[0], 0),
                               slv_reads_new(it->now.b[1], 0), slv_reads_old_scalar(it->divergence),
                               slv_reduces(it->divergence), slv_reduces(it->stable_dt)}});
}

/* The GPU rounds sines differently, so these run on the CPU. */
static slv_graph *init_graph(const vortex *it)
{
    slv_graph *init = slv_graph_create(it->rt, "init");
    slv_var *potential =
        temporary(it, 0, (slv_var_desc){.name = "potential", .centering = SLV_EDGE_Z});
    slv_graph_add(init, &(slv_task_desc){.kernel = &set_potential,
                                         .uses = {slv_computes(potential)},
                                         .cpu_only = true});
    for (int axis = 0; axis < 2; axis++)
        slv_graph_add(init, &(slv_task_desc){.kernel = &set_field,
                                             .uses = {slv_constant(&axis, sizeof axis),
                                                      slv_reads_new(potential, 0),
                                                      slv_computes(it->now.b[axis])}});
    slv_graph_add(
        init, &(slv_task_desc){.kernel = &set_gas,
                               .uses = {slv_reads_new(it->now.b[0], 0),
                                        slv_reads_new(it->now.b[1], 0), slv_computes(it->now.u)},
                               .cpu_only = true});
    add_survey(init, it);
    return init;
}

/* Stage 1 is a whole step from the old state, and stage 2 the mean of that state and a step from
 * stage 1. So the fluxes of each make half of the step. */
static void add_stage(slv_graph *step, const vortex *it, int stage, state from, state next)
{
    slv_use (*const read)(slv_var *, int) = stage == 1 ? slv_reads_old : slv_reads_new;
    slv_var *w = temporary(it, stage, (slv_var_desc){.name = "w", .components = PRIMITIVE});
    slv_graph_add(step, &(slv_task_desc){.kernel = &find_primitives,
                                         .uses = {read(from.u, 0), read(from.b[0], 0),
                                                  read(from.b[1], 0), slv_computes(w)}});
    slv_var *flux[2];
    slv_var *electric[2];
    for (int axis = 0; axis < 2; axis++) {
        const slv_centering faces = axis ? SLV_FACE_Y : SLV_FACE_X;
        flux[axis] = temporary(
            it, stage, (slv_var_desc){axis ? "y flux" : "x flux", faces, .components = CONSERVED});
        electric[axis] =
            temporary(it, stage, (slv_var_desc){axis ? "on y" : "on x", .centering = faces});
        slv_graph_add(
            step,
            &(slv_task_desc){.kernel = &find_flux,
                             .uses = {slv_constant(&axis, sizeof axis),
                                      slv_with_ghosts(slv_reads_new(w, 0), 2 * !axis, 2 * axis, 0),
                                      read(from.b[axis], 0), slv_computes(flux[axis]),
                                      slv_computes(electric[axis])}});
    }
    slv_var *emf = temporary(it, stage, (slv_var_desc){.name = "emf", .centering = SLV_EDGE_Z});
    slv_graph_add(step, &(slv_task_desc){.kernel = &find_emf,
                                         .uses = {slv_reads_new(electric[0], 0),
                                                  slv_reads_new(electric[1], 0),
                                                  slv_reads_new(w, 0), slv_computes(emf)}});

    const double part = 1.0 / stage;
    const slv_use share = slv_constant(&part, sizeof part);
    const slv_use dt = slv_reads_scalar(slv_dt(it->rt));
    slv_graph_add(step,
                  &(slv_task_desc){.kernel = &advance_gas,
                                   .uses = {slv_reads_old(it->now.u, 0), read(from.u, 0),
                                            slv_reads_new(flux[0], 0), slv_reads_new(flux[1], 0),
                                            dt, share, slv_computes(next.u)}});
    for (int axis = 0; axis < 2; axis++)
        slv_graph_add(step, &(slv_task_desc){.kernel = &advance_field,
                                             .uses = {slv_constant(&axis, sizeof axis),
                                                      slv_reads_old(it->now.b[axis], 0),
                                                      read(from.b[axis], 0), slv_reads_new(emf, 0),
                                                      dt, share, slv_computes(next.b[axis])}});

    slv_graph_conserve(step, &(slv_flux_desc){it->now.u, {flux[0], flux[1]}, .weight = 0.5});
    slv_graph_conserve_curl(
        step, &(slv_curl_desc){{it->now.b[0], it->now.b[1]}, {[2] = emf}, .weight = 0.5});
}

static slv_graph *step_graph(const vortex *it)
{
    slv_graph *step = slv_graph_create(it->rt, "step");
    state predicted = {.u = first_stage_of(it, it->now.u)};
    for (int axis = 0; axis < 2; axis++)
        predicted.b[axis] = first_stage_of(it, it->now.b[axis]);
    add_stage(step, it, 1, it->now, predicted);
    add_stage(step, it, 2, predicted, it->now);
    add_survey(step, it);
    return step;
}

/* The time step counts waves along both axes, so a shock takes over two steps to cross a cell. */
static void refine(const vortex *it, int levels)
{
    slv_var *flags = slv_var_create(it->grid, &(slv_var_desc){.name = "flags", .type = SLV_INT});
    slv_graph *flagging = slv_graph_create(it->rt, "flagging");
    slv_graph_add(flagging,
                  &(slv_task_desc){.kernel = &flag_jumps,
                                   .uses = {slv_reads_old(it->now.u, 1), slv_computes(flags)}});
    slv_grid_adapt(it->grid, &(slv_adapt_desc){.levels = levels,
                                               .patch = 8,
                                               .flagging = flagging,
                                               .flags = flags,
                                               .buffer = (1 << levels) / 4,
                                               .every = 2});
}

static void report(const vortex *it)
{
    slv_scalar *kinetic = slv_scalar_create(
        it->rt, &(slv_scalar_desc){.name = "kinetic", .reduction = SLV_REDUCE_SUM});
    slv_graph *totals = slv_graph_create(it->rt, "totals");
    slv_graph_add(totals,
                  &(slv_task_desc){.kernel = &add_up,
                                   .uses = {slv_reads_old(it->now.u, 0), slv_reduces(kinetic)}});
    slv_run_once(totals);
    slv_var_stats u;
    slv_var_stats density;
    slv_var_measure(it->now.u, &u);
    if (slv_var_measure_component(it->now.u, DENSITY, &density) == SLV_OK &&
        slv_runtime_describe(it->rt).rank == 0)
        printf("%" PRId64
               " cells, mass %.14f, kinetic energy %.5f, divergence %.1e, checksum %016" PRIx64
               "\n",
               density.count, density.sum / (double)slv_grid_describe(it->grid).cell_count,
               slv_scalar_get(kinetic), slv_scalar_get(it->divergence), u.checksum);
}

int main(int argc, char **argv)
{
    int64_t cells = 64;
    int64_t levels = 3;
    const slv_flag flags[] = {
        {.name = "cells", .value = "N", .help = "on each side", .integer = &cells, .max = 1e6},
        {.name = "levels", .value = "N", .help = "of the grid", .integer = &levels, .max = 8},
        {0}};
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv, .flags = flags});

    const vortex it = create_vortex(rt, (int)cells);
    slv_graph *step = step_graph(&it);
    refine(&it, (int)levels);
    const slv_run_desc run = {.init = init_graph(&it),
                              .end_time = 0.5,
                              .dt = {.from = it.stable_dt, .factor = 0.8, .land_on_end = true}};
    slv_run(step, &run, NULL);
    report(&it);
    return slv_finish(rt);
}
