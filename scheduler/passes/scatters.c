/* Adds the transfers around a task that scatters. Its blocks add into their own ghosts, so those
 * start at 0, and are added to their owners afterwards. */
#include "datawarehouse/mesh/coarse_fine.h"
#include "datawarehouse/scatter_use.h"
#include "datawarehouse/use.h"
#include "scheduler/ir/halos.h"
#include "scheduler/passes/passes.h"

#include <assert.h>
#include <string.h>

typedef struct surroundings {
    slv_moves first_values;
    slv_moves sums;
    slv_interpolations edges;
} surroundings;

static void add_pairs(slv_compiler *c, slv_transfer *transfer, const slv_block *block,
                      slv_boxes boxes)
{
    SLV_FOR_EACH (box, boxes)
        slv_add_pair(&c->scratch, transfer,
                     (slv_box_pair){slv_site_of(block), slv_site_of(block), .box = *box});
}

static void plan_first_values(slv_compiler *c, slv_moves *moves, const slv_op *op, int n)
{
    slv_arena *arena = &c->scratch;
    const slv_use *use = &op->task->desc.uses[n];
    slv_binding *target = &op->bindings.items[n];
    slv_transfer *cleared = slv_local_transfer(arena, op->grid);
    slv_transfer *rounded = slv_local_transfer(arena, op->grid);
    SLV_FOR_EACH (block, op->grid->layout->own) {
        const slv_boxes own = slv_points_of_block(arena, block, use->var->stagger);
        slv_boxes zeros =
            slv_one_box(arena, slv_scatter_reach(use, op->task->stagger, block->cells));
        for (int box = 0; !use->from_zero && box < own.count; box++)
            slv_boxes_remove(arena, &zeros, own.items[box]);
        add_pairs(c, cleared, block, zeros);
        add_pairs(c, rounded, block, own);
    }
    SLV_APPEND(arena, *moves,
               (slv_move){use->var, cleared, target->slot, .discards = target->discards,
                          .kind = SLV_COPY_FILL});
    target->discards = false;
    if (!use->from_zero && use->resolution != 0)
        SLV_APPEND(arena, *moves,
                   (slv_move){use->var, rounded, target->slot, .kind = SLV_COPY_ROUND,
                              .factor = use->resolution});
}

static void plan_target(slv_compiler *c, surroundings *all, const slv_op *op, int n)
{
    slv_arena *arena = &c->scratch;
    const slv_use *use = &op->task->desc.uses[n];
    const slv_var *var = use->var;
    slv_slot *slot = op->bindings.items[n].slot;
    slv_stencil *stencil = SLV_NEW(arena, slv_stencil, 1);
    *stencil = slv_scatter_stencil(use, op->task->stagger);
    plan_first_values(c, &all->first_values, op, n);

    const slv_halo *halo =
        slv_halo_for(c, (slv_halo_desc){slot->layout, var->stagger, .stencils = {stencil, 1}});
    SLV_APPEND(arena, all->sums,
               (slv_move){var, slv_reverse(arena, halo->from_owners), slot, slot,
                          .kind = SLV_COPY_SUM, .factor = slv_scatter_limit(use),
                          .mishap = &op->mishaps[all->sums.count]});

    /* Near its edge a level lacks the terms of the points beyond, which the coarser one has. */
    if (!op->on_coarser || !slv_scatter_crosses_cells(use, op->task->stagger))
        return;
    slv_slot *coarse = op->on_coarser->bindings.items[n].slot;
    slv_interpolate(c, &all->edges,
                    (slv_move){var,
                               slv_edge_from_coarser(arena, slot->layout, coarse->layout,
                                                     var->stagger, stencil),
                               slot, .from = coarse});
}

static void complete_scatter(slv_compiler *c, slv_ops *ops, slv_op *op)
{
    const slv_task *task = op->task;
    const size_t bytes = (size_t)task->use_count * sizeof(slv_mishap);
    SLV_APPEND(c->arena, c->program->scatters, (slv_scattering){.task = task});
    op->mishaps = memset(slv_require(c, slv_pool_take(c->rt, SLV_HOST, bytes)), 0, bytes);
    c->program->scatters.items[c->program->scatters.count - 1].mishaps = op->mishaps;

    surroundings all = {0};
    for (int n = 0; n < task->use_count; n++)
        if (slv_use_scatters(&task->desc.uses[n]))
            plan_target(c, &all, op, n);
    assert(all.sums.count > 0);
    const char *sums =
        slv_phrase(c, "sums of %s%s", all.sums.items->var->name, all.sums.count > 1 ? ", ..." : "");
    slv_add_transfer(c, ops, op->grid, op->where, slv_phrase(c, "clear for %s", task->desc.name),
                     all.first_values);
    slv_keep_op(c, ops, op);
    slv_add_op(c, ops,
               (slv_op){SLV_OP_TRANSFER, slv_name_on(c, op->grid, slv_phrase(c, "halo %s", sums)),
                        op->grid, op->where, .moves = all.sums,
                        .contents = slv_name_on(c, op->grid, sums)});
    slv_add_interpolations(c, ops, all.edges, op->where, slv_phrase(c, "edge %s", sums));
}

static slv_ops complete_all(slv_compiler *c, slv_op *loop, slv_ops ops)
{
    (void)loop;
    slv_ops completed = {0};
    SLV_FOR_EACH (op, ops) {
        if ((*op)->kind == SLV_OP_TASK && slv_task_scatters((*op)->task))
            complete_scatter(c, &completed, *op);
        else
            slv_keep_op(c, &completed, *op);
    }
    return completed;
}

void slv_complete_scatters(slv_compiler *c, slv_op *root)
{
    slv_rewrite_lists(c, root, complete_all);
}
