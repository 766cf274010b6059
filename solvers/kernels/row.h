/* One row of the operator, per volume. */
#ifndef SLV_SOLVERS_KERNELS_ROW_H
#define SLV_SOLVERS_KERNELS_ROW_H

#include <selvedge/kernel.h>

#include "solvers/kernels.h"

typedef struct slv_row {
    double mass;
    double low[3], high[3];
} slv_row;

/* NOLINTBEGIN(bugprone-macro-parentheses): `u` is an argument's name */
#define INDICES SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2)

/* Differences come first, so that a constant gives exactly its mass term in any precision. */
#define OUTFLOW(type, row, u, axis)                                \
    ((row).low[axis] * ((type)*u - (type)SLV_ALONG(u, axis, -1)) + \
     (row).high[axis] * ((type)*u - (type)SLV_ALONG(u, axis, 1)))
#define APPLY(type, row, u)                               \
    (((row).mass * (type)*u + OUTFLOW(type, row, u, 0)) + \
     (OUTFLOW(type, row, u, 1) + OUTFLOW(type, row, u, 2)))
#define CURVATURE(type, u, axis) \
    (((type)*u - (type)SLV_ALONG(u, axis, -1)) + ((type)*u - (type)SLV_ALONG(u, axis, 1)))
/* An operation fewer, but its rounding is that of u, which on a fine grid exceeds the result. */
#define QUICK_CURVATURE(type, u, axis) \
    (2 * (type)*u - ((type)SLV_ALONG(u, axis, -1) + (type)SLV_ALONG(u, axis, 1)))
#define APPLY_UNIFORM(curvature, type, lines, mass, flux, u)                   \
    (((mass) * (type)*u + (flux) * (lines).x.weight * curvature(type, u, 0)) + \
     ((flux) * (lines).y.weight * curvature(type, u, 1) +                      \
      (flux) * (lines).z.weight * curvature(type, u, 2)))
#define DIAGONAL(row)                                \
    (((row).mass + ((row).low[0] + (row).high[0])) + \
     (((row).low[1] + (row).high[1]) + ((row).low[2] + (row).high[2])))

/* Initialises a row from stored coefficients. */
#define STORED_ROW(c, factor)                                                     \
    {                                                                             \
        (factor) * SLV_AT_N(c, 0, 0, 0, SLV_MASS),                                \
            {(factor)*SLV_AT_N(c, 0, 0, 0, 0), (factor)*SLV_AT_N(c, 0, 0, 0, 1),  \
             (factor)*SLV_AT_N(c, 0, 0, 0, 2)},                                   \
        {                                                                         \
            (factor) * SLV_AT_N(c, 1, 0, 0, 0), (factor)*SLV_AT_N(c, 0, 1, 0, 1), \
                (factor)*SLV_AT_N(c, 0, 0, 1, 2)                                  \
        }                                                                         \
    }

/* For tasks that cover the unknowns alone. */
#define AT_UNKNOWN(line, ends, i) slv_within((line).ends, (line).first, (line).last, i)
/* NOLINTEND(bugprone-macro-parentheses) */

SLV_FUNCTION double slv_volume(slv_lines lines, int i, int j, int k)
{
    return AT_UNKNOWN(lines.x, width, i) *
           (AT_UNKNOWN(lines.y, width, j) * AT_UNKNOWN(lines.z, width, k));
}

SLV_FUNCTION double slv_inverse_volume(slv_lines lines, int i, int j, int k)
{
    return AT_UNKNOWN(lines.x, inverse_width, i) *
           (AT_UNKNOWN(lines.y, inverse_width, j) * AT_UNKNOWN(lines.z, inverse_width, k));
}

SLV_FUNCTION double slv_ratio_or_zero(double dividend, double divisor)
{
    return slv_choose(divisor != 0, dividend / divisor, 0);
}

SLV_FUNCTION void slv_find_couplings(slv_row *row, SLV_IN_PARAMETER(float, depth), float level,
                                     int axis, slv_level_line line, int i, double b)
{
    const float low = slv_choose_float(i == 0, line.low_wall, 1);
    const float high = slv_choose_float(i == line.last, line.high_wall, 1);
    const int counts = *depth == level;
    row->low[axis] =
        (line.weight * b) *
        (double)slv_choose_float(counts & (SLV_ALONG(depth, axis, -1) == level), low, 0);
    row->high[axis] =
        (line.weight * b) *
        (double)slv_choose_float(counts & (SLV_ALONG(depth, axis, 1) == level), high, 0);
}

/* What a refined level has as its exact coefficients, if a and b have no fields. `depth` is as for
 * slv_mind_levels, and takes an eighth of their memory. */
SLV_FUNCTION slv_row slv_level_row(SLV_IN_PARAMETER(float, depth), slv_level_lines lines, double a,
                                   double b, int i, int j, int k)
{
    slv_row row = {a, {0, 0, 0}, {0, 0, 0}};
    slv_find_couplings(&row, SLV_IN_ARGUMENT(depth), lines.depth, 0, lines.x, i, b);
    slv_find_couplings(&row, SLV_IN_ARGUMENT(depth), lines.depth, 1, lines.y, j, b);
    slv_find_couplings(&row, SLV_IN_ARGUMENT(depth), lines.depth, 2, lines.z, k, b);
    return row;
}

#define ON_LEVEL \
    SLV_IN(float, depth), SLV_CONSTANT(slv_level_lines, level), SLV_SCALAR(a), SLV_SCALAR(b)
#define LEVEL_ROW slv_level_row(SLV_IN_ARGUMENT(depth), level, a, b, INDICES)

/* Two resistances in series. Beyond a wall b is 0, and the other side counts alone. */
SLV_FUNCTION double slv_on_face(double b, double below)
{
    return slv_choose((b > 0) & (below > 0), 2 * b * (below / (b + below)), b + below);
}

SLV_FUNCTION double slv_step_length(double alignment, double energy, double scale, double diagonal)
{
    return slv_ratio_or_zero(alignment, energy) * slv_ratio_or_zero(1, scale * diagonal);
}

/* The part of the last search direction that stays in the next. With `pass` at 0 it is none. Behind
 * a branch, the GPU would divide again for each of a thread's points. */
SLV_FUNCTION float slv_turn(double alignment, double old_alignment, double pass)
{
    return (float)slv_choose(pass > 0, slv_ratio_or_zero(alignment, old_alignment), 0);
}

#endif
