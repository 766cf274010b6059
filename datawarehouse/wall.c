#include "datawarehouse/wall.h"

#include "datawarehouse/use.h"
#include "runtime/runtime.h"

#include <stdio.h>
#include <string.h>

static const char *mistake_in_use(const slv_var *var, const slv_use *use)
{
    if (use->access == SLV_REDUCES || (use->var && (!slv_use_reads(use) || use->own_border)))
        return "its uses may only read variables, scalars and constants";
    if (use->var && (use->var->grid != var->grid || use->var->centering != var->centering))
        return "the variables that it reads must have its grid and centering";
    return NULL;
}

static slv_status accept_kernel(slv_var *var, slv_wall_desc *wall, const char *who)
{
    slv_runtime *rt = var->grid->rt;
    if ((wall->kind == SLV_WALL_KERNEL) != (wall->kernel != NULL))
        return slv_fail(rt, SLV_BAD_INPUT, "%s: give both SLV_WALL_KERNEL and a kernel, or neither",
                        who);
    if (!wall->kernel)
        return SLV_OK;
    for (int n = 0; n < SLV_MAX_WALL_USES; n++)
        if (mistake_in_use(var, &wall->uses[n]))
            return slv_fail(rt, SLV_BAD_INPUT, "%s: %s", who, mistake_in_use(var, &wall->uses[n]));
    const slv_use own[] = {slv_reads_new(var, 0), slv_computes(var)};
    return slv_accept_last_uses(rt, who, wall->kernel, own, SLV_LENGTH(own), wall->uses,
                                SLV_MAX_WALL_USES);
}

static slv_status accept_values(const slv_var *var, slv_wall_desc *wall, const char *who)
{
    slv_runtime *rt = var->grid->rt;
    if (!wall->values)
        return SLV_OK;
    if (wall->value != 0 || !slv_wall_has_value(wall))
        return slv_fail(rt, SLV_BAD_INPUT,
                        "%s: values are for Dirichlet, Neumann and Robin walls, in place of value",
                        who);
    for (int c = 0; c < var->components; c++)
        if (!isfinite(wall->values[c]))
            return slv_fail(rt, SLV_BAD_INPUT, "%s: the value of component %d is %g", who, c,
                            wall->values[c]);
    const size_t size = (size_t)var->components * sizeof(double);
    void *copy = slv_adopt(rt, size, NULL);
    wall->values = copy ? memcpy(copy, wall->values, size) : NULL;
    return slv_failure(rt);
}

/* NULL where a guess could be wrong. */
static const char *usual_direction(const slv_var *var)
{
    static const char *const of_faces[] = {"x", "y", "z"};
    if (var->components > 1 || var->centering > SLV_FACE_Z)
        return NULL;
    return var->centering < SLV_FACE_X ? "-" : of_faces[var->centering - SLV_FACE_X];
}

static slv_status accept_directions(const slv_var *var, slv_wall_desc *wall, const char *who)
{
    slv_runtime *rt = var->grid->rt;
    if (wall->kind != SLV_SYMMETRY)
        return wall->directions
                   ? slv_fail(rt, SLV_BAD_INPUT, "%s: directions are for SLV_SYMMETRY", who)
                   : SLV_OK;
    const char *letters = wall->directions ? wall->directions : usual_direction(var);
    if (!letters || strlen(letters) != (size_t)var->components ||
        letters[strspn(letters, "-xyzXYZ")] || wall->value != 0)
        return slv_fail(rt, SLV_BAD_INPUT,
                        "%s: SLV_SYMMETRY takes no value, and needs directions with one of the "
                        "letters -xyzXYZ for each of its %d components",
                        who, var->components);
    wall->directions = slv_adopt_text(rt, letters);
    return slv_failure(rt);
}

bool slv_wall_reads(const slv_wall_desc *wall)
{
    for (int n = 0; wall && wall->kernel && n < SLV_MAX_WALL_USES; n++)
        if (wall->uses[n].var)
            return true;
    return false;
}

unsigned slv_reading_walls(const slv_var *var)
{
    unsigned walls = 0;
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        walls |= (unsigned)slv_wall_reads(var->walls[side]) << side;
    return walls;
}

unsigned slv_zero_walls(const slv_var *var)
{
    unsigned walls = 0;
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        walls |= (unsigned)(var->walls[side] && var->walls[side]->kind == SLV_ZERO_GHOSTS) << side;
    return walls;
}

slv_status slv_var_set_wall(slv_var *var, slv_side side, const slv_wall_desc *desc)
{
    if (!var)
        return SLV_BAD_INPUT;
    slv_runtime *rt = var->grid->rt;
    if (slv_failure(rt) || !slv_given(rt, desc, "slv_var_set_wall", "descriptor"))
        return slv_failure(rt);
    if (side > SLV_EVERY_WALL || desc->kind > SLV_SYMMETRY || !isfinite(desc->value))
        return slv_fail(rt, SLV_BAD_INPUT,
                        "a wall of \"%s\": side %d, kind %d or value %g is invalid", var->name,
                        (int)side, (int)desc->kind, desc->value);
    if (!isfinite(desc->coefficient) || desc->coefficient < 0 ||
        (desc->coefficient != 0 && desc->kind != SLV_ROBIN && desc->kind != SLV_WALL_KERNEL))
        return slv_fail(rt, SLV_BAD_INPUT,
                        "a wall of \"%s\" has the coefficient %g; that must be finite and not "
                        "negative, and is for Robin walls",
                        var->name, desc->coefficient);
    if (var->centering == SLV_PER_PATCH || var->particles)
        return slv_fail(rt, SLV_BAD_INPUT, "\"%s\" has a value per %s, and so no walls", var->name,
                        var->particles ? "particle" : "patch");
    if (side != SLV_EVERY_WALL && !slv_has_walls(var->grid, (int)side / 2))
        return slv_fail(rt, SLV_BAD_INPUT, "\"%s\" has no wall %s: that axis is periodic or absent",
                        var->name, slv_side_name(side));

    slv_wall_desc *wall = slv_adopt(rt, sizeof *wall, NULL);
    char who[SLV_MESSAGE_SIZE / 4];
    snprintf(who, sizeof who, "a wall of \"%s\"", var->name);
    if (!wall || accept_kernel(var, memcpy(wall, desc, sizeof *wall), who) ||
        accept_values(var, wall, who) || accept_directions(var, wall, who))
        return slv_failure(rt);
    const unsigned zero_before = slv_zero_walls(var);
    for (int each = 0; each < SLV_EVERY_WALL; each++)
        if (slv_has_walls(var->grid, each / 2) && (side == SLV_EVERY_WALL || each == (int)side))
            var->walls[each] = wall->kind == SLV_NO_CONDITION ? NULL : wall;
    if (slv_zero_walls(var) & ~zero_before)
        slv_forget_ghosts(var);
    rt->declarations++;
    return slv_failure(rt);
}

int slv_beyond_wall(const slv_var *var, slv_box points, slv_side side)
{
    const int axis = (int)side / 2;
    if (!slv_has_walls(var->grid, axis) || slv_box_empty(points))
        return 0;
    return side % 2 ? points.hi[axis] - slv_var_box(var).hi[axis] : -points.lo[axis];
}

/* What a wall asks of one component. A symmetry is Dirichlet or Neumann there. */
typedef struct condition {
    bool dirichlet;
    double value;
} condition;

static condition condition_on(const slv_var *var, int side, int component)
{
    const slv_wall_desc *wall = var->walls[side];
    if (!wall)
        return (condition){0};
    if (wall->kind != SLV_SYMMETRY)
        return (condition){wall->kind == SLV_DIRICHLET,
                           wall->values ? wall->values[component] : wall->value};
    const char letter = wall->directions[component];
    const bool axial = letter >= 'X' && letter <= 'Z';
    return (condition){.dirichlet = axial ? letter != 'X' + side / 2 : letter == 'x' + side / 2};
}

/* How many components, from this one on, have its condition. */
static int count_alike(const slv_var *var, int side, int component)
{
    const slv_wall_desc *wall = var->walls[side];
    if (!wall || !(wall->values || wall->directions))
        return var->components - component;
    const condition first = condition_on(var, side, component);
    int end = component + 1;
    while (end < var->components && condition_on(var, side, end).dirichlet == first.dirichlet &&
           condition_on(var, side, end).value == first.value)
        end++;
    return end - component;
}

slv_wall_layer slv_wall_layer_from(const slv_var *var, slv_box ghosts, slv_side side, int depth,
                                   int component)
{
    const int axis = (int)side / 2;
    const int distance = 2 * depth - !slv_staggered(var->stagger, axis);
    slv_wall_layer layer = {var->walls[side], ghosts, .component = component,
                            .components = count_alike(var, (int)side, component)};
    layer.ghosts.lo[axis] = side % 2 ? slv_var_box(var).hi[axis] - 1 + depth : -depth;
    layer.ghosts.hi[axis] = layer.ghosts.lo[axis] + 1;
    layer.to_mirror[axis] = side % 2 ? -distance : distance;
    const condition asked = condition_on(var, (int)side, component);
    const double length = distance * var->grid->info.spacing[axis];
    const double leak = layer.wall->coefficient * length / 2;
    layer.scale = asked.dirichlet ? -1 : (1 - leak) / (1 + leak);
    layer.shift = asked.value * (asked.dirichlet ? 2 : length / (1 + leak));
    return layer;
}

static void add_layers(slv_arena *arena, slv_wall_layers *layers, const slv_var *var, slv_box box,
                       slv_side side)
{
    for (int depth = 1; depth <= slv_beyond_wall(var, box, side); depth++) {
        for (int c = 0; c < var->components;) {
            const slv_wall_layer layer = slv_wall_layer_from(var, box, side, depth, c);
            if (slv_box_overlaps(layer.ghosts, box))
                SLV_APPEND(arena, *layers, layer);
            c += layer.components;
        }
    }
}

slv_wall_layers slv_wall_layers_of(slv_arena *arena, const slv_var *var, slv_boxes ghosts, int axis)
{
    slv_wall_layers layers = {0};
    const slv_box all = slv_var_box(var);
    SLV_FOR_EACH (each, ghosts) {
        slv_box box = *each;
        if (box.lo[axis] >= 0 && box.hi[axis] <= all.hi[axis])
            continue;
        for (int later = axis + 1; later < 3; later++) {
            if (slv_has_walls(var->grid, later)) {
                box.lo[later] = slv_max(box.lo[later], 0);
                box.hi[later] = slv_min(box.hi[later], all.hi[later]);
            }
        }
        for (slv_side side = (slv_side)(2 * axis); (int)side <= 2 * axis + 1; side++)
            if (slv_mirrors(var, side))
                add_layers(arena, &layers, var, box, side);
    }
    return layers;
}

static bool pins(const slv_var *var, int side, int component)
{
    return slv_staggered(var->stagger, side / 2) && condition_on(var, side, component).dirichlet;
}

slv_pin slv_pin_from(const slv_var *var, slv_side side, int component)
{
    slv_pin pin = {.value = condition_on(var, (int)side, component).value,
                   .components = count_alike(var, (int)side, component)};
    if (!pins(var, (int)side, component))
        return pin;
    pin.points = slv_region_points(var->grid, var->stagger, slv_at_wall(side, 1));
    for (int later = ((int)side | 1) + 1; later < SLV_EVERY_WALL; later++) {
        if (later % 2)
            pin.points.hi[later / 2] -= pins(var, later, component);
        else
            pin.points.lo[later / 2] += pins(var, later, component);
        if (slv_staggered(var->stagger, later / 2))
            pin.components = slv_min(pin.components, count_alike(var, later, component));
    }
    return pin;
}

bool slv_walls_vary(const slv_var *var)
{
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        for (int n = 0; var->walls[side] && n < SLV_MAX_WALL_USES; n++)
            if (var->walls[side]->uses[n].scalar)
                return true;
    return false;
}

bool slv_has_ambiguous_walls(const slv_var *var)
{
    const bool *periodic = var->grid->info.periodic;
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        if (var->walls[side] && var->walls[side]->kernel)
            return periodic[0] || periodic[1] || periodic[2];
    return false;
}

slv_box slv_points_behind(const slv_var *var, slv_stencils stencils)
{
    const slv_box all = slv_var_box(var);
    slv_box box = stencils.count ? (slv_box){0} : all;
    SLV_FOR_EACH (stencil, stencils)
        box = slv_box_around(box,
                             slv_stencil_bounds(var->grid, stencil, slv_all_points(var->grid, 0)));
    for (int axis = 0; axis < 3; axis++) {
        if (var->grid->info.periodic[axis] && (box.lo[axis] < 0 || box.hi[axis] > all.hi[axis])) {
            box.lo[axis] = 0;
            box.hi[axis] = all.hi[axis];
        }
    }
    return slv_box_intersect(box, all);
}
