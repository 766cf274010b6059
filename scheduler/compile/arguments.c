#include "scheduler/compile/arguments.h"

#include "datawarehouse/use.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/compile/regions.h"

void slv_prepare_scalars(slv_compiler *c, const slv_use *uses, int count, slv_space space)
{
    for (int n = 0; n < count; n++)
        if (uses[n].scalar && slv_use_reads(&uses[n]))
            slv_will_read(c, c->cells, space);
}

static size_t constant_offset(slv_compiler *c, const void *data, size_t size)
{
    slv_program *program = c->program;
    for (int n = program->constant_copies.count - 1; n >= 0; n--)
        if (program->constant_copies.items[n].data == data)
            return program->constant_copies.items[n].offset;
    const size_t alignment = _Alignof(max_align_t);
    const size_t offset = program->constants.bytes;
    program->constants.bytes += (size + alignment - 1) / alignment * alignment;
    SLV_APPEND(c->arena, program->constant_copies, (slv_constant_copy){data, size, offset});
    return offset;
}

void slv_bind_constant(slv_compiler *c, slv_node *node, void *target, const void *data, size_t size)
{
    slv_relocate(c, node, target, c->constants, node->space, constant_offset(c, data, size));
}

void slv_bind_value(slv_compiler *c, slv_node *node, slv_view *view, const slv_use *use,
                    bool in_wall)
{
    if (!use->scalar) {
        slv_bind_constant(c, node, (void *)&view->data, use->constant, use->constant_size);
        return;
    }
    if (use->scalar->role != SLV_USERS || c->reducers[use->scalar->id] == c->loop->graph)
        c->loop->reads_clock = true;
    const int cell = slv_cell_of(c, use->scalar, in_wall || use->access == SLV_READS_OLD);
    slv_relocate(c, node, &view->data, c->cells, node->space, (size_t)cell * sizeof(double));
    slv_reads(c, node, c->cells, node->space, slv_span(cell, 1));
}

void slv_bind_halted(slv_compiler *c, slv_node *node, const int **halted)
{
    if (!slv_bind_verdict(c, node, halted) && c->resident)
        slv_relocate(c, node, (void *)halted, c->cells, SLV_GPU,
                     (size_t)c->loop->clock_cell * sizeof(double) + offsetof(slv_clock, halted));
}

slv_sampler slv_sampler_for(slv_compiler *c, const slv_task *task, const slv_var *wall_of)
{
    /* A program that a regrid soon replaces must not check the same points as the one before. */
    return (slv_sampler){.calls_to_check.seed = (c->rt->declarations << 32) + c->sampler_count++,
                         .task = task,
                         .wall_of = wall_of,
                         .first_spots = c->first_spots};
}
