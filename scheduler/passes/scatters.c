/* Adds the transfers around a task that scatters. Its blocks add into their own ghosts, so those
 * start at 0, and are added to their owners afterwards.
 *
 * On a refined grid each update is made once, on the finest level that has its source. One that
 * lands beyond that level's edge, or under the next level, is then handed over to the level that
 * counts there. So the total is kept, for particles as for the points of the grid. */
#include "datawarehouse/mesh/coarse_fine.h"
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/mesh/level_edge.h"
#include "datawarehouse/scatter_use.h"
#include "datawarehouse/use.h"
#include "scheduler/graph/near_task.h"
#include "scheduler/ir/halos.h"
#include "scheduler/ir/interpolation.h"
#include "scheduler/passes/passes.h"

#include <assert.h>
#include <string.h>

/* In the order in which they run. */
typedef struct surroundings {
    slv_moves first_values;
    slv_moves spills;
    slv_moves sums;
    slv_moves to_coarser;
    slv_moves from_coarser;
} surroundings;

static const slv_layout *finer_layout(const slv_op *op)
{
    return op->on_finer ? op->on_finer->grid->layout : NULL;
}

static void add_pair(slv_compiler *c, slv_transfer *transfer, const slv_block *block, slv_box box)
{
    slv_add_pair(&c->scratch, transfer,
                 (slv_box_pair){slv_site_of(block), slv_site_of(block), .box = box});
}

/* Covered points and orphans only collect updates for another level, as ghosts do. */
static void plan_first_values(slv_compiler *c, slv_moves *moves, const slv_op *op, int n)
{
    slv_arena *arena = &c->scratch;
    const slv_use *use = &op->task->desc.uses[n];
    const unsigned stagger = use->var->stagger;
    slv_binding *target = &op->bindings.items[n];
    slv_transfer *cleared = slv_local_transfer(arena, op->grid);
    slv_transfer *rounded = slv_local_transfer(arena, op->grid);
    SLV_FOR_EACH (block, op->grid->layout->own) {
        slv_boxes zeros =
            slv_one_box(arena, slv_scatter_reach(use, op->task->stagger, block->cells));
        slv_cover cells = {0};
        if (!use->from_zero || slv_clears_only_near(op->task, use))
            slv_boxes_remove(arena, &zeros, slv_claim_of(block, stagger, 0));
        if (!use->from_zero)
            cells = slv_split_by_finer(arena, op->grid, finer_layout(op), 0, block->cells);
        SLV_FOR_EACH (box, zeros)
            add_pair(c, cleared, block, *box);
        SLV_FOR_EACH (box, cells.covered)
            add_pair(c, cleared, block, slv_points_of(op->grid, stagger, *box));
        SLV_FOR_EACH (box, cells.bare)
            add_pair(c, rounded, block, slv_points_of(op->grid, stagger, *box));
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

/* See level_edge.h. */
static const slv_var *as_cells(slv_compiler *c, const slv_var *var)
{
    if (!var->stagger)
        return var;
    slv_var *alias = SLV_NEW(&c->scratch, slv_var, 1);
    *alias = *var;
    alias->centering = SLV_CELL;
    alias->stagger = 0;
    return alias;
}

/* `sum` is the move that adds the level's own ghosts to their owners. An int is a count, and any
 * other value a density. */
static void plan_spill(slv_compiler *c, surroundings *all, slv_move sum, slv_slot *coarse,
                       const slv_stencil *stencil)
{
    slv_arena *arena = &c->scratch;
    const slv_var *var = sum.var;
    const slv_spill spill =
        slv_spill_of(arena, sum.to->layout, coarse->layout, var->stagger, stencil);
    sum.to = slv_buffer_slot(c, var, sum.to->layout, spill.points);
    sum.transfer = spill.from_ghosts;
    SLV_APPEND(arena, all->first_values,
               (slv_move){var, spill.all, sum.to, .discards = true, .kind = SLV_COPY_FILL});
    SLV_APPEND(arena, all->spills, sum);
    const double *volumes = var->stagger ? NULL : slv_measures_for(c, var->grid);
    SLV_APPEND(arena, all->to_coarser,
               (slv_move){as_cells(c, var), spill.to_coarser, coarse, sum.to,
                          .kind = var->type == SLV_INT ? SLV_COPY_COUNT : SLV_COPY_RESTRICT,
                          .adds = true, .factor = 1, .measures = volumes});
}

/* A coarse point on a high wall has only one layer of finer ones to share its amount. */
static void plan_from_coarser(slv_compiler *c, slv_moves *moves, const slv_var *var, slv_slot *fine,
                              slv_slot *coarse)
{
    slv_arena *arena = &c->scratch;
    const bool counts = var->type == SLV_INT;
    unsigned walled = 0;
    for (int axis = 0; axis < 3; axis++)
        walled |= var->stagger & (unsigned)slv_has_walls(var->grid, axis) << axis;
    slv_move move = {as_cells(c, var), .to = fine, coarse, .kind = SLV_COPY_REPEAT};
    if (var->stagger) {
        move.transfer = slv_orphans_from_coarser(arena, fine->layout, coarse->layout, var->stagger);
        SLV_APPEND(arena, *moves, move);
    }
    move.kind = counts ? SLV_COPY_TO_FIRST : SLV_COPY_REPEAT;
    move.adds = true;
    for (unsigned walls = 0; walls <= walled; walls++) {
        if (walls & ~walled)
            continue;
        move.transfer =
            slv_points_from_coarser(arena, fine->layout, coarse->layout, var->stagger, walls);
        move.factor = 1;
        for (int axis = 0; axis < 3 && !counts; axis++)
            if (slv_staggered(walls, axis))
                move.factor *= 1 << slv_finer_by(var->grid, coarse->layout->grid, axis);
        SLV_APPEND(arena, *moves, move);
    }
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

    const slv_stencils stencils = {stencil, 1};
    const slv_halo *halo =
        slv_halo_for(c, (slv_halo_desc){slot->layout, var->stagger, .stencils = stencils});
    const slv_move sum = {var,
                          slv_reverse(arena, halo->from_owners),
                          slot,
                          slot,
                          .kind = SLV_COPY_SUM,
                          .factor = slv_scatter_limit(use),
                          .mishap = &op->mishaps[all->sums.count]};
    SLV_APPEND(arena, all->sums, sum);
    if (!op->on_coarser)
        return;
    slv_slot *coarse = op->on_coarser->bindings.items[n].slot;
    if (slv_reaches_border(stencils, 0))
        plan_spill(c, all, sum, coarse, stencil);
    plan_from_coarser(c, &all->from_coarser, var, slot, coarse);
}

/* The emitter leaves out the updates of the covered parts that are kept. */
static slv_parts cut_at_finer(slv_compiler *c, const slv_op *op, slv_parts parts,
                              bool keeps_covered)
{
    const unsigned stagger = slv_stagger_of_parts(op->task);
    slv_parts cut = {0};
    SLV_FOR_EACH (whole, parts) {
        const slv_cover cover = slv_split_by_finer(
            &c->scratch, op->grid, whole->orphans ? NULL : finer_layout(op), stagger, whole->box);
        slv_part part = *whole;
        for (int n = 0; n < cover.bare.count + (keeps_covered ? cover.covered.count : 0); n++) {
            part.box = n < cover.bare.count ? cover.bare.items[n]
                                            : cover.covered.items[n - cover.bare.count];
            SLV_APPEND(&c->scratch, cut, part);
        }
    }
    return cut;
}

static void choose_sources(slv_compiler *c, slv_op *op)
{
    const slv_task *task = op->task;
    const bool writes = slv_task_has(task, SLV_COMPUTES) || slv_task_has(task, SLV_MODIFIES);
    op->parts = cut_at_finer(c, op, op->parts, writes || slv_task_has(task, SLV_REDUCES));
    op->uncounted = cut_at_finer(c, op, op->uncounted, writes);
}

static void complete_scatter(slv_compiler *c, slv_ops *ops, slv_op *op)
{
    const slv_task *task = op->task;
    const size_t bytes = (size_t)task->use_count * sizeof(slv_mishap);
    SLV_APPEND(c->arena, c->program->scatters, (slv_scattering){.task = task});
    op->mishaps = memset(slv_require(c, slv_pool_take(c->rt, SLV_HOST, bytes)), 0, bytes);
    c->program->scatters.items[c->program->scatters.count - 1].mishaps = op->mishaps;
    if (op->on_finer && !task->particles)
        choose_sources(c, op);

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
    slv_add_transfer(c, ops, op->grid, op->where, slv_phrase(c, "edge %s", sums), all.spills);
    slv_add_op(c, ops,
               (slv_op){SLV_OP_TRANSFER, slv_name_on(c, op->grid, slv_phrase(c, "halo %s", sums)),
                        op->grid, op->where, .moves = all.sums,
                        .contents = slv_name_on(c, op->grid, sums)});
    if (!op->on_coarser)
        return;
    slv_add_transfer(c, ops, op->on_coarser->grid, op->where, slv_phrase(c, "finer %s", sums),
                     all.to_coarser);
    slv_add_transfer(c, ops, op->grid, op->where, slv_phrase(c, "coarser %s", sums),
                     all.from_coarser);
}

/* Later tasks, and the borders that they read, need values at the covered points. */
static void average_targets(slv_compiler *c, slv_ops *ops, const slv_op *fine)
{
    for (; fine->on_coarser; fine = fine->on_coarser) {
        slv_moves moves = {0};
        for (int n = 0; n < fine->task->use_count; n++) {
            if (!slv_use_scatters(&fine->task->desc.uses[n]))
                continue;
            const slv_binding *to = &fine->on_coarser->bindings.items[n];
            slv_slot *from = fine->bindings.items[n].slot;
            const unsigned stagger = to->var->stagger;
            const bool counts = to->var->type == SLV_INT && !stagger;
            SLV_APPEND(
                &c->scratch, moves,
                (slv_move){to->var,
                           slv_restriction(&c->scratch, from->layout, to->slot->layout, stagger),
                           to->slot, from, .kind = counts ? SLV_COPY_COUNT : SLV_COPY_RESTRICT,
                           .measures = slv_measures_for(c, fine->grid)});
        }
        slv_add_transfer(c, ops, fine->on_coarser->grid, fine->where, "average down", moves);
    }
}

static bool is_target(const slv_op *scatter, const slv_slot *slot)
{
    for (int n = 0; n < scatter->task->use_count; n++)
        if (slv_use_scatters(&scatter->task->desc.uses[n]) &&
            scatter->bindings.items[n].slot == slot)
            return true;
    return false;
}

/* Such an op pins a wall, or adds a flux to its register. */
static bool needs_result(const slv_op *op, const slv_op *scatter)
{
    SLV_FOR_EACH (move, op->moves)
        if (is_target(scatter, move->from))
            return true;
    return op->kind == SLV_OP_COPY && is_target(scatter, op->bindings.items->slot);
}

/* A level's result is whole only once the finest has made its updates. */
static slv_ops complete_all(slv_compiler *c, slv_op *loop, slv_ops ops)
{
    (void)loop;
    slv_ops completed = {0};
    slv_ops waiting = {0};
    const slv_op *unfinished = NULL;
    SLV_FOR_EACH (each, ops) {
        slv_op *op = *each;
        if (op->kind != SLV_OP_TASK || !slv_task_scatters(op->task)) {
            slv_keep_op(c, unfinished && needs_result(op, unfinished) ? &waiting : &completed, op);
            continue;
        }
        complete_scatter(c, &completed, op);
        unfinished = op->on_finer ? op : NULL;
        if (unfinished)
            continue;
        average_targets(c, &completed, op);
        slv_keep_ops(c, &completed, waiting);
        waiting = (slv_ops){0};
    }
    return completed;
}

void slv_complete_scatters(slv_compiler *c, slv_op *root)
{
    slv_rewrite_lists(c, root, complete_all);
}
