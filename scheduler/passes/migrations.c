/* Adds the births and moves of particles. A plan's sizes are fixed, so each of these ends one. */
#include "datawarehouse/use.h"
#include "scheduler/graph/particle_task.h"
#include "scheduler/ir/entries.h"
#include "scheduler/passes/passes.h"

static slv_migration *add_migration(slv_compiler *c, slv_ops *ops, const slv_op *op,
                                    slv_migration_kind kind)
{
    static const char *const verbs[] = {"bear", "move", "hand over"};
    const slv_task *task = op->task;
    const slv_blocks blocks = op->grid->layout->own;
    slv_migration *migration = SLV_NEW(c->arena, slv_migration, 1);
    *migration = (slv_migration){
        kind,
        .work = {task->particles->set,
                 .space = slv_space_of(op->where, blocks.count ? blocks.items : &(slv_block){0})},
        .after = slv_phrase(c, "task \"%s\"", task->desc.name),
        .of_newborn = task->particles->bears};
    slv_add_op(c, ops,
               (slv_op){SLV_OP_MIGRATE,
                        slv_phrase(c, "%s %s", verbs[kind], task->particles->set->name), op->grid,
                        op->where, task, .migration = migration});
    return migration;
}

static void add_births(slv_compiler *c, slv_ops *ops, const slv_op *loop, const slv_op *op)
{
    const slv_task *task = op->task;
    const int last = task->use_count - 1;
    const slv_use *use = &task->desc.births;
    slv_migration *migration = add_migration(c, ops, op, SLV_BIRTHS);
    migration->births = (slv_births){.task = task->desc.name,
                                     .name = use->var ? use->var->name : use->scalar->name,
                                     .of_parents = task->particles->uses[last].var};
    migration->count_entry =
        use->scalar ? slv_entry_of(c, loop->loop->graph, use->scalar, use->access == SLV_READS_OLD)
                    : SLV_NO_ENTRY;
    if (op->bindings.items[last].var && op->grid->layout->own.count > 0)
        migration->births.in_cells = op->bindings.items[last].slot->arrays[0];
}

static bool changes_device(slv_ops earlier, const slv_op *op)
{
    for (int n = earlier.count - 1; n >= 0 && earlier.items[n]->kind != SLV_OP_MIGRATE; n--) {
        const slv_op *other = earlier.items[n];
        if (other->kind == SLV_OP_TASK && other->task->particles &&
            other->task->particles->set == op->task->particles->set)
            return other->where != op->where;
    }
    return false;
}

static bool moves_particles(const slv_task *task)
{
    const slv_particles *set = task->particles->set;
    return task->particles->bears || slv_particle_task_writes(task, slv_particles_alive(set)) ||
           slv_particle_task_writes(task, slv_particles_position(set));
}

static bool changes_particles(const slv_task *task)
{
    bool changes = task->particles->bears;
    for (int n = 0; n < task->use_count; n++)
        changes = changes || slv_use_writes(&task->particles->uses[n]);
    return changes;
}

static slv_ops add_to_list(slv_compiler *c, slv_op *loop, slv_ops ops)
{
    slv_ops all = {0};
    const slv_op *mover = NULL;
    SLV_FOR_EACH (each, ops) {
        slv_op *op = *each;
        const bool over_particles = op->kind == SLV_OP_TASK && op->task->particles;
        /* What completes a task, such as adding up its scatters, needs no plan of its own. */
        if (mover && op->kind != SLV_OP_COPY && op->kind != SLV_OP_TRANSFER) {
            add_migration(c, &all, mover, SLV_MOVES);
            mover = NULL;
        }
        if (over_particles && changes_particles(op->task) &&
            c->program->loop->rejection_entry != SLV_NO_ENTRY)
            slv_refuse(c,
                       "graph \"%s\" can reject a step, but what task \"%s\" does to particles "
                       "\"%s\" cannot be undone",
                       c->graph->name, op->task->desc.name, op->task->particles->set->name);
        if (over_particles && op->task->particles->bears)
            add_births(c, &all, loop, op);
        else if (over_particles && changes_device(all, op))
            add_migration(c, &all, op, SLV_CHANGE_OF_DEVICE);
        slv_keep_op(c, &all, op);
        if (over_particles && moves_particles(op->task))
            mover = op;
    }
    if (mover)
        add_migration(c, &all, mover, SLV_MOVES);
    return all;
}

void slv_add_migrations(slv_compiler *c, slv_op *root)
{
    slv_rewrite_lists(c, root, add_to_list);
}
