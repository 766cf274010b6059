#include "runtime/base/arena.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 64 << 10,
    FIRST_CAPACITY = 4
};

typedef struct slv_chunk {
    struct slv_chunk *next;
    size_t used;
    size_t size;
    char bytes[];
} slv_chunk;

static size_t padding(const slv_chunk *chunk, size_t alignment)
{
    return slv_padding((uintptr_t)(chunk->bytes + chunk->used), alignment);
}

bool slv_arena_try(slv_arena *arena, void (*work)(void *context), void *context)
{
    jmp_buf escape;
    if (setjmp(escape)) {
        arena->escape = NULL;
        return false;
    }
    arena->escape = &escape;
    work(context);
    arena->escape = NULL;
    return true;
}

void *slv_arena_take(slv_arena *arena, size_t bytes, size_t alignment)
{
    slv_chunk *chunk = arena->chunks;
    if (!chunk || chunk->used + padding(chunk, alignment) + bytes > chunk->size) {
        const size_t size = bytes + alignment > CHUNK_BYTES ? bytes + alignment : CHUNK_BYTES;
        chunk = calloc(1, sizeof *chunk + size);
        if (!chunk)
            longjmp(*arena->escape, 1);
        chunk->size = size;
        chunk->next = arena->chunks;
        arena->chunks = chunk;
    }
    chunk->used += padding(chunk, alignment) + bytes;
    return chunk->bytes + chunk->used - bytes;
}

void *slv_arena_grow(slv_arena *arena, void *items, int count, size_t item_size)
{
    /* Capacities are powers of two, so a list need not store its own. */
    if (items && (count < FIRST_CAPACITY || (count & (count - 1)) != 0))
        return items;
    if (count > INT_MAX / 4)
        longjmp(*arena->escape, 1);
    const size_t capacity = count < FIRST_CAPACITY ? FIRST_CAPACITY : 2 * (size_t)count;
    void *grown = slv_arena_take(arena, capacity * item_size, _Alignof(max_align_t));
    if (items)
        memcpy(grown, items, (size_t)count * item_size);
    return grown;
}

void slv_arena_free(slv_arena *arena)
{
    while (arena->chunks) {
        slv_chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
}

size_t slv_arena_bytes(const slv_arena *arena)
{
    size_t bytes = 0;
    for (const slv_chunk *chunk = arena->chunks; chunk; chunk = chunk->next)
        bytes += chunk->used;
    return bytes;
}
