/* The linker's --wrap sends this program's calls of the allocator here. */
#include "support/allocations.h"

#include "support/fake_queues.h"
#include "support/spy.h"

#include <stdatomic.h>

static _Atomic int64_t calls;

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker names these */
#define COUNTED(type, name, parameters, arguments) \
    type __real_##name parameters;                 \
    type __wrap_##name parameters;                 \
    type __wrap_##name parameters                  \
    {                                              \
        calls++;                                   \
        return __real_##name arguments;            \
    }

COUNTED(void *, malloc, (size_t size), (size))
COUNTED(void *, calloc, (size_t count, size_t size), (count, size))
COUNTED(void *, realloc, (void *memory, size_t size), (memory, size))
COUNTED(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
COUNTED(int, posix_memalign, (void **memory, size_t alignment, size_t size),
        (memory, alignment, size))
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

int64_t count_allocations(void)
{
    return calls - fake_own_allocations() + spy.counts.allocations;
}
