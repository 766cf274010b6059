#include "scheduler/compile/collectives.h"

#include "runtime/geometry/layout.h"
#include "runtime/runtime.h"
#include "scheduler/compile/moves.h"

#include <inttypes.h>

static int64_t values_on(const slv_runtime *rt, const slv_var *var, int rank)
{
    return slv_box_volume(slv_points_in_patches(var, slv_share_of(var->grid, rt->ranks, rank))) *
           var->components;
}

/* The root's buffers say how long a block is, and every rank checks its own against that. */
static slv_shipment *new_shipment(slv_compiler *c, const slv_task *task)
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

    slv_shipment *shipment = SLV_NEW(c->arena, slv_shipment, 1);
    shipment->courier.desc = *desc;
    shipment->courier.desc.bytes = (size_t)block * size;
    const slv_blocks blocks = slv_blocks_of(desc, rt->rank, rt->ranks);
    for (int end = 0; end < SLV_ENDS; end++) {
        const slv_var *var = task->desc.uses[end].var;
        const int64_t needed = block * (end == SLV_FROM ? blocks.sent : blocks.received);
        const int64_t held = values_on(rt, var, rt->rank);
        if (needed > 0 && held != needed)
            slv_refuse(c,
                       "task \"%s\": rank %d holds %" PRId64 " values of \"%s\", but blocks of "
                       "%" PRId64 " call for %" PRId64,
                       task->desc.name, rt->rank, held, var->name, block, needed);
        shipment->bytes[end] = (size_t)needed * size;
    }
    const int64_t facts[] = {desc->kind, desc->root, desc->reduction, block};
    slv_fingerprint(c, facts, sizeof facts);
    return shipment;
}

/* Where the nearest other step that uses the variable runs: before step `at` for the variable that
 * it reads, and after it for the other. The pass repeats, so the search wraps around. */
static slv_where where_nearby(slv_steps steps, int at, int end)
{
    const slv_var *var = steps.items[at].bindings[end].var;
    for (int distance = 1; distance < steps.count; distance++) {
        const slv_step *other =
            &steps.items[(at + (end == SLV_TO ? distance : steps.count - distance)) % steps.count];
        for (int n = 0; n < other->binding_count; n++)
            if (other->bindings[n].var == var && !(other->task && other->task->collective))
                return other->where;
    }
    return steps.items[at].where;
}

static slv_step half_of(slv_compiler *c, slv_steps steps, int at, int end, slv_shipment *shipment)
{
    slv_step half = steps.items[at];
    half.bindings = SLV_NEW(c->arena, slv_binding, SLV_ENDS);
    half.bindings[end] = steps.items[at].bindings[end];
    half.store = half.bindings[end].var->grid->store;
    half.where = where_nearby(steps, at, end);
    half.shipment = shipment;
    return half;
}

/* The end of a plan, which NULL stands for, needs everything. */
static bool needs(const slv_step *step, const slv_slot *slot)
{
    for (int n = 0; step && n < step->binding_count; n++) {
        const slv_slot *used = step->bindings[n].slot;
        if (used && (used == slot || used->source == slot))
            return true;
    }
    return !step || step->kind == SLV_STEP_LOOP || step->turnover;
}

static void unpack_for(slv_compiler *c, const slv_step *step, slv_steps *waiting, slv_steps *split)
{
    int kept = 0;
    SLV_FOR_EACH (unpacking, *waiting) {
        if (needs(step, unpacking->bindings[SLV_TO].slot))
            SLV_APPEND(c->arena, *split, *unpacking);
        else
            waiting->items[kept++] = *unpacking;
    }
    waiting->count = kept;
}

slv_steps slv_split_collectives(slv_compiler *c, slv_steps steps)
{
    slv_steps split = {0};
    slv_steps waiting = {0};
    for (int at = 0; at < steps.count; at++) {
        const slv_step *step = &steps.items[at];
        unpack_for(c, step, &waiting, &split);
        if (!step->task || !step->task->collective) {
            SLV_APPEND(c->arena, split, *step);
            continue;
        }
        slv_shipment *shipment = new_shipment(c, step->task);
        const slv_step packing = half_of(c, steps, at, SLV_FROM, shipment);
        const slv_step unpacking = half_of(c, steps, at, SLV_TO, shipment);
        shipment->courier.desc.on_gpu = packing.where == SLV_ON_GPU &&
                                        unpacking.where == SLV_ON_GPU &&
                                        slv_goes_direct(c->rt, step->task->collective->kind);
        SLV_APPEND(c->arena, split, packing);
        SLV_APPEND(c->arena, waiting, unpacking);
    }
    unpack_for(c, NULL, &waiting, &split);
    return split;
}

/* NULL if this rank has no use for it. */
static slv_buffer *packed_buffer(slv_compiler *c, const slv_step *step, int end)
{
    if (!step->shipment->bytes[end])
        return NULL;
    const slv_var *var = step->task->desc.uses[end].var;
    slv_array *array = SLV_NEW(c->arena, slv_array, 1);
    *array = slv_array_packed(var->type, var->components,
                              slv_points_in_patches(var, var->grid->store->share));
    slv_buffer *buffer = SLV_NEW(c->arena, slv_buffer, 1);
    *buffer = (slv_buffer){array, var->name, .message = &step->shipment->buffers[end]};
    return buffer;
}

/* Without a buffer to unpack, it fills the variable with zeros. */
static void emit_packing(slv_compiler *c, const slv_step *step, int end, slv_buffer *packed)
{
    const slv_binding *binding = &step->bindings[end];
    slv_moves moves = {0};
    for (int index = 0; index < step->store->block_count; index++) {
        const slv_block *block = &step->store->blocks[index];
        slv_buffer *const buffers[] = {binding->slot->buffers[index], packed};
        const slv_space spaces[] = {slv_space_of(step->where, block),
                                    slv_shipment_space(step->shipment)};
        const bool packs = end == SLV_FROM;
        slv_add_move(c, &moves,
                     (slv_move){block, slv_own_points(binding->var, block), .to = buffers[packs],
                                .from = buffers[!packs], .to_space = spaces[packs],
                                .from_space = spaces[!packs],
                                .kind = packed ? SLV_COPY_PLAIN : SLV_COPY_FILL});
    }
    slv_begin_label(
        c, SLV_DOING_PACKING,
        slv_phrase(c, "%s %s", end == SLV_FROM ? "pack" : "unpack", binding->var->name));
    slv_emit_moves(c, moves);
}

void slv_emit_shipment(slv_compiler *c, const slv_step *step)
{
    slv_shipment *shipment = step->shipment;
    if (step->bindings[SLV_TO].var) {
        if (shipment->received || step->task->desc.uses[SLV_TO].access == SLV_COMPUTES)
            emit_packing(c, step, SLV_TO, shipment->received);
        return;
    }
    slv_buffer *sent = packed_buffer(c, step, SLV_FROM);
    if (sent)
        emit_packing(c, step, SLV_FROM, sent);
    shipment->received = packed_buffer(c, step, SLV_TO);
    shipment->tag = slv_take_tag(c);
    slv_begin_label(c, SLV_DOING_MESSAGES, step->task->desc.name);
    slv_node *node = slv_add_node(c, SLV_NODE_COLLECTIVE, SLV_HOST, SLV_MAIN_THREAD);
    node->shipment = shipment;
    if (sent)
        slv_reads(c, node, sent, slv_shipment_space(shipment), sent->array->box);
    if (shipment->received)
        slv_writes(c, node, shipment->received, slv_shipment_space(shipment),
                   shipment->received->array->box);
}
