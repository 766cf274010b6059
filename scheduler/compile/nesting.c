#include "scheduler/compile/nesting.h"

#include "runtime/runtime.h"
#include "scheduler/compile/reductions.h"

int slv_clock_cells(const slv_repeat_desc *repeat)
{
    return SLV_CLOCK_CELLS + (repeat ? repeat->history : 0);
}

int slv_count_clock_cells(const slv_graph *graph, const slv_repeat_desc *repeat)
{
    int cells = slv_clock_cells(repeat);
    for (const slv_task *task = graph->first; task && cells <= SLV_MAX_CLOCK_CELLS;
         task = task->next)
        if (task->inner)
            cells += slv_count_clock_cells(task->inner, &task->repeat);
    return cells;
}

/* Arrays that trade memory would end where only the device knows. The profile needs room for the
 * times of each pass, and a recorded pass would repeat its injected faults. */
bool slv_can_nest(const slv_compiler *c, const slv_loop *inner)
{
    return inner->resident && inner->swaps.count == 0 && inner->nested.count == 0 &&
           slv_only_segment(inner)->replayable && !c->rt->ledger &&
           c->rt->options.faults.count == 0;
}

static slv_buffer *buffer_of(const slv_compiler *c, const slv_array *array)
{
    slv_buffer **buffer = c->buffers.items;
    while ((*buffer)->array != array)
        buffer++;
    return *buffer;
}

/* The loop may make no pass, and then a variable must keep its values. */
static void claim_arrays(slv_compiler *c, const slv_plan *inner)
{
    SLV_FOR_EACH (residence, inner->residences) {
        slv_buffer *buffer = buffer_of(c, residence->array);
        for (slv_space space = 0; space < SLV_SPACES; space++)
            if (residence->before & slv_space_bit(space))
                slv_will_read(c, buffer, space);
        if (residence->after)
            slv_will_write(c, buffer, SLV_GPU, buffer->owned);
    }
}

static void forget_fillings(const slv_compiler *c)
{
    SLV_FOR_EACH (slot, c->spare_slots)
        (*slot)->fillings.count = 0;
    for (int id = 0; id < c->rt->subjects; id++)
        if (c->home_slots[id])
            c->home_slots[id]->fillings.count = 0;
}

void slv_emit_nested(slv_compiler *c, slv_loop *inner)
{
    const slv_plan *plan = inner->stages.items->plan;
    c->loop->reads_clock = true;
    SLV_APPEND(c->arena, c->loop->nested, inner);
    slv_settle_complete(c);
    claim_arrays(c, plan);
    forget_fillings(c);

    slv_begin_label(c, SLV_DOING_TASKS, slv_phrase(c, "repeat %s", inner->graph->name));
    slv_node *node = slv_add_node(c, SLV_NODE_LOOP, SLV_GPU, 0);
    node->body = slv_only_segment(inner);
    node->clocks = (slv_clocks){.inner_cell = inner->clock_cell, .outer_cell = c->loop->clock_cell};
    slv_relocate(c, node, (void *)&node->clocks.cells, c->cells, SLV_GPU, 0);
    SLV_FOR_EACH (residence, plan->residences)
        (residence->after ? slv_writes : slv_reads)(c, node, buffer_of(c, residence->array),
                                                    SLV_GPU, residence->array->box);
}
