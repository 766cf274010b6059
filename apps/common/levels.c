#include "common/levels.h"

#include <math.h>
#include <stdio.h>

#define DEFAULT_REGRID_EVERY 4

static int64_t regrid_every(const level_flags *given)
{
    return given->regrid_every ? given->regrid_every : DEFAULT_REGRID_EVERY;
}

static void refine_middle(app_state *app, const level_flags *given, slv_adapt_desc levels)
{
    if (given->refine_above > 0 || given->regrid_every)
        slv_fail(app->rt, SLV_BAD_INPUT, "--fixed takes no --refine-above or --regrid-every");
    const slv_grid_info grid = slv_grid_describe(app->grid);
    const double quarter = (grid.upper[0] - grid.lower[0]) / 4;
    const slv_refined_region middle = {levels.levels - 1,
                                       {grid.lower[0] + quarter, grid.lower[1], grid.lower[2]},
                                       {grid.upper[0] - quarter, grid.upper[1], grid.upper[2]}};
    levels.regions = &middle;
    levels.region_count = 1;
    slv_grid_adapt(app->grid, &levels);
    summary_setting_word(app->summary, "refined", "middle");
}

static void follow(app_state *app, const level_flags *given, const feature *followed,
                   slv_adapt_desc levels)
{
    const double most = given->refine_above > 0 ? given->refine_above : followed->refine_above;
    levels.flagging = slv_graph_create(app->rt, "flag");
    levels.flags = slv_var_create(app->grid, &(slv_var_desc){.name = "flags", .type = SLV_INT});
    slv_graph_add(
        levels.flagging,
        &(slv_task_desc){.kernel = followed->flagger,
                         .uses = {slv_reads_old(followed->var, 1), slv_constant(&most, sizeof most),
                                  slv_computes(levels.flags), followed->more[0], followed->more[1],
                                  followed->more[2]}});

    /* Until the next regrid the feature must stay within the buffer, on the last level but one. */
    const double steps = ldexp((double)levels.every, given->lock_step ? 0 : levels.levels - 2);
    levels.buffer =
        (int)fmin(ceil(steps * followed->cfl / followed->steps_per_cell), SLV_MAX_FLAG_BUFFER);
    slv_grid_adapt(app->grid, &levels);
    summary_setting(app->summary, "refine_above", most);
}

void app_refine(app_state *app, const level_flags *given, const feature *followed)
{
    static const int default_patches[] = {32, 16, 8};
    summary_setting_count(app->summary, "levels", given->count ? given->count : 1);
    if (given->count < 2) {
        if (given->refine_above > 0 || given->refined_patch || given->regrid_every ||
            given->lock_step || given->fixed)
            slv_fail(
                app->rt, SLV_BAD_INPUT,
                "--refine-above, --refined-patch, --regrid-every, --fixed and --lock-step need "
                "--levels 2 or more");
        return;
    }
    slv_adapt_desc levels = {
        .levels = (int)given->count,
        .patch = (int)given->refined_patch,
        .lock_step = given->lock_step,
        .every = regrid_every(given),
    };
    if (given->fixed)
        refine_middle(app, given, levels);
    else
        follow(app, given, followed, levels);
    summary_setting_count(
        app->summary, "refined_patch",
        levels.patch ? levels.patch : default_patches[slv_grid_describe(app->grid).dimensions - 1]);
    summary_setting_count(app->summary, "regrid_every", levels.every);
    summary_setting_word(app->summary, "stepping", given->lock_step ? "lock_step" : "subcycle");
}

typedef struct zone_count {
    const slv_grid *grid;
    bool lock_step;
    int64_t steps; /* that are counted */
    double zone_cycles;
} zone_count;

/* Counts the steps since the last call, which must all have had the present levels. */
static slv_status count_zones(const slv_run_result *so_far, void *user)
{
    zone_count *count = user;
    const slv_grid_info grid = slv_grid_describe(count->grid);
    const int64_t steps = so_far->steps - so_far->first_step - count->steps;
    int64_t covered = 0;
    for (int level = grid.levels - 1; level >= 0; level--) {
        const int64_t cells =
            level ? slv_grid_describe_level(count->grid, level).cell_count : grid.cell_count;
        count->zone_cycles +=
            ldexp((double)(cells - covered), count->lock_step ? 0 : level) * (double)steps;
        covered = cells >> grid.dimensions;
    }
    count->steps += steps;
    return SLV_OK;
}

static void report_levels(app_state *app)
{
    const slv_grid_info grid = slv_grid_describe(app->grid);
    for (int level = 1; level < grid.levels; level++) {
        char name[32];
        snprintf(name, sizeof name, "level_cells.%d", level);
        summary_result_count(app->summary, name,
                             slv_grid_describe_level(app->grid, level).cell_count);
    }
    summary_result_count(app->summary, "regrids", app->result.regrids);
    summary_result(app->summary, "regrid_seconds", app->result.regrid_seconds);
    app->work =
        (app_work){"base cell updates", (double)grid.cell_count * (double)app->result.steps};
}

bool app_run_levels(app_state *app, const level_flags *given, slv_graph *step, slv_run_desc run)
{
    zone_count count = {app->grid, .lock_step = given->lock_step};
    if (given->count > 1) {
        /* A callback comes before its step's regrid, where the host waits anyway. */
        run.callback = count_zones;
        run.callback_every = regrid_every(given);
        run.user = &count;
    }
    if (!app_run(app, step, run))
        return false;
    count_zones(&app->result, &count);
    if (given->count > 1)
        report_levels(app);
    summary_result(app->summary, "zone_cycles_per_second",
                   app->result.seconds > 0 ? count.zone_cycles / app->result.seconds : 0);
    return true;
}
