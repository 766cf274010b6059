/* Seeded numbers that are the same on every machine. */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct dice {
    uint64_t state;
} dice;

/* From `least` to `most`, both included. */
static inline int roll(dice *d, int least, int most)
{
    uint64_t bits = d->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return least + (int)((bits >> 33) % (uint64_t)(most - least + 1));
}

static inline bool one_in(dice *d, int odds)
{
    return roll(d, 1, odds) == 1;
}

#endif
