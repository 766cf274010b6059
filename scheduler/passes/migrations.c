/* Adds the births and moves of particles, and what undoes them. A plan's sizes are fixed, so each
 * of these ends one. */
#include "datawarehouse/mesh/level_edge.h"
#include "datawarehouse/particles/homes.h"
#include "datawarehouse/use.h"
#include "scheduler/graph/near_task.h"
#include "scheduler/graph/particle_task.h"
#include "scheduler/ir/effects.h"
#include "scheduler/ir/entries.h"
#include "scheduler/passes/passes.h"

static bool may_reject(const slv_compiler *c)
{
    return c->program->loop->rejection_entry != SLV_NO_ENTRY;
}

static slv_migration *add_migration(slv_compiler *c, slv_ops *ops, const slv_op *op,
                                    slv_migration_kind kind)
{
    static const char *const verbs[] = {"bear",     "move",    "hand over", "place", "keep old",
                                        "drop old", "back up", "roll back", "sort",  "bound"};
    const slv_task *task = op->task;
    slv_particles *set = kind == SLV_BOUNDING ? task->desc.region.particles : task->particles->set;
    const slv_blocks blocks = set->grid->layout->own;
    slv_migration *migration = SLV_NEW(c->arena, slv_migration, 1);
    *migration = (slv_migration){
        kind,
        .work = {set, slv_space_of(op->where, blocks.count ? blocks.items : &(slv_block){0}),
                 .may_be_undone = kind == SLV_MOVES && may_reject(c)},
        .after = kind == SLV_NEW_LEVELS ? "a change of the levels"
                                        : slv_phrase(c, "task \"%s\"", task->desc.name),
        .of_newborn = kind == SLV_MOVES && task->particles->bears};
    slv_add_op(c, ops,
               (slv_op){SLV_OP_MIGRATE, slv_phrase(c, "%s %s", verbs[kind], set->name), op->grid,
                        op->where, task, .migration = migration});
    return migration;
}

/* Those that a finer level covers leave the births to that. */
static void list_bearing_cells(slv_compiler *c, slv_births *births, const slv_op *op,
                               const slv_slot *counts)
{
    const slv_layout *finer = op->on_finer ? op->on_finer->grid->layout : NULL;
    int64_t first = 0;
    births->in_cells.level = op->grid;
    SLV_FOR_EACH (block, op->grid->layout->own) {
        births->in_cells.counts = counts->arrays[0];
        const slv_boxes bare =
            slv_split_by_finer(&c->scratch, op->grid, finer, 0, block->cells).bare;
        SLV_FOR_EACH (cells, bare) {
            SLV_APPEND(c->arena, births->in_cells.boxes,
                       (slv_source_box){*cells, block->placing, first, slv_home_in(block)});
            first += slv_box_volume(*cells);
        }
    }
}

static void add_births(slv_compiler *c, slv_ops *ops, const slv_op *loop, const slv_op *op)
{
    const slv_task *task = op->task;
    const int counts = task->desc.kernel->arg_count; /* the use that says how many */
    const slv_binding *in_cells = &op->bindings.items[counts];
    if (op->on_coarser && !in_cells->var) /* the parents of all levels have given birth */
        return;
    const slv_use *use = &task->desc.births;
    slv_migration *migration = add_migration(c, ops, op, SLV_BIRTHS);
    migration->births = (slv_births){.task = task->desc.name,
                                     .name = use->var ? use->var->name : use->scalar->name,
                                     .of_parents = task->particles->uses[counts].var};
    migration->count_entry =
        use->scalar ? slv_entry_of(c, loop->loop->graph, use->scalar, use->access == SLV_READS_OLD)
                    : SLV_NO_ENTRY;
    if (in_cells->var)
        list_bearing_cells(c, &migration->births, op, in_cells->slot);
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

/* A particle of no member must leave before a kernel takes it. */
static bool may_remove_particles(const slv_task *task)
{
    const slv_particles *set = task->particles->set;
    return slv_particle_task_writes(task, slv_particles_alive(set)) ||
           (set->members && slv_particle_task_writes(task, slv_particles_member(set)));
}

static bool moves_particles(const slv_task *task)
{
    const slv_particles *set = task->particles->set;
    return task->particles->bears || may_remove_particles(task) ||
           slv_particle_task_writes(task, slv_particles_position(set));
}

/* What completes a task, such as adding up its scatters, needs no plan of its own. */
static bool completes_task(const slv_op *op)
{
    return op->kind == SLV_OP_COPY || op->kind == SLV_OP_TRANSFER;
}

static bool has_effect_on(const slv_op *op, const slv_var *var, bool writing)
{
    SLV_FOR_EACH (effect, op->effects)
        if (effect->subject == var->id && (!writing || slv_effect_writes(effect)))
            return true;
    return false;
}

/* The use's number, or -1. A birth reads only the newborn, which have no older values. */
static int old_read_of(const slv_op *op, const slv_var *var)
{
    const slv_particle_task *over = op->kind == SLV_OP_TASK ? op->task->particles : NULL;
    for (int n = 0; over && n < op->task->use_count; n++)
        if (over->uses[n].var == var && over->copies[n] && !over->bears)
            return n;
    return -1;
}

static void read_copy(slv_compiler *c, slv_op *op, const slv_var *var, slv_var *copy)
{
    slv_task *task = SLV_NEW(c->arena, slv_task, 1);
    slv_particle_task *over = SLV_NEW(c->arena, slv_particle_task, 1);
    *task = *op->task;
    *over = *task->particles;
    for (int n = 0; n < task->use_count; n++)
        if (over->uses[n].var == var && over->copies[n])
            over->uses[n].var = copy;
    over->position = over->position == var ? copy : over->position;
    over->member = over->member == var ? copy : over->member;
    task->particles = over;
    op->task = task;
}

/* A task that reads the old position finds the grid around that, so until it has run the particles
 * stay on their ranks and levels. Only the dead leave. */
static void hold_back(slv_compiler *c, slv_op *op, const slv_op *reader, slv_var *old_position)
{
    const slv_particles *set = old_position->particles;
    if (!op->task)
        return;
    const slv_particle_task *over = op->task->particles;
    const bool of_set = over && over->set == set;
    if (of_set && op->kind == SLV_OP_MIGRATE && op->migration->kind == SLV_MOVES) {
        op->migration->work.old_position = old_position;
        if (!may_remove_particles(op->task))
            op->migration->kind = SLV_CHANGE_OF_DEVICE;
        return;
    }
    const bool needs_moves = of_set && op->kind == SLV_OP_TASK
                                 ? over->bears || (slv_particle_task_meets_grid(op->task) &&
                                                   over->position != old_position)
                                 : has_effect_on(op, slv_particles_alive(set), false);
    if (needs_moves)
        slv_refuse(
            c,
            "task \"%s\" reads the old position of particles \"%s\", so they move only after "
            "it; but \"%s\", which needs them at their new places, comes before it",
            reader->task->desc.name, set->name, op->task->desc.name);
}

/* From a variable's first writer to the last task after that which reads it as old. */
typedef struct stretch {
    int first;
    int first_done; /* on all levels */
    int last;       /* 0 if there is no such task */
} stretch;

static stretch find_late_reads(slv_ops ops, const slv_var *var)
{
    stretch it = {0};
    while (it.first < ops.count && !has_effect_on(ops.items[it.first], var, true))
        it.first++;
    it.first_done = it.first;
    while (it.first_done < ops.count && (ops.items[it.first_done]->on_finer ||
                                         !has_effect_on(ops.items[it.first_done], var, true)))
        it.first_done++;
    for (int n = it.first_done + 1; n < ops.count; n++)
        it.last = old_read_of(ops.items[n], var) >= 0 ? n : it.last;
    return it;
}

static slv_ops keep_old_values(slv_compiler *c, slv_ops ops, slv_var *var)
{
    const stretch it = find_late_reads(ops, var);
    if (it.last == 0 || !ops.items)
        return ops;
    const slv_op *reader = ops.items[it.last];
    slv_var *copy = reader->task->particles->copies[old_read_of(reader, var)];
    const bool holds_back = var == slv_particles_position(var->particles);
    slv_ops all = {0};
    int n = 0;
    for (; n <= it.last || (n < ops.count && completes_task(ops.items[n])); n++) {
        slv_op *op = ops.items[n];
        if (n == it.first) {
            slv_migration *keeping = add_migration(c, &all, reader, SLV_KEEP_OLD);
            keeping->var = var;
            keeping->copy = copy;
        }
        if (n > it.first_done && old_read_of(op, var) >= 0)
            read_copy(c, op, var, copy);
        if (holds_back && (n > it.first_done || (n == it.first && op->kind == SLV_OP_LOOP)))
            hold_back(c, op, reader, copy);
        slv_keep_op(c, &all, op);
    }
    add_migration(c, &all, reader, SLV_DROP_OLD)->copy = copy;
    if (holds_back && !moves_particles(reader->task))
        add_migration(c, &all, ops.items[it.first], SLV_MOVES);
    for (; n < ops.count; n++)
        slv_keep_op(c, &all, ops.items[n]);
    return all;
}

static slv_ops add_to_list(slv_compiler *c, slv_op *loop, slv_ops ops)
{
    slv_ops all = {0};
    const slv_op *mover = NULL;
    SLV_FOR_EACH (each, ops) {
        slv_op *op = *each;
        const bool over_particles = op->kind == SLV_OP_TASK && op->task->particles;
        if (mover && !completes_task(op)) {
            add_migration(c, &all, mover, SLV_MOVES);
            mover = NULL;
        }
        if (over_particles && op->task->particles->bears)
            add_births(c, &all, loop, op);
        else if (over_particles && changes_device(all, op))
            add_migration(c, &all, op, SLV_CHANGE_OF_DEVICE);
        slv_keep_op(c, &all, op);
        if (over_particles && !op->on_finer && moves_particles(op->task))
            mover = op;
    }
    if (mover)
        add_migration(c, &all, mover, SLV_MOVES);
    for (slv_particles *set = c->rt->particles; set; set = set->next)
        for (int n = 0; n < set->var_count; n++)
            all = keep_old_values(c, all, set->vars[n]);
    return all;
}

/* What a whole pass does with one set. */
typedef struct handling {
    const slv_op *first;
    const slv_op *skips; /* a task that runs only near them */
    bool moves;
    bool meets_grid;
    uint64_t written; /* a bit for each variable */
} handling;

static void survey(slv_ops ops, const slv_particles *set, handling *it)
{
    SLV_FOR_EACH (each, ops) {
        const slv_op *op = *each;
        survey(op->body, set, it);
        if (op->kind == SLV_OP_TASK && op->task->desc.region.particles == set &&
            slv_skips_far_points(op->task))
            it->skips = op;
        if (op->kind != SLV_OP_TASK || !op->task->particles || op->task->particles->set != set)
            continue;
        it->first = it->first ? it->first : op;
        it->moves = it->moves || moves_particles(op->task);
        it->meets_grid = it->meets_grid || slv_particle_task_meets_grid(op->task);
        for (int n = 0; n < set->var_count; n++)
            it->written |= (uint64_t)slv_particle_task_writes(op->task, set->vars[n]) << n;
    }
}

/* Any new levels bring a new program, which first takes the particles to their homes. */
static void enclose_pass(slv_compiler *c, slv_op *root)
{
    slv_ops body = {0};
    slv_ops closing = {0};
    for (const slv_particles *set = c->rt->particles; set; set = set->next) {
        handling it = {0};
        survey(root->body, set, &it);
        if (it.first && set->grid->hierarchy)
            add_migration(c, &body, it.first, SLV_NEW_LEVELS)->is_done = SLV_NEW(c->arena, bool, 1);
        if (it.first && it.moves && it.meets_grid)
            add_migration(c, &body, it.first, SLV_SORTING);
        if (it.skips)
            add_migration(c, &body, it.skips, SLV_BOUNDING);
        if (!it.first || !may_reject(c) || !(it.moves || it.written))
            continue;
        add_migration(c, &body, it.first, SLV_BACKUP)->only = it.moves ? 0 : it.written;
        add_migration(c, &closing, it.first, SLV_ROLLBACK);
    }
    slv_keep_ops(c, &body, root->body);
    slv_keep_ops(c, &body, closing);
    root->body = body;
}

void slv_add_migrations(slv_compiler *c, slv_op *root)
{
    if (!c->rt->particles)
        return;
    slv_rewrite_lists(c, root, add_to_list);
    enclose_pass(c, root);
}
