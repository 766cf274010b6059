/* A beam of particles through a slab. A step is one collision and one flight of each. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/app.h"
#include "montecarlo/kernels.h"

#define SET_NAME "beam"

/* Stands for that of a vacuum: any flight then leaves the slab. */
#define LONGEST_MEAN_FREE_PATH 1e30

static const char usage[] =
    "Sends a beam of particles along x into the unit cube, which is periodic in y and z. They "
    "fly,\n"
    "scatter isotropically, and are absorbed or escape, until none is left. Collisions are "
    "tallied\n"
    "on 32^3 cells. The part of the beam that reaches x without a collision is\n"
    "\n"
    "    exp(-sigma x),   where sigma = absorption + scattering.";

typedef struct settings {
    int64_t particles;
    double absorption;
    double scattering;
} settings;

typedef struct transport {
    slv_particles *beam;
    slv_var *collisions;
    slv_var *first_collisions;
    slv_var *absorptions;
    slv_scalar *flying;
    slv_graph *start;
    slv_graph *step;
} transport;

static slv_use counts_into(slv_var *tally)
{
    return slv_with_resolution(slv_scatters(tally, 0), 1);
}

static transport declare(const app_state *app, const settings *given)
{
    slv_runtime *rt = app->rt;
    const double sigma = given->absorption + given->scattering;
    const slab medium = {fmin(1 / sigma, LONGEST_MEAN_FREE_PATH),
                         sigma > 0 ? given->absorption / sigma : 0,
                         (uint64_t)slv_runtime_describe(rt).seed};
    transport it = {.beam = slv_particles_create(
                        app->grid, &(slv_particles_desc){SET_NAME, .may_escape = true})};
    slv_var *position = slv_particles_position(it.beam);
    slv_var *number = slv_particles_number(it.beam);
    slv_var *events =
        slv_particles_add_var(it.beam, &(slv_var_desc){.name = "events", .type = SLV_INT});
    it.collisions = slv_var_create(app->grid, &(slv_var_desc){.name = "collisions"});
    it.first_collisions = slv_var_create(app->grid, &(slv_var_desc){.name = "first_collisions"});
    it.absorptions = slv_var_create(app->grid, &(slv_var_desc){.name = "absorptions"});
    it.flying = slv_scalar_create(rt, &(slv_scalar_desc){"flying", .reduction = SLV_REDUCE_SUM});
    slv_scalar *count =
        slv_scalar_create(rt, &(slv_scalar_desc){"particles", .value = (double)given->particles});

    it.start = slv_graph_create(rt, "start");
    slv_graph_add(it.start, &(slv_task_desc){.kernel = &clear_tallies,
                                             .uses = {slv_computes(it.collisions),
                                                      slv_computes(it.first_collisions),
                                                      slv_computes(it.absorptions)}});
    slv_graph_add(
        it.start,
        &(slv_task_desc){.kernel = &enter,
                         .births = slv_reads_scalar(count),
                         .uses = {slv_reads_new(number, 0), slv_reads_scalar(count),
                                  slv_constant(&medium, sizeof medium), slv_computes(position)}});
    it.step = slv_graph_create(rt, "step");
    slv_graph_add(
        it.step,
        &(slv_task_desc){.kernel = &collide_and_fly,
                         .uses = {slv_reads_old(number, 0), slv_constant(&medium, sizeof medium),
                                  slv_modifies(position), slv_modifies(events),
                                  slv_computes(slv_particles_alive(it.beam)),
                                  counts_into(it.collisions), counts_into(it.first_collisions),
                                  counts_into(it.absorptions), slv_reduces(it.flying)}});
    return it;
}

/* The most by which the uncollided part of the beam differs from exp(-sigma x), over the planes of
 * cell faces. */
static double distance_from_exact(const app_state *app, const transport *it, const settings *given)
{
    const slv_grid_info grid = slv_grid_describe(app->grid);
    const size_t row = (size_t)grid.cells[0];
    const size_t plane = row * (size_t)grid.cells[1];
    double *values = calloc(plane + row, sizeof *values);
    if (!values) {
        slv_fail(app->rt, SLV_NO_MEMORY, "there is no memory for a plane of cells");
        return NAN;
    }
    double *by_depth = values + plane;
    slv_box box = slv_var_box(it->first_collisions);
    for (box.hi[2] = 1; box.lo[2] < grid.cells[2]; box.lo[2] = box.hi[2]++)
        for (size_t n = slv_var_read(it->first_collisions, box, values) ? plane : 0; n < plane; n++)
            by_depth[n % row] += values[n];

    double uncollided = (double)given->particles;
    double error = 0;
    for (size_t i = 0; i < row; i++) {
        uncollided -= by_depth[i];
        const double depth = (double)(i + 1) * grid.spacing[0];
        error = fmax(error, fabs(uncollided / (double)given->particles -
                                 exp(-(given->absorption + given->scattering) * depth)));
    }
    free(values);
    return error;
}

static void report(app_state *app, const transport *it, const settings *given)
{
    const slv_particles_info counts = slv_particles_describe(it->beam);
    slv_var_stats absorbed = {0};
    slv_var_stats collided = {0};
    slv_var_measure(it->absorptions, &absorbed);
    slv_var_measure(it->collisions, &collided);
    if (absorbed.sum != (double)counts.died)
        slv_fail(app->rt, SLV_TASK_FAILED, "%" PRId64 " particles were absorbed, but %.17g tallied",
                 counts.died, absorbed.sum);
    app->work = (app_work){"collisions", collided.sum};
    summary_result_count(app->summary, "particles.born", counts.born);
    summary_result_count(app->summary, "particles.absorbed", counts.died);
    summary_result_count(app->summary, "particles.escaped", counts.escaped);
    summary_result_count(app->summary, "particles.left", counts.count);
    summary_result(app->summary, "error_max", distance_from_exact(app, it, given));
    summary_field(app->summary, "collisions", it->collisions);
    summary_field(app->summary, "first_collisions", it->first_collisions);
    summary_field(app->summary, "absorptions", it->absorptions);
}

static void run(app_state *app, const settings *given)
{
    summary_setting_count(app->summary, "particles", given->particles);
    summary_setting(app->summary, "absorption", given->absorption);
    summary_setting(app->summary, "scattering", given->scattering);
    char problem[160];
    snprintf(problem, sizeof problem,
             "%" PRId64 " particles, absorption %.17g, scattering %.17g, seed %" PRId64,
             given->particles, given->absorption, given->scattering,
             slv_runtime_describe(app->rt).seed);

    const transport it = declare(app, given);
    if (app_run(app, it.step,
                (slv_run_desc){.init = it.start,
                               .max_steps = app->flags.steps,
                               .until = app->flags.steps ? NULL : it.flying,
                               .files.problem = problem}))
        report(app, &it, given);
    else if (strstr(slv_failure_message(app->rt), "particles \"" SET_NAME "\""))
        app->origin_of_size = "--particles";
}

static void make_slab(slv_runtime *rt, void *user, slv_grid_desc *grid)
{
    (void)rt;
    (void)user;
    grid->periodic[1] = grid->periodic[2] = true;
}

int main(int argc, char **argv)
{
    settings given = {.particles = 1000000, .absorption = 1, .scattering = 3};
    const app_desc desc = {
        .name = "montecarlo",
        .usage = usage,
        .takes_no_input = true,
        .default_cells = 32,
        .default_patch = 8,
        .shape_grid = make_slab,
        .flags = {
            {"particles", "N", "how many are born (1000000)", .integer = &given.particles, .min = 1,
             .max = 1e15},
            {"absorption", "X", "the cross section per unit of length (1)",
             .real = &given.absorption, .max = 1e4},
            {"scattering", "X", "the same for scattering (3); 0 makes a pure absorber",
             .real = &given.scattering, .max = 1e4},
        }};

    app_state app;
    if (app_start(&app, argc, argv, &desc))
        run(&app, &given);
    return app_finish(&app);
}
