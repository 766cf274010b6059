#include "refinement/flow.h"

#include "runtime/base/box.h"

#include <stdio.h>

double flow_at(const flow_desc *desc, const double position[3], double moved)
{
    double value = 1;
    for (int axis = 0; axis < 3 && desc->grid.cells[axis]; axis++)
        value *= 0.5 + wave_at(position[axis] - desc->shift[axis] - moved);
    return value;
}

static slv_status set_wave(const slv_patch *patch)
{
    const flow *it = patch->user;
    SLV_FOR_BOX (patch->box, i, j, k) {
        const double at[3] = {slv_position(patch->geometry, 0, i),
                              slv_position(patch->geometry, 1, j),
                              slv_position(patch->geometry, 2, k)};
        for (int c = 0; c < CARRIED; c++)
            SLV_COMPONENT(double, patch->views[0], i, j, k, c) =
                (c + 1) * flow_at(&it->desc, at, 0);
    }
    return SLV_OK;
}

static slv_status set_speed(const slv_patch *patch)
{
    const flow *it = patch->user;
    const int axis = SLV_VALUE(int, patch->views[1]);
    SLV_FOR_BOX (patch->box, i, j, k) {
        const int index[3] = {i, j, k};
        const bool on_wall = !it->desc.grid.periodic[axis] &&
                             (index[axis] == 0 || index[axis] == patch->geometry->cells[axis]);
        const double swirl = wave_at(slv_position(patch->geometry, 0, i) +
                                     2 * slv_position(patch->geometry, 1, j) + 0.3 * axis);
        SLV_ELEMENT(double, patch->views[0], i, j, k) = !it->desc.swirls ? 1
                                                        : on_wall        ? 0
                                                                         : 1.5 * swirl - 0.5;
    }
    return SLV_OK;
}

/* Its uses are u, and then a speed and a flux for each axis. */
static slv_status carry_along_all_axes(const slv_patch *patch)
{
    const flow *it = patch->user;
    for (int axis = 0; axis < 3 && it->desc.grid.cells[axis]; axis++) {
        const slv_box faces = slv_patch_box(patch, 2 + 2 * axis);
        SLV_FOR_BOX (faces, i, j, k) {
            const double speed = SLV_ELEMENT(double, patch->views[1 + 2 * axis], i, j, k);
            for (int c = 0; c < CARRIED; c++) {
                const double below = SLV_COMPONENT(double, patch->views[0], i - (axis == 0),
                                                   j - (axis == 1), k - (axis == 2), c);
                const double above = SLV_COMPONENT(double, patch->views[0], i, j, k, c);
                SLV_COMPONENT(double, patch->views[2 + 2 * axis], i, j, k, c) =
                    (speed * (below + above) + it->desc.upwinding * fabs(speed) * (below - above)) /
                    2;
            }
        }
    }
    return SLV_OK;
}

static slv_var *face_variable(const flow *it, const char *what, int axis, bool is_flux)
{
    char name[32];
    snprintf(name, sizeof name, "%s %c", what, "xyz"[axis]);
    return VARIABLE(it->grid, name, .centering = SLV_FACE_X + axis,
                    .components = is_flux ? CARRIED : 1, .temporary = is_flux);
}

static void add_stage(flow *it, slv_var *const speeds[3], slv_use from, slv_var *next)
{
    const bool last = next == it->u;
    const int dimensions = slv_grid_describe(it->grid).dimensions;
    slv_flux_desc conserved = {.var = it->u, .weight = last && it->desc.names_stages};
    slv_task_desc all_axes = {
        .function = carry_along_all_axes, .repeatable = true, .user = it, .uses = {from}};
    slv_use fluxes[3];
    for (int axis = 0; axis < dimensions; axis++) {
        slv_var *flux = face_variable(it, last ? "flux" : "early flux", axis, true);
        conserved.fluxes[axis] = flux;
        for (int later = axis; later < 3; later++)
            fluxes[later] = slv_reads_new(flux, 0);
        all_axes.uses[1 + 2 * axis] = slv_reads_old(speeds[axis], 0);
        all_axes.uses[2 + 2 * axis] = slv_computes(flux);
        const face_rule rule = {axis, it->desc.upwinding};
        if (!it->desc.by_patches)
            ADD(it->step, .kernel = &carry_across,
                .uses = {from, slv_reads_old(speeds[axis], 0), slv_constant(&rule, sizeof rule),
                         slv_computes(flux)});
    }
    if (it->desc.by_patches)
        slv_graph_add(it->step, &all_axes);
    const double part = last ? 1 : 0.5;
    ADD(it->step, .kernel = &apply_fluxes,
        .uses = {slv_reads_old(it->u, 0), fluxes[0], fluxes[1], fluxes[2],
                 slv_reads_scalar(slv_dt(it->rt)), slv_constant(&part, sizeof part),
                 slv_computes(next),
                 slv_reduces(last ? it->mass : SCALAR(it->rt, "same mass", SLV_REDUCE_SUM))});
    if ((last || it->desc.names_stages) && !it->desc.unconserved)
        slv_graph_conserve(it->step, &conserved);
}

flow *make_flow(slv_runtime *rt, const flow_desc *desc)
{
    flow *it = slv_allocate(rt, sizeof *it);
    assert_non_null(it);
    *it = (flow){*desc, rt, .grid = slv_grid_create(rt, &desc->grid)};
    it->u = VARIABLE(it->grid, "u", .components = CARRIED);
    it->mass = SCALAR(rt, "mass", SLV_REDUCE_SUM);
    it->init = slv_graph_create(rt, "init");
    it->step = slv_graph_create(rt, "step");
    slv_var *half = VARIABLE(it->grid, "half", .components = CARRIED, .temporary = true,
                             .stage_of = it->u, .stage_time = 0.5);
    WALL(it->u, SLV_EVERY_WALL, SLV_NEUMANN);
    WALL(half, SLV_EVERY_WALL, SLV_NEUMANN);
    ADD(it->init, .function = set_wave, .repeatable = true, .user = it,
        .uses = {slv_computes(it->u)});
    slv_var *speeds[3] = {0};
    for (int axis = 0; axis < 3 && desc->grid.cells[axis]; axis++) {
        speeds[axis] = face_variable(it, "speed", axis, false);
        WALL(speeds[axis], SLV_EVERY_WALL, SLV_NEVER_READ);
        ADD(it->init, .function = set_speed, .repeatable = true, .user = it, .any_box = axis == 1,
            .uses = {slv_computes(speeds[axis]), slv_constant(&axis, sizeof axis)});
    }
    add_stage(it, speeds, slv_reads_old(it->u, 0), half);
    add_stage(it, speeds, slv_reads_new(half, 0), it->u);
    assert_fine(rt);
    return it;
}

double step_for(const flow *it, int finer)
{
    const int *cells = it->desc.grid.cells;
    return 0.5 / (finer * (cells[0] + cells[1] + cells[2]));
}
