#include "scheduler/passes/fusion/unrolling.h"

#include "scheduler/ir/effects.h"
#include "scheduler/ir/reordering.h"
#include "scheduler/passes/fusion/costs.h"
#include "scheduler/passes/fusion/packing.h"

/* Less than this stays in a GPU's cache, or gives its marches too few tiles. */
#define FEWEST_BYTES 128e6

/* The host waits once for each temporal block, so that takes a millisecond or two. A longer one
 * would leave more steps to go singly at the end of a run, or before an output. */
#define BLOCK_BYTES 8e9

enum {
    MOST_PASSES = 3, /* of a group; more spend too much of a tile on its margins */
    MOST_TASKS = 64,
    GROUPS_IF_SMALL = 2, /* where only --fuse asks for them */
    MOST_GROUPS = 8
};

typedef struct unroller {
    const slv_fusible *body;
    slv_fusible list;
    bool *is_local;
    slv_var **before, **now; /* by id: the versions that the last pass wrote, and that this does */
} unroller;

static slv_var *new_version(unroller *u, slv_var *var, bool is_result)
{
    slv_var *version = SLV_NEW(u->list.c->arena, slv_var, 1);
    const bool lasts = !u->body->is_local[var->id];
    *version = *var;
    version->id = u->list.subjects++;
    version->version_of = lasts ? var : NULL;
    u->is_local[version->id] = !(lasts && is_result);
    return version;
}

static void add_task(unroller *u, const slv_op *op, int pass, bool is_last)
{
    slv_compiler *c = u->list.c;
    slv_task *task = SLV_NEW(c->arena, slv_task, 1);
    *task = *op->task;
    SLV_FOR_EACH_USE (use, task) {
        if (!use->var)
            continue;
        const int id = use->var->id;
        if (use->access == SLV_COMPUTES && !u->now[id])
            u->now[id] = new_version(u, use->var, is_last);
        if (use->access != SLV_READS_OLD) {
            use->var = u->now[id];
        } else if (u->before[id]) {
            use->var = u->before[id];
            use->access = SLV_READS_NEW;
        }
    }
    slv_op *copy = slv_task_op(c, task);
    copy->where = op->where;
    copy->pass = pass;
    slv_keep_op(c, &u->list.ops, copy);
}

/* NULL unless these passes fit in one group. A march gains only with several rows to a thread. */
static slv_op *group_of_passes(const slv_fusible *body, int first, int count)
{
    slv_compiler *c = body->c;
    const int ids = body->subjects + count * body->ops.count * SLV_MAX_USES;
    unroller u = {
        body,
        {c, body->graph, .subjects = body->subjects, .numbers = SLV_NEW(&c->scratch, int, 2 * ids)},
        SLV_NEW(&c->scratch, bool, ids),
        .now = SLV_BY_ID(c, slv_var *)};
    u.list.is_local = u.is_local;
    for (int pass = 0; pass < count; pass++) {
        u.before = u.now;
        u.now = SLV_BY_ID(c, slv_var *);
        SLV_FOR_EACH (op, body->ops)
            add_task(&u, *op, first + pass, pass + 1 == count);
    }
    const slv_ops fused = slv_pack_into_groups(&u.list);
    if (fused.count != 1 || !fused.items[0]->group)
        return NULL;
    const slv_group *group = fused.items[0]->group;
    if (group->marches && group->rows == 1 && c->rt->options.fuse == SLV_FUSE_AUTO)
        return NULL;
    fused.items[0]->effects.count = 0; /* later passes do not know the versions */
    return fused.items[0];
}

/* Each variable that a pass writes must be the work of one task, and of those that then modify the
 * same points. A version has one set of ghosts for two passes, so its walls may not change. */
static bool can_be_unrolled(const slv_fusible *body)
{
    const slv_effect **computed = SLV_BY_ID(body->c, const slv_effect *);
    SLV_FOR_EACH (op, body->ops) {
        if ((*op)->kind != SLV_OP_TASK || (*op)->where != SLV_ON_GPU)
            return false;
        SLV_FOR_EACH (effect, (*op)->effects) {
            const slv_effect **first = &computed[effect->subject];
            if (!effect->var)
                continue;
            if (effect->access == SLV_COMPUTES && !*first)
                *first = effect;
            if (slv_walls_vary(effect->var) || (effect->access != SLV_READS_OLD && !*first) ||
                (slv_effect_writes(effect) && !slv_box_contains((*first)->points, effect->points)))
                return false;
        }
    }
    return true;
}

/* A protected group must leave its inputs as they are, so each result needs a second slot. */
static bool reads_all_as_old(const slv_fusible *body)
{
    bool *is_read = SLV_BY_ID(body->c, bool);
    SLV_FOR_EACH (op, body->ops)
        SLV_FOR_EACH (effect, (*op)->effects)
            is_read[effect->subject] |= effect->access == SLV_READS_OLD;
    SLV_FOR_EACH (op, body->ops)
        SLV_FOR_EACH (effect, (*op)->effects)
            if (slv_effect_writes(effect) && !is_read[effect->subject] &&
                !body->is_local[effect->subject])
                return false;
    return true;
}

/* A protected group is computed twice, which costs more than its passes save. */
static bool is_bound_by_memory(const slv_fusible *body)
{
    return !body->c->program->protects && body->traffic >= FEWEST_BYTES * body->ops.count;
}

static bool may_gain(const slv_fusible *body, const slv_loop *loop, bool is_forced)
{
    slv_compiler *c = body->c;
    if (!c->rt->device || c->hierarchy || body->ops.count == 0 || body->ops.count > MOST_TASKS ||
        !can_be_unrolled(body) || !(is_forced || is_bound_by_memory(body)))
        return false;
    if (loop->graph->saved.count > 0) /* the groups would not store those */
        return false;
    if (c->program->protects &&
        (c->rt->options.protect == SLV_PROTECT_FULL || !reads_all_as_old(body)))
        return false;
    c->program->heeds_outlook = true;
    const slv_outlook *outlook = &loop->graph->outlook;
    return (loop->repeat || outlook->takes_many_steps) && !slv_why_passes_go_singly(c, loop) &&
           !(outlook->dt_from && c->reducers[outlook->dt_from->id] == loop->graph);
}

/* A loop that may converge must be able to go back, and only the first group leaves its inputs. */
static int count_groups(const slv_fusible *body, const slv_loop *loop, int passes)
{
    const double for_time =
        body->traffic < FEWEST_BYTES ? GROUPS_IF_SMALL : BLOCK_BYTES / (passes * body->traffic);
    const int wanted = body->until ? 1 : (int)fmin(fmax(for_time, 1), MOST_GROUPS);
    const int64_t most = loop->repeat ? loop->repeat->max_passes : 0;
    return most > 0 && most / passes < wanted ? (int)(most / passes) : wanted;
}

bool slv_fuse_passes(const slv_fusible *body, slv_op *loop)
{
    const bool is_forced = body->c->rt->options.fuse != SLV_FUSE_AUTO;
    if (!may_gain(body, loop->loop, is_forced))
        return false;
    for (int passes = MOST_PASSES; passes > 1 && loop->temporal_block.count == 0; passes--) {
        for (int n = 0; n < count_groups(body, loop->loop, passes); n++) {
            slv_op *group = group_of_passes(body, n * passes, passes);
            if (!group)
                break;
            slv_keep_op(body->c, &loop->temporal_block, group);
            loop->block_passes += passes;
        }
    }
    return loop->temporal_block.count > 0;
}
