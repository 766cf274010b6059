#include "scheduler/passes/skew/unroll.h"

static slv_kept_slot *find_kept(const slv_unrolled *u, const slv_slot *slot)
{
    SLV_FOR_EACH (kept, u->kept)
        if (kept->slot == slot)
            return kept;
    return NULL;
}

static void keep(slv_compiler *c, slv_unrolled *u, slv_slot *slot)
{
    if (find_kept(u, slot))
        return;
    slv_slot *stand_in = slv_new_slot(c, slot->like);
    stand_in->arrays[0]->page_offset = slot->arrays[0]->page_offset;
    SLV_APPEND(&c->scratch, u->kept, (slv_kept_slot){slot, stand_in, .from_pass = -1});
}

/* A pass needs the old versions, and what it modifies in place. It makes all else anew. */
static void keep_inputs(slv_compiler *c, slv_unrolled *u, const slv_op *loop)
{
    SLV_FOR_EACH (pair, loop->results)
        if (pair->old_slot != pair->new_slot)
            keep(c, u, pair->old_slot);
    SLV_FOR_EACH (each, loop->body) {
        const slv_op *op = *each;
        for (int n = 0; op->task && n < op->bindings.count; n++) {
            const slv_binding *binding = &op->bindings.items[n];
            if (op->task->desc.uses[n].access == SLV_MODIFIES &&
                slv_slot_in_turn(loop, binding->slot, 1) == binding->slot &&
                !(binding->var->temporary && !loop->loop->repeat))
                keep(c, u, binding->slot);
        }
    }
}

/* The stand-in gets the points that the op is not about to compute. */
static void hand_over(slv_compiler *c, slv_ops *ops, const slv_kept_slot *kept, const slv_op *op,
                      int n)
{
    const slv_binding *write = &op->bindings.items[n];
    slv_op copy = {.name = "carry",
                   .where = SLV_ON_CPU,
                   .points = slv_one_box(&c->scratch, slv_var_box(write->var))};
    if (!op->task || op->task->desc.uses[n].access == SLV_COMPUTES) {
        const slv_boxes computed = slv_points_of_op(c, op);
        SLV_FOR_EACH (box, computed)
            slv_boxes_remove(&c->scratch, &copy.points, *box);
    }
    if (!write->discards)
        slv_add_copy(c, ops, copy, (slv_binding){write->var, kept->stand_in, .discards = true},
                     kept->slot);
}

static void add_op(slv_compiler *c, slv_unrolled *u, const slv_op *loop, const slv_op *op, int pass)
{
    slv_op *copy = slv_new_op(c, *op);
    copy->bindings.items = SLV_NEW(&c->scratch, slv_binding, op->bindings.count);
    for (int n = 0; n < op->bindings.count; n++) {
        slv_binding *binding = &copy->bindings.items[n];
        *binding = op->bindings.items[n];
        binding->slot = slv_slot_in_turn(loop, binding->slot, pass);
        slv_kept_slot *kept = find_kept(u, binding->slot);
        if (kept && kept->from_pass < 0 && binding->writes) {
            kept->from_pass = pass;
            hand_over(c, &u->passes[pass], kept, op, n);
        }
        if (kept && kept->from_pass >= 0)
            binding->slot = kept->stand_in;
    }
    slv_keep_op(c, &u->passes[pass], copy);
}

slv_unrolled slv_unroll(slv_compiler *c, const slv_op *loop, int passes, bool can_be_undone)
{
    slv_unrolled u = {.passes = SLV_NEW(&c->scratch, slv_ops, passes)};
    if (can_be_undone)
        keep_inputs(c, &u, loop);
    for (int pass = 0; pass < passes; pass++)
        SLV_FOR_EACH (op, loop->body)
            add_op(c, &u, loop, *op, pass);
    return u;
}
