/* Replaces kernels by fused groups, wherever an estimate says that a loop gains by it. */
#include "scheduler/ir/reordering.h"
#include "scheduler/passes/fusion/costs.h"
#include "scheduler/passes/fusion/packing.h"
#include "scheduler/passes/fusion/unrolling.h"
#include "scheduler/passes/passes.h"

/* Less gain is not worth linking kernels for, or the risk that the estimate is wrong. */
#define LEAST_PART_SAVED 0.25
#define FEWEST_LAUNCHES_SAVED 8
#define FEWEST_EXCHANGES_SAVED 4

/* Of the CPU's last cache: arrays that take more no longer stay in it. */
#define CACHE_PART 0.5

/* Phases run many tasks side by side, whose temporaries then all need memory at once. */
#define MOST_EXTRA_MEMORY 0.25

/* How many times the cells of level 0 all the levels have. */
static double growth_by_levels(const slv_compiler *c)
{
    double growth = 1;
    for (int depth = 1; c->hierarchy && depth < c->program->levels; depth++)
        growth += (double)c->hierarchy->grids[depth]->layout->cell_count /
                  (double)c->hierarchy->grids[0]->info.cell_count;
    return growth;
}

/* Why the fused ops are not to be used, or NULL. */
static const char *judge(const slv_fusible *list, const slv_op *loop, slv_ops fused)
{
    slv_compiler *c = list->c;
    const slv_least *least = &c->rt->placement.least;
    const double saved = list->traffic - slv_traffic_of_ops(fused);
    if ((saved < LEAST_PART_SAVED * list->traffic && !slv_fuses_levels_on_gpu(c)) ||
        saved < (c->rt->device ? FEWEST_LAUNCHES_SAVED * SLV_LAUNCH_BYTES
                               : least->own * least->most_threads))
        return "its loop would gain too little";
    const double memory = slv_memory_of_ops(list, list->ops);
    const double extra = slv_memory_of_ops(list, fused) - memory;
    c->program->unfused_bytes = fmax(c->program->unfused_bytes, -extra);
    if (extra > MOST_EXTRA_MEMORY * memory)
        return "its loop would need more memory";
    if (!c->graph->outlook.repeats && !loop->loop->repeat) {
        c->program->awaits_repeats = true;
        return "its graph is not run often";
    }
    const bool saves_messages =
        c->rt->ranks > 1 && slv_exchanges_saved_by(fused) >= FEWEST_EXCHANGES_SAVED;
    /* Traffic that stays in the CPU's cache costs little, and the estimate knows nothing of
     * the launches and messages of refined levels. */
    if (c->rt->device ? !c->hierarchy
                      : memory * growth_by_levels(c) > CACHE_PART * least->shared ||
                            (saves_messages && !c->hierarchy))
        c->program->saved_cost += saved;
    return NULL;
}

static void adopt_group(slv_compiler *c, slv_op *op, const char *name)
{
    const slv_group *group = op->group;
    for (slv_op *level = op; level; level = level->on_finer)
        level->name = slv_name_on(c, level->grid, name);
    SLV_FOR_EACH (member, group->members) {
        const char *kernel = member->task->desc.kernel->name;
        slv_fingerprint(c, kernel, strlen(kernel));
        slv_fingerprint(c, &member->offsets, sizeof member->offsets);
    }
    SLV_FOR_EACH (it, group->reductions)
        c->program->fuses_sum = c->program->fuses_sum || slv_is_plain_sum(it->scalar);
    int depth[3] = {0};
    SLV_FOR_EACH (binding, op->bindings)
        for (int axis = 0; axis < 3; axis++)
            depth[axis] = slv_max(depth[axis], slv_width_of_stencils(binding->stencils, axis));
    if (!group->grid->hierarchy) /* levels have room for all that their tasks' margins read */
        slv_ask_for_deep_ghosts(c, group->grid, depth);
}

static void keep_on_all_levels(slv_compiler *c, slv_ops *ops, slv_op *op)
{
    for (; op; op = op->on_finer)
        slv_keep_op(c, ops, op);
}

static void fuse_body(const slv_fusible *list, slv_op *loop, const char *why_not)
{
    slv_compiler *c = list->c;
    const bool is_forced = c->rt->options.fuse != SLV_FUSE_AUTO;
    if (why_not && is_forced && !c->graph->fusion.why_off)
        slv_tell_of_lack(c->rt, SLV_LACKS_GROUPS, "--fuse does not apply to graph \"%s\": %s",
                         c->graph->name, why_not);
    const slv_ops fused = why_not ? list->ops : slv_pack_into_groups(list);
    if (fused.count < list->ops.count && !is_forced)
        why_not = judge(list, loop, fused);
    if (why_not || fused.count == list->ops.count) {
        SLV_FOR_EACH (op, list->ops)
            (*op)->why_unfused = (*op)->why_unfused ? (*op)->why_unfused : why_not;
        return;
    }
    loop->body = (slv_ops){0};
    SLV_FOR_EACH (op, fused) {
        if ((*op)->group) {
            adopt_group(c, *op,
                        slv_phrase(c, "%s: group %d", c->graph->name, ++c->program->group_count));
            c->program->has_march = c->program->has_march || (*op)->group->marches;
            SLV_FOR_EACH (apart, (*op)->prologue)
                keep_on_all_levels(c, &loop->body, *apart);
            (*op)->prologue = (slv_ops){0};
        }
        keep_on_all_levels(c, &loop->body, *op);
    }
}

static void fuse_loop(slv_fusible list, slv_op *loop)
{
    slv_compiler *c = list.c;
    SLV_FOR_EACH (op, loop->body)
        if ((*op)->kind == SLV_OP_LOOP)
            fuse_loop(list, *op);
    list.graph = loop->loop->graph;
    list.is_local = loop->is_local;
    list.until = slv_until_of(loop->loop);
    SLV_FOR_EACH (op, loop->body)
        if (!(*op)->on_coarser)
            slv_keep_op(c, &list.ops, *op);
    const char *why_not = slv_why_graph_is_unfused(c);
    slv_program *program = c->program;
    const double saved_before = program->saved_cost;
    list.traffic = slv_traffic_of_ops(list.ops);
    program->unfused_cost += list.traffic;
    if (list.ops.count > 1)
        fuse_body(&list, loop, why_not);
    if (why_not || !slv_fuse_passes(&list, loop))
        return;
    program->saved_cost = fmax(program->saved_cost,
                               saved_before + list.traffic -
                                   slv_traffic_of_ops(loop->temporal_block) / loop->block_passes);
    const char *name =
        slv_phrase(c, "%s: group %d, of %d passes", c->graph->name, ++program->group_count,
                   loop->block_passes / loop->temporal_block.count);
    SLV_FOR_EACH (op, loop->temporal_block)
        adopt_group(c, *op, name);
    program->has_temporal_block = true;
}

void slv_fuse_kernels(slv_compiler *c, slv_op *root)
{
    if (c->program->runs_once)
        return;
    slv_fusible list = {c, .subjects = c->rt->subjects,
                        .numbers = SLV_NEW(&c->scratch, int, 2 * c->rt->subjects)};
    if (c->hierarchy && slv_wants_substeps(c->graph, c->hierarchy) && !slv_why_graph_is_unfused(c))
        list.subcycling = slv_plan_subcycling(&c->scratch, c->graph);
    fuse_loop(list, root);
}
