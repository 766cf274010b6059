/* Gives each copy a box pair for each of its boxes in each of this rank's blocks. */
#include "scheduler/ir/parts.h"
#include "scheduler/passes/passes.h"

static void lower_copy(slv_compiler *c, slv_op *op)
{
    const slv_binding *to = &op->bindings.items[0];
    slv_slot *from = op->bindings.count > 1 ? op->bindings.items[1].slot : NULL;
    const slv_var *var = to->var;
    slv_parts all = slv_own_parts(c, op->grid, var->stagger);
    if (var->centering == SLV_PER_PATCH)
        all = slv_patches_as_parts(c, op->grid);
    all = slv_both_parts(c, all, op->parts);

    slv_transfer *transfer = slv_local_transfer(&c->scratch, op->grid);
    SLV_FOR_EACH (points, op->points) {
        const slv_parts parts = slv_parts_within(c, all, *points);
        SLV_FOR_EACH (part, parts) {
            const slv_site site = slv_site_for(var, part->block);
            slv_add_pair(&c->scratch, transfer, (slv_box_pair){site, site, .box = part->box});
        }
    }
    SLV_APPEND(&c->scratch, op->moves,
               (slv_move){var, transfer, to->slot, from, .discards = to->discards,
                          .kind = from ? SLV_COPY_PLAIN : SLV_COPY_FILL, .offset = op->value,
                          .component = to->component, .components = to->components});
}

static slv_ops lower_all(slv_compiler *c, slv_op *loop, slv_ops ops)
{
    (void)loop;
    SLV_FOR_EACH (op, ops)
        if ((*op)->kind == SLV_OP_COPY)
            lower_copy(c, *op);
    return ops;
}

void slv_lower_copies(slv_compiler *c, slv_op *root)
{
    slv_rewrite_lists(c, root, lower_all);
}
