/* The shallow-water equations, at one cell or face. */
#include <selvedge/kernel.h>

#define GRAVITY 9.81
#define DEEP 2.0
#define SHALLOW 1.0
#define BEHIND_BORE 1.4538409 /* the depth that the jump conditions give for those two */

/* An offset along and across `axis`, so that one kernel serves the x and the y faces. */
#define AT(field, along, across) \
    SLV_AT(field, axis == 0 ? (along) : (across), axis == 0 ? (across) : (along), 0)

/* The dam cuts the cells on the diagonal in half. */
SLV_KERNEL(fill_basin, SLV_OUT(double, depth))
{
    const int past_dam = SLV_INDEX(0) + SLV_INDEX(1) + 1 - SLV_CELLS(0);
    *depth = past_dam < 0 ? DEEP : past_dam > 0 ? SHALLOW : (DEEP + SHALLOW) / 2;
}

SLV_KERNEL(stand_still, SLV_OUT(double, velocity))
{
    *velocity = 0;
}

/* A face lies between the cells at -1 and 0, and takes the depth of the one upstream. */
SLV_KERNEL(find_flux, SLV_CONSTANT(int, axis), SLV_IN(double, velocity), SLV_IN(double, depth),
           SLV_OUT(double, flux))
{
    const double behind = AT(depth, -1, 0);
    const double ahead = *depth;
    *flux = *velocity * (*velocity > 0 ? behind : ahead);
}

/* A cell lies between the faces at 0 and 1. */
SLV_KERNEL(move_water, SLV_IN(double, depth), SLV_IN(double, flux_x), SLV_IN(double, flux_y),
           SLV_SCALAR(dt), SLV_OUT(double, next))
{
    const double outflow =
        (SLV_AT(flux_x, 1, 0, 0) - *flux_x) + (SLV_AT(flux_y, 0, 1, 0) - *flux_y);
    *next = *depth - dt / SLV_SPACING(0) * outflow;
}

SLV_FUNCTION double momentum_gained(double inflow, double its_velocity, double velocity)
{
    return inflow > 0 ? inflow * (its_velocity - velocity) : 0;
}

/* Momentum moves with the same fluxes as the water, which gives a bore the right speed. */
SLV_KERNEL(accelerate, SLV_CONSTANT(int, axis), SLV_IN(double, u), SLV_IN(double, flux),
           SLV_IN(double, cross_flux), SLV_IN(double, depth), SLV_SCALAR(dt), SLV_OUT(double, next))
{
    const double gained =
        momentum_gained((AT(flux, -1, 0) + *flux) / 2, AT(u, -1, 0), *u) +
        momentum_gained(-(AT(flux, 1, 0) + *flux) / 2, AT(u, 1, 0), *u) +
        momentum_gained((AT(cross_flux, -1, 0) + *cross_flux) / 2, AT(u, 0, -1), *u) +
        momentum_gained(-(AT(cross_flux, -1, 1) + AT(cross_flux, 0, 1)) / 2, AT(u, 0, 1), *u);
    const double behind = AT(depth, -1, 0);
    const double ahead = *depth;
    *next = *u + dt / SLV_SPACING(0) * (2 * gained / (behind + ahead) + GRAVITY * (behind - ahead));
}

SLV_KERNEL(limit_step, SLV_IN(double, depth), SLV_IN(double, u), SLV_IN(double, v),
           SLV_MIN(crossing_time))
{
    *crossing_time = SLV_SPACING(0) / (fabs(*u) + fabs(*v) + 2 * sqrt(GRAVITY * *depth));
}

SLV_KERNEL(flag_steep, SLV_IN(double, depth), SLV_OUT(int, flag))
{
    const double rise_x = SLV_AT(depth, 1, 0, 0) - SLV_AT(depth, -1, 0, 0);
    const double rise_y = SLV_AT(depth, 0, 1, 0) - SLV_AT(depth, 0, -1, 0);
    *flag = fabs(rise_x) + fabs(rise_y) > 0.03;
}

/* Stoker's solution depends only on the distance from the dam over the time. */
SLV_FUNCTION double exact_depth(double speed)
{
    const double deep_wave = sqrt(GRAVITY * DEEP);
    const double bore = sqrt(GRAVITY * BEHIND_BORE * (BEHIND_BORE + SHALLOW) / (2 * SHALLOW));
    const double fan = (2 * deep_wave - speed) * (2 * deep_wave - speed) / (9 * GRAVITY);
    return speed > bore ? SHALLOW : fmin(DEEP, fmax(fan, BEHIND_BORE));
}

/* It holds in a strip across the dam's middle, until echoes from the walls arrive. */
SLV_KERNEL(compare, SLV_IN(double, depth), SLV_SCALAR(time), SLV_SUM(error))
{
    const double x = SLV_POSITION(0);
    const double y = SLV_POSITION(1);
    const double area = SLV_SPACING(0) * SLV_SPACING(1);
    if (fabs(x - y) < 0.2)
        *error = area * fabs(*depth - exact_depth((x + y - 1) / sqrt(2.0) / time));
}
