#include "runtime/device/memory.h"

#include "runtime/base/arena.h"
#include "runtime/host/free_memory.h"
#include "runtime/runtime.h"

#include <selvedge/blocks.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20
};

typedef struct slv_pooled {
    struct slv_pooled *next;
    slv_memory memory;
    slv_space space;
    size_t bytes;
    bool in_use;
} slv_pooled;

struct slv_hold {
    atomic_int holders; /* the runtime is one */
    slv_memory memory;
    slv_space space;
    slv_hold *next;
};

static size_t start_in_page(size_t bytes, size_t page_offset)
{
    return bytes >= SLV_PAGE ? page_offset % SLV_PAGE : 0;
}

/* calloc leaves large arrays untouched, so each page lands near the worker that first writes it. */
slv_memory slv_memory_try(size_t bytes, size_t page_offset)
{
    page_offset = start_in_page(bytes, page_offset);
    const size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : SLV_PAGE;
    const size_t pages = (bytes + page_offset + alignment - 1) / alignment;
    char *base = calloc(pages + 1, alignment);
    if (!base)
        return (slv_memory){0};
    char *start = base + slv_padding((uintptr_t)base, alignment);
    if (alignment == HUGE_PAGE)
        (void)madvise(start, pages * alignment, MADV_HUGEPAGE); /* only a hint */
    return (slv_memory){start + page_offset, .base = base};
}

static void give_back(slv_runtime *rt, slv_space space, const slv_memory *memory)
{
    if (memory->from_device && memory->base)
        slv_recycler_give(&rt->recycler, rt->device, memory->base, memory->device_bytes,
                          memory->used_bytes, space == SLV_HOST);
    else
        free(memory->base);
}

/* Any thread may release a hold, but only this one may call the device. */
static void free_released(slv_runtime *rt)
{
    for (slv_hold **link = &rt->pool.kept; *link;) {
        slv_hold *hold = *link;
        if (atomic_load(&hold->holders) > 1) {
            link = &hold->next;
            continue;
        }
        *link = hold->next;
        give_back(rt, hold->space, &hold->memory);
        free(hold);
    }
}

slv_hold *slv_memory_hold(slv_runtime *rt, slv_space space, slv_memory *memory)
{
    if (!memory->hold) {
        slv_hold *hold = slv_calloc(rt, 1, sizeof *hold);
        if (!hold)
            return NULL;
        *hold = (slv_hold){1, *memory, .space = space};
        memory->hold = hold;
    }
    atomic_fetch_add(&memory->hold->holders, 1);
    return memory->hold;
}

/* The last holder outlives the runtime, and so the device. */
void slv_hold_release(slv_hold *hold)
{
    if (!hold || atomic_fetch_sub(&hold->holders, 1) > 1)
        return;
    if (!hold->memory.from_device)
        free(hold->memory.base);
    free(hold);
}

static slv_memory allocate(slv_runtime *rt, slv_space space, size_t bytes, size_t page_offset,
                           bool unset)
{
    free_released(rt);
    page_offset = space == SLV_HOST ? start_in_page(bytes, page_offset) : 0;
    slv_memory memory = {0};
    /* A dead GPU pins nothing, but the state must still be saved. */
    if (rt->device && (space == SLV_GPU || !rt->device->failure[0])) {
        memory.from_device = true;
        memory.device_bytes = memory.used_bytes = bytes + page_offset;
        memory.base = slv_recycler_take(&rt->recycler, rt->device, &memory.device_bytes,
                                        space == SLV_HOST, unset);
        memory.data = memory.base ? (char *)memory.base + page_offset : NULL;
    } else {
        memory = slv_memory_try(bytes, page_offset);
    }
    if (!memory.data && !slv_device_status(rt))
        slv_fail(rt, SLV_NO_MEMORY, "rank %d cannot allocate %s of %s memory", rt->rank,
                 slv_bytes_text((double)bytes).text, space == SLV_GPU ? "GPU" : "host");
    return memory;
}

slv_memory slv_memory_allocate(slv_runtime *rt, slv_space space, size_t bytes, size_t page_offset)
{
    return allocate(rt, space, bytes, page_offset, false);
}

slv_memory slv_memory_unset(slv_runtime *rt, size_t bytes)
{
    return allocate(rt, SLV_HOST, bytes, 0, true);
}

void slv_memory_free(slv_runtime *rt, slv_space space, slv_memory *memory)
{
    if (memory->hold) {
        memory->hold->next = rt->pool.kept;
        rt->pool.kept = memory->hold;
        free_released(rt);
    } else {
        give_back(rt, space, memory);
    }
    *memory = (slv_memory){0};
}

slv_status slv_memory_check(slv_runtime *rt, const char *what, const double bytes[SLV_SPACES])
{
    /* Asking what is free takes long, and a regrid seldom needs more than it has just freed. */
    const double *spare = rt->recycler.bytes;
    double on_machine = bytes[SLV_HOST] > spare[true] ? bytes[SLV_HOST] : 0;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &on_machine, 1, MPI_DOUBLE, MPI_SUM, rt->machine));
    const double needed[] = {on_machine, bytes[SLV_GPU]};
    double available[] = {on_machine > 0 ? slv_host_bytes_free(rt) : 0, spare[false]};
    if (needed[SLV_GPU] > available[SLV_GPU])
        available[SLV_GPU] += (double)rt->device->calls->free_bytes(rt->device);
    if (on_machine > 0)
        rt->host_bytes_left = available[SLV_HOST] - on_machine;
    slv_device_status(rt);
    for (int space = 0; space < SLV_SPACES; space++)
        if (needed[space] > available[space])
            slv_fail(rt, SLV_NO_MEMORY, "%s needs %s of memory on %s, but %s is free", what,
                     slv_bytes_text(needed[space]).text,
                     space == SLV_GPU ? "the GPU" : "this machine",
                     slv_bytes_text(available[space]).text);
    return slv_agree(rt);
}

void *slv_pool_take(slv_runtime *rt, slv_space space, size_t bytes)
{
    slv_pooled *buffer = rt->pool.buffers;
    while (buffer && (buffer->in_use || buffer->space != space || buffer->bytes < bytes ||
                      buffer->bytes / 2 > bytes))
        buffer = buffer->next;
    if (!buffer) {
        buffer = slv_calloc(rt, 1, sizeof *buffer);
        if (!buffer)
            return NULL;
        *buffer = (slv_pooled){rt->pool.buffers, slv_memory_allocate(rt, space, bytes, 0), space,
                               bytes, true};
        rt->pool.buffers = buffer;
        rt->pool.bytes[space] += buffer->memory.data ? bytes : 0;
        if (space == SLV_GPU) /* MPI does not follow the queue in which it is cleared */
            rt->device->calls->wait(rt->device);
    }
    buffer->in_use = true;
    return buffer->memory.data;
}

void slv_pool_give_back(slv_runtime *rt, const void *buffer)
{
    for (slv_pooled *pooled = rt->pool.buffers; pooled && buffer; pooled = pooled->next)
        if (pooled->memory.data == buffer)
            pooled->in_use = false;
}

void slv_pool_free(slv_runtime *rt)
{
    while (rt->pool.buffers) {
        slv_pooled *next = rt->pool.buffers->next;
        slv_memory_free(rt, rt->pool.buffers->space, &rt->pool.buffers->memory);
        free(rt->pool.buffers);
        rt->pool.buffers = next;
    }
    free_released(rt);
    while (rt->pool.kept) {
        slv_hold *hold = rt->pool.kept;
        rt->pool.kept = hold->next;
        slv_hold_release(hold);
    }
}

slv_status slv_device_status(slv_runtime *rt)
{
    if (slv_report_stuck_tile(rt))
        return SLV_DEVICE_FAILED;
    if (rt->device && rt->device->failure[0])
        return slv_fail(rt, SLV_DEVICE_FAILED, "the GPU of rank %d failed: %s", rt->rank,
                        rt->device->failure);
    return SLV_OK;
}

slv_status slv_wait_in(slv_runtime *rt, slv_space space)
{
    if (space == SLV_GPU)
        rt->device->calls->wait(rt->device);
    return slv_device_status(rt);
}

void slv_copy_within(slv_runtime *rt, slv_space space, void *to, const void *from, size_t bytes)
{
    if (bytes > 0 && space == SLV_GPU)
        rt->device->calls->copy_bytes(rt->device, 0, to, from, bytes);
    else if (bytes > 0)
        memcpy(to, from, bytes);
}
