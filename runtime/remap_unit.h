/* One unit of a remap's work. Both devices use this code, so that they get the same bits. */
#ifndef SLV_RUNTIME_REMAP_UNIT_H
#define SLV_RUNTIME_REMAP_UNIT_H

#include "runtime/resample.h"

/* A prolongation takes its components together. */
SLV_FUNCTION int slv_units_at_a_point(const slv_remap *remap)
{
    return remap->kind == SLV_REMAP_PROLONG ? 1 : remap->components;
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

#endif
