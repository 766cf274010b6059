/* The kernels of species_selvedge.c: one for each term, as an expression library makes them. */
#include <selvedge/kernel.h>

#include "common/species.h"

SLV_KERNEL(seed_species, SLV_CONSTANT(int, species), SLV_OUT(double, q))
{
    *q = species_start(species, SLV_POSITION(0), SLV_POSITION(1), SLV_POSITION(2));
}

SLV_KERNEL(seed_wind, SLV_CONSTANT(int, axis), SLV_OUT(double, wind))
{
    *wind = species_wind(SLV_POSITION((axis + 1) % 3));
}

SLV_KERNEL(first_term, SLV_CONSTANT(double, weight), SLV_IN(double, term), SLV_OUT(double, sum))
{
    *sum = weight * *term;
}

SLV_KERNEL(next_term, SLV_CONSTANT(double, weight), SLV_IN(double, term), SLV_INOUT(double, sum))
{
    *sum += weight * *term;
}

SLV_KERNEL(find_ratio, SLV_IN(double, above), SLV_IN(double, below), SLV_OUT(double, ratio))
{
    *ratio = *above / *below;
}

SLV_KERNEL(find_diffusivity, SLV_IN(double, density), SLV_IN(double, temperature),
           SLV_OUT(double, diffusivity))
{
    *diffusivity = DIFFUSIVITY(*density, *temperature);
}

SLV_KERNEL(weigh, SLV_IN(double, density), SLV_SUM(mass))
{
    *mass = *density;
}

SLV_KERNEL(blow, SLV_CONSTANT(int, axis), SLV_IN(double, wind), SLV_IN(double, q),
           SLV_OUT(double, flux))
{
    const double below = SLV_ALONG(q, axis, -1);
    const double above = *q;
    *flux = *wind * (*wind > 0 ? below : above);
}

SLV_KERNEL(spread, SLV_CONSTANT(int, axis), SLV_IN(double, diffusivity), SLV_IN(double, y),
           SLV_INOUT(double, flux))
{
    const double on_face = 0.5 * (SLV_ALONG(diffusivity, axis, -1) + *diffusivity);
    *flux -= on_face * (*y - SLV_ALONG(y, axis, -1)) * SLV_PER_SPACING(axis);
}

#define INFLOW(flux, axis) ((*(flux)-SLV_ALONG(flux, axis, 1)) * SLV_PER_SPACING(axis))

SLV_KERNEL(gather_fluxes, SLV_IN(double, x), SLV_IN(double, y), SLV_IN(double, z),
           SLV_OUT(double, rate))
{
    *rate = INFLOW(x, 0) + INFLOW(y, 1) + INFLOW(z, 2);
}

/* Each species turns into the next, and the last into the first. */
SLV_KERNEL(add_reactions, SLV_IN(double, temperature), SLV_IN(double, parent), SLV_IN(double, y),
           SLV_INOUT(double, rate))
{
    const double reactivity = REACTIVITY(*temperature);
    *rate += reactivity * *parent - reactivity * *y;
}

SLV_KERNEL(step_forward, SLV_IN(double, q), SLV_IN(double, rate), SLV_SCALAR(dt),
           SLV_OUT(double, next))
{
    *next = *q + dt * *rate;
}
