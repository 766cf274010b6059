/* What the CPU and the GPU share of detecting, mending and injecting faults. Not for direct use.
 *
 * In each try, a tile is computed by a twin and by its owner. The owner stores it only if their
 * signatures agree. Turn 2 t is the twin's in try t, and turn 2 t + 1 the owner's.
 */
#ifndef SELVEDGE_DETAIL_GUARD_H
#define SELVEDGE_DETAIL_GUARD_H

#include <selvedge/core.h>

/* Bit flips to inject. From point `first` of a sweep, each of `count` windows gets one. */
typedef struct slv_injections {
    uint64_t seed;
    int64_t first;
    int count;
    int window_log2;
    int values; /* that each point has, in outputs and terms */
    int tries;  /* that a fault lasts */
} slv_injections;

typedef enum slv_count {
    SLV_COUNT_INJECTED,
    SLV_COUNT_DETECTED,
    SLV_COUNT_UNMENDED,
    SLV_COUNT_RECOMPUTED,
    SLV_COUNT_DETECTING, /* in picoseconds, as is the next */
    SLV_COUNT_RECOVERING,
    SLV_COUNTS
} slv_count;

#define SLV_MOST_TRIES 8

typedef struct slv_guard {
    int first_try;
    int end_try; /* 0 computes each tile once, unverified */

    /* A tile that still disagrees stores nothing. It clears `sound` if there is one, so that its
     * region is redone, and otherwise names its task as stuck. */
    int *sound;
    const char **stuck_task;
    const char *task;

    unsigned long long *counts;
    slv_injections injections;
} slv_guard;

SLV_FUNCTION bool slv_guard_is_active(const slv_guard *guard)
{
    return guard && (guard->end_try > 0 || guard->injections.count > 0);
}

/* The finaliser of SplitMix64. */
SLV_FUNCTION uint64_t slv_scramble(uint64_t bits)
{
    bits += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

/* What one word adds to a signature. The weights are odd and differ, so no damage within one word
 * goes unseen, and nor do any two flipped bits. */
SLV_FUNCTION uint64_t slv_sign_word(uint32_t word, uint32_t position)
{
    const uint32_t weight = (2 * position + 1) * 0x9E3779B1U;
    return (uint64_t)word * weight;
}

SLV_FUNCTION bool slv_injections_within(const slv_injections *all, int64_t first, int64_t end)
{
    return all->count > 0 && end > all->first &&
           first < all->first + ((int64_t)all->count << all->window_log2);
}

typedef struct slv_injection {
    int value; /* which of the point's; negative for no fault */
    int bit;   /* modulo the value's width */
} slv_injection;

SLV_FUNCTION slv_injection slv_injection_at(const slv_guard *guard, int64_t nth_point, int turn)
{
    const slv_injections *all = &guard->injections;
    slv_injection injection = {-1, 0};
    if (!slv_injections_within(all, nth_point, nth_point + 1) || turn / 2 >= all->tries)
        return injection;
    const uint64_t offset = (uint64_t)(nth_point - all->first);
    const uint64_t place = slv_scramble(all->seed + (offset >> all->window_log2));
    if ((offset ^ place) & ((1ULL << all->window_log2) - 1))
        return injection;
    const uint64_t choice = slv_scramble(place + (uint64_t)(turn / 2));
    if (guard->end_try > 0 && (int)(choice & 1) != turn % 2)
        return injection;
    injection.value = (int)((uint32_t)(choice >> 32) % (uint32_t)all->values);
    injection.bit = (int)(choice >> 1 & 63);
    return injection;
}

#endif
