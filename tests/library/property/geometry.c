#include "property/scenario.h"

#include "runtime/geometry/box.h"

enum {
    FAR_AWAY = 1 << 20
};

bool has_walls(const scenario *s, int axis)
{
    return axis < s->dimensions && !s->grid.periodic[axis];
}

bool is_staggered(const scenario *s, int variable, int axis)
{
    const slv_centering centering = s->variables[variable].desc.centering;
    return axis < s->dimensions && (centering == SLV_NODE || (int)centering == SLV_FACE_X + axis);
}

int patch_of_point(const scenario *s, int axis, int index)
{
    const int cell = slv_min(index, s->cells[axis] - 1);
    if (s->grid.patch[axis])
        return cell / s->grid.patch[axis];
    int patch = 0;
    while (patch + 1 < s->grid.patches[axis] &&
           s->cells[axis] * (patch + 1) / s->grid.patches[axis] <= cell)
        patch++;
    return patch;
}

slv_box points_of(const scenario *s, int variable)
{
    slv_box box = {0};
    for (int axis = 0; axis < 3; axis++)
        box.hi[axis] =
            is_per_patch(s, variable)
                ? patch_of_point(s, axis, s->cells[axis]) + 1
                : s->cells[axis] + (is_staggered(s, variable, axis) && has_walls(s, axis));
    return box;
}

slv_box points_in_region(const scenario *s, int variable, slv_region region)
{
    const slv_box all = points_of(s, variable);
    slv_box box = all;
    for (int axis = 0; axis < s->dimensions; axis++) {
        const int layers = region.layers[axis];
        if (region.kind == SLV_IN_BOX) {
            box.lo[axis] = region.box.lo[axis];
            box.hi[axis] = region.box.hi[axis];
        } else if (region.kind == SLV_INTERIOR && has_walls(s, axis)) {
            box.lo[axis] += layers;
            box.hi[axis] -= layers;
        } else if (region.kind == SLV_AT_WALL && (int)region.side == 2 * axis) {
            box.hi[axis] = layers;
        } else if (region.kind == SLV_AT_WALL && (int)region.side == 2 * axis + 1) {
            box.lo[axis] = all.hi[axis] - layers;
        }
    }
    return slv_box_intersect(box, all);
}

static reach reach_of(const scenario *s, const read_plan *read, int writer)
{
    reach r = {.readable = points_of(s, read->variable)};
    const wall_plan *walls = s->variables[read->variable].walls;
    for (int axis = 0; axis < 3; axis++, walls += 2) {
        const bool on_faces = is_staggered(s, writer, axis);
        const bool reads_faces = is_staggered(s, read->variable, axis);
        const int ghosts = axis < s->dimensions ? read->ghosts[axis] : 0;
        const int beyond_hub = on_faces == reads_faces ? ghosts : slv_max(ghosts, 1) - 1;
        r.hub.lo[axis] = on_faces && !reads_faces ? -1 : 0;
        r.hub.hi[axis] = reads_faces && !on_faces ? 2 : 1;
        r.offsets.lo[axis] = r.hub.lo[axis] - beyond_hub;
        r.offsets.hi[axis] = r.hub.hi[axis] + beyond_hub;
        if (walls[0].kind != SLV_NEVER_READ)
            r.readable.lo[axis] = -FAR_AWAY;
        if (walls[1].kind != SLV_NEVER_READ)
            r.readable.hi[axis] = FAR_AWAY;
    }
    if (read->corners)
        r.hub = r.offsets;
    return r;
}

recipe recipe_of(const scenario *s, const task_plan *task, int output)
{
    recipe made = {.salt = task->salt + output};
    const int writer = task->outputs[output].variable;
    for (int n = 0; n < 2 && writer != NONE && !is_per_patch(s, writer); n++)
        if (task->inputs[n].variable != NONE)
            made.reaches[n] = reach_of(s, &task->inputs[n], writer);
    return made;
}
