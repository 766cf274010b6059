/* The property test's own arithmetic on boxes and points. */
#include "property/scenario.h"

enum {
    FAR_AWAY = 1 << 20
};

slv_box common_part(slv_box a, slv_box b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.lo[axis] = larger(a.lo[axis], b.lo[axis]);
        a.hi[axis] = smaller(a.hi[axis], b.hi[axis]);
    }
    return a;
}

int volume_of(slv_box box)
{
    int volume = 1;
    for (int axis = 0; axis < 3; axis++)
        volume *= larger(box.hi[axis] - box.lo[axis], 0);
    return volume;
}

bool has_walls(const scenario *s, int axis)
{
    return axis < s->dimensions && !s->grid.periodic[axis];
}

bool is_staggered(const scenario *s, int variable, int axis)
{
    const slv_centering centering =
        variable == NONE ? SLV_CELL : s->variables[variable].desc.centering;
    if (centering >= SLV_EDGE_X && centering <= SLV_EDGE_Z)
        return axis < s->dimensions && (int)centering != SLV_EDGE_X + axis;
    return axis < s->dimensions && (centering == SLV_NODE || (int)centering == SLV_FACE_X + axis);
}

int ratio_to_coarser(const scenario *s, int level, int axis)
{
    return s->cells[level][axis] / s->cells[level - 1][axis];
}

double spacing_of(const scenario *s, int mesh, int axis)
{
    return (s->grid.upper[axis] - s->grid.lower[axis]) / s->cells[mesh][axis];
}

/* Particles stay at the centres of the finest cells. */
slv_geometry domain_of(const scenario *s)
{
    const int finest = s->kind == REFINED ? s->refinement.desc.levels - 1 : 0;
    slv_geometry domain;
    memset(&domain, 0, sizeof domain);
    for (int axis = 0; axis < s->dimensions; axis++) {
        domain.lower[axis] = s->grid.lower[axis];
        domain.spacing[axis] = spacing_of(s, finest, axis);
        domain.shift[axis] = 0.5;
        domain.cells[axis] = s->cells[finest][axis];
    }
    return domain;
}

int patch_of_point(const scenario *s, int mesh, int axis, int index)
{
    const int cells = s->cells[mesh][axis];
    const int cell = smaller(index, cells - 1);
    if (mesh > 0)
        return cell / s->refinement.desc.patch;
    if (s->grid.patch[axis])
        return cell / s->grid.patch[axis];
    int patch = 0;
    while (patch + 1 < s->grid.patches[axis] && cells * (patch + 1) / s->grid.patches[axis] <= cell)
        patch++;
    return patch;
}

slv_box points_of(const scenario *s, int mesh, int variable)
{
    slv_box box = {0};
    for (int axis = 0; axis < 3; axis++)
        box.hi[axis] =
            variable != NONE && is_per_patch(s, variable)
                ? patch_of_point(s, mesh, axis, s->cells[mesh][axis]) + 1
                : s->cells[mesh][axis] + (is_staggered(s, variable, axis) && has_walls(s, axis));
    return box;
}

slv_box points_in_region(const scenario *s, int mesh, int variable, slv_region region)
{
    const slv_box all = points_of(s, mesh, variable);
    slv_box box = all;
    for (int axis = 0; axis < s->dimensions; axis++) {
        const int layers = region.layers[axis];
        const int scale = mesh == RELATIVE ? 1 : s->cells[mesh][axis] / s->cells[0][axis];
        if (region.kind == SLV_IN_BOX) {
            box.lo[axis] = region.box.lo[axis] * scale;
            box.hi[axis] = region.box.hi[axis] * scale;
        } else if (region.kind == SLV_INTERIOR && has_walls(s, axis)) {
            box.lo[axis] += layers;
            box.hi[axis] -= layers;
        } else if (region.kind == SLV_AT_WALL && (int)region.side == 2 * axis) {
            box.hi[axis] = layers;
        } else if (region.kind == SLV_AT_WALL && (int)region.side == 2 * axis + 1) {
            box.lo[axis] = all.hi[axis] - layers;
        }
    }
    return common_part(box, all);
}

int leader_of(const task_plan *task, int output)
{
    if (task->body == BIRTH || task->body == MOVE)
        return NONE;
    if (task->outputs[output].variable != NONE && !task->scatters)
        return task->outputs[output].variable;
    return task->inputs[task->inputs[0].variable == NONE].variable;
}

reach reach_of(const scenario *s, const task_plan *task, const read_plan *read, int leader)
{
    const variable_plan *plan = &s->variables[read->variable];
    reach r = {.readable = points_of(s, plan->mesh, read->variable),
               .across = plan->mesh != task->mesh};
    const wall_plan *walls = plan->walls;
    for (int axis = 0; axis < 3; axis++, walls += 2) {
        const bool on_faces = is_staggered(s, leader, axis);
        const bool reads_faces = is_staggered(s, read->variable, axis);
        const int ghosts = axis < s->dimensions ? read->ghosts[axis] : 0;
        const int beyond_hub = on_faces == reads_faces ? ghosts : larger(ghosts, 1) - 1;
        r.cells[axis] = axis < s->dimensions ? s->cells[plan->mesh][axis] : 0;
        r.from_cells[axis] = !on_faces;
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

/* Where a level ends at a periodic wall, a point's index depends on the side that has it. */
hash_key key_of(const scenario *s, int mesh, int salt)
{
    hash_key key = {salt, .cells = s->cells[mesh][0]};
    for (int axis = 0; axis < s->dimensions && s->kind == REFINED; axis++)
        key.wraps[axis] = s->grid.periodic[axis];
    memcpy(key.levels, &s->cells[mesh], mesh == 0 ? sizeof key.levels : sizeof *key.levels);
    return key;
}

recipe recipe_of(const scenario *s, const task_plan *task, int output)
{
    recipe made = {.key = key_of(s, task->mesh, task->salt + output)};
    const int leader = leader_of(task, output);
    for (int n = 0; n < 2 && (leader == NONE || !is_per_patch(s, leader)); n++)
        if (task->inputs[n].variable != NONE)
            made.reaches[n] = reach_of(s, task, &task->inputs[n], leader);
    if (task->scatters) {
        read_plan around = {.variable = task->outputs[0].variable};
        memcpy(around.ghosts, task->scatter_ghosts, sizeof around.ghosts);
        made.targets = reach_of(s, task, &around, leader).offsets;
    }
    return made;
}
