/* Self-gravity, and the two problems that test it. */
#include <selvedge/kernel.h>

#include "euler/kernels.h"

#define WAVE_NUMBER 6.283185307179586
#define STATE(name) SLV_IN_N(double, name, COMPONENTS)
#define LAW SLV_CONSTANT(gravity_law, law)
#define START SLV_CONSTANT(initial_state, start)

SLV_KERNEL(clear_potential, SLV_OUT(double, phi))
{
    *phi = 0;
}

/* The solver's operator is minus the Laplacian. */
SLV_KERNEL(find_source, STATE(u), LAW, SLV_OUT(double, source))
{
    *source = law.strength * (law.background - u[DENSITY]);
}

SLV_KERNEL(pull, STATE(v), SLV_IN(double, phi), SLV_SCALAR(dt), SLV_CONSTANT(double, share),
           SLV_INOUT_N(double, next, COMPONENTS))
{
    for (int axis = 0; axis < 3; axis++) {
        const double fall =
            (SLV_ALONG(phi, axis, -1) - SLV_ALONG(phi, axis, 1)) * SLV_PER_SPACING(axis) / 2;
        next[MOMENTUM + axis] += share * dt * fall * v[DENSITY];
        next[ENERGY] += share * dt * fall * v[MOMENTUM + axis];
    }
}

SLV_FUNCTION double length_of(double x, double y, double z)
{
    return sqrt(x * x + y * y + z * z);
}

#define RADIUS length_of(SLV_POSITION(0), SLV_POSITION(1), SLV_POSITION(2))

/* A cell that the surface cuts gets about its share of the sphere, to second order in all. */
SLV_KERNEL(set_sphere, SLV_CONSTANT(ideal_gas, gas), START, SLV_OUT_N(double, u, COMPONENTS))
{
    const double r = RADIUS;
    const double width =
        length_of(SLV_POSITION(0) * SLV_SPACING(0), SLV_POSITION(1) * SLV_SPACING(1),
                  SLV_POSITION(2) * SLV_SPACING(2)) /
        r;
    const double inner = fmin(fmax(0.5 + (start.radius - r) / width, 0), 1);
    u[DENSITY] = inner * start.inner_density + (1 - inner) * start.outer_density;
    for (int axis = 0; axis < 3; axis++)
        u[MOMENTUM + axis] = 0;
    u[ENERGY] = gas.energy_per_pressure * start.outer_pressure;
}

SLV_FUNCTION double sphere_potential(gravity_law law, initial_state start, double r)
{
    const double squared = start.radius * start.radius;
    return law.strength * (start.inner_density - law.background) *
           (r < start.radius ? r * r / 6 - squared / 2 : -squared * start.radius / (3 * r));
}

/* A Dirichlet wall at 1. There the potential stays that of a point mass while the sphere shrinks.
 */
SLV_KERNEL(far_from_sphere, SLV_IN(double, mirror), SLV_OUT(double, ghost), LAW, START)
{
    const double r = length_of(fmin(SLV_POSITION(0), 1.0), fmin(SLV_POSITION(1), 1.0),
                               fmin(SLV_POSITION(2), 1.0));
    *ghost = 2 * sphere_potential(law, start, r) - *mirror;
}

SLV_KERNEL(compare_potential, SLV_IN(double, phi), LAW, START, SLV_MAX(error))
{
    *error = fabs((*phi - sphere_potential(law, start, RADIUS)) / sphere_potential(law, start, 0));
}

/* The growing mode, where the density and the speed of sound are 1 and the rate is the wave number.
 */
SLV_KERNEL(set_jeans_mode, SLV_CONSTANT(ideal_gas, gas), START, SLV_OUT_N(double, u, COMPONENTS))
{
    const double excess = JEANS_AMPLITUDE * cos(WAVE_NUMBER * SLV_POSITION(0));
    u[DENSITY] = 1 + excess;
    u[MOMENTUM] = -JEANS_AMPLITUDE * sin(WAVE_NUMBER * SLV_POSITION(0));
    u[MOMENTUM + 1] = u[MOMENTUM + 2] = 0;
    u[ENERGY] = gas.energy_per_pressure * (start.outer_pressure + excess);
}

SLV_KERNEL(measure_mode, STATE(u), SLV_SUM(amplitude))
{
    *amplitude = 2 * SLV_SPACING(0) * SLV_SPACING(1) * SLV_SPACING(2) * (u[DENSITY] - 1) *
                 cos(WAVE_NUMBER * SLV_POSITION(0));
}
