/* The species problem: a mixture in a periodic unit cube is blown about, diffuses and reacts.
 *
 * The state is the density q of each species. Its fraction y is q over the sum of them all. */
#ifndef BENCH_SPECIES_H
#define BENCH_SPECIES_H

#include <math.h>

#include "common/inline.h"

enum {
    SPECIES = 16,
    SPECIES_CHECKED_STEPS = 25
};

/* How much these weights grow over the species. The temperature is the ratio of their sums. */
#define ENTHALPY_SPREAD 2.0
#define CAPACITY_SPREAD 0.5

/* Macros, so that they take vectors too. */
#define DIFFUSIVITY(density, temperature) (1e-3 * (density) * (temperature) / (1 + (temperature)))
#define REACTIVITY(temperature) \
    ((temperature) * (temperature) / (1 + (temperature) * (temperature)))

BENCH_FUNCTION double species_weight(double spread, int species)
{
    return 1 + spread * species / SPECIES;
}

BENCH_FUNCTION double species_dt(int cells)
{
    return fmin(0.2 / cells, 100.0 / cells / cells);
}

BENCH_FUNCTION double species_hump(double x)
{
    const double part = x - floor(x);
    return 16 * part * part * (1 - part) * (1 - part);
}

BENCH_FUNCTION double species_start(int species, double x, double y, double z)
{
    const double shift = (double)species / SPECIES;
    return 0.1 + species_hump(x + shift) * species_hump(y - shift) * species_hump(z);
}

/* The wind along an axis varies with the position along the next one. */
BENCH_FUNCTION double species_wind(double across)
{
    return species_hump(across) - 0.5;
}

#endif
