#include "runtime/base/arena.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 64 << 10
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

/* A large piece is a chunk of its own, behind the one that is being filled. */
static void *take(slv_arena *arena, size_t bytes, size_t alignment, bool zeroed)
{
    slv_chunk *chunk = arena->chunks;
    if (!chunk || chunk->used + padding(chunk, alignment) + bytes > chunk->size) {
        const bool is_large = chunk && bytes + alignment > CHUNK_BYTES / 4;
        const size_t size =
            is_large || bytes + alignment > CHUNK_BYTES ? bytes + alignment : CHUNK_BYTES;
        slv_chunk **link = is_large ? &chunk->next : &arena->chunks;
        chunk =
            is_large && !zeroed ? malloc(sizeof *chunk + size) : calloc(1, sizeof *chunk + size);
        if (!chunk)
            longjmp(*arena->escape, 1);
        *chunk = (slv_chunk){*link, .size = size};
        *link = chunk;
    }
    chunk->used += padding(chunk, alignment) + bytes;
    return chunk->bytes + chunk->used - bytes;
}

void *slv_arena_take(slv_arena *arena, size_t bytes, size_t alignment)
{
    return take(arena, bytes, alignment, true);
}

void *slv_arena_take_unset(slv_arena *arena, size_t bytes, size_t alignment)
{
    return take(arena, bytes, alignment, false);
}

void *slv_arena_move(slv_arena *arena, void *items, int count, size_t item_size)
{
    if (count > INT_MAX / 4)
        longjmp(*arena->escape, 1);
    const size_t capacity = count < SLV_FIRST_CAPACITY ? SLV_FIRST_CAPACITY : 2 * (size_t)count;
    void *grown = slv_arena_take_unset(arena, capacity * item_size, _Alignof(max_align_t));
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
