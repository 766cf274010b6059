/* From a and b to the coefficients of each level. Those of the V-cycle are divided by the largest
 * diagonal, which keeps them within the range of floats in any units. */
#include "solvers/kernels/row.h"

/* Copies the fields, since their owner need not have given them walls. */
SLV_KERNEL(slv_gather_fields, SLV_IN(double, a_given), SLV_IN(double, b_given),
           SLV_CONSTANT(slv_factors, factors), SLV_OUT(double, a), SLV_OUT(double, b),
           SLV_MIN(least_a), SLV_MAX(most_a), SLV_MIN(least_b), SLV_MAX(most_b))
{
    const double a_here = *a_given;
    const double b_here = *b_given;
    *least_a = *most_a = *a = factors.a_varies ? a_here : 1;
    *least_b = *most_b = *b = factors.b_varies ? b_here : 1;
}

/* Runs at one point. `floating` is 1 if constants solve the problem with no sources. */
SLV_KERNEL(slv_weigh, SLV_IN(double, anywhere), SLV_CONSTANT(slv_factors, factors),
           SLV_SCALAR(a_scalar), SLV_SCALAR(b_scalar), SLV_SCALAR(least_a), SLV_SCALAR(most_a),
           SLV_SCALAR(least_b), SLV_SCALAR(most_b), SLV_MAX(a), SLV_MAX(b), SLV_MAX(diagonal),
           SLV_MAX(mass_share), SLV_MAX(flux_share), SLV_MAX(floating), SLV_MAX(bad_a),
           SLV_MAX(bad_b), SLV_IN(double, a_field), SLV_IN(double, b_field),
           SLV_IN(double, solution))
{
    *a = factors.a * a_scalar;
    *b = factors.b * b_scalar;
    const double mass = fmax(*a * least_a, *a * most_a);
    const double flux = fmax(*b * least_b, *b * most_b) * factors.diagonal;
    *diagonal = mass + flux;
    *mass_share = slv_ratio_or_zero(mass, *diagonal);
    *flux_share = slv_ratio_or_zero(flux, *diagonal);
    *floating = mass == 0 && !factors.anchored;
    const double least_mass = fmin(*a * least_a, *a * most_a);
    *bad_a = least_mass < 0;
    *bad_b = *b == 0 ? least_mass <= 0 : fmin(*b * least_b, *b * most_b) <= 0;
}

/* The coefficients for a = 1 and b = 1. */
SLV_FUNCTION void find_geometry(slv_metric metric, int i, int j, int k, double *geometry)
{
    const double x = slv_width(metric.axes.x, i);
    const double y = slv_width(metric.axes.y, j);
    const double z = slv_width(metric.axes.z, k);
    geometry[0] = slv_coupling(metric.axes.x, i) * (metric.x * y * z);
    geometry[1] = x * (metric.y * slv_coupling(metric.axes.y, j) * z);
    geometry[2] = x * (metric.z * slv_coupling(metric.axes.z, k) * y);
    geometry[SLV_MASS] = x * (y * z);
}

SLV_KERNEL(slv_find_faces, SLV_IN(double, a_field), SLV_IN(double, b_field), SLV_IN(double, leak),
           SLV_CONSTANT(double, has_leaks), SLV_CONSTANT(slv_metric, metric), SLV_SCALAR(a),
           SLV_SCALAR(b), SLV_SCALAR(diagonal), SLV_OUT_N(double, exact, SLV_COEFFICIENTS),
           SLV_OUT_N(float, rounded, SLV_COEFFICIENTS))
{
    find_geometry(metric, INDICES, exact);
    exact[0] *= b * slv_on_face(*b_field, SLV_AT(b_field, -1, 0, 0));
    exact[1] *= b * slv_on_face(*b_field, SLV_AT(b_field, 0, -1, 0));
    exact[2] *= b * slv_on_face(*b_field, SLV_AT(b_field, 0, 0, -1));
    exact[SLV_MASS] *= a * *a_field + b * has_leaks * *leak;
    const double scale = slv_ratio_or_zero(1, diagonal);
    for (int n = 0; n < SLV_COEFFICIENTS; n++)
        rounded[n] = (float)(scale * exact[n]);
}

/* The finer points that make up one coefficient, along one axis: a range of offsets. */
typedef struct parts {
    int from, to;
    double factor;
} parts;

SLV_FUNCTION parts volumes_in(slv_axis fine, int halves, int i)
{
    const int anchor = i << halves;
    const parts found = {0, anchor > fine.last ? -1 : anchor < fine.last ? halves : 0, 1};
    return found;
}

/* A coarse face is a fine one, across a longer distance. */
SLV_FUNCTION parts face_under(slv_axis fine, slv_axis coarse, int halves, int i)
{
    const int anchor = i << halves;
    const int face = i == coarse.first ? fine.first : i > coarse.last ? fine.last + 1 : anchor;
    const double factor = slv_ratio_or_zero(slv_coupling(coarse, i), slv_coupling(fine, face));
    const parts found = {face - anchor, face - anchor - (factor == 0), factor};
    return found;
}

SLV_FUNCTION float add_up(SLV_IN_PARAMETER(float, fine), int component, parts x, parts y, parts z)
{
    float sum = 0;
    for (int k = z.from; k <= z.to; k++)
        for (int j = y.from; j <= y.to; j++)
            for (int i = x.from; i <= x.to; i++)
                sum += SLV_AT_N(fine, i, j, k, component);
    return sum * (float)(x.factor * y.factor * z.factor);
}

SLV_KERNEL(slv_coarsen_varying, SLV_IN_ACROSS_N(float, fine, SLV_COEFFICIENTS),
           SLV_CONSTANT(slv_transfer, t), SLV_OUT_N(float, coarse, SLV_COEFFICIENTS))
{
    const parts x = volumes_in(t.fine.x, t.halves[0], SLV_INDEX(0));
    const parts y = volumes_in(t.fine.y, t.halves[1], SLV_INDEX(1));
    const parts z = volumes_in(t.fine.z, t.halves[2], SLV_INDEX(2));
    const parts x_face = face_under(t.fine.x, t.coarse.x, t.halves[0], SLV_INDEX(0));
    const parts y_face = face_under(t.fine.y, t.coarse.y, t.halves[1], SLV_INDEX(1));
    const parts z_face = face_under(t.fine.z, t.coarse.z, t.halves[2], SLV_INDEX(2));
    coarse[0] = add_up(SLV_IN_ARGUMENT(fine), 0, x_face, y, z);
    coarse[1] = add_up(SLV_IN_ARGUMENT(fine), 1, x, y_face, z);
    coarse[2] = add_up(SLV_IN_ARGUMENT(fine), 2, x, y, z_face);
    coarse[SLV_MASS] = add_up(SLV_IN_ARGUMENT(fine), SLV_MASS, x, y, z);
}
