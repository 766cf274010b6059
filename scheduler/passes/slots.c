/* Binds variables to slots, and adds the copies that keep their meaning.
 *
 * An op's depth is the length of the longest chain of ops that ends with it. A slot whose last user
 * is as deep as its next writer would make that writer wait, so small arrays get a new one. */
#include "datawarehouse/use.h"
#include "datawarehouse/wall.h"
#include "scheduler/ir/effects.h"
#include "scheduler/passes/passes.h"

/* Tasks on more cells than these keep a device busy by themselves, so their order costs nothing. */
enum {
    CELLS_TO_FILL_A_GPU = 1 << 20,
    CELLS_TO_FILL_A_WORKER = 8192
};

/* Of the slots that are made only to keep work apart. On the CPU, they must fit in the cache. */
#define MOST_SPARE_GPU_BYTES 0x1p28

/* What a pass of one loop does with one variable. */
typedef struct life {
    slv_var *var;
    bool local; /* a temporary that is born in the pass */
    bool given; /* it was computed before the pass */
    bool read_old;
    const slv_op *first_writer;
    const slv_op *last_user;
    const slv_task *claimant; /* is named if there is no value from before the pass */
    slv_boxes uncomputed;     /* points that no task computes */
    slv_boxes modified;

    slv_slot *old_slot;
    slv_slot *new_slot; /* the same, unless the pass both writes it and reads it as old */
    bool discardable;   /* the next write need not keep what is in new_slot */
} life;

typedef struct free_slot {
    slv_slot *slot;
    int depth; /* of its last user */
} free_slot;

/* Of the ops that last wrote a variable or a scalar, and last used what they wrote. */
typedef struct depths {
    int written, used;
} depths;

/* What all the loops share. */
typedef struct assigner {
    slv_compiler *c;
    SLV_LIST(free_slot) free_slots;
    double spare_bytes;
    int depth; /* of the present op */
    int deepest;
    int barrier; /* the depth of the last start or end of a loop */

    /* By id. */
    depths *depths;
    bool *computed;
    const slv_task **first_readers; /* of a value from before the program */
} assigner;

typedef struct scope {
    assigner *all;
    slv_compiler *c;
    slv_op *loop;
    const struct scope *outer;
    life *lives; /* by id */
    slv_ops prologue;
    slv_ops body;
} scope;

/* One variable's ghosts or points must not lie where another counts on zeros. */
static bool same_shape(const slv_var *a, const slv_var *b)
{
    const unsigned walls = slv_zero_walls(a);
    return a->grid == b->grid && a->type == b->type && a->components == b->components &&
           (a->centering == SLV_PER_PATCH) == (b->centering == SLV_PER_PATCH) &&
           walls == slv_zero_walls(b) && (!walls || a->stagger == b->stagger);
}

/* The most bytes of spare slots that are worth having for tasks on so many cells of a rank. */
static double spare_budget(const slv_runtime *rt, double cells)
{
    const slv_least *least = &rt->placement.least;
    if (slv_usual_where(rt) == SLV_ON_GPU)
        return cells < CELLS_TO_FILL_A_GPU ? MOST_SPARE_GPU_BYTES : 0;
    return least->most_threads > 1 && cells < (double)CELLS_TO_FILL_A_WORKER * least->most_threads
               ? least->shared
               : 0;
}

/* All ranks must choose alike, so this goes by their mean. */
static double cells_on_a_rank(const slv_grid *grid)
{
    return (double)grid->layout->cell_count / grid->rt->ranks;
}

/* The oldest that is free by now. Or else a new one, if that is worth it, or the first to be free.
 */
static slv_slot *take_slot(assigner *all, const slv_var *var)
{
    const double cells = cells_on_a_rank(var->grid);
    const double budget = spare_budget(all->c->rt, cells);
    free_slot *best = NULL;
    int least_wait = 0;
    SLV_FOR_EACH (each, all->free_slots) {
        const int wait = budget > 0 ? slv_max(each->depth + 1 - all->depth, 0) : 0;
        if ((!best || wait < least_wait ||
             (wait == least_wait && each->slot->id < best->slot->id)) &&
            same_shape(each->slot->like, var)) {
            best = each;
            least_wait = wait;
        }
    }
    const double spare_bytes = all->spare_bytes + cells * (double)slv_bytes_each(var);
    if (least_wait > 0 && spare_bytes <= budget) {
        all->spare_bytes = spare_bytes;
        best = NULL;
    }
    if (!best)
        return slv_new_slot(all->c, var);
    slv_slot *taken = best->slot;
    *best = all->free_slots.items[--all->free_slots.count];
    all->depth += least_wait;
    return taken;
}

static void give_back(assigner *all, slv_slot *slot, int depth)
{
    SLV_APPEND(&all->c->scratch, all->free_slots, (free_slot){slot, depth});
}

static void find_depth(assigner *all, const slv_op *op)
{
    int before = all->barrier;
    SLV_FOR_EACH (effect, op->effects) {
        const depths *last = &all->depths[effect->subject];
        if (effect->access == SLV_READS_NEW || slv_effect_writes(effect))
            before = slv_max(before, effect->access == SLV_MODIFIES ? last->used : last->written);
    }
    all->depth = before + 1;
}

static void note_depth(assigner *all, const slv_op *op)
{
    all->deepest = slv_max(all->deepest, all->depth);
    SLV_FOR_EACH (effect, op->effects) {
        depths *last = &all->depths[effect->subject];
        if (effect->access == SLV_READS_OLD)
            continue;
        last->used = slv_max(last->used, all->depth);
        if (effect->access != SLV_READS_NEW)
            last->written = slv_max(last->written, all->depth);
    }
}

/* Nothing overlaps a loop's passes. */
static void add_barrier(assigner *all)
{
    all->barrier = all->deepest;
    all->depth = all->barrier + 1;
}

static void note_effect(scope *s, const slv_op *op, const slv_effect *effect)
{
    slv_arena *arena = &s->c->scratch;
    life *it = &s->lives[effect->subject];
    if (!it->var) {
        it->var = effect->var;
        it->local = s->loop->is_local[effect->subject];
        it->given = s->all->computed[effect->subject];
        it->uncomputed = slv_one_box(arena, slv_var_box(it->var));
    }
    it->last_user = op;
    if (!it->claimant || effect->access == SLV_READS_OLD)
        it->claimant = effect->task;
    it->read_old = it->read_old || effect->access == SLV_READS_OLD;
    if (effect->access == SLV_COMPUTES)
        slv_boxes_remove(arena, &it->uncomputed, effect->points);
    if (effect->access == SLV_MODIFIES)
        slv_boxes_add(arena, &it->modified, effect->points);
    if (slv_effect_writes(effect) && !it->first_writer)
        it->first_writer = op;
}

static slv_boxes boxes_within(slv_compiler *c, slv_boxes boxes, slv_boxes limits)
{
    slv_boxes within = {0};
    SLV_FOR_EACH (box, boxes)
        SLV_FOR_EACH (limit, limits)
            if (slv_box_overlaps(*box, *limit))
                SLV_APPEND(&c->scratch, within, slv_box_intersect(*box, *limit));
    return within;
}

static slv_binding write_binding(life *it)
{
    const slv_binding binding = {it->var, it->new_slot, .writes = true,
                                 .discards = it->discardable};
    it->discardable = false;
    return binding;
}

static void pin_walls(slv_compiler *c, slv_ops *ops, slv_where where, const slv_var *var,
                      slv_slot *slot, slv_boxes within)
{
    for (slv_side side = 0; side < SLV_EVERY_WALL && var->stagger; side++) {
        for (int first = 0; first < var->components;) {
            slv_pin pin = slv_pin_from(var, side, first);
            const slv_boxes points = boxes_within(c, (slv_boxes){&pin.points, 1}, within);
            if (points.count)
                slv_add_copy(c, ops,
                             (slv_op){.name = slv_phrase(c, "pin wall %s of", slv_side_name(side)),
                                      .where = where,
                                      .points = points,
                                      .value = pin.value},
                             (slv_binding){var, slot, first, .components = pin.components}, NULL);
            first += pin.components;
        }
    }
}

static slv_slot *slot_before_pass(const scope *s, slv_var *var)
{
    slv_slot *slot = s->outer ? s->outer->lives[var->id].new_slot : NULL;
    if (!slot && var->temporary)
        slv_refuse(s->c,
                   "task \"%s\" needs \"%s\" as it was before a pass of graph \"%s\", but it "
                   "is a temporary that nothing has computed by then",
                   s->lives[var->id].claimant->desc.name, var->name, s->loop->name);
    return slot ? slot : slv_home_slot(s->c, var);
}

/* Points that no task computes keep their values. Those that nothing modifies either are carried
 * to the second slot only once, unless a finer level corrects them. */
static void begin_lasting_life(scope *s, life *it)
{
    slv_compiler *c = s->c;
    it->old_slot = it->new_slot = slot_before_pass(s, it->var);
    if (!it->first_writer)
        return;
    slv_ops *once = it->var->grid->hierarchy ? &s->body : &s->prologue;
    const slv_where where = it->first_writer->where;
    pin_walls(c, once, where, it->var, it->old_slot, it->uncomputed);
    const slv_boxes every_pass = boxes_within(c, it->uncomputed, it->modified);
    if (!s->outer) /* to which an inner loop is a task that modifies */
        c->program->feeds_back = c->program->feeds_back || it->read_old || every_pass.count > 0;
    /* A pass that may be rejected must leave the old data as it is. */
    if (it->read_old || s->loop->loop->rejection_entry != SLV_NO_ENTRY)
        it->new_slot = take_slot(s->all, it->var);
    SLV_APPEND(&c->scratch, s->loop->results,
               (slv_result_slots){it->var, it->old_slot, it->new_slot});
    if (it->new_slot == it->old_slot)
        return;

    slv_op carry = {.name = "carry", .where = where, .points = it->uncomputed};
    SLV_FOR_EACH (box, it->modified)
        slv_boxes_remove(&c->scratch, &carry.points, *box);
    it->discardable = !slv_add_copy(
        c, once, carry, (slv_binding){it->var, it->new_slot, .discards = true}, it->old_slot);
    carry.points = every_pass;
    if (every_pass.count)
        slv_add_copy(c, &s->body, carry, write_binding(it), it->old_slot);
}

static void begin_local_life(scope *s, life *it, slv_where where)
{
    const bool saved = !s->outer && slv_is_saved(s->c, it->var);
    it->old_slot = it->new_slot = saved ? slv_home_slot(s->c, it->var) : take_slot(s->all, it->var);
    it->discardable = true;
    if (it->uncomputed.count == 0)
        return;
    slv_add_copy(s->c, &s->body,
                 (slv_op){.name = "clear", .where = where, .points = it->uncomputed},
                 write_binding(it), NULL);
    pin_walls(s->c, &s->body, where, it->var, it->new_slot, it->uncomputed);
}

static void require_value(assigner *all, const slv_task *task, const slv_var *var, bool has_one)
{
    if (!has_one && !all->first_readers[var->id])
        all->first_readers[var->id] = task;
}

static slv_slot *take_snapshot(scope *s, const slv_op *op, const slv_binding *read)
{
    /* A finer level interpolates from more than the task reads. */
    const slv_box points =
        op->grid->hierarchy ? slv_var_box(read->var) : slv_points_behind(read->var, read->stencils);
    slv_slot *snapshot = take_slot(s->all, read->var);
    slv_add_copy(s->c, &s->body,
                 (slv_op){.name = "snapshot",
                          .where = op->where,
                          .points = slv_one_box(&s->c->scratch, points)},
                 (slv_binding){read->var, snapshot, .discards = true}, read->slot);
    return snapshot;
}

/* Whether levels supply each other for this read, which they do in each pass. */
static bool shares_ghosts(const slv_task *task, const slv_binding *read)
{
    const slv_grid *grid = read->var->grid;
    return grid->hierarchy &&
           (!task->desc.region.one_level || grid != task->grid ||
            (grid->depth > 0 && slv_reaches_border(read->stencils, read->var->stagger)));
}

/* `task` is named if there is nothing to read. */
static slv_binding read_binding(scope *s, const slv_op *op, const slv_task *task,
                                const slv_var *var, bool old, slv_stencils stencils)
{
    slv_compiler *c = s->c;
    const life *it = &s->lives[var->id];
    require_value(s->all, task, var, old ? it->given : s->all->computed[var->id]);
    slv_binding read = {var, old ? it->old_slot : it->new_slot, .stencils = stencils};
    bool has_ghosts = var->grid != op->grid && !slv_task_moves(task);
    if (has_ghosts)
        read.slot = slv_window_slot(c, read.slot, var, read.stencils, op->grid->layout, op->where);
    for (int axis = 0; axis < 3; axis++)
        has_ghosts = has_ghosts || slv_width_of_stencils(read.stencils, axis) > 0;
    if (has_ghosts)
        read.halo = read.stencils;
    if (!old && !op->group && slv_task_modifies(task, var)) {
        read.slot = take_snapshot(s, op, &read);
    } else if (has_ghosts && !it->first_writer && !slv_walls_vary(var) &&
               !shares_ghosts(task, &read)) {
        slv_op *once = slv_add_op(c, &s->prologue,
                                  (slv_op){SLV_OP_GHOSTS, var->name, op->grid, .where = op->where});
        SLV_APPEND(&c->scratch, once->bindings, read);
        read.halo = (slv_stencils){0};
    }
    return read;
}

static slv_slot *border_slot(const scope *s, const slv_task *task, const slv_use *read)
{
    const life *it = &s->lives[read->border->id];
    const bool old = read->access == SLV_READS_OLD;
    require_value(s->all, task, it->var, old ? it->given : s->all->computed[it->var->id]);
    return old ? it->old_slot : it->new_slot;
}

static void bind_uses(scope *s, slv_op *op)
{
    slv_arena *arena = &s->c->scratch;
    const slv_task *task = op->task;
    SLV_FOR_EACH_USE (use, task) {
        if (slv_access_of(use) == SLV_MODIFIES)
            require_value(s->all, task, use->var, s->all->computed[use->var->id]);
        slv_binding binding = {0};
        if (use->var && slv_use_reads(use))
            binding = read_binding(s, op, task, use->var, use->access == SLV_READS_OLD,
                                   slv_stencils_of(arena, task, use));
        else if (use->var)
            binding = write_binding(&s->lives[use->var->id]);
        if (use->border && op->grid->depth > 0)
            binding.coarser = border_slot(s, task, use);
        SLV_APPEND(arena, op->bindings, binding);
    }
}

/* Each binding has its stencils already. */
static void bind_operands(scope *s, slv_op *op)
{
    for (int n = 0; n < op->bindings.count; n++) {
        const slv_operand *operand = &op->group->operands.items[n];
        const slv_var *var = operand->var;
        slv_binding *binding = &op->bindings.items[n];
        if (operand->loaded) {
            *binding = read_binding(s, op, op->group->members.items[operand->first_member].task,
                                    var, operand->old, binding->stencils);
            binding->writes = operand->stored;
        } else if (operand->stored) {
            *binding = write_binding(&s->lives[var->id]);
            binding->discards |= slv_box_contains(operand->points, slv_var_box(var));
        }
    }
}

/* Of a task or a group. */
static void bind_task(scope *s, slv_op *op)
{
    slv_compiler *c = s->c;
    find_depth(s->all, op);
    SLV_FOR_EACH (effect, op->effects)
        if (effect->var && !s->lives[effect->subject].new_slot)
            begin_local_life(s, &s->lives[effect->subject], op->where);
    (op->group ? bind_operands : bind_uses)(s, op);
    slv_keep_op(c, &s->body, op);
    note_depth(s->all, op);
    SLV_FOR_EACH (binding, op->bindings) {
        const life *it = binding->var ? &s->lives[binding->var->id] : NULL;
        if (it && !binding->slot->source && binding->slot != it->old_slot &&
            binding->slot != it->new_slot)
            give_back(s->all, binding->slot, s->all->depth); /* a snapshot */
    }
    SLV_FOR_EACH (effect, op->effects) {
        if (!effect->var || !slv_effect_writes(effect))
            continue;
        pin_walls(c, &s->body, op->where, effect->var, s->lives[effect->subject].new_slot,
                  (slv_boxes){&effect->points, 1});
        s->all->computed[effect->subject] = true;
    }
}

/* Its groups write all of a variable's points, walls included. */
static void bind_temporal_block(const scope *s)
{
    SLV_FOR_EACH (op, s->loop->temporal_block) {
        for (int n = 0; n < (*op)->bindings.count; n++) {
            const slv_operand *operand = &(*op)->group->operands.items[n];
            if (!operand->loaded && !operand->stored)
                continue;
            const slv_var *var = operand->stored ? operand->var->version_of : operand->var;
            const life *it = &s->lives[var->id];
            slv_binding *binding = &(*op)->bindings.items[n];
            binding->var = var;
            binding->slot = slv_slot_in_turn(s->loop, operand->stored ? it->new_slot : it->old_slot,
                                             (int)(op - s->loop->temporal_block.items));
            binding->writes = operand->stored;
            binding->discards = operand->stored && it->new_slot != it->old_slot;
            for (int axis = 0; axis < 3; axis++)
                if (slv_width_of_stencils(binding->stencils, axis) > 0)
                    binding->halo = binding->stencils;
        }
    }
}

static void bind_loop(assigner *all, slv_op *loop, scope *outer);

static void bind_op(scope *s, slv_op *op)
{
    if (op->kind == SLV_OP_LOOP)
        bind_loop(s->all, op, s);
    else
        bind_task(s, op);
    SLV_FOR_EACH (effect, op->effects) {
        life *it = &s->lives[effect->subject];
        if (it->local && it->last_user == op && it->new_slot->owned) {
            give_back(s->all, it->new_slot, s->all->depths[effect->subject].used);
            it->last_user = NULL;
        }
    }
}

static void bind_loop(assigner *all, slv_op *loop, scope *outer)
{
    slv_compiler *c = all->c;
    scope s = {all, c, loop, outer, .lives = SLV_BY_ID(c, life)};
    add_barrier(all);
    SLV_FOR_EACH (op, loop->body)
        SLV_FOR_EACH (effect, (*op)->effects)
            if (effect->var)
                note_effect(&s, *op, effect);
    for (life *it = s.lives; it < s.lives + c->rt->subjects; it++)
        if (it->var && !it->local)
            begin_lasting_life(&s, it);
    SLV_FOR_EACH (op, loop->body)
        bind_op(&s, *op);
    bind_temporal_block(&s);
    add_barrier(all);
    SLV_FOR_EACH (result, loop->results)
        if (result->new_slot != result->old_slot)
            give_back(all, result->new_slot, all->barrier);

    loop->body = s.body;
    if (!outer) {
        loop->prologue = s.prologue;
        return;
    }
    /* An inner loop's prologue is part of the pass around it. */
    slv_keep_ops(c, &outer->body, s.prologue);
    slv_keep_op(c, &outer->body, loop);
}

void slv_assign_slots(slv_compiler *c, slv_op *root)
{
    assigner all = {c, .depths = SLV_BY_ID(c, depths), .computed = SLV_BY_ID(c, bool),
                    .first_readers = SLV_BY_ID(c, const slv_task *)};
    bind_loop(&all, root, NULL);
    SLV_FOR_EACH (each, c->program->variables) {
        each->written = all.computed[each->var->id];
        each->first_reader = all.first_readers[each->var->id];
    }
}
