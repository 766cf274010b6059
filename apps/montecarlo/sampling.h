/* Random flights that have the same bits on the CPU and the GPU. Their libms round log and sin
 * differently, so these are series in operations that both round alike. */
#ifndef APPS_MONTECARLO_SAMPLING_H
#define APPS_MONTECARLO_SAMPLING_H

#include <Random123/philox.h>
#include <math.h>
#include <selvedge/core.h>
#include <string.h>

/* Four random words for one event in a particle's life, wherever and whenever that is computed. */
SLV_FUNCTION philox4x32_ctr_t draw(uint64_t seed, double number, int event)
{
    const uint64_t whole = (uint64_t)(int64_t)number;
    const philox4x32_ctr_t counter = {
        {(uint32_t)whole, (uint32_t)(whole >> 32), (uint32_t)event, 0}};
    const philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    return philox4x32(counter, key);
}

/* Strictly between 0 and 1. */
SLV_FUNCTION double uniform(uint32_t word)
{
    return (word + 0.5) * 0x1p-32;
}

/* For a positive, normal x = 2^e m, with m near 1: e log 2 + 2 atanh((m - 1) / (m + 1)). */
SLV_FUNCTION double logarithm(double x)
{
    const int64_t root_of_half = 0x3FE6A09E667F3BCD;
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    const int64_t exponent = (bits - root_of_half) >> 52;
    bits -= exponent * ((int64_t)1 << 52);
    memcpy(&x, &bits, sizeof x);
    const double s = (x - 1) / (x + 1);
    const double q = s * s;
    const double r = q * q;
    const double even = 1 + r * (1.0 / 5 + r * (1.0 / 9 + r * (1.0 / 13 + r * (1.0 / 17))));
    const double odd = 1.0 / 3 + r * (1.0 / 7 + r * (1.0 / 11 + r * (1.0 / 15 + r * (1.0 / 19))));
    return (double)exponent * 0.6931471805599453 + 2 * s * (even + q * odd);
}

/* Within a quarter of a turn from 0, to 5e-14. */
SLV_FUNCTION double sine(double x)
{
    const double q = x * x;
    const double r = q * q;
    const double even =
        1 +
        r * (1.0 / 120 + r * (1.0 / 362880 + r * (1.0 / 6227020800 + r * (1.0 / 355687428096000))));
    const double odd =
        1.0 / 6 + r * (1.0 / 5040 + r * (1.0 / 39916800 + r * (1.0 / 1307674368000)));
    return x * (even - q * odd);
}

/* In mean free paths. */
SLV_FUNCTION double flight_length(uint32_t word)
{
    return -logarithm(uniform(word));
}

/* Uniform on the sphere. The azimuth's last bit chooses its half of the circle. */
SLV_FUNCTION void isotropic_direction(uint32_t polar, uint32_t azimuth, double direction[3])
{
    direction[0] = 2 * uniform(polar) - 1;
    const double across = sqrt(1 - direction[0] * direction[0]);
    const double side = sine((uniform(azimuth) - 0.5) * 3.141592653589793);
    direction[1] = across * side;
    direction[2] = across * sqrt(fabs(1 - side * side)) * (1 - 2 * (int)(azimuth & 1));
}

#endif
