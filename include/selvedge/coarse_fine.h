/** @file
 * How variables go between the levels of a refined grid. docs/guides/transfers.md has the rules. */
#ifndef SELVEDGE_COARSE_FINE_H
#define SELVEDGE_COARSE_FINE_H

#include <selvedge/variable.h>

SLV_BEGIN_C

/** The most constants of a kernel for interpolation or for admissible states. */
#define SLV_MAX_RULE_USES 6

/** How fine points are made from coarse ones. */
typedef enum slv_interpolation {
    SLV_LIMITED_LINEAR,     /**< second order; it keeps the sign, and makes no new extrema */
    SLV_PIECEWISE_CONSTANT, /**< first order */
    SLV_QUADRATIC,          /**< third order and not limited; on cells */

    /** `kernel` runs at each fine cell. Its arguments are an SLV_IN, an SLV_OUT, an
     *  SLV_TABLE(int, ratio) with an entry for each axis, and then `uses`. The input has in each
     *  fine cell the value of the coarse cell around it, so the next coarse cell is ratio[axis]
     *  points away. It may be read that far, corners included. */
    SLV_INTERPOLATION_KERNEL
} slv_interpolation;

/** The argument of slv_var_set_interpolation. */
typedef struct slv_interpolation_desc {
    slv_interpolation kind;   /**< SLV_LIMITED_LINEAR by default */
    const slv_kernel *kernel; /**< of SLV_INTERPOLATION_KERNEL */

    /** Constants. The last place is there to notice one too many. */
    slv_use uses[SLV_MAX_RULE_USES + 1];
} slv_interpolation_desc;

/** Chooses how a level's ghosts and new points come from the coarser level. It holds for the
 *  variable's stages too. */
SLV_API slv_status slv_var_set_interpolation(slv_var *var, const slv_interpolation_desc *desc);

/** The argument of slv_var_set_admissible. */
typedef struct slv_admissible_desc {
    /** Its arguments are an SLV_IN with a state, an SLV_OUT(int) that is 0 unless the state is
     *  admissible, and then `uses`. The state has no neighbours and no position. Any mean of
     *  admissible states must be admissible. */
    const slv_kernel *kernel;
    slv_use uses[SLV_MAX_RULE_USES + 1]; /**< constants */
} slv_admissible_desc;

/** Keeps interpolation and refluxing within a set of states, such as those of positive density and
 *  pressure. It is for doubles or floats on cells, and holds for the variable's stages too. */
SLV_API slv_status slv_var_set_admissible(slv_var *var, const slv_admissible_desc *desc);

/** Says that these variables, one on the faces of each of the grid's axes, are a vector field. A
 *  regrid then gives the fine cells of a coarse cell equal parts of its net outflow, so a field
 *  that is free of divergence stays so. */
SLV_API slv_status slv_faces_keep_divergence(slv_var *const faces[3]);

/** In each pass, a field on faces changes by -weight * dt * the curl of one on edges. */
typedef struct slv_curl_desc {
    slv_var *faces[3]; /**< in 2-D the first two */
    slv_var *edges[3]; /**< along x, y and z; in 2-D the last alone */
    double weight;     /**< as in slv_flux_desc */
} slv_curl_desc;

/** Has coarse faces beside a finer level take that level's values on the edges between them, so
 *  that the field's divergence does not change. A method with several stages calls this for each,
 *  with its own edges. It includes slv_faces_keep_divergence. */
SLV_API slv_status slv_graph_conserve_curl(slv_graph *graph, const slv_curl_desc *desc);

/** The volume of a cell, the area of a face and the length of an edge are products with one factor
 *  for each of the grid's axes. This gives the factor of one axis, for an element that reaches
 *  from `lower` to `upper` along it. Those are equal if it has no extent there, and otherwise the
 *  factor must be an exact integral. Edges are asked for only if the grid has variables on them. */
typedef double slv_metric_function(slv_centering element, int axis, double lower, double upper,
                                   void *user);

SLV_API slv_metric_function slv_cylindrical; /**< the axes are r, z and phi */
SLV_API slv_metric_function slv_spherical;   /**< r, theta and phi */

/** Has averaging, interpolation and refluxing on the grid's levels weigh points by their volumes,
 *  areas and lengths. Variables are then amounts per volume, and fluxes per area. `user` must last
 *  as long as the runtime. */
SLV_API slv_status slv_grid_set_metric(slv_grid *grid, slv_metric_function *metric, void *user);

SLV_END_C

#endif
