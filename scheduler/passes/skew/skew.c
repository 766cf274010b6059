/* Lets neighbouring ops of a pass share their tiles, and gives a loop a temporal block. */
#include "scheduler/passes/passes.h"
#include "scheduler/passes/skew/members.h"
#include "scheduler/passes/skew/rules.h"
#include "scheduler/passes/skew/shape.h"
#include "scheduler/passes/skew/unroll.h"

#include <assert.h>
#include <string.h>

enum {
    LONGEST_CHAIN = 16,
    LONGEST_BODY = 64,
    MOST_PASSES = 8
};

static slv_binding deep_read(slv_compiler *c, const slv_track *track)
{
    const slv_grid *grid = track->var->grid;
    const unsigned nodes = slv_stagger_of(grid, SLV_NODE);
    slv_stencil stencil = {.region = slv_all_points(grid, nodes), .stagger = nodes};
    memcpy(stencil.far.below, track->depth, sizeof track->depth);
    memcpy(stencil.far.above, track->depth, sizeof track->depth);
    stencil.near = stencil.far;

    slv_binding read = {track->var, track->slot,
                        .unwanted = slv_one_box(&c->scratch, SLV_ALL_INDICES)};
    SLV_APPEND(&c->scratch, read.halo, stencil);
    SLV_FOR_EACH (box, track->needed)
        slv_boxes_remove(&c->scratch, &read.unwanted, slv_with_images(grid, *box));
    return read;
}

static void add_skewed_op(slv_compiler *c, slv_ops *ops, slv_skewing planned)
{
    assert(planned.grid);
    slv_skewing *skewing = SLV_NEW(&c->scratch, slv_skewing, 1);
    *skewing = planned;
    const int facts[] = {skewing->passes, skewing->stages.count};
    slv_fingerprint(c, facts, sizeof facts);
    slv_ask_for_deep_ghosts(c, skewing->grid, skewing->depth);
    if (skewing->grid->layout->own.count > 0)
        slv_group_stages(c, skewing);
    slv_op *op = slv_add_op(
        c, ops,
        (slv_op){SLV_OP_SKEWED, "skewed tiles", skewing->grid, SLV_ON_CPU, .skewing = skewing});
    SLV_FOR_EACH (track, skewing->tracks) {
        if (track->needed.count > 0)
            SLV_APPEND(&c->scratch, op->bindings, deep_read(c, track));
        if (track->needed.count == 0 || track->written)
            SLV_APPEND(&c->scratch, op->bindings,
                       (slv_binding){track->slot->like, track->slot, .writes = track->written});
    }
}

/* Takes the first few of these ops, if that pays. Returns how many, or 0. */
static int add_chain(slv_skewer *it, slv_ops *chained, slv_ops ops)
{
    slv_compiler *c = it->c;
    for (int length = slv_chain_length(it, ops, LONGEST_CHAIN); length > 1;
         length = 2 * length / 3) {
        slv_skewing skewing = slv_skew(c, &(slv_ops){ops.items, length}, 1);
        skewing.shape = slv_choose_shape(&skewing);
        if (skewing.shape.pays) {
            c->program->has_chain = true;
            add_skewed_op(c, chained, skewing);
            return length;
        }
        slv_note_obstacle(&c->program->why_no_chain, SLV_TOO_LARGE_TO_SKEW);
    }
    return 0;
}

static slv_skewing plan_passes(const slv_skewer *it, const slv_op *loop, int passes)
{
    const bool can_be_undone = slv_until_of(it->loop) != NULL;
    const slv_unrolled unrolled = slv_unroll(it->c, loop, passes, can_be_undone);
    slv_skewing skewing = slv_skew(it->c, unrolled.passes, passes);
    skewing.shape = slv_choose_shape(&skewing);
    skewing.can_be_undone = can_be_undone;
    skewing.kept = unrolled.kept;
    return skewing;
}

static void add_temporal_block(slv_skewer *it, slv_op *loop)
{
    slv_program *program = it->c->program;
    const int64_t allowed = slv_most_skewed_passes(it, loop->body);
    if (allowed < 2 ||
        slv_note_obstacle(&program->why_no_temporal_block, loop->body.count > LONGEST_BODY
                                                               ? "it has over 64 kernels and copies"
                                                               : NULL))
        return;
    const int64_t forced = it->c->rt->options.skew.passes;
    const int64_t wanted = forced ? forced : MOST_PASSES;
    slv_skewing best = {.shape.cost = HUGE_VAL};
    int fewest = 0;
    for (int passes = 2; passes <= allowed && passes <= wanted; passes++) {
        const slv_skewing skewing = plan_passes(it, loop, passes);
        if (skewing.shape.pays && !fewest)
            fewest = passes;
        if (skewing.shape.pays && (forced || slv_is_better_shape(&skewing.shape, &best.shape)))
            best = skewing;
    }
    if (slv_note_obstacle(&program->why_no_temporal_block,
                          best.passes ? NULL : SLV_TOO_LARGE_TO_SKEW))
        return;
    best.fewest_passes = fewest;
    loop->block_passes = best.passes;
    program->has_temporal_block = true;
    program->has_inner_temporal_block = program->has_inner_temporal_block || it->loop->repeat;
    add_skewed_op(it->c, &loop->temporal_block, best);
}

static void skew_loop(slv_skewer *it, slv_op *loop)
{
    SLV_FOR_EACH (inner, loop->body)
        if ((*inner)->kind == SLV_OP_LOOP)
            skew_loop(it, *inner);
    it->loop = loop->loop;
    slv_ops chained = {0};
    for (slv_ops left = loop->body; left.items && left.count > 0;) {
        const int taken = add_chain(it, &chained, left);
        if (taken == 0)
            slv_keep_op(it->c, &chained, left.items[0]);
        left = (slv_ops){left.items + slv_max(taken, 1), left.count - slv_max(taken, 1)};
    }
    add_temporal_block(it, loop);
    loop->body = chained;
}

void slv_skew_tiles(slv_compiler *c, slv_op *root)
{
    if (!c->hierarchy && !c->graph->fusion.is_timed)
        skew_loop(&(slv_skewer){c, .verdicts = SLV_BY_ID(c, signed char)}, root);
}
