/* Large allocations on the host and the device, and a pool of message buffers. */
#ifndef SLV_RUNTIME_DEVICE_MEMORY_H
#define SLV_RUNTIME_DEVICE_MEMORY_H

#include <selvedge/core.h>

typedef enum slv_space {
    SLV_HOST,
    SLV_GPU,
    SLV_SPACES
} slv_space;

enum {
    SLV_ALIGNMENT = 128,
    SLV_PAGE = 4096
};

typedef struct slv_memory {
    void *data; /* zeroed at first, and aligned to SLV_ALIGNMENT; NULL if not allocated */
    void *base;
    bool from_device;
    size_t device_bytes, used_bytes; /* of its allocation there */
    struct slv_hold *hold;           /* NULL unless the program has ever held it */
} slv_memory;

typedef struct slv_pool {
    struct slv_pooled *buffers;
    size_t bytes[SLV_SPACES];
    struct slv_hold *kept; /* memory that has been freed, but that the program still held */
} slv_pool;

/* Host memory is pinned when a GPU is in use. It starts `page_offset` bytes into a page, which is a
 * multiple of SLV_ALIGNMENT. No data is a recorded failure. */
slv_memory slv_memory_allocate(slv_runtime *rt, slv_space space, size_t bytes, size_t page_offset);
slv_memory slv_memory_unset(slv_runtime *rt, size_t bytes); /* on the host; it may hold old data */
void slv_memory_free(slv_runtime *rt, slv_space space, slv_memory *memory);

/* Puts off its freeing until slv_hold_release. NULL is a recorded failure. */
struct slv_hold *slv_memory_hold(slv_runtime *rt, slv_space space, slv_memory *memory);

/* Host memory in a run without a GPU, for what can do without it. No data is no failure. */
slv_memory slv_memory_try(size_t bytes, size_t page_offset);

/* Refuses what would not fit, before any of it is allocated. Collective. */
slv_status slv_memory_check(slv_runtime *rt, const char *what, const double bytes[SLV_SPACES]);

/* A buffer that may hold old data. NULL is a recorded failure. */
void *slv_pool_take(slv_runtime *rt, slv_space space, size_t bytes);
void slv_pool_give_back(slv_runtime *rt, const void *buffer);
void slv_pool_free(slv_runtime *rt);

/* Makes a failure of the device or a stuck tile, if there is one, a failure of the runtime. */
slv_status slv_device_status(slv_runtime *rt);

/* The same, once the work that has been enqueued in a space is done. The host's always is. */
slv_status slv_wait_in(slv_runtime *rt, slv_space space);

/* memcpy, which on the GPU only enqueues. */
void slv_copy_within(slv_runtime *rt, slv_space space, void *to, const void *from, size_t bytes);

#endif
