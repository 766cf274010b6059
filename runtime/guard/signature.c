#include "runtime/guard/signature.h"

#include <selvedge/detail/cpu_vectors.h>
#include <string.h>

typedef uint64_t pairs __attribute__((vector_size(SLV_VECTOR_BYTES_)));

enum {
    WORDS = sizeof(pairs) / sizeof(uint32_t)
};

/* Far larger than their steps, so that flips of different bits do not make up for each other. */
#define FIRST_WEIGHT UINT64_C(0x4F1BBCDD)

static uint64_t weight_at(size_t position)
{
    return FIRST_WEIGHT + 2 * (uint64_t)position;
}

/* Each word is taken with the next as one number, so its whole weight is its own plus 2^32 times
 * that of the word before. Weights that grow evenly need no multiplying: as in Fletcher's checksum,
 * the sum of a running sum counts each term once more than the next. */
uint64_t slv_sign_words(const void *words, size_t count, uint32_t position)
{
    const uint32_t *all = words;
    pairs sums[2] = {0};
    pairs sums_of_sums[2] = {0};
    size_t done = 0;
#pragma GCC unroll 8
    for (; done + WORDS < count; done += WORDS) {
        for (int odd = 0; odd < 2; odd++) {
            pairs some;
            memcpy(&some, all + done + odd, sizeof some);
            sums[odd] += some;
            sums_of_sums[odd] += sums[odd];
        }
    }
    uint64_t signature = 0;
    for (int n = 0; n < WORDS; n++)
        signature += sums[n % 2][n / 2] * weight_at(position + done + n) -
                     sums_of_sums[n % 2][n / 2] * 2 * WORDS;
    for (; done < count; done++) {
        uint64_t pair = 0;
        if (done + 1 < count)
            memcpy(&pair, all + done, sizeof pair);
        else
            memcpy(&pair, all + done, sizeof *all);
        signature += pair * weight_at(position + done);
    }
    return signature;
}
