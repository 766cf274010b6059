/* The V-cycle's sweeps, and the energy of a search direction. */
#include "solvers/kernels/float_row.h"

#define SWEEP SLV_IN(float, z), SLV_IN(float, s), SLV_CONSTANT(slv_sweep_weights, weights)

/* The last sweep of all adds its result straight to the search direction. */
#define DIRECTING \
    SWEEP, SLV_INOUT(float, p), SLV_SCALAR(alignment), SLV_SCALAR(old_alignment), SLV_SCALAR(pass)

/* The smoother's part of the alignment is z times the residuals before and after it. */
#define ALIGNING SLV_IN(float, z), SLV_IN(float, s), SLV_INOUT(float, residual), SLV_SUM(alignment)

/* The weights are those for a = 0. The mass moves all eigenvalues towards 1, and they follow. This
 * is close to weight / (mass weight + flux), whose division would delay a GPU's loads. */
SLV_FUNCTION float with_mass(float weight, double mass_share, double flux_share)
{
    const float excess = weight - 1;
    return 1 + (float)flux_share * excess * (1 - (float)mass_share * excess);
}

/* keep z - relax A z. The diagonal is taken to be the volume at the walls too, which spares a
 * division. Differences come first, or rounding would make a large constant rough. */
#define RELAX_UNIFORM(keep, relax)                                                     \
    APPLY_UNIFORM(QUICK_CURVATURE, float, lines, (keep) - (relax) * (float)mass_share, \
                  -(relax) * (float)flux_share, z)

SLV_FUNCTION float sweep_uniform(SLV_IN_PARAMETER(float, z), float s, slv_sweep_weights weights,
                                 slv_float_lines lines, double mass_share, double flux_share)
{
    const float before = with_mass(weights.before, mass_share, flux_share);
    const float weight = with_mass(weights.weight, mass_share, flux_share);
    return weight * s + RELAX_UNIFORM(before, before * weight);
}

#define SWEEP_UNIFORM sweep_uniform(SLV_IN_ARGUMENT(z), *s, weights, lines, mass_share, flux_share)

SLV_KERNEL(slv_sweep_uniform, SWEEP, SLV_INOUT(float, next), UNIFORM)
{
    *next = SWEEP_UNIFORM;
}

SLV_KERNEL(slv_aligning_residual_uniform, ALIGNING, UNIFORM)
{
    const float volume = slv_volume_at(lines, INDICES);
    *residual = volume * (*s + RELAX_UNIFORM(0.0F, 1.0F));
    *alignment = (double)*z * (double)(volume * *s + *residual);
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

/* `volume` is 1 unless the row is per volume. */
SLV_FUNCTION float sweep_with(slv_float_row row, float volume, SLV_IN_PARAMETER(float, z), float s,
                              slv_sweep_weights weights)
{
    const float left = s - weights.before * slv_over_diagonal(APPLY(float, row, z), DIAGONAL(row));
    return slv_choose_float(weights.residual, volume * DIAGONAL(row) * left,
                            weights.before * *z + weights.weight * left);
}

#define SWEEP_WITH(row, volume) sweep_with(row, volume, SLV_IN_ARGUMENT(z), *s, weights)

SLV_KERNEL(slv_sweep_coarse, SWEEP, SLV_INOUT(float, next), COARSE)
{
    const slv_float_row row = slv_coarse_row(lines, mass_share, flux_share, INDICES);
    *next = SWEEP_WITH(row, slv_coarse_volume(lines, INDICES));
}

SLV_KERNEL(slv_sweep_varying, SWEEP, SLV_INOUT(float, next), VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *next = SWEEP_WITH(row, 1);
}

SLV_KERNEL(slv_aligning_residual_varying, ALIGNING, VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *residual = DIAGONAL(row) * *s - APPLY(float, row, z);
    *alignment = (double)*z * (double)(DIAGONAL(row) * *s + *residual);
}

SLV_KERNEL(slv_directing_sweep_varying, DIRECTING, VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *p = SWEEP_WITH(row, 1) + slv_turn(alignment, old_alignment, pass) * *p;
}

SLV_KERNEL(slv_energy_varying, SLV_IN(float, p), SLV_SUM(energy), VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *energy = (double)APPLY(float, row, p) * (double)*p;
}
