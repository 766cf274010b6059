/* Adds the births and moves of particles, and what undoes them. A plan's sizes are fixed, so each
 * of these ends one. */
#include "datawarehouse/mesh/level_edge.h"
#include "datawarehouse/particles/homes.h"
#include "datawarehouse/use.h"
#include "scheduler/graph/particle_task.h"
#include "scheduler/ir/entries.h"
#include "scheduler/passes/passes.h"

static bool may_reject(const slv_compiler *c)
{
    return c->program->loop->rejection_entry != SLV_NO_ENTRY;
}

static slv_migration *add_migration(slv_compiler *c, slv_ops *ops, const slv_op *op,
                                    slv_migration_kind kind)
{
    static const char *const verbs[] = {"bear",  "move",    "hand over",
                                        "place", "back up", "roll back"};
    const slv_task *task = op->task;
    slv_particles *set = task->particles->set;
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

static bool moves_particles(const slv_task *task)
{
    const slv_particles *set = task->particles->set;
    return task->particles->bears || slv_particle_task_writes(task, slv_particles_alive(set)) ||
           slv_particle_task_writes(task, slv_particles_position(set));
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
    return all;
}

/* What a whole pass does with one set. */
typedef struct handling {
    const slv_op *first;
    bool moves;
    uint64_t written; /* a bit for each variable */
} handling;

static void survey(slv_ops ops, const slv_particles *set, handling *it)
{
    SLV_FOR_EACH (each, ops) {
        const slv_op *op = *each;
        survey(op->body, set, it);
        if (op->kind != SLV_OP_TASK || !op->task->particles || op->task->particles->set != set)
            continue;
        it->first = it->first ? it->first : op;
        it->moves = it->moves || moves_particles(op->task);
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
        if (!it.first || !may_reject(c) || !(it.moves || it.written))
            continue;
        add_migration(c, &body, it.first, SLV_BACKUP)->only = it.moves ? 0 : it.written;
        add_migration(c, &closing, it.first, SLV_ROLLBACK);
    }
    SLV_FOR_EACH (op, root->body)
        slv_keep_op(c, &body, *op);
    SLV_FOR_EACH (op, closing)
        slv_keep_op(c, &body, *op);
    root->body = body;
}

void slv_add_migrations(slv_compiler *c, slv_op *root)
{
    if (!c->rt->particles)
        return;
    slv_rewrite_lists(c, root, add_to_list);
    enclose_pass(c, root);
}
