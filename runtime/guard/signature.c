#include "runtime/guard/signature.h"

#include <string.h>

/* Multiplies the low halves of each pair. Compilers do not find that in a plain loop. */
#if defined(__AVX512F__)
#include <immintrin.h>
#define PAIRS 8
#define LOW_PRODUCTS(a, b) (pairs) _mm512_mul_epu32((__m512i)(a), (__m512i)(b))
#elif defined(__AVX2__)
#include <immintrin.h>
#define PAIRS 4
#define LOW_PRODUCTS(a, b) (pairs) _mm256_mul_epu32((__m256i)(a), (__m256i)(b))
#elif defined(__SSE2__)
#include <emmintrin.h>
#define PAIRS 2
#define LOW_PRODUCTS(a, b) (pairs) _mm_mul_epu32((__m128i)(a), (__m128i)(b))
#else
#define PAIRS 2
#define LOW_PRODUCTS(a, b) (((a)&UINT32_MAX) * ((b)&UINT32_MAX))
#endif

typedef uint64_t pairs __attribute__((vector_size(PAIRS * sizeof(uint64_t))));

enum {
    WORDS = 2 * PAIRS,
    LOW_WORD = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ /* of a pair in memory */
};

uint64_t slv_sign_words(const void *words, size_t count, uint32_t position)
{
    /* A weight grows by the same amount from each word to the next. */
    const uint64_t step = slv_sign_word(1, WORDS) - slv_sign_word(1, 0);
    pairs low_weights;
    pairs high_weights;
    for (uint32_t n = 0; n < PAIRS; n++) {
        low_weights[n] = slv_sign_word(1, position + 2 * n + LOW_WORD);
        high_weights[n] = slv_sign_word(1, position + 2 * n + 1 - LOW_WORD);
    }
    pairs sums = {0};
    size_t done = 0;
#pragma GCC unroll 4
    for (; done + WORDS <= count; done += WORDS) {
        pairs some;
        memcpy(&some, (const uint32_t *)words + done, sizeof some);
        sums += LOW_PRODUCTS(some, low_weights) + LOW_PRODUCTS(some >> 32, high_weights);
        low_weights += step;
        high_weights += step;
    }
    uint64_t signature = 0;
    for (int n = 0; n < PAIRS; n++)
        signature += sums[n];
    for (; done < count; done++) {
        uint32_t word;
        memcpy(&word, (const uint32_t *)words + done, sizeof word);
        signature += slv_sign_word(word, position + (uint32_t)done);
    }
    return signature;
}
