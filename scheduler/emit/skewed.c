/* The front moves along the grid's last axis, and each worker has a slab of that. Tiles lean
 * backwards, so each follows its lower neighbours. Only a slab's first side leans forwards, so that
 * no slab waits for another. That leaves a wedge between two slabs, which follows both. */
#include "scheduler/emit/skewed.h"

#include "scheduler/emit/tasks.h"

/* Side `index` of `count` equal parts. The outer ones take in all that is left. */
static slv_tile_side side_of(slv_box box, int axis, int index, int count)
{
    if (index == 0 || index == count)
        return (slv_tile_side){index ? SLV_FAR : -SLV_FAR, 0};
    return (slv_tile_side){slv_box_slice(box, axis, index, count).lo[axis], -1};
}

/* Emits the tiles between the sides that the outline has above this axis. */
static void emit_across(slv_emitter *e, const slv_skewing *skewing, slv_box fronts,
                        slv_outline outline, int axis, int home)
{
    if (axis < 0) {
        slv_emit_skewed_tile(e, skewing, &outline, home);
        return;
    }
    const int count = (slv_box_length(fronts, axis) - 1) / skewing->shape.size[axis] + 1;
    for (int n = 0; n < count; n++) {
        outline.lo[axis] = side_of(fronts, axis, n, count);
        outline.hi[axis] = side_of(fronts, axis, n + 1, count);
        emit_across(e, skewing, fronts, outline, axis - 1, home);
    }
}

static void emit_tiles(slv_emitter *e, const slv_skewing *skewing)
{
    const int axis = skewing->grid->info.dimensions - 1;
    const int *lag = skewing->lag;
    const int workers = e->rt->placement.threads;
    /* Where the front is when the middle stage is in the block. */
    const slv_box fronts = slv_box_shift(skewing->grid->layout->own.items->cells,
                                         (int[3]){lag[0] / 2, lag[1] / 2, lag[2] / 2});
    const int length = slv_box_length(fronts, axis);
    const int thinnest = slv_max(2 * lag[axis], 1); /* or its two sides would cross */
    const int slabs = slv_clamp(length / thinnest, 1, workers);
    const int layers = slv_max(length / slabs / slv_max(skewing->shape.length, thinnest), 1);

    /* A wedge goes to the worker below it, which therefore gets a thinner slab. */
    slv_box slab_fronts = fronts;
    slab_fronts.lo[axis] -= lag[axis];
    slab_fronts.hi[axis] -= lag[axis];
    slv_outline outline;
    for (int other = 0; other < 3; other++) {
        outline.lo[other] = side_of(fronts, other, 0, 1);
        outline.hi[other] = side_of(fronts, other, 1, 1);
    }
    for (int n = 0; n < slabs * layers; n++) {
        outline.lo[axis] = side_of(slab_fronts, axis, n, slabs * layers);
        outline.hi[axis] = side_of(slab_fronts, axis, n + 1, slabs * layers);
        outline.lo[axis].lean *= n % layers ? 1 : -1;
        emit_across(e, skewing, fronts, outline, axis - 1, n / layers * workers / slabs);
    }
    for (int n = 1; n < slabs; n++) {
        outline.lo[axis] = outline.hi[axis] = side_of(slab_fronts, axis, n, slabs);
        outline.hi[axis].lean = 1;
        emit_across(e, skewing, fronts, outline, axis - 1, (n - 1) * workers / slabs);
    }
}

void slv_emit_skewed(slv_emitter *e, const slv_op *op)
{
    if (op->grid->layout->own.count == 0)
        return;
    slv_claim_slots(e, op);
    slv_begin_label(e, SLV_DOING_TASKS, op->name);
    emit_tiles(e, op->skewing);
}
