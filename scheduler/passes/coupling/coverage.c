#include "scheduler/passes/coupling/coverage.h"

#include "scheduler/ir/parts.h"
#include "scheduler/passes/coupling/borders.h"
#include "scheduler/passes/coupling/fluxes.h"

/* Slab by slab, since the time to cut holes in a box grows with the square of their number. */
static void split_by_cover(slv_compiler *c, slv_level *level, unsigned stagger)
{
    slv_arena *arena = &c->scratch;
    const slv_grid *grid = level->grid;
    const int axis = grid->info.dimensions - 1;
    slv_parts *bare = level->bare[stagger] = SLV_NEW(arena, slv_parts, 1);
    slv_parts *covered = level->covered[stagger] = SLV_NEW(arena, slv_parts, 1);
    SLV_FOR_EACH (block, grid->layout->own) {
        const int length = slv_box_length(block->cells, axis);
        const int slabs = level->finer ? slv_max(length / grid->hierarchy->desc.patch, 1) : 1;
        for (int n = 0; n < slabs; n++) {
            const slv_cover cover = slv_cover_of(
                arena, grid, level->finer ? level->finer->grid->layout : NULL, stagger,
                slv_points_of(grid, stagger, slv_box_slice(block->cells, axis, n, slabs)));
            slv_add_parts(c, bare, block, cover.bare);
            slv_add_parts(c, covered, block, cover.covered);
        }
        slv_add_parts(c, covered, block, slv_orphans_of(arena, block, stagger));
    }
}

static void choose_parts(slv_coupling *it, slv_op *op)
{
    slv_compiler *c = it->c;
    slv_level *level = slv_level_of(it, op);
    const slv_task *task = op->task;
    const unsigned stagger = slv_stagger_of_parts(task);
    const slv_parts border = level->coarser ? slv_border_written_by(it, op) : (slv_parts){0};
    if (!slv_task_has(task, SLV_REDUCES) || slv_takes_whole_patches(task)) {
        op->parts = slv_both_parts(c, slv_own_parts(c, op->grid, stagger), border);
        return;
    }
    if (!level->bare[stagger])
        split_by_cover(c, level, stagger);
    op->parts = *level->bare[stagger];
    if (slv_task_writes(task))
        op->uncounted = slv_both_parts(c, *level->covered[stagger], border);
}

/* No reduction counts them. */
static void add_orphans(slv_compiler *c, slv_op *op)
{
    const unsigned staggers = slv_staggers_written(op->task);
    for (unsigned stagger = 1; staggers >> stagger; stagger++) {
        slv_parts orphans = {0};
        for (int n = 0; (staggers >> stagger & 1) && n < op->grid->layout->own.count; n++) {
            const slv_block *block = &op->grid->layout->own.items[n];
            slv_add_parts(c, &orphans, block, slv_orphans_of(&c->scratch, block, stagger));
        }
        SLV_FOR_EACH (part, orphans)
            part->orphans = stagger;
        const slv_box region = slv_region_points(op->grid, stagger, op->task->desc.region);
        op->uncounted = slv_both_parts(c, op->uncounted, slv_parts_within(c, orphans, region));
    }
}

static void limit_to_region(slv_compiler *c, slv_op *op)
{
    const slv_task *task = op->task;
    slv_box region = slv_region_points(op->grid, task->stagger, task->desc.region);
    if (slv_is_called_for_cells(task))
        region = slv_cells_under(op->grid, region);
    op->parts = slv_parts_within(c, op->parts, region);
    op->uncounted = slv_parts_within(c, op->uncounted, region);
}

/* A group's parts are cells, whatever the centerings of its members. */
static void choose_cells(slv_coupling *it, slv_op *op)
{
    slv_level *level = slv_level_of(it, op);
    if (op->group->reductions.count == 0) {
        op->parts = slv_own_parts(it->c, op->grid, 0);
        return;
    }
    if (!level->bare[0])
        split_by_cover(it->c, level, 0);
    op->parts = *level->bare[0];
    op->uncounted = *level->covered[0];
}

void slv_cover_level(slv_coupling *it, slv_op *op)
{
    if (op->group) {
        choose_cells(it, op);
        return;
    }
    const slv_task *task = op->task;
    if (task->desc.region.kind == SLV_AT_INTERFACE) {
        op->parts = slv_outer_faces(it, op);
        return;
    }
    if (slv_is_only_for_interfaces(it, op))
        op->parts = slv_interface_faces(it, op);
    else
        choose_parts(it, op);
    if (task->desc.region.kind != SLV_EVERYWHERE)
        limit_to_region(it->c, op);
    if (slv_takes_orphans_apart(task))
        add_orphans(it->c, op);
}
