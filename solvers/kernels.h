/* The solvers' kernels, and their constants.
 *
 * A `uniform` kernel has one stencil for all points, and finds the walls in its input's ghosts. The
 * others want ghosts of 0. A `coarse` one serves the other levels of a uniform system, and works
 * out its stencil from the point's index. A `varying` one loads it from a variable on nodes, whose
 * components are the conductances of the three faces below a point, and its mass. One `on level`
 * works out a refined level's exact stencil from where that level lies, if a and b have no fields.
 */
#ifndef SLV_SOLVERS_KERNELS_H
#define SLV_SOLVERS_KERNELS_H

#include "solvers/axis.h"

enum {
    SLV_MASS = 3,
    SLV_COEFFICIENTS
};

/* Finds what a wall sets, from the values beyond, at and before the last unknown. */
typedef struct slv_wall_reading {
    double beyond, at, before;
    double per_b;         /* at a Neumann or Robin wall, from that to a source; otherwise 0 */
    double leak;          /* what a Robin wall adds to a, over b */
    double extrapolation; /* of b to the wall, in cells */
    int closed;           /* not periodic */
} slv_wall_reading;

/* One axis of the finest level. */
typedef struct slv_line {
    int first, last; /* the unknowns */
    slv_ends width, inverse_width;
    double weight; /* 1 / spacing^2 */
    slv_wall_reading low_wall, high_wall;

    /* In a uniform system with b = 1, the walls' source is a sum of three values times these. */
    slv_ends below, at, above;
} slv_line;

typedef struct slv_lines {
    slv_line x, y, z;
    double volume; /* of a cell, in those of level 0; the widths along x include it */
    int refined;   /* the grid has several levels */
} slv_lines;

/* The same for a uniform V-cycle, where the weights are scaled to make the diagonal 1. */
typedef struct slv_float_line {
    int end;                     /* the last point, which like point 0 may be a node on a wall */
    float low_width, high_width; /* of those two */
    float weight;
} slv_float_line;

typedef struct slv_float_lines {
    slv_float_line x, y, z;
} slv_float_lines;

/* A quantity at the first and the last unknown, at one beside either, and at the others. */
typedef struct slv_float_ends {
    float first, near, inner, last;
} slv_float_ends;

/* One axis of a coarser level of a uniform system. */
typedef struct slv_coarse_line {
    int first, last;
    slv_float_ends width;
    slv_float_ends low, high; /* the weights of the neighbours, per volume */
} slv_coarse_line;

typedef struct slv_coarse_lines {
    slv_coarse_line x, y, z;
} slv_coarse_lines;

/* A level, and 1 / spacing^2 of the finest. */
typedef struct slv_metric {
    slv_axes axes;
    double x, y, z;
} slv_metric;

/* The constant parts of a and b. A restart compares these bytes, so the layout must not change. */
typedef struct slv_factors {
    double a, b;
    double diagonal;  /* of the interior, for a = 0 and b = 1 */
    int64_t anchored; /* by a wall */
    int a_varies, b_varies;
} slv_factors;

typedef struct slv_totals {
    double volume;
    double points;
    double slack; /* the mean of a right-hand side that counts as 0, over its root mean square */
    double stiffness; /* the largest diagonal on any level is at most so many times level 0's */
} slv_totals;

/* With s the right-hand side over the diagonal D, and y = before z, a sweep makes
 * y + weight (s - A y / D). With `residual`, a coarse or varying one makes D s - A y instead. */
typedef struct slv_sweep_weights {
    float before, weight;
    int residual;
} slv_sweep_weights;

/* How a level goes with the next finer one. */
typedef struct slv_transfer {
    slv_axes fine, coarse;
    int halves[3]; /* 1 on the axes that are coarsened, and otherwise 0 */
} slv_transfer;

/* A level of a refined grid. */
typedef struct slv_step_up {
    float depth; /* its number, plus 1 */
    int ratios[3];
    int reach[3]; /* 1 along an axis on which it may end, and otherwise 0 */
} slv_step_up;

/* The same as one axis of its operator, if a and b have no fields. */
typedef struct slv_level_line {
    int last;
    float low_wall, high_wall; /* as in slv_axis */
    double weight;             /* 1 / spacing^2 */
} slv_level_line;

typedef struct slv_level_lines {
    float depth;
    slv_level_line x, y, z;
} slv_level_lines;

/* Its faces across one axis. */
typedef struct slv_crossing {
    int axis;
    int ratio;
    int reach[3]; /* the other fine faces on a coarse one, along each axis */
    double volume;
} slv_crossing;

SLV_BEGIN_C
extern const slv_kernel slv_gather_fields, slv_weigh, slv_find_faces, slv_coarsen_varying;
extern const slv_kernel slv_residual_uniform, slv_residual_varying, slv_survey_uniform,
    slv_survey_varying, slv_first_residual_regular, slv_last_residual_regular, slv_find_leaks,
    slv_discard, slv_centre;
extern const slv_kernel slv_review, slv_gauge, slv_watch_progress, slv_conclude;
extern const slv_kernel slv_begin_uniform, slv_begin_varying, slv_fill, slv_clear_both, slv_align,
    slv_direct, slv_energy_uniform, slv_energy_varying, slv_advance_uniform, slv_advance_varying;
extern const slv_kernel slv_sweep_uniform, slv_sweep_coarse, slv_sweep_varying,
    slv_aligning_residual_uniform, slv_aligning_residual_varying, slv_directing_sweep_uniform,
    slv_directing_sweep_varying;
extern const slv_kernel slv_restrict_coarse, slv_restrict_varying, slv_align_coarse,
    slv_align_varying, slv_prolong;
extern const slv_kernel slv_mind_levels, slv_find_conductance, slv_solution_flux,
    slv_direction_flux, slv_lengthen_flux, slv_correction_flux, slv_energy_exact,
    slv_energy_on_level, slv_advance_on_level, slv_divide_by_diagonal, slv_no_inflow;
SLV_END_C

#endif
