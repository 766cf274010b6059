#include <selvedge/kernel.h>

#include "refinement/kernels.h"

SLV_KERNEL(carry_across, SLV_IN_N(double, u, CARRIED), SLV_IN(double, speed),
           SLV_CONSTANT(face_rule, rule), SLV_OUT_N(double, flux, CARRIED))
{
    for (int c = 0; c < CARRIED; c++) {
        const double below =
            SLV_AT_N(u, -(rule.axis == 0), -(rule.axis == 1), -(rule.axis == 2), c);
        const double above = SLV_AT_N(u, 0, 0, 0, c);
        flux[c] = (*speed * (below + above) + rule.upwinding * fabs(*speed) * (below - above)) / 2;
    }
}

/* Along an axis that the grid lacks, any flux will do. */
SLV_KERNEL(apply_fluxes, SLV_IN_N(double, u, CARRIED), SLV_IN_N(double, x, CARRIED),
           SLV_IN_N(double, y, CARRIED), SLV_IN_N(double, z, CARRIED), SLV_SCALAR(dt),
           SLV_CONSTANT(double, part), SLV_OUT_N(double, next, CARRIED), SLV_SUM(mass))
{
    for (int c = 0; c < CARRIED; c++)
        next[c] = SLV_AT_N(u, 0, 0, 0, c) -
                  part * dt *
                      ((SLV_AT_N(x, 1, 0, 0, c) - SLV_AT_N(x, 0, 0, 0, c)) * SLV_PER_SPACING(0) +
                       (SLV_AT_N(y, 0, 1, 0, c) - SLV_AT_N(y, 0, 0, 0, c)) * SLV_PER_SPACING(1) +
                       (SLV_AT_N(z, 0, 0, 1, c) - SLV_AT_N(z, 0, 0, 0, c)) * SLV_PER_SPACING(2));
    *mass = *u * SLV_SPACING(0) * SLV_SPACING(1) * SLV_SPACING(2);
}

SLV_KERNEL(wall_of_time, SLV_IN(double, mirror), SLV_OUT(double, ghost), SLV_SCALAR(time))
{
    *ghost = *mirror / 2 + time + SLV_POSITION(0);
}

/* It is far from linear, so interpolating its results gives other values than computing them. */
SLV_KERNEL(mix_around, SLV_IN(double, in), SLV_IN(double, base), SLV_CONSTANT(footprint, reads),
           SLV_SCALAR(dt), SLV_OUT(double, out), SLV_SUM(count))
{
    double sum = 0;
    for (int z = reads.offsets.lo[2]; z < reads.offsets.hi[2]; z++) {
        for (int y = reads.offsets.lo[1]; y < reads.offsets.hi[1]; y++) {
            for (int x = reads.offsets.lo[0]; x < reads.offsets.hi[0]; x++) {
                const int beyond = (x < reads.core.lo[0] || x >= reads.core.hi[0]) +
                                   (y < reads.core.lo[1] || y >= reads.core.hi[1]) +
                                   (z < reads.core.lo[2] || z >= reads.core.hi[2]);
                if (beyond <= 1)
                    sum += (1 + ((x + 3 * y + 5 * z) & 7)) * SLV_AT(in, x, y, z);
            }
        }
    }
    const int place = SLV_INDEX(0) % SLV_CELLS(0) + 2 * (SLV_INDEX(1) % SLV_CELLS(1));
    *out = *base + dt * (100 * sum / (100 + fabs(sum)) + place);
    *count = 1;
}

SLV_KERNEL(advect_part, SLV_IN(double, u), SLV_SCALAR(dt), SLV_CONSTANT(double, part),
           SLV_OUT(double, next))
{
    *next =
        lax_wendroff(SLV_AT(u, -1, 0, 0), *u, SLV_AT(u, 1, 0, 0), part * dt * SLV_PER_SPACING(0));
}
