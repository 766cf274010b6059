/* Conjugate gradients. The solution u and the residual r are doubles. The preconditioned residual z
 * and the direction p are floats: rounding them only bends the search, since u and r move by the
 * same p, in double precision. */
#include "solvers/kernels/row.h"

SLV_KERNEL(slv_fill, SLV_CONSTANT(float, value), SLV_OUT(float, z))
{
    *z = value;
}

SLV_KERNEL(slv_clear_both, SLV_OUT(float, one), SLV_OUT(float, other))
{
    *one = *other = 0;
}

SLV_KERNEL(slv_align, SLV_IN(double, r), SLV_IN(float, z), SLV_CONSTANT(slv_lines, lines),
           SLV_SCALAR(scale), SLV_SUM(alignment))
{
    *alignment = slv_volume(lines, INDICES) * (scale * *r) * (double)*z;
}

SLV_KERNEL(slv_direct, SLV_IN(float, z), SLV_INOUT(float, p), SLV_SCALAR(alignment),
           SLV_SCALAR(old_alignment), SLV_SCALAR(pass))
{
    *p = *z + slv_turn(alignment, old_alignment, pass) * *p;
}

/* `scaled` is the preconditioner's input: the residual over the diagonal, with a norm near 1 at
 * first. The alignment and the energy are in its units. */
#define BEGIN                                                                      \
    SLV_SCALAR(mean), SLV_SCALAR(scale), SLV_SCALAR(weight), SLV_INOUT(double, r), \
        SLV_OUT(float, scaled), SLV_OUT(float, p), SLV_SUM(relative_squared)
#define ADVANCE                                                                                  \
    SLV_IN(float, p), SLV_CONSTANT(slv_lines, lines), SLV_SCALAR(alignment), SLV_SCALAR(energy), \
        SLV_SCALAR(scale), SLV_SCALAR(diagonal), SLV_SCALAR(weight), SLV_INOUT(double, u),       \
        SLV_INOUT(double, r), SLV_INOUT(float, scaled), SLV_SUM(relative_squared)

/* On a refined grid the V-cycle divides, once the finer levels have added their residuals. */
SLV_FUNCTION float scaled_by(slv_row row, slv_lines lines, double scale, double diagonal, double r)
{
    return (float)slv_ratio_or_zero(scale * diagonal * r,
                                    slv_choose(lines.refined, diagonal, DIAGONAL(row)));
}

/* These cover every point. Only a singular problem has a mean, and all its points are unknowns. */
SLV_KERNEL(slv_begin_uniform, BEGIN)
{
    *r -= mean;
    *p = 0;
    *scaled = (float)(scale * *r);
    *relative_squared = weight * *r * *r;
}

SLV_KERNEL(slv_begin_varying, BEGIN, SLV_CONSTANT(slv_lines, lines),
           SLV_IN_N(double, c, SLV_COEFFICIENTS), SLV_SCALAR(diagonal))
{
    const double per_volume = slv_inverse_volume(lines, INDICES);
    const slv_row row = STORED_ROW(c, per_volume);
    *r -= mean;
    *p = 0;
    *scaled = scaled_by(row, lines, scale, diagonal, *r);
    *relative_squared = weight * lines.volume * *r * *r;
}

/* Sums of two floats are exact in doubles, so the quick curvature serves. */
SLV_KERNEL(slv_advance_uniform, ADVANCE, SLV_SCALAR(a), SLV_SCALAR(b))
{
    const double length = slv_step_length(alignment, energy, scale, diagonal);
    *u += length * (double)*p;
    *r -= APPLY_UNIFORM(QUICK_CURVATURE, double, lines, length *a, length *b, p);
    *scaled = (float)(scale * *r);
    *relative_squared = weight * *r * *r;
}

#define ADVANCE_WITH(row)                                                      \
    const double length = slv_step_length(alignment, energy, scale, diagonal); \
    *u += length * (double)*p;                                                 \
    *r -= length * APPLY(double, row, p);                                      \
    *relative_squared = weight * lines.volume * *r * *r

SLV_KERNEL(slv_advance_varying, ADVANCE, SLV_IN_N(double, c, SLV_COEFFICIENTS))
{
    const double per_volume = slv_inverse_volume(lines, INDICES);
    const slv_row row = STORED_ROW(c, per_volume);
    ADVANCE_WITH(row);
    *scaled = scaled_by(row, lines, scale, diagonal, *r);
}

SLV_KERNEL(slv_advance_on_level, ADVANCE, ON_LEVEL)
{
    const slv_row row = LEVEL_ROW;
    ADVANCE_WITH(row);
    *scaled = (float)(scale * *r);
}
