#include "scheduler/emit/loops.h"

#include "scheduler/emit/assemble.h"
#include "scheduler/emit/drawing.h"
#include "scheduler/emit/groups.h"
#include "scheduler/emit/messages.h"
#include "scheduler/emit/reductions.h"
#include "scheduler/emit/regions.h"
#include "scheduler/emit/skewed.h"
#include "scheduler/emit/tasks.h"
#include "scheduler/execute/segment.h"
#include "scheduler/execute/temporal_block.h"

#include <assert.h>

static void emit_task(slv_emitter *e, const slv_op *op)
{
    slv_emit_task(e, op, NULL);
}

static void emit_moves(slv_emitter *e, const slv_op *op)
{
    slv_exchange exchange = slv_begin_exchange(e, op);
    slv_end_exchange(e, &exchange);
}

static void emit_collective(slv_emitter *e, const slv_op *op)
{
    slv_collective_call *call = op->collective;
    const bool by_links = slv_call_uses_links(e->rt, call);
    call->tag = slv_take_tag(e);
    slv_begin_label(e, SLV_DOING_MESSAGES, op->name);
    slv_collective_node *it = by_links
                                  ? SLV_ADD_NODE(e, slv_linked_collective_node, SLV_GPU, 0)
                                  : SLV_ADD_NODE(e, slv_collective_node, SLV_HOST, SLV_MAIN_THREAD);
    it->call = call;
    if (by_links)
        slv_queue_on_links(e, &it->node);
    for (int end = 0; end < SLV_ENDS; end++)
        if (call->bytes[end] > 0)
            (end == SLV_FROM ? slv_reads : slv_writes)(
                e, &it->node, slv_buffer_of(e, op->bindings.items[end].slot, 0),
                slv_space_of_call(call), SLV_ALL_INDICES);
}

/* The loop may make no pass, and then a variable must keep its values. */
static void emit_nested_loop(slv_emitter *e, const slv_op *op)
{
    slv_loop *inner = op->loop;
    const slv_plan *plan = inner->sections.items->plan;
    assert(e->resident);
    SLV_FOR_EACH (residence, plan->residences) {
        for (slv_space space = 0; space < SLV_SPACES; space++)
            if (residence->before & slv_space_bit(space))
                slv_will_read(e, residence->buffer, space);
        if (residence->after)
            slv_will_write(e, residence->buffer, SLV_GPU, residence->buffer->owned);
    }
    slv_begin_label(e, SLV_DOING_TASKS, slv_phrase(e->c, "repeat %s", inner->graph->name));
    slv_loop_node *it = SLV_ADD_NODE(e, slv_loop_node, SLV_GPU, 0);
    it->body = slv_only_segment(inner);
    it->clocks = (slv_clocks){.inner_entry = inner->clock_entry,
                              .outer_entry = slv_clocked_loop(e->program, e->loop)->clock_entry};
    slv_relocate(e, &it->node.relocations, (void *)&it->clocks.entries, e->pass->entries, SLV_GPU,
                 0);
    SLV_FOR_EACH (residence, plan->residences)
        (residence->after ? slv_writes : slv_reads)(e, &it->node, residence->buffer, SLV_GPU,
                                                    SLV_ALL_INDICES);
}

void slv_emit_ops(slv_emitter *e, slv_ops ops)
{
    static void (*const emitters[SLV_OP_KINDS])(slv_emitter *, const slv_op *) = {
        [SLV_OP_TASK] = emit_task,         [SLV_OP_COPY] = emit_moves,
        [SLV_OP_GHOSTS] = emit_moves,      [SLV_OP_TRANSFER] = emit_moves,
        [SLV_OP_REDUCE] = slv_emit_reduce, [SLV_OP_COLLECTIVE] = emit_collective,
        [SLV_OP_LOOP] = emit_nested_loop,  [SLV_OP_SKEWED] = slv_emit_skewed,
        [SLV_OP_FUSED] = slv_emit_group,   [SLV_OP_PROTECTED] = slv_emit_region};
    for (int n = 0; n < ops.count; n++) {
        const slv_op *op = ops.items[n];
        assert(emitters[op->kind]);
        if (op->overlaps_next && n + 1 < ops.count && ops.items[n + 1]->kind == SLV_OP_TASK) {
            slv_exchange ghosts = slv_begin_exchange(e, op);
            slv_emit_task(e, ops.items[++n], &ghosts);
        } else {
            emitters[op->kind](e, op);
        }
    }
}

static slv_plan *emit_plan(slv_emitter *e, slv_ops ops, int passes)
{
    slv_plan *plan = SLV_NEW(e->arena, slv_plan, 1);
    *plan = (slv_plan){.rt = e->rt, .program = e->program};
    e->draft = (slv_draft){.plan = plan};
    for (int pass = 0; pass < passes; pass++)
        slv_will_write(e, e->passes[pass].entries, e->resident ? SLV_GPU : SLV_HOST, true);
    const bool ends_in_reduction = ops.count > 0 && ops.items[ops.count - 1]->kind == SLV_OP_REDUCE;
    ops.count -= ends_in_reduction;
    slv_emit_ops(e, ops);
    plan->closing = slv_emit_closing(e, ends_in_reduction ? ops.items[ops.count] : NULL);
    if (e->sketch)
        slv_sketch_plan(e);
    slv_assemble(e, passes);
    SLV_APPEND(e->arena, e->program->plans, plan);
    return plan;
}

/* Arrays that trade memory would end where only the device knows. The profile needs room for the
 * times of each pass, and a recorded pass would repeat its injected faults. It goes by the ops,
 * which a rank without blocks has too. */
static bool can_nest(const slv_runtime *rt, const slv_op *op)
{
    const slv_loop *inner = op->loop;
    SLV_FOR_EACH (result, op->results)
        if (result->old_slot != result->new_slot)
            return false;
    return inner->resident && inner->nested.count == 0 && !inner->temporal_block &&
           (rt->links || slv_only_segment(inner)->replayable) && !rt->ledger &&
           rt->options.faults.count == 0;
}

/* A rank without blocks must come to the same answer as the others. */
static bool is_on_gpu(const slv_op *op, const slv_layout *layout)
{
    if (op->where != SLV_ON_EITHER)
        return op->where == SLV_ON_GPU;
    for (int array = 0; array < layout->array_count; array++)
        if (slv_space_of_array(op->where, layout, array) != SLV_GPU)
            return false;
    return true;
}

/* Whether the device can make the op again and again without the host. */
static bool can_reside(const slv_runtime *rt, const slv_op *op, slv_loop *loop)
{
    if (op->kind == SLV_OP_COLLECTIVE)
        return slv_call_uses_links(rt, op->collective);
    if (op->kind == SLV_OP_REDUCE || (op->kind == SLV_OP_LOOP && !op->loop->substeps))
        return !op->loop || can_nest(rt, op);
    bool resides = op->kind == SLV_OP_LOOP || is_on_gpu(op, op->grid->layout);
    SLV_FOR_EACH (inner, op->body)
        resides = can_reside(rt, *inner, loop) && resides;
    SLV_FOR_EACH (move, op->moves)
        resides = resides && (!move->from || is_on_gpu(op, move->from->layout));
    const slv_task *task = op->task;
    if (!task || task->desc.kernel || task->collective)
        return resides && !(task && task->particles);
    loop->haltable = false;
    return resides && task->desc.replayable && !slv_is_guarded(task);
}

static bool needs_no_mpi(const slv_emitter *e)
{
    return e->rt->device && (e->rt->links || (e->rt->ranks == 1 && !e->rt->options.loopback)) &&
           !e->program->runs_once;
}

/* Substeps on the device go on after a rejection, and these might fail on the values that caused
 * it.
 */
static bool has_loop_or_scatter(slv_ops ops)
{
    SLV_FOR_EACH (each, ops) {
        const slv_op *op = *each;
        if ((op->kind == SLV_OP_LOOP && !op->loop->substeps) ||
            (op->task && slv_task_scatters(op->task)) || has_loop_or_scatter(op->body))
            return true;
    }
    return false;
}

/* NCCL records events and host functions, which CUDA does not allow in a loop of a recording. */
static void list_inner_loops(const slv_emitter *e, slv_loop *resident, slv_ops ops)
{
    SLV_FOR_EACH (each, ops) {
        if ((*each)->kind != SLV_OP_LOOP)
            continue;
        slv_loop *inner = (*each)->loop;
        inner->is_section = inner->substeps || e->rt->links;
        if (inner->substeps) {
            inner->resident = inner->has_sections = inner->reads_clock = true;
            list_inner_loops(e, resident, (*each)->body);
        } else {
            SLV_APPEND(e->arena, resident->nested, inner);
        }
        resident->has_sections = resident->has_sections || inner->is_section;
        resident->reads_clock = true;
    }
}

static void decide_residence(const slv_emitter *e, const slv_op *op)
{
    slv_loop *loop = op->loop;
    const bool rejects_substeps =
        loop->rejection_entry != SLV_NO_ENTRY && e->program->first_step_entry != 0;
    loop->haltable = true;
    loop->resident = needs_no_mpi(e) && op->body.count > 0 &&
                     !(rejects_substeps && has_loop_or_scatter(op->body));
    for (int n = 0; n < op->body.count && loop->resident; n++)
        loop->resident = can_reside(e->rt, op->body.items[n], loop);
    if (loop->resident)
        list_inner_loops(e, loop, op->body);
    if (loop->resident && e->rt->links)
        loop->entries_before = SLV_NEW(e->arena, double, e->program->entries.box.hi[0]);
}

static slv_migration *emit_migration(slv_emitter *e, const slv_op *op)
{
    slv_migration *migration = op->migration;
    slv_begin_label(e, SLV_DOING_MESSAGES,
                    slv_phrase(e->c, "exchange %s", migration->work.set->name));
    migration->work.waiting = e->label->account;
    slv_begin_label(e, SLV_DOING_PACKING, op->name);
    migration->label = e->label;
    migration->work.working = e->label->account;
    return migration;
}

static void emit_sections(slv_emitter *e, slv_ops body)
{
    slv_loop *loop = e->loop;
    slv_ops stretch = {body.items, 0};
    SLV_FOR_EACH (each, body) {
        const slv_op *op = *each;
        if (op->kind != SLV_OP_MIGRATE &&
            (op->kind != SLV_OP_LOOP || (loop->resident && !op->loop->is_section))) {
            stretch.count++;
            continue;
        }
        if (stretch.count > 0)
            SLV_APPEND(e->arena, loop->sections, (slv_section){.plan = emit_plan(e, stretch, 1)});
        SLV_APPEND(e->arena, loop->sections,
                   (slv_section){.loop = op->loop,
                                 .migration = op->migration ? emit_migration(e, op) : NULL});
        stretch = (slv_ops){each + 1, 0};
    }
    if (stretch.count > 0 || loop->sections.count == 0)
        SLV_APPEND(e->arena, loop->sections, (slv_section){.plan = emit_plan(e, stretch, 1)});
}

static void list_stand_ins(slv_emitter *e, const slv_skewing *skewing)
{
    slv_temporal_block *block = e->loop->temporal_block;
    block->fewest_passes = skewing->fewest_passes;
    block->has_room = !skewing->can_be_undone;
    for (int n = 0; n < skewing->kept.count && skewing->grid->layout->own.count > 0; n++) {
        const slv_kept_slot *kept = &skewing->kept.items[n];
        if (kept->from_pass < 0)
            continue;
        /* The first temporal block finds it memory, if there is any to spare. */
        slv_buffer_of(e, kept->stand_in, 0)->spaces = 0;
        SLV_APPEND(
            e->arena, block->stand_ins,
            (slv_stand_in){kept->slot->arrays[0], kept->stand_in->arrays[0], kept->from_pass});
    }
}

/* Each pass has its own copy of the entries. The drawing is of one pass, so it leaves this out. */
static void emit_temporal_block(slv_emitter *e, const slv_op *loop)
{
    const int passes = loop->block_passes;
    slv_temporal_block *block = e->loop->temporal_block = SLV_NEW(e->arena, slv_temporal_block, 1);
    *block = (slv_temporal_block){.fewest_passes = passes,
                                  .most_passes = passes,
                                  .tables = SLV_NEW(e->arena, slv_array, passes),
                                  .has_room = true};
    slv_pass_state *const single = e->passes;
    struct slv_sketch *const sketch = e->sketch;
    e->sketch = NULL;
    e->pass = e->passes = SLV_NEW(e->scratch, slv_pass_state, passes);
    for (int pass = 0; pass < passes; pass++) {
        block->tables[pass] = e->program->entries;
        e->passes[pass] = (slv_pass_state){slv_buffer_new(e, &block->tables[pass], "scalars", true),
                                           SLV_BY_ID(e->c, struct slv_tally *)};
    }
    e->spared_faults = true;
    block->plan = emit_plan(e, loop->temporal_block, passes);
    e->spared_faults = false;
    e->pass = e->passes = single;
    e->sketch = sketch;
    int groups = 0;
    SLV_FOR_EACH (op, loop->temporal_block) {
        groups += (*op)->group != NULL;
        if ((*op)->skewing)
            list_stand_ins(e, (*op)->skewing);
    }
    block->at_once = groups ? passes / groups : 1;
}

static void list_swaps(slv_emitter *e, const slv_op *op)
{
    SLV_FOR_EACH (result, op->results) {
        const slv_slot *old = result->old_slot;
        for (int array = 0; old != result->new_slot && array < old->layout->array_count; array++) {
            SLV_APPEND(e->arena, op->loop->swaps,
                       (slv_swap){old->arrays[array], result->new_slot->arrays[array]});
            SLV_APPEND(e->scratch, e->traded, slv_buffer_of(e, result->old_slot, array));
            SLV_APPEND(e->scratch, e->traded, slv_buffer_of(e, result->new_slot, array));
        }
    }
}

/* Of a loop, and first of its substeps. */
static void emit_plans(slv_emitter *e, const slv_op *op)
{
    SLV_FOR_EACH (inner, op->body)
        if (slv_is_loop_of_substeps(*inner))
            emit_plans(e, *inner);
    slv_loop *loop = e->loop = op->loop;
    list_swaps(e, op);
    e->resident = false;
    e->spared_faults = true;
    loop->prologue = op->prologue.count > 0 ? emit_plan(e, op->prologue, 1) : NULL;
    loop->undo = op->undo.count > 0 ? emit_plan(e, op->undo, 1) : NULL;
    e->spared_faults = false;
    if (op->temporal_block.count > 0)
        emit_temporal_block(e, op);
    e->resident = loop->resident;
    emit_sections(e, op->body);
}

static void emit_inner_loops(slv_emitter *e, const slv_op *op)
{
    SLV_FOR_EACH (inner, op->body)
        if ((*inner)->kind == SLV_OP_LOOP)
            (slv_is_loop_of_substeps(*inner) ? emit_inner_loops : slv_emit_loop)(e, *inner);
}

void slv_emit_loop(slv_emitter *e, const slv_op *op)
{
    emit_inner_loops(e, op);
    decide_residence(e, op);
    emit_plans(e, op);
}
