#include "runtime/base/sort.h"

enum {
    BITS = 8,
    DIGITS = 1 << BITS
};

uint32_t *slv_radix_sort(uint64_t *keys, uint32_t *order, int64_t count, int key_bits)
{
    int64_t from = 0;
    for (int shift = 0; shift < key_bits; shift += BITS, from = count - from) {
        int64_t next[DIGITS + 1] = {count - from};
        for (int64_t n = from; n < from + count; n++)
            next[1 + (keys[n] >> shift) % DIGITS]++;
        for (int digit = 0; digit < DIGITS; digit++)
            next[digit + 1] += next[digit];
        for (int64_t n = from; n < from + count; n++) {
            const int64_t to = next[(keys[n] >> shift) % DIGITS]++;
            keys[to] = keys[n];
            order[to] = order[n];
        }
    }
    return order + from;
}
