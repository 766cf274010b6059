/* Finite volumes: slopes limited by the monotonised central rule, and Godunov's flux. */
#include <selvedge/kernel.h>

#include "burgers/front_kernels.h"

/* Unlike fmin and fmax, these vectorise. */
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

/* The flux through the face between u[1] and u[2]. */
SLV_FUNCTION double face_flux(const double u[4], double conductance)
{
    const double jump = u[2] - u[1];
    const double left = u[1] + limited_rise(u[1] - u[0], jump);
    const double right = u[2] - limited_rise(jump, u[3] - u[2]);
    const double upwind = greater(left, -right);
    const double advection = upwind * (upwind + fabs(upwind)) / 4; /* max(upwind, 0)^2 / 2 */
    return advection - conductance * jump;
}

/* How fast a cell's u changes, and how much of that comes through walls. */
typedef struct cell_rates {
    double total;
    double through_walls;
} cell_rates;

/* Both cells of a face work out its flux, to the same bits. That saves three arrays. */
SLV_FUNCTION void add_fluxes(cell_rates *rates, const front_scheme *scheme, double per_width,
                             int index, int cells, const double u[5])
{
    const double conductance = scheme->viscosity * per_width;
    const double in = face_flux(u, conductance) * per_width;
    const double out = face_flux(u + 1, conductance) * per_width;
    rates->total += in - out;
    rates->through_walls += (index == 0 ? in : 0) - (index == cells - 1 ? out : 0);
}

/* A macro, since only a kernel's own body can reach a variable's neighbours. */
#define ADD_FLUXES(rates, scheme, v, axis)                                                        \
    do {                                                                                          \
        const double line[5] = {SLV_ALONG(v, axis, -2), SLV_ALONG(v, axis, -1), *(v),             \
                                SLV_ALONG(v, axis, 1), SLV_ALONG(v, axis, 2)};                    \
        add_fluxes(rates, scheme, SLV_PER_SPACING(axis), SLV_INDEX(axis), SLV_CELLS(axis), line); \
    } while (0)

SLV_KERNEL(early_stage, SLV_IN(double, u), SLV_IN(double, v), SLV_SCALAR(dt),
           SLV_CONSTANT(front_scheme, scheme), SLV_CONSTANT(runge_kutta_stage, stage),
           SLV_OUT(double, next), SLV_SUM(inflow))
{
    cell_rates rates = {0, 0};
    ADD_FLUXES(&rates, &scheme, v, 0);
    ADD_FLUXES(&rates, &scheme, v, 1);
    ADD_FLUXES(&rates, &scheme, v, 2);
    *next = *u + stage.share * (*v + dt * rates.total - *u);
    *inflow = stage.weight * dt * VOLUME * rates.through_walls;
}

/* The same, and it finds the next time step without another sweep. */
SLV_KERNEL(last_stage, SLV_IN(double, u), SLV_IN(double, v), SLV_SCALAR(dt),
           SLV_CONSTANT(front_scheme, scheme), SLV_CONSTANT(runge_kutta_stage, stage),
           SLV_OUT(double, next), SLV_SUM(inflow), SLV_MIN(stable_dt))
{
    cell_rates rates = {0, 0};
    ADD_FLUXES(&rates, &scheme, v, 0);
    ADD_FLUXES(&rates, &scheme, v, 1);
    ADD_FLUXES(&rates, &scheme, v, 2);
    *next = *u + stage.share * (*v + dt * rates.total - *u);
    *inflow = stage.weight * dt * VOLUME * rates.through_walls;
    *stable_dt = LONGEST_STEP(&scheme, *next);
}

SLV_KERNEL(limit_step, SLV_CONSTANT(front_scheme, scheme), SLV_IN(double, u), SLV_MIN(stable_dt))
{
    *stable_dt = LONGEST_STEP(&scheme, *u);
}

/* What a stage takes a face's flux to be, for the faces where two levels meet. */
SLV_KERNEL(flux_across, SLV_IN(double, v), SLV_CONSTANT(front_scheme, scheme),
           SLV_CONSTANT(int, axis), SLV_OUT(double, flux))
{
    const double line[4] = {SLV_ALONG(v, axis, -2), SLV_ALONG(v, axis, -1), *v,
                            SLV_ALONG(v, axis, 1)};
    *flux = face_flux(line, scheme.viscosity * SLV_PER_SPACING(axis));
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
