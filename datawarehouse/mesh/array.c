#include "datawarehouse/mesh/array.h"

#include "runtime/runtime.h"

static int64_t round_up(int64_t count, int multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

/* An absurd size must be refused as too large, and not wrap around. */
static size_t bytes_of(slv_type type, double elements)
{
    return (size_t)fmin(elements * (double)slv_type_size(type), 0x1p62);
}

slv_array slv_array_padded(slv_type type, int components, slv_box box, int aligned_i, int alignment)
{
    slv_array array = {
        .type = type, .components = components, .box = box, .aligned = alignment % SLV_LANES == 0};
    array.strides.row = round_up(slv_box_length(box, 0), alignment);
    array.strides.plane = array.strides.row * slv_box_length(box, 1);
    array.strides.component = array.strides.plane * slv_box_length(box, 2);

    /* The ghosts before a row's aligned start use the padding at the end of the row before. */
    const int64_t lead = round_up(aligned_i - box.lo[0], alignment);
    array.origin =
        lead - aligned_i - box.lo[1] * array.strides.row - box.lo[2] * array.strides.plane;
    array.bytes = bytes_of(type, (double)lead + (double)array.strides.component * components);
    return array;
}

slv_array slv_array_packed(slv_type type, int components, slv_box box)
{
    return slv_array_padded(type, components, box, box.lo[0], 1);
}

slv_array slv_array_flat(slv_type type, int components, int64_t elements)
{
    return (slv_array){.type = type,
                       .components = components,
                       .strides.component = elements,
                       .bytes = bytes_of(type, (double)elements * components)};
}

static int distance_in_page(int64_t a, int64_t b)
{
    const int distance = (int)((a - b) & (SLV_PAGE - 1));
    return slv_min(distance, SLV_PAGE - distance);
}

/* A CPU makes a load wait for any recent store at the same place in another page. That costs a
 * stencil a quarter of its speed if the arrays lie about a row or a plane apart. */
void slv_array_set_apart(slv_array *array)
{
    const int64_t size = (int64_t)slv_type_size(array->type);
    const int64_t row = array->strides.row * size;
    const int64_t plane = array->strides.plane * size;
    const int64_t loads[] = {0, row, -row, plane, -plane};
    int best = 0;
    int best_gap = 0;
    for (int shift = SLV_PAGE / 2; shift > 0; shift -= SLV_ALIGNMENT) {
        int gap = SLV_PAGE;
        for (int n = 0; n < SLV_LENGTH(loads); n++)
            gap = slv_min(gap, distance_in_page(shift, loads[n]));
        best = gap > best_gap ? shift : best;
        best_gap = slv_max(gap, best_gap);
    }
    array->page_offset += (size_t)best;
}

size_t slv_array_offset(const slv_array *array, slv_box box)
{
    const slv_view view = slv_array_view(array, SLV_HOST);
    return (size_t)slv_offset(&view, box.lo[0], box.lo[1], box.lo[2]) * slv_type_size(array->type);
}

void slv_array_copy(slv_array *to, const slv_array *from, slv_box box)
{
    if (slv_box_empty(box))
        return;
    const slv_view views[] = {slv_array_view(to, SLV_HOST), slv_array_view(from, SLV_HOST)};
    slv_copy_on_host(slv_copy_between(&(slv_copy){.type = to->type, .components = to->components},
                                      &(slv_copy_box){0}, &views[0], &views[1], box));
}

bool slv_array_reserve(slv_runtime *rt, slv_array *array, slv_space space)
{
    if (!array->memory[space].data)
        array->memory[space] = slv_memory_allocate(rt, space, array->bytes, array->page_offset);
    return array->memory[space].data != NULL;
}

bool slv_array_bring(slv_runtime *rt, slv_array *array, slv_space space)
{
    if (array->valid & slv_space_bit(space))
        return true;
    if (!slv_array_reserve(rt, array, space))
        return false;
    if (array->valid) {
        rt->device->calls->copy_bytes(rt->device, 0, array->memory[space].data,
                                      array->memory[!space].data, array->bytes);
        rt->device->calls->wait(rt->device);
    }
    if (slv_device_status(rt))
        return false;
    array->valid |= slv_space_bit(space);
    return true;
}

void slv_array_free(slv_runtime *rt, slv_array *array)
{
    slv_memory_free(rt, SLV_HOST, &array->memory[SLV_HOST]);
    slv_memory_free(rt, SLV_GPU, &array->memory[SLV_GPU]);
    array->valid = 0;
}

void slv_array_swap(slv_array *a, slv_array *b)
{
    const slv_array held = *a;
    *a = *b;
    *b = held;
}
