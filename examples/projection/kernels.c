/* The stages of a projection method, on a staggered grid. */
#include <selvedge/kernel.h>

/* A cell's velocity has the flow through its left face, and through its bottom face. */
#define X(velocity, di, dj) SLV_AT_N(velocity, di, dj, 0, 0)
#define Y(velocity, di, dj) SLV_AT_N(velocity, di, dj, 0, 1)

/* Taylor and Green's vortices, whose speed decays as exp(-2 viscosity t). */
SLV_KERNEL(start, SLV_OUT_N(double, velocity, 2), SLV_OUT(double, pressure))
{
    const double x = SLV_POSITION(0);
    const double y = SLV_POSITION(1);
    velocity[0] = sin(x - SLV_SPACING(0) / 2) * cos(y);
    velocity[1] = -cos(x) * sin(y - SLV_SPACING(1) / 2);
    *pressure = 0;
}

/* Advection and viscosity, which leave the flow with some divergence. */
SLV_KERNEL(predict, SLV_IN_N(double, v, 2), SLV_SCALAR(dt), SLV_OUT_N(double, guess, 2))
{
    const double viscosity = 0.05;
    const double h = SLV_SPACING(0);
    const double along_x[2] = {X(v, 0, 0),
                               (X(v, 0, 0) + X(v, 1, 0) + X(v, 0, -1) + X(v, 1, -1)) / 4};
    const double along_y[2] = {(Y(v, 0, 0) + Y(v, 0, 1) + Y(v, -1, 0) + Y(v, -1, 1)) / 4,
                               Y(v, 0, 0)};
    for (int c = 0; c < 2; c++) {
        const double here = SLV_AT_N(v, 0, 0, 0, c);
        const double left = SLV_AT_N(v, -1, 0, 0, c);
        const double right = SLV_AT_N(v, 1, 0, 0, c);
        const double below = SLV_AT_N(v, 0, -1, 0, c);
        const double above = SLV_AT_N(v, 0, 1, 0, c);
        guess[c] =
            here + dt * (viscosity * (left + right + below + above - 4 * here) / (h * h) -
                         (along_x[c] * (right - left) + along_y[c] * (above - below)) / (2 * h));
    }
}

SLV_KERNEL(converge, SLV_IN_N(double, v, 2), SLV_OUT(double, inflow))
{
    *inflow = (X(v, 0, 0) - X(v, 1, 0) + Y(v, 0, 0) - Y(v, 0, 1)) / SLV_SPACING(0);
}

SLV_KERNEL(project, SLV_IN_N(double, guess, 2), SLV_IN(double, pressure), SLV_SCALAR(dt),
           SLV_OUT_N(double, velocity, 2))
{
    velocity[0] = X(guess, 0, 0) - dt * (*pressure - SLV_AT(pressure, -1, 0, 0)) / SLV_SPACING(0);
    velocity[1] = Y(guess, 0, 0) - dt * (*pressure - SLV_AT(pressure, 0, -1, 0)) / SLV_SPACING(1);
}
