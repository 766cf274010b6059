#include "runtime/device/modules.h"

#include "runtime/runtime.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct slv_known_module {
    struct slv_known_module *next;
    slv_device *device;
    slv_source source;
    bool is_asked_for;
    slv_module *module;
    const slv_kernel *kernels[]; /* of the source */
} slv_known_module;

static void release(void *object)
{
    const slv_known_module *known = object;
    if (known->module)
        known->device->calls->unload(known->device, known->module);
}

static bool is_same(const slv_source *a, const slv_source *b)
{
    bool same = a->is_protected == b->is_protected && a->kernels.count == b->kernels.count;
    for (int n = 0; same && n < a->kernels.count; n++)
        same = a->kernels.items[n] == b->kernels.items[n];
    return same && (a->text == b->text || strcmp(a->text, b->text) == 0);
}

static slv_known_module *find_or_add(slv_runtime *rt, const slv_source *source)
{
    for (slv_known_module *known = rt->modules; known; known = known->next)
        if (is_same(&known->source, source))
            return known;
    const int count = source->kernels.count;
    const char *text = slv_adopt_text(rt, source->text);
    slv_known_module *known =
        text ? slv_adopt(rt, sizeof *known + (size_t)count * sizeof(void *), release) : NULL;
    if (!known)
        return NULL;
    known->next = rt->modules;
    known->device = rt->device;
    known->source =
        (slv_source){text, {known->kernels, count}, source->is_protected, source->ring_bytes};
    for (int n = 0; n < count; n++)
        known->kernels[n] = source->kernels.items[n];
    return rt->modules = known;
}

slv_source *slv_keep_source(slv_runtime *rt, const slv_source *source)
{
    slv_known_module *known = find_or_add(rt, source);
    return known ? &known->source : NULL;
}

/* All that the image depends on. NULL without memory. */
static char *key_of(const slv_device *device, const slv_source *source)
{
    char *key = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&key, &size);
    if (!text)
        return NULL;
    fprintf(text, SLV_VERSION " %s\n%s", device->linker, source->text);
    SLV_FOR_EACH (kernel, source->kernels) {
        const slv_gpu_loop *gpu = (*kernel)->gpu;
        const size_t bytes = gpu ? (size_t)(gpu->ir_end - gpu->ir) : 0;
        if (bytes > 0)
            fprintf(text, "%zu %x %x\n", bytes, libdeflate_crc32(0, gpu->ir, bytes),
                    libdeflate_adler32(1, gpu->ir, bytes));
    }
    if (fclose(text) == 0)
        return key;
    free(key);
    return NULL;
}

static slv_module *load_or_link(slv_runtime *rt, const slv_source *source)
{
    slv_device *device = rt->device;
    char *key = key_of(device, source);
    if (!key) {
        slv_fail(rt, SLV_NO_MEMORY, "rank %d has no memory to link a kernel", rt->rank);
        return NULL;
    }
    char why_not[SLV_MESSAGE_SIZE / 2] = "";
    slv_bytes image = slv_cache_get(rt, key);
    const bool was_cached = image.data != NULL;
    if (!was_cached)
        image = device->calls->link(device, source, why_not, sizeof why_not);
    slv_module *module =
        image.data ? device->calls->load(device, source, image, why_not, sizeof why_not) : NULL;
    if (module && !was_cached)
        slv_cache_put(rt, key, image);
    if (!module)
        slv_tell_of_lack(rt, SLV_LACKS_LINKER, "tasks are not fused on the GPU: %s", why_not);
    free(image.data);
    free(key);
    return module;
}

slv_module *slv_module_for(slv_runtime *rt, const slv_source *source, bool *is_new)
{
    slv_known_module *known = find_or_add(rt, source);
    if (known && !known->is_asked_for) {
        known->is_asked_for = *is_new = true;
        known->module = load_or_link(rt, &known->source);
    }
    return known ? known->module : NULL;
}
