/* Averages down and interpolates up, at one coarse point. Both conserve, keep a sign and a level
 * sum of components, and give a mirror image the same bits. */
#ifndef SLV_RUNTIME_DEVICE_RESAMPLE_H
#define SLV_RUNTIME_DEVICE_RESAMPLE_H

#include "runtime/device/copy.h"

/* 1 / ratio, without a division. */
SLV_FUNCTION double slv_width_of(int ratio)
{
    return ratio == 1 ? 1 : ratio == 2 ? 0.5 : 0.25;
}

/* Of a copy on cells, which gives -1, or on faces. */
SLV_FUNCTION int slv_face_of(const slv_copy *copy)
{
    return copy->stagger ? copy->stagger >> 1 : -1;
}

SLV_FUNCTION int64_t slv_step_along(const slv_box_end *end, int axis)
{
    return axis == 0 ? 1 : axis == 1 ? end->row : end->plane;
}

/* The mean of two points along each of `axes` steps. Opposite corners are added first, so that a
 * mirror image gets the same bits, and a constant stays exactly what it is. */
SLV_FUNCTION double slv_mean_of_corners(const double v[8], int axes)
{
    if (axes == 3)
        return (((v[0] + v[7]) + (v[3] + v[4])) + ((v[1] + v[6]) + (v[2] + v[5]))) * 0.125;
    return axes == 2 ? ((v[0] + v[3]) + (v[1] + v[2])) * 0.25 : (v[0] + v[1]) * 0.5;
}

SLV_FUNCTION int64_t slv_corner_at(const int64_t steps[3], int corner)
{
    return (corner & 1 ? steps[0] : 0) + (corner & 2 ? steps[1] : 0) + (corner & 4 ? steps[2] : 0);
}

SLV_FUNCTION double slv_halved_at(const slv_copy *copy, slv_type type, int64_t from,
                                  const int64_t steps[3], int axes)
{
    double corners[8] = {0};
    for (int n = 0; n < 1 << axes; n++)
        corners[n] = slv_load(type, copy->from, from + slv_corner_at(steps, n));
    return slv_mean_of_corners(corners, axes);
}

/* Ratio 4 halves twice. */
SLV_FUNCTION double slv_mean_at(const slv_copy *copy, slv_type type, int64_t from,
                                const int64_t steps[3], int axes)
{
    if (copy->finer[0] == 1)
        return slv_halved_at(copy, type, from, steps, axes);
    double corners[8] = {0};
    for (int n = 0; n < 1 << axes; n++)
        corners[n] = slv_halved_at(copy, type, from + 2 * slv_corner_at(steps, n), steps, axes);
    return slv_mean_of_corners(corners, axes);
}

/* An int is no amount, so it takes the first alone. Constant counts keep the corners in
 * registers. */
SLV_FUNCTION double slv_average_at(const slv_copy *copy, const slv_copy_box *box, slv_type type,
                                   int64_t from)
{
    const int face = slv_face_of(copy);
    const int axes = 1 + (copy->finer[1] > 0) + (copy->finer[2] > 0) - (face >= 0);
    if (type == SLV_INT || axes == 0)
        return slv_load(type, copy->from, from);
    const int64_t steps[3] = {face == 0 ? box->from.row : 1,
                              face == 0 || face == 1 ? box->from.plane : box->from.row,
                              box->from.plane};
    return axes == 3   ? slv_mean_at(copy, type, from, steps, 3)
           : axes == 2 ? slv_mean_at(copy, type, from, steps, 2)
                       : slv_mean_at(copy, type, from, steps, 1);
}

/* The generalised minmod of the differences on the two sides. */
SLV_FUNCTION double slv_limited_slope(double below, double above, double steepest)
{
    const double sign = copysign(0.5, below) + copysign(0.5, above);
    const double central = 0.5 * (fabs(below) + fabs(above));
    const double bound = steepest * (fabs(below) < fabs(above) ? fabs(below) : fabs(above));
    return sign * (central < bound ? central : bound);
}

/* A coarse point that is being interpolated. */
typedef struct slv_parent {
    const slv_copy *copy;
    const slv_copy_box *box;
    slv_type type;
    int64_t from;
    int index[3];
    double steepest;
    double centroid[3]; /* from its middle, in its widths */
} slv_parent;

/* Its value and those beside it. A neighbour that does not count repeats the point. */
typedef struct slv_line {
    double below, here, above;
    bool one_sided;
} slv_line;

SLV_FUNCTION bool slv_has_slope(const slv_parent *it, int axis)
{
    const slv_copy *copy = it->copy;
    return it->type != SLV_INT && copy->finer[axis] && !(copy->stagger >> axis & 1) &&
           copy->walled[axis] != 1 && copy->kind != SLV_COPY_CONSTANT;
}

/* Of a finer point from the centroid. */
SLV_FUNCTION double slv_farthest_along(const slv_parent *it, int axis)
{
    return (0.5 - 0.5 * slv_width_of(1 << it->copy->finer[axis])) + fabs(it->centroid[axis]);
}

SLV_FUNCTION slv_line slv_line_at(const slv_parent *it, int c, int axis)
{
    const slv_copy *copy = it->copy;
    const int64_t from = it->from + c * copy->from_component;
    const int64_t step = slv_step_along(&it->box->from, axis);
    const int cells = copy->walled[axis];
    const bool first = cells && it->index[axis] == 0;
    const bool last = cells && it->index[axis] == cells - 1;
    const double here = slv_load(it->type, copy->from, from);
    const slv_line line = {first ? here : slv_load(it->type, copy->from, from - step), here,
                           last ? here : slv_load(it->type, copy->from, from + step),
                           first || last};
    return line;
}

typedef struct slv_ramp {
    double value;
    double slopes[3];
} slv_ramp;

/* If a point and its neighbours have one sign, the finer ones keep that, by a margin that outlasts
 * rounding. The limiter alone leaves none, and does nothing at a wall. */
SLV_FUNCTION void slv_keep_sign(slv_ramp *ramp, const slv_parent *it, int c)
{
    double swing = 0;
    for (int axis = 0; axis < 3; axis++)
        if (slv_has_slope(it, axis))
            swing += fabs(ramp->slopes[axis]) * slv_farthest_along(it, axis);
    const double margin = 1e-300; /* near underflow, rounding is not relative */
    const double room = 0.999 * fabs(ramp->value) - margin;
    if (swing <= room || swing == 0)
        return;
    bool positive = ramp->value > 0;
    bool negative = ramp->value < 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!slv_has_slope(it, axis))
            continue;
        const slv_line line = slv_line_at(it, c, axis);
        positive = positive || line.below > 0 || line.above > 0;
        negative = negative || line.below < 0 || line.above < 0;
    }
    const double factor = positive && negative ? 1 : room > 0 ? room / swing : 0;
    for (int axis = 0; axis < 3; axis++)
        ramp->slopes[axis] *= factor;
}

SLV_FUNCTION slv_ramp slv_limited_ramp(const slv_parent *it, int c)
{
    const slv_copy *copy = it->copy;
    slv_ramp ramp = {slv_load(it->type, copy->from, it->from + c * copy->from_component),
                     {0, 0, 0}};
    for (int axis = 0; axis < 3; axis++) {
        if (!slv_has_slope(it, axis))
            continue;
        const slv_line line = slv_line_at(it, c, axis);
        ramp.slopes[axis] =
            line.one_sided
                ? line.above - line.below
                : slv_limited_slope(line.here - line.below, line.above - line.here, it->steepest);
    }
    slv_keep_sign(&ramp, it, c);
    return ramp;
}

/* Components whose sum is level, as that of mass fractions is, lose that when each is limited by
 * itself. So those that grow along an axis, or else those that shrink, are flattened until the sum
 * is level again. Flattening makes no new extrema. */
typedef struct slv_flattening {
    bool any;
    double of_growing[3];
    double of_shrinking[3];
} slv_flattening;

/* A component counts by its size, so that one which changes sign in a mirror counts alike there. */
SLV_FUNCTION double slv_sign_of_line(slv_line line)
{
    const double sum = (line.below + line.above) + line.here;
    return (sum > 0) - (sum < 0);
}

/* The steepest that the sum may be, or a negative number if it is not level. */
SLV_FUNCTION double slv_slope_of_level_sum(const slv_parent *it, int axis)
{
    if (!slv_has_slope(it, axis))
        return -1;
    double sum = 0;
    double from_below = 0;
    double to_above = 0;
    double variation = 0;
    for (int c = 0; c < it->copy->components; c++) {
        const slv_line line = slv_line_at(it, c, axis);
        const double sign = slv_sign_of_line(line);
        sum += sign * line.here;
        from_below += sign * (line.here - line.below);
        to_above += sign * (line.above - line.here);
        variation += fabs(line.here - line.below) + fabs(line.above - line.here);
    }
    const double slope = fabs(from_below) > fabs(to_above) ? fabs(from_below) : fabs(to_above);
    return slope < 1e-3 * sum && slope < 0.03 * variation ? slope : -1;
}

SLV_FUNCTION double slv_growth_along(const slv_parent *it, int c, const slv_ramp *ramp, int axis)
{
    return slv_has_slope(it, axis) ? slv_sign_of_line(slv_line_at(it, c, axis)) * ramp->slopes[axis]
                                   : 0;
}

SLV_FUNCTION double slv_factor_down_to(double value, double most)
{
    return value > most ? most / value : 1;
}

SLV_FUNCTION slv_flattening slv_flattening_at(const slv_parent *it)
{
    slv_flattening found = {false, {1, 1, 1}, {1, 1, 1}};
    if (it->copy->components == 1)
        return found;
    const double allowed[3] = {slv_slope_of_level_sum(it, 0), slv_slope_of_level_sum(it, 1),
                               slv_slope_of_level_sum(it, 2)};
    found.any = allowed[0] >= 0 || allowed[1] >= 0 || allowed[2] >= 0;
    if (!found.any)
        return found;
    double growing[3] = {0, 0, 0};
    double shrinking[3] = {0, 0, 0};
    for (int c = 0; c < it->copy->components; c++) {
        const slv_ramp ramp = slv_limited_ramp(it, c);
        for (int axis = 0; axis < 3; axis++) {
            const double growth = allowed[axis] < 0 ? 0 : slv_growth_along(it, c, &ramp, axis);
            growing[axis] += growth > 0 ? growth : 0;
            shrinking[axis] -= growth < 0 ? growth : 0;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        const double excess = allowed[axis] < 0 ? 0 : allowed[axis];
        found.of_growing[axis] = slv_factor_down_to(growing[axis], shrinking[axis] + excess);
        found.of_shrinking[axis] = slv_factor_down_to(shrinking[axis], growing[axis] + excess);
    }
    return found;
}

SLV_FUNCTION slv_ramp slv_ramp_at(const slv_parent *it, int c, const slv_flattening *flattening)
{
    slv_ramp ramp = slv_limited_ramp(it, c);
    if (!flattening->any)
        return ramp;
    for (int axis = 0; axis < 3; axis++) {
        const double growth = slv_growth_along(it, c, &ramp, axis);
        ramp.slopes[axis] *= growth > 0   ? flattening->of_growing[axis]
                             : growth < 0 ? flattening->of_shrinking[axis]
                                          : 1;
    }
    return ramp;
}

SLV_FUNCTION double slv_ramp_value(const slv_ramp *ramp, const double offsets[3])
{
    return ramp->value + (ramp->slopes[0] * offsets[0] +
                          (ramp->slopes[1] * offsets[1] + ramp->slopes[2] * offsets[2]));
}

/* From the nearer end, so that a mirror image gets the same bits. */
SLV_FUNCTION double slv_between(double low, double high, double part)
{
    if (part == 0.5)
        return 0.5 * (low + high);
    return part < 0.5 ? low + part * (high - low) : high + (1 - part) * (low - high);
}

/* The box's points under one coarse point, counted from its first. */
typedef struct slv_children {
    int base[3]; /* the first under the point, which the box may lack */
    int lo[3];
    int hi[3];
} slv_children;

/* The entry for the axis of the faces. It is 0 on cells, and for ints. */
SLV_FUNCTION int slv_along_faces(const slv_copy *copy, slv_type type, const int entries[3])
{
    const int face = type == SLV_INT ? -1 : slv_face_of(copy);
    return face == 0 ? entries[0] : face == 1 ? entries[1] : face == 2 ? entries[2] : 0;
}

/* A face lies between two coarse ones. */
SLV_FUNCTION void slv_write_children(const slv_parent *it, const slv_children *all, int64_t to,
                                     const slv_ramp *near, const slv_ramp *next)
{
    const slv_copy *copy = it->copy;
    const double width[3] = {slv_width_of(1 << copy->finer[0]), slv_width_of(1 << copy->finer[1]),
                             slv_width_of(1 << copy->finer[2])};
    for (int k = all->lo[2]; k < all->hi[2]; k++) {
        for (int j = all->lo[1]; j < all->hi[1]; j++) {
            for (int i = all->lo[0]; i < all->hi[0]; i++) {
                const int child[3] = {i - all->base[0], j - all->base[1], k - all->base[2]};
                const double offsets[3] = {(child[0] + 0.5) * width[0] - 0.5,
                                           (child[1] + 0.5) * width[1] - 0.5,
                                           (child[2] + 0.5) * width[2] - 0.5};
                double value = slv_ramp_value(near, offsets);
                const int beyond = slv_along_faces(copy, it->type, child);
                if (beyond > 0)
                    value = slv_between(value, slv_ramp_value(next, offsets),
                                        copy->finer[0] == 1 ? 0.5 : beyond * 0.25);
                slv_store_as(it->type, copy->to,
                             to + i + j * it->box->to.row + k * it->box->to.plane, value);
            }
        }
    }
}

/* The parent that is a unit of a box, and its children there. */
SLV_FUNCTION slv_parent slv_parent_at(const slv_copy *copy, const slv_copy_box *box, slv_type type,
                                      int64_t from, const int unit[3], slv_children *all)
{
    slv_parent it = {copy, box, type, from, {0, 0, 0}, copy->steepest, {0, 0, 0}};
    for (int axis = 0; axis < 3; axis++) {
        const int ratio = 1 << copy->finer[axis];
        it.index[axis] = (box->start[axis] >> copy->finer[axis]) + unit[axis];
        const int base = all->base[axis] = it.index[axis] * ratio - box->start[axis];
        all->lo[axis] = base > 0 ? base : 0;
        all->hi[axis] = base + ratio < box->extent[axis] ? base + ratio : box->extent[axis];
    }
    return it;
}

/* Writes all the components of the box's points under one coarse point. */
SLV_FUNCTION void slv_interpolate_at(const slv_copy *copy, const slv_copy_box *box, slv_type type,
                                     int64_t to, int64_t from, const int unit[3])
{
    slv_children all;
    const slv_parent near = slv_parent_at(copy, box, type, from, unit, &all);
    const bool has_next =
        slv_along_faces(copy, type, all.hi) > slv_along_faces(copy, type, all.base) + 1;
    slv_parent next = near;
    next.from += slv_step_along(&box->from, slv_face_of(copy));
    const slv_flattening of_near = slv_flattening_at(&near);
    const slv_flattening of_next = has_next ? slv_flattening_at(&next) : of_near;
    for (int c = 0; c < copy->components; c++) {
        const slv_ramp low = slv_ramp_at(&near, c, &of_near);
        const slv_ramp high = has_next ? slv_ramp_at(&next, c, &of_next) : low;
        slv_write_children(&near, &all, to + c * copy->to_component, &low, &high);
    }
}

#endif
