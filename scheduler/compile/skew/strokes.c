#include "scheduler/compile/skew/strokes.h"

#include "datawarehouse/wall.h"
#include "scheduler/compile/reads.h"

#include <string.h>

/* What the next stroke on a slot has to stay behind. */
typedef struct wake {
    int written[3];
    int read[3];
    unsigned stagger;
    SLV_LIST(const slv_stroke *) wall_strokes; /* since it was last written */
} wake;

slv_boxes slv_points_of_step(slv_compiler *c, const slv_step *step)
{
    if (step->kind == SLV_STEP_COPY)
        return step->points;
    const slv_task *task = step->task;
    slv_boxes points = {0};
    slv_boxes_add(c->arena, &points,
                  slv_region_points(task->grid, task->stagger, task->desc.region));
    return points;
}

slv_box slv_with_images(const slv_grid *grid, slv_box box)
{
    for (int axis = 0; axis < 3 && !slv_box_empty(box); axis++) {
        if (grid->info.periodic[axis]) {
            box.lo[axis] = -SLV_FAR;
            box.hi[axis] = SLV_FAR;
        }
    }
    return box;
}

int slv_track_number(const slv_skewing *skewing, const slv_slot *slot)
{
    int n = 0;
    while (n < skewing->tracks.count && skewing->tracks.items[n].slot != slot)
        n++;
    return n;
}

static int64_t volume_of(slv_boxes boxes)
{
    int64_t points = 0;
    SLV_FOR_EACH (box, boxes)
        points += slv_box_volume(*box);
    return points;
}

static void open_tracks(slv_compiler *c, slv_skewing *skewing, const slv_step *step)
{
    const slv_boxes points = slv_points_of_step(c, step);
    for (int n = 0; n < step->binding_count; n++) {
        const slv_binding *binding = &step->bindings[n];
        if (!binding->var)
            continue;
        const int number = slv_track_number(skewing, binding->slot);
        if (number == skewing->tracks.count)
            SLV_APPEND(c->arena, skewing->tracks,
                       (slv_track){binding->slot, .least_lag = {SLV_FAR, SLV_FAR, SLV_FAR}});
        slv_track *track = &skewing->tracks.items[number];
        track->written = track->written || binding->writes;
        SLV_FOR_EACH (box, points)
            slv_boxes_add(c->arena, &track->covered, *box);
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

static bool has_walls_applied(const wake *behind, const slv_binding *read, int pass)
{
    SLV_FOR_EACH (each, behind->wall_strokes) {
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
static wake *wake_of(const slv_skewing *skewing, wake *wakes, const slv_binding *binding)
{
    wake *behind = &wakes[slv_track_number(skewing, binding->slot)];
    for (int axis = 0; axis < 3; axis++) {
        const int shift = slv_staggered(behind->stagger ^ binding->var->stagger, axis);
        behind->written[axis] += shift;
        behind->read[axis] += shift;
    }
    behind->stagger = binding->var->stagger;
    return behind;
}

/* Lags are symmetric: they keep the order whether a tile's side leans forwards or backwards. */
static slv_stroke add_stroke(slv_compiler *c, slv_skewing *skewing, wake *wakes, slv_stroke stroke)
{
    const slv_binding *first = stroke.walls ? stroke.walls : stroke.step->bindings;
    const slv_binding *end = first + (stroke.walls ? 1 : stroke.step->binding_count);
    for (const slv_binding *binding = first; binding < end; binding++) {
        const wake *behind = binding->var ? wake_of(skewing, wakes, binding) : NULL;
        for (int axis = 0; behind && axis < 3; axis++)
            stroke.lag[axis] =
                slv_max(stroke.lag[axis],
                        binding->writes || stroke.walls
                            ? slv_max(behind->written[axis], behind->read[axis])
                            : behind->written[axis] + slv_reach_of_binding(binding, axis));
    }
    for (const slv_binding *binding = first; binding < end; binding++) {
        if (!binding->var)
            continue;
        wake *behind = wake_of(skewing, wakes, binding);
        slv_track *track = &skewing->tracks.items[behind - wakes];
        behind->wall_strokes.count *= !binding->writes;
        for (int axis = 0; axis < 3; axis++) {
            const int lag = stroke.lag[axis];
            const int reach = stroke.walls ? 0 : slv_reach_of_binding(binding, axis);
            if (binding->writes || stroke.walls)
                behind->written[axis] = lag;
            else
                behind->read[axis] = slv_max(behind->read[axis], lag + reach);
            track->least_lag[axis] = slv_min(track->least_lag[axis], lag - reach);
            track->most_lag[axis] = slv_max(track->most_lag[axis], lag + reach);
            skewing->lag[axis] = slv_max(skewing->lag[axis], lag);
        }
    }
    SLV_APPEND(c->arena, skewing->strokes, stroke);
    return stroke;
}

static void add_strokes(slv_compiler *c, slv_skewing *skewing, wake *wakes, const slv_step *step,
                        int pass)
{
    for (int n = 0; n < step->binding_count; n++) {
        const slv_binding *read = &step->bindings[n];
        if (!read->var || !reads_mirror_images(read))
            continue;
        wake *behind = wake_of(skewing, wakes, read);
        if (has_walls_applied(behind, read, pass))
            continue;
        slv_stroke *walls = SLV_NEW(c->arena, slv_stroke, 1);
        *walls = add_stroke(c, skewing, wakes, (slv_stroke){step, read, .pass = pass});
        SLV_APPEND(c->arena, behind->wall_strokes, walls);
    }
    add_stroke(c, skewing, wakes,
               (slv_stroke){step, .pass = pass, .points = volume_of(slv_points_of_step(c, step))});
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
        slv_boxes_remove(c->arena, &track->needed, *box);
    if (write->discards || track->needed.count == 0) {
        track->needed = (slv_boxes){0};
        memset(track->depth, 0, sizeof track->depth);
    }
}

static void add_needs(slv_compiler *c, slv_track *track, const slv_binding *read,
                      const slv_stroke *stroke, slv_boxes points)
{
    int depth[3];
    for (int axis = 0; axis < 3; axis++)
        depth[axis] = stroke->margin[axis] + slv_reach_of_binding(read, axis);
    if (!depth[0] && !depth[1] && !depth[2])
        return;
    widen(track->depth, depth);
    track->var = read->var;
    if (read->stencils.count > 0)
        slv_boxes_add(c->arena, &track->needed, slv_points_behind(read->var, read->stencils));
    for (int n = 0; read->stencils.count == 0 && n < points.count; n++)
        slv_boxes_add(c->arena, &track->needed, points.items[n]);
}

/* Call this for the strokes from the last to the first. */
static void find_margin(slv_compiler *c, slv_skewing *skewing, slv_stroke *stroke)
{
    slv_track *tracks = skewing->tracks.items;
    if (stroke->walls) {
        widen(stroke->margin, tracks[slv_track_number(skewing, stroke->walls->slot)].depth);
        return;
    }
    const slv_step *step = stroke->step;
    const slv_boxes points = slv_points_of_step(c, step);
    for (int n = 0; n < step->binding_count; n++)
        if (step->bindings[n].writes)
            widen(stroke->margin, tracks[slv_track_number(skewing, step->bindings[n].slot)].depth);
    for (int n = 0; n < step->binding_count; n++) {
        const slv_binding *binding = &step->bindings[n];
        if (!binding->var)
            continue;
        slv_track *track = &tracks[slv_track_number(skewing, binding->slot)];
        if (binding->writes && (!step->task || step->task->desc.uses[n].access == SLV_COMPUTES))
            meet_needs(c, track, binding, points);
        else
            add_needs(c, track, binding, stroke, points);
        widen(skewing->depth, track->depth);
    }
}

slv_skewing slv_skew(slv_compiler *c, const slv_steps *passes, int count)
{
    slv_skewing skewing = {.store = passes->items->store, .passes = count};
    for (int pass = 0; pass < count; pass++)
        SLV_FOR_EACH (step, passes[pass])
            open_tracks(c, &skewing, step);

    wake *wakes = SLV_NEW(c->arena, wake, skewing.tracks.count);
    for (int n = 0; n < skewing.tracks.count; n++)
        wakes[n] = (wake){.written = {-SLV_FAR, -SLV_FAR, -SLV_FAR},
                          .read = {-SLV_FAR, -SLV_FAR, -SLV_FAR}};
    for (int pass = 0; pass < count; pass++)
        SLV_FOR_EACH (step, passes[pass])
            add_strokes(c, &skewing, wakes, step, pass);

    for (int n = skewing.strokes.count - 1; n >= 0; n--)
        find_margin(c, &skewing, &skewing.strokes.items[n]);
    return skewing;
}
