/* Averages down and interpolates up at one coarse point, for any centering, ratios and measures. */
#ifndef SLV_RUNTIME_DEVICE_RESAMPLE_ANY_H
#define SLV_RUNTIME_DEVICE_RESAMPLE_ANY_H

#include "runtime/device/resample.h"

typedef struct slv_weighted {
    double value, weight;
} slv_weighted;

SLV_FUNCTION slv_weighted slv_mean_of_two(slv_weighted a, slv_weighted b)
{
    const double weight = a.weight + b.weight;
    const slv_weighted mean = {
        a.value == b.value ? a.value : (a.weight * a.value + b.weight * b.value) / weight, weight};
    return mean;
}

/* Of 1, 2 or 4. By halves, so that a mirror image gets the same bits. */
SLV_FUNCTION slv_weighted slv_mean_of_line(const slv_weighted line[4], int count)
{
    if (count == 1)
        return line[0];
    const slv_weighted low = slv_mean_of_two(line[0], line[1]);
    return count == 2 ? low : slv_mean_of_two(low, slv_mean_of_two(line[2], line[3]));
}

/* Some fine points under one coarse point. */
typedef struct slv_siblings {
    const void *array;
    slv_box_end end; /* it starts at the first */
    int start[3];    /* that one's index */
    int count[3];
} slv_siblings;

SLV_FUNCTION int64_t slv_place_in(slv_box_end end, int i, int j, int k)
{
    return end.first + i + j * end.row + k * end.plane;
}

SLV_FUNCTION slv_weighted slv_weighed(const slv_copy *copy, double value, int axis, int index)
{
    const slv_weighted it = {value,
                             slv_measure_along(copy->measures, copy->centering, axis, index)};
    return it;
}

SLV_FUNCTION double slv_mean_of_siblings(const slv_copy *copy, const slv_siblings *all)
{
    slv_weighted planes[4] = {{0, 0}};
    slv_weighted rows[4] = {{0, 0}};
    slv_weighted points[4] = {{0, 0}};
    for (int k = 0; k < all->count[2]; k++) {
        for (int j = 0; j < all->count[1]; j++) {
            for (int i = 0; i < all->count[0]; i++)
                points[i] = slv_weighed(
                    copy, slv_load(copy->type, all->array, slv_place_in(all->end, i, j, k)), 0,
                    all->start[0] + i);
            rows[j] = slv_weighed(copy, slv_mean_of_line(points, all->count[0]).value, 1,
                                  all->start[1] + j);
        }
        planes[k] =
            slv_weighed(copy, slv_mean_of_line(rows, all->count[1]).value, 2, all->start[2] + k);
    }
    return slv_mean_of_line(planes, all->count[2]).value;
}

/* Along an axis on which points lie between cells, one of the finer ones is at the same place. */
SLV_FUNCTION double slv_average_any_at(const slv_copy *copy, const slv_copy_box *box,
                                       const int unit[3], int c)
{
    slv_siblings all = {copy->from, box->from, {0, 0, 0}, {1, 1, 1}};
    all.end.first += c * copy->from_component;
    for (int axis = 0; axis < 3; axis++) {
        const int ratio = 1 << copy->finer[axis];
        all.end.first += slv_step_along(&box->from, axis) * unit[axis] * ratio;
        all.start[axis] = (box->start[axis] + unit[axis]) * ratio;
        all.count[axis] = copy->type == SLV_INT || (copy->stagger >> axis & 1) ? 1 : ratio;
    }
    return slv_mean_of_siblings(copy, &all);
}

/* What a slope and a curvature of 1 add to each child along an axis. Their means are 0. */
typedef struct slv_shapes {
    double linear[4];
    double quadratic[4];
} slv_shapes;

/* Returns the mean that it took away. */
SLV_FUNCTION double slv_remove_mean(const slv_parent *it, int axis, double values[4])
{
    const int ratio = 1 << it->copy->finer[axis];
    slv_weighted line[4] = {{0, 0}};
    for (int n = 0; n < ratio; n++)
        line[n] = slv_weighed(it->copy, values[n], axis, it->index[axis] * ratio + n);
    const double mean = slv_mean_of_line(line, ratio).value;
    for (int n = 0; n < ratio; n++)
        values[n] -= mean;
    return mean;
}

/* Also finds the centroid, and the steepest slope that then makes no new extrema. */
SLV_FUNCTION void slv_find_shapes(slv_parent *it, slv_shapes shapes[3])
{
    double farthest = 0;
    for (int axis = 0; axis < 3; axis++) {
        const bool sloped = slv_has_slope(it, axis);
        for (int n = 0; n < 4; n++) {
            const double offset = (n + 0.5) * slv_width_of(1 << it->copy->finer[axis]) - 0.5;
            shapes[axis].linear[n] = sloped ? offset : 0;
            shapes[axis].quadratic[n] = sloped ? offset * offset : 0;
        }
        if (!sloped)
            continue;
        it->centroid[axis] = slv_remove_mean(it, axis, shapes[axis].linear);
        slv_remove_mean(it, axis, shapes[axis].quadratic);
        farthest += slv_farthest_along(it, axis);
    }
    if (it->copy->measures && farthest * it->steepest > 1)
        it->steepest = farthest < 1 ? 1 / farthest : 1;
}

/* A parabola's mean over a child. At a wall it is a straight line. */
SLV_FUNCTION double slv_parabola_at(slv_line line, const slv_shapes *shapes, int child)
{
    const double slope = (line.above - line.below) * (line.one_sided ? 1 : 0.5);
    const double curvature = line.one_sided ? 0 : 0.5 * (line.above + line.below) - line.here;
    return line.here + (slope * shapes->linear[child] + curvature * shapes->quadratic[child]);
}

/* Along x in each row around the parent, then along y in each plane, and then along z. */
SLV_FUNCTION double slv_quadratic_at(const slv_parent *it, const slv_shapes shapes[3], int c,
                                     const int child[3])
{
    int lo[3];
    int hi[3];
    for (int axis = 0; axis < 3; axis++) {
        const int cells = it->copy->walled[axis];
        lo[axis] = slv_has_slope(it, axis) && !(cells && it->index[axis] == 0) ? -1 : 0;
        hi[axis] = slv_has_slope(it, axis) && !(cells && it->index[axis] == cells - 1) ? 1 : 0;
    }
    slv_box_end around = it->box->from;
    around.first = it->from + c * it->copy->from_component;
    double v[27];
    for (int n = 0; n < 27; n++) {
        int at[3] = {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
        for (int axis = 0; axis < 3; axis++)
            at[axis] = at[axis] < 0 ? lo[axis] : at[axis] * hi[axis];
        v[n] = slv_load(it->type, it->copy->from, slv_place_in(around, at[0], at[1], at[2]));
    }
    for (int axis = 0, count = 9; axis < 3; axis++, count /= 3) {
        for (int n = 0, first = 0; n < count; n++, first += 3) {
            const slv_line line = {v[first], v[first + 1], v[first + 2], hi[axis] - lo[axis] < 2};
            v[n] = slv_parabola_at(line, &shapes[axis], child[axis]);
        }
    }
    return v[0];
}

/* The coarse points that the children lie between. Corner n has a bit for each axis along which it
 * is the next one. */
typedef struct slv_corners {
    int axes;
    slv_flattening flattenings[8];
    slv_ramp ramps[8];
} slv_corners;

SLV_FUNCTION slv_parent slv_parent_at_corner(slv_parent it, int corner)
{
    const int64_t steps[3] = {1, it.box->from.row, it.box->from.plane};
    it.from += slv_corner_at(steps, corner);
    return it;
}

SLV_FUNCTION double slv_linear_at(const slv_copy *copy, const slv_corners *corners,
                                  const slv_shapes shapes[3], const int child[3])
{
    const double offsets[3] = {shapes[0].linear[child[0]], shapes[1].linear[child[1]],
                               shapes[2].linear[child[2]]};
    const int axes = corners->axes & ((child[0] > 0) + 2 * (child[1] > 0) + 4 * (child[2] > 0));
    if (axes == 0)
        return slv_ramp_value(corners->ramps, offsets);
    double v[8];
    for (int n = 0; n < 8; n++)
        v[n] = slv_ramp_value(&corners->ramps[n & axes], offsets);
    for (int axis = 0; axis < 3; axis++)
        for (int n = 0; n < 8 && (axes >> axis & 1); n += 2 << axis)
            v[n] = slv_between(v[n], v[n + (1 << axis)],
                               child[axis] * slv_width_of(1 << copy->finer[axis]));
    return v[0];
}

/* Only a constant is ever asked for beyond a wall, where it repeats the last cell. */
SLV_FUNCTION void slv_step_inside_walls(slv_parent *it)
{
    for (int axis = 0; axis < 3 && it->copy->stagger == 0; axis++) {
        const int cells = it->copy->walled[axis];
        const int inwards = cells ? (it->index[axis] < 0) - (it->index[axis] >= cells) : 0;
        it->from += inwards * slv_step_along(&it->box->from, axis);
    }
}

/* Writes all the components of the children. */
SLV_FUNCTION void slv_interpolate_any_at(slv_parent it, const slv_children *all)
{
    const slv_copy *copy = it.copy;
    const bool linear = copy->kind != SLV_COPY_QUADRATIC;
    slv_shapes shapes[3];
    slv_find_shapes(&it, shapes);
    slv_step_inside_walls(&it);
    slv_corners corners;
    corners.axes = 0;
    for (int axis = 0; axis < 3 && it.type != SLV_INT; axis++)
        corners.axes |= all->hi[axis] > all->base[axis] + 1 ? copy->stagger & 1 << axis : 0;
    const int count[3] = {all->hi[0] - all->lo[0], all->hi[1] - all->lo[1],
                          all->hi[2] - all->lo[2]};
    for (int c = 0; c < copy->components; c++) {
        for (int n = 0; linear && n <= corners.axes; n++) {
            if (n & ~corners.axes)
                continue;
            const slv_parent corner = slv_parent_at_corner(it, n);
            if (c == 0)
                corners.flattenings[n] = slv_flattening_at(&corner);
            corners.ramps[n] = slv_ramp_at(&corner, c, &corners.flattenings[n]);
        }
        for (int n = 0; n < count[0] * count[1] * count[2]; n++) {
            const int at[3] = {all->lo[0] + n % count[0], all->lo[1] + n / count[0] % count[1],
                               all->lo[2] + n / count[0] / count[1]};
            const int child[3] = {at[0] - all->base[0], at[1] - all->base[1], at[2] - all->base[2]};
            slv_store_as(it.type, copy->to,
                         slv_place_in(it.box->to, at[0], at[1], at[2]) + c * copy->to_component,
                         linear ? slv_linear_at(copy, &corners, shapes, child)
                                : slv_quadratic_at(&it, shapes, c, child));
        }
    }
}

#endif
