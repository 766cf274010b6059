/* Whether a point lies in a shape, for kernels and for the host.
 *
 * A shape is an array of solids, each of which says where the test goes on. So unions, differences
 * and intersections need no recursion, and stop as soon as the answer is known. Surfaces count as
 * inside, and the arithmetic is in Uintah's order, since particles often lie exactly on them.
 */
#ifndef APPS_UPS_SHAPE_H
#define APPS_UPS_SHAPE_H

#include <selvedge/core.h>

#define UPS_INSIDE (-1)
#define UPS_OUTSIDE (-2)

typedef enum ups_solid_kind {
    UPS_BOX,
    UPS_SPHERE,
    UPS_CYLINDER,
    UPS_ELLIPSOID
} ups_solid_kind;

typedef struct ups_solid {
    int64_t kind;
    int if_inside; /* the next solid to test, UPS_INSIDE or UPS_OUTSIDE */
    int if_outside;
    double origin[3];  /* a box's low corner, a cylinder's bottom, or the centre */
    double end[3];     /* a box's high corner, a cylinder's top, or the centre again */
    double radius;     /* the solid reaches no further than this from the box between those two */
    double form[3][3]; /* an ellipsoid holds the offsets d with d . form d <= 1 */
} ups_solid;

SLV_FUNCTION double ups_dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

SLV_FUNCTION bool ups_cylinder_contains(const ups_solid *solid, const double d[3])
{
    const double axis[3] = {solid->end[0] - solid->origin[0], solid->end[1] - solid->origin[1],
                            solid->end[2] - solid->origin[2]};
    const double across[3] = {axis[1] * d[2] - axis[2] * d[1], axis[2] * d[0] - axis[0] * d[2],
                              axis[0] * d[1] - axis[1] * d[0]};
    const double along = ups_dot(d, axis);
    return along >= 0 && along <= ups_dot(axis, axis) &&
           ups_dot(across, across) / ups_dot(axis, axis) <= solid->radius * solid->radius;
}

SLV_FUNCTION bool ups_solid_contains(const ups_solid *solid, const double x[3])
{
    const double d[3] = {x[0] - solid->origin[0], x[1] - solid->origin[1], x[2] - solid->origin[2]};
    if (solid->kind == UPS_SPHERE)
        return ups_dot(d, d) <= solid->radius * solid->radius;
    if (solid->kind == UPS_CYLINDER)
        return ups_cylinder_contains(solid, d);
    if (solid->kind == UPS_BOX)
        return d[0] >= 0 && d[1] >= 0 && d[2] >= 0 && x[0] <= solid->end[0] &&
               x[1] <= solid->end[1] && x[2] <= solid->end[2];
    const double scaled[3] = {ups_dot(solid->form[0], d), ups_dot(solid->form[1], d),
                              ups_dot(solid->form[2], d)};
    return ups_dot(d, scaled) - 1 < 1e-12;
}

/* `shape` is the index of its first solid. */
SLV_FUNCTION bool ups_shape_contains(const ups_solid *solids, int shape, const double x[3])
{
    while (shape >= 0)
        shape = ups_solid_contains(&solids[shape], x) ? solids[shape].if_inside
                                                      : solids[shape].if_outside;
    return shape == UPS_INSIDE;
}

SLV_FUNCTION bool ups_solid_is_far(const ups_solid *solid, const double low[3],
                                   const double high[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const double below = low[axis] - solid->radius;
        const double above = high[axis] + solid->radius;
        if ((solid->origin[axis] < below && solid->end[axis] < below) ||
            (solid->origin[axis] > above && solid->end[axis] > above))
            return true;
    }
    return false;
}

/* The same shape for the points well within a box, less the first solids if they are far from it.
 */
SLV_FUNCTION int ups_shape_within(const ups_solid *solids, int shape, const double low[3],
                                  const double high[3])
{
    while (shape >= 0 && ups_solid_is_far(&solids[shape], low, high))
        shape = solids[shape].if_outside;
    return shape;
}

#endif
