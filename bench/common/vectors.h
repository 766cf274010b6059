/* The CPU's widest vectors of doubles, for the loops that are written by hand. */
#ifndef BENCH_VECTORS_H
#define BENCH_VECTORS_H

#include <stdint.h>
#include <string.h>

#include "common/jacobi.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LANES 8
#define STREAM(to, value) _mm512_stream_pd(to, value)
#elif defined(__AVX__)
#define LANES 4
#define STREAM(to, value) _mm256_stream_pd(to, value)
#elif defined(__SSE2__)
#define LANES 2
#define STREAM(to, value) _mm_stream_pd(to, value)
#else
#define LANES 2
#define STREAM(to, value) memcpy(to, &(value), sizeof(value))
#endif

typedef double vector __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t mask __attribute__((vector_size(LANES * sizeof(double))));

BENCH_FUNCTION vector load(const double *from)
{
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

BENCH_FUNCTION mask lanes_between(int first, int end)
{
    mask numbers = {0};
    for (int lane = 0; lane < LANES; lane++)
        numbers[lane] = lane;
    return (mask)((numbers >= first) & (numbers < end));
}

BENCH_FUNCTION double sum_of_lanes(vector values)
{
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += values[lane];
    return sum;
}

/* A barrier alone does not order streaming stores. */
BENCH_FUNCTION void end_streaming(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}

#endif
