/* The problem that the solvers are timed on: -laplacian(u) = f on the nodes of the unit cube, with
 * u = 0 on the walls and a random f. The answer is the largest value of u. */
#ifndef BENCH_POISSON_H
#define BENCH_POISSON_H

#include <stdint.h>

#define POISSON_TOLERANCE 1e-10

/* From -1 to 1. */
static inline double poisson_source(int i, int j, int k)
{
    uint64_t bits = (uint64_t)i | (uint64_t)j << 21 | (uint64_t)k << 42;
    for (int round = 0; round < 3; round++) {
        bits = (bits + 1) * 0x2545F4914F6CDD1DU;
        bits ^= bits >> 29;
    }
    return (double)(bits >> 11) * 0x1p-52 - 1;
}

#endif
