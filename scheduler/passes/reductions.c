/* Adds the ops that combine reductions. Each comes as late as it can, so that those which are
 * complete together share their messages. */
#include "scheduler/ir/skewing.h"
#include "scheduler/passes/passes.h"

typedef struct reducer {
    slv_compiler *c;
    slv_ops ops;
    slv_op next; /* has the scalars that are complete */

    /* By id. */
    int *terms_left; /* tasks that have yet to contribute */
    bool *complete;
} reducer;

typedef void task_visitor(reducer *it, const slv_task *task);

/* An op's own task, those of its group, or those of its stages. */
static void visit_tasks(reducer *it, const slv_op *op, task_visitor *visit)
{
    if (op->kind == SLV_OP_TASK)
        visit(it, op->task);
    for (int n = 0; op->group && n < op->group->members.count; n++)
        visit(it, op->group->members.items[n].task);
    for (int n = 0; op->skewing && n < op->skewing->stages.count; n++) {
        const slv_stage *stage = &op->skewing->stages.items[n];
        if (!stage->walls)
            visit_tasks(it, stage->op, visit);
    }
}

static void reduce_complete(reducer *it)
{
    if (it->next.scalars.count == 0)
        return;
    const char *names = NULL;
    SLV_FOR_EACH (scalar, it->next.scalars) {
        it->complete[(*scalar)->id] = false;
        names =
            slv_list_name(it->c, names, (int)(scalar - it->next.scalars.items), (*scalar)->name);
    }
    it->next.name = slv_phrase(it->c, "reduce %s", names);
    slv_add_op(it->c, &it->ops, it->next);
    it->next = (slv_op){.kind = SLV_OP_REDUCE};
}

static void expect_terms(reducer *it, const slv_task *task)
{
    SLV_FOR_EACH_USE (use, task)
        if (use->access == SLV_REDUCES)
            it->terms_left[use->scalar->id]++;
}

static void serve_reads(reducer *it, const slv_task *task)
{
    SLV_FOR_EACH_USE (use, task)
        if (use->scalar && use->access == SLV_READS_NEW && it->complete[use->scalar->id])
            reduce_complete(it);
}

static void count_terms(reducer *it, const slv_task *task)
{
    SLV_FOR_EACH_USE (use, task) {
        if (use->access != SLV_REDUCES || --it->terms_left[use->scalar->id] > 0)
            continue;
        it->complete[use->scalar->id] = it->c->program->reduces[use->scalar->id] = true;
        SLV_APPEND(&it->c->scratch, it->next.scalars, use->scalar);
    }
}

/* A loop of substeps adds to the same scalars, so what comes before it is reduced by itself. */
static slv_ops add_to_list(slv_compiler *c, slv_op *loop, slv_ops ops)
{
    reducer it = {c, .next = {.kind = SLV_OP_REDUCE}, .terms_left = SLV_BY_ID(c, int),
                  .complete = SLV_BY_ID(c, bool)};
    for (int at = 0, expected = 0; at < ops.count; at++) {
        slv_op *op = ops.items[at];
        for (expected = slv_max(expected, at);
             expected < ops.count && !slv_is_loop_of_substeps(ops.items[expected]); expected++)
            visit_tasks(&it, ops.items[expected], expect_terms);
        if (op->kind == SLV_OP_LOOP || op->kind == SLV_OP_MIGRATE)
            reduce_complete(&it);
        visit_tasks(&it, op, serve_reads);
        slv_keep_op(c, &it.ops, op);
        visit_tasks(&it, op, count_terms);
    }
    /* In a temporal block no task waits for a reduction, and each pass has them all. */
    const bool repeats = ops.items == loop->temporal_block.items && it.next.scalars.count > 0;
    reduce_complete(&it);
    for (int pass = 1; repeats && pass < loop->block_passes; pass++)
        slv_add_op(c, &it.ops, *it.ops.items[it.ops.count - 1])->pass = pass;
    return it.ops;
}

void slv_add_reductions(slv_compiler *c, slv_op *root)
{
    slv_rewrite_lists(c, root, add_to_list);
}
