/* The problem of every Jacobi driver: (cells + 1)^3 nodes, of which those on the walls are fixed.
 *
 * It starts from a linear function, which a sweep leaves alone, plus the sweep's slowest
 * eigenvector. So the residual of any step is known, and the runner checks each driver against it.
 */
#ifndef BENCH_JACOBI_H
#define BENCH_JACOBI_H

#include "common/inline.h"

/* A macro, so that it takes vectors too. */
#define JACOBI_MEAN(x_high, x_low, y_high, y_low, z_high, z_low) \
    ((1.0 / 6) * ((x_high) + (x_low) + (y_high) + (y_low) + (z_high) + (z_low)))

/* sin(pi x) for x in [0, 1]. Unlike libm's, it vectorises and has the same bits on a GPU. */
BENCH_FUNCTION double jacobi_half_wave(double x)
{
    const double angle = 3.14159265358979323846 * (x - 0.5);
    double cosine = 1;
#ifndef __CUDACC__
#pragma GCC unroll 11
#endif
    for (int n = 22; n > 0; n -= 2)
        cosine = 1 - cosine * (angle * angle * (1.0 / (n * (n - 1))));
    return cosine;
}

BENCH_FUNCTION double jacobi_start(int cells, int variable, int i, int j, int k)
{
    const double h = 1.0 / cells;
    const double amplitude = 1000.0 * (variable + 1);
    return 1 + h * (i + 2 * j + 3 * k) +
           amplitude * jacobi_half_wave(h * k) * jacobi_half_wave(h * j) * jacobi_half_wave(h * i);
}

#endif
