/* One box of values, which may have a copy in each memory space. */
#ifndef SLV_DATAWAREHOUSE_MESH_ARRAY_H
#define SLV_DATAWAREHOUSE_MESH_ARRAY_H

#include "runtime/base/box.h"
#include "runtime/device/copy.h"
#include "runtime/device/memory.h"

typedef struct slv_array {
    slv_type type;
    int components;
    slv_box box; /* ghosts included */
    int64_t origin;
    slv_strides strides;
    size_t bytes;
    size_t page_offset; /* see slv_memory_allocate */
    bool aligned;       /* rows are, as the CPU loop needs for streaming */

    slv_memory memory[SLV_SPACES];
    unsigned valid; /* a bit for each space that holds the values; none while all are 0 */
} slv_array;

static inline unsigned slv_space_bit(slv_space space)
{
    return 1U << space;
}

/* An array without memory. In each row, index `aligned_i` starts a run of `alignment` elements. */
slv_array slv_array_padded(slv_type type, int components, slv_box box, int aligned_i,
                           int alignment);
slv_array slv_array_packed(slv_type type, int components, slv_box box);

/* The same for many boxes, whose places its user knows. */
slv_array slv_array_flat(slv_type type, int components, int64_t elements);

/* Moves an array without memory to the place in a page that best suits sweeps between it and an
 * array that stays where this one was. */
void slv_array_set_apart(slv_array *array);

static inline slv_view slv_array_view(const slv_array *array, slv_space space)
{
    return (slv_view){.data = array->memory[space].data,
                      .origin = array->origin,
                      .strides = array->strides,
                      .components = array->components};
}

/* Where a box starts, in bytes from the start of the array. */
size_t slv_array_offset(const slv_array *array, slv_box box);

/* Copies a box that both arrays have, on the host. */
void slv_array_copy(slv_array *to, const slv_array *from, slv_box box);

/* These return false after a recorded failure. */
bool slv_array_reserve(slv_runtime *rt, slv_array *array, slv_space space);
bool slv_array_bring(slv_runtime *rt, slv_array *array, slv_space space);

void slv_array_free(slv_runtime *rt, slv_array *array);

/* Exchanges the contents of two arrays of one shape. */
void slv_array_swap(slv_array *a, slv_array *b);

#endif
