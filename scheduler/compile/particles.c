#include "scheduler/compile/particles.h"

#include "datawarehouse/use.h"
#include "runtime/runtime.h"
#include "scheduler/compile/tasks.h"
#include "scheduler/execute/turnover.h"

/* Particles may differ in their work, so there is something to steal. */
enum {
    PARTS_PER_WORKER = 16
};

static void add_effect(slv_compiler *c, slv_entry *entry, const slv_var *var, slv_access access)
{
    SLV_APPEND(c->arena, entry->effects,
               (slv_effect){.subject = var->id,
                            .name = var->name,
                            .access = access,
                            .points = slv_span(0, 1),
                            .task = entry->task});
}

/* Births and deaths modify `alive`, which every task reads unless it says otherwise. A birth
 * touches only particles that no earlier task could, so its own uses need no order. */
void slv_add_particle_effects(slv_compiler *c, slv_entry *entry)
{
    const slv_task *task = entry->task;
    const slv_particle_task *over = task->particles;
    const slv_var *alive = slv_particles_alive(over->set);
    const slv_var *position = slv_particles_position(over->set);
    for (int n = over->bears ? task->use_count - 1 : 0; n < task->use_count; n++) {
        const slv_use *use = &over->uses[n];
        if (use->var)
            add_effect(c, entry, use->var,
                       use->var == alive && slv_use_writes(use) ? SLV_MODIFIES : use->access);
        if (use->var && over->bears)
            add_effect(c, entry, slv_particles_alive(use->var->particles), SLV_MODIFIES);
    }
    if (over->bears || !slv_particle_task_uses(task, alive))
        add_effect(c, entry, alive, over->bears ? SLV_MODIFIES : SLV_READS_NEW);
    if (!over->bears && slv_particle_task_meets_grid(task) &&
        !slv_particle_task_uses(task, position))
        add_effect(c, entry, position, SLV_READS_NEW);
}

static void refuse_rejection(slv_compiler *c, const slv_task *task)
{
    bool changes = task->particles->bears;
    for (int n = 0; n < task->use_count; n++)
        changes = changes || slv_use_writes(&task->particles->uses[n]);
    for (const slv_scalar *scalar = c->rt->scalars; scalar && changes; scalar = scalar->next)
        if (scalar->role == SLV_REJECTION && c->reducers[scalar->id])
            slv_refuse(c,
                       "graph \"%s\" can reject a step, but what task \"%s\" does to particles "
                       "\"%s\" cannot be undone",
                       c->reducers[scalar->id]->name, task->desc.name, task->particles->set->name);
}

static void add_turnover(slv_compiler *c, slv_steps *body, const slv_step *step,
                         slv_turnover_kind kind)
{
    slv_step added = *step;
    added.kind = SLV_STEP_TURNOVER;
    added.turnover = SLV_NEW(c->arena, slv_turnover, 1);
    added.turnover->kind = kind;
    SLV_APPEND(c->arena, *body, added);
}

static bool changes_device(slv_steps body, const slv_step *step)
{
    for (int n = body.count - 1; n >= 0 && body.items[n].kind != SLV_STEP_TURNOVER; n--) {
        const slv_step *earlier = &body.items[n];
        if (earlier->kind == SLV_STEP_TASK && earlier->task->particles &&
            earlier->task->particles->set == step->task->particles->set)
            return earlier->where != step->where;
    }
    return false;
}

void slv_lower_before_particles(slv_compiler *c, slv_steps *body, const slv_step *step)
{
    const slv_particle_task *over = step->task->particles;
    refuse_rejection(c, step->task);
    slv_fingerprint(c, &over->set->may_escape, sizeof over->set->may_escape);
    for (int n = 0; n < over->set->var_count; n++) {
        const slv_var *var = over->set->vars[n];
        const int facts[] = {var->id, (int)var->type, var->components, over->bears,
                             slv_particle_task_writes(step->task, var)};
        slv_fingerprint(c, facts, sizeof facts);
    }
    if (over->bears || changes_device(*body, step))
        add_turnover(c, body, step, over->bears ? SLV_TURN_BIRTHS : SLV_TURN_DEVICE);
}

void slv_lower_after_particles(slv_compiler *c, slv_steps *body, const slv_step *step)
{
    const slv_task *task = step->task;
    const slv_particles *set = task->particles->set;
    if (task->particles->bears || slv_particle_task_writes(task, slv_particles_alive(set)) ||
        slv_particle_task_writes(task, slv_particles_position(set)))
        add_turnover(c, body, step, SLV_TURN_SETTLING);
}

static void aim_births(const slv_compiler *c, const slv_step *step, slv_turnover *turnover)
{
    const slv_task *task = step->task;
    const int last = task->use_count - 1;
    const slv_use *use = &task->desc.births;
    turnover->births = (slv_births){.task = task->desc.name,
                                    .name = use->var ? use->var->name : use->scalar->name,
                                    .of_parents = task->particles->uses[last].var};
    turnover->count_cell =
        use->scalar ? slv_cell_of(c, use->scalar, use->access == SLV_READS_OLD) : SLV_NO_CELL;
    if (step->bindings[last].var && step->store->block_count > 0)
        turnover->births.in_cells = step->bindings[last].slot->buffers[0]->array;
}

const slv_turnover *slv_emit_turnover(slv_compiler *c, const slv_step *step)
{
    static const char *const verbs[] = {"bear", "move", "hand over"};
    slv_turnover *turnover = step->turnover;
    slv_particles *set = step->task->particles->set;
    slv_begin_label(c, SLV_DOING_MESSAGES, slv_phrase(c, "exchange %s", set->name));
    slv_account *waiting = c->label->account;
    slv_begin_label(c, SLV_DOING_PACKING, slv_phrase(c, "%s %s", verbs[turnover->kind], set->name));
    turnover->label = c->label;
    turnover->work = (slv_particle_work){set, slv_space_of(step->where, &step->store->blocks[0]),
                                         c->label->account, waiting};
    turnover->after = slv_phrase(c, "task \"%s\"", step->task->desc.name);
    turnover->of_newborn = step->task->particles->bears;
    if (turnover->kind == SLV_TURN_BIRTHS)
        aim_births(c, step, turnover);
    return turnover;
}

int slv_particle_parts(const slv_compiler *c, slv_space space)
{
    const int workers = c->rt->placement.threads;
    return space == SLV_GPU || workers == 1 ? 1 : PARTS_PER_WORKER * workers;
}

static slv_buffer *buffer_of(slv_compiler *c, slv_var *var)
{
    slv_slot **slot = &c->home_slots[var->id];
    if (!*slot) {
        *slot = SLV_NEW(c->arena, slv_slot, 1);
        (*slot)->buffers[0] = slv_buffer_new(c, slv_values_of(var), var->name, false);
    }
    return (*slot)->buffers[0];
}

/* All the tasks of a plan cut the particles alike, so a part depends only on its like. */
static slv_buffer *touch(slv_compiler *c, slv_node *node, slv_var *var, bool writes, int part)
{
    slv_buffer *buffer = buffer_of(c, var);
    if (writes)
        slv_will_write(c, buffer, node->space, false);
    else
        slv_will_read(c, buffer, node->space);
    (writes ? slv_writes : slv_reads)(c, node, buffer, node->space, slv_span(part, 1));
    return buffer;
}

void slv_bind_particles(slv_compiler *c, slv_node *node, const slv_task *task, int part)
{
    const slv_particle_task *over = task->particles;
    slv_swarm *swarm = SLV_NEW(c->arena, slv_swarm, 1);
    *swarm = (slv_swarm){.all = over->bears ? &over->set->newborn : &over->set->all,
                         .part = part,
                         .parts = slv_particle_parts(c, node->space)};
    slv_piece *piece = SLV_NEW(c->arena, slv_piece, 1);
    *piece = *node->sweep.pieces;
    piece->swarm = swarm;
    node->sweep.pieces = piece;
    slv_relocate(c, node, (void *)&swarm->position,
                 touch(c, node, slv_particles_position(over->set), false, part), node->space, 0);
    node->task = task;
    node->may_stream = false;
    node->bytes_used = 0;
    for (int n = 0; n < task->desc.kernel->arg_count; n++) {
        const slv_use *use = &over->uses[n];
        if (!use->var)
            continue;
        swarm->own_uses |= 1U << n;
        slv_bind_view(c, node, &piece->views[n],
                      touch(c, node, use->var, slv_use_writes(use), part), node->space);
        node->bytes_used += slv_bytes_per_point(use);
    }
}
