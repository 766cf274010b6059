/* The V-cycle and the sums that steer the iteration, all from floats. Their variables are 0
 * wherever there is no unknown. */
#include "solvers/kernels/row.h"

typedef struct float_row {
    float mass;
    float low[3], high[3];
} float_row;

SLV_FUNCTION float width_at(slv_float_line line, int i)
{
    return slv_choose_float(i == 0, line.low_width,
                            slv_choose_float(i == line.end, line.high_width, 1));
}

SLV_FUNCTION float volume_at(slv_float_lines lines, int i, int j, int k)
{
    return width_at(lines.x, i) * (width_at(lines.y, j) * width_at(lines.z, k));
}

#define SWEEP                                                                     \
    SLV_IN(float, z), SLV_IN(float, s), SLV_CONSTANT(slv_sweep_weights, weights), \
        SLV_OUT(float, next)
#define UNIFORM SLV_CONSTANT(slv_float_lines, lines), SLV_SCALAR(mass_share), SLV_SCALAR(flux_share)
#define VARYING SLV_IN_N(float, c, SLV_COEFFICIENTS), SLV_CONSTANT(slv_axes, axes)

/* The diagonal is taken to be the volume at the walls too, which spares a division. The sweeps are
 * bound by arithmetic, so the weights are folded into the stencil. */
SLV_FUNCTION float relax_uniform(SLV_IN_PARAMETER(float, z), float s, slv_sweep_weights weights,
                                 slv_float_lines lines, double mass_share, double flux_share)
{
    return weights.source * s + APPLY_UNIFORM(QUICK_CURVATURE, float, lines,
                                              weights.keep - weights.relax * (float)mass_share,
                                              -weights.relax * (float)flux_share, z);
}

/* Unless it is to make a residual, it is given widths of 1 for all unknowns. */
SLV_KERNEL(slv_sweep_uniform, SWEEP, UNIFORM)
{
    *next = volume_at(lines, INDICES) *
            relax_uniform(SLV_IN_ARGUMENT(z), *s, weights, lines, mass_share, flux_share);
}

SLV_KERNEL(slv_last_sweep_uniform, SWEEP, SLV_SUM(alignment), UNIFORM)
{
    const float volume = volume_at(lines, INDICES);
    const float relaxed =
        relax_uniform(SLV_IN_ARGUMENT(z), *s, weights, lines, mass_share, flux_share);
    *next = slv_choose_float(volume > 0, relaxed, 0);
    *alignment = (double)(volume * *s) * (double)relaxed;
}

SLV_KERNEL(slv_energy_uniform, SLV_IN(float, p), SLV_SUM(energy), UNIFORM)
{
    const float applied =
        APPLY_UNIFORM(CURVATURE, float, lines, (float)mass_share, (float)flux_share, p);
    *energy = (double)(volume_at(lines, INDICES) * applied) * (double)*p;
}

SLV_FUNCTION int within(slv_axis axis, int i)
{
    return (i >= axis.first) & (i <= axis.last);
}

/* The point beyond a Dirichlet wall has a face too, but must stay 0. */
SLV_FUNCTION float over_diagonal(float value, float diagonal, slv_axes axes, int i, int j, int k)
{
    const int unknown = within(axes.x, i) & (within(axes.y, j) & within(axes.z, k));
    return slv_choose_float(unknown & (diagonal > 0), value / diagonal, 0);
}

SLV_FUNCTION float relax_varying(SLV_IN_PARAMETER(float, z), float s, slv_sweep_weights weights,
                                 float_row row, slv_axes axes, int i, int j, int k)
{
    const float applied = over_diagonal(APPLY(float, row, z), DIAGONAL(row), axes, i, j, k);
    return weights.keep * *z + weights.source * s - weights.relax * applied;
}

SLV_KERNEL(slv_sweep_varying, SWEEP, VARYING)
{
    const float_row row = STORED_ROW(c, 1.0F);
    *next = slv_choose_float(weights.residual, DIAGONAL(row), 1) *
            relax_varying(SLV_IN_ARGUMENT(z), *s, weights, row, axes, INDICES);
}

SLV_KERNEL(slv_last_sweep_varying, SWEEP, SLV_SUM(alignment), VARYING)
{
    const float_row row = STORED_ROW(c, 1.0F);
    *next = relax_varying(SLV_IN_ARGUMENT(z), *s, weights, row, axes, INDICES);
    *alignment = (double)(DIAGONAL(row) * *s) * (double)*next;
}

SLV_KERNEL(slv_energy_varying, SLV_IN(float, p), SLV_SUM(energy), VARYING)
{
    const float_row row = STORED_ROW(c, 1.0F);
    *energy = (double)APPLY(float, row, p) * (double)*p;
}

/* 1 if a second fine volume belongs to coarse volume i. */
SLV_FUNCTION float second_part(slv_axis fine, int halves, int i)
{
    return slv_choose_float(halves & (2 * i < fine.last), 1, 0);
}

SLV_FUNCTION float add_plane(SLV_IN_PARAMETER(float, fine), slv_transfer t, float x, float y, int k)
{
    const int j = t.halves[1];
    return (SLV_AT(fine, 0, 0, k) + y * SLV_AT(fine, 0, j, k)) +
           x * (SLV_AT(fine, 1, 0, k) + y * SLV_AT(fine, 1, j, k));
}

SLV_KERNEL(slv_restrict, SLV_IN_ACROSS(float, fine), SLV_IN_N(float, c, SLV_COEFFICIENTS),
           SLV_CONSTANT(slv_transfer, t), SLV_OUT(float, s))
{
    const float x = second_part(t.fine.x, t.halves[0], SLV_INDEX(0));
    const float y = second_part(t.fine.y, t.halves[1], SLV_INDEX(1));
    const float z = second_part(t.fine.z, t.halves[2], SLV_INDEX(2));
    const float sum = add_plane(SLV_IN_ARGUMENT(fine), t, x, y, 0) +
                      z * add_plane(SLV_IN_ARGUMENT(fine), t, x, y, t.halves[2]);
    const float_row row = STORED_ROW(c, 1.0F);
    *s = over_diagonal(sum, DIAGONAL(row), t.coarse, INDICES);
}

SLV_FUNCTION float width_or_zero(slv_float_line line, int i)
{
    return slv_choose_float(i <= line.end, width_at(line, i), 0);
}

/* The residual in fine row (2 row + j, 2 plane + k), times its widths along y and z. */
SLV_FUNCTION float row_residual(SLV_IN_PARAMETER(float, z), SLV_IN_PARAMETER(float, s),
                                slv_float_lines lines, double mass_share, double flux_share,
                                int row, int plane, int j, int k)
{
    const float here = SLV_AT(z, 0, j, k);
    const float along_x = 2 * here - (SLV_AT(z, -1, j, k) + SLV_AT(z, 1, j, k));
    const float along_y = 2 * here - (SLV_AT(z, 0, j - 1, k) + SLV_AT(z, 0, j + 1, k));
    const float along_z = 2 * here - (SLV_AT(z, 0, j, k - 1) + SLV_AT(z, 0, j, k + 1));
    const float flux = (float)flux_share;
    const float applied = ((float)mass_share * here + flux * lines.x.weight * along_x) +
                          (flux * lines.y.weight * along_y + flux * lines.z.weight * along_z);
    return width_or_zero(lines.y, 2 * row + j) * width_or_zero(lines.z, 2 * plane + k) *
           (SLV_AT(s, 0, j, k) - applied);
}

#define ROW_RESIDUAL(j, k)                                                              \
    row_residual(SLV_IN_ARGUMENT(z), SLV_IN_ARGUMENT(s), lines, mass_share, flux_share, \
                 SLV_INDEX(1), SLV_INDEX(2), j, k)

/* Sums the residuals of four rows without storing them, on a grid that is coarse along y and z. */
SLV_KERNEL(slv_restrict_rows, SLV_IN_ACROSS(float, z), SLV_IN_ACROSS(float, s),
           SLV_CONSTANT(float, damping), SLV_OUT(float, sum), UNIFORM)
{
    *sum = damping * width_at(lines.x, SLV_INDEX(0)) *
           ((ROW_RESIDUAL(0, 0) + ROW_RESIDUAL(1, 0)) + (ROW_RESIDUAL(0, 1) + ROW_RESIDUAL(1, 1)));
}

SLV_KERNEL(slv_prolong, SLV_IN_ACROSS(float, coarse), SLV_INOUT(float, z))
{
    *z += *coarse;
}
