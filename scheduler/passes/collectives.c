/* Turns a collective task into three ops. Two pack a variable and start the collective. The third
 * unpacks, as late as it can, since the GPU would run nothing that is queued behind it meanwhile.
 */
#include "runtime/collectives/patterns.h"
#include "scheduler/passes/passes.h"

#include <inttypes.h>

static int64_t values_on(const slv_runtime *rt, const slv_var *var, int rank)
{
    return slv_box_volume(slv_points_in_patches(var, slv_share_of(var->grid, rt->ranks, rank))) *
           var->components;
}

/* The root's buffers say how long a block is, and every rank checks its own against that. */
static slv_collective_call *new_call(slv_compiler *c, const slv_task *task)
{
    const slv_runtime *rt = c->rt;
    const slv_collective_desc *desc = task->collective;
    const int short_end = slv_blocks_of(desc, desc->root, rt->ranks).sent > 1 ? SLV_TO : SLV_FROM;
    const slv_var *measured = task->desc.uses[short_end].var;
    const int64_t on_root = values_on(rt, measured, desc->root);
    const int64_t block = desc->kind == SLV_COLLECTIVE_ALL_TO_ALL ? on_root / rt->ranks : on_root;
    const size_t size = slv_type_size(desc->type);
    if (block == 0 || (size_t)block * size > SLV_MAX_BLOCK_BYTES)
        slv_refuse(c, "task \"%s\": rank %d holds %" PRId64 " values of \"%s\", which is too %s",
                   task->desc.name, desc->root, on_root, measured->name, block ? "many" : "few");

    slv_collective_call *call = SLV_NEW(c->arena, slv_collective_call, 1);
    call->request.desc = *desc;
    call->request.desc.bytes = (size_t)block * size;
    const slv_block_counts blocks = slv_blocks_of(desc, rt->rank, rt->ranks);
    for (int end = 0; end < SLV_ENDS; end++) {
        const slv_var *var = task->desc.uses[end].var;
        const int64_t needed = block * (end == SLV_FROM ? blocks.sent : blocks.received);
        const int64_t held = values_on(rt, var, rt->rank);
        if (needed > 0 && held != needed)
            slv_refuse(c,
                       "task \"%s\": rank %d holds %" PRId64 " values of \"%s\", but blocks of "
                       "%" PRId64 " call for %" PRId64,
                       task->desc.name, rt->rank, held, var->name, block, needed);
        call->bytes[end] = (size_t)needed * size;
    }
    const int64_t facts[] = {desc->kind, desc->root, desc->reduction, block};
    slv_fingerprint(c, facts, sizeof facts);
    return call;
}

/* Where the nearest other op that uses the variable runs: before op `at` for the variable that it
 * reads, and after it for the other. The pass repeats, so the search wraps around. */
static slv_where where_nearby(slv_ops ops, int at, int end)
{
    const slv_var *var = ops.items[at]->bindings.items[end].var;
    for (int distance = 1; distance < ops.count; distance++) {
        const slv_op *other =
            ops.items[(at + (end == SLV_TO ? distance : ops.count - distance)) % ops.count];
        SLV_FOR_EACH (binding, other->bindings)
            if (binding->var == var && !(other->task && other->task->collective))
                return other->where;
    }
    return ops.items[at]->where;
}

/* The collective's buffer for one of its ends, in place of the variable's slot. */
static slv_slot *replace_slot(slv_compiler *c, slv_op *op, int end, slv_placing *packed)
{
    slv_binding *binding = &op->bindings.items[end];
    const slv_layout *layout = binding->slot->layout;
    int64_t points = 0;
    *packed = slv_pack_box(slv_points_in_patches(binding->var, layout->share), &points);
    slv_slot *buffer = slv_buffer_slot(c, binding->var, layout, points);
    buffer->memory = &op->collective->buffers[end];
    buffer->space = slv_space_of_call(op->collective);
    return binding->slot = buffer;
}

/* A rank that receives nothing fills a variable that the task computes with zeros. */
static slv_op *packing_for(slv_compiler *c, slv_op *op, int end, slv_where where)
{
    const slv_binding binding = op->bindings.items[end];
    const slv_var *var = binding.var;
    const bool packs = end == SLV_FROM;
    const bool computes = op->task->desc.uses[end].access == SLV_COMPUTES;
    slv_placing *packed = SLV_NEW(&c->scratch, slv_placing, 1);
    slv_slot *buffer = replace_slot(c, op, end, packed);
    const bool has_buffer = op->collective->bytes[end] > 0;
    slv_transfer *transfer = slv_local_transfer(&c->scratch, var->grid);
    for (int n = 0; (has_buffer || computes) && n < var->grid->layout->own.count; n++) {
        const slv_block *block = &var->grid->layout->own.items[n];
        const slv_site sites[] = {slv_site_for(var, block), {block, packed}};
        slv_add_pair(
            &c->scratch, transfer,
            (slv_box_pair){sites[packs], sites[!packs], .box = slv_own_points(var, block)});
    }
    slv_op packing = {SLV_OP_TRANSFER, slv_phrase(c, "%s %s", packs ? "pack" : "unpack", var->name),
                      var->grid, where, .task = op->task};
    slv_move move = {var, transfer, buffer, .from = binding.slot};
    if (!packs)
        move = (slv_move){var,
                          transfer,
                          binding.slot,
                          has_buffer ? buffer : NULL,
                          .discards = computes,
                          .kind = has_buffer ? SLV_COPY_PLAIN : SLV_COPY_FILL};
    SLV_APPEND(&c->scratch, packing.moves, move);
    return slv_new_op(c, packing);
}

/* The end of a plan, which NULL stands for, needs everything. */
static bool needs(const slv_op *op, const slv_slot *slot)
{
    if (!op || op->kind == SLV_OP_LOOP || op->kind == SLV_OP_MIGRATE)
        return true;
    SLV_FOR_EACH (binding, op->bindings)
        if (binding->slot && slv_underlying_slot(binding->slot) == slot)
            return true;
    SLV_FOR_EACH (move, op->moves)
        if (move->to == slot || move->from == slot)
            return true;
    return false;
}

static void unpack_for(slv_compiler *c, const slv_op *op, slv_ops *waiting, slv_ops *split)
{
    int kept = 0;
    SLV_FOR_EACH (unpacking, *waiting) {
        if (needs(op, (*unpacking)->moves.items->to))
            slv_keep_op(c, split, *unpacking);
        else
            waiting->items[kept++] = *unpacking;
    }
    waiting->count = kept;
}

static slv_ops split_all(slv_compiler *c, slv_op *loop, slv_ops ops)
{
    (void)loop;
    slv_ops split = {0};
    slv_ops waiting = {0};
    for (int at = 0; at < ops.count; at++) {
        slv_op *op = ops.items[at];
        unpack_for(c, op, &waiting, &split);
        if (op->kind == SLV_OP_TASK && op->task->collective) {
            const slv_where from = where_nearby(ops, at, SLV_FROM);
            const slv_where to = where_nearby(ops, at, SLV_TO);
            op->kind = SLV_OP_COLLECTIVE;
            op->collective = new_call(c, op->task);
            op->collective->request.desc.on_gpu =
                from == SLV_ON_GPU && to == SLV_ON_GPU &&
                (c->rt->links || slv_goes_direct(c->rt, op->task->collective->kind));
            slv_keep_op(c, &split, packing_for(c, op, SLV_FROM, from));
            slv_op *unpacking = packing_for(c, op, SLV_TO, to);
            slv_keep_op(c, &waiting, unpacking);
        }
        slv_keep_op(c, &split, op);
    }
    unpack_for(c, NULL, &waiting, &split);
    return split;
}

void slv_split_collectives(slv_compiler *c, slv_op *root)
{
    slv_rewrite_lists(c, root, split_all);
}
