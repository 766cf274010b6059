/* The front moves along the grid's last axis, and each worker has a slab of that. Tiles lean
 * backwards, so each follows its lower neighbours. Only a slab's first side leans forwards, so that
 * no slab waits for another. That leaves a wedge between two slabs, which follows both. */
#include "scheduler/compile/skew/tiling.h"

#include "runtime/runtime.h"
#include "scheduler/compile/emit.h"
#include "scheduler/compile/reductions.h"

/* The program is compiled again if its arrays lack the room. */
static void ask_for_room(slv_compiler *c, const slv_skewing *skewing)
{
    slv_store *store = skewing->store;
    const slv_grid_info *info = &store->grid->info;
    for (int axis = 0; axis < 3; axis++) {
        const bool ends_at_walls = !info->periodic[axis] &&
                                   slv_box_length(store->blocks->cells, axis) == info->cells[axis];
        if (ends_at_walls || skewing->depth[axis] <= store->ghosts[axis])
            continue;
        store->skewing_ghosts[axis] = slv_max(store->skewing_ghosts[axis], skewing->depth[axis]);
        c->program->lacks_ghosts = true;
    }
}

static slv_binding deep_read(slv_compiler *c, const slv_track *track)
{
    const slv_grid *grid = track->var->grid;
    const unsigned nodes = slv_stagger_of(grid, SLV_NODE);
    slv_stencil stencil = {.region = slv_all_points(grid, nodes), .stagger = nodes};
    memcpy(stencil.far.below, track->depth, sizeof track->depth);
    memcpy(stencil.far.above, track->depth, sizeof track->depth);
    stencil.near = stencil.far;

    slv_binding read = {track->var, track->slot, .fills_ghosts = true};
    SLV_APPEND(c->arena, read.stencils, stencil);
    SLV_APPEND(c->arena, read.unwanted, SLV_ALL_INDICES);
    SLV_FOR_EACH (box, track->needed)
        slv_boxes_remove(c->arena, &read.unwanted, slv_with_images(grid, *box));
    return read;
}

/* This exchange is unlike any other, so it neither serves one nor is served by one. */
static void forget_fillings(const slv_skewing *skewing)
{
    SLV_FOR_EACH (track, skewing->tracks)
        track->slot->fillings.count = 0;
}

static void emit_deep_exchange(slv_compiler *c, const slv_skewing *skewing)
{
    slv_step *step = SLV_NEW(c->arena, slv_step, 1);
    *step = (slv_step){SLV_STEP_GHOSTS, SLV_ON_CPU, skewing->store,
                       .bindings = SLV_NEW(c->arena, slv_binding, skewing->tracks.count)};
    SLV_FOR_EACH (track, skewing->tracks)
        if (track->needed.count > 0)
            step->bindings[step->binding_count++] = deep_read(c, track);
    forget_fillings(skewing);
    slv_emit_step(c, (slv_steps){step, 1}, NULL);
    forget_fillings(skewing);
}

static void claim_slots(slv_compiler *c, const slv_skewing *skewing)
{
    SLV_FOR_EACH (track, skewing->tracks) {
        if (track->written)
            slv_will_write(c, track->slot->buffers[0], SLV_HOST, false);
        else
            slv_will_read(c, track->slot->buffers[0], SLV_HOST);
    }
}

/* Side `index` of `count` equal parts. The outer ones take in all that is left. */
static slv_tile_side side_of(slv_box box, int axis, int index, int count)
{
    if (index == 0 || index == count)
        return (slv_tile_side){index ? SLV_FAR : -SLV_FAR, 0};
    return (slv_tile_side){slv_box_slice(box, axis, index, count).lo[axis], -1};
}

/* Emits the tiles between the sides that the outline has above this axis. */
static void emit_across(slv_compiler *c, const slv_tiling *tiling, slv_tile_shape shape,
                        slv_box fronts, slv_outline outline, int axis, int home)
{
    if (axis < 0) {
        slv_emit_tile(c, tiling, &outline, home);
        return;
    }
    const int count = (slv_box_length(fronts, axis) - 1) / shape.size[axis] + 1;
    for (int n = 0; n < count; n++) {
        outline.lo[axis] = side_of(fronts, axis, n, count);
        outline.hi[axis] = side_of(fronts, axis, n + 1, count);
        emit_across(c, tiling, shape, fronts, outline, axis - 1, home);
    }
}

static void emit_tiles(slv_compiler *c, const slv_tiling *tiling, slv_tile_shape shape)
{
    const int axis = tiling->blank.axis;
    const int *lag = tiling->skewing->lag;
    const int workers = c->rt->placement.threads;
    /* Where the front is when the middle stroke is in the block. */
    const slv_box fronts = slv_box_shift(tiling->skewing->store->blocks->cells,
                                         (int[3]){lag[0] / 2, lag[1] / 2, lag[2] / 2});
    const int length = slv_box_length(fronts, axis);
    const int thinnest = slv_max(2 * lag[axis], 1); /* or its two sides would cross */
    const int slabs = slv_clamp(length / thinnest, 1, workers);
    const int layers = slv_max(length / slabs / slv_max(shape.length, thinnest), 1);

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
        emit_across(c, tiling, shape, fronts, outline, axis - 1, n / layers * workers / slabs);
    }
    for (int n = 1; n < slabs; n++) {
        outline.lo[axis] = outline.hi[axis] = side_of(slab_fronts, axis, n, slabs);
        outline.hi[axis].lean = 1;
        emit_across(c, tiling, shape, fronts, outline, axis - 1, (n - 1) * workers / slabs);
    }
}

void slv_emit_skewed(slv_compiler *c, const slv_skewing *skewing, slv_tile_shape shape,
                     const slv_pass_state *passes, const int *passes_due)
{
    const int facts[] = {skewing->passes, skewing->strokes.count};
    slv_fingerprint(c, facts, sizeof facts);
    emit_deep_exchange(c, skewing);
    if (skewing->store->block_count > 0) {
        ask_for_room(c, skewing);
        claim_slots(c, skewing);
        const int axis = skewing->store->grid->info.dimensions - 1;
        const slv_tiling tiling = {skewing, slv_pieces_of(c, skewing), passes,
                                   (slv_skewed_tile){.passes = passes_due,
                                                     .axis = axis,
                                                     .first_front = SLV_FAR,
                                                     .end_front = -SLV_FAR,
                                                     .thickness = shape.size[axis]}};
        slv_begin_label(c, SLV_DOING_TASKS, "skewed tiles");
        emit_tiles(c, &tiling, shape);
    }
    SLV_FOR_EACH (stroke, skewing->strokes) {
        slv_enter_pass(c, &passes[stroke->pass]);
        if (stroke->step->task && !stroke->walls)
            slv_count_contribution(c, stroke->step->task);
    }
}
