#include "scheduler/passes/coupling/limits.h"

#include "datawarehouse/coarse_fine_rules.h"
#include "datawarehouse/mesh/family.h"
#include "scheduler/ir/interpolation.h"
#include "scheduler/passes/coupling/fluxes.h"

void slv_fetch_outside(const slv_coupling *it, slv_ops *ops, slv_level *fine)
{
    slv_moves moves = {0};
    for (const slv_var *var = fine->coarser->grid->vars; var; var = var->next) {
        for (int axis = 0; axis < 3 && var->finer && var->stagger == 0; axis++) {
            slv_usage *usage = slv_usage_of(it, var->finer);
            if (!usage->flux_registers[axis])
                continue;
            const slv_interface *faces = slv_interface_at(it, fine, 0, axis);
            usage->outside[axis] = slv_buffer_slot(it->c, var, fine->grid->layout, faces->points);
            SLV_APPEND(&it->c->scratch, moves,
                       (slv_move){var, faces->from_outside, usage->outside[axis],
                                  slv_usage_of(it, var)->result->new_slot, .discards = true});
        }
    }
    slv_add_transfer(it->c, ops, fine->grid, slv_usual_where(it->c->rt), "fetch the cells outside",
                     moves);
}

/* Whether a block may be so thin that its two sides share their cells. */
static bool may_be_one_cell_thick(const slv_level *fine, int axis)
{
    const slv_grid *grid = fine->grid;
    const int cells = grid->info.cells[axis];
    const int last = cells - slv_patch_start(grid, axis, grid->info.patches[axis] - 1);
    return slv_min(last, grid->patch_cells[axis]) <=
           1 << slv_finer_by(grid, fine->coarser->grid, axis);
}

static slv_move limiting(const slv_coupling *it, slv_level *fine, const slv_var *var, int side)
{
    const slv_usage *usage = slv_usage_of(it, var);
    return (slv_move){var,
                      slv_interface_at(it, fine, 0, side / 2)->to_inside[side % 2],
                      usage->result->new_slot,
                      usage->flux_registers[side / 2],
                      usage->outside[side / 2],
                      .kind = SLV_COPY_LIMIT,
                      .factor = slv_factor_of_correction(fine->coarser->grid, (slv_side)side),
                      .offset = slv_ratio_to_coarser(fine->grid) - 1,
                      .entry = it->subcycles ? &it->c->program->substep_entry : NULL,
                      .measures = slv_measures_for(it->c, fine->grid),
                      .side = side};
}

/* Sides that share no cell, of one axis. */
static void limit_sides(const slv_coupling *it, slv_ops *ops, slv_level *fine, int first, int count)
{
    slv_compiler *c = it->c;
    slv_moves trials = {0};
    slv_ops kernels = {0};
    slv_moves limits = {0};
    for (const slv_var *var = fine->grid->vars; var; var = var->next) {
        if (!slv_usage_of(it, var)->outside[first / 2])
            continue;
        slv_slot *states = NULL;
        slv_slot *verdicts = NULL;
        if (slv_admissible_of(var)) {
            const int64_t points =
                SLV_LIMITS_TRIED * slv_interface_at(it, fine, 0, first / 2)->points;
            states = slv_buffer_slot(c, var, fine->grid->layout, points);
            slv_op *kernel = slv_admissibility_op(c, states, points, NULL);
            verdicts = kernel->bindings.items[1].slot;
            slv_keep_op(c, &kernels, kernel);
        }
        for (int side = first; side < first + count; side++) {
            slv_move move = limiting(it, fine, var, side);
            move.extra = verdicts;
            SLV_APPEND(&c->scratch, limits, move);
            move.kind = SLV_COPY_TRY_LIMITS;
            move.extra = states;
            if (states)
                SLV_APPEND(&c->scratch, trials, move);
        }
    }
    slv_add_transfer(c, ops, fine->grid, slv_usual_where(c->rt), "try limits", trials);
    slv_keep_ops(c, ops, kernels);
    slv_add_transfer(c, ops, fine->grid, slv_usual_where(c->rt), "limit corrections", limits);
}

void slv_limit_corrections(const slv_coupling *it, slv_ops *ops, slv_level *fine)
{
    for (int side = 0, count = 0; side < 2 * fine->grid->info.dimensions; side += count) {
        count = may_be_one_cell_thick(fine, side / 2) ? 1 : 2;
        limit_sides(it, ops, fine, side, count);
    }
}
