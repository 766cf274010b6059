#include "scheduler/compile/lower.h"

#include "datawarehouse/use.h"
#include "datawarehouse/wall.h"
#include "runtime/runtime.h"
#include "scheduler/compile/emit.h"
#include "scheduler/compile/guards.h"
#include "scheduler/compile/nesting.h"
#include "scheduler/compile/order.h"
#include "scheduler/compile/particles.h"
#include "scheduler/compile/reads.h"
#include "scheduler/compile/skew/unroll.h"
#include "scheduler/compile/slots.h"

/* What a pass of one graph does with one variable. */
typedef struct life {
    slv_var *var;
    bool local; /* a temporary that is born in the pass */
    bool given; /* it was computed before the pass */
    bool read_old;
    const slv_entry *first_writer;
    const slv_entry *last_user;
    const slv_task *claimant; /* is named if there is no value from before the pass */
    slv_boxes uncomputed;     /* points that no task computes */
    slv_boxes modified;

    slv_slot *old_slot;
    slv_slot *new_slot; /* the same, unless the pass both writes it and reads it as old */
    bool discardable;   /* the next write need not keep what is in new_slot */
} life;

typedef struct lowering {
    slv_compiler *c;
    slv_loop *loop;
    const slv_graph *graph;
    const struct lowering *outer;
    life *lives; /* by id */
    slv_steps prologue;
    slv_steps body;
    slv_slot_pairs versions;
} lowering;

static slv_loop *lower_loop(slv_compiler *c, slv_graph *graph, const slv_repeat_desc *repeat,
                            lowering *outer);

static void note_effect(lowering *l, const slv_entry *entry, const slv_effect *effect)
{
    slv_arena *arena = l->c->arena;
    life *it = &l->lives[effect->subject];
    if (!it->var) {
        it->var = effect->var;
        it->local = slv_is_local(l->graph, it->var);
        it->given = l->c->computed[it->var->id];
        slv_boxes_add(arena, &it->uncomputed, slv_var_box(it->var));
    }
    it->last_user = entry;
    if (!it->claimant || effect->access == SLV_READS_OLD)
        it->claimant = effect->task;
    it->read_old = it->read_old || effect->access == SLV_READS_OLD;
    if (effect->access == SLV_COMPUTES)
        slv_boxes_remove(arena, &it->uncomputed, effect->points);
    else if (effect->access == SLV_MODIFIES)
        slv_boxes_add(arena, &it->modified, effect->points);
    else
        return;
    it->first_writer = it->first_writer ? it->first_writer : entry;
}

static slv_boxes boxes_within(slv_compiler *c, slv_boxes boxes, slv_boxes limits)
{
    slv_boxes within = {0};
    SLV_FOR_EACH (box, boxes)
        SLV_FOR_EACH (limit, limits)
            if (slv_box_overlaps(*box, *limit))
                SLV_APPEND(c->arena, within, slv_box_intersect(*box, *limit));
    return within;
}

static slv_boxes one_box(slv_compiler *c, slv_box box)
{
    slv_boxes boxes = {0};
    slv_boxes_add(c->arena, &boxes, box);
    return boxes;
}

/* The caller gives `to` its slot; `from` may be NULL. False if there is nothing to copy. */
static bool add_copy(slv_compiler *c, slv_steps *steps, slv_step copy, slv_binding to,
                     slv_slot *from)
{
    if (copy.points.count == 0)
        return false;
    to.writes = true;
    copy.kind = SLV_STEP_COPY;
    copy.store = to.var->grid->store;
    copy.name = slv_phrase(c, "%s %s", copy.name, to.var->name);
    copy.binding_count = from ? 2 : 1;
    copy.bindings = SLV_NEW(c->arena, slv_binding, 2);
    copy.bindings[0] = to;
    copy.bindings[1] = (slv_binding){.var = to.var, .slot = from};
    SLV_APPEND(c->arena, *steps, copy);
    return true;
}

static slv_binding write_binding(life *it)
{
    const slv_binding binding = {it->var, it->new_slot, .writes = true,
                                 .discards = it->discardable};
    it->discardable = false;
    return binding;
}

static void pin_walls(slv_compiler *c, slv_steps *steps, slv_where where, const slv_var *var,
                      slv_slot *slot, slv_boxes within)
{
    for (slv_side side = 0; side < SLV_EVERY_WALL; side++) {
        const slv_boxes points = boxes_within(c, one_box(c, slv_pinned_points(var, side)), within);
        if (points.count)
            add_copy(c, steps,
                     (slv_step){.name = slv_phrase(c, "pin wall %s of", slv_side_name(side)),
                                .where = where,
                                .points = points,
                                .value = var->walls[side]->value},
                     (slv_binding){.var = var, .slot = slot}, NULL);
    }
}

static slv_slot *slot_before_pass(const lowering *l, slv_var *var)
{
    slv_slot *slot = l->outer ? l->outer->lives[var->id].new_slot : NULL;
    if (!slot && var->temporary)
        slv_refuse(l->c,
                   "task \"%s\" needs \"%s\" as it was before a pass of graph \"%s\", but it "
                   "is a temporary that nothing has computed by then",
                   l->lives[var->id].claimant->desc.name, var->name, l->loop->graph->name);
    return slot ? slot : slv_home_slot(l->c, var);
}

/* Points that no task computes keep their values. Those that nothing modifies either are carried
 * to the second slot once, and not in every pass. */
static void begin_lasting_life(lowering *l, life *it)
{
    slv_compiler *c = l->c;
    it->old_slot = it->new_slot = slot_before_pass(l, it->var);
    if (!it->first_writer)
        return;
    const slv_where where = slv_where_of(c, it->first_writer->task);
    pin_walls(c, &l->prologue, where, it->var, it->old_slot, it->uncomputed);
    const slv_boxes every_pass = boxes_within(c, it->uncomputed, it->modified);
    c->program->feeds_back = c->program->feeds_back || it->read_old || every_pass.count > 0;
    /* A pass that may be rejected must leave the old data as it is. */
    if (!it->read_old && l->loop->rejection_cell == SLV_NO_CELL)
        return;

    it->new_slot = slv_spare_slot(c, it->var);
    SLV_APPEND(c->arena, l->versions, (slv_slot_pair){it->old_slot, it->new_slot});
    for (int block = 0; block < it->var->grid->store->block_count; block++) {
        const slv_swap swap = {it->old_slot->buffers[block]->array,
                               it->new_slot->buffers[block]->array};
        SLV_APPEND(c->arena, l->loop->swaps, swap);
        SLV_APPEND(c->arena, c->swaps, swap);
    }
    slv_step carry = {.name = "carry", .where = where};
    carry.points = it->uncomputed;
    SLV_FOR_EACH (box, it->modified)
        slv_boxes_remove(c->arena, &carry.points, *box);
    it->discardable =
        !add_copy(c, &l->prologue, carry, (slv_binding){it->var, it->new_slot, .discards = true},
                  it->old_slot);
    carry.points = every_pass;
    if (every_pass.count)
        add_copy(c, &l->body, carry, write_binding(it), it->old_slot);
}

static void begin_local_life(lowering *l, life *it, slv_where where)
{
    it->old_slot = it->new_slot = slv_spare_slot(l->c, it->var);
    it->discardable = true;
    if (it->uncomputed.count == 0)
        return;
    add_copy(l->c, &l->body, (slv_step){.name = "clear", .where = where, .points = it->uncomputed},
             write_binding(it), NULL);
    pin_walls(l->c, &l->body, where, it->var, it->new_slot, it->uncomputed);
}

static void require_value(slv_compiler *c, const slv_task *task, const slv_var *var, bool has_one)
{
    if (!has_one && !c->first_readers[var->id])
        c->first_readers[var->id] = task;
}

static bool task_modifies(const slv_task *task, const slv_var *var)
{
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].var == var && slv_access_of(&task->desc.uses[n]) == SLV_MODIFIES)
            return true;
    return false;
}

static slv_binding read_binding(lowering *l, const slv_step *step, const slv_use *use)
{
    slv_compiler *c = l->c;
    const life *it = &l->lives[use->var->id];
    const bool old = use->access == SLV_READS_OLD;
    require_value(c, step->task, use->var, old ? it->given : c->computed[use->var->id]);
    slv_binding binding = {use->var, old ? it->old_slot : it->new_slot,
                           .stencils = slv_stencils_of(c, step->task, use)};
    if (use->var->grid != step->task->grid && !step->task->collective)
        binding.slot = slv_window_slot(c, step, &binding);
    binding.fills_ghosts = binding.slot->source != NULL;
    for (int axis = 0; axis < 3; axis++)
        binding.fills_ghosts = binding.fills_ghosts || slv_reach_of_binding(&binding, axis) > 0;

    if (!old && task_modifies(step->task, use->var)) {
        /* A finer level interpolates from more than the task reads. */
        const slv_box points = use->var->grid->hierarchy
                                   ? slv_var_box(use->var)
                                   : slv_points_behind(use->var, binding.stencils);
        binding.slot = slv_spare_slot(c, use->var);
        add_copy(c, &l->body,
                 (slv_step){.name = "snapshot", .where = step->where, .points = one_box(c, points)},
                 (slv_binding){use->var, binding.slot, .discards = true}, it->new_slot);
    } else if (binding.fills_ghosts && !it->first_writer && !slv_walls_vary(use->var) &&
               !use->var->grid->hierarchy) {
        slv_step once = {SLV_STEP_GHOSTS, step->where, step->store,
                         SLV_NEW(c->arena, slv_binding, 1), .binding_count = 1};
        once.bindings[0] = binding;
        SLV_APPEND(c->arena, l->prologue, once);
        binding.fills_ghosts = false;
    }
    return binding;
}

static void fingerprint_task(slv_compiler *c, const slv_step *step)
{
    const slv_task *task = step->task;
    const slv_grid_info *info = &task->grid->info;
    slv_fingerprint(c, info->cells, sizeof info->cells);
    slv_fingerprint(c, info->patches, sizeof info->patches);
    slv_fingerprint(c, info->periodic, sizeof info->periodic);
    slv_fingerprint(c, task->grid->patch_cells, sizeof task->grid->patch_cells);
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        const slv_var *var = use->var;
        const int facts[] = {(int)step->where, (int)use->access,
                             var           ? var->id
                             : use->scalar ? use->scalar->id
                                           : 0,
                             var ? (int)var->type : 0,
                             var ? var->components : use->scalar && use->scalar->binned};
        slv_fingerprint(c, facts, sizeof facts);
    }
}

static void lower_task(lowering *l, const slv_entry *entry)
{
    slv_compiler *c = l->c;
    const slv_task *task = entry->task;
    const slv_step step = {SLV_STEP_TASK,     slv_where_of(c, task),
                           task->grid->store, SLV_NEW(c->arena, slv_binding, task->use_count),
                           task->use_count,   .task = task};
    fingerprint_task(c, &step);
    slv_review_protection(c, task);
    SLV_FOR_EACH (effect, entry->effects)
        if (effect->var && !l->lives[effect->subject].new_slot)
            begin_local_life(l, &l->lives[effect->subject], step.where);
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (slv_access_of(use) == SLV_MODIFIES)
            require_value(c, task, use->var, c->computed[use->var->id]);
        if (use->var)
            step.bindings[n] = slv_use_reads(use) ? read_binding(l, &step, use)
                                                  : write_binding(&l->lives[use->var->id]);
    }
    if (task->particles)
        slv_lower_before_particles(c, &l->body, &step);
    SLV_APPEND(c->arena, l->body, step);

    for (int n = 0; n < task->use_count; n++) {
        const slv_binding *binding = &step.bindings[n];
        const life *it = binding->var ? &l->lives[binding->var->id] : NULL;
        if (it && binding->slot != it->old_slot && binding->slot != it->new_slot)
            binding->slot->taken = false; /* a snapshot */
    }
    SLV_FOR_EACH (effect, entry->effects) {
        if (!effect->var || (effect->access != SLV_COMPUTES && effect->access != SLV_MODIFIES))
            continue;
        pin_walls(c, &l->body, step.where, effect->var, l->lives[effect->subject].new_slot,
                  one_box(c, effect->points));
        c->computed[effect->subject] = true;
    }
    if (task->particles)
        slv_lower_after_particles(c, &l->body, &step);
}

static void lower_entry(lowering *l, const slv_entry *entry)
{
    const slv_task *task = entry->task;
    if (task->inner) {
        slv_loop *loop = lower_loop(l->c, task->inner, &task->repeat, l);
        SLV_APPEND(l->c->arena, l->body, (slv_step){SLV_STEP_LOOP, .loop = loop});
    } else {
        lower_task(l, entry);
    }
    SLV_FOR_EACH (effect, entry->effects) {
        const life *it = &l->lives[effect->subject];
        if (it->local && it->last_user == entry)
            it->new_slot->taken = false;
    }
}

slv_loop *slv_new_loop(slv_compiler *c, slv_graph *graph, const slv_repeat_desc *repeat)
{
    if (repeat && repeat->until && !slv_graph_reduces(graph, repeat->until))
        slv_refuse(
            c, "graph \"%s\" is repeated until \"%s\" is small, but none of its tasks reduces that",
            graph->name, repeat->until->name);
    slv_loop *loop = SLV_NEW(c->arena, slv_loop, 1);
    *loop = (slv_loop){.graph = graph,
                       .repeat = repeat,
                       .clock_cell = c->next_clock,
                       .rejection_cell = SLV_NO_CELL,
                       .first_reduction = c->cell_count};
    c->next_clock += slv_clock_cells(repeat);
    for (const slv_scalar *scalar = c->rt->scalars; scalar; scalar = scalar->next) {
        if (c->reducers[scalar->id] != graph)
            continue;
        loop->first_reduction = slv_min(loop->first_reduction, c->program->cell_of[scalar->id]);
        loop->reduction_count++;
        loop->alarm_count += scalar->failure != NULL;
        if (scalar->role == SLV_REJECTION && repeat)
            slv_refuse(c,
                       "graph \"%s\" is repeated inside another, so its tasks cannot reject a step",
                       graph->name);
        if (scalar->role == SLV_REJECTION)
            loop->rejection_cell = c->program->cell_of[scalar->id];
    }
    loop->reads_clock = loop->alarm_count > 0 || (repeat && repeat->counter);
    return loop;
}

static lowering lower_graph(slv_compiler *c, slv_loop *loop, const slv_graph *graph,
                            slv_entries entries, const lowering *outer)
{
    const int subjects = c->rt->subjects;
    lowering l = {c, loop, graph, outer, .lives = SLV_NEW(c->arena, life, subjects)};
    SLV_FOR_EACH (entry, entries)
        SLV_FOR_EACH (effect, entry->effects)
            if (effect->var)
                note_effect(&l, entry, effect);
    for (life *it = l.lives; it < l.lives + subjects; it++)
        if (it->var && !it->local)
            begin_lasting_life(&l, it);

    SLV_FOR_EACH (entry, entries)
        lower_entry(&l, entry);

    for (const life *it = l.lives; it < l.lives + subjects; it++)
        if (it->new_slot != it->old_slot)
            it->new_slot->taken = false;
    return l;
}

static slv_loop *lower_loop(slv_compiler *c, slv_graph *graph, const slv_repeat_desc *repeat,
                            lowering *outer)
{
    slv_loop *loop = slv_new_loop(c, graph, repeat);
    const lowering l = lower_graph(c, loop, graph, slv_order(c, graph), outer);
    /* An inner loop's prologue is part of the pass around it. */
    for (int n = 0; outer && n < l.prologue.count; n++)
        SLV_APPEND(c->arena, outer->body, l.prologue.items[n]);
    slv_emit_loop(c, l.loop, outer ? (slv_steps){0} : l.prologue, l.body);
    slv_emit_leap(c, l.body, l.versions);
    return l.loop;
}

slv_loop *slv_lower(slv_compiler *c, slv_graph *graph, void *unused)
{
    (void)unused;
    return lower_loop(c, graph, NULL, NULL);
}

/* `written_later` is by id, and takes this entry's writes. */
static bool watches_result(const slv_entry *entry, bool *written_later)
{
    bool sees_result = false;
    bool can_wait = true;
    SLV_FOR_EACH (effect, entry->effects) {
        if (!effect->var || effect->access == SLV_READS_OLD)
            continue;
        written_later[effect->subject] |= effect->access != SLV_READS_NEW;
        can_wait = can_wait && !written_later[effect->subject];
        sees_result = sees_result || !effect->var->temporary;
    }
    return sees_result && can_wait;
}

/* Returns how many they are. */
static int put_watchers_last(slv_compiler *c, slv_entries entries)
{
    bool *written_later = SLV_NEW(&c->scratch, bool, c->rt->subjects);
    int end = entries.count;
    for (int n = entries.count - 1; n >= 0; n--) {
        const slv_entry entry = entries.items[n];
        if (!watches_result(&entry, written_later))
            continue;
        end--;
        memmove(&entries.items[n], &entries.items[n + 1], (size_t)(end - n) * sizeof entry);
        entries.items[end] = entry;
    }
    return entries.count - end;
}

slv_steps slv_lower_pass(slv_compiler *c, slv_loop *loop, const slv_graph *graph)
{
    const slv_entries entries = slv_order(c, graph);
    const int watchers = put_watchers_last(c, entries);
    lowering l = lower_graph(c, loop, graph, entries, NULL);
    for (int n = 0; n < l.body.count; n++) {
        l.body.items[n].watches_result = n >= l.body.count - watchers;
        SLV_APPEND(c->arena, l.prologue, l.body.items[n]);
    }
    return l.prologue;
}
