/* One row of a level's operator, in floats. The V-cycle's sweeps cover the unknowns alone, and its
 * variables are 0 at all other points. */
#ifndef SLV_SOLVERS_KERNELS_FLOAT_ROW_H
#define SLV_SOLVERS_KERNELS_FLOAT_ROW_H

#include "solvers/kernels/row.h"

typedef struct slv_float_row {
    float mass;
    float low[3], high[3];
} slv_float_row;

#define SHARES SLV_SCALAR(mass_share), SLV_SCALAR(flux_share)
#define UNIFORM SLV_CONSTANT(slv_float_lines, lines), SHARES
#define COARSE SLV_CONSTANT(slv_coarse_lines, lines), SHARES
#define VARYING SLV_IN_N(float, c, SLV_COEFFICIENTS)

SLV_FUNCTION float slv_width_at(slv_float_line line, int i)
{
    return slv_choose_float(i == 0, line.low_width,
                            slv_choose_float(i == line.end, line.high_width, 1));
}

SLV_FUNCTION float slv_volume_at(slv_float_lines lines, int i, int j, int k)
{
    return slv_width_at(lines.x, i) * (slv_width_at(lines.y, j) * slv_width_at(lines.z, k));
}

/* `near` is the unknown, other than the first and the last, that has a value of its own. */
SLV_FUNCTION float slv_float_within(slv_float_ends ends, slv_coarse_line line, int near, int i)
{
    const float between = slv_choose_float(i == near, ends.near, ends.inner);
    return slv_choose_float(i == line.first, ends.first,
                            slv_choose_float(i == line.last, ends.last, between));
}

SLV_FUNCTION float slv_coarse_low(slv_coarse_line line, int i)
{
    return slv_float_within(line.low, line, line.first + 1, i);
}

SLV_FUNCTION float slv_coarse_high(slv_coarse_line line, int i)
{
    return slv_float_within(line.high, line, line.last - 1, i);
}

SLV_FUNCTION float slv_coarse_width(slv_coarse_line line, int i)
{
    return slv_float_within(line.width, line, line.first, i);
}

SLV_FUNCTION float slv_coarse_volume(slv_coarse_lines lines, int i, int j, int k)
{
    return slv_coarse_width(lines.x, i) *
           (slv_coarse_width(lines.y, j) * slv_coarse_width(lines.z, k));
}

/* Per volume. */
SLV_FUNCTION slv_float_row slv_coarse_row(slv_coarse_lines lines, double mass_share,
                                          double flux_share, int i, int j, int k)
{
    const float flux = (float)flux_share;
    const slv_float_row row = {
        (float)mass_share,
        {flux * slv_coarse_low(lines.x, i), flux * slv_coarse_low(lines.y, j),
         flux * slv_coarse_low(lines.z, k)},
        {flux * slv_coarse_high(lines.x, i), flux * slv_coarse_high(lines.y, j),
         flux * slv_coarse_high(lines.z, k)}};
    return row;
}

/* The last level of a singular problem has a diagonal of 0. */
SLV_FUNCTION float slv_over_diagonal(float value, float diagonal)
{
    return slv_choose_float(diagonal > 0, value / diagonal, 0);
}

#endif
