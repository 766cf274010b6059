#include "scheduler/emit/particles.h"

#include "datawarehouse/use.h"
#include "scheduler/emit/arguments.h"
#include "scheduler/emit/tasks.h"
#include "scheduler/execute/calls.h"
#include "scheduler/execute/scatter.h"
#include "scheduler/graph/particle_task.h"

/* Particles may differ in their work, so there is something to steal. */
enum {
    PARTS_PER_WORKER = 16
};

int slv_particle_parts(const slv_emitter *e, slv_space space)
{
    const int workers = e->rt->placement.threads;
    return space == SLV_GPU || workers == 1 ? 1 : PARTS_PER_WORKER * workers;
}

/* A particle variable has one version, and is no lasting variable of the program's. */
static slv_buffer *buffer_of(slv_emitter *e, slv_var *var)
{
    slv_slot **slot = &e->c->home_slots[var->id];
    if (!*slot)
        *slot = slv_slot_of_field(e->c, var, var->grid->layout, &var->field);
    return slv_buffer_of(e, *slot, 0);
}

/* Those born of a scalar have no home yet, and their task runs on level 0 alone. */
static bool goes_by_homes(const slv_task *task)
{
    return task->grid->hierarchy && !task->desc.births.scalar;
}

static size_t add_placings(slv_emitter *e, slv_blocks blocks)
{
    slv_placing *placings = SLV_NEW_UNSET(e->arena, slv_placing, blocks.count);
    SLV_FOR_EACH (block, blocks)
        placings[block->index] = block->placing;
    return slv_add_constant(e, placings, (size_t)blocks.count * sizeof *placings);
}

size_t slv_claim_particles(slv_emitter *e, const slv_task *task, slv_space space)
{
    const slv_particle_task *over = task->particles;
    slv_will_read(e, buffer_of(e, over->position), space);
    if (over->member)
        slv_will_read(e, buffer_of(e, over->member), space);
    for (const slv_use *use = over->uses; use < over->uses + task->desc.kernel->arg_count; use++) {
        if (use->var && slv_use_writes(use))
            slv_will_write(e, buffer_of(e, use->var), space, false);
        else if (use->var)
            slv_will_read(e, buffer_of(e, use->var), space);
    }
    if (!goes_by_homes(task))
        return 0;
    slv_will_read(e, buffer_of(e, slv_homes_of(over->set)), space);
    return add_placings(e, task->grid->layout->own);
}

/* All the tasks of a plan cut the particles alike, so a part depends only on its like. */
static void bind(slv_emitter *e, slv_node *node, void *target, slv_var *var, bool writes, int part)
{
    slv_buffer *buffer = buffer_of(e, var);
    (writes ? slv_writes : slv_reads)(e, node, buffer, node->space, slv_span(part, 1));
    slv_relocate(e, &node->relocations, target, buffer, node->space, 0);
}

void slv_bind_particles(slv_emitter *e, slv_sweep_node *it, int part, size_t placings)
{
    slv_node *node = &it->body.node;
    const slv_particle_task *over = it->body.task->particles;
    slv_piece *piece = (slv_piece *)it->sweep.pieces;
    slv_swarm *swarm = SLV_NEW(e->arena, slv_swarm, 1);
    *swarm = (slv_swarm){.all = over->bears ? &over->set->newborn : &over->set->all,
                         .part = part,
                         .parts = slv_particle_parts(e, node->space)};
    piece->swarm = swarm;
    bind(e, node, (void *)&swarm->position, over->position, false, part);
    if (over->member)
        bind(e, node, (void *)&swarm->member, over->member, false, part);
    if (over->member && it->body.scatter)
        it->body.scatter->family = swarm;
    if (goes_by_homes(it->body.task)) {
        swarm->homes.level = it->body.task->grid->depth;
        bind(e, node, (void *)&swarm->homes.of, slv_homes_of(over->set), false, part);
        slv_relocate(e, &node->relocations, (void *)&swarm->homes.placings, e->constants,
                     node->space, placings);
    }
    if (it->body.task->desc.function)
        it->kernel = &slv_calls_over_particles;
    node->unrecordable = true; /* their number changes */
    node->bytes_used = 0;
    for (int n = 0; n < it->body.task->desc.kernel->arg_count; n++) {
        const slv_use *use = &over->uses[n];
        swarm->member_uses |= (unsigned)(it->body.task->desc.uses[n].members > 0) << n;
        if (!use->var)
            continue;
        swarm->own_uses |= 1U << n;
        piece->views[n] = slv_array_view(slv_values_of(use->var), node->space);
        if (it->body.task->desc.function)
            piece->views[n].strides.row = use->var->components;
        bind(e, node, (void *)&piece->views[n].data, use->var, slv_use_writes(use), part);
        node->bytes_used += slv_bytes_per_point(use);
    }
}
