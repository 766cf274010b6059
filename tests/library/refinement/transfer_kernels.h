/* The kernels of the tests of what goes between levels. */
#ifndef TESTS_REFINEMENT_TRANSFER_KERNELS_H
#define TESTS_REFINEMENT_TRANSFER_KERNELS_H

#include <selvedge/core.h>

enum {
    STATE = 3 /* components */
};

typedef enum start_kind {
    VACUUM,    /* positive, negative and positive, in clumps with nothing between */
    FRACTIONS, /* that add up to 1, and are mostly 0 */
    CONE,      /* the first is barely longer than the vector of the other two */
    UNIFORM
} start_kind;

/* Of a task. With `cylindrical`, the axes are r, z and phi. */
typedef struct setting_on_axis {
    int axis;
    int cylindrical;
    double speed;
} setting_on_axis;

/* The mean of a polynomial of second degree along each axis, over a cell. */
SLV_FUNCTION double polynomial_over(const double centre[3], const double width[3])
{
    double product = 1;
    for (int axis = 0; axis < 3; axis++)
        product *= 1 + axis * centre[axis] +
                   2 * (centre[axis] * centre[axis] + width[axis] * width[axis] / 12);
    return product;
}

SLV_BEGIN_C
extern const slv_kernel start_state;  /* constant start_kind, u */
extern const slv_kernel carry_upwind; /* u, setting, flux, least margin to the cone */
extern const slv_kernel take_fluxes;  /* u, three fluxes, dt, setting, next */
extern const slv_kernel survey_state; /* u, setting, total, least sign, least margin, worst sum */
extern const slv_kernel is_in_cone;   /* u, verdict, constant slope */
extern const slv_kernel set_polynomial;
extern const slv_kernel central_slopes; /* an interpolation, with a constant factor on its slopes */
extern const slv_kernel sum_of_corner;  /* u, out */
extern const slv_kernel stir_edges;     /* faces across the next axis, time, setting, edges */
extern const slv_kernel curl_of_edges;  /* edges along the two other axes, setting, curl */
extern const slv_kernel take_curl;      /* faces, curl, dt, constant part of it, next */
extern const slv_kernel set_potential;  /* setting, edges */
extern const slv_kernel set_smooth_field; /* setting, faces */
extern const slv_kernel measure_outflow;  /* cells, three faces, setting, largest, largest field */
SLV_END_C

#endif
