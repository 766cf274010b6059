/* For --protect full: groups ops into regions. A region's first run only detects faults, and a
 * second one follows only after a fault, from the values that the region began with. */
#include "scheduler/passes/passes.h"

#include <selvedge/detail/sweep.h>

/* What a region does with a slot. */
typedef struct usage {
    const slv_op *region; /* that the rest is about */
    bool fresh;           /* it was discarded before anything read it */
    bool exposed;         /* its earlier values were read */
    bool saved;           /* since they were then overwritten */
} usage;

typedef struct former {
    slv_compiler *c;
    usage *usages; /* by slot */

    /* Regions take turns with the copies. The first `taken` are the present one's. */
    SLV_LIST(slv_slot *) copies;
    int taken;
} former;

static bool has_protected_kernel(const slv_op *op)
{
    return op->kind == SLV_OP_TASK && op->task->desc.kernel && slv_is_protected(op->task);
}

/* A kernel that is verified point by point cannot be undone, so each point is its own region. */
static bool is_protected_kernel(const slv_op *op)
{
    return op->group ||
           (has_protected_kernel(op) && !slv_verifies_each_point(op->task->desc.kernel));
}

/* Results must not leave the region: for another rank, device or level, or in a reduction. */
static bool may_follow(const slv_op *first, const slv_op *op)
{
    if (op->where != first->where || op->grid != first->grid)
        return false;
    if (op->kind == SLV_OP_GHOSTS)
        return !slv_op_sends(op) && op->where != SLV_ON_EITHER;
    return op->kind == SLV_OP_COPY || is_protected_kernel(op);
}

static slv_slot *take_copy(former *all, const slv_var *var)
{
    int n = all->taken;
    for (; n < all->copies.count; n++) {
        const slv_var *like = all->copies.items[n]->like;
        if (like->grid == var->grid && like->type == var->type &&
            like->components == var->components && like->centering != SLV_PER_PATCH &&
            var->centering != SLV_PER_PATCH)
            break;
    }
    if (n == all->copies.count) {
        slv_slot *made = slv_new_slot(all->c, var);
        SLV_APPEND(&all->c->scratch, all->copies, made);
    }
    slv_slot *copy = all->copies.items[n];
    all->copies.items[n] = all->copies.items[all->taken];
    return all->copies.items[all->taken++] = copy;
}

/* Ghosts included. */
static slv_move move_to_save(former *all, const slv_binding *binding)
{
    slv_arena *arena = &all->c->scratch;
    const slv_var *var = binding->var;
    slv_transfer *transfer = slv_local_transfer(arena, var->grid);
    SLV_FOR_EACH (block, var->grid->layout->own) {
        const slv_site site = slv_site_for(var, block);
        const slv_array whole = slv_block_in(binding->slot->arrays[block->array], block,
                                             var->centering == SLV_PER_PATCH);
        slv_add_pair(arena, transfer, (slv_box_pair){site, site, .box = whole.box});
    }
    return (slv_move){var, transfer, take_copy(all, var), binding->slot, .discards = true};
}

static void survey(former *all, slv_moves *saving, const slv_op *region, const slv_op *op,
                   bool writes)
{
    for (int n = 0; n < op->bindings.count; n++) {
        const slv_binding *binding = &op->bindings.items[n];
        if (!binding->slot || binding->writes != writes)
            continue;
        usage *it = &all->usages[binding->slot->id];
        if (it->region != region)
            *it = (usage){.region = region};
        const bool modifies = op->task && op->task->desc.uses[n].access == SLV_MODIFIES;
        it->exposed = it->exposed || (!it->fresh && (!writes || modifies));
        it->fresh = it->fresh || binding->discards;
        if (!it->exposed || !writes || it->saved)
            continue;
        it->saved = true;
        const slv_move move = move_to_save(all, binding);
        SLV_APPEND(&all->c->scratch, *saving, move);
    }
}

static void plan_saving(former *all, slv_op *region)
{
    slv_compiler *c = all->c;
    slv_moves saving = {0};
    slv_moves restoring = {0};
    all->taken = 0;
    SLV_FOR_EACH (op, region->body) {
        survey(all, &saving, region, *op, false);
        survey(all, &saving, region, *op, true);
    }
    SLV_FOR_EACH (move, saving)
        SLV_APPEND(&c->scratch, restoring,
                   (slv_move){move->var, move->transfer, move->from, .from = move->to});
    slv_add_transfer(c, &region->prologue, region->grid, region->where, "save the region's inputs",
                     saving);
    slv_add_transfer(c, &region->undo, region->grid, region->where, "restore the region's inputs",
                     restoring);
}

static void form_in_loop(former *all, slv_op *loop)
{
    slv_compiler *c = all->c;
    slv_ops grouped = {0};
    for (slv_op **op = loop->body.items, **end = op + loop->body.count; op < end;) {
        if ((*op)->kind == SLV_OP_LOOP)
            form_in_loop(all, *op);
        if (!is_protected_kernel(*op)) {
            c->program->has_region = c->program->has_region || has_protected_kernel(*op);
            slv_keep_op(c, &grouped, *op++);
            continue;
        }
        slv_op *region = slv_add_op(
            c, &grouped,
            (slv_op){SLV_OP_PROTECTED, "region", (*op)->grid, (*op)->where, .body = {op, 0}});
        for (; op < end && may_follow(region, *op); op++)
            region->body.count++;
        plan_saving(all, region);
        c->program->has_region = true;
    }
    loop->body = grouped;
}

void slv_form_regions(slv_compiler *c, slv_op *root)
{
    if (c->rt->options.protect == SLV_PROTECT_FULL)
        form_in_loop(&(former){c, .usages = SLV_NEW(&c->scratch, usage, c->slot_count)}, root);
}
