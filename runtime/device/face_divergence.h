/* Sets a fine face within a coarse cell from the fine faces around that cell, so that all its fine
 * cells have the same net outflow.
 *
 * Straight lines between opposite sides would leave each an outflow through the y faces that varies
 * with x and z, and so on. The x faces cancel what varies with x alone, and half of what varies
 * with x and z together.
 *
 * `to` has the faces across the axis of `side`, and `from` and `later` those across the two axes
 * after it. Without measures, factor and offset are the areas of those over that of a face of `to`.
 * A box's scale is the number of the grid's axes. */
#ifndef SLV_RUNTIME_DEVICE_FACE_DIVERGENCE_H
#define SLV_RUNTIME_DEVICE_FACE_DIVERGENCE_H

#include "runtime/device/resample_any.h"

#include <selvedge/variable.h>

typedef struct slv_coarse_cell {
    const slv_copy *copy;
    slv_box_end end; /* it starts at its first fine cell, in each of the three arrays */
    int start[3];
    int axis;
} slv_coarse_cell;

SLV_FUNCTION double slv_area_at(const slv_coarse_cell *it, int normal, const int face[3])
{
    const slv_copy *copy = it->copy;
    if (!copy->measures)
        return normal == it->axis ? 1 : normal == (it->axis + 1) % 3 ? copy->factor : copy->offset;
    double area = 1;
    for (int axis = 0; axis < 3; axis++)
        area *= slv_measure_along(copy->measures, SLV_FACE_X + normal, axis,
                                  it->start[axis] + face[axis]);
    return area;
}

/* Through the coarse cell's low or high side, in line with a fine cell. */
SLV_FUNCTION double slv_flux_through(const slv_coarse_cell *it, int normal, int high,
                                     const int child[3])
{
    const slv_copy *copy = it->copy;
    int face[3] = {child[0], child[1], child[2]};
    face[normal] = high << copy->finer[normal];
    const void *array = normal == it->axis             ? copy->to
                        : normal == (it->axis + 1) % 3 ? copy->from
                                                       : copy->later;
    return slv_area_at(it, normal, face) *
           slv_load(copy->type, array, slv_place_in(it->end, face[0], face[1], face[2]));
}

/* The outflow across `normal` that the faces of `to` answer for, in one layer of fine cells. */
SLV_FUNCTION double slv_outflow_in_layer(const slv_coarse_cell *it, int normal, int layer,
                                         const int child[3])
{
    const int third = 3 - it->axis - normal;
    const int count = 1 << it->copy->finer[third];
    int at[3] = {0, 0, 0};
    at[it->axis] = layer;
    slv_weighted line[4] = {{0, 0}};
    for (int n = 0; n < count; n++) {
        at[third] = n;
        line[n].value = slv_flux_through(it, normal, 1, at) - slv_flux_through(it, normal, 0, at);
        line[n].weight = 1;
    }
    return 0.5 * (line[child[third]].value + slv_mean_of_line(line, count).value) *
           slv_width_of(1 << it->copy->finer[normal]);
}

/* The face is the low one of a fine cell. Sums go outwards from it, so that a mirror image gets the
 * same bits. */
SLV_FUNCTION void slv_keep_divergence_at(const slv_copy *copy, const slv_copy_box *box,
                                         const int unit[3], int c)
{
    slv_coarse_cell it = {copy, box->to, {0, 0, 0}, copy->side / 2};
    int child[3];
    for (int axis = 0; axis < 3; axis++) {
        child[axis] = unit[axis] & ((1 << copy->finer[axis]) - 1);
        it.start[axis] = box->start[axis] + unit[axis] - child[axis];
    }
    const int ratio = 1 << copy->finer[it.axis];
    const int layer = child[it.axis];
    if (layer == 0)
        return;
    it.end.first =
        slv_place_in(box->to, unit[0] - child[0], unit[1] - child[1], unit[2] - child[2]) +
        c * copy->to_component;
    double excess[2] = {0, 0};
    for (int other = 0; other < 2; other++) {
        const int normal = (it.axis + 1 + other) % 3;
        if (normal >= box->scale)
            continue;
        double below = 0;
        double above = 0;
        for (int n = layer - 1; n >= 0; n--)
            below += slv_outflow_in_layer(&it, normal, n, child);
        for (int n = layer; n < ratio; n++)
            above += slv_outflow_in_layer(&it, normal, n, child);
        excess[other] = ((ratio - layer) * below - layer * above) * slv_width_of(ratio);
    }
    const double flux =
        slv_between(slv_flux_through(&it, it.axis, 0, child),
                    slv_flux_through(&it, it.axis, 1, child), layer * slv_width_of(ratio)) -
        (excess[0] + excess[1]);
    slv_store_as(copy->type, copy->to, slv_place_in(it.end, child[0], child[1], child[2]),
                 flux / slv_area_at(&it, it.axis, child));
}

#endif
