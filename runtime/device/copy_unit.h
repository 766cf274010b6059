/* One unit of a copy's work. Both devices use this code, so that they get the same bits. */
#ifndef SLV_RUNTIME_DEVICE_COPY_UNIT_H
#define SLV_RUNTIME_DEVICE_COPY_UNIT_H

#include "runtime/device/resample.h"

/* Of a blend or an addition. */
SLV_FUNCTION double slv_weight_of(const slv_copy *copy)
{
    if (copy->kind == SLV_COPY_BLEND)
        return copy->factor * ((copy->entry ? *copy->entry : 0) + copy->offset);
    return copy->entry ? copy->factor * *copy->entry : copy->factor;
}

/* Several additions of one launch may meet in a point. */
SLV_FUNCTION void slv_sum_at(const slv_copy *copy, slv_type type, int64_t to, double term)
{
    void *element = (char *)copy->to + to * (int64_t)slv_type_size(type);
#ifdef __CUDA_ARCH__
    const double sum = slv_add_on_gpu_(type, element, term);
#else
    const double sum = slv_add_plainly_(type, element, term);
#endif
    if (copy->factor != 0)
        slv_check_sum_(copy->mishap, copy->factor, sum);
}

/* The bits stay as they are, those of a NaN too. */
SLV_FUNCTION void slv_move_at(const slv_copy *copy, slv_type type, int64_t to, int64_t from)
{
    if (type == SLV_DOUBLE)
        ((double *)copy->to)[to] = ((const double *)copy->from)[from];
    else if (type == SLV_FLOAT)
        ((float *)copy->to)[to] = ((const float *)copy->from)[from];
    else
        ((int *)copy->to)[to] = ((const int *)copy->from)[from];
}

/* The source ends where its next component would start. */
SLV_FUNCTION void slv_pack_bits_at(const slv_copy *copy, int64_t word)
{
    const int *from = (const int *)copy->from + 32 * word;
    const int64_t left = copy->from_component - 32 * word;
    const int count = left < 32 ? (int)left : 32;
    uint32_t bits = 0;
    for (int n = 0; n < count; n++)
        bits |= (uint32_t)(from[n] != 0) << n;
    ((uint32_t *)copy->to)[word] = bits;
}

/* In one loop, which the GPU does not unroll at the cost of every plain copy's registers. */
SLV_FUNCTION double slv_count_at(const slv_copy *copy, const slv_copy_box *box, int64_t from)
{
    const int in_plane = copy->finer[0] + copy->finer[1];
    int64_t sum = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int n = 0; n < 1 << (in_plane + copy->finer[2]); n++) {
        const int i = n & ((1 << copy->finer[0]) - 1);
        const int j = (n & ((1 << in_plane) - 1)) >> copy->finer[0];
        sum += ((const int *)
                    copy->from)[from + i + j * box->from.row + (n >> in_plane) * box->from.plane];
    }
    return (double)(sum > INT32_MAX ? INT32_MAX : sum < INT32_MIN ? INT32_MIN : sum);
}

/* How far a unit lies into its coarser cell. */
SLV_FUNCTION int slv_child_along(const slv_copy *copy, const slv_copy_box *box, int axis, int unit)
{
    return (box->start[axis] + unit) & ((1 << copy->finer[axis]) - 1);
}

SLV_FUNCTION double slv_value_for(const slv_copy *copy, const slv_copy_box *box, slv_type type,
                                  slv_copy_kind kind, int64_t to, int64_t from)
{
    if (kind == SLV_COPY_FILL)
        return copy->offset;
    /* Adding 0 makes -0 and +0 alike, as any later update would. */
    if (kind == SLV_COPY_ROUND)
        return rint(slv_load(type, copy->to, to) / copy->factor) * copy->factor + 0.0;
    if (kind == SLV_COPY_RESTRICT)
        return slv_average_at(copy, box, type, from);
    if (kind == SLV_COPY_COUNT)
        return slv_count_at(copy, box, from);
    const double value = slv_load(type, copy->from, from);
    return kind == SLV_COPY_AFFINE ? box->scale * value + box->shift : value;
}

/* From the first point that the box reads. */
SLV_FUNCTION int64_t slv_source_along(const slv_copy *copy, const slv_copy_box *box,
                                      slv_copy_kind kind, int axis, int unit)
{
    const int finer = copy->finer[axis];
    if (kind == SLV_COPY_REPEAT || kind == SLV_COPY_TO_FIRST)
        return ((box->start[axis] + unit) >> finer) - (box->start[axis] >> finer);
    return kind == SLV_COPY_RESTRICT || kind == SLV_COPY_COUNT ? (int64_t)unit << finer : unit;
}

/* The value is rounded first, as it would be in a message. */
SLV_FUNCTION double slv_added_at(const slv_copy *copy, slv_type type, int64_t to, double weight,
                                 double value)
{
    return slv_load(type, copy->to, to) +
           weight * (type == SLV_FLOAT ? (double)(float)value : value);
}

SLV_FUNCTION int64_t slv_source_of_unit(const slv_copy *copy, const slv_copy_box *box,
                                        slv_copy_kind kind, int i, int j, int k)
{
    return box->from.first + slv_source_along(copy, box, kind, 0, i) +
           slv_source_along(copy, box, kind, 1, j) * box->from.row +
           slv_source_along(copy, box, kind, 2, k) * box->from.plane;
}

/* What is to be stored at `to`, given the value for it. */
SLV_FUNCTION double slv_result_for(const slv_copy *copy, slv_type type, slv_copy_kind kind,
                                   bool adds, double weight, int64_t to, int64_t from, double value)
{
    if (kind == SLV_COPY_BLEND) {
        const double change = slv_load(type, copy->later, from) - value;
        value = adds ? change : value + weight * change;
    }
    return adds ? slv_added_at(copy, type, to, weight, value) : value;
}

/* `type`, `kind` and `adds` are the copy's, so that a caller can make them constants. */
SLV_FUNCTION void slv_copy_unit(const slv_copy *copy, const slv_copy_box *box, slv_type type,
                                slv_copy_kind kind, bool adds, double weight, int i, int j, int k,
                                int c)
{
    const int64_t from = slv_source_of_unit(copy, box, kind, i, j, k) + c * copy->from_component;
    int64_t to = box->to.first + c * copy->to_component;
    if (kind == SLV_COPY_INTERPOLATE) {
        const int unit[3] = {i, j, k};
        slv_interpolate_at(copy, box, type, to, from, unit);
        return;
    }
    to += i + j * box->to.row + k * box->to.plane;
    if (kind == SLV_COPY_BITS) {
        slv_pack_bits_at(copy, to);
        return;
    }
    if (kind == SLV_COPY_PLAIN && !adds) {
        slv_move_at(copy, type, to, from);
        return;
    }
    double value = slv_value_for(copy, box, type, kind, to, from);
    if (kind == SLV_COPY_TO_FIRST &&
        (slv_child_along(copy, box, 0, i) | slv_child_along(copy, box, 1, j) |
         slv_child_along(copy, box, 2, k)))
        value = 0;
    value = slv_result_for(copy, type, kind, adds, weight, to, from, value);
    if (kind == SLV_COPY_SUM)
        slv_sum_at(copy, type, to, value);
    else
        slv_store_as(type, copy->to, to, value);
}

#endif
