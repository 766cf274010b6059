#include "scheduler/emit/arguments.h"

#include "datawarehouse/use.h"
#include "scheduler/emit/regions.h"
#include "scheduler/ir/entries.h"

/* The nodes that share a constant follow each other, so it is looked for only among the latest. */
enum {
    RECENT_CONSTANTS = 256
};

static bool reads_scalar(const slv_use *use)
{
    return use->scalar && slv_use_reads(use);
}

void slv_prepare_scalars(slv_emitter *e, slv_uses uses, slv_space space)
{
    SLV_FOR_EACH (use, uses)
        if (reads_scalar(use))
            slv_will_read(e, e->pass->entries, space);
}

size_t slv_add_constant(slv_emitter *e, const void *data, size_t size)
{
    slv_program *program = e->program;
    const size_t offset = program->constants.bytes;
    program->constants.bytes += size + slv_padding(size, _Alignof(max_align_t));
    SLV_APPEND(e->arena, program->constant_copies, (slv_constant_copy){data, size, offset});
    return offset;
}

static size_t offset_of_constant(slv_emitter *e, const void *data, size_t size)
{
    const int count = e->program->constant_copies.count;
    for (int n = count - 1; n >= slv_max(count - RECENT_CONSTANTS, 0); n--)
        if (e->program->constant_copies.items[n].data == data)
            return e->program->constant_copies.items[n].offset;
    return slv_add_constant(e, data, size);
}

void slv_bind_constant(slv_emitter *e, slv_node *node, void *target, const void *data, size_t size)
{
    slv_relocate(e, &node->relocations, target, e->constants, node->space,
                 slv_add_constant(e, data, size));
}

static int entry_for(const slv_emitter *e, slv_uses uses, const slv_use *use)
{
    return slv_entry_of(e->c, e->loop->graph, use->scalar,
                        uses.of_wall || use->access == SLV_READS_OLD);
}

void slv_bind_values(slv_emitter *e, slv_relocations *list, slv_view *views, slv_uses uses,
                     slv_space space)
{
    SLV_FOR_EACH (use, uses) {
        void *target = (void *)&views[use - uses.items].data;
        if (use->access == SLV_READS_CONSTANT)
            slv_relocate(e, list, target, e->constants, space,
                         offset_of_constant(e, use->constant, use->constant_size));
        if (!reads_scalar(use))
            continue;
        if (use->scalar->role == SLV_DT)
            e->loop->reads_dt = true;
        else if (use->scalar->role != SLV_USERS ||
                 e->c->reducers[use->scalar->id] == e->loop->graph)
            e->loop->reads_clock = true;
        slv_relocate(e, list, target, e->pass->entries, space,
                     (size_t)entry_for(e, uses, use) * sizeof(double));
    }
}

/* On the host, nothing but a reduction changes an entry within a plan. */
void slv_touch_scalars(slv_emitter *e, slv_node *node, slv_uses uses)
{
    SLV_FOR_EACH (use, uses)
        if (reads_scalar(use) && (node->space == SLV_GPU || e->c->reducers[use->scalar->id]))
            slv_reads(e, node, e->pass->entries, node->space, slv_span(entry_for(e, uses, use), 1));
}

void slv_bind_entry(slv_emitter *e, slv_node *node, void *target, int entry)
{
    e->loop->reads_clock = true;
    slv_relocate(e, &node->relocations, target, e->pass->entries, node->space,
                 (size_t)entry * sizeof(double));
    slv_reads(e, node, e->pass->entries, node->space, slv_span(entry, 1));
}

void slv_bind_halted(slv_emitter *e, slv_node *node, const int **halted)
{
    if (!slv_bind_verdict(e, node, halted) && e->resident)
        slv_relocate(e, &node->relocations, (void *)halted, e->pass->entries, SLV_GPU,
                     (size_t)slv_clocked_loop(e->program, e->loop)->clock_entry * sizeof(double) +
                         offsetof(slv_clock, halted));
}

static slv_sampler started(slv_emitter *e, slv_sampler sampler)
{
    /* A program that a regrid soon replaces must not check the same points as the one before. */
    sampler.calls_to_check.seed = (e->rt->declarations << 32) + e->sampler_count++;
    sampler.first_spots = e->first_spots;
    return sampler;
}

slv_sampler slv_sampler_for(slv_emitter *e, const slv_task *task)
{
    return started(e, (slv_sampler){.kernel = task->desc.kernel, .task = task});
}

slv_sampler slv_sampler_for_wall(slv_emitter *e, const slv_var *var, const slv_wall_desc *wall)
{
    return started(e, (slv_sampler){.kernel = wall->kernel, .wall_of = var, .wall = wall});
}
