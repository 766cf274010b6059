/* Zeroed memory that is freed all at once, and lists that grow in it. */
#ifndef SLV_RUNTIME_BASE_ARENA_H
#define SLV_RUNTIME_BASE_ARENA_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct slv_arena {
    struct slv_chunk *chunks;
    jmp_buf *escape; /* taken when memory runs out, so that callers need not check */
} slv_arena;

/* How far an address or a size is from the next multiple of a power of two. */
static inline size_t slv_padding(uintptr_t value, size_t alignment)
{
    return -value & (alignment - 1);
}

/* Calls `work`, which may take from the arena. False if memory ran out and cut it short. */
bool slv_arena_try(slv_arena *arena, void (*work)(void *context), void *context);

/* `alignment` is a power of two. */
void *slv_arena_take(slv_arena *arena, size_t bytes, size_t alignment);
void *slv_arena_take_unset(slv_arena *arena, size_t bytes, size_t alignment); /* not zeroed */
void slv_arena_free(slv_arena *arena);
void slv_arena_empty(slv_arena *arena); /* but keeps some room, whose pages are then at hand */
size_t slv_arena_bytes(const slv_arena *arena); /* that have been taken */

enum {
    SLV_FIRST_CAPACITY = 4
};

/* Returns a copy of a full list, with more room. */
void *slv_arena_move(slv_arena *arena, void *items, int count, size_t item_size);

/* Returns `items` with room for one more than `count`. Capacities are powers of two, so a list need
 * not store its own. */
static inline void *slv_arena_grow(slv_arena *arena, void *items, int count, size_t item_size)
{
    const bool has_room = items && (count < SLV_FIRST_CAPACITY || (count & (count - 1)) != 0);
    return has_room ? items : slv_arena_move(arena, items, count, item_size);
}

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): these take any type */
#define SLV_NEW(arena, type, count) \
    ((type *)slv_arena_take(arena, sizeof(type) * (size_t)(count), _Alignof(type)))

#define SLV_NEW_UNSET(arena, type, count) \
    ((type *)slv_arena_take_unset(arena, sizeof(type) * (size_t)(count), _Alignof(type)))

#define SLV_LIST(type) \
    struct {           \
        type *items;   \
        int count;     \
    }

/* Items move when a list grows. */
#define SLV_APPEND(arena, list, ...)                                                         \
    ((list).items = slv_arena_grow(arena, (list).items, (list).count, sizeof *(list).items), \
     (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)

#define SLV_FOR_EACH(item, list)                         \
    for (__typeof__(*(list).items) *item = (list).items; \
         item && item < (list).items + (list).count; item++)

#define SLV_LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

#endif
