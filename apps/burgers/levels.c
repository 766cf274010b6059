/* Has finer levels follow the front. */
#include <math.h>
#include <stdio.h>

#include "burgers/burgers.h"
#include "burgers/front_kernels.h"

#define DEFAULT_REFINED_PATCH 8
#define DEFAULT_REGRID_EVERY 4

void refine_along_front(app_state *app, const burgers_flags *flags, double cfl, slv_var *u)
{
    summary_setting_count(app->summary, "levels", flags->levels ? flags->levels : 1);
    if (flags->levels < 2) {
        if (flags->refine_above > 0 || flags->refined_patch || flags->regrid_every ||
            flags->lock_step)
            slv_fail(app->rt, SLV_BAD_INPUT,
                     "--refine-above, --refined-patch, --regrid-every and --lock-step need "
                     "--levels 2 or more");
        return;
    }
    const double most = flags->refine_above > 0 ? flags->refine_above : DEFAULT_REFINE_ABOVE;
    slv_adapt_desc levels = {
        .levels = (int)flags->levels,
        .patch = flags->refined_patch ? (int)flags->refined_patch : DEFAULT_REFINED_PATCH,
        .lock_step = flags->lock_step,
        .flagging = slv_graph_create(app->rt, "flag"),
        .flags = slv_var_create(app->grid, &(slv_var_desc){.name = "flags", .type = SLV_INT}),
        .every = flags->regrid_every ? flags->regrid_every : DEFAULT_REGRID_EVERY,
    };
    slv_graph_add(levels.flagging,
                  &(slv_task_desc){.kernel = &flag_jumps,
                                   .uses = {slv_reads_old(u, 1), slv_constant(&most, sizeof most),
                                            slv_computes(levels.flags)}});

    /* Until the next regrid the front must stay within the buffer, on the last level but one. A
     * step moves it at most cfl / 2 cells of x + y + z, and the buffer reaches along all three. */
    const double steps = ldexp((double)levels.every, flags->lock_step ? 0 : levels.levels - 2);
    levels.buffer = (int)fmin(ceil(steps * cfl / 6), SLV_MAX_FLAG_BUFFER);
    slv_grid_adapt(app->grid, &levels);

    summary_setting(app->summary, "refine_above", most);
    summary_setting_count(app->summary, "refined_patch", levels.patch);
    summary_setting_count(app->summary, "regrid_every", levels.every);
    summary_setting_word(app->summary, "stepping", flags->lock_step ? "lock_step" : "subcycle");
}

void report_levels(app_state *app)
{
    const int levels = slv_grid_describe(app->grid).levels;
    if (levels < 2)
        return;
    for (int level = 1; level < levels; level++) {
        char name[32];
        snprintf(name, sizeof name, "level_cells.%d", level);
        summary_result_count(app->summary, name,
                             slv_grid_describe_level(app->grid, level).cell_count);
    }
    summary_result_count(app->summary, "regrids", app->result.regrids);
    summary_result(app->summary, "regrid_seconds", app->result.regrid_seconds);
    const double base_cells = (double)slv_grid_describe(app->grid).cell_count;
    app->work = (app_work){"base cell updates", base_cells * (double)app->result.steps};
}
