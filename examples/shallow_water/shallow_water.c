/* A dam breaks along the diagonal of a square basin. The shallow-water equations are solved on a
 * staggered grid, with the depth in the cells and the velocities on their faces. */
#include <inttypes.h>
#include <selvedge/selvedge.h>
#include <stdio.h>

extern const slv_kernel fill_basin, stand_still, find_flux, move_water, accelerate, limit_step,
    flag_steep, compare;

typedef struct basin {
    slv_runtime *rt;
    slv_grid *grid;
    slv_var *depth, *velocity[2], *flux[2];
    slv_scalar *crossing_time; /* of the fastest wave over a cell */
} basin;

static basin create_basin(slv_runtime *rt, int cells)
{
    const slv_wall_desc mirror = {.kind = SLV_NEUMANN};
    const slv_wall_desc closed = {.kind = SLV_DIRICHLET};
    basin b = {.rt = rt, .grid = slv_grid_create(rt, &(slv_grid_desc){.cells = {cells, cells}})};
    b.depth = slv_var_create(b.grid, &(slv_var_desc){.name = "depth"});
    slv_var_set_wall(b.depth, SLV_EVERY_WALL, &mirror);
    for (int axis = 0; axis < 2; axis++) {
        const slv_centering faces = axis ? SLV_FACE_Y : SLV_FACE_X;
        b.velocity[axis] =
            slv_var_create(b.grid, &(slv_var_desc){.name = axis ? "v" : "u", .centering = faces});
        /* Water slides along a wall, but does not cross it. */
        slv_var_set_wall(b.velocity[axis], SLV_EVERY_WALL, &mirror);
        slv_var_set_wall(b.velocity[axis], axis ? SLV_Y_LOW : SLV_X_LOW, &closed);
        slv_var_set_wall(b.velocity[axis], axis ? SLV_Y_HIGH : SLV_X_HIGH, &closed);

        b.flux[axis] = slv_var_create(b.grid, &(slv_var_desc){.name = axis ? "flux_y" : "flux_x",
                                                              .centering = faces,
                                                              .temporary = true});
        /* Only faces on a wall read these ghosts, and their velocity is set to 0 afterwards. */
        slv_var_set_wall(b.flux[axis], SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_ZERO_GHOSTS});
    }
    b.crossing_time = slv_scalar_create(
        rt, &(slv_scalar_desc){.name = "crossing_time", .reduction = SLV_REDUCE_MIN});
    return b;
}

/* The first step needs a length too, so both graphs end with this. */
static void add_step_limit(slv_graph *graph, const basin *b)
{
    slv_graph_add(graph,
                  &(slv_task_desc){
                      .kernel = &limit_step,
                      .uses = {slv_reads_new(b->depth, 0), slv_reads_new(b->velocity[0], 0),
                               slv_reads_new(b->velocity[1], 0), slv_reduces(b->crossing_time)}});
}

static slv_graph *init_graph(const basin *b)
{
    slv_graph *init = slv_graph_create(b->rt, "init");
    slv_graph_add(init, &(slv_task_desc){.kernel = &fill_basin, .uses = {slv_computes(b->depth)}});
    for (int axis = 0; axis < 2; axis++)
        slv_graph_add(init, &(slv_task_desc){.kernel = &stand_still,
                                             .uses = {slv_computes(b->velocity[axis])}});
    add_step_limit(init, b);
    return init;
}

static slv_graph *step_graph(const basin *b)
{
    slv_graph *step = slv_graph_create(b->rt, "step");
    const slv_use dt = slv_reads_scalar(slv_dt(b->rt));
    for (int axis = 0; axis < 2; axis++)
        slv_graph_add(step, &(slv_task_desc){.kernel = &find_flux,
                                             .uses = {slv_constant(&axis, sizeof axis),
                                                      slv_reads_old(b->velocity[axis], 0),
                                                      slv_reads_old(b->depth, 0),
                                                      slv_computes(b->flux[axis])}});
    slv_graph_add(
        step, &(slv_task_desc){.kernel = &move_water,
                               .uses = {slv_reads_old(b->depth, 0), slv_reads_new(b->flux[0], 0),
                                        slv_reads_new(b->flux[1], 0), dt, slv_computes(b->depth)}});
    for (int axis = 0; axis < 2; axis++) {
        slv_var *u = b->velocity[axis];
        slv_var *flux = b->flux[axis];
        slv_var *cross_flux = b->flux[1 - axis];
        slv_graph_add(
            step, &(slv_task_desc){.kernel = &accelerate,
                                   .uses = {slv_constant(&axis, sizeof axis), slv_reads_old(u, 1),
                                            slv_reads_new(flux, 1), slv_reads_new(cross_flux, 0),
                                            slv_reads_new(b->depth, 0), dt, slv_computes(u)}});
    }
    add_step_limit(step, b);
    return step;
}

/* This is all that refinement takes: where to refine, and which fluxes keep the volume. */
static void refine(const basin *b, slv_graph *step, int levels)
{
    slv_var *flags = slv_var_create(b->grid, &(slv_var_desc){.name = "flags", .type = SLV_INT});
    slv_graph *flagging = slv_graph_create(b->rt, "flagging");
    slv_graph_add(flagging,
                  &(slv_task_desc){.kernel = &flag_steep,
                                   .uses = {slv_reads_old(b->depth, 1), slv_computes(flags)}});
    /* The default buffer allows for a cell in each step. The bore takes four steps over one. */
    slv_grid_adapt(b->grid, &(slv_adapt_desc){.levels = levels,
                                              .flagging = flagging,
                                              .flags = flags,
                                              .buffer = (1 << levels) / 4});
    slv_graph_conserve(step, &(slv_flux_desc){.var = b->depth, .fluxes = {b->flux[0], b->flux[1]}});
}

static void report(const basin *b)
{
    slv_scalar *error =
        slv_scalar_create(b->rt, &(slv_scalar_desc){.name = "error", .reduction = SLV_REDUCE_SUM});
    slv_graph *comparison = slv_graph_create(b->rt, "comparison");
    slv_graph_add(comparison, &(slv_task_desc){.kernel = &compare,
                                               .uses = {slv_reads_old(b->depth, 0),
                                                        slv_reads_scalar(slv_time(b->rt)),
                                                        slv_reduces(error)}});
    slv_run_once(comparison);

    slv_var_stats depth;
    if (slv_var_measure(b->depth, &depth) == SLV_OK && slv_runtime_describe(b->rt).rank == 0)
        printf("error %.2e on %" PRId64 " cells, volume %.14f, checksum %016" PRIx64 "\n",
               slv_scalar_get(error), depth.count,
               depth.sum / (double)slv_grid_describe(b->grid).cell_count, depth.checksum);
}

int main(int argc, char **argv)
{
    int64_t cells = 128;
    int64_t levels = 1;
    const slv_flag flags[] = {
        {.name = "cells", .value = "N", .help = "on each side", .integer = &cells, .max = 1e6},
        {.name = "levels", .value = "N", .help = "of the grid", .integer = &levels, .max = 8},
        {0}};
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.argc = argc, .argv = argv, .flags = flags});

    const basin b = create_basin(rt, (int)cells);
    slv_graph *step = step_graph(&b);
    refine(&b, step, (int)levels);
    const slv_run_desc run = {.init = init_graph(&b),
                              .end_time = 0.07,
                              .dt = {.from = b.crossing_time, .factor = 0.8, .land_on_end = true}};
    slv_run(step, &run, NULL);
    report(&b);
    return slv_finish(rt);
}
