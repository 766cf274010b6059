/* The faces at which a refined level ends.
 *
 * The fine faces on one coarse face share one difference: between the coarse cell and the mean of
 * the fine cells beside it, weighted by their conductances. That keeps the operator symmetric and
 * the solution second-order (Losasso, Fedkiw and Osher, 2006). The V-cycle lets each fine face have
 * its own difference, which fits the usual stencil. That also ties those fine cells to each other,
 * so it weakens the faces between them. */
#include "solvers/kernels/float_row.h"

/* The conductance between a fine and a coarse cell, over that of a face between fine ones. */
SLV_FUNCTION double across_levels(double fine_b, double coarse_b, int ratio)
{
    return slv_ratio_or_zero(coarse_b + fine_b, coarse_b + ratio * fine_b);
}

/* The conductance that the V-cycle's interface across `axis` adds between two fine cells beside it,
 * for b = 1. That is half of its own, but taking all of that away would leave a chequerboard too
 * loose. */
SLV_FUNCTION double tie_across(SLV_IN_PARAMETER(float, depth), slv_step_up level, int axis,
                               double per_spacing)
{
    const float below = SLV_ALONG(depth, axis, -1);
    const float above = SLV_ALONG(depth, axis, level.reach[axis]);
    const double conductance = across_levels(1, 1, level.ratios[axis]) * per_spacing * per_spacing;
    return slv_choose((below == 0) | (above == 0), 0.4 * conductance, 0);
}

#define TIE(axis) tie_across(SLV_IN_ARGUMENT(depth), level, axis, SLV_PER_SPACING(axis))

/* `depth` is 1 more than the finest level at a cell, or 0 in the border. The exact operator leaves
 * every face that is not between two uncovered cells to the other kernels here. */
SLV_KERNEL(slv_mind_levels, SLV_IN(float, depth), SLV_IN(double, b),
           SLV_CONSTANT(slv_step_up, level), SLV_INOUT_N(double, exact, SLV_COEFFICIENTS),
           SLV_INOUT_N(float, rounded, SLV_COEFFICIENTS))
{
    const float depths[3] = {SLV_AT(depth, -1, 0, 0), SLV_AT(depth, 0, -1, 0),
                             SLV_AT(depth, 0, 0, -1)};
    const double below[3] = {SLV_AT(b, -1, 0, 0), SLV_AT(b, 0, -1, 0), SLV_AT(b, 0, 0, -1)};
    const double ties[3] = {TIE(1) + TIE(2), TIE(0) + TIE(2), TIE(0) + TIE(1)};
    for (int axis = 0; axis < 3; axis++) {
        const int above = *depth > 0;
        const int in_one_coarse_cell = (SLV_INDEX(axis) & (level.ratios[axis] - 1)) != 0;
        const double tie = slv_choose(in_one_coarse_cell, ties[axis], 0);
        const double inside = fmax(1 - tie * SLV_SPACING(axis) * SLV_SPACING(axis), 0.25);
        const double across = across_levels(slv_choose(above, *b, below[axis]),
                                            slv_choose(above, below[axis], *b), level.ratios[axis]);
        rounded[axis] *= (float)slv_choose(above & (depths[axis] > 0), inside, across);
        exact[axis] =
            slv_choose((*depth == level.depth) & (depths[axis] == level.depth), exact[axis], 0);
    }
}

#define CROSSING SLV_CONSTANT(slv_crossing, it)

/* The flux for a difference of 1. */
SLV_KERNEL(slv_find_conductance, SLV_IN(float, depth), SLV_IN(double, field), CROSSING,
           SLV_SCALAR(b), SLV_OUT(double, conductance))
{
    const double fine = *depth > 0 ? *field : SLV_ALONG(field, it.axis, -1);
    const double coarse = *depth > 0 ? SLV_ALONG(field, it.axis, -1) : *field;
    *conductance = b * slv_on_face(fine, coarse) * across_levels(fine, coarse, it.ratio) *
                   SLV_PER_SPACING(it.axis);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_FLUX(name, type)                                                                \
    SLV_FUNCTION double name(SLV_IN_PARAMETER(type, u), SLV_IN_PARAMETER(double, conductance), \
                             slv_crossing it, int i, int j, int k)                             \
    {                                                                                          \
        const int first[3] = {-(i & it.reach[0]), -(j & it.reach[1]), -(k & it.reach[2])};     \
        double flux = 0;                                                                       \
        double total = 0;                                                                      \
        for (int z = first[2]; z <= first[2] + it.reach[2]; z++) {                             \
            for (int y = first[1]; y <= first[1] + it.reach[1]; y++) {                         \
                for (int x = first[0]; x <= first[0] + it.reach[0]; x++) {                     \
                    const type below =                                                         \
                        SLV_AT(u, x - (it.axis == 0), y - (it.axis == 1), z - (it.axis == 2)); \
                    flux += SLV_AT(conductance, x, y, z) *                                     \
                            ((double)below - (double)SLV_AT(u, x, y, z));                      \
                    total += SLV_AT(conductance, x, y, z);                                     \
                }                                                                              \
            }                                                                                  \
        }                                                                                      \
        return slv_ratio_or_zero(*conductance, total) * flux;                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_FLUX(flux_of_doubles, double)
DEFINE_FLUX(flux_of_floats, float)

SLV_KERNEL(slv_solution_flux, SLV_IN(double, u), SLV_IN(double, conductance), CROSSING,
           SLV_OUT(double, flux))
{
    *flux = flux_of_doubles(SLV_IN_ARGUMENT(u), SLV_IN_ARGUMENT(conductance), it, INDICES);
}

SLV_KERNEL(slv_direction_flux, SLV_IN(float, p), SLV_IN(double, conductance), CROSSING,
           SLV_OUT(double, flux), SLV_SCALAR(diagonal), SLV_SUM(energy))
{
    *flux = flux_of_floats(SLV_IN_ARGUMENT(p), SLV_IN_ARGUMENT(conductance), it, INDICES);
    const double slope =
        ((double)SLV_ALONG(p, it.axis, -1) - (double)*p) * SLV_PER_SPACING(it.axis);
    *energy = it.volume * slv_ratio_or_zero(*flux, diagonal) * slope;
}

SLV_KERNEL(slv_lengthen_flux, SLV_INOUT(double, flux), SLV_SCALAR(alignment), SLV_SCALAR(energy),
           SLV_SCALAR(scale), SLV_SCALAR(diagonal))
{
    *flux *= slv_step_length(alignment, energy, scale, diagonal);
}

SLV_KERNEL(slv_correction_flux, SLV_IN(float, z), SLV_IN(double, conductance), CROSSING,
           SLV_OUT(float, flux), SLV_SCALAR(diagonal))
{
    *flux = (float)slv_ratio_or_zero(*conductance, diagonal) * (SLV_ALONG(z, it.axis, -1) - *z);
}

/* The energy within a level. */
#define ENERGY SLV_IN(float, p), SLV_CONSTANT(double, volume), SLV_SCALAR(diagonal), SLV_SUM(energy)

SLV_KERNEL(slv_energy_exact, ENERGY, SLV_IN_N(double, c, SLV_COEFFICIENTS))
{
    const slv_row row = STORED_ROW(c, 1.0);
    *energy = slv_ratio_or_zero(volume, diagonal) * APPLY(double, row, p) * (double)*p;
}

SLV_KERNEL(slv_energy_on_level, ENERGY, ON_LEVEL)
{
    const slv_row row = LEVEL_ROW;
    *energy = slv_ratio_or_zero(volume, diagonal) * APPLY(double, row, p) * (double)*p;
}

SLV_KERNEL(slv_divide_by_diagonal, SLV_INOUT(float, s), VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *s = slv_over_diagonal(*s, DIAGONAL(row));
}

SLV_KERNEL(slv_no_inflow, SLV_OUT(double, inflow))
{
    *inflow = 0;
}
