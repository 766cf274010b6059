#include "support/fake_memory.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Above any address in use, and below the byte that ARM ignores. */
#define TAG ((uintptr_t)1 << 54)

enum {
    ALIGNMENT = 256
};

typedef struct allocation {
    struct allocation *next;
    uintptr_t address; /* as the runtime knows it */
    char *memory;
    size_t bytes;
    bool pinned;
} allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allocation *allocations;

_Noreturn void fake_misuse(const char *what)
{
    fprintf(stderr, "fake device: %s\n", what);
    abort();
}

void *fake_allocate(size_t bytes, fake_memory_kind kind)
{
    allocation *made = malloc(sizeof *made);
    void *memory = NULL;
    if (!made || posix_memalign(&memory, ALIGNMENT, bytes))
        fake_misuse("the host is out of memory");
    memset(memory, 0, bytes);
    const uintptr_t address = (uintptr_t)memory | (kind == FAKE_TAGGED ? TAG : 0);
    pthread_mutex_lock(&lock);
    *made = (allocation){allocations, address, memory, bytes, kind == FAKE_PINNED};
    allocations = made;
    pthread_mutex_unlock(&lock);
    return (void *)address; /* NOLINT(performance-no-int-to-ptr): it is to be unusable */
}

void fake_release(void *memory, bool pinned)
{
    pthread_mutex_lock(&lock);
    allocation **link = &allocations;
    while (*link && (*link)->address != (uintptr_t)memory)
        link = &(*link)->next;
    allocation *found = *link;
    if (!found || found->pinned != pinned)
        fake_misuse("memory is released twice, or as the wrong kind");
    *link = found->next;
    pthread_mutex_unlock(&lock);
    free(found->memory);
    free(found);
}

bool fake_holds_memory(void)
{
    return allocations != NULL;
}

void *fake_reach(const void *address, bool may_be_pinned)
{
    if (!address)
        return NULL;
    pthread_mutex_lock(&lock);
    const allocation *found = allocations;
    while (found && (uintptr_t)address - found->address >= found->bytes)
        found = found->next;
    if (!found || (found->pinned && !may_be_pinned))
        fake_misuse("work was given memory of the host, or memory that is released");
    char *reached = found->memory + ((uintptr_t)address - found->address);
    pthread_mutex_unlock(&lock);
    return reached;
}
