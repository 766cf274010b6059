/* The fake device's memory. Its addresses carry a tag, so host code that follows one crashes. */
#ifndef TESTS_SUPPORT_FAKE_MEMORY_H
#define TESTS_SUPPORT_FAKE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

typedef enum fake_memory_kind {
    FAKE_PINNED,
    FAKE_TAGGED,
    FAKE_UNTAGGED /* the device's, but MPI can reach it */
} fake_memory_kind;

void *fake_allocate(size_t bytes, fake_memory_kind kind);
void fake_release(void *memory, bool pinned);
bool fake_holds_memory(void);

/* Where work on the device finds what an address names. Anything but live memory of the device, or
 * pinned memory if that is allowed, is misuse. NULL stays NULL. */
void *fake_reach(const void *address, bool may_be_pinned);

/* Ends the process, for what CUDA would refuse or get wrong. */
_Noreturn void fake_misuse(const char *what);

#endif
