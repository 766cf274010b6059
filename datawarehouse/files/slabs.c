#include "datawarehouse/files/slabs.h"

#include <libdeflate.h> /* the same CRC as zlib, many times faster, but it cannot combine two */
#include <string.h>
#include <zlib.h>

enum {
    SLAB_BYTES = 1 << 19 /* stays in the cache between its packing, its checksum and its write */
};

static size_t point_bytes(const slv_var *var)
{
    return slv_type_size(var->type) * (size_t)var->components;
}

slv_box slv_rank_points(const slv_var *var)
{
    const slv_store *store = var->grid->store;
    slv_box points = {0};
    for (int block = 0; block < store->block_count; block++)
        points = slv_box_around(points, slv_own_points(var, &store->blocks[block]));
    return points;
}

static int count_along(const slv_slabs *slabs, int axis)
{
    return (slv_box_length(slabs->whole, axis) - 1) / slabs->lengths[axis] + 1;
}

slv_slabs slv_slabs_of(const slv_var *var, slv_box points)
{
    if (slv_box_empty(points))
        return (slv_slabs){0};
    slv_slabs slabs = {.whole = points, .count = 1, .most_bytes = point_bytes(var)};
    for (int axis = 0; axis < 3; axis++) {
        slabs.lengths[axis] =
            slv_clamp((int)(SLAB_BYTES / slabs.most_bytes), 1, slv_box_length(points, axis));
        slabs.most_bytes *= (size_t)slabs.lengths[axis];
        slabs.count *= count_along(&slabs, axis);
    }
    return slabs;
}

slv_box slv_slab_at(const slv_slabs *slabs, int64_t index)
{
    slv_box slab = slabs->whole;
    for (int axis = 0; axis < 3; axis++) {
        slab.lo[axis] += (int)(index % count_along(slabs, axis)) * slabs->lengths[axis];
        slab.hi[axis] = slv_min(slab.hi[axis], slab.lo[axis] + slabs->lengths[axis]);
        index /= count_along(slabs, axis);
    }
    return slab;
}

static int64_t position_in(slv_box box, int i, int j, int k)
{
    const int64_t row = (int64_t)(k - box.lo[2]) * slv_box_length(box, 1) + (j - box.lo[1]);
    return row * slv_box_length(box, 0) + (i - box.lo[0]);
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

static void move_slab(const slv_var *var, const slv_field *field, slv_box slab, char *buffer,
                      bool packing)
{
    const slv_store *store = var->grid->store;
    for (int block = 0; block < store->block_count; block++) {
        const slv_array *array = &field->arrays[block];
        slv_box starts = slv_box_intersect(slab, slv_own_points(var, &store->blocks[block]));
        const int points = slv_box_length(starts, 0);
        starts.hi[0] = slv_min(starts.hi[0], starts.lo[0] + 1);
        SLV_FOR_BOX (starts, i, j, k)
            move_row(array,
                     (char *)array->memory[SLV_HOST].data +
                         slv_array_offset(array, (slv_box){.lo = {i, j, k}}),
                     buffer + (size_t)position_in(slab, i, j, k) * point_bytes(var), points,
                     packing);
    }
}

void slv_slab_pack(const slv_var *var, slv_box slab, void *buffer)
{
    move_slab(var, &var->field, slab, buffer, true);
}

void slv_slab_unpack(const slv_var *var, slv_field *field, slv_box slab, void *buffer)
{
    move_slab(var, field, slab, buffer, false);
}

/* A CRC is linear: each run adds its own, advanced over the bytes that follow it. */
uint32_t slv_slab_crc(const slv_var *var, slv_box slab, const void *buffer)
{
    const slv_box all = slv_var_box(var);
    slv_box starts = slab;
    int64_t run = 1;
    for (int axis = 0; axis < 3; axis++) {
        run *= slv_box_length(slab, axis);
        starts.hi[axis] = starts.lo[axis] + 1;
        if (slv_box_length(slab, axis) < slv_box_length(all, axis))
            break;
    }
    const size_t size = point_bytes(var);
    const Bytef *next = buffer;
    uLong crc = 0;
    SLV_FOR_BOX (starts, i, j, k) {
        const int64_t after = slv_box_volume(all) - position_in(all, i, j, k) - run;
        crc ^=
            crc32_combine(libdeflate_crc32(0, next, (size_t)run * size), 0, after * (int64_t)size);
        next += (size_t)run * size;
    }
    return (uint32_t)crc;
}
