/* The mpm app: its grid, its built-in problem, and the run. */
#include <stdlib.h>

#include "mpm/models.h"
#include "mpm/scheme.h"

static const char usage[] =
    "Runs a Uintah input file whose component is mpm, by the explicit material point method.\n"
    "Without a file, two elastic spheres collide in the unit cube, on 32^3 cells.";

typedef struct simulation {
    app_state app;
    mpm_problem problem;
    scheme scheme;
} simulation;

/* Notes the problem's own cells, and gives the grid the extra ones that gimp reaches into. */
static void add_extra_cells(slv_runtime *rt, void *user, slv_grid_desc *grid)
{
    (void)rt;
    mpm_problem *problem = user;
    lattice *mesh = &problem->mesh;
    if (problem->material_count == 0) {
        mesh->gimp = true;
        grid->upper[0] = grid->upper[1] = grid->upper[2] = 1;
    }
    for (int axis = 0; axis < 3; axis++) {
        mesh->lower[axis] = grid->lower[axis];
        mesh->cells[axis] = grid->cells[axis];
        mesh->periodic[axis] = grid->periodic[axis];
        mesh->spacing[axis] = (grid->upper[axis] - grid->lower[axis]) / grid->cells[axis];
        mesh->extra[axis] = mesh->gimp && !grid->periodic[axis];
        grid->cells[axis] += 2 * mesh->extra[axis];
        grid->lower[axis] -= mesh->extra[axis] * mesh->spacing[axis];
        grid->upper[axis] += mesh->extra[axis] * mesh->spacing[axis];
    }
}

static void fit_walls(const lattice *mesh, wall_set *walls)
{
    walls->mesh = *mesh;
    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        if (mesh->periodic[side / 2])
            walls->symmetry[side] = walls->moves[side] = false;
        /* Uintah leaves the extra nodes above z+ free, unless the grid is one cell thick. */
        walls->mirrored[side] =
            mesh->gimp && walls->symmetry[side] && (side != SLV_Z_HIGH || mesh->cells[2] == 1);
    }
}

static slv_run_desc set_up_spheres(app_state *app, mpm_problem *problem)
{
    material *rubber = &problem->materials[problem->material_count++];
    *rubber = (material){
        .law = {.model = MODEL_comp_neo_hook,
                .given = {1e6, 3e5},
                .density = 1000,
                .least_subcycles = 1},
        .bodies = calloc(2, sizeof(body)),
        .solids = calloc(2, sizeof(ups_solid)),
        .saves = {[P_VELOCITY] = true, [P_STRESS] = true, [P_COLOR] = true, [P_ID] = true}};
    if (!rubber->bodies || !rubber->solids) {
        slv_fail(app->rt, SLV_NO_MEMORY, "there is no memory for two spheres");
        return (slv_run_desc){0};
    }
    rubber->body_count = rubber->solid_count = 2;
    for (int n = 0; n < 2; n++) {
        const double centre = n ? 0.68 : 0.32;
        const double speed = n ? -3 : 3;
        rubber->solids[n] = (ups_solid){UPS_SPHERE,
                                        UPS_INSIDE,
                                        UPS_OUTSIDE,
                                        .origin = {centre, centre, centre},
                                        .end = {centre, centre, centre},
                                        .radius = 0.27};
        rubber->bodies[n] = (body){.shape = n,
                                   .resolution = {2, 2, 2},
                                   .velocity = {speed, speed, speed},
                                   .color = n,
                                   .wave_speed = first_wave_speed(&rubber->law, 0)};
    }
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        rubber->walls.moves[side] = true;
    return (slv_run_desc){.max_steps = app->flags.steps,
                          .end_time = app->flags.steps ? 0 : 0.05,
                          .dt = {.factor = 0.4, .land_on_end = !app->flags.steps}};
}

static void run(app_state *app, mpm_problem *problem, scheme *it)
{
    slv_run_desc run = app->input ? app_input_limits(app) : set_up_spheres(app, problem);
    for (int axis = 0; axis < 3; axis++)
        if (app->ups.spacing[axis] > 0 && !app->flags.cells[axis])
            problem->mesh.spacing[axis] = app->ups.spacing[axis];
    for (int axis = 0; axis < 3; axis++)
        problem->mesh.per_spacing[axis] = 1 / problem->mesh.spacing[axis];
    *it = (scheme){.problem = problem, .rt = app->rt, .grid = app->grid};
    problem->mesh.empty_mass = choose_resolutions(it);
    for (int m = 0; m < problem->material_count; m++)
        fit_walls(&problem->mesh, &problem->materials[m].walls);
    summary_setting_count(app->summary, "materials", problem->material_count);
    summary_setting_word(app->summary, "interpolator", problem->mesh.gimp ? "gimp" : "linear");

    declare_scheme(it);
    run.init = it->start;
    run.dt.from = it->stable_dt;
    choose_fields(it, &run.files);
    if (app_run(app, it->step, run))
        report_totals(app, it);
}

int main(int argc, char **argv)
{
    static simulation all; /* too large for the stack */
    const app_desc desc = {.name = "mpm",
                           .usage = usage,
                           .default_cells = 32,
                           .component = &mpm_component,
                           .shape_grid = add_extra_cells,
                           .user = &all.problem};
    if (app_start(&all.app, argc, argv, &desc))
        run(&all.app, &all.problem, &all.scheme);
    free_problem(&all.problem);
    return app_finish(&all.app);
}
