/* The kernels of the material point method, and their constants.
 *
 * A restart compares constants byte by byte, so these structs have no padding. */
#ifndef APPS_MPM_KERNELS_H
#define APPS_MPM_KERNELS_H

#include "mpm/model.h"

SLV_BEGIN_C

/* Uintah adds this to each node's mass, so that an empty node needs no test. */
#define EMPTY_MASS 1e-200

/* Marks a large helper that few points call. A grid kernel's loops would copy it many times, and
 * once vectorised, would run it at every point. */
#ifdef __CUDACC__
#define OUT_OF_LINE static __host__ __device__ __attribute__((noinline))
#else
#define OUT_OF_LINE static __attribute__((noinline))
#endif

/* For a short loop that would keep a body from being vectorised, or an array out of registers. */
#ifdef __CUDACC__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 7")
#endif

/* The components of a material's sums, after its momentum. */
enum {
    SUM_OF_MASS = 3,
    SUM_OF_FORCE = 4
};

#define MOST_TARGETS 3 /* of one kernel */

/* The problem's own cells. With gimp, the grid has an extra cell beyond each wall. */
typedef struct lattice {
    double lower[3];
    double spacing[3];
    double per_spacing[3];
    double empty_mass; /* EMPTY_MASS, or the least that a sum of fixed resolution can hold */
    int cells[3];
    int extra[3]; /* on each side */
    int periodic[3];
    int gimp;
} lattice;

/* A <geom_object>. */
typedef struct body {
    int shape;         /* its first solid */
    int resolution[3]; /* particles in a cell, along each axis */
    double velocity[3];
    double temperature;
    double color;
    double wave_speed;
} body;

/* What a material's particles are born from. */
typedef struct filling {
    lattice mesh;
    int material;
    int body_count;
    double density;
    double most_in_a_cell;
} filling;

typedef struct material_law {
    int model;
    int viscous;
    int64_t least_subcycles;
    double given[MAX_PARAMETERS];
    double density;
    double viscosity_factors[2];
    double least_mass; /* of a particle that is kept */
} material_law;

typedef struct body_forces {
    double gravity[3];
    double damping;
    double least_mass; /* of a node that feels stress and damping */
    double yielding;   /* 1, or 0 for a material whose stress exerts no force */
} body_forces;

/* One material's walls, by slv_side. */
typedef struct wall_set {
    lattice mesh;
    int symmetry[6];
    int mirrored[6]; /* its extra nodes are mirror images */
    int moves[6];    /* it has a velocity */
    double velocity[6][3];
} wall_set;

/* How a material follows the master of a specified contact. */
typedef struct guidance {
    double stop_time;
    double velocity_after_stop[3];
    int along[3];
    int waypoint_count; /* with none, the master moves by its own velocity */
} guidance;

typedef struct waypoint {
    double time;
    double velocity[3];
} waypoint;

typedef struct friction {
    double coefficient;
    int colinear; /* a normal takes in the other materials' surfaces */
    int material; /* that it acts on, or -1 */
} friction;

/* Whether a contact acts on a material. It is no int, for which a kernel would be compiled thrice.
 */
typedef int64_t involvement;

/* Under --reproducible, a scatter may add only what those of a coarser resolution have rounded off.
 * These are their resolutions for each target, or 0. */
typedef struct coarser_sums {
    double resolution[MOST_TARGETS];
} coarser_sums;

extern const slv_kernel count_particles, place_particles, project_particles, project_with_surface,
    project_heat, conduct_heat, advance_particles;
extern const slv_kernel clear_mass, find_velocity, accelerate, apply_walls, find_acceleration,
    add_finer_sums, mix, share_velocity, follow_master, rub;

SLV_END_C

#endif
