#include "runtime/base/arena.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Chunks grow fast, so that the last is most of an arena. */
enum {
    FIRST_CHUNK_BYTES = 64 << 10,
    GROWTH = 4,
    MOST_CHUNK_BYTES = 16 << 20,
    LARGE_BYTES = 1 << 20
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
static slv_chunk *add_chunk(slv_arena *arena, size_t bytes, bool zeroed)
{
    const bool is_large = bytes > LARGE_BYTES;
    slv_chunk **link = is_large && arena->chunks ? &arena->chunks->next : &arena->chunks;
    size_t size = arena->chunks ? GROWTH * arena->chunks->size : FIRST_CHUNK_BYTES;
    size = size > MOST_CHUNK_BYTES ? MOST_CHUNK_BYTES : size;
    size = is_large || bytes > size ? bytes : size;
    slv_chunk *chunk = zeroed ? calloc(1, sizeof *chunk + size) : malloc(sizeof *chunk + size);
    if (!chunk)
        longjmp(*arena->escape, 1);
    *chunk = (slv_chunk){*link, .size = size};
    return *link = chunk;
}

static void *take_from(slv_chunk *chunk, size_t bytes, size_t alignment)
{
    chunk->used += padding(chunk, alignment) + bytes;
    return chunk->bytes + chunk->used - bytes;
}

void *slv_arena_take_unset(slv_arena *arena, size_t bytes, size_t alignment)
{
    slv_chunk *chunk = arena->chunks;
    if (!chunk || chunk->used + padding(chunk, alignment) + bytes > chunk->size)
        chunk = add_chunk(arena, bytes + alignment, false);
    return take_from(chunk, bytes, alignment);
}

/* calloc leaves a large piece untouched, and much of it may stay so. */
void *slv_arena_take(slv_arena *arena, size_t bytes, size_t alignment)
{
    if (bytes > LARGE_BYTES)
        return take_from(add_chunk(arena, bytes + alignment, true), bytes, alignment);
    return memset(slv_arena_take_unset(arena, bytes, alignment), 0, bytes);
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

void slv_arena_empty(slv_arena *arena)
{
    slv_chunk *kept = arena->chunks;
    if (!kept)
        return;
    slv_arena_free(&(slv_arena){.chunks = kept->next});
    *kept = (slv_chunk){.size = kept->size};
}

size_t slv_arena_bytes(const slv_arena *arena)
{
    size_t bytes = 0;
    for (const slv_chunk *chunk = arena->chunks; chunk; chunk = chunk->next)
        bytes += chunk->used;
    return bytes;
}
