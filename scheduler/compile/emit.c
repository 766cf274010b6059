#include "scheduler/compile/emit.h"

#include "runtime/runtime.h"
#include "scheduler/compile/assemble.h"
#include "scheduler/compile/collectives.h"
#include "scheduler/compile/drawing.h"
#include "scheduler/compile/exchange.h"
#include "scheduler/compile/guards.h"
#include "scheduler/compile/nesting.h"
#include "scheduler/compile/particles.h"
#include "scheduler/compile/reductions.h"
#include "scheduler/compile/regions.h"
#include "scheduler/compile/scatter.h"
#include "scheduler/compile/skew/chains.h"
#include "scheduler/compile/tasks.h"

static bool computes_whole_block(const slv_step *step, int n, const slv_block *block)
{
    const slv_var *var = step->bindings[n].var;
    return step->kind == SLV_STEP_TASK && var->grid->depth == 0 &&
           step->task->desc.uses[n].access == SLV_COMPUTES &&
           slv_box_contains(
               slv_region_points(var->grid, step->task->stagger, step->task->desc.region),
               slv_points_of(var->grid, step->task->stagger, block->cells));
}

void slv_claim_slots(slv_compiler *c, const slv_step *step)
{
    for (int n = 0; n < step->binding_count; n++) {
        const slv_binding *binding = &step->bindings[n];
        if (binding->writes)
            binding->slot->fillings.count = 0;
        for (int index = 0; binding->var && index < step->store->block_count; index++) {
            const slv_block *block = &step->store->blocks[index];
            slv_buffer *buffer = binding->slot->buffers[index];
            const slv_space space = slv_space_of(step->where, block);
            buffer->name = binding->var->name;
            if (binding->writes)
                slv_will_write(c, buffer, space,
                               binding->discards || computes_whole_block(step, n, block));
            else
                slv_will_read(c, buffer, space);
        }
    }
}

static void emit_copy(slv_compiler *c, const slv_step *step)
{
    const slv_binding *to = &step->bindings[0];
    const slv_slot *from = step->bindings[1].slot;
    slv_claim_slots(c, step);
    slv_moves moves = {0};
    for (int index = 0; index < step->store->block_count; index++) {
        const slv_block *block = &step->store->blocks[index];
        const slv_space space = slv_space_of(step->where, block);
        SLV_FOR_EACH (points, step->points)
            slv_add_move(c, &moves,
                         (slv_move){
                             .block = block,
                             .box = slv_box_intersect(*points, slv_own_points(to->var, block)),
                             .to = to->slot->buffers[index],
                             .from = from ? from->buffers[index] : NULL,
                             .to_space = space,
                             .from_space = space,
                             .kind = from ? SLV_COPY_PLAIN : SLV_COPY_FILL,
                             .shift = step->value,
                         });
    }
    slv_begin_label(c, SLV_DOING_HALOS, step->name);
    slv_emit_moves(c, moves);
}

static void emit_task(slv_compiler *c, slv_steps steps, const slv_exchange *served)
{
    const slv_step *step = steps.items;
    slv_exchange exchange = served ? *served : slv_begin_exchange(c, steps);
    slv_settle_inputs(c, step->task);
    slv_claim_slots(c, step);
    slv_begin_scatter(c, step);
    slv_begin_label(c, SLV_DOING_TASKS, step->task->desc.name);
    const slv_label *label = c->label;
    for (int block = 0; block < step->store->block_count; block++)
        slv_emit_task(c, step, block, exchange.core[block], SLV_CORE);
    slv_end_exchange(c, &exchange);
    c->label = label;
    for (int block = 0; block < step->store->block_count; block++)
        slv_emit_task(c, step, block, exchange.core[block], SLV_RIM);
    slv_end_scatter(c, step);
    slv_count_contribution(c, step->task);
}

void slv_emit_step(slv_compiler *c, slv_steps steps, const slv_exchange *served)
{
    if (steps.items->shipment) {
        slv_claim_slots(c, steps.items);
        slv_emit_shipment(c, steps.items);
    } else if (steps.items->kind == SLV_STEP_TASK) {
        emit_task(c, steps, served);
    } else if (steps.items->kind == SLV_STEP_COPY) {
        emit_copy(c, steps.items);
    } else if (steps.items->kind == SLV_STEP_LOOP) {
        slv_emit_nested(c, steps.items->loop);
    } else {
        slv_exchange exchange = slv_begin_exchange(c, steps);
        slv_end_exchange(c, &exchange);
    }
}

void slv_begin_plan(slv_compiler *c)
{
    c->plan = SLV_NEW(c->arena, slv_plan, 1);
    c->plan->rt = c->rt;
    SLV_APPEND(c->arena, c->program->plans, c->plan);
    c->next_tag = 0;
    slv_will_write(c, c->cells, c->resident ? SLV_GPU : SLV_HOST, true);
}

slv_plan *slv_end_plan(slv_compiler *c)
{
    c->plan->closing = slv_emit_closing(c);
    slv_sketch_plan(c);
    slv_assemble(c);
    return c->plan;
}

static slv_plan *emit_plan(slv_compiler *c, slv_steps steps)
{
    slv_begin_plan(c);
    for (int taken = 0; steps.count > 0; steps.items += taken, steps.count -= taken) {
        taken = slv_emit_region(c, steps);
        taken = taken ? taken : slv_emit_chain(c, steps);
        if (taken == 0) {
            slv_emit_step(c, steps, NULL);
            taken = 1;
        }
    }
    return slv_end_plan(c);
}

static void decide_residence(const slv_compiler *c, slv_loop *loop, slv_steps body)
{
    loop->resident = c->rt->device && c->rt->ranks == 1 && body.count > 0;
    loop->haltable = true;
    SLV_FOR_EACH (step, body) {
        if (step->kind == SLV_STEP_LOOP) {
            loop->resident = loop->resident && slv_can_nest(c, step->loop);
            continue;
        }
        const slv_task_desc *desc = step->kind == SLV_STEP_TASK ? &step->task->desc : NULL;
        if (desc && ((!desc->kernel && !desc->replayable) || step->task->particles))
            loop->resident = false;
        if (desc && !desc->kernel && slv_is_guarded(c, step->task))
            loop->resident = false;
        if (desc && !desc->kernel)
            loop->haltable = false;
        for (int block = 0; loop->resident && block < step->store->block_count; block++)
            loop->resident = slv_space_of(step->where, &step->store->blocks[block]) == SLV_GPU;
    }
}

void slv_emit_loop(slv_compiler *c, slv_loop *loop, slv_steps prologue, slv_steps body)
{
    c->loop = loop;
    c->resident = false;
    slv_begin_tallies(c, prologue);
    c->in_prologue = true;
    if (prologue.count > 0)
        loop->prologue = emit_plan(c, prologue);
    c->in_prologue = false;

    body = slv_split_collectives(c, body);
    decide_residence(c, loop, body);
    c->resident = loop->resident;
    slv_begin_tallies(c, body);
    slv_steps stretch = {body.items, 0};
    SLV_FOR_EACH (step, body) {
        if (!step->turnover && (step->kind != SLV_STEP_LOOP || loop->resident)) {
            stretch.count++;
            continue;
        }
        if (stretch.count > 0)
            SLV_APPEND(c->arena, loop->stages, (slv_stage){.plan = emit_plan(c, stretch)});
        SLV_APPEND(c->arena, loop->stages,
                   (slv_stage){.loop = step->loop,
                               .turnover = step->turnover ? slv_emit_turnover(c, step) : NULL});
        stretch = (slv_steps){step + 1, 0};
    }
    if (stretch.count > 0 || loop->stages.count == 0)
        SLV_APPEND(c->arena, loop->stages, (slv_stage){.plan = emit_plan(c, stretch)});
}
