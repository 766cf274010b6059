/* Limits the correction of a coarse cell through one face at which a finer level ends.
 *
 * If the corrected cell would change its sign, or not be admissible, it and the fine cells across
 * the face move the same part of the way to their common mean. That conserves, and if any states
 * with their total are admissible then so is the mean. A cell with n such faces gives each a part
 * 1 / n of itself, so that they need not know of each other.
 *
 * `to` has the fine cells, `from` the flux register, which changes too, and `later` the coarse
 * cell. A box's scale is n, and the factor is that with which the register will correct the cell.
 */
#ifndef SLV_RUNTIME_DEVICE_REFLUX_LIMIT_H
#define SLV_RUNTIME_DEVICE_REFLUX_LIMIT_H

#include "runtime/device/resample_any.h"

#include <selvedge/variable.h>

typedef struct slv_interface_face {
    const slv_copy *copy;
    slv_siblings fine;
    int64_t at;      /* in the register */
    double per_flux; /* the change of the cell's part */
    double weight;   /* the volume of that part, over that of the fine cells */
} slv_interface_face;

SLV_FUNCTION double slv_measure_of_run(const slv_copy *copy, int centering, int axis, int first,
                                       int count)
{
    slv_weighted line[4] = {{0, 0}};
    for (int n = 0; n < count; n++)
        line[n].weight = slv_measure_along(copy->measures, centering, axis, first + n);
    return slv_mean_of_line(line, count).weight;
}

SLV_FUNCTION slv_interface_face slv_interface_face_at(const slv_parent *inner,
                                                      const slv_children *all)
{
    const slv_copy *copy = inner->copy;
    const slv_copy_box *box = inner->box;
    slv_interface_face it = {
        copy, {copy->to, box->to, {0, 0, 0}, {1, 1, 1}}, inner->from, box->scale * copy->factor, 1};
    it.fine.end.first = slv_place_in(box->to, all->lo[0], all->lo[1], all->lo[2]);
    const int normal = copy->side / 2;
    const int faces = SLV_FACE_X + normal;
    for (int axis = 0; axis < 3; axis++) {
        const int first = it.fine.start[axis] = box->start[axis] + all->lo[axis];
        const int count = it.fine.count[axis] = all->hi[axis] - all->lo[axis];
        const int ratio = 1 << copy->finer[axis];
        const int face = copy->side % 2 ? first + count : first;
        const int outside = axis != normal ? first : copy->side % 2 ? face : face - ratio;
        const double volume = slv_measure_of_run(copy, SLV_CELL, axis, outside, ratio);
        if (axis == normal)
            it.weight =
                volume / (box->scale * slv_measure_of_run(copy, SLV_CELL, axis, first, count));
        if (copy->measures)
            it.per_flux *= slv_measure_of_run(copy, faces, axis, axis == normal ? face : first,
                                              axis == normal ? 1 : count) /
                           volume;
    }
    return it;
}

/* One component on the two sides. */
typedef struct slv_sides {
    double before, corrected; /* the coarse cell */
    double fine, mean;
} slv_sides;

SLV_FUNCTION slv_sides slv_coarse_side(const slv_interface_face *it, int c)
{
    const slv_copy *copy = it->copy;
    const int64_t at = it->at + c * copy->from_component;
    const double before = slv_load(copy->type, copy->later, at);
    const slv_sides sides = {before, before + it->per_flux * slv_load(copy->type, copy->from, at),
                             0, 0};
    return sides;
}

SLV_FUNCTION slv_sides slv_both_sides(const slv_interface_face *it, int c)
{
    slv_sides sides = slv_coarse_side(it, c);
    slv_siblings fine = it->fine;
    fine.end.first += c * it->copy->to_component;
    sides.fine = slv_mean_of_siblings(it->copy, &fine);
    sides.mean = (it->weight * sides.corrected + sides.fine) / (it->weight + 1);
    return sides;
}

SLV_FUNCTION int slv_count_siblings(const slv_siblings *all)
{
    return all->count[0] * all->count[1] * all->count[2];
}

SLV_FUNCTION int64_t slv_place_of_sibling(const slv_siblings *all, int n)
{
    const int row = n / all->count[0];
    return slv_place_in(all->end, n % all->count[0], row % all->count[1], row / all->count[1]);
}

SLV_FUNCTION double slv_towards(double value, double mean, double part)
{
    return (1 - part) * value + part * mean;
}

/* The sign that the cell is to keep. One that is 0 must not take the opposite of its neighbours'.
 */
SLV_FUNCTION double slv_sign_to_keep(slv_sides sides)
{
    return (sides.before != 0 ? sides.before : -sides.corrected) > 0 ? 1 : -1;
}

/* The size that it keeps, so that rounding cannot undo the limit. */
SLV_FUNCTION double slv_least_size(slv_type type, slv_sides sides)
{
    const double size = fabs(sides.before);
    const double least = size / 65536 + (type == SLV_FLOAT ? 1e-30 : 1e-290);
    return size < least ? size : least;
}

/* How far one component has to move. It is 0 too if the fine cells have no sign to share. */
SLV_FUNCTION double slv_part_for_sign(const slv_interface_face *it, int c)
{
    const slv_copy *copy = it->copy;
    slv_sides sides = slv_coarse_side(it, c);
    const double sign = slv_sign_to_keep(sides);
    const double least = slv_least_size(copy->type, sides);
    const double corrected = sign * sides.corrected;
    if (!(corrected < least))
        return 0;
    for (int n = 0; n < slv_count_siblings(&it->fine); n++)
        if (sign * slv_load(copy->type, copy->to,
                            slv_place_of_sibling(&it->fine, n) + c * copy->to_component) <
            0)
            return 0;
    const double mean = sign * slv_both_sides(it, c).mean;
    if (!(mean >= 0 && mean > corrected))
        return 0;
    return mean > least ? (least - corrected) / (mean - corrected) : 1;
}

/* As in an interpolation, components whose sum is level must keep it so. */
SLV_FUNCTION bool slv_has_level_sum(const slv_interface_face *it)
{
    double step = 0;
    double variation = 0;
    for (int c = 0; c < it->copy->components; c++) {
        const slv_sides sides = slv_both_sides(it, c);
        const double size = sides.before + sides.fine;
        step += (size < 0 ? -1 : 1) * (sides.corrected - sides.fine);
        variation += fabs(sides.corrected - sides.fine);
    }
    return fabs(step) < 1e-3 * variation;
}

SLV_FUNCTION void slv_move_to_mean(const slv_interface_face *it, int c, double part, bool for_sign)
{
    const slv_copy *copy = it->copy;
    const slv_sides sides = slv_both_sides(it, c);
    for (int n = 0; n < slv_count_siblings(&it->fine); n++) {
        const int64_t at = slv_place_of_sibling(&it->fine, n) + c * copy->to_component;
        slv_store_as(copy->type, copy->to, at,
                     slv_towards(slv_load(copy->type, copy->to, at), sides.mean, part));
    }
    const double sign = slv_sign_to_keep(sides);
    const double least = slv_least_size(copy->type, sides);
    double coarse = slv_towards(sides.corrected, sides.mean, part);
    if (for_sign && sign * coarse < least && sign * sides.mean > least)
        coarse = sign * least; /* it was short only by rounding */
    slv_store_as(copy->type, (void *)copy->from, it->at + c * copy->from_component,
                 (coarse - sides.before) / it->per_flux);
}

SLV_FUNCTION void slv_keep_signs(const slv_interface_face *it)
{
    const int components = it->copy->components;
    double most = 0;
    for (int c = 0; c < components; c++) {
        const double part = slv_part_for_sign(it, c);
        most = part > most ? part : most;
    }
    const bool together = most > 0 && slv_has_level_sum(it);
    for (int c = 0; c < components && most > 0; c++) {
        const double part = slv_part_for_sign(it, c);
        if (together || part > 0)
            slv_move_to_mean(it, c, together ? most : part, part > 0);
    }
}

/* They are 0, 1 / 64, 1 / 16, 1 / 4 and 1. */
SLV_FUNCTION double slv_part_tried(int trial)
{
    return trial == 0 ? 0 : 1.0 / (1 << 2 * (SLV_LIMITS_TRIED - 1 - trial));
}

/* `extra` gets the coarse cell's states, for the user's kernel to judge. It has the register's
 * places once for each trial. */
SLV_FUNCTION void slv_try_limits(const slv_interface_face *it)
{
    const slv_copy *copy = it->copy;
    for (int c = 0; c < copy->components; c++) {
        const slv_sides sides = slv_both_sides(it, c);
        for (int trial = 0; trial < SLV_LIMITS_TRIED; trial++)
            slv_store_as(copy->type, copy->extra,
                         it->at + (c * SLV_LIMITS_TRIED + trial) * copy->from_component,
                         slv_towards(sides.corrected, sides.mean, slv_part_tried(trial)));
    }
}

/* `extra` has the verdicts on those. */
SLV_FUNCTION void slv_keep_admissible(const slv_interface_face *it)
{
    const slv_copy *copy = it->copy;
    const int *admitted = (const int *)copy->extra + it->at;
    if (admitted[0] || !admitted[(SLV_LIMITS_TRIED - 1) * copy->from_component])
        return;
    int trial = 1;
    while (!admitted[trial * copy->from_component])
        trial++;
    for (int c = 0; c < copy->components; c++)
        slv_move_to_mean(it, c, slv_part_tried(trial), false);
}

/* The register is complete only in the last substep, whose number is the offset. */
SLV_FUNCTION bool slv_limit_waits(const slv_copy *copy)
{
    return copy->kind == SLV_COPY_LIMIT && copy->entry && *copy->entry != copy->offset;
}

/* A unit is the coarse cell under the fine ones. */
SLV_FUNCTION void slv_limit_unit(const slv_copy *copy, const slv_copy_box *box, int i, int j, int k)
{
    if (slv_limit_waits(copy))
        return;
    const int unit[3] = {i, j, k};
    slv_children all;
    const slv_parent inner =
        slv_parent_at(copy, box, copy->type, slv_place_in(box->from, i, j, k), unit, &all);
    const slv_interface_face it = slv_interface_face_at(&inner, &all);
    if (copy->kind == SLV_COPY_TRY_LIMITS)
        slv_try_limits(&it);
    else if (copy->extra)
        slv_keep_admissible(&it);
    else
        slv_keep_signs(&it);
}

#endif
