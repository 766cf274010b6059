/* Moves many small boxes from one array to another, and may change their resolution on the way. It
 * makes every transfer on and between the levels of a refined grid. Both devices use this code, so
 * that they get the same bits. */
#ifndef SLV_RUNTIME_REMAP_H
#define SLV_RUNTIME_REMAP_H

#include "runtime/copy.h"

#include <selvedge/detail/sweep.h>

typedef enum slv_remap_kind {
    SLV_REMAP_COPY,
    SLV_REMAP_MIRROR,  /* scale * from + shift */
    SLV_REMAP_FILL,    /* offset */
    SLV_REMAP_BLEND,   /* the part factor * (*cell + offset) of the way from `from` to `later` */
    SLV_REMAP_AVERAGE, /* from a finer level */
    SLV_REMAP_PROLONG  /* from a coarser one */
} slv_remap_kind;

/* Where a box starts in an array, and its strides there. */
typedef struct slv_strip_end {
    int64_t first, row, plane;
} slv_strip_end;

/* A strip says nothing of its variable, so one table of them serves many. */
typedef struct slv_strip {
    slv_strip_end to, from;
    int extent[3]; /* in `to` */
    int start[3];  /* its first point there, as an index within the domain */
    double scale, shift;
} slv_strip;

typedef struct slv_remap {
    slv_remap_kind kind;
    slv_type type;
    int components;
    void *to;
    const void *from;
    const void *later;
    int64_t to_component, from_component;
    const slv_strip *strips;
    int strip_count;

    /* `to` grows by factor * the value, times *cell if that is given; or by a blend's step. */
    bool adds;
    double factor, offset;
    const double *cell;

    /* Between levels. */
    int finer[3];    /* the ratio, as a power of two */
    int face_axis;   /* -1 on cells */
    int walled[3];   /* the coarser level's cells between two walls, or 0 */
    double steepest; /* a slope is at most so many times either of its differences */
} slv_remap;

/* The most that makes no new extrema. Below 1 it would flatten straight lines too. */
static inline double slv_steepest_slope(const int finer[3], int face_axis)
{
    double farthest = 0; /* of a fine point from the middle of its coarse one, over all the axes */
    for (int axis = 0; axis < 3; axis++)
        farthest += axis == face_axis ? 0 : 0.5 - 0.5 / (1 << finer[axis]);
    return farthest > 0.5 ? fmax(1 / farthest, 1) : 2;
}

/* Of a blend or an addition. */
SLV_FUNCTION double slv_remap_weight(const slv_remap *remap)
{
    if (remap->kind == SLV_REMAP_BLEND)
        return remap->factor * ((remap->cell ? *remap->cell : 0) + remap->offset);
    return remap->cell ? remap->factor * *remap->cell : remap->factor;
}

SLV_FUNCTION void slv_store_as(slv_type type, void *array, int64_t at, double value)
{
    if (type == SLV_DOUBLE)
        ((double *)array)[at] = value;
    else if (type == SLV_FLOAT)
        ((float *)array)[at] = (float)value;
    else
        ((int *)array)[at] = (int)value;
}

/* 1 / ratio, without a division. */
SLV_FUNCTION double slv_width_of(int ratio)
{
    return ratio == 1 ? 1 : ratio == 2 ? 0.5 : 0.25;
}

/* As differences from the first, so that a constant stays exactly what it is. An int is no amount,
 * so it takes the first alone. */
SLV_FUNCTION double slv_average_at(const slv_remap *remap, const slv_strip *strip, slv_type type,
                                   int64_t from)
{
    const double first = slv_load(type, remap->from, from);
    int counts[3];
    for (int axis = 0; axis < 3; axis++)
        counts[axis] = axis == remap->face_axis || type == SLV_INT ? 1 : 1 << remap->finer[axis];
    double sum = 0;
    for (int k = 0; k < counts[2]; k++)
        for (int j = 0; j < counts[1]; j++)
            for (int i = 0; i < counts[0]; i++)
                sum += slv_load(type, remap->from,
                                from + i + j * strip->from.row + k * strip->from.plane) -
                       first;
    return first +
           sum * slv_width_of(counts[0]) * slv_width_of(counts[1]) * slv_width_of(counts[2]);
}

/* The generalised minmod of the differences on the two sides. */
SLV_FUNCTION double slv_limited_slope(double below, double above, double steepest)
{
    const double sign = copysign(0.5, below) + copysign(0.5, above);
    const double central = 0.5 * (fabs(below) + fabs(above));
    const double bound = steepest * (fabs(below) < fabs(above) ? fabs(below) : fabs(above));
    return sign * (central < bound ? central : bound);
}

typedef struct slv_ramp {
    double value;
    double slopes[3];
} slv_ramp;

/* Nothing limits the one difference at a wall. But if a point and its neighbours have one sign,
 * the finer ones keep that, by a margin that outlasts rounding. */
SLV_FUNCTION void slv_keep_sign(slv_ramp *ramp, const int finer[3], double least, double most)
{
    double swing = 0;
    for (int axis = 0; axis < 3; axis++)
        swing += fabs(ramp->slopes[axis]) * (0.5 - 0.5 * slv_width_of(1 << finer[axis]));
    const double room = 0.999 * fabs(ramp->value);
    if (swing <= room || (least < 0 && most > 0))
        return;
    for (int axis = 0; axis < 3; axis++)
        ramp->slopes[axis] *= room / swing;
}

SLV_FUNCTION slv_ramp slv_ramp_at(const slv_remap *remap, const slv_strip *strip, slv_type type,
                                  int64_t from, const int index[3])
{
    const double here = slv_load(type, remap->from, from);
    slv_ramp ramp = {here, {0, 0, 0}};
    const int64_t steps[3] = {1, strip->from.row, strip->from.plane};
    double least = here;
    double most = here;
    bool at_wall = false;
    for (int axis = 0; axis < 3; axis++) {
        const int cells = remap->walled[axis];
        if (type == SLV_INT || !remap->finer[axis] || axis == remap->face_axis || cells == 1)
            continue;
        const bool first = cells && index[axis] == 0;
        const bool last = cells && index[axis] == cells - 1;
        const double below = first ? here : slv_load(type, remap->from, from - steps[axis]);
        const double above = last ? here : slv_load(type, remap->from, from + steps[axis]);
        ramp.slopes[axis] = first || last
                                ? above - below
                                : slv_limited_slope(here - below, above - here, remap->steepest);
        at_wall = at_wall || first || last;
        least = slv_merge(SLV_REDUCE_MIN, least, slv_merge(SLV_REDUCE_MIN, below, above));
        most = slv_merge(SLV_REDUCE_MAX, most, slv_merge(SLV_REDUCE_MAX, below, above));
    }
    if (at_wall)
        slv_keep_sign(&ramp, remap->finer, least, most);
    return ramp;
}

SLV_FUNCTION double slv_ramp_value(const slv_ramp *ramp, const double offsets[3])
{
    return ramp->value + (ramp->slopes[0] * offsets[0] +
                          (ramp->slopes[1] * offsets[1] + ramp->slopes[2] * offsets[2]));
}

/* Writes the strip's points under one coarse point. A face lies between two coarse ones. */
SLV_FUNCTION void slv_prolong_at(const slv_remap *remap, const slv_strip *strip, slv_type type,
                                 int64_t to, int64_t from, const int unit[3])
{
    const int face = type == SLV_INT ? -1 : remap->face_axis;
    const int64_t steps[3] = {1, strip->from.row, strip->from.plane};
    int index[3];
    int base[3]; /* the first point under it, counted from the strip's */
    int lo[3];
    int hi[3];
    double width[3];
    for (int axis = 0; axis < 3; axis++) {
        const int ratio = 1 << remap->finer[axis];
        index[axis] = (strip->start[axis] >> remap->finer[axis]) + unit[axis];
        base[axis] = index[axis] * ratio - strip->start[axis];
        lo[axis] = base[axis] > 0 ? base[axis] : 0;
        hi[axis] =
            base[axis] + ratio < strip->extent[axis] ? base[axis] + ratio : strip->extent[axis];
        width[axis] = slv_width_of(ratio);
    }
    const slv_ramp near = slv_ramp_at(remap, strip, type, from, index);
    const slv_ramp next = face >= 0 && hi[face] > base[face] + 1
                              ? slv_ramp_at(remap, strip, type, from + steps[face], index)
                              : near;
    for (int k = lo[2]; k < hi[2]; k++) {
        for (int j = lo[1]; j < hi[1]; j++) {
            for (int i = lo[0]; i < hi[0]; i++) {
                const int child[3] = {i - base[0], j - base[1], k - base[2]};
                const double offsets[3] = {(child[0] + 0.5) * width[0] - 0.5,
                                           (child[1] + 0.5) * width[1] - 0.5,
                                           (child[2] + 0.5) * width[2] - 0.5};
                double value = slv_ramp_value(&near, offsets);
                if (face >= 0 && child[face] > 0)
                    value += child[face] * width[face] * (slv_ramp_value(&next, offsets) - value);
                slv_store_as(type, remap->to, to + i + j * strip->to.row + k * strip->to.plane,
                             value);
            }
        }
    }
}

/* A unit of work is a point of `to`, or in a prolongation a point of `from`. */
SLV_FUNCTION int slv_units_along(const slv_remap *remap, const slv_strip *strip, int axis)
{
    const int start = strip->start[axis];
    const int finer = remap->kind == SLV_REMAP_PROLONG ? remap->finer[axis] : 0;
    return ((start + strip->extent[axis] - 1) >> finer) - (start >> finer) + 1;
}

/* `type`, `kind` and `adds` are the remap's, so that a caller can make them constants. */
SLV_FUNCTION void slv_remap_unit(const slv_remap *remap, const slv_strip *strip, slv_type type,
                                 slv_remap_kind kind, bool adds, double weight, int i, int j, int k,
                                 int c)
{
    const bool averages = kind == SLV_REMAP_AVERAGE;
    const int64_t from = strip->from.first + c * remap->from_component +
                         (averages ? (int64_t)i << remap->finer[0] : i) +
                         (averages ? j << remap->finer[1] : j) * strip->from.row +
                         (averages ? k << remap->finer[2] : k) * strip->from.plane;
    int64_t to = strip->to.first + c * remap->to_component;
    if (kind == SLV_REMAP_PROLONG) {
        const int unit[3] = {i, j, k};
        slv_prolong_at(remap, strip, type, to, from, unit);
        return;
    }
    to += i + j * strip->to.row + k * strip->to.plane;
    double value = kind == SLV_REMAP_FILL ? remap->offset
                   : averages             ? slv_average_at(remap, strip, type, from)
                                          : slv_load(type, remap->from, from);
    if (kind == SLV_REMAP_MIRROR)
        value = strip->scale * value + strip->shift;
    if (kind == SLV_REMAP_BLEND) {
        const double change = slv_load(type, remap->later, from) - value;
        value = adds ? change : value + weight * change;
    }
    /* Rounded first, as it would be in a message. */
    if (adds)
        value = slv_load(type, remap->to, to) +
                weight * (type == SLV_FLOAT ? (double)(float)value : value);
    slv_store_as(type, remap->to, to, value);
}

SLV_BEGIN_C
void slv_remap_on_host(const slv_remap *remap);
SLV_END_C

#endif
