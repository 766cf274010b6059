/* What a runtime owns until it finishes, and the simplest questions that it answers. */
#include "runtime/runtime.h"

#include "runtime/base/arena.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct slv_owned {
    struct slv_owned *next;
    void (*release)(void *object);
    max_align_t object[];
} slv_owned;

void *slv_adopt(slv_runtime *rt, size_t size, void (*release)(void *object))
{
    slv_owned *owned = slv_calloc(rt, 1, sizeof *owned + size);
    if (!owned)
        return NULL;
    owned->next = rt->owned;
    owned->release = release;
    rt->owned = owned;
    return owned->object;
}

void *slv_adopt_aligned(slv_runtime *rt, size_t size)
{
    char *memory = slv_adopt(rt, size + SLV_CACHE_LINE, NULL);
    return memory ? memory + slv_padding((uintptr_t)memory, SLV_CACHE_LINE) : NULL;
}

void *slv_allocate(slv_runtime *rt, size_t size)
{
    if (size > PTRDIFF_MAX)
        slv_fail(rt, SLV_NO_MEMORY, "cannot allocate %zu bytes", size);
    return slv_failure(rt) ? NULL : slv_adopt(rt, size, NULL);
}

const char *slv_adopt_text(slv_runtime *rt, const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = slv_adopt(rt, size, NULL);
    return copy ? memcpy(copy, text, size) : NULL;
}

/* Objects refer to each other, so all are released before any is freed. */
void slv_free_adopted(slv_runtime *rt)
{
    for (slv_owned *owned = rt->owned; owned; owned = owned->next)
        if (owned->release)
            owned->release(owned->object);
    while (rt->owned) {
        slv_owned *next = rt->owned->next;
        free(rt->owned);
        rt->owned = next;
    }
}

double slv_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

slv_runtime_info slv_runtime_describe(const slv_runtime *rt)
{
    static const char *const protections[] = {"off", "partial", "full"};
    slv_runtime_info info = {.ranks = 1,
                             .device = "cpu",
                             .gpu_name = "",
                             .gpu_messages = "",
                             .protect = "off",
                             .skew = "auto",
                             .cache = ""};
    if (!rt)
        return info;
    info.rank = rt->rank;
    info.ranks = rt->ranks;
    info.threads = rt->placement.threads;
    info.protect = protections[rt->options.protect];
    info.reproducible = rt->options.reproducible;
    info.skew = rt->options.skew.off ? "off" : "auto";
    info.cache = rt->options.cache ? rt->options.cache : "";
    info.seed = rt->options.seed;
    info.rehearsal = rt->options.trial_seconds > 0 || rt->dry;
    if (rt->device) {
        info.device = rt->options.device == SLV_DEVICE_HYBRID ? "hybrid" : "gpu";
        info.gpu_name = rt->device->name;
        info.gpu_messages = rt->links ? "nccl" : rt->direct_messages ? "direct" : "staged";
    }
    return info;
}
