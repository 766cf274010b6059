#include "scheduler/passes/skew/stages.h"

#include <string.h>

/* What the next stage on a slot has to stay behind. */
typedef struct last_use {
    int written[3];
    int read[3];
    unsigned stagger;
    SLV_LIST(const slv_stage *) wall_stages; /* since it was last written */
} last_use;

static int64_t volume_of(slv_boxes boxes)
{
    int64_t points = 0;
    SLV_FOR_EACH (box, boxes)
        points += slv_box_volume(*box);
    return points;
}

static void open_tracks(slv_compiler *c, slv_skewing *skewing, const slv_op *op)
{
    const slv_boxes points = slv_points_of_op(c, op);
    for (int n = 0; n < op->bindings.count; n++) {
        const slv_binding *binding = &op->bindings.items[n];
        if (!binding->var)
            continue;
        const int number = slv_track_number(skewing, binding->slot);
        if (number == skewing->tracks.count)
            SLV_APPEND(&c->scratch, skewing->tracks,
                       (slv_track){binding->slot, .least_lag = {SLV_FAR, SLV_FAR, SLV_FAR}});
        slv_track *track = &skewing->tracks.items[number];
        track->written = track->written || binding->writes;
        SLV_FOR_EACH (box, points)
            slv_boxes_add(&c->scratch, &track->covered, *box);
        track->points = volume_of(track->covered);
    }
}

static bool reads_mirror_images(const slv_binding *read)
{
    const slv_grid *grid = read->var->grid;
    SLV_FOR_EACH (stencil, read->stencils) {
        const slv_box bounds = slv_stencil_bounds(grid, stencil, slv_all_points(grid, 0));
        for (slv_side side = 0; side < SLV_EVERY_WALL; side++)
            if (slv_mirrors(read->var, side) && slv_beyond_wall(read->var, bounds, side) > 0)
                return true;
    }
    return false;
}

static bool has_walls_applied(const last_use *behind, const slv_binding *read, int pass)
{
    SLV_FOR_EACH (each, behind->wall_stages) {
        const slv_stencils served = (*each)->walls->stencils;
        if (((*each)->pass == pass || !slv_walls_vary(read->var)) &&
            served.count == read->stencils.count &&
            memcmp(served.items, read->stencils.items,
                   (size_t)served.count * sizeof *served.items) == 0)
            return true;
    }
    return false;
}

/* A ghost counts as lying at its mirror image. That differs by a point between centerings, which
 * matters when temporaries take turns in a slot. */
static last_use *last_use_of(const slv_skewing *skewing, last_use *last_uses,
                             const slv_binding *binding)
{
    last_use *behind = &last_uses[slv_track_number(skewing, binding->slot)];
    for (int axis = 0; axis < 3; axis++) {
        const int shift = slv_staggered(behind->stagger ^ binding->var->stagger, axis);
        behind->written[axis] += shift;
        behind->read[axis] += shift;
    }
    behind->stagger = binding->var->stagger;
    return behind;
}

/* Lags are symmetric: they keep the order whether a tile's side leans forwards or backwards. */
static slv_stage add_stage(slv_compiler *c, slv_skewing *skewing, last_use *last_uses,
                           slv_stage stage)
{
    const slv_binding *first = stage.walls ? stage.walls : stage.op->bindings.items;
    const slv_binding *end = first + (stage.walls ? 1 : stage.op->bindings.count);
    for (const slv_binding *binding = first; binding < end; binding++) {
        const last_use *behind = binding->var ? last_use_of(skewing, last_uses, binding) : NULL;
        for (int axis = 0; behind && axis < 3; axis++)
            stage.lag[axis] =
                slv_max(stage.lag[axis], binding->writes || stage.walls
                                             ? slv_max(behind->written[axis], behind->read[axis])
                                             : behind->written[axis] +
                                                   slv_width_of_stencils(binding->stencils, axis));
    }
    for (const slv_binding *binding = first; binding < end; binding++) {
        if (!binding->var)
            continue;
        last_use *behind = last_use_of(skewing, last_uses, binding);
        slv_track *track = &skewing->tracks.items[behind - last_uses];
        behind->wall_stages.count *= !binding->writes;
        for (int axis = 0; axis < 3; axis++) {
            const int lag = stage.lag[axis];
            const int reach = stage.walls ? 0 : slv_width_of_stencils(binding->stencils, axis);
            if (binding->writes || stage.walls)
                behind->written[axis] = lag;
            else
                behind->read[axis] = slv_max(behind->read[axis], lag + reach);
            track->least_lag[axis] = slv_min(track->least_lag[axis], lag - reach);
            track->most_lag[axis] = slv_max(track->most_lag[axis], lag + reach);
            skewing->lag[axis] = slv_max(skewing->lag[axis], lag);
        }
    }
    SLV_APPEND(&c->scratch, skewing->stages, stage);
    return stage;
}

static void add_stages(slv_compiler *c, slv_skewing *skewing, last_use *last_uses, const slv_op *op,
                       int pass)
{
    for (int n = 0; n < op->bindings.count; n++) {
        const slv_binding *read = &op->bindings.items[n];
        if (!read->var || !reads_mirror_images(read))
            continue;
        last_use *behind = last_use_of(skewing, last_uses, read);
        if (has_walls_applied(behind, read, pass))
            continue;
        slv_stage *walls = SLV_NEW(&c->scratch, slv_stage, 1);
        *walls = add_stage(c, skewing, last_uses, (slv_stage){op, read, .pass = pass});
        SLV_APPEND(&c->scratch, behind->wall_stages, walls);
    }
    add_stage(c, skewing, last_uses,
              (slv_stage){op, .pass = pass, .points = volume_of(slv_points_of_op(c, op))});
}

static void widen(int margin[3], const int least[3])
{
    for (int axis = 0; axis < 3; axis++)
        margin[axis] = slv_max(margin[axis], least[axis]);
}

static void meet_needs(slv_compiler *c, slv_track *track, const slv_binding *write,
                       slv_boxes points)
{
    SLV_FOR_EACH (box, points)
        slv_boxes_remove(&c->scratch, &track->needed, *box);
    if (write->discards || track->needed.count == 0) {
        track->needed = (slv_boxes){0};
        memset(track->depth, 0, sizeof track->depth);
    }
}

static void add_needs(slv_compiler *c, slv_track *track, const slv_binding *read,
                      const slv_stage *stage, slv_boxes points)
{
    int depth[3];
    for (int axis = 0; axis < 3; axis++)
        depth[axis] = stage->margin[axis] + slv_width_of_stencils(read->stencils, axis);
    if (!depth[0] && !depth[1] && !depth[2])
        return;
    widen(track->depth, depth);
    track->var = read->var;
    if (read->stencils.count > 0)
        slv_boxes_add(&c->scratch, &track->needed, slv_points_behind(read->var, read->stencils));
    for (int n = 0; read->stencils.count == 0 && n < points.count; n++)
        slv_boxes_add(&c->scratch, &track->needed, points.items[n]);
}

/* Call this for the stages from the last to the first. */
static void find_margin(slv_compiler *c, slv_skewing *skewing, slv_stage *stage)
{
    slv_track *tracks = skewing->tracks.items;
    if (stage->walls) {
        widen(stage->margin, tracks[slv_track_number(skewing, stage->walls->slot)].depth);
        return;
    }
    const slv_op *op = stage->op;
    const slv_boxes points = slv_points_of_op(c, op);
    for (int n = 0; n < op->bindings.count; n++)
        if (op->bindings.items[n].writes)
            widen(stage->margin,
                  tracks[slv_track_number(skewing, op->bindings.items[n].slot)].depth);
    for (int n = 0; n < op->bindings.count; n++) {
        const slv_binding *binding = &op->bindings.items[n];
        if (!binding->var)
            continue;
        slv_track *track = &tracks[slv_track_number(skewing, binding->slot)];
        const bool sets_all =
            op->task ? op->task->desc.uses[n].access == SLV_COMPUTES
                     : !binding->components || binding->components == binding->var->components;
        if (binding->writes && sets_all)
            meet_needs(c, track, binding, points);
        else
            add_needs(c, track, binding, stage, points);
        widen(skewing->depth, track->depth);
    }
}

slv_skewing slv_skew(slv_compiler *c, const slv_ops *passes, int count)
{
    slv_skewing skewing = {.grid = passes->items[0]->grid, .passes = count};
    for (int pass = 0; pass < count; pass++)
        SLV_FOR_EACH (op, passes[pass])
            open_tracks(c, &skewing, *op);

    last_use *last_uses = SLV_NEW(&c->scratch, last_use, skewing.tracks.count);
    for (int n = 0; n < skewing.tracks.count; n++)
        last_uses[n] = (last_use){.written = {-SLV_FAR, -SLV_FAR, -SLV_FAR},
                                  .read = {-SLV_FAR, -SLV_FAR, -SLV_FAR}};
    for (int pass = 0; pass < count; pass++)
        SLV_FOR_EACH (op, passes[pass])
            add_stages(c, &skewing, last_uses, *op, pass);

    for (int n = skewing.stages.count - 1; n >= 0; n--)
        find_margin(c, &skewing, &skewing.stages.items[n]);
    return skewing;
}
