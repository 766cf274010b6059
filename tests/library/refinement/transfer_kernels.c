#include <selvedge/kernel.h>

#include "refinement/transfer_kernels.h"

/* From 0 up to 1. */
SLV_FUNCTION double noise_at(int i, int j, int k, int salt)
{
    uint32_t bits = 0x9E3779B9U * (uint32_t)(1 + i + 131 * j + 17389 * k + 1299709 * salt);
    bits = (bits ^ bits >> 15) * 0x2C1B3C6DU;
    bits = (bits ^ bits >> 12) * 0x297A2D39U;
    return (bits >> 16) / 65536.0;
}

#define NOISE(salt) noise_at(SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), salt)

SLV_KERNEL(start_state, SLV_CONSTANT(start_kind, kind), SLV_OUT_N(double, u, STATE))
{
    for (int c = 0; c < STATE; c++) {
        const double size = NOISE(c) < 0.6 ? 0 : NOISE(c + 3) * NOISE(c + 6);
        u[c] = kind == UNIFORM ? 0.3 : kind == VACUUM && c == 1 ? -size : size;
    }
    if (kind == FRACTIONS) {
        u[1] *= 1 - u[0];
        u[2] = (1 - u[0]) - u[1];
    }
    if (kind == CONE) {
        u[1] = (NOISE(1) - 0.5) * (u[0] + 0.01);
        u[2] = (NOISE(2) - 0.5) * (u[0] + 0.01);
        u[0] = 1.0001 * sqrt(u[1] * u[1] + u[2] * u[2]) + 1e-9;
    }
}

/* The volume, area or length of what starts at the radius r, and has a bit for each of its axes. */
SLV_FUNCTION double size_of(int axes, setting_on_axis in, double r, const double width[3])
{
    double size = in.cylindrical && (axes & 4) ? r + (axes & 1) * width[0] / 2 : 1;
    for (int axis = 0; axis < 3; axis++)
        size *= axes >> axis & 1 ? width[axis] : 1;
    return size;
}

/* So many points further along an axis. */
#define SIZE(axes, along, steps) \
    size_of(axes, in, (SLV_INDEX(0) + ((along) == 0) * (steps)) * width[0], width)
#define WIDTHS const double width[3] = {SLV_SPACING(0), SLV_SPACING(1), SLV_SPACING(2)}

/* Of what lies on the two sides of an element along an axis. */
#define DIFFERENCE(name, axes, axis, c)                    \
    (SIZE(axes, axis, 1) * SLV_ALONG_N(name, axis, 1, c) - \
     SIZE(axes, axis, 0) * SLV_ALONG_N(name, axis, 0, c))

SLV_FUNCTION double margin_of(const double u[STATE])
{
    return u[0] - sqrt(u[1] * u[1] + u[2] * u[2]);
}

/* The outer wall of a cylinder is closed. */
SLV_KERNEL(carry_upwind, SLV_IN_N(double, u, STATE), SLV_CONSTANT(setting_on_axis, in),
           SLV_OUT_N(double, flux, STATE), SLV_MIN(margin))
{
    const int closed = in.cylindrical && in.axis == 0 && SLV_INDEX(0) == SLV_CELLS(0);
    double upwind[STATE];
    for (int c = 0; c < STATE; c++) {
        upwind[c] = SLV_ALONG_N(u, in.axis, in.speed > 0 ? -1 : 0, c);
        flux[c] = closed ? 0 : in.speed * upwind[c];
    }
    *margin = margin_of(upwind);
}

/* Along an axis that the grid lacks, any flux will do. */
SLV_KERNEL(take_fluxes, SLV_IN_N(double, u, STATE), SLV_IN_N(double, x, STATE),
           SLV_IN_N(double, y, STATE), SLV_IN_N(double, z, STATE), SLV_SCALAR(dt),
           SLV_CONSTANT(setting_on_axis, in), SLV_OUT_N(double, next, STATE))
{
    WIDTHS;
    for (int c = 0; c < STATE; c++)
        next[c] =
            u[c] - dt / SIZE(7, 0, 0) *
                       (DIFFERENCE(x, 6, 0, c) + DIFFERENCE(y, 5, 1, c) + DIFFERENCE(z, 3, 2, c));
}

SLV_KERNEL(survey_state, SLV_IN_N(double, u, STATE), SLV_CONSTANT(setting_on_axis, in),
           SLV_SUM(total), SLV_MIN(sign), SLV_MIN(margin), SLV_MAX(sum))
{
    WIDTHS;
    *total = SIZE(7, 0, 0) * (u[0] + 0.3 * u[1] + 0.7 * u[2]);
    *sign = fmin(fmin(u[0], -u[1]), u[2]);
    *margin = margin_of(u);
    *sum = fabs(u[0] + u[1] + u[2] - 1);
}

SLV_KERNEL(is_in_cone, SLV_IN_N(double, u, STATE), SLV_OUT(int, admissible),
           SLV_CONSTANT(double, least))
{
    *admissible = margin_of(u) > least;
}

SLV_KERNEL(set_polynomial, SLV_OUT(double, u))
{
    WIDTHS;
    const double centre[3] = {SLV_POSITION(0), SLV_POSITION(1), SLV_POSITION(2)};
    *u = polynomial_over(centre, width);
}

/* It also reads a corner, and tells where it ran. */
SLV_KERNEL(central_slopes, SLV_IN(double, coarse), SLV_OUT(double, fine), SLV_TABLE(int, ratio),
           SLV_CONSTANT(double, factor))
{
    *fine = *coarse + SLV_AT(coarse, -ratio[0], ratio[1], -ratio[2]) / 1024 + SLV_POSITION(0);
    for (int axis = 0; axis < 3; axis++)
        *fine += factor * ((SLV_INDEX(axis) % ratio[axis] + 0.5) / ratio[axis] - 0.5) *
                 (SLV_ALONG(coarse, axis, ratio[axis]) - SLV_ALONG(coarse, axis, -ratio[axis]));
}

SLV_KERNEL(sum_of_corner, SLV_IN(double, u), SLV_OUT(double, out))
{
    *out = SLV_AT(u, -1, -1, -1) + SLV_AT(u, 1, 1, 1) / 2;
}

/* The edges on the axis of a cylinder are all the same line, so they must have one value. */
#define IS_ON_AXIS (in.cylindrical && in.axis == 1 && SLV_INDEX(0) == 0)

/* Each level has its own noise, so that nothing agrees unless it is corrected. */
SLV_KERNEL(stir_edges, SLV_IN(double, faces), SLV_SCALAR(time), SLV_CONSTANT(setting_on_axis, in),
           SLV_OUT(double, edges))
{
    const double beside = SLV_ALONG(faces, (in.axis + 2) % 3, -1) + *faces;
    *edges = IS_ON_AXIS ? 0 : NOISE(in.axis) * (1 + 30 * time) + beside / (1 + fabs(beside));
}

SLV_KERNEL(set_potential, SLV_CONSTANT(setting_on_axis, in), SLV_OUT(double, edges))
{
    *edges = IS_ON_AXIS ? 0 : NOISE(in.axis) * SLV_SPACING(0);
}

/* A face on the axis of a cylinder has no area, and no field. */
SLV_KERNEL(curl_of_edges, SLV_IN(double, along_next), SLV_IN(double, along_last),
           SLV_CONSTANT(setting_on_axis, in), SLV_OUT(double, curl))
{
    WIDTHS;
    const int next = (in.axis + 1) % 3;
    const int last = (in.axis + 2) % 3;
    const double area = SIZE(7 - (1 << in.axis), 0, 0);
    const double around =
        DIFFERENCE(along_last, 1 << last, next, 0) - DIFFERENCE(along_next, 1 << next, last, 0);
    *curl = area > 0 ? around / area : 0;
}

SLV_KERNEL(take_curl, SLV_IN(double, faces), SLV_IN(double, curl), SLV_SCALAR(dt),
           SLV_CONSTANT(double, part), SLV_OUT(double, next))
{
    *next = *faces - part * dt * *curl;
}

/* It is linear, and has the divergence 1 + 2 + 3. */
SLV_KERNEL(set_smooth_field, SLV_CONSTANT(setting_on_axis, in), SLV_OUT(double, faces))
{
    *faces =
        2 + SLV_POSITION(0) + SLV_POSITION(1) + SLV_POSITION(2) + in.axis * SLV_POSITION(in.axis);
}

SLV_KERNEL(measure_outflow, SLV_IN(double, cells), SLV_IN(double, x), SLV_IN(double, y),
           SLV_IN(double, z), SLV_CONSTANT(setting_on_axis, in), SLV_MAX(divergence),
           SLV_MAX(field))
{
    WIDTHS;
    const double outflow = DIFFERENCE(x, 6, 0, 0) + DIFFERENCE(y, 5, 1, 0) + DIFFERENCE(z, 3, 2, 0);
    *divergence = fabs(outflow) / SIZE(7, 0, 0) * width[0];
    *field = fabs(*x) + *cells;
}
