/* The problem that composite solves are timed on: -laplacian(u) = f in the cells of the unit cube,
 * with u = 0 on the walls. Each level has the case's cells, and covers the middle of the one
 * before. The answer is the largest value of u. */
#ifndef BENCH_COMPOSITE_H
#define BENCH_COMPOSITE_H

#include <math.h>

#define COMPOSITE_TOLERANCE 1e-10

enum {
    COMPOSITE_LEVELS = 3,
    COMPOSITE_TRIES = 4 /* of which the fastest counts */
};

static inline double composite_source(double spacing, int i, int j, int k)
{
    const double x = (i + 0.5) * spacing - 0.5;
    const double y = (j + 0.5) * spacing - 0.48;
    const double z = (k + 0.5) * spacing - 0.53;
    return exp(-100 * (x * x + y * y + z * z));
}

#endif
