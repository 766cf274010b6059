/* The kernels of the Euler equations, and their constants. */
#ifndef APPS_EULER_KERNELS_H
#define APPS_EULER_KERNELS_H

#include <selvedge/core.h>

/* The components of the conserved variables and their fluxes, and those of the primitive ones. */
enum {
    DENSITY,
    MOMENTUM,
    ENERGY = MOMENTUM + 3,
    COMPONENTS,

    VELOCITY = MOMENTUM,
    PRESSURE = ENERGY
};

typedef enum problem_kind {
    SOD,
    SEDOV,
    BLAST,
    SPHERE,
    JEANS
} problem_kind;

typedef struct ideal_gas {
    double gamma;
    double energy_per_pressure; /* 1 / (gamma - 1) */
    double has_axis[3];         /* 1 or 0 */
} ideal_gas;

/* Gas at rest, in one state within `radius` of the centre and in another beyond. For SOD the
 * distance is along x. For SEDOV the inner pressure fades smoothly into the outer one. */
typedef struct initial_state {
    double centre, radius;
    double inner_density, inner_pressure;
    double outer_density, outer_pressure;
    problem_kind kind;
} initial_state;

/* The potential has the Laplacian `strength` times the density above `background`. */
typedef struct gravity_law {
    double strength; /* 4 pi G */
    double background;
} gravity_law;

/* The relative size of the Jeans mode at the start. It is small enough to grow linearly. */
#define JEANS_AMPLITUDE 1e-6

/* Entry n of an exact solution is the density from n to n + 1 widths from the centre. The last
 * holds beyond that too. */
#define PROFILE_ENTRIES 8192

SLV_BEGIN_C
extern const slv_kernel set_state, find_primitives, find_flux, update_1d, update_2d, update_3d,
    limit_step, reflect, flag_jumps, is_physical, add_totals, find_least_pressure, compare_density;
extern const slv_kernel set_sphere, set_jeans_mode, clear_potential, find_source, pull,
    far_from_sphere, compare_potential, measure_mode;
SLV_END_C

#endif
