/* Interpolation and averaging, point by point. Tasks hash their inputs, so the constants and the
 * order of the arithmetic have to be the library's. refinement/test_resampling.c checks that those
 * have the documented properties. */
#include "property/oracle/field.h"

#include <stdio.h>
#include <stdlib.h>

/* One component of a coarse point, with its neighbours. Where it has none, it stands for them. */
typedef struct parent {
    double here;
    double below[3];
    double above[3];
    double slopes[3];
} parent;

static double coarse_value(const field *f, const int point[3], int axis, int step, int c)
{
    int at[3] = {point[0], point[1], point[2]};
    at[axis] += step;
    const double value = *element(f, at, c);
    if (!isnan(value))
        return value;
    fprintf(stderr, "level %d lacks %s at (%d, %d, %d), which the next level needs\n", f->mesh,
            desc_of(f)->name, at[0], at[1], at[2]);
    abort();
}

/* How many of a level's points share a coarser one, along an axis. */
static int siblings_along(const field *f, int level, int axis)
{
    return is_staggered(f->s, f->variable, axis) ? 1 : ratio_to_coarser(f->s, level, axis);
}

static bool is_sloped(const field *f, int axis)
{
    return siblings_along(f, f->mesh + 1, axis) > 1;
}

/* How far the outermost children are from their parent's centre, along an axis. */
static double spread_of(const field *f, int axis)
{
    return is_sloped(f, axis) ? 0.5 - 0.5 / ratio_to_coarser(f->s, f->mesh + 1, axis) : 0;
}

/* The central difference, but no steeper than would make a new extremum. */
static double limited(const field *f, double below, double above)
{
    const double spread = spread_of(f, 0) + spread_of(f, 1) + spread_of(f, 2);
    const double steepest = fmin(fmax(1 / spread, 1), 2);
    const double size =
        fmin((fabs(below) + fabs(above)) / 2, steepest * fmin(fabs(below), fabs(above)));
    return signbit(below) && signbit(above) ? -size : signbit(below) || signbit(above) ? 0 : size;
}

static void keep_sign(const field *f, parent *it)
{
    double swing = 0;
    double least = it->here;
    double most = it->here;
    for (int axis = 0; axis < 3; axis++) {
        swing += fabs(it->slopes[axis]) * spread_of(f, axis);
        least = fmin(least, fmin(it->below[axis], it->above[axis]));
        most = fmax(most, fmax(it->below[axis], it->above[axis]));
    }
    const double room = 0.999 * fabs(it->here);
    for (int axis = 0; axis < 3 && swing > room && (least >= 0 || most <= 0); axis++)
        it->slopes[axis] *= room / swing;
}

static parent parent_at(const field *f, const int point[3], int c)
{
    parent it = {.here = coarse_value(f, point, 0, 0, c)};
    for (int axis = 0; axis < 3; axis++) {
        const bool walled = has_walls(f->s, axis);
        const bool first = !is_sloped(f, axis) || (walled && point[axis] == 0);
        const bool last = !is_sloped(f, axis) || (walled && point[axis] == f->box.hi[axis] - 1);
        it.below[axis] = coarse_value(f, point, axis, first ? 0 : -1, c);
        it.above[axis] = coarse_value(f, point, axis, last ? 0 : 1, c);
        it.slopes[axis] = first || last
                              ? it.above[axis] - it.below[axis]
                              : limited(f, it.here - it.below[axis], it.above[axis] - it.here);
    }
    keep_sign(f, &it);
    return it;
}

/* If the sum of the components' sizes is level along an axis, their slopes must leave it so. */
static void keep_sum(parent *all, int count, int axis)
{
    double signs[MOST_COMPONENTS];
    double sum = 0;
    double from_below = 0;
    double to_above = 0;
    double variation = 0;
    double growths[2] = {0, 0}; /* of those that shrink, and of those that grow */
    for (int c = 0; c < count; c++) {
        const parent *it = &all[c];
        const double size = it->below[axis] + it->above[axis] + it->here;
        signs[c] = (size > 0) - (size < 0);
        sum += signs[c] * it->here;
        from_below += signs[c] * (it->here - it->below[axis]);
        to_above += signs[c] * (it->above[axis] - it->here);
        variation += fabs(it->here - it->below[axis]) + fabs(it->above[axis] - it->here);
        growths[signs[c] * it->slopes[axis] > 0] += fabs(signs[c] * it->slopes[axis]);
    }
    const double slope = fmax(fabs(from_below), fabs(to_above));
    for (int c = 0; c < count && slope < 1e-3 * sum && slope < 0.03 * variation; c++) {
        const double growth = signs[c] * all[c].slopes[axis];
        const double most = growths[growth < 0] + slope;
        if (growth != 0 && growths[growth > 0] > most)
            all[c].slopes[axis] *= most / growths[growth > 0];
    }
}

/* `place` is the child's, from 0 to 1 across its parent. */
static void child_of(const field *f, const int point[3], const double place[3], double *values)
{
    parent all[MOST_COMPONENTS];
    const int count = desc_of(f)->components;
    for (int c = 0; c < count; c++)
        all[c] = parent_at(f, point, c);
    for (int axis = 0; axis < 3; axis++)
        keep_sum(all, count, axis);
    for (int c = 0; c < count; c++) {
        const double *slopes = all[c].slopes;
        values[c] = all[c].here + (slopes[0] * (place[0] - 0.5) +
                                   (slopes[1] * (place[1] - 0.5) + slopes[2] * (place[2] - 0.5)));
    }
}

/* Faces and nodes lie on lines between the coarse ones, along x first. */
static void interpolate_along(const field *f, int axis, const int point[3], const double place[3],
                              double *values)
{
    if (axis < 0) {
        child_of(f, point, place, values);
        return;
    }
    interpolate_along(f, axis - 1, point, place, values);
    const double part = place[axis];
    if (!is_staggered(f->s, f->variable, axis) || part == 0)
        return;
    int next[3] = {point[0], point[1], point[2]};
    next[axis]++;
    double high[MOST_COMPONENTS] = {0};
    interpolate_along(f, axis - 1, next, place, high);
    for (int c = 0; c < desc_of(f)->components; c++)
        values[c] = part == 0.5  ? (values[c] + high[c]) / 2
                    : part < 0.5 ? values[c] + part * (high[c] - values[c])
                                 : high[c] + (1 - part) * (values[c] - high[c]);
}

void interpolate(const field *coarse, const int point[3], double *values)
{
    const scenario *s = coarse->s;
    int under[3];
    double place[3];
    for (int axis = 0; axis < 3; axis++) {
        const int ratio = ratio_to_coarser(s, coarse->mesh + 1, axis);
        under[axis] = point[axis] / ratio;
        place[axis] =
            (point[axis] % ratio + (is_staggered(s, coarse->variable, axis) ? 0 : 0.5)) / ratio;
    }
    const slv_var_desc *desc = desc_of(coarse);
    if (desc->type != SLV_INT)
        interpolate_along(coarse, 2, under, place, values);
    for (int c = 0; c < desc->components; c++)
        values[c] = desc->type == SLV_INT ? coarse_value(coarse, under, 0, 0, c)
                                          : rounded_to(desc->type, values[c]);
}

/* Of `width` points along each sloped axis. Halves are averaged in pairs of opposite corners. */
static double mean_from(const field *f, const int first[3], int width, int c)
{
    if (width == 1)
        return *element(f, first, c);
    double v[8] = {0};
    int count = 0;
    slv_box corners = {0};
    for (int axis = 0; axis < 3; axis++)
        corners.hi[axis] = 1 + (siblings_along(f, f->mesh, axis) > 1);
    SLV_FOR_BOX (corners, x, y, z) {
        const int half = width / 2;
        const int corner[3] = {first[0] + x * half, first[1] + y * half, first[2] + z * half};
        v[count++] = mean_from(f, corner, half, c);
    }
    if (count == 8)
        return (((v[0] + v[7]) + (v[3] + v[4])) + ((v[1] + v[6]) + (v[2] + v[5]))) / 8;
    return count == 4 ? ((v[0] + v[3]) + (v[1] + v[2])) / 4 : count == 2 ? (v[0] + v[1]) / 2 : v[0];
}

double mean_in(const field *f, slv_box box, int c)
{
    int axis = 2;
    while (axis >= 0 && box.hi[axis] - box.lo[axis] == 1)
        axis--;
    if (axis < 0)
        return *element(f, box.lo, c);
    slv_box high = box;
    box.hi[axis] = high.lo[axis] = (box.lo[axis] + box.hi[axis]) / 2;
    return (mean_in(f, box, c) + mean_in(f, high, c)) / 2;
}

void average(const field *fine, const int point[3], double *values)
{
    const int width = ratio_to_coarser(fine->s, fine->mesh, 0);
    const bool is_int = desc_of(fine)->type == SLV_INT;
    bool by_corners = !is_int;
    slv_box under;
    for (int axis = 0; axis < 3; axis++) {
        const int ratio = ratio_to_coarser(fine->s, fine->mesh, axis);
        by_corners = by_corners && (ratio == width || axis >= fine->s->dimensions);
        under.lo[axis] = point[axis] * ratio;
        under.hi[axis] = under.lo[axis] + (is_int ? 1 : siblings_along(fine, fine->mesh, axis));
    }
    for (int c = 0; c < desc_of(fine)->components; c++)
        values[c] = by_corners ? mean_from(fine, under.lo, width, c) : mean_in(fine, under, c);
}
