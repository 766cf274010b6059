/* From one level of the V-cycle to the next. */
#include "solvers/kernels/float_row.h"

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

SLV_FUNCTION float add_volumes(SLV_IN_PARAMETER(float, fine), slv_transfer t, int i, int j, int k)
{
    const float x = second_part(t.fine.x, t.halves[0], i);
    const float y = second_part(t.fine.y, t.halves[1], j);
    const float z = second_part(t.fine.z, t.halves[2], k);
    return add_plane(SLV_IN_ARGUMENT(fine), t, x, y, 0) +
           z * add_plane(SLV_IN_ARGUMENT(fine), t, x, y, t.halves[2]);
}

SLV_FUNCTION int within(slv_axis axis, int i)
{
    return (i >= axis.first) & (i <= axis.last);
}

/* These cover every point, so that their result needs no clearing. */
#define RESTRICT SLV_IN_ACROSS(float, fine), SLV_CONSTANT(slv_transfer, t), SLV_OUT(float, s)
#define RESTRICTED(diagonal)                                                                      \
    slv_choose_float(within(t.coarse.x, SLV_INDEX(0)) & within(t.coarse.y, SLV_INDEX(1)) &        \
                         within(t.coarse.z, SLV_INDEX(2)),                                        \
                     slv_over_diagonal(add_volumes(SLV_IN_ARGUMENT(fine), t, INDICES), diagonal), \
                     0)

SLV_KERNEL(slv_restrict_coarse, RESTRICT, COARSE)
{
    const slv_float_row row = slv_coarse_row(lines, mass_share, flux_share, INDICES);
    *s = RESTRICTED(slv_coarse_volume(lines, INDICES) * DIAGONAL(row));
}

SLV_KERNEL(slv_restrict_varying, RESTRICT, VARYING)
{
    const slv_float_row row = STORED_ROW(c, 1.0F);
    *s = RESTRICTED(DIAGONAL(row));
}

SLV_FUNCTION float width_or_zero(slv_float_line line, int i)
{
    return slv_choose_float(i <= line.end, slv_width_at(line, i), 0);
}

typedef struct row_sums {
    float residual;
    double alignment;
} row_sums;

/* Of fine row (2 row + j, 2 plane + k), times its widths along y and z. */
SLV_FUNCTION row_sums sum_row(SLV_IN_PARAMETER(float, z), SLV_IN_PARAMETER(float, s),
                              slv_float_lines lines, double mass_share, double flux_share, int row,
                              int plane, int j, int k)
{
    const float area = width_or_zero(lines.y, 2 * row + j) * width_or_zero(lines.z, 2 * plane + k);
    const float before = SLV_AT(s, 0, j, k);
    const float after = before + RELAX_UNIFORM(z, j, k, 0, 1);
    const row_sums found = {area * after,
                            (double)SLV_AT(z, 0, j, k) * (double)(area * (before + after))};
    return found;
}

#define ROW(j, k)                                                                                \
    sum_row(SLV_IN_ARGUMENT(z), SLV_IN_ARGUMENT(s), lines, mass_share, flux_share, SLV_INDEX(1), \
            SLV_INDEX(2), j, k)

/* slv_aligning_residual_uniform on a grid that is coarse along y and z, so that it stores only the
 * sum of four rows. */
SLV_KERNEL(slv_restrict_rows, SLV_IN_ACROSS(float, z), SLV_IN_ACROSS(float, s),
           SLV_INOUT(float, residual), SLV_SUM(alignment), UNIFORM)
{
    const row_sums a = ROW(0, 0);
    const row_sums b = ROW(1, 0);
    const row_sums c = ROW(0, 1);
    const row_sums d = ROW(1, 1);
    const float width = slv_width_at(lines.x, SLV_INDEX(0));
    *residual = width * ((a.residual + b.residual) + (c.residual + d.residual));
    *alignment = (double)width * ((a.alignment + b.alignment) + (c.alignment + d.alignment));
}

#define CORRECTION SLV_IN_ACROSS(float, coarse), SLV_CONSTANT(float, damping)

/* The coarser levels' part of the alignment. */
SLV_KERNEL(slv_align_correction, SLV_IN(float, residual), CORRECTION, SLV_SUM(alignment))
{
    *alignment = (double)*residual * (double)(damping * *coarse);
}

SLV_KERNEL(slv_prolong, CORRECTION, SLV_INOUT(float, z))
{
    *z += damping * *coarse;
}
