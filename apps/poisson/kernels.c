#include <selvedge/kernel.h>

#include "poisson/kernels.h"

SLV_KERNEL(set_zero, SLV_OUT(double, phi))
{
    *phi = 0;
}

/* The order of the terms is Uintah's, and decides the last bit. */
SLV_KERNEL(sweep, SLV_IN(double, phi), SLV_OUT(double, next), SLV_SUM(residual))
{
    *next = (1.0 / 6) * (SLV_AT(phi, 1, 0, 0) + SLV_AT(phi, -1, 0, 0) + SLV_AT(phi, 0, 1, 0) +
                         SLV_AT(phi, 0, -1, 0) + SLV_AT(phi, 0, 0, 1) + SLV_AT(phi, 0, 0, -1));
    *residual = (*next - *phi) * (*next - *phi);
}

SLV_KERNEL(sweep_with_source, SLV_IN(double, phi), SLV_IN(double, source),
           SLV_CONSTANT(jacobi_weights, weights), SLV_OUT(double, next), SLV_SUM(residual))
{
    *next = weights.neighbour[0] * (SLV_AT(phi, 1, 0, 0) + SLV_AT(phi, -1, 0, 0)) +
            weights.neighbour[1] * (SLV_AT(phi, 0, 1, 0) + SLV_AT(phi, 0, -1, 0)) +
            weights.neighbour[2] * (SLV_AT(phi, 0, 0, 1) + SLV_AT(phi, 0, 0, -1)) +
            weights.source * *source;
    *residual = (*next - *phi) * (*next - *phi);
}

/* The exact solution is a product of these. With no call to libm, a GPU gets the same bits. */
SLV_FUNCTION double bump(double s)
{
    return s - s * s * s * s;
}

SLV_KERNEL(set_source, SLV_OUT(double, f))
{
    const double x = SLV_POSITION(0);
    const double y = SLV_POSITION(1);
    const double z = SLV_POSITION(2);
    *f = 12 * (x * x * bump(y) * bump(z) + bump(x) * y * y * bump(z) + bump(x) * bump(y) * z * z);
}

SLV_FUNCTION uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
    return bits ^ bits >> 32;
}

/* Even from -1 to 1, and a function of the index, so every layout gets the same. */
SLV_KERNEL(set_noise, SLV_CONSTANT(uint64_t, seed), SLV_OUT(double, f))
{
    const uint64_t row = scramble(scramble(~seed) + ((uint64_t)SLV_INDEX(2) << 32) + SLV_INDEX(1));
    *f = (double)(int64_t)scramble(row + SLV_INDEX(0)) / 9223372036854775808.0;
}

SLV_KERNEL(measure_error, SLV_IN(double, phi), SLV_MAX(error))
{
    *error = fabs(*phi - bump(SLV_POSITION(0)) * bump(SLV_POSITION(1)) * bump(SLV_POSITION(2)));
}
