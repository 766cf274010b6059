/* Sorts a graph's tasks into an order that keeps their meaning, and is otherwise as they were
 * added. */
#include "scheduler/graph/particle_task.h"
#include "scheduler/ir/effects.h"
#include "scheduler/ir/entries.h"
#include "scheduler/passes/passes.h"

typedef struct mention {
    int op;
    const slv_effect *effect;
} mention;

/* In the order of adding. Those that have been placed are dropped from the front. */
typedef SLV_LIST(mention) mentions;

typedef struct subject {
    mentions all;
    mentions producers;
} subject;

typedef enum progress {
    UNSEEN,
    VISITING,
    PLACED
} progress;

typedef struct sorter {
    slv_compiler *c;
    const slv_graph *graph;
    slv_ops added;
    slv_ops sorted;
    subject *subjects;
    progress *progress;
    mention *waits_for; /* of an op being visited */
    mention late_read;  /* of a particle variable's old value, which cannot precede its writer */
} sorter;

static const char *name_of(const sorter *s, int op)
{
    return s->added.items[op]->task->desc.name;
}

_Noreturn static void refuse_cycle(const sorter *s, int start)
{
    const char *chain = "";
    int op = start;
    do {
        const mention next = s->waits_for[op];
        chain = slv_phrase(s->c, "%s%s needs \"%s\" from \"%s\"", chain,
                           op == start ? "" : ", which", next.effect->name, name_of(s, next.op));
        op = next.op;
    } while (op != start);
    slv_refuse(s->c, "graph \"%s\" has a cycle: task \"%s\"%s", s->graph->name, name_of(s, start),
               chain);
}

/* A copy of the old values can break a cycle: see the migrations pass. */
static void break_cycle(sorter *s, int start)
{
    int op = start;
    do {
        const mention next = s->waits_for[op];
        if (next.effect->access == SLV_READS_OLD && !next.effect->var && next.effect->task) {
            s->late_read = next;
            return;
        }
        op = next.op;
    } while (op != start);
    refuse_cycle(s, start);
}

static void visit(sorter *s, int op);

static void wait_for(sorter *s, int op, mention other)
{
    if (s->late_read.effect)
        return;
    s->waits_for[op] = other;
    if (s->progress[other.op] == VISITING)
        break_cycle(s, other.op);
    if (s->progress[other.op] == UNSEEN)
        visit(s, other.op);
}

static mentions unplaced(const sorter *s, mentions *list)
{
    for (; list->count > 0 && s->progress[list->items->op] == PLACED; list->count--)
        list->items++;
    return *list;
}

static bool must_follow(int op, const slv_effect *effect, mention other)
{
    const slv_access access = other.effect->access;
    const bool modifies = effect->access == SLV_MODIFIES;
    /* A variable keeps its old value beside the new one. A scalar that a loop reduces cannot, nor
     * can a particle variable. */
    if (access == SLV_READS_OLD)
        return slv_effect_writes(effect) && !effect->var && other.op != op;
    if (!modifies && effect->access != SLV_READS_NEW)
        return false;
    if (access == SLV_COMPUTES || access == SLV_REDUCES)
        return true;
    return other.op < op && (modifies || access == SLV_MODIFIES);
}

static void visit_predecessors(sorter *s, int op, const slv_effect *effect)
{
    subject *it = &s->subjects[effect->subject];
    const bool only_producers_later = effect->var || !slv_effect_writes(effect);
    const mentions all = unplaced(s, &it->all);
    SLV_FOR_EACH (other, all) {
        if (other->op >= op && only_producers_later)
            break;
        if (must_follow(op, effect, *other))
            wait_for(s, op, *other);
    }
    const mentions producers = unplaced(s, &it->producers);
    SLV_FOR_EACH (other, producers)
        if (must_follow(op, effect, *other))
            wait_for(s, op, *other);
}

static void visit(sorter *s, int op)
{
    s->progress[op] = VISITING;
    SLV_FOR_EACH (effect, s->added.items[op]->effects)
        visit_predecessors(s, op, effect);
    s->progress[op] = PLACED;
    slv_keep_op(s->c, &s->sorted, s->added.items[op]);
}

/* The migrations pass finds such a read by its place, so later passes must keep the set's tasks in
 * order. */
static void fix_order(slv_compiler *c, slv_ops ops, const slv_particles *set)
{
    const slv_var *homes = slv_homes_of(set);
    SLV_FOR_EACH (op, ops)
        if ((*op)->task->particles && (*op)->task->particles->set == set)
            SLV_APPEND(
                &c->scratch, (*op)->effects,
                (slv_effect){NULL, homes->id, homes->name, SLV_MODIFIES, .task = (*op)->task});
}

static slv_ops sort(slv_compiler *c, const slv_graph *graph, slv_ops added)
{
    sorter s = {c,
                graph,
                added,
                .subjects = SLV_BY_ID(c, subject),
                .progress = SLV_NEW(&c->scratch, progress, added.count),
                .waits_for = SLV_NEW(&c->scratch, mention, added.count)};
    for (int op = 0; op < added.count; op++) {
        SLV_FOR_EACH (effect, added.items[op]->effects) {
            subject *it = &s.subjects[effect->subject];
            SLV_APPEND(&c->scratch, it->all, (mention){op, effect});
            if (effect->access == SLV_COMPUTES || effect->access == SLV_REDUCES)
                SLV_APPEND(&c->scratch, it->producers, (mention){op, effect});
        }
    }
    for (int op = 0; op < added.count; op++)
        if (s.progress[op] == UNSEEN)
            visit(&s, op);
    if (!s.late_read.effect)
        return s.sorted;
    slv_op *reader = added.items[s.late_read.op];
    *(slv_effect *)s.late_read.effect = reader->effects.items[--reader->effects.count];
    const slv_ops sorted = sort(c, graph, added);
    fix_order(c, sorted, reader->task->particles->set);
    return sorted;
}

void slv_order_tasks(slv_compiler *c, slv_op *root)
{
    const slv_graph *graph = root->loop->graph;
    for (const slv_task *task = graph->first; task; task = task->next) {
        if (task->inner)
            slv_order_tasks(
                c, slv_add_op(c, &root->body,
                              (slv_op){SLV_OP_LOOP, task->inner->name, .task = task,
                                       .loop = slv_new_loop(c, task->inner, &task->repeat)}));
        else
            slv_keep_op(c, &root->body, slv_task_op(c, task));
    }
    slv_summarise_loop(c, root);
    slv_check_producers(c, graph, root->body);
    root->body = sort(c, graph, root->body);
}
