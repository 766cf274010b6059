#include "datawarehouse/files/slabs.h"

#include <string.h>

static int64_t parts_of(int64_t length, int64_t most)
{
    return (length + most - 1) / most;
}

slv_slabs slv_slabs_of(const int64_t *lengths, int dimensions, int64_t most_points)
{
    slv_slabs slabs = {dimensions - 1, .length = 1, .layer_points = 1};
    for (; slabs.dimension > 0 && slabs.layer_points * lengths[slabs.dimension] <= most_points;)
        slabs.layer_points *= lengths[slabs.dimension--];
    slabs.length = dimensions > 0 ? lengths[slabs.dimension] : 1;
    const int64_t most_layers = most_points / slabs.layer_points;
    slabs.layers = parts_of(slabs.length, parts_of(slabs.length, most_layers ? most_layers : 1));
    slabs.count = parts_of(slabs.length, slabs.layers);
    for (int n = 0; n < slabs.dimension; n++)
        slabs.count *= lengths[n];
    return slabs;
}

slv_range slv_span_of_slab(const slv_slabs *slabs, int64_t slab)
{
    const int64_t across = parts_of(slabs->length, slabs->layers);
    const int64_t before = slab / across * slabs->length;
    const int64_t first = slab % across * slabs->layers;
    const int64_t end =
        first + slabs->layers < slabs->length ? first + slabs->layers : slabs->length;
    return (slv_range){(before + first) * slabs->layer_points,
                       (before + end) * slabs->layer_points};
}

int64_t slv_slab_with(const slv_slabs *slabs, int64_t place)
{
    const int64_t layer = place / slabs->layer_points;
    return layer / slabs->length * parts_of(slabs->length, slabs->layers) +
           layer % slabs->length / slabs->layers;
}

int64_t slv_start_of(const slv_portion *portion)
{
    const int *at = portion->points.lo;
    const slv_box frame = portion->frame;
    const int64_t row =
        (int64_t)(at[2] - frame.lo[2]) * slv_box_length(frame, 1) + (at[1] - frame.lo[1]);
    return portion->before + row * slv_box_length(frame, 0) + (at[0] - frame.lo[0]);
}

int64_t slv_count_rows(const slv_portion *portion)
{
    return (int64_t)slv_box_length(portion->points, 1) * slv_box_length(portion->points, 2);
}

slv_portion slv_row_of(const slv_portion *portion, int64_t row)
{
    slv_portion made = *portion;
    made.points.lo[1] += (int)(row % slv_box_length(portion->points, 1));
    made.points.lo[2] += (int)(row / slv_box_length(portion->points, 1));
    for (int axis = 1; axis < 3; axis++)
        made.points.hi[axis] = made.points.lo[axis] + 1;
    return made;
}

int64_t slv_first_row_past(const slv_portion *portion, int64_t place)
{
    int64_t first = 0;
    for (int64_t end = slv_count_rows(portion); first < end;) {
        const int64_t middle = (first + end) / 2;
        const slv_portion row = slv_row_of(portion, middle);
        if (slv_start_of(&row) + slv_box_length(row.points, 0) > place)
            end = middle;
        else
            first = middle + 1;
    }
    return first;
}

static void move_bytes(char *in_array, char *in_buffer, size_t bytes, bool packing)
{
    memcpy(packing ? in_buffer : in_array, packing ? in_array : in_buffer, bytes);
}

/* The buffer starts at point `first` of the row. */
static void move_points(const slv_array *array, slv_box points, int first, char *in_buffer,
                        bool packing)
{
    if (slv_box_empty(points))
        return;
    const size_t size = slv_type_size(array->type);
    const int count = slv_box_length(points, 0);
    char *in_array = (char *)array->memory[SLV_HOST].data + slv_array_offset(array, points);
    in_buffer += (size_t)(points.lo[0] - first) * size * (size_t)array->components;
    if (array->components == 1) {
        move_bytes(in_array, in_buffer, size * (size_t)count, packing);
        return;
    }
    for (int i = 0; i < count; i++)
        for (int c = 0; c < array->components; c++, in_buffer += size)
            move_bytes(in_array + (size_t)(i + c * array->strides.component) * size, in_buffer,
                       size, packing);
}

static void move_row(const slv_var *var, const slv_field *field, slv_portion row, char *buffer,
                     bool packing)
{
    if (row.block) {
        const slv_array array =
            slv_block_in(field->arrays, row.block, var->centering == SLV_PER_PATCH);
        move_points(&array, row.points, row.points.lo[0], buffer, packing);
        return;
    }
    SLV_FOR_EACH (block, var->grid->layout->own)
        move_points(&field->arrays[block->array],
                    slv_box_intersect(row.points, slv_own_points(var, block)), row.points.lo[0],
                    buffer, packing);
}

void slv_pack_row(const slv_var *var, slv_portion row, void *buffer)
{
    move_row(var, &var->field, row, buffer, true);
}

void slv_unpack_row(const slv_var *var, slv_field *field, slv_portion row, void *buffer)
{
    move_row(var, field, row, buffer, false);
}
