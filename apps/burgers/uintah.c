/* Uintah's component burger: central differences and forward Euler, on nodes. */
#include <stdlib.h>

#include "burgers/burgers.h"
#include "burgers/uintah_kernels.h"
#include "common/grid.h"

/* Tasks that modify a variable run in the order they were added, which decides the edges. */
static void add_wall_copy(slv_graph *step, slv_var *u, slv_side side)
{
    static const char *const names[] = {"wall x-", "wall x+", "wall y-",
                                        "wall y+", "wall z-", "wall z+"};
    grid_offset inward = {0};
    inward.along[side / 2] = side % 2 == 0 ? 1 : -1;
    const slv_use neighbours = slv_with_ghosts(slv_reads_new(u, 0), abs(inward.along[0]),
                                               abs(inward.along[1]), abs(inward.along[2]));
    slv_graph_add(step, &(slv_task_desc){.name = names[side],
                                         .kernel = &copy_neighbour,
                                         .uses = {slv_modifies(u), neighbours,
                                                  slv_constant(&inward, sizeof inward)},
                                         .region = slv_at_wall(side, 1)});
}

void solve_uintah_problem(app_state *app, const burgers_flags *flags)
{
    slv_runtime *rt = app->rt;
    app_refuse_flag(app, flags->cfl > 0, "--cfl");
    app_refuse_flag(app, flags->viscosity > 0, "--viscosity");
    app_refuse_flag(app, flags->levels.count > 1, "--levels");
    app_refuse_flag(app, flags->levels.refine_above > 0, "--refine-above");
    app_refuse_flag(app, flags->levels.refined_patch > 0, "--refined-patch");
    app_refuse_flag(app, flags->levels.regrid_every > 0, "--regrid-every");
    app_refuse_flag(app, flags->levels.lock_step, "--lock-step");
    app_refuse_flag(app, flags->levels.fixed, "--fixed");
    app_require_interior(app);

    slv_var *u = slv_var_create(app->grid, &(slv_var_desc){.name = "u", .centering = SLV_NODE});
    slv_var_set_wall(u, SLV_EVERY_WALL, &(slv_wall_desc){.kind = SLV_NEVER_READ});
    slv_scalar *peak =
        slv_scalar_create(rt, &(slv_scalar_desc){.name = "max |u|", .reduction = SLV_REDUCE_MAX});

    slv_run_desc run = app_input_limits(app);
    if (flags->end_time > 0) {
        run.end_time = flags->end_time;
        run.dt.land_on_end = app->ups.run.dt.land_on_end;
    }
    if (flags->initial) {
        app_load(app, u, flags->initial);
    } else {
        run.init = slv_graph_create(rt, "init");
        slv_graph_add(
            run.init,
            &(slv_task_desc){.kernel = &set_sines, .uses = {slv_computes(u)}, .cpu_only = true});
    }

    slv_graph *step = slv_graph_create(rt, "step");
    slv_graph_add(step, &(slv_task_desc){.kernel = &advect,
                                         .uses = {slv_reads_old(u, 1), slv_reads_scalar(slv_dt(rt)),
                                                  slv_computes(u), slv_reduces(peak)},
                                         .region = slv_interior(1)});
    for (slv_side side = SLV_X_LOW; side <= SLV_Z_HIGH; side++)
        if (!app->ups.grid.periodic[side / 2])
            add_wall_copy(step, u, side);

    app_run(app, step, run);
    summary_field(app->summary, "u", u);
}
