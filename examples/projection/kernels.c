/* The stages of a projection method. Each component of the velocity lies on the faces across its
 * axis, and the pressure in the cells. */
#include <selvedge/kernel.h>

/* A value so many points along the kernel's axis, and so many across it. */
#define AT(var, along, across) SLV_AT(var, axis ? (across) : (along), axis ? (along) : (across), 0)

/* Taylor and Green's vortices, whose speed decays as exp(-2 viscosity t). */
SLV_KERNEL(start, SLV_CONSTANT(int, axis), SLV_CONSTANT(double, speed), SLV_OUT(double, velocity))
{
    const double x = SLV_POSITION(0);
    const double y = SLV_POSITION(1);
    *velocity = speed * (axis ? -cos(x) * sin(y) : sin(x) * cos(y));
}

SLV_KERNEL(clear, SLV_OUT(double, pressure))
{
    *pressure = 0;
}

/* Advection and viscosity, which leave the flow with some divergence. v is the other component. */
SLV_KERNEL(predict, SLV_CONSTANT(int, axis), SLV_IN(double, u), SLV_IN(double, v),
           SLV_CONSTANT(double, viscosity), SLV_SCALAR(dt), SLV_OUT(double, guess))
{
    const double ahead = *u + AT(u, 1, 0);
    const double behind = *u + AT(u, -1, 0);
    const double above = (*u + AT(u, 0, 1)) * (AT(v, -1, 1) + AT(v, 0, 1));
    const double below = (*u + AT(u, 0, -1)) * (AT(v, -1, 0) + *v);
    const double outflow = (ahead * ahead - behind * behind + above - below) / 4;
    const double curvature = AT(u, -1, 0) + AT(u, 1, 0) + AT(u, 0, -1) + AT(u, 0, 1) - 4 * *u;
    *guess = *u + dt * SLV_PER_SPACING(0) * (viscosity * SLV_PER_SPACING(0) * curvature - outflow);
}

SLV_KERNEL(converge, SLV_IN(double, u), SLV_IN(double, v), SLV_OUT(double, inflow))
{
    *inflow = (*u - SLV_AT(u, 1, 0, 0) + *v - SLV_AT(v, 0, 1, 0)) * SLV_PER_SPACING(0);
}

SLV_KERNEL(project, SLV_CONSTANT(int, axis), SLV_IN(double, guess), SLV_IN(double, pressure),
           SLV_SCALAR(dt), SLV_OUT(double, velocity))
{
    *velocity = *guess - dt * (*pressure - AT(pressure, -1, 0)) * SLV_PER_SPACING(0);
}
