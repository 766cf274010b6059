/* The problem that the solvers are timed on: -laplacian(u) = f on the nodes of the unit cube, with
 * u = 0 on the walls and a random f. The answer is the largest value of u. */
#ifndef BENCH_POISSON_H
#define BENCH_POISSON_H

#include <stdint.h>

#include "common/ranks.h"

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

/* Each try starts from nothing. A virtual machine can take longer to supply pages that it has not
 * used lately than any of the solvers takes, and that slows only the first try. */
static inline void poisson_report_fastest(const bench_case *given,
                                          bench_result (*attempt)(const bench_case *))
{
    bench_result fastest = attempt(given);
    for (int n = 1; n < 3; n++) {
        const bench_result next = attempt(given);
        fastest = next.seconds_per_step < fastest.seconds_per_step ? next : fastest;
    }
    ranks_report(&fastest);
}

#endif
