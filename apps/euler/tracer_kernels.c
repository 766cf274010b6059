/* Tracers follow the gas by Heun's method, as the gas itself is advanced. */
#include <selvedge/kernel.h>

#include "euler/kernels.h"
#include "euler/tracer_kernels.h"

SLV_PARTICLE_KERNEL(seed_tracers, SLV_IN(double, number), SLV_CONSTANT(tracer_domain, domain),
                    SLV_OUT_N(double, x, 3), SLV_OUT_N(double, start, 3))
{
    int64_t rest = (int64_t)*number;
    for (int axis = 0; axis < 3; axis++) {
        const double place = ((double)(rest % domain.per_axis) + 0.5) / domain.per_axis;
        x[axis] = start[axis] = axis < domain.dimensions ? place : 0;
        rest /= domain.per_axis;
    }
}

/* The momentum over the density, each multilinear between the centres of the cells. `offsets` are
 * from the centre of the tracer's cell, in cells. */
SLV_FUNCTION void find_velocity(SLV_IN_PARAMETER(double, u), int dimensions,
                                const double offsets[3], double velocity[3])
{
    double sums[ENERGY] = {0};
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        int step[3];
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            const int far = corner >> axis & 1;
            const double part = axis < dimensions ? fabs(offsets[axis]) : 0;
            step[axis] = offsets[axis] < 0 ? -far : far;
            weight *= far ? part : 1 - part;
        }
        for (int c = 0; c < ENERGY; c++)
            sums[c] += weight * SLV_AT_N(u, step[0], step[1], step[2], c);
    }
    for (int axis = 0; axis < 3; axis++)
        velocity[axis] = axis < dimensions ? sums[MOMENTUM + axis] / sums[DENSITY] : 0;
}

#define OFFSET(x, axis) (((x)[axis] - SLV_POSITION(axis)) * SLV_PER_SPACING(axis))

/* The gas stops at a wall, but a tracer's step could overshoot it. A NaN stays one. */
SLV_FUNCTION double within_walls(double coordinate, int walled)
{
    return walled && coordinate < 0 ? 0 : walled && coordinate > 1 ? 1 : coordinate;
}

SLV_PARTICLE_KERNEL(predict_tracers, SLV_IN_N(double, u, COMPONENTS), SLV_SCALAR(dt),
                    SLV_CONSTANT(tracer_domain, domain), SLV_INOUT_N(double, x, 3),
                    SLV_OUT_N(double, velocity, 3))
{
    const double offsets[] = {OFFSET(x, 0), OFFSET(x, 1), OFFSET(x, 2)};
    find_velocity(SLV_IN_ARGUMENT(u), domain.dimensions, offsets, velocity);
    for (int axis = 0; axis < 3; axis++)
        x[axis] = within_walls(x[axis] + dt * velocity[axis], domain.walled[axis]);
}

SLV_PARTICLE_KERNEL(correct_tracers, SLV_IN_N(double, u, COMPONENTS), SLV_SCALAR(dt),
                    SLV_CONSTANT(tracer_domain, domain), SLV_INOUT_N(double, x, 3),
                    SLV_INOUT_N(double, velocity, 3))
{
    const double offsets[] = {OFFSET(x, 0), OFFSET(x, 1), OFFSET(x, 2)};
    double later[3];
    find_velocity(SLV_IN_ARGUMENT(u), domain.dimensions, offsets, later);
    for (int axis = 0; axis < 3; axis++) {
        x[axis] =
            within_walls(x[axis] + dt / 2 * (later[axis] - velocity[axis]), domain.walled[axis]);
        velocity[axis] = later[axis];
    }
}
