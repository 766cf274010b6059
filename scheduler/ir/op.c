#include "scheduler/ir/op.h"

slv_op *slv_new_op(slv_compiler *c, slv_op op)
{
    slv_op *made = SLV_NEW(&c->scratch, slv_op, 1);
    *made = op;
    return made;
}

void slv_add_transfer(slv_compiler *c, slv_ops *ops, const slv_grid *grid, slv_where where,
                      const char *name, slv_moves moves)
{
    if (moves.count == 0)
        return;
    name = slv_name_on(c, grid, name);
    slv_add_op(c, ops,
               (slv_op){SLV_OP_TRANSFER, name, grid, where, .moves = moves, .contents = name});
}

slv_op *slv_add_copy(slv_compiler *c, slv_ops *ops, slv_op copy, slv_binding to, slv_slot *from)
{
    if (copy.points.count == 0)
        return NULL;
    to.writes = true;
    copy.kind = SLV_OP_COPY;
    copy.grid = to.var->grid;
    copy.name = slv_name_on(c, copy.grid, slv_phrase(c, "%s %s", copy.name, to.var->name));
    SLV_APPEND(&c->scratch, copy.bindings, to);
    if (from)
        SLV_APPEND(&c->scratch, copy.bindings, (slv_binding){.var = to.var, .slot = from});
    return slv_add_op(c, ops, copy);
}

bool slv_op_sends(const slv_op *op)
{
    SLV_FOR_EACH (move, op->moves)
        if (move->transfer->crosses_ranks)
            return true;
    return false;
}

slv_boxes slv_points_of_op(slv_compiler *c, const slv_op *op)
{
    if (op->kind == SLV_OP_COPY)
        return op->points;
    const slv_task *task = op->task;
    return slv_one_box(&c->scratch, slv_points_of_task(task));
}

slv_slot *slv_slot_in_turn(const slv_op *loop, slv_slot *slot, int turn)
{
    for (int n = 0; turn % 2 && n < loop->results.count; n++) {
        const slv_result_slots pair = loop->results.items[n];
        if (slot == pair.old_slot || slot == pair.new_slot)
            return slot == pair.old_slot ? pair.new_slot : pair.old_slot;
    }
    return slot;
}

void slv_rewrite_lists(slv_compiler *c, slv_op *loop, slv_rewrite *rewrite)
{
    SLV_FOR_EACH (op, loop->body)
        if ((*op)->kind == SLV_OP_LOOP)
            slv_rewrite_lists(c, *op, rewrite);
    slv_ops *const lists[] = {&loop->prologue, &loop->body, &loop->undo, &loop->temporal_block};
    for (int n = 0; n < SLV_LENGTH(lists); n++)
        if (lists[n]->count > 0)
            *lists[n] = rewrite(c, loop, *lists[n]);
}
