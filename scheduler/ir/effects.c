#include "scheduler/ir/effects.h"

#include "datawarehouse/use.h"
#include "scheduler/graph/particle_task.h"

static slv_box written_points(const slv_task *task, const slv_use *use)
{
    const slv_var *var = use->var;
    if (slv_use_scatters(use))
        return slv_var_box(var);
    if (var->centering != SLV_PER_PATCH)
        return slv_region_points(var->grid, var->stagger, task->desc.region);
    const slv_box points = slv_region_points(var->grid, task->stagger, task->desc.region);
    return slv_patches_under(var->grid, slv_cells_under(var->grid, points));
}

static void add_scalar_effect(slv_compiler *c, slv_op *op, const slv_scalar *scalar,
                              slv_access access)
{
    if (scalar)
        SLV_APPEND(&c->scratch, op->effects,
                   (slv_effect){.subject = scalar->id, .name = scalar->name, .access = access});
}

static void add_wall_effects(slv_compiler *c, slv_op *op, const slv_var *var)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        for (int n = 0; var->walls[side] && var->walls[side]->kernel && n < SLV_MAX_WALL_USES; n++)
            add_scalar_effect(c, op, var->walls[side]->uses[n].scalar, SLV_READS_OLD);
}

/* Each level has particles of its own, which count as one point. */
static void add_particle_effect(slv_compiler *c, slv_op *op, const slv_var *var, slv_access access)
{
    SLV_APPEND(
        &c->scratch, op->effects,
        (slv_effect){NULL, var->id, var->name, access, slv_span(op->grid->depth, 1), op->task});
}

/* Births and deaths modify `alive`, which every task reads unless it says otherwise. A birth
 * touches only particles that no earlier task could, so its own uses need no order. */
static void add_particle_effects(slv_compiler *c, slv_op *op)
{
    const slv_task *task = op->task;
    const slv_particle_task *over = task->particles;
    const slv_var *alive = slv_particles_alive(over->set);
    const slv_var *position = slv_particles_position(over->set);
    for (int n = over->bears ? task->desc.kernel->arg_count : 0; n < task->use_count; n++) {
        const slv_use *use = &over->uses[n];
        if (use->var)
            add_particle_effect(c, op, use->var,
                                use->var == alive && slv_use_writes(use) ? SLV_MODIFIES
                                                                         : use->access);
        if (use->var && over->bears)
            add_particle_effect(c, op, slv_particles_alive(use->var->particles), SLV_MODIFIES);
    }
    if (over->bears || !slv_particle_task_uses(task, alive))
        add_particle_effect(c, op, alive, over->bears ? SLV_MODIFIES : SLV_READS_NEW);
    if (!over->bears && slv_particle_task_meets_grid(task) &&
        !slv_particle_task_uses(task, position))
        add_particle_effect(c, op, position, SLV_READS_NEW);
}

slv_op *slv_task_op(slv_compiler *c, const slv_task *task)
{
    slv_op *op = slv_new_op(c, (slv_op){SLV_OP_TASK, slv_name_on(c, task->grid, task->desc.name),
                                        task->grid, .task = task});
    if (task->particles)
        add_particle_effects(c, op);
    SLV_FOR_EACH_USE (use, task) {
        add_scalar_effect(c, op, use->scalar, use->access);
        if (!use->var)
            continue;
        SLV_APPEND(&c->scratch, op->effects,
                   (slv_effect){use->var, use->var->id, use->var->name, slv_access_of(use),
                                written_points(task, use), task});
        if (use->border)
            SLV_APPEND(&c->scratch, op->effects,
                       (slv_effect){use->border, use->border->id, use->border->name, use->access,
                                    .task = task});
        if (slv_use_reads(use))
            add_wall_effects(c, op, use->var);
    }
    return op;
}

/* A temporary that the body reads as old is handed in by an outer loop. */
static bool *find_locals(slv_compiler *c, slv_ops body)
{
    bool *is_local = SLV_BY_ID(c, bool);
    for (int of_reads = 0; of_reads < 2; of_reads++)
        SLV_FOR_EACH (op, body)
            SLV_FOR_EACH (effect, (*op)->effects)
                if (effect->var && effect->var->temporary &&
                    effect->access == (of_reads ? SLV_READS_OLD : SLV_COMPUTES))
                    is_local[effect->subject] = !of_reads;
    return is_local;
}

bool slv_is_saved(const slv_compiler *c, const slv_var *var)
{
    SLV_FOR_EACH (saved, c->graph->saved)
        if (*saved == var || *saved == var->base)
            return true;
    return false;
}

void slv_summarise_loop(slv_compiler *c, slv_op *loop)
{
    const slv_repeat_desc *repeat = loop->loop->repeat;
    loop->is_local = find_locals(c, loop->body);
    loop->effects.count = 0;
    if (!repeat)
        return;
    SLV_FOR_EACH (op, loop->body) {
        SLV_FOR_EACH (each, (*op)->effects) {
            slv_effect effect = *each;
            const bool reads = effect.access == SLV_READS_OLD || effect.access == SLV_READS_NEW;
            effect.access = reads ? SLV_READS_NEW : SLV_MODIFIES;
            effect.points = slv_var_box(effect.var);
            if (!loop->is_local[effect.subject])
                SLV_APPEND(&c->scratch, loop->effects, effect);
        }
    }
    add_scalar_effect(c, loop, repeat->initial, SLV_READS_NEW);
    add_scalar_effect(c, loop, repeat->counter, SLV_MODIFIES);
}

typedef struct production {
    bool written;
    SLV_LIST(const slv_effect *) computing;
} production;

static bool share_a_level(const slv_task *a, const slv_task *b)
{
    return !a->desc.region.one_level || !b->desc.region.one_level ||
           a->desc.region.level == b->desc.region.level;
}

static void note_write(slv_compiler *c, production *it, const slv_effect *effect)
{
    it->written = true;
    if (effect->access != SLV_COMPUTES)
        return;
    SLV_FOR_EACH (other, it->computing)
        if (slv_box_overlaps(effect->points, (*other)->points) &&
            share_a_level(effect->task, (*other)->task))
            slv_refuse(c,
                       "tasks \"%s\" and \"%s\" both compute \"%s\" at the same points; "
                       "let one modify it, or give them separate regions",
                       (*other)->task->desc.name, effect->task->desc.name, effect->name);
    SLV_APPEND(&c->scratch, it->computing, effect);
}

void slv_check_producers(slv_compiler *c, const slv_graph *graph, slv_ops ops)
{
    production *all = SLV_BY_ID(c, production);
    SLV_FOR_EACH (op, ops)
        SLV_FOR_EACH (effect, (*op)->effects)
            if (slv_effect_writes(effect))
                note_write(c, &all[effect->subject], effect);
    SLV_FOR_EACH (op, ops)
        SLV_FOR_EACH (effect, (*op)->effects)
            if ((*op)->kind == SLV_OP_TASK && effect->var && effect->access == SLV_READS_NEW &&
                !all[effect->subject].written)
                slv_refuse(
                    c,
                    "task \"%s\" reads the new \"%s\", but no task in graph \"%s\" computes it%s",
                    effect->task->desc.name, effect->name, graph->name,
                    effect->var->temporary
                        ? ""
                        : "; slv_reads_old reads what an earlier graph computed");
}
