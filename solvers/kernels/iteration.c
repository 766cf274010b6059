/* Conjugate gradients. The solution u and the residual r are doubles. The preconditioned residual z
 * and the direction p are floats: rounding them only bends the search, since u and r move by the
 * same p, in double precision. */
#include "solvers/kernels/row.h"

/* With `pass` at 0, the last direction is forgotten. */
SLV_KERNEL(slv_direct, SLV_IN(float, z), SLV_SCALAR(alignment), SLV_SCALAR(old_alignment),
           SLV_SCALAR(pass), SLV_INOUT(float, p))
{
    *p = *z + (float)(pass > 0 ? slv_ratio_or_zero(alignment, old_alignment) : 0) * *p;
}

/* `scaled` is the preconditioner's input: the residual over the diagonal, with a norm near 1. The
 * alignment and the energy are in its units.*/
#define ADVANCE                                                                             \
    SLV_SCALAR(alignment), SLV_SCALAR(energy), SLV_SCALAR(mean), SLV_SCALAR(scale),         \
        SLV_SCALAR(diagonal), SLV_SCALAR(unit), SLV_INOUT(double, u), SLV_INOUT(double, r), \
        SLV_INOUT(float, scaled), SLV_SUM(relative_squared)

SLV_KERNEL(slv_advance_uniform, SLV_IN(float, p), SLV_CONSTANT(slv_lines, lines), SLV_SCALAR(a),
           SLV_SCALAR(b), ADVANCE)
{
    const double length =
        slv_ratio_or_zero(alignment, energy) * slv_ratio_or_zero(1, scale * diagonal);
    *u += length * (double)*p;
    *r -= APPLY_UNIFORM(double, lines, length *a, length *b, p) + mean;
    *scaled = (float)(scale * *r);
    *relative_squared = unit * *r * *r;
}

SLV_KERNEL(slv_advance_varying, SLV_IN(float, p), SLV_CONSTANT(slv_lines, lines),
           SLV_IN_N(double, c, SLV_COEFFICIENTS), SLV_SCALAR(b), ADVANCE)
{
    const double per_volume = slv_inverse_volume(lines, INDICES);
    const slv_row row = STORED_ROW(c, per_volume);
    const double length =
        slv_ratio_or_zero(alignment, energy) * slv_ratio_or_zero(1, scale * diagonal);
    *u += length * (double)*p;
    *r -= length * APPLY(double, row, p) + mean;
    *scaled = (float)slv_ratio_or_zero(scale * diagonal * *r, DIAGONAL(row));
    *relative_squared = unit * *r * *r;
}
