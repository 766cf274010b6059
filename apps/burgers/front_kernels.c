/* Finite volumes: slopes limited by the monotonised central rule, and Godunov's flux. */
#include <selvedge/kernel.h>

#include "burgers/front_kernels.h"

/* Unlike fmin and fmax, these are one instruction. */
SLV_FUNCTION double lesser(double a, double b)
{
    return a < b ? a : b;
}

SLV_FUNCTION double greater(double a, double b)
{
    return a > b ? a : b;
}

/* 1 / (1 + exp(s)) to 1e-13, from exp(s) = exp(s / 256)^256. Unlike libm's exp, this vectorises
 * and has the same bits on a GPU. */
SLV_FUNCTION double logistic(double s)
{
    const double x = greater(-40, lesser(s, 40)) / 256;
    const double tail = 1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720));
    double power = 1 + x * (1 + x * (1.0 / 2 + x * (1.0 / 6 + x * tail)));
    for (int squaring = 0; squaring < 8; squaring++)
        power *= power;
    return 1 / (1 + power);
}

SLV_FUNCTION double exact_front(const front_scheme *scheme, double x_plus_y_plus_z, double time)
{
    return logistic((x_plus_y_plus_z - 1 - 1.5 * time) * scheme->steepness);
}

#define X_PLUS_Y_PLUS_Z (SLV_POSITION(0) + SLV_POSITION(1) + SLV_POSITION(2))
#define VOLUME (SLV_SPACING(0) * SLV_SPACING(1) * SLV_SPACING(2))

SLV_FUNCTION double longest_step(const front_scheme *scheme, double u, double x, double y, double z)
{
    return 1 / (fabs(u) * (x + y + z) + 2 * scheme->viscosity * (x * x + y * y + z * z));
}

#define LONGEST_STEP(scheme, u) \
    longest_step(scheme, u, SLV_PER_SPACING(0), SLV_PER_SPACING(1), SLV_PER_SPACING(2))

/* How much u rises from a cell's centre to its high face, given the jumps on both sides. */
SLV_FUNCTION double limited_rise(double below, double above)
{
    const double sign = copysign(0.5, below) + copysign(0.5, above); /* 0 at an extremum */
    const double central = (fabs(below) + fabs(above)) / 4;
    return sign * lesser(central, lesser(fabs(below), fabs(above)));
}

/* The flux through the low face of the cell that is `at` cells along the axis. */
SLV_FUNCTION double face_flux(SLV_IN_PARAMETER(double, v), int axis, int at, double conductance)
{
    const double u[4] = {SLV_ALONG(v, axis, at - 2), SLV_ALONG(v, axis, at - 1),
                         SLV_ALONG(v, axis, at), SLV_ALONG(v, axis, at + 1)};
    const double jump = u[2] - u[1];
    const double left = u[1] + limited_rise(u[1] - u[0], jump);
    const double minus_right = limited_rise(jump, u[3] - u[2]) - u[2];
    const double upwind = greater(greater(left, minus_right), 0);
    return upwind * upwind / 2 - conductance * jump;
}

SLV_KERNEL(flux_across, SLV_IN(double, v), SLV_CONSTANT(front_scheme, scheme),
           SLV_CONSTANT(int, axis), SLV_OUT(double, flux))
{
    *flux = face_flux(SLV_IN_ARGUMENT(v), axis, 0, scheme.viscosity * SLV_PER_SPACING(axis));
}

/* How fast u rises through a cell's two faces on an axis. */
#define GAIN(flux, axis) \
    (*(flux)*SLV_PER_SPACING(axis) - SLV_ALONG(flux, axis, 1) * SLV_PER_SPACING(axis))

/* `scheme` is there for restarts, which compare each constant by its place. */
#define STAGE                                                                                 \
    SLV_IN(double, u), SLV_IN(double, v), SLV_SCALAR(dt), SLV_CONSTANT(front_scheme, scheme), \
        SLV_CONSTANT(runge_kutta_stage, stage), SLV_IN(double, x), SLV_IN(double, y),         \
        SLV_IN(double, z), SLV_OUT(double, next)

SLV_KERNEL(early_stage, STAGE)
{
    *next = *u + stage.share * (*v + dt * (GAIN(x, 0) + GAIN(y, 1) + GAIN(z, 2)) - *u);
}

/* The same, and it finds the next time step without another sweep. */
SLV_KERNEL(last_stage, STAGE, SLV_MIN(stable_dt))
{
    *next = *u + stage.share * (*v + dt * (GAIN(x, 0) + GAIN(y, 1) + GAIN(z, 2)) - *u);
    *stable_dt = LONGEST_STEP(&scheme, *next);
}

/* What a whole step lets into a cell at a wall. A sum is never fused, so if it read the fluxes,
 * they would need whole arrays for the sake of six planes. */
SLV_KERNEL(count_inflow, SLV_IN(double, u), SLV_IN(double, u1), SLV_IN(double, u2), SLV_SCALAR(dt),
           SLV_CONSTANT(front_scheme, scheme), SLV_TABLE(runge_kutta_stage, stages),
           SLV_CONSTANT(int, axis), SLV_CONSTANT(int, high), SLV_SUM(inflow))
{
    const double conductance = scheme.viscosity * SLV_PER_SPACING(axis);
    const double flux = stages[0].weight * face_flux(SLV_IN_ARGUMENT(u), axis, high, conductance) +
                        stages[1].weight * face_flux(SLV_IN_ARGUMENT(u1), axis, high, conductance) +
                        stages[2].weight * face_flux(SLV_IN_ARGUMENT(u2), axis, high, conductance);
    *inflow = (high ? -dt : dt) * VOLUME * SLV_PER_SPACING(axis) * flux;
}

SLV_KERNEL(limit_step, SLV_CONSTANT(front_scheme, scheme), SLV_IN(double, u), SLV_MIN(stable_dt))
{
    *stable_dt = LONGEST_STEP(&scheme, *u);
}

SLV_KERNEL(flag_jumps, SLV_IN(double, u), SLV_CONSTANT(double, most), SLV_OUT(int, flag))
{
    const double across_x = fabs(SLV_AT(u, 1, 0, 0) - SLV_AT(u, -1, 0, 0));
    const double across_y = fabs(SLV_AT(u, 0, 1, 0) - SLV_AT(u, 0, -1, 0));
    const double across_z = fabs(SLV_AT(u, 0, 0, 1) - SLV_AT(u, 0, 0, -1));
    *flag = greater(across_x, greater(across_y, across_z)) > 2 * most;
}

SLV_KERNEL(front_at_wall, SLV_IN(double, mirror), SLV_OUT(double, ghost), SLV_SCALAR(time),
           SLV_SCALAR(dt), SLV_CONSTANT(front_scheme, scheme),
           SLV_CONSTANT(runge_kutta_stage, stage))
{
    *ghost = exact_front(&scheme, X_PLUS_Y_PLUS_Z, time + stage.when * dt);
}

SLV_KERNEL(set_front, SLV_CONSTANT(front_scheme, scheme), SLV_OUT(double, u), SLV_SUM(mass),
           SLV_MIN(stable_dt))
{
    *u = exact_front(&scheme, X_PLUS_Y_PLUS_Z, 0);
    *mass = VOLUME * *u;
    *stable_dt = LONGEST_STEP(&scheme, *u);
}

SLV_KERNEL(measure_start, SLV_CONSTANT(front_scheme, scheme), SLV_IN(double, u), SLV_SUM(mass),
           SLV_MIN(stable_dt))
{
    *mass = VOLUME * *u;
    *stable_dt = LONGEST_STEP(&scheme, *u);
}

/* Makes a sum go on from where the last step left it. One level has a bare cell at the origin. */
SLV_KERNEL(carry_over, SLV_IN(double, u), SLV_SCALAR(before), SLV_SCALAR(inflow), SLV_SUM(sum))
{
    *sum = SLV_INDEX(0) + SLV_INDEX(1) + SLV_INDEX(2) == 0 ? before + inflow : 0;
}

SLV_KERNEL(audit, SLV_IN(double, u), SLV_SCALAR(time), SLV_CONSTANT(front_scheme, scheme),
           SLV_MAX(error), SLV_SUM(mass), SLV_SUM(absolute_mass))
{
    *error = fabs(*u - exact_front(&scheme, X_PLUS_Y_PLUS_Z, time));
    *mass = VOLUME * *u;
    *absolute_mass = VOLUME * fabs(*u);
}
