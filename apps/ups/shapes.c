#include "ups/shapes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ups/values.h"

/* Makes room for one more entry, doubling whenever the count is a power of two. */
static void *with_room(const ups_node *culprit, void *array, int count, size_t size)
{
    void *grown =
        count & (count - 1) ? array : realloc(array, (count ? 2 * (size_t)count : 1) * size);
    if (!grown)
        ups_refuse(culprit, "does not fit in memory");
    return grown;
}

static bool is_named(const ups_node *node, const char *name)
{
    return strcmp(node->name, name) == 0;
}

static void read_box(const ups_node *node, ups_solid *solid)
{
    solid->kind = UPS_BOX;
    ups_reals(ups_required(node, "min"), UPS_ANY_SIGN, solid->origin);
    const ups_node *max = ups_required(node, "max");
    ups_reals(max, UPS_ANY_SIGN, solid->end);
    for (int axis = 0; axis < 3; axis++)
        if (solid->end[axis] <= solid->origin[axis])
            ups_refuse_value(max, "must exceed <min> along %c", "xyz"[axis]);
}

static void read_sphere(const ups_node *node, ups_solid *solid)
{
    solid->kind = UPS_SPHERE;
    const ups_node *center = ups_optional(node, "center");
    ups_exclusive(center, ups_optional(node, "origin"));
    ups_reals(center ? center : ups_required(node, "origin"), UPS_ANY_SIGN, solid->origin);
    memcpy(solid->end, solid->origin, sizeof solid->end);
    solid->radius = ups_real(ups_required(node, "radius"), UPS_POSITIVE);
}

static void read_cylinder(const ups_node *node, ups_solid *solid)
{
    solid->kind = UPS_CYLINDER;
    ups_reals(ups_required(node, "bottom"), UPS_ANY_SIGN, solid->origin);
    const ups_node *top = ups_required(node, "top");
    ups_reals(top, UPS_ANY_SIGN, solid->end);
    if (solid->end[0] == solid->origin[0] && solid->end[1] == solid->origin[1] &&
        solid->end[2] == solid->origin[2])
        ups_refuse_value(top, "must differ from <bottom>");
    solid->radius = ups_real(ups_required(node, "radius"), UPS_POSITIVE);
}

static void read_ellipsoid(const ups_node *node, ups_solid *solid)
{
    static const char *const vector_names[] = {"v1", "v2", "v3"};
    static const char *const radius_names[] = {"rx", "ry", "rz"};
    solid->kind = UPS_ELLIPSOID;
    ups_reals(ups_required(node, "origin"), UPS_ANY_SIGN, solid->origin);
    memcpy(solid->end, solid->origin, sizeof solid->end);
    const bool skewed = ups_optional(node, "v1") != NULL;
    double axes[3][3] = {{0}};
    for (int n = 0; n < 3; n++) {
        const ups_node *axis = ups_required(node, skewed ? vector_names[n] : radius_names[n]);
        if (skewed)
            ups_reals(axis, UPS_ANY_SIGN, axes[n]);
        else
            axes[n][n] = ups_real(axis, UPS_POSITIVE);
        const double square = ups_dot(axes[n], axes[n]);
        solid->radius = fmax(solid->radius, sqrt(square));
        if (square == 0)
            ups_refuse_value(axis, "has no length");
        for (int earlier = 0; earlier < n; earlier++)
            if (fabs(ups_dot(axes[n], axes[earlier])) >= 1e-12)
                ups_refuse_value(axis, "must be at a right angle to <%s>", vector_names[earlier]);
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                solid->form[i][j] += axes[n][i] / square * axes[n][j] / square;
    }
}

static void add_solid(const ups_node *node, ups_shapes *shapes)
{
    ups_solid solid = {.if_inside = UPS_INSIDE, .if_outside = UPS_OUTSIDE};
    if (is_named(node, "box"))
        read_box(node, &solid);
    else if (is_named(node, "sphere"))
        read_sphere(node, &solid);
    else if (is_named(node, "cylinder"))
        read_cylinder(node, &solid);
    else
        read_ellipsoid(node, &solid);
    if (shapes->count == UPS_MAX_SOLIDS)
        ups_refuse(node, "is past the limit of %d solids", UPS_MAX_SOLIDS);
    ups_solid *solids = with_room(node, shapes->solids, shapes->count, sizeof solid);
    if (!solids)
        return;
    shapes->solids = solids;
    solids[shapes->count++] = solid;
}

/* Changes the answers of the solids from `first` on. */
static void redirect(ups_shapes *shapes, int first, int inside, int outside)
{
    for (int n = first; n < shapes->count; n++) {
        int *const exits[] = {&shapes->solids[n].if_inside, &shapes->solids[n].if_outside};
        for (int side = 0; side < 2; side++)
            if (*exits[side] < 0)
                *exits[side] = *exits[side] == UPS_INSIDE ? inside : outside;
    }
}

static void add_shape(const ups_node *node, ups_shapes *shapes, int depth);

static void add_parts(const ups_node *parent, ups_shapes *shapes, int depth)
{
    const bool is_difference = is_named(parent, "difference");
    const bool needs_all = is_difference || is_named(parent, "intersection");
    int parts = 0;
    int latest = shapes->count;
    for (const ups_node *part = parent->first_child; part && !part->refusal[0]; part = part->next) {
        if (part->is_attribute || !ups_list_has(UPS_SHAPE_NAMES, part->name))
            continue;
        redirect(shapes, latest, needs_all ? shapes->count : UPS_INSIDE,
                 needs_all ? UPS_OUTSIDE : shapes->count);
        latest = shapes->count;
        add_shape(part, shapes, depth + 1);
        parts++;
    }
    if (is_difference)
        redirect(shapes, latest, UPS_OUTSIDE, UPS_INSIDE);
    if (is_difference && parts != 2)
        ups_refuse(parent, "has %d shapes, and needs two", parts);
    if (parts == 0)
        ups_refuse(parent, "has no shape; the shapes are " UPS_SHAPE_NAMES);
}

static const ups_node *shape_labelled(const ups_shapes *shapes, const ups_node *label)
{
    for (int n = 0; label && n < shapes->label_count; n++)
        if (strcmp(shapes->labels[n].text, label->text) == 0)
            return shapes->labels[n].shape;
    return NULL;
}

static void remember_label(const ups_node *node, const ups_node *label, ups_shapes *shapes)
{
    const ups_node *first = shape_labelled(shapes, label);
    if (first && first != node)
        ups_refuse_value(label, "already names the shape at %s:%ld", first->file, first->line);
    if (first)
        return;
    ups_label *labels = with_room(node, shapes->labels, shapes->label_count, sizeof *labels);
    if (!labels)
        return;
    shapes->labels = labels;
    labels[shapes->label_count++] = (ups_label){label->text, node};
}

static void add_shape(const ups_node *node, ups_shapes *shapes, int depth)
{
    const ups_node *label = ups_optional(node, "label");
    label = label ? label : ups_optional(node, "name");
    if (depth > UPS_MAX_SHAPE_DEPTH) {
        ups_refuse(node, "nests shapes more than %d deep", UPS_MAX_SHAPE_DEPTH);
    } else if (label && node->last_child->is_attribute) {
        const ups_node *original = shape_labelled(shapes, label);
        if (original && is_named(original, node->name))
            add_shape(original, shapes, depth + 1);
        else
            ups_refuse_value(label, "names no earlier <%s>", node->name);
    } else {
        if (ups_list_has("union, difference, intersection", node->name))
            add_parts(node, shapes, depth);
        else
            add_solid(node, shapes);
        if (label && label->text[0])
            remember_label(node, label, shapes);
    }
}

int ups_read_shape(const ups_node *parent, ups_shapes *shapes)
{
    const int first = shapes->count;
    if (parent)
        add_parts(parent, shapes, 0);
    return first;
}

void ups_free_shapes(ups_shapes *shapes)
{
    free(shapes->solids);
    free(shapes->labels);
    *shapes = (ups_shapes){0};
}
