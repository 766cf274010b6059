#include "common/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "common/case.h"

#define HUGE_PAGE ((size_t)2 << 20)

void *bench_allocate(size_t count, size_t size)
{
    if (count > SIZE_MAX / 2 / size)
        bench_die("cannot allocate %zu items of %zu bytes", count, size);
    const size_t alignment = count * size >= HUGE_PAGE / 2 ? HUGE_PAGE : CACHE_LINE;
    const size_t bytes = (count * size / alignment + 1) * alignment;
    void *memory = aligned_alloc(alignment, bytes);
    if (!memory)
        bench_die("cannot allocate %zu bytes", bytes);
    if (alignment == HUGE_PAGE)
        (void)madvise(memory, bytes, MADV_HUGEPAGE); /* a kernel without them refuses */
    return memset(memory, 0, bytes);
}
