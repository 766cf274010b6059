/* The V-cycle's sweeps, and the energy of a search direction. */
#include "solvers/kernels/float_row.h"

#define SWEEP SLV_IN(float, z), SLV_IN(float, s), SLV_CONSTANT(slv_sweep_weights, weights)

/* The last sweep of all adds its result straight to the search direction, which takes the alignment
 * of that result with the residual. A sweep is symmetric, so the one before can sum that: it
 * applies the last to the residual. */
#define ALIGNING \
    SWEEP, SLV_INOUT(float, next), SLV_CONSTANT(slv_sweep_weights, last), SLV_SUM(alignment)
#define DIRECTING \
    SWEEP, SLV_INOUT(float, p), SLV_SCALAR(alignment), SLV_SCALAR(old_alignment), SLV_SCALAR(pass)

/* The diagonal is taken to be the volume at the walls too, which spares a division. The sweeps are
 * bound by arithmetic, so the weights are folded into the stencil. */
SLV_FUNCTION float relax_uniform(SLV_IN_PARAMETER(float, z), slv_sweep_weights weights,
                                 slv_float_lines lines, double mass_share, double flux_share)
{
    return APPLY_UNIFORM(QUICK_CURVATURE, float, lines,
                         weights.keep - weights.relax * (float)mass_share,
                         -weights.relax * (float)flux_share, z);
}

#define RELAX_UNIFORM(z, weights) \
    relax_uniform(SLV_IN_ARGUMENT(z), weights, lines, mass_share, flux_share)
#define SWEEP_UNIFORM (weights.source * *s + RELAX_UNIFORM(z, weights))

SLV_KERNEL(slv_sweep_uniform, SWEEP, SLV_INOUT(float, next), UNIFORM)
{
    *next = slv_choose_float(weights.residual, slv_volume_at(lines, INDICES), 1) * SWEEP_UNIFORM;
}

SLV_KERNEL(slv_aligning_sweep_uniform, ALIGNING, UNIFORM)
{
    *next = SWEEP_UNIFORM;
    const float volume = slv_volume_at(lines, INDICES);
    *alignment = (double)(volume * RELAX_UNIFORM(s, last)) * (double)*next +
                 (double)(volume * last.source * *s) * (double)*s;
}

SLV_KERNEL(slv_directing_sweep_uniform, DIRECTING, UNIFORM)
{
    *p = SWEEP_UNIFORM + slv_turn(alignment, old_alignment, pass) * *p;
}

SLV_KERNEL(slv_energy_uniform, SLV_IN(float, p), SLV_SUM(energy), UNIFORM)
{
    const float applied =
        APPLY_UNIFORM(CURVATURE, float, lines, (float)mass_share, (float)flux_share, p);
    *energy = (double)(slv_volume_at(lines, INDICES) * applied) * (double)*p;
}

SLV_FUNCTION float sweep_with(slv_float_row row, SLV_IN_PARAMETER(float, z), float s,
                              slv_sweep_weights weights)
{
    const float applied = slv_over_diagonal(APPLY(float, row, z), DIAGONAL(row));
    return weights.keep * *z + weights.source * s - weights.relax * applied;
}

#define SWEEP_WITH(row) sweep_with(row, SLV_IN_ARGUMENT(z), *s, weights)

SLV_KERNEL(slv_sweep_coarse, SWEEP, SLV_INOUT(float, next), COARSE)
{
    const slv_float_row row = slv_coarse_row(lines, mass_share, flux_share, INDICES);
    const float diagonal = slv_coarse_volume(lines, INDICES) * DIAGONAL(row);
    *next = slv_choose_float(weights.residual, diagonal, 1) * SWEEP_WITH(row);
}

SLV_KERNEL(slv_sweep_varying, SWEEP, SLV_INOUT(float, next), VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *next = slv_choose_float(weights.residual, DIAGONAL(row), 1) * SWEEP_WITH(row);
}

SLV_KERNEL(slv_aligning_sweep_varying, ALIGNING, VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    const float residual = DIAGONAL(row) * *s;
    *next = SWEEP_WITH(row);
    *alignment =
        (double)(last.keep * residual - last.relax * APPLY(float, row, s)) * (double)*next +
        (double)(last.source * residual) * (double)*s;
}

SLV_KERNEL(slv_directing_sweep_varying, DIRECTING, VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *p = SWEEP_WITH(row) + slv_turn(alignment, old_alignment, pass) * *p;
}

SLV_KERNEL(slv_energy_varying, SLV_IN(float, p), SLV_SUM(energy), VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *energy = (double)APPLY(float, row, p) * (double)*p;
}
