#include "runtime/device/modules.h"

#include "runtime/runtime.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct slv_known_module {
    struct slv_known_module *next;
    slv_device *device;
    char *key;
    slv_module *module;
} slv_known_module;

static void release(void *object)
{
    const slv_known_module *known = object;
    if (known->module)
        known->device->calls->unload(known->device, known->module);
    free(known->key);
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

static slv_module *load_or_link(slv_runtime *rt, const slv_source *source, const char *key)
{
    slv_device *device = rt->device;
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
    return module;
}

slv_module *slv_module_for(slv_runtime *rt, const slv_source *source, bool *is_new)
{
    char *key = key_of(rt->device, source);
    slv_known_module *known = rt->modules;
    while (key && known && strcmp(known->key, key) != 0)
        known = known->next;
    if (!key)
        slv_fail(rt, SLV_NO_MEMORY, "rank %d has no memory to link a kernel", rt->rank);
    if (!key || known || !(known = slv_adopt(rt, sizeof *known, release))) {
        free(key);
        return key && known ? known->module : NULL;
    }
    *is_new = true;
    *known = (slv_known_module){rt->modules, rt->device, key, load_or_link(rt, source, key)};
    rt->modules = known;
    return known->module;
}
