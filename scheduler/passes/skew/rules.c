#include "scheduler/passes/skew/rules.h"

#include "datawarehouse/use.h"
#include "runtime/runtime.h"
#include "scheduler/passes/skew/shape.h"

#include <string.h>

bool slv_note_obstacle(const char **first, const char *why)
{
    *first = *first ? *first : why;
    return why != NULL;
}

#define HAS_LOOP "it has an inner loop or a solve"

/* Puts the task's name in place of the "it" that a reason starts with. */
static const char *about_task(slv_compiler *c, const slv_op *op, const char *why)
{
    return why ? slv_phrase(c, "task \"%s\"%s", op->task->desc.name, why + strlen("it")) : NULL;
}

/* Why an op cannot share tiles with those from `first` on, or NULL. Any but a task or a copy is an
 * inner loop, or prepares for one. */
static const char *obstacle_in_op(slv_skewer *it, const slv_op *op, const slv_op *first,
                                  const slv_scalar *until)
{
    if (op->kind != SLV_OP_COPY && op->kind != SLV_OP_TASK)
        return op->group ? "its tasks are fused" : HAS_LOOP;
    if (op->grid != first->grid)
        return "its tasks are on several grids";
    if (slv_has_paired_shares(op->grid))
        return "balancing has given some ranks two boxes";
    if (op->kind == SLV_OP_COPY)
        return op->bindings.items->var->centering == SLV_PER_PATCH ? "it has a per-patch variable"
                                                                   : NULL;
    const char *what = slv_why_task_runs_apart(op->task);
    if (!what && slv_needs_plain_tiles(it->c, op->task, until))
        what = "it makes a sum whose last bits matter, which only --reproducible keeps";
    return about_task(it->c, op, what);
}

/* These all need each task's tiles apart, or another device. */
static const char *obstacle_in_job(const slv_compiler *c)
{
    const slv_options *options = &c->rt->options;
    if (c->rt->device)
        return "only --device cpu skews";
    if (options->check)
        return "--check runs each task apart";
    if (options->protect || c->program->protects)
        return "protected tasks run apart";
    return options->faults.count ? "--inject-faults runs each task apart" : NULL;
}

static bool is_ruled_out(slv_skewer *it, const slv_op *first, const char **why)
{
    slv_compiler *c = it->c;
    if (c->rt->options.skew.off || slv_note_obstacle(why, obstacle_in_job(c)) ||
        slv_note_obstacle(why, first->grid ? NULL : HAS_LOOP) || !first->grid->vars)
        return true;
    signed char *may_gain = &it->verdicts[first->grid->vars->id];
    if (!*may_gain)
        *may_gain = slv_may_outgrow_cache(first->grid) ? 1 : -1;
    c->program->heeds_outlook = c->program->heeds_outlook || *may_gain > 0;
    return *may_gain < 0;
}

static bool awaits_any(const slv_op *op, slv_ops earlier)
{
    for (int n = 0; op->task && n < op->task->use_count; n++) {
        const slv_use *use = &op->task->desc.uses[n];
        SLV_FOR_EACH (other, earlier)
            if (use->scalar && use->access == SLV_READS_NEW && (*other)->task &&
                slv_task_reduces((*other)->task, use->scalar))
                return true;
    }
    return false;
}

int slv_chain_length(slv_skewer *it, slv_ops ops, int most)
{
    const char **why = &it->c->program->why_no_chain;
    if (is_ruled_out(it, ops.items[0], why))
        return 0;
    slv_ops chain = {ops.items, 0};
    SLV_FOR_EACH (op, ops) {
        if (chain.count == most ||
            slv_note_obstacle(why, obstacle_in_op(it, *op, ops.items[0], slv_until_of(it->loop))) ||
            slv_note_obstacle(
                why,
                about_task(it->c, *op, awaits_any(*op, chain) ? "it waits for a reduction" : NULL)))
            break;
        chain.count++;
    }
    return chain.count;
}

int64_t slv_most_skewed_passes(slv_skewer *it, slv_ops body)
{
    const slv_loop *loop = it->loop;
    const char **why = &it->c->program->why_no_temporal_block;
    if (body.count == 0 || is_ruled_out(it, body.items[0], why) ||
        (!loop->repeat && !loop->graph->outlook.takes_many_steps))
        return 1;
    if (slv_note_obstacle(why, slv_why_passes_go_singly(it->c, loop)))
        return 1;
    SLV_FOR_EACH (op, body)
        if (slv_note_obstacle(why, obstacle_in_op(it, *op, body.items[0], NULL)))
            return 1;
    return loop->repeat && loop->repeat->max_passes ? loop->repeat->max_passes : INT64_MAX;
}
