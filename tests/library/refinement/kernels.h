/* The kernels of the tests on refined grids. */
#ifndef TESTS_REFINEMENT_KERNELS_H
#define TESTS_REFINEMENT_KERNELS_H

#include <selvedge/core.h>

/* What a flow carries: two components, one twice the other. */
enum {
    CARRIED = 2
};

/* A smooth wave with period 1, from 0 to about 1. It needs no libm, so any device has its bits. */
SLV_FUNCTION double wave_at(double x)
{
    const double part = x - (double)(int64_t)(x + 1024) + 1024;
    const double hump = 4 * part * (1 - part);
    return hump * hump * hump * hump;
}

typedef struct face_rule {
    int axis;
    double upwinding; /* from 0, for a central flux, to 1 */
} face_rule;

/* The offsets that a kernel reads: those of a box that are in line with its core. */
typedef struct footprint {
    slv_box offsets;
    slv_box core; /* an offset may leave this along one axis */
} footprint;

SLV_FUNCTION double lax_wendroff(double below, double here, double above, double courant)
{
    return here - courant / 2 * (above - below) +
           courant * courant / 2 * (above - 2 * here + below);
}

SLV_BEGIN_C
extern const slv_kernel mix_around;   /* in, base, constant footprint, dt, out, sum */
extern const slv_kernel advect_part;  /* in, dt, constant part of it, out */
extern const slv_kernel carry_across; /* u, speed, constant face_rule, flux */
extern const slv_kernel apply_fluxes; /* u, three fluxes, dt, constant part of it, next, mass */
extern const slv_kernel wall_of_time; /* a wall's: time */
SLV_END_C

#endif
