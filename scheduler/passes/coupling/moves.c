#include "scheduler/passes/coupling/moves.h"

#include "scheduler/ir/interpolation.h"

slv_move slv_averaging(const slv_coupling *it, const slv_var *var, slv_slot *to, slv_slot *from)
{
    slv_transfer **transfer = &it->levels[var->grid->depth + 1].to_coarser[var->stagger];
    if (!*transfer)
        *transfer = slv_restriction(&it->c->scratch, from->layout, to->layout, var->stagger);
    return (slv_move){var,
                      *transfer,
                      to,
                      from,
                      .kind = SLV_COPY_RESTRICT,
                      .measures = slv_measures_for(it->c, from->layout->grid)};
}

static slv_move adding(const slv_coupling *it, slv_level *level, const slv_binding *to,
                       slv_slot *from)
{
    if (!level->from_coarser)
        level->from_coarser =
            slv_refill_of(&it->c->scratch, to->slot->layout, NULL, from->layout, 0).from_coarser;
    return (slv_move){to->var,      level->from_coarser, to->slot, from, .kind = SLV_COPY_REPEAT,
                      .adds = true, .factor = 1};
}

/* The sides take turns, since a cell may lie at several. */
static slv_move refluxing(const slv_coupling *it, slv_level *level, const slv_binding *to,
                          const slv_binding *flux, slv_side side)
{
    const bool inside = to->var->grid == level->grid;
    slv_transfer **transfer = &level->to_cells[inside][side];
    if (!*transfer)
        *transfer = slv_faces_to_cells(&it->c->scratch, flux->slot->layout, to->slot->layout, side);
    const bool below_face = (side % 2 == 0) != inside;
    return (slv_move){flux->var,
                      *transfer,
                      to->slot,
                      flux->slot,
                      .phase = (int)side,
                      .kind = inside ? SLV_COPY_PLAIN : SLV_COPY_RESTRICT,
                      .adds = true,
                      .factor = (below_face ? -1 : 1) / to->var->grid->info.spacing[side / 2]};
}

void slv_add_asked_transfer(const slv_coupling *it, slv_ops *ops, const slv_op *op)
{
    slv_arena *arena = &it->c->scratch;
    slv_level *level = slv_level_of(it, op);
    const slv_transfer_kind kind = op->task->transfer;
    const slv_binding *from = &op->bindings.items[1];
    const int sides = kind == SLV_REFLUX ? 2 * op->grid->info.dimensions : 0;
    slv_moves moves = {0};
    SLV_FOR_EACH (to, op->bindings) {
        if (!to->writes)
            continue;
        if (kind == SLV_AVERAGE_DOWN)
            SLV_APPEND(arena, moves, slv_averaging(it, to->var, to->slot, from->slot));
        if (kind == SLV_ADD_COARSER)
            SLV_APPEND(arena, moves, adding(it, level, to, from->slot));
        for (int side = 0; side < sides; side++)
            SLV_APPEND(arena, moves, refluxing(it, level, to, &from[side / 2], (slv_side)side));
    }
    /* A method that asks for its transfers has its own idea of what its variables hold. */
    SLV_FOR_EACH (move, moves)
        move->measures = NULL;
    slv_add_transfer(it->c, ops, op->bindings.items->var->grid, op->where, op->name, moves);
}
