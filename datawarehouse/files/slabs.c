#include "datawarehouse/files/slabs.h"

#include "datawarehouse/refinement/hierarchy.h"

#include <libdeflate.h> /* the same CRC as zlib, many times faster, but it cannot combine two */
#include <string.h>
#include <zlib.h>

enum {
    SLAB_BYTES = 1 << 19 /* stays in the cache between its packing, its checksum and its write */
};

static int count_along(const slv_slabs *slabs, int axis)
{
    return (slv_box_length(slabs->whole.points, axis) - 1) / slabs->lengths[axis] + 1;
}

slv_slabs slv_slabs_of(const slv_var *var, slv_portion portion)
{
    slv_slabs slabs = {.whole = portion, .count = 1, .most_bytes = slv_bytes_each(var)};
    for (int axis = 0; axis < 3; axis++) {
        slabs.lengths[axis] = slv_clamp((int)(SLAB_BYTES / slabs.most_bytes), 1,
                                        slv_box_length(portion.points, axis));
        slabs.most_bytes *= (size_t)slabs.lengths[axis];
        slabs.count *= count_along(&slabs, axis);
    }
    return slabs;
}

slv_portion slv_slab_at(const slv_slabs *slabs, int64_t index)
{
    slv_box slab = slabs->whole.points;
    for (int axis = 0; axis < 3; axis++) {
        slab.lo[axis] += (int)(index % count_along(slabs, axis)) * slabs->lengths[axis];
        slab.hi[axis] = slv_min(slab.hi[axis], slab.lo[axis] + slabs->lengths[axis]);
        index /= count_along(slabs, axis);
    }
    return (slv_portion){slab, slabs->whole.block, slabs->whole.frame, slabs->whole.before};
}

static int64_t position_in(slv_box box, int i, int j, int k)
{
    const int64_t row = (int64_t)(k - box.lo[2]) * slv_box_length(box, 1) + (j - box.lo[1]);
    return row * slv_box_length(box, 0) + (i - box.lo[0]);
}

int64_t slv_slab_start(slv_portion slab)
{
    const int *first = slab.points.lo;
    return slab.before + position_in(slab.frame, first[0], first[1], first[2]);
}

static void move_bytes(char *in_array, char *in_buffer, size_t bytes, bool packing)
{
    memcpy(packing ? in_buffer : in_array, packing ? in_array : in_buffer, bytes);
}

static void move_row(const slv_array *array, char *in_array, char *in_buffer, int points,
                     bool packing)
{
    const size_t size = slv_type_size(array->type);
    if (array->components == 1) {
        move_bytes(in_array, in_buffer, size * (size_t)points, packing);
        return;
    }
    for (int i = 0; i < points; i++)
        for (int c = 0; c < array->components; c++, in_buffer += size)
            move_bytes(in_array + (size_t)(i + c * array->strides.component) * size, in_buffer,
                       size, packing);
}

static void move_rows(const slv_array *array, slv_box starts, slv_box slab, char *buffer,
                      bool packing)
{
    const size_t size = slv_type_size(array->type) * (size_t)array->components;
    const int points = slv_box_length(starts, 0);
    starts.hi[0] = slv_min(starts.hi[0], starts.lo[0] + 1);
    SLV_FOR_BOX (starts, i, j, k)
        move_row(array,
                 (char *)array->memory[SLV_HOST].data +
                     slv_array_offset(array, (slv_box){.lo = {i, j, k}}),
                 buffer + (size_t)position_in(slab, i, j, k) * size, points, packing);
}

static void move_slab(const slv_var *var, const slv_field *field, slv_portion slab, char *buffer,
                      bool packing)
{
    if (slab.block) {
        const slv_array array =
            slv_block_in(field->arrays, slab.block, var->centering == SLV_PER_PATCH);
        move_rows(&array, slab.points, slab.points, buffer, packing);
        return;
    }
    SLV_FOR_EACH (block, var->grid->layout->own)
        move_rows(&field->arrays[block->array],
                  slv_box_intersect(slab.points, slv_own_points(var, block)), slab.points, buffer,
                  packing);
}

void slv_slab_pack(const slv_var *var, slv_portion slab, void *buffer)
{
    move_slab(var, &var->field, slab, buffer, true);
}

void slv_slab_unpack(const slv_var *var, slv_field *field, slv_portion slab, void *buffer)
{
    move_slab(var, field, slab, buffer, false);
}

/* A CRC is linear: each run adds its own, advanced over the bytes that follow it. */
uint32_t slv_slab_crc(const slv_var *var, slv_portion slab, const void *buffer, int64_t bytes)
{
    slv_box starts = slab.points;
    int64_t run = 1;
    for (int axis = 0; axis < 3; axis++) {
        run *= slv_box_length(slab.points, axis);
        starts.hi[axis] = starts.lo[axis] + 1;
        if (slv_box_length(slab.points, axis) < slv_box_length(slab.frame, axis))
            break;
    }
    const size_t size = slv_bytes_each(var);
    const Bytef *next = buffer;
    uLong crc = 0;
    SLV_FOR_BOX (starts, i, j, k) {
        const int64_t end = slab.before + position_in(slab.frame, i, j, k) + run;
        crc ^= crc32_combine(libdeflate_crc32(0, next, (size_t)run * size), 0,
                             bytes - end * (int64_t)size);
        next += (size_t)run * size;
    }
    return (uint32_t)crc;
}
