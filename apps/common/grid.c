#include "common/grid.h"

static const char *origin_of_size(const app_state *app)
{
    if (app->origin_of_size)
        return app->origin_of_size;
    if (app->flags.cells[0])
        return "--cells";
    return app->input ? app->ups.grid_place : "the default grid";
}

static int64_t least_factor(int64_t number)
{
    for (int64_t factor = 2; factor * factor <= number; factor++)
        if (number % factor == 0)
            return factor;
    return number;
}

/* Gives each prime factor of the count to the axis whose patches are longest. */
static void cut_into(int64_t count, slv_grid_desc *grid)
{
    int64_t cuts[3] = {1, 1, 1};
    while (count > 1) {
        int longest = 0;
        for (int axis = 1; axis < 3; axis++)
            if (grid->cells[axis] / cuts[axis] >= grid->cells[longest] / cuts[longest])
                longest = axis;
        const int64_t factor = least_factor(count);
        cuts[longest] *= factor;
        count /= factor;
    }
    for (int axis = 0; axis < 3; axis++)
        grid->patches[axis] = cuts[axis] < grid->cells[axis] ? (int)cuts[axis] : grid->cells[axis];
}

void app_make_grid(app_state *app, const app_desc *desc)
{
    slv_grid_desc grid = app->ups.grid;
    for (int axis = 0; axis < 3; axis++) {
        if (app->flags.cells[axis])
            grid.cells[axis] = app->flags.cells[axis];
        else if (!app->input)
            grid.cells[axis] = desc->default_cells;

        grid.patch[axis] = app->flags.patch[axis];
        if (!grid.patch[axis] && !app->input && !app->flags.cells[axis])
            grid.patch[axis] = desc->default_patch;
        if (grid.patch[axis])
            grid.patches[axis] = 0;
        else if (grid.patches[axis] > grid.cells[axis]) /* --cells has shrunk the file's grid */
            grid.patches[axis] = grid.cells[axis];
    }
    if (app->ups.patches_per_rank && !grid.patch[0])
        cut_into((int64_t)app->ups.patches_per_rank * slv_runtime_describe(app->rt).ranks, &grid);

    if (desc->shape_grid && (!app->input || desc->component))
        desc->shape_grid(app->rt, desc->user, &grid);
    if (slv_agree(app->rt))
        return;

    app->grid = slv_grid_create(app->rt, &grid);
    if (slv_agree(app->rt))
        app_blame_grid(app);
}

void app_require_interior(app_state *app)
{
    const slv_grid_info grid = slv_grid_describe(app->grid);
    for (int axis = 0; axis < 3; axis++)
        if (grid.cells[axis] == 1 && !grid.periodic[axis])
            slv_fail(app->rt, SLV_BAD_INPUT,
                     "%s puts one cell between the walls along %c, so there is no interior node",
                     origin_of_size(app), "xyz"[axis]);
}

void app_blame_grid(app_state *app)
{
    app_blame(app, origin_of_size(app), "");
}
