#include "refinement/deposit_kernels.h"

#include <selvedge/kernel.h>

#define VOLUME (SLV_SPACING(0) * SLV_SPACING(1) * SLV_SPACING(2))
#define POINT SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2)

/* From 0 up to `odds`. */
SLV_FUNCTION int roll_at(int i, int j, int k, int turn, int odds)
{
    const uint32_t bits = (uint32_t)(i + 97 * j + 7919 * k + 104729 * turn) * 0x9E3779B1U;
    return (int)((bits >> 8) % (uint32_t)odds);
}

SLV_KERNEL(integrate_two, SLV_IN_N(double, u, 2), SLV_SUM(first), SLV_SUM(second))
{
    *first = u[0] * VOLUME;
    *second = u[1] * VOLUME;
}

SLV_KERNEL(integrate_rings, SLV_IN_N(double, u, 2), SLV_SUM(first), SLV_SUM(second))
{
    *first = u[0] * SLV_POSITION(0) * VOLUME;
    *second = u[1] * SLV_POSITION(0) * VOLUME;
}

SLV_KERNEL(push_rings, SLV_IN_N(double, u, 2), SLV_SCATTER_N(double, to, 2))
{
    const int out = SLV_INDEX(0) + 1 < SLV_CELLS(0);
    const double part = SLV_POSITION(0) / (SLV_POSITION(0) + out * SLV_SPACING(0));
    const double terms[] = {part * u[0], part * u[1]};
    slv_add_all(to, SLV_INDEX(0) + out, SLV_INDEX(1) - 1, 0, terms, 2);
}

SLV_KERNEL(add_up_counts, SLV_IN(int, count), SLV_SUM(total))
{
    *total = *count;
}

SLV_KERNEL(make_rough, SLV_OUT_N(double, u, 2))
{
    u[0] = roll_at(POINT, 0, 100) / 7.0;
    u[1] = 1;
}

#define AWAY(axis) \
    (SLV_INDEX(axis) + (SLV_CELLS(axis) > 1) * (roll_at(POINT, 1 + (axis), 2 * reach + 1) - reach))

SLV_KERNEL(push_around, SLV_IN_N(double, u, 2), SLV_CONSTANT(int, reach),
           SLV_SCATTER_N(double, to, 2))
{
    slv_add_all(to, AWAY(0), AWAY(1), AWAY(2), u, 2);
}

SLV_KERNEL(push_counts, SLV_IN_N(double, u, 2), SLV_CONSTANT(int, reach), SLV_SCATTER(int, to),
           SLV_SUM(given))
{
    *given = (int)u[0];
    slv_add(to, AWAY(0), AWAY(1), AWAY(2), *given);
}

SLV_KERNEL(push_through_faces, SLV_IN_N(double, flux, 2), SLV_CONSTANT(int, axis),
           SLV_SCATTER_N(double, u, 2))
{
    const double change[] = {flux[0] / SLV_SPACING(axis), flux[1] / SLV_SPACING(axis)};
    slv_add_all(u, POINT, change, 2);
    for (int c = 0; c < 2; c++)
        slv_add_n(u, SLV_INDEX(0) - (axis == 0), SLV_INDEX(1) - (axis == 1), SLV_INDEX(2), c,
                  -change[c]);
}

/* Cloud in cell, of a mass of 1 and of one that is the particle's number. */
SLV_PARTICLE_KERNEL(deposit_cloud, SLV_IN_N(double, position, 3), SLV_IN(double, number),
                    SLV_CONSTANT(cloud_rule, rule), SLV_SCATTER_N(double, density, 2))
{
    for (int corner = 0; corner < 1 << rule.dimensions; corner++) {
        int at[] = {POINT};
        double weight = 1 / VOLUME;
        for (int axis = 0; axis < 3 && axis < rule.dimensions; axis++) {
            const double offset = (position[axis] - SLV_POSITION(axis)) / SLV_SPACING(axis) +
                                  0.5 * rule.staggered[axis];
            const int far = corner >> axis & 1;
            at[axis] += offset < 0 ? -far : far;
            weight *= far ? fabs(offset) : 1 - fabs(offset);
        }
        const double terms[] = {weight, weight * *number};
        slv_add_all(density, at[0], at[1], at[2], terms, 2);
    }
}

SLV_PARTICLE_KERNEL(count_in_cells, SLV_IN(double, number), SLV_SCATTER(int, count))
{
    slv_add(count, POINT, *number < 3);
}

SLV_PARTICLE_KERNEL(note_cell, SLV_IN(double, source), SLV_OUT(double, seen))
{
    *seen = *source + 1.0 / SLV_CELLS(0);
}

SLV_PARTICLE_KERNEL(spoil_long_steps, SLV_SCALAR(dt), SLV_CONSTANT(double, most),
                    SLV_INOUT_N(double, position, 3), SLV_MAX(rejection))
{
    *rejection = dt > most;
    if (dt > most && SLV_INDEX(0) % 3 < 2)
        position[0] = SLV_INDEX(0) % 3 ? 1e9 : (double)NAN;
}
