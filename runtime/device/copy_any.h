/* One unit of a copy of the last family, on either device. Its kind and type are not constants. */
#ifndef SLV_RUNTIME_DEVICE_COPY_ANY_H
#define SLV_RUNTIME_DEVICE_COPY_ANY_H

#include "runtime/device/copy_unit.h"
#include "runtime/device/face_divergence.h"
#include "runtime/device/reflux_limit.h"

/* The centering is that of the variable which is corrected: a cell through its faces, or a face
 * along its edges. A face without area, as on the axis of a cylinder, stays as it is. */
SLV_FUNCTION double slv_scale_at(const slv_copy *copy, const slv_copy_box *box, const int unit[3])
{
    const int normal = copy->side / 2;
    const int of_flux = copy->centering == SLV_CELL
                            ? SLV_FACE_X + normal
                            : SLV_EDGE_X + 3 - normal - (copy->centering - SLV_FACE_X);
    double scale = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int index = box->start[axis] + unit[axis];
        const double beyond = slv_measure_along(copy->measures, copy->centering, axis,
                                                index - (copy->side == 2 * axis));
        scale *= beyond > 0 ? slv_measure_along(copy->measures, of_flux, axis, index) / beyond : 0;
    }
    return scale;
}

SLV_FUNCTION bool slv_admits_siblings(const slv_copy *copy, const slv_copy_box *box,
                                      const int unit[3])
{
    slv_siblings all = {copy->extra, box->from, {0, 0, 0}, {1, 1, 1}};
    for (int axis = 0; axis < 3; axis++) {
        all.count[axis] = 1 << copy->finer[axis];
        const int child = slv_child_along(copy, box, axis, unit[axis]);
        all.end.first += (unit[axis] - child) * slv_step_along(&box->from, axis);
    }
    bool admits = true;
    for (int k = 0; k < all.count[2]; k++)
        for (int j = 0; j < all.count[1]; j++)
            for (int i = 0; i < all.count[0]; i++)
                admits = admits && ((const int *)all.array)[slv_place_in(all.end, i, j, k)];
    return admits;
}

SLV_FUNCTION double slv_any_value_at(const slv_copy *copy, const slv_copy_box *box,
                                     const int unit[3], int c)
{
    if (copy->kind == SLV_COPY_RESTRICT_ANY)
        return slv_average_any_at(copy, box, unit, c);
    const int64_t from =
        slv_place_in(box->from, unit[0], unit[1], unit[2]) + c * copy->from_component;
    if (copy->kind == SLV_COPY_SCALE)
        return slv_load(copy->type, copy->from, from) * slv_scale_at(copy, box, unit);
    return slv_load(copy->type, slv_admits_siblings(copy, box, unit) ? copy->from : copy->later,
                    from);
}

SLV_FUNCTION void slv_copy_any_unit(const slv_copy *copy, const slv_copy_box *box, int i, int j,
                                    int k, int c)
{
    const int unit[3] = {i, j, k};
    if (copy->kind == SLV_COPY_KEEP_DIVERGENCE) {
        slv_keep_divergence_at(copy, box, unit, c);
    } else if (copy->kind >= SLV_COPY_TRY_LIMITS) {
        slv_limit_unit(copy, box, i, j, k);
    } else if (slv_goes_by_parents(copy->kind)) {
        slv_children all;
        const slv_parent parent =
            slv_parent_at(copy, box, copy->type, slv_place_in(box->from, i, j, k), unit, &all);
        slv_interpolate_any_at(parent, &all);
    } else {
        const int64_t to = slv_place_in(box->to, i, j, k) + c * copy->to_component;
        const double value = slv_any_value_at(copy, box, unit, c);
        slv_store_as(copy->type, copy->to, to,
                     copy->adds ? slv_added_at(copy, copy->type, to, slv_weight_of(copy), value)
                                : value);
    }
}

#endif
